"""The published tracker (ETH Zürich with Hilti), kept as the baseline.

A constant-velocity Kalman filter follows each mask's centroid in longitude and latitude. The camera's
rotation is applied to each track before Hungarian matching over mask IoU, Mahalanobis distance, shape and
colour. The class is a running vote, and a track unmatched for five frames is dropped.

The method fixes neither its weights nor how the rotation is found. The constants here scored best of ten
settings on rendered walks, and the rotation is the one that our own tracker uses.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
from scipy.optimize import linear_sum_assignment

from ...core.coverage import AnyLens, Coverage
from ...core.dataset import Instance
from ...core.sphere import Projection, angles, direction, rotation
from .odometry import Odometer
from .parts import winner
from .sightings import mean_colour, score_of, wrap
from .survey import Stop, Survey, Track

_PATIENCE = 5
_GRID = 360  # Masks are compared at this width.
_ADVANCE = np.eye(4) + np.eye(4, k=2)
_PUSH = np.vstack([np.eye(2) / 2, np.eye(2)]) * 0.25  # radians a frame, each frame
_CENTROID_NOISE = np.eye(2) * 0.03**2
_WORST_COST = 0.6  # of a match, from 0 to 1


@dataclass
class _Track:
    number: int
    state: np.ndarray  # longitude, latitude and their changes in a frame
    covariance: np.ndarray
    rays: np.ndarray  # (P, 3) through the pixels of the last mask
    shape: np.ndarray  # logarithms of the area and of the aspect
    colour: np.ndarray
    votes: dict[str, float]
    missed: int = 0


class PublishedTracker:
    def __init__(self, projection: Projection, coverage: Coverage | None = None) -> None:
        self._coverage = coverage
        self._projection: Projection = projection
        self.reset()

    def reset(self) -> None:
        self._odometer = Odometer(self._projection, self._coverage)
        self._headings: list[float] = []
        self._orientation = np.eye(3)
        self._tracks: list[_Track] = []
        self._stops: list[Stop] = []
        self._made = 0

    def update(self, pixels: np.ndarray, time: float, instances: Sequence[Instance]) -> tuple[Instance, ...]:
        step = self._odometer.step(pixels)
        self._headings.append(self._headings[step.origin] + (step.yaw or 0) if self._headings else 0)
        before, self._orientation = self._orientation, rotation(self._headings[-1]) @ step.level.matrix
        lens = replace(step.lens, width=_GRID, height=max(1, _GRID * step.lens.height // step.lens.width))
        for track in self._tracks:
            self._predict(track, self._orientation.T @ before)
        found = [_describe(instance, pixels, lens) for instance in instances]
        costs = self._costs(found, lens)
        rows, columns = linear_sum_assignment(np.minimum(costs, _WORST_COST))
        pairs = {c: self._tracks[r] for r, c in zip(rows, columns, strict=True) if costs[r, c] < _WORST_COST}
        for k, new in enumerate(found):
            if k in pairs:
                _correct(pairs[k], new)
            else:
                self._made += 1
                pairs[k] = replace(new, number=self._made)
                self._tracks.append(pairs[k])
        self._tracks = [track for track in self._tracks if track.missed < _PATIENCE]
        owners = [pairs[k] for k in range(len(found))]
        tracks = tuple(Track(t.number, winner(t.votes)) for t in owners)
        self._stops.append(Stop(tracks))
        return tuple(
            replace(instance, track_id=track.number, class_name=track.class_name)
            for instance, track in zip(instances, tracks, strict=True)
        )

    def finish(self) -> Survey:
        return Survey(tuple(self._stops), ("The published tracker gives bearings, but no positions.",))

    def _predict(self, track: _Track, turn: np.ndarray) -> None:
        """Move the track and its mask by its velocity, and then by the camera's rotation."""
        centre = direction(*track.state[:2])
        track.state = _ADVANCE @ track.state
        ahead = direction(*track.state[:2])
        track.rays = track.rays @ (turn @ cv2.Rodrigues(np.cross(centre, ahead))[0]).T
        track.state[:2] = angles(turn @ ahead)
        track.covariance = _ADVANCE @ track.covariance @ _ADVANCE.T + _PUSH @ _PUSH.T
        track.missed += 1

    def _costs(self, found: list[_Track], lens: AnyLens) -> np.ndarray:
        if not found or not self._tracks:
            return np.empty((len(self._tracks), len(found)))
        old, new = (np.array([_paint(t.rays, lens) for t in tracks]) for tracks in (self._tracks, found))
        shared = old @ new.T
        iou = shared / np.maximum(old.sum(axis=1)[:, None] + new.sum(axis=1) - shared, 1)

        def apart(name: str) -> np.ndarray:
            before, after = (np.array([getattr(t, name) for t in tracks]) for tracks in (self._tracks, found))
            return after - before[:, None]

        misses = wrap(apart("state")[..., :2])
        precision = np.linalg.inv([track.covariance[:2, :2] + _CENTROID_NOISE for track in self._tracks])
        distance = np.sqrt(((misses @ precision) * misses).sum(axis=-1))
        shape, colour = (np.linalg.norm(apart(name), axis=-1) for name in ("shape", "colour"))
        parts = np.minimum([1 - iou, distance / 3, shape / 2, colour / 80], 1)
        return np.where(distance < 4, parts.mean(axis=0), 1)


def _describe(instance: Instance, pixels: np.ndarray, lens: AnyLens) -> _Track:
    window, top, left = instance.mask.window()
    rows, columns = np.nonzero(window)
    cells = np.unique(
        (rows + top) * lens.height // instance.mask.height * lens.width
        + (columns + left) * lens.width // instance.mask.width
    )
    row, column = np.divmod(cells if len(cells) else [0], lens.width)
    rays = lens.unproject(column + 0.5, row + 0.5)
    centre = np.array(angles(rays.mean(axis=0)), float)
    longitude, latitude = angles(rays)
    aspect = (np.ptp(wrap(longitude - centre[0])) + 0.02) / (np.ptp(latitude) + 0.02)
    covariance = np.diag([0.03, 0.03, 0.2, 0.1]) ** 2
    colour, votes = mean_colour(instance.mask, pixels), {instance.class_name: score_of(instance)}
    return _Track(0, np.append(centre, [0, 0]), covariance, rays, np.log([len(rays), aspect]), colour, votes)


def _paint(rays: np.ndarray, lens: AnyLens) -> np.ndarray:
    x, y = lens.project(rays)
    inside = (x >= 0) & (x < lens.width) & (y >= 0) & (y < lens.height)
    painted = np.zeros((lens.height, lens.width), np.float32)
    painted[y[inside].astype(int), x[inside].astype(int)] = 1
    return painted.ravel()


def _correct(track: _Track, new: _Track) -> None:
    gain = track.covariance[:, :2] @ np.linalg.inv(track.covariance[:2, :2] + _CENTROID_NOISE)
    track.state = track.state + gain @ wrap(new.state[:2] - track.state[:2])
    track.covariance = track.covariance - gain @ track.covariance[:2]
    track.rays, track.shape, track.colour, track.missed = new.rays, new.shape, new.colour, 0
    for name, score in new.votes.items():
        track.votes[name] = track.votes.get(name, 0) + score
