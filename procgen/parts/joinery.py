"""Frames, glazing bars and arches, shared by doors, windows and lifts. They stand in the x-z plane."""

import math

import numpy as np

from ..rooms import Rect
from ..shapes import Shape, boxes, joined, sheet


def panel(outline: Rect, back: float, front: float) -> Shape:
    return boxes((outline.x0, back, outline.y0), (outline.x1, front, outline.y1))


def pane(outline: Rect, y: float) -> Shape:
    """A single quad, so that a ray passes through glass once."""
    x0, z0, x1, z1 = outline
    return sheet(np.array([[(x1, y, z0), (x0, y, z0)], [(x1, y, z1), (x0, y, z1)]]), smooth=False)


def frame(outline: Rect, bar: float, back: float, front: float, threshold: bool = True) -> Shape:
    """Two jambs, a head and perhaps a bottom rail, each `bar` wide, just inside the outline."""
    x0, z0, x1, z1 = outline
    members = [(x0, z0, x0 + bar, z1), (x1 - bar, z0, x1, z1), (x0 + bar, z1 - bar, x1 - bar, z1)]
    members += [(x0 + bar, z0, x1 - bar, z0 + bar)] * threshold
    return boxes([(m[0], back, m[1]) for m in members], [(m[2], front, m[3]) for m in members])


def glazing_bars(
    outline: Rect, lights: int, transoms: list[float], bar: float, y: float, depth: float
) -> Shape:
    """Mullions between `lights` equal lights, and transoms at shares of the height."""
    x0, z0, x1, z1 = outline
    across = [x0 + (x1 - x0) * k / lights for k in range(1, lights)]
    levels = [z0 + (z1 - z0) * share for share in transoms]
    near, half = depth / 2, bar / 2
    # Transoms are set back a little, as coplanar faces that overlap render black.
    low = [(x - half, y - near, z0) for x in across] + [(x0, y - near + 0.003, z - half) for z in levels]
    high = [(x + half, y + near, z1) for x in across] + [(x1, y + near - 0.003, z + half) for z in levels]
    return boxes(low, high)


def spandrels(hole: Rect, rise: float, thickness: float) -> Shape:
    """The wall that fills the top corners of a square hole, leaving an elliptical arch."""
    sweep = np.linspace(0, math.pi, 13)
    x, z = hole.centre[0] + hole.size[0] / 2 * np.cos(sweep), hole.y1 - rise * (1.001 - np.sin(sweep))
    top = np.full_like(z, hole.y1)
    edges = [(0, top), (0, z), (-thickness, z), (-thickness, top)]
    rows = np.array([np.stack([x, np.full_like(x, y), level], axis=1) for y, level in edges])
    return joined(sheet(rows[k : k + 2, ::-1], smooth=False) for k in range(3))
