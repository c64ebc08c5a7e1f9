"""The coarse copy of a frame's pixel grid on which views are compared, and where each view lies on it."""

from dataclasses import dataclass, replace
from functools import lru_cache

import cv2
import numpy as np

from ...core.coverage import AnyLens, wraps
from ..views import View

CELLS = 1024 * 512
"""Some three times finer than a model's mask logits. A finer grid costs time and gains nothing."""

_FRINGE = 0.02
"""Masks are drawn on past a view's border by this share, so that views that only touch overlap."""


@dataclass(frozen=True)
class Footprint:
    """One view on the grid. Arrays are float32 (grid height, grid width)."""

    x: np.ndarray  # Each cell's place in the view, from 0 to 1 inside it
    y: np.ndarray
    trust: np.ndarray  # 1 in the view's middle, next to nothing in its fringe, and 0 beyond
    rows: slice  # The window that holds the view; its columns may wrap around
    columns: np.ndarray
    open_sides: tuple[bool, bool, bool, bool]  # Whether the frame goes on above, below, left and right of it


@dataclass(frozen=True)
class Grid:
    lens: AnyLens
    footprints: tuple[Footprint, ...]
    seen: np.ndarray  # float32 (cells, views): 1 where the view or its fringe covers the cell
    detail: np.ndarray  # float32 (views,): each view's pixels per radian, as a share of the finest's
    heights: np.ndarray  # float32 (cells,): the sine of each cell's latitude


@lru_cache(maxsize=2)
def grid_of(lens: AnyLens, views: tuple[View, ...]) -> Grid:
    scale = (CELLS / (lens.width * lens.height)) ** 0.5
    coarse = replace(lens, width=max(1, round(lens.width * scale)), height=max(1, round(lens.height * scale)))
    return _grid(coarse if scale < 1 else lens, views)


@lru_cache(maxsize=2)
def _grid(lens: AnyLens, views: tuple[View, ...]) -> Grid:
    footprints = tuple(_footprint(view, lens) for view in views)
    seen = np.stack([footprint.trust.ravel() > 0 for footprint in footprints], axis=1).astype(np.float32)
    focals = np.array([view.focal(lens, 1) for view in views], np.float32)
    return Grid(lens, footprints, seen, focals / focals.max(), lens.rays()[..., 2].ravel().copy())


def _footprint(view: View, lens: AnyLens) -> Footprint:
    x, y = (np.nan_to_num(place, nan=-1).clip(-1, 2).astype(np.float32) for place in view.locate(lens))
    inset = np.minimum(np.minimum(x, 1 - x), np.minimum(y, 1 - y))
    trust = np.where(inset > -_FRINGE, (4 * inset).clip(0.01, 1), 0).astype(np.float32)
    rows, columns = window_around(trust.any(axis=1), trust.any(axis=0), wraps(lens), 0)
    near = trust > 0
    above, below, left, right = (bool((near & past).any()) for past in (y < 0, y > 1, x < 0, x > 1))
    return Footprint(x, y, trust, rows, columns, (above, below, left, right))


def window_around(rows: np.ndarray, columns: np.ndarray, wrap: bool, margin: int) -> tuple[slice, np.ndarray]:
    """The narrowest window that holds the rows and columns marked True, with a margin of cells.

    Its columns count on past either edge of a grid that wraps; take them modulo the width.
    """
    down, across, width = np.flatnonzero(rows), np.flatnonzero(columns), len(columns)
    if len(down) == 0:
        return slice(0, 0), np.arange(0)
    span = slice(max(0, down[0] - margin), min(len(rows), down[-1] + 1 + margin))
    if not wrap:
        return span, np.arange(max(0, across[0] - margin), min(width, across[-1] + 1 + margin))
    gaps = np.diff(across, append=across[0] + width)
    widest = int(gaps.argmax())
    first = across[(widest + 1) % len(across)]
    return span, np.arange(first - margin, first + width - gaps[widest] + 1 + margin)


def cut_window(cells: np.ndarray, rows: slice, columns: np.ndarray) -> np.ndarray:
    if columns[0] >= 0 and columns[-1] < cells.shape[1]:
        return cells[rows, columns[0] : columns[-1] + 1]
    return cells[rows].take(columns, axis=1, mode="wrap")


def sample(logits: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """A view's logits at places from 0 to 1, with its border drawn on outwards."""
    height, width = logits.shape
    return cv2.remap(logits, x * width - 0.5, y * height - 0.5, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
