"""How a landmark should look from a camera, and how well a sighting fits that.

A landmark's state is (x, y, foot, head) in metres: its centre on the plan, and its lowest and highest point.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ...core.sphere import angles
from .parts import class_agreement
from .sightings import Sightings, wrap

OUTWARD = np.array([0, -1, 1])
"""The sign of a miss in longitude, foot and head that makes the object larger than expected."""

_AIM = math.radians(0.35)  # error of a mask's edge and of the camera's orientation together
_HIDDEN_SHARE = 0.2  # of feet and heads that something covers


@dataclass(frozen=True)
class Expected:
    """With any leading dimensions."""

    angles: np.ndarray  # (..., 3) as in `Sightings`
    slopes: np.ndarray  # (..., 3, 4): of the angles, by the state
    distance: np.ndarray  # (...) on the plan
    noise: np.ndarray  # (..., 3): variance of a sighting's angles
    width: np.ndarray  # (...) in longitude


@dataclass(frozen=True)
class Beliefs:
    """L landmarks, each as K weighted guesses."""

    states: np.ndarray  # (L, K, 4)
    covariances: np.ndarray  # (L, K, 4, 4)
    log_weights: np.ndarray  # (L, K); they hold the odds of being in view too
    shapes: np.ndarray  # (L, K, 3): visible width, setback and slack in metres
    colours: np.ndarray  # (L, 3)
    votes: Sequence[Mapping[str, float]]


def expect(states: np.ndarray, shapes: np.ndarray, camera: np.ndarray) -> Expected:
    """For states (..., 4), shapes (..., 3) and camera positions that broadcast to (..., 3)."""
    span, setback, slack = np.moveaxis(shapes, -1, 0)
    offset = states[..., :3] - camera
    distance = np.maximum(np.hypot(offset[..., 0], offset[..., 1]), 0.15)
    away = offset[..., :2] / distance[..., None]
    face = np.maximum(distance - setback, distance / 2)[..., None]
    rise = states[..., 2:] - camera[..., 2:]
    reach = face**2 + rise**2
    slopes = np.zeros((*distance.shape, 3, 4))
    slopes[..., 0, 0], slopes[..., 0, 1] = away[..., 1] / distance, -away[..., 0] / distance
    slopes[..., 1:, :2] = (-rise / reach)[..., None] * away[..., None, :]
    slopes[..., 1, 2], slopes[..., 2, 3] = np.moveaxis(face / reach, -1, 0)
    width = 2 * np.arctan2(span / 2, distance)
    sideways = (0.6 * slack / distance) ** 2 + (0.06 * width) ** 2 + (0.1 * width**2) ** 2
    depth = (slack + 0.08 * span)[..., None]
    upwards = ((depth * rise) ** 2 + (0.04 * face) ** 2) / reach**2
    return Expected(
        np.concatenate([angles(offset)[0][..., None], np.arctan2(rise, face)], axis=-1),
        slopes,
        distance,
        _AIM**2 + np.concatenate([sideways[..., None], upwards], axis=-1),
        width,
    )


def span_of(width: np.ndarray, distance: np.ndarray) -> np.ndarray:
    """The metres that a width in longitude covers. Standing in a doorway, that would be endless."""
    return 2 * distance * np.tan(np.minimum(width, 2.4) / 2)


def shift_noise(expected_width: np.ndarray, width: np.ndarray) -> np.ndarray:
    """Variances (..., 3) to add: where one side has been covered or uncovered, the middle has moved."""
    return np.multiply.outer((0.35 * (width - expected_width)) ** 2, [1, 0, 0])


def log_density(misses: np.ndarray, variances: np.ndarray) -> np.ndarray:
    """Of misses (..., 3) in angle. The tails are long, and longest where a foot or head may be hidden."""
    density = 0.375 / np.sqrt(variances) * (1 + misses**2 / (4 * variances)) ** -2.5
    hidden = np.where(misses * OUTWARD < 0, _HIDDEN_SHARE, _HIDDEN_SHARE / 4) * np.abs(OUTWARD)
    return np.log(density + hidden * 3 / (1 + (misses / 0.12) ** 2)).sum(axis=-1)


def spread(expected: Expected, covariances: np.ndarray) -> np.ndarray:
    """The variances (..., 3) of the expected angles themselves."""
    return ((expected.slopes @ covariances) * expected.slopes).sum(axis=-1)


def geometry_odds(
    beliefs: Beliefs, sightings: Sightings, camera: np.ndarray, doubt: np.ndarray
) -> np.ndarray:
    """Log odds (L, N) by position, overlap and shape. `doubt` (2, 2) is the camera's covariance."""
    expected = expect(beliefs.states, beliefs.shapes, camera)
    variances = expected.noise + spread(expected, beliefs.covariances + np.pad(doubt, (0, 2)))
    width = expected.width[..., None]
    misses = wrap(sightings.angles - expected.angles[..., None, :])
    position = log_density(misses, variances[..., None, :] + shift_noise(width, sightings.widths))
    shared = np.minimum(
        (width + sightings.widths) / 2 - np.abs(misses[..., 0]), np.minimum(width, sightings.widths)
    )
    overlap = np.maximum(shared, 0) / (width + sightings.widths - shared)
    shape = -0.5 * np.log1p(np.log((sightings.widths + 0.01) / (width + 0.01)) ** 2 / 0.2)
    return np.logaddexp.reduce(beliefs.log_weights[..., None] + position + overlap + shape, axis=1)


def look_odds(beliefs: Beliefs, sightings: Sightings) -> np.ndarray:
    """Log odds (L, N) by class and colour. Brightness counts for less than hue, as exposure changes."""
    names, which = np.unique(sightings.names, return_inverse=True)
    agreement = np.array([[class_agreement(votes, name) for name in names] for votes in beliefs.votes])
    change = sightings.colours - beliefs.colours[:, None]
    unlike = (change.mean(axis=-1) / 0.3) ** 2 + change.var(axis=-1) / 0.06**2
    return np.log(agreement.reshape(len(beliefs.votes), len(names))[:, which]) - 0.7 * np.log1p(unlike)
