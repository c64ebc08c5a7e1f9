"""The sphere's conventions, which no other module restates.

The world and every camera are right-handed with z up, in metres. A camera looks along its +y, with
+x to its right. Longitude is 0 straight ahead and grows to the right; latitude grows upwards. The
middle of a panorama is straight ahead. Pixel (0, 0) covers [0, 1) × [0, 1) at the top left, so its
centre is (0.5, 0.5). Angles are radians unless a name says degrees.
"""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

Projection = Literal["perspective", "equirectangular"]
Point = tuple[float, float, float]


def direction(longitude: ArrayLike, latitude: ArrayLike) -> np.ndarray:
    """Unit vectors (..., 3) for angles that broadcast together."""
    level = np.cos(latitude)
    parts = np.broadcast_arrays(level * np.sin(longitude), level * np.cos(longitude), np.sin(latitude))
    return np.stack(parts, axis=-1)


def angles(directions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Longitude in [-π, π] and latitude of vectors (..., 3) of any length."""
    x, y, z = directions[..., 0], directions[..., 1], directions[..., 2]
    return np.arctan2(x, y), np.arctan2(z, np.sqrt(x * x + y * y))  # hypot takes five times as long.


def rotation(yaw: float, pitch: float = 0.0, roll: float = 0.0) -> np.ndarray:
    """The (3, 3) camera-to-world matrix of a camera turned right, tipped up and leant to the right."""
    cy, sy, cp, sp, cr, sr = (f(a) for a in (yaw, pitch, roll) for f in (math.cos, math.sin))
    turn = np.array([[cy, sy, 0], [-sy, cy, 0], [0, 0, 1]])
    tip = np.array([[1, 0, 0], [0, cp, -sp], [0, sp, cp]])
    lean = np.array([[cr, 0, sr], [0, 1, 0], [-sr, 0, cr]])
    return turn @ tip @ lean


CUBE_FACES = (
    *(rotation(k * math.pi / 2) for k in range(4)),
    rotation(0, math.pi / 2),
    rotation(0, -math.pi / 2),
)
"""Front, right, back, left, up and down."""


@dataclass(frozen=True)
class Pose:
    """Where a camera stands, and the rows of its camera-to-world rotation."""

    position: Point
    rotation: tuple[Point, Point, Point]

    @classmethod
    def of(cls, position: ArrayLike, matrix: ArrayLike) -> "Pose":
        x, y, z = np.asarray(position, float).tolist()
        first, second, third = (tuple(row) for row in np.asarray(matrix, float).tolist())
        return cls((x, y, z), (first, second, third))

    @property
    def matrix(self) -> np.ndarray:
        return np.array(self.rotation)


@dataclass(frozen=True)
class Lens:
    """How pixels map to directions in the camera's frame. `fov` is a perspective lens's horizontal angle."""

    projection: Projection
    width: int
    height: int
    fov: float = math.pi / 2

    @classmethod
    def face(cls, size: int, fov: float = math.pi / 2) -> "Lens":
        return cls("perspective", size, size, fov)

    @classmethod
    def panorama(cls, height: int) -> "Lens":
        return cls("equirectangular", 2 * height, height)

    @property
    def focal(self) -> float:
        """Pixels per radian in the middle of the picture."""
        if self.projection == "equirectangular":
            return self.width / math.tau
        return self.width / 2 / math.tan(self.fov / 2)

    def unproject(self, x: ArrayLike, y: ArrayLike) -> np.ndarray:
        """Unit vectors (..., 3) through pixel coordinates that broadcast together."""
        across, up = np.subtract(x, self.width / 2), np.subtract(self.height / 2, y)
        if self.projection == "equirectangular":
            return direction(across / self.focal, up * (math.pi / self.height))
        length = np.sqrt(across**2 + up**2 + self.focal**2)
        return np.stack([across / length, self.focal / length, up / length], axis=-1)

    def project(self, directions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Pixel coordinates x and y of vectors (..., 3). They are NaN behind a perspective lens."""
        if self.projection == "equirectangular":
            longitude, latitude = angles(directions)
            return self.width / 2 + longitude * self.focal, self.height * (0.5 - latitude / math.pi)
        scale = self.focal / np.where(directions[..., 1] > 1e-9, directions[..., 1], np.nan)
        return self.width / 2 + directions[..., 0] * scale, self.height / 2 - directions[..., 2] * scale

    def rays(self) -> np.ndarray:
        """Read-only float32 unit vectors (height, width, 3) through the pixel centres."""
        return _rays(self)


@lru_cache(maxsize=6)
def _rays(lens: Lens) -> np.ndarray:
    x, y = (np.arange(side, dtype=np.float32) + 0.5 for side in (lens.width, lens.height))
    rays = lens.unproject(x[None, :], y[:, None])
    rays.flags.writeable = False
    return rays
