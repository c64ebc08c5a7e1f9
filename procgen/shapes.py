"""Geometry as arrays of quads, in metres. Many small solids made in one call cost little more than one."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

_CORNERS = np.array([[x, y, z] for x in (0, 1) for y in (0, 1) for z in (0, 1)], bool)
_BOX_QUADS = np.array([[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]])


@dataclass(frozen=True, eq=False)
class Shape:
    vertices: np.ndarray  # (N, 3)
    quads: np.ndarray  # (M, 4) indices, anticlockwise seen from outside
    smooth: bool = False

    def moved(self, matrix: np.ndarray) -> "Shape":
        """This shape under a (4, 4) `placement`; or, given (K, 4, 4), one copy under each."""
        matrices = matrix.reshape(-1, 4, 4)
        vertices = self.vertices @ matrices[:, :3, :3].transpose(0, 2, 1) + matrices[:, None, :3, 3]
        return _copies(vertices, self.quads, self.smooth)


def placement(
    x: float = 0, y: float = 0, z: float = 0, turn: float = 0, tip: float = 0, roll: float = 0
) -> np.ndarray:
    """A (4, 4) matrix that rolls about y, tips about x, turns anticlockwise about z and then shifts."""
    cz, sz, cx, sx, cy, sy = (f(a) for a in (turn, tip, roll) for f in (math.cos, math.sin))
    return np.array(
        [
            [cz * cy - sz * sx * sy, -sz * cx, cz * sy + sz * sx * cy, x],
            [sz * cy + cz * sx * sy, cz * cx, sz * sy - cz * sx * cy, y],
            [-cx * sy, sx, cx * cy, z],
            [0, 0, 0, 1],
        ]
    )


def boxes(low: ArrayLike, high: ArrayLike) -> Shape:
    """Axis-aligned boxes between corners of shape (3,) or (K, 3)."""
    low, high = np.reshape(low, (-1, 1, 3)), np.reshape(high, (-1, 1, 3))
    return _copies(np.where(_CORNERS, high, low).astype(float), _BOX_QUADS, False)


def lathe(profile: ArrayLike, sides: int = 12) -> Shape:
    """Rows of (radius, z), from the bottom up, turned about the z axis. A radius of 0 closes an end."""
    radius, z = np.asarray(profile, float).T[:, :, None]
    around = np.arange(sides) * math.tau / sides
    rings = np.stack([radius * np.cos(around), radius * np.sin(around), z + 0 * around], axis=-1)
    return Shape(rings.reshape(-1, 3), _grid_quads(len(rings), sides, closed=True), True)


def rods(start: ArrayLike, end: ArrayLike, radius: ArrayLike, sides: int = 6) -> Shape:
    """Open-ended tubes between points of shape (3,) or (K, 3). Four sides give a square bar."""
    ends = np.stack(np.broadcast_arrays(np.reshape(start, (-1, 3)), np.reshape(end, (-1, 3))), axis=1)
    along = ends[:, 1] - ends[:, 0]
    along = along / np.maximum(np.linalg.norm(along, axis=1, keepdims=True), 1e-9)
    x, y, z = along.T
    level = np.hypot(x, y)
    upright = level < 1e-6
    across = np.stack([np.where(upright, 1, -y), x, 0 * z], axis=1) / np.where(upright, 1, level)[:, None]
    third = np.stack([-z * across[:, 1], z * across[:, 0], x * across[:, 1] - y * across[:, 0]], axis=1)
    around = (np.arange(sides)[:, None] + 0.5) * math.tau / sides
    ring = (across[:, None] * np.cos(around) + third[:, None] * np.sin(around)) * np.reshape(
        radius, (-1, 1, 1)
    )
    vertices = (ends[:, :, None] + ring[:, None]).reshape(len(ends), 2 * sides, 3)
    return _copies(vertices, _grid_quads(2, sides, closed=True), sides > 4)


def sheet(points: np.ndarray, smooth: bool = True) -> Shape:
    """A surface through a (rows, columns, 3) grid of points: foil, tarpaulin, a heap."""
    return Shape(points.reshape(-1, 3), _grid_quads(points.shape[0], points.shape[1], closed=False), smooth)


def joined(shapes: Iterable[Shape]) -> Shape:
    """One or more shapes as one, shaded like the first."""
    parts = list(shapes)
    starts = np.cumsum([0, *(len(part.vertices) for part in parts[:-1])])
    quads = np.concatenate([part.quads + start for part, start in zip(parts, starts, strict=True)])
    return Shape(np.concatenate([part.vertices for part in parts]), quads, parts[0].smooth)


def _copies(vertices: np.ndarray, quads: np.ndarray, smooth: bool) -> Shape:
    count, each, _ = vertices.shape
    return Shape(
        vertices.reshape(-1, 3), (quads + each * np.arange(count)[:, None, None]).reshape(-1, 4), smooth
    )


def _grid_quads(rows: int, columns: int, closed: bool) -> np.ndarray:
    row = np.arange(rows - 1)[:, None] * columns
    column = np.arange(columns if closed else columns - 1)
    here, following = (row + column).ravel(), (row + (column + 1) % columns).ravel()
    return np.stack([here, following, following + columns, here + columns], axis=1)
