"""One object in the world, as a bank of Kalman filters.

A first sighting gives a ray but no distance. So each filter starts at its own distance along the ray,
and later sightings shift the weight to the one that was right.
"""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment

from ...core.sphere import direction
from .observe import OUTWARD, Beliefs, expect, log_density, shift_noise, span_of, spread
from .parts import Build, build_of, winner
from .sightings import Sightings, wrap

_DISTANCES = np.geomspace(0.4, 36, 18)
_DISTANCE_ERROR = 0.14  # about half the way to the next guess
_GUESSES_COMPARED = 6
_NEW_OBJECT = -2.0  # Log odds under which a sighting is more likely something new.


class Landmark:
    def __init__(self, number: int, sighting: Sightings, camera: np.ndarray, floor: float) -> None:
        """From one sighting in the world's orientation, with the camera's position and its floor's height."""
        self.number = number
        self.votes = sighting.votes()
        self.colour = sighting.colours[0]
        self.seen, self.missed = 1, 0
        longitude, foot, head = sighting.angles[0]
        slopes = np.tan(np.clip([foot, head], -1.45, 1.45))
        ray = direction(longitude, 0.0)[:2]
        faces = np.maximum(_DISTANCES - self.build.setback, _DISTANCES / 2)
        self.states = np.hstack([camera[:2] + np.outer(_DISTANCES, ray), camera[2] + np.outer(faces, slopes)])
        self.spans = span_of(sighting.widths, _DISTANCES)
        along = np.outer(_DISTANCE_ERROR * _DISTANCES, [*ray, *slopes])
        around = np.outer(_DISTANCES * 0.007, np.ones(4)) + 0.05 + np.outer(0.1 * self.spans, [1, 1, 0, 0])
        self.covariances = along[:, :, None] * along[:, None, :] + around[:, None, :] ** 2 * np.eye(4)
        usual, deviation = np.transpose([self.build.foot, self.build.head])
        misses = self.states[:, 2:] - floor - usual
        variances = deviation**2 + along[:, 2:] ** 2 + around[:, 2:] ** 2
        hidden = 0.1 * (misses * OUTWARD[1:] < 0) / (1 + misses**2) + 1e-3
        self.log_weights = np.log(np.exp(-0.5 * misses**2 / variances) / np.sqrt(variances) + hidden).sum(
            axis=1
        )
        self.log_weights -= np.logaddexp.reduce(self.log_weights)

    @property
    def class_name(self) -> str:
        return winner(self.votes)

    @property
    def build(self) -> Build:
        return build_of(self.class_name)

    @property
    def shapes(self) -> np.ndarray:
        build = self.build
        shapes = np.full((len(self.spans), 3), [0, build.setback, build.slack])
        shapes[:, 0] = self.spans
        return shapes

    @property
    def state(self) -> np.ndarray:
        return self.states[self.log_weights.argmax()]

    def drift(self, covariance: np.ndarray) -> None:
        """The prediction step. Buildings stand still, but the camera's idea of where it is does not."""
        self.covariances[:, :2, :2] += covariance
        self.missed += 1

    def update(self, sighting: Sightings, camera: np.ndarray) -> None:
        expected = expect(self.states, self.shapes, camera)
        misses = wrap(sighting.angles - expected.angles)
        noise = expected.noise + shift_noise(expected.width, sighting.widths)
        variances = noise + spread(expected, self.covariances)
        # No guess is ruled out for good, in case the camera was misplaced for a while.
        self.log_weights = np.maximum(self.log_weights, -20) + log_density(misses, variances)
        self.log_weights -= np.logaddexp.reduce(self.log_weights)
        # A foot or head far outside the expected one was hidden until now; one far inside is hidden now.
        surprise = misses**2 / variances
        uncovered = (misses * OUTWARD > 0) & (surprise > 6)
        self.covariances[:, [2, 3], [2, 3]] += (uncovered * (misses * expected.distance[:, None]) ** 2)[:, 1:]
        noise = noise + np.where(uncovered, 0, variances * np.maximum(surprise / 4 - 1, 0) * 4)
        crossed = self.covariances @ expected.slopes.transpose(0, 2, 1)
        gain = crossed @ np.linalg.inv(expected.slopes @ crossed + noise[:, None, :] * np.eye(3))
        self.states += (gain @ misses[..., None])[..., 0]
        # Joseph's form: the short one loses its symmetry over a few hundred updates, and then goes negative.
        kept = np.eye(4) - gain @ expected.slopes
        self.covariances = kept @ self.covariances @ kept.transpose(0, 2, 1)
        self.covariances += gain * noise[:, None, :] @ gain.transpose(0, 2, 1)
        self.spans = span_of(sighting.widths, np.linalg.norm(self.states[:, :2] - camera[:2], axis=1))
        self.colour = (self.colour + sighting.colours[0]) / 2
        self.votes[sighting.names[0]] = self.votes.get(sighting.names[0], 0) + float(sighting.scores[0])
        self.seen, self.missed = self.seen + 1, 0


def beliefs_of(landmarks: Sequence[Landmark]) -> Beliefs:
    """The best few guesses of one landmark or more. One long out of sight is less likely to be seen."""
    log_weights = np.array([landmark.log_weights for landmark in landmarks])
    best = np.arange(len(landmarks))[:, None], np.argsort(-log_weights, axis=1)[:, :_GUESSES_COMPARED]
    in_view = [-np.log(max(landmark.missed, 1)) - 0.7 * (landmark.seen == 1) for landmark in landmarks]
    return Beliefs(
        np.array([landmark.states for landmark in landmarks])[best],
        np.array([landmark.covariances for landmark in landmarks])[best],
        log_weights[best] + np.array(in_view)[:, None],
        np.array([landmark.shapes for landmark in landmarks])[best],
        np.array([landmark.colour for landmark in landmarks]),
        [landmark.votes for landmark in landmarks],
    )


def assign(odds: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    """The Hungarian pairing of landmarks and sightings by log odds (L, N), and its gain over no pairs."""
    gain = np.maximum(odds - _NEW_OBJECT, 0)
    rows, columns = linear_sum_assignment(gain, maximize=True)
    worthwhile = gain[rows, columns] > 0
    return rows[worthwhile], columns[worthwhile], float(gain[rows, columns].sum())
