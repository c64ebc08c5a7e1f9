"""Walls fitted to their feet and heads. A foot lies one camera height down, which gives its distance.

Walls may stand at any angle. A `line` is the x and y of a wall's `Plane.nearness`.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.linalg import block_diag
from scipy.optimize import least_squares

from ...core.sphere import rotation
from .surfaces import FARTHEST, Plane

LEVEL_ERROR = 0.005
"""Radians, of a level found in the picture. Walls are not squared at the price of more lean than this."""

_INDEPENDENT = 20  # Neighbouring points err together, so a junction counts as this many at most.
_GUESS_ERROR = 0.12  # of the predictor's normals in radians, and of its distances as a share
_FEWEST_POINTS = 6
_TRIALS = 60
_BUILT_SQUARE = math.radians(0.2)  # How far off square walls are that were meant to be square
_MOST_SKEW = math.radians(15)  # A wall that is further off is never squared, however poorly it is seen.


@dataclass(frozen=True)
class Sighting:
    """Directions (N, 3) to where a wall meets the floor and the ceiling, and where it is thought to stand."""

    foot: np.ndarray
    head: np.ndarray
    guess: Plane | None


@dataclass(frozen=True)
class Fit:
    walls: Mapping[int, Plane]
    doubts: Mapping[int, float]  # The standard error of each wall's distance, as a share of it
    lean: np.ndarray  # (3, 3) from the sightings' frame to the level frame
    straightness: float  # How many of the points lie on their walls' lines


def fit_walls(
    sightings: Mapping[int, Sighting], ceiling: float | None, lean_error: float, pixel: float
) -> Fit:
    """Fit walls, the ceiling's height and the camera's lean at once: feet and heads agree only when level.

    `ceiling` is a guess. `lean_error` is how far off level the frame may be. It and `pixel` are radians.
    """
    first, ceiling = _first_lines(sightings, ceiling, pixel)
    if not first:
        return Fit({}, {}, np.eye(3), 0.0)
    used = [sightings[number] for number in first]
    groups = [points for seen in used for points in (seen.foot, seen.head if ceiling else seen.head[:0])]
    sizes = np.array([len(points) for points in groups])
    group = np.repeat(np.arange(len(groups)), sizes)
    worth = np.array([_independent(points, pixel) for points in groups])
    directions, weight = np.vstack(groups), np.sqrt(worth[group] / sizes[group])
    guessed = np.array([seen.guess is not None for seen in used])
    guesses = np.reshape([seen.guess.nearness[:2] for seen in used if seen.guess], (-1, 2))

    # The unknowns are pitch and roll in units of `lean_error`, the ceiling's height, and then the lines.
    def all_misses(values: np.ndarray) -> np.ndarray:
        turned = directions @ rotation(0, *values[:2] * lean_error).T
        return misses(turned, values[3:].reshape(-1, 2)[group // 2], np.where(group % 2, values[2], -1))

    def residuals(values: np.ndarray, noise: float, square: np.ndarray) -> np.ndarray:
        off = all_misses(values) / noise
        # Squared, this is Cauchy's loss, under which a stray stretch of a junction has little pull.
        robust = weight * np.sign(off) * np.sqrt(4 * np.log1p(off**2 / 4))
        departures = _departures(values[3:].reshape(-1, 2)[guessed], guesses)
        skews = _skews(values[3:].reshape(-1, 2), *square) / _BUILT_SQUARE
        return np.concatenate([robust, departures.ravel(), skews, values[:2], [values[2] - (ceiling or 1)]])

    values = np.concatenate([[0, 0, ceiling or 1], *first.values()])
    precision, square = np.eye(len(values)), np.empty((2, 0), int)
    for turn in range(4):
        # A short or lone foot hardly shows its wall's bearing or the lean. Square walls lend each other both.
        if turn == 3:
            precision[[0, 1], [0, 1]] += max(0, (lean_error / LEVEL_ERROR) ** 2 - 1)
            square = _square_pairs(values[3:].reshape(-1, 2), np.linalg.inv(precision)[3:, 3:])
        noise = max(0.3 * pixel, 1.5 * float(np.median(np.abs(all_misses(values)))) if len(group) else 0)
        found = least_squares(residuals, values, args=(noise, square), x_scale="jac", ftol=1e-4, max_nfev=20)
        values, slopes = found.x, np.asarray(found.jac)
        precision = slopes.T @ slopes + 1e-6 * np.eye(len(values))
    # A doubt of the lean or the ceiling is the whole room's, and no reason to leave one wall out.
    spread = np.linalg.inv(precision[3:, 3:])
    walls, doubts = {}, {}
    for k, (number, line) in enumerate(zip(first, values[3:].reshape(-1, 2), strict=True)):
        if (nearness := math.hypot(*line)) > 1 / FARTHEST:
            x, y = (-line / nearness).tolist()
            walls[number] = Plane("wall", 1 / nearness, (x, y))
            own = spread[2 * k : 2 * k + 2, 2 * k : 2 * k + 2]
            doubts[number] = math.sqrt(abs(line @ own @ line)) / nearness**2
    straightness = float(np.exp(-((all_misses(values) / pixel) ** 2)).sum())
    return Fit(walls, doubts, rotation(0, *values[:2] * lean_error), straightness)


def misses(directions: np.ndarray, lines: np.ndarray, heights: np.ndarray | float) -> np.ndarray:
    """The angle by which each direction passes over the edge that a wall has at a height."""
    rise, run = (
        heights * (directions[..., :2] * lines).sum(-1),
        np.hypot(directions[..., 0], directions[..., 1]),
    )
    return np.arctan2(directions[..., 2], run) - np.arctan2(rise, run)


def _independent(points: np.ndarray, pixel: float) -> float:
    """How many separate measurements a junction is worth. All the points of one row share their rounding,
    but each step from row to row pins the line to a fraction of a pixel.
    """
    rows = 1 + np.ptp(np.arcsin(points[:, 2])) / pixel if len(points) else 0
    return min(len(points), rows**2, _INDEPENDENT)


def _skews(lines: np.ndarray, these: np.ndarray, those: np.ndarray) -> np.ndarray:
    """The angles by which pairs of walls miss being parallel or square."""
    bearings = np.arctan2(lines[:, 1], lines[:, 0])
    return (bearings[these] - bearings[those] + math.pi / 4) % (math.pi / 2) - math.pi / 4


def _square_pairs(lines: np.ndarray, spread: np.ndarray) -> np.ndarray:
    """Places (2, N) of walls, each with a better seen one from which it cannot be told to be off square.

    `spread` is the covariance of the flattened lines.
    """
    turning = block_diag(*(lines[:, ::-1] * [-1, 1] / np.square(lines).sum(1, keepdims=True).clip(1e-12)))
    shared = turning @ spread @ turning.T
    own, pairs = np.diag(shared), []
    order = np.argsort(own)
    for rank, wall in enumerate(order):
        better = order[:rank]
        error = np.sqrt(np.abs(own[wall] + own[better] - 2 * shared[wall, better]) + _BUILT_SQUARE**2)
        fits = np.abs(_skews(lines, wall, better)) < np.minimum(3 * error, _MOST_SKEW)
        pairs += [(wall, other) for other in better[fits][:1]]
    return np.array(pairs, int).reshape(-1, 2).T


def _first_lines(
    sightings: Mapping[int, Sighting], ceiling: float | None, pixel: float
) -> tuple[dict[int, np.ndarray], float | None]:
    """Each wall alone, from its foot or with a much longer head, and the height of the ceiling."""
    lines = {number: _consensus(seen.foot, -1, seen.guess, pixel) for number, seen in sightings.items()}
    heights = [np.empty(0)]
    for seen, line in zip(sightings.values(), lines.values(), strict=True):
        if line is not None and len(seen.foot) >= _FEWEST_POINTS:
            head = seen.head[:: 1 + len(seen.head) // len(seen.foot)]
            heights.append(head[:, 2] / np.maximum(head[:, :2] @ line, 1e-6))
    if len(found := np.concatenate(heights)) >= _FEWEST_POINTS:
        ceiling = float(np.median(found))
    for number, seen in sightings.items():
        if ceiling and len(seen.head) > 3 * len(seen.foot) + _FEWEST_POINTS:
            both = np.vstack([seen.foot * [1, 1, -ceiling], seen.head])
            lines[number] = _consensus(both, ceiling, seen.guess, pixel)
    return {number: line for number, line in lines.items() if line is not None}, ceiling


def _consensus(directions: np.ndarray, height: float, guess: Plane | None, pixel: float) -> np.ndarray | None:
    """The line that most points agree on, of those through two of them and the guess."""
    if len(directions) < _FEWEST_POINTS:
        return guess.nearness[:2] if guess else None
    pairs = directions[np.random.default_rng(0).integers(len(directions), size=(_TRIALS, 2))]
    lines = (np.linalg.pinv(pairs[..., :2]) @ pairs[..., 2:] / height)[..., 0]
    if guess:
        # A few points give a wall's distance far better than its bearing.
        lines = np.vstack([lines, guess.nearness[:2] * np.median(guess.heights(directions)) / height])
    costs = np.log1p((misses(directions, lines[:, None], height) / (2 * pixel)) ** 2).mean(1)
    if guess:
        departures = (_departures(lines, guess.nearness[:2]) ** 2).sum(-1)
        costs += np.log1p(departures) / min(len(directions), _INDEPENDENT)
    return lines[costs.argmin()]


def _departures(lines: np.ndarray, guesses: np.ndarray) -> np.ndarray:
    return (lines - guesses) / (_GUESS_ERROR * np.linalg.norm(guesses, axis=-1, keepdims=True))
