"""The camera's step from an earlier frame to this one, from the pixels alone."""

import math
from collections import deque
from dataclasses import dataclass

import numpy as np

from ...core.coverage import AnyLens, Coverage, PartialLens
from ...core.reproject import reproject
from ...core.sphere import Lens, Projection, angles, rotation
from .features import WIDTH, Features, find_features, match, shrink
from .level import Level, blend, find_level
from .motion import Motion, evenly_spread, find_motion, find_turn, triangulate
from .stride import LENGTHS, carried_odds, corner_odds, floor_odds, floor_view

ASSUMED_FOV = math.radians(68)  # of an ordinary camera, across its longer side
_KEY_STEP = 0.3  # camera heights; until it has gone this far, the camera is compared with the same frame


@dataclass(frozen=True)
class Step:
    """`level` levels the camera. `yaw`, `travel` and `corners` are in the origin's levelled frame."""

    origin: int  # the number of the frame that the step starts from
    lens: AnyLens  # of the frame, at some size
    level: Level
    yaw: float | None = None  # None if the frames could not be matched
    travel: np.ndarray | None = None  # a unit vector; None if the camera stayed, or is no panorama
    odds: np.ndarray | None = None  # log odds of each of `stride.LENGTHS`
    corners: np.ndarray | None = None  # (M, 3) from the camera, in steps; NaN where too far


@dataclass(frozen=True)
class _Keyframe:
    number: int
    grey: np.ndarray
    level: Level
    features: Features
    distances: np.ndarray  # of each corner, in camera heights; NaN where unknown


class Odometer:
    """Holds two earlier frames, so that one blurred or dark frame does not break the chain."""

    def __init__(self, projection: Projection, coverage: Coverage | None = None) -> None:
        self._coverage = coverage
        self._projection: Projection = projection
        self._keyframes: deque[_Keyframe] = deque(maxlen=2)
        self._number = -1

    def step(self, pixels: np.ndarray) -> Step:
        self._number += 1
        grey = shrink(pixels)
        height, width = grey.shape
        fov = 2 * math.atan(math.tan(ASSUMED_FOV / 2) * width / max(width, height))
        lens = whole = Lens(self._projection, width, height, fov)
        if self._coverage:
            lens, whole = PartialLens(width, height, self._coverage), Lens.panorama(WIDTH // 2)
            grey = reproject(grey, lens, whole, np.eye(3))
        level = find_level(grey) if self._projection == "equirectangular" else Level(np.eye(3))
        features = find_features(grey, whole)
        frame = _Keyframe(self._number, grey, level, features, np.full(len(features.rays), np.nan))
        for key in reversed(self._keyframes):
            first, second = self._matches(key.features, features)
            before, after = (
                key.features.rays[first] @ key.level.matrix.T,
                features.rays[second] @ level.matrix.T,
            )
            if self._projection == "equirectangular":
                motion = find_motion(before, after, key.level.square and level.square)
            else:
                motion = find_turn(before, after, 0.03)
            if motion is not None:
                return self._measure(key, frame, lens, motion, first[motion.inliers], second[motion.inliers])
        self._keyframes.append(frame)
        return Step(self._number - 1, lens, level)

    def _matches(self, before: Features, after: Features) -> tuple[np.ndarray, np.ndarray]:
        first, second = match(before, after)
        if self._projection == "perspective":
            return first, second
        # What stays put low in the picture is a tall helmet, a shoulder or a logo.
        rays = before.rays[first]
        carried = (rays[:, 2] < -0.3) & (np.linalg.norm(rays - after.rays[second], axis=1) < 0.015)
        kept = np.flatnonzero(~carried)[evenly_spread(rays[~carried])]
        return first[kept], second[kept]

    def _measure(
        self,
        key: _Keyframe,
        frame: _Keyframe,
        lens: AnyLens,
        motion: Motion,
        first: np.ndarray,
        second: np.ndarray,
    ) -> Step:
        yaw = float(angles(motion.turn[:, 1])[0])
        # Without edges the lean fades, so that its errors do not pile up.
        level = blend(frame.level, rotation(-yaw) @ motion.turn, 0.3 if frame.level.upright else 0.03)
        odds = corners = None
        moved_on = self._projection == "perspective" or len(first) < 60
        if motion.travel is not None:
            to_key = motion.turn @ frame.level.matrix
            before = key.features.rays[first] @ key.level.matrix.T
            behind, ahead = triangulate(before, frame.features.rays[second] @ to_key.T, motion.travel)
            corners = before * behind[:, None] - motion.travel
            odds = corner_odds(corners + motion.travel) + carried_odds(key.distances[first] / behind)
            odds += floor_odds(
                floor_view(key.grey, key.level.matrix, motion.travel),
                floor_view(frame.grey, to_key, motion.travel),
            )
            length = LENGTHS[odds.argmax()]
            if odds.max() > 3:
                frame.distances[second] = ahead * length
            moved_on |= length > _KEY_STEP
        if moved_on or key is not self._keyframes[-1]:
            self._keyframes.append(
                _Keyframe(frame.number, frame.grey, level, frame.features, frame.distances)
            )
        return Step(key.number, lens, level, yaw, motion.travel, odds, corners)
