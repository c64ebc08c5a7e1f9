"""Joins a sharp picture of the surfaces with a small picture of the light on them.

Light changes slowly across a surface, and costs ten times as much to trace as albedo does. So it is traced
at a fraction of the size, and spread over the full picture without crossing the edges of surfaces.
All arrays here are float32 with channels first.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

SAME_NORMAL = 0.02  # squared difference, past which a pixel does not lie on its neighbours' surface
SAME_DEPTH = 0.02  # the same, as a share of the distance
PIXEL_FILTER = 0.14  # share that each neighbour takes of a pixel, as in a camera's or Cycles' own filter


@dataclass(frozen=True)
class Geometry:
    normals: np.ndarray  # (3, H, W)
    distance: np.ndarray  # (H, W)

    def stacked(self) -> np.ndarray:
        """Normals and nearness, (4, H, W). Nearness varies almost linearly across a plane."""
        return np.concatenate([self.normals, 1 / self.distance[None]])


def spread_light(light: np.ndarray, coarse: Geometry, fine: Geometry, wraps: bool) -> np.ndarray:
    """Enlarges (C, h, w) light to the fine geometry's size. `wraps` joins the left and right edges."""
    height, width = fine.distance.shape
    small = padded(np.concatenate([light, coarse.stacked()]), wraps)
    # Where each fine pixel's centre lies among the padded coarse pixels.
    y, x = (
        ((np.arange(size) + 0.5) * few / size + 0.5).astype(np.float32)
        for size, few in zip((height, width), coarse.distance.shape, strict=True)
    )
    large = interpolated(interpolated(small, x, axis=-1), y, axis=-2)
    result, mismatch, own = large[:-4], large[-4:], fine.stacked()
    mismatch -= own
    mismatch[3] *= fine.distance
    np.square(mismatch, out=mismatch)
    astray = (mismatch[0] + mismatch[1] + mismatch[2] > SAME_NORMAL) | (mismatch[3] > SAME_DEPTH**2)
    pixels = np.flatnonzero(astray)
    rows, columns = np.divmod(pixels, width)
    result.reshape(len(light), -1)[:, pixels] = _from_like_surfaces(
        small, y[rows], x[columns], own.reshape(4, -1).take(pixels, 1)
    )
    return result


def soften(image: np.ndarray, wraps: bool) -> np.ndarray:
    """Stands in for the pixel filter on a (..., H, W) picture that has one sample at each pixel's centre."""
    around, keep = padded(image, wraps), np.float32(1 / PIXEL_FILTER - 2)
    rows = around[..., 1:-1, :] * keep
    rows += around[..., :-2, :]
    rows += around[..., 2:, :]
    both = rows[..., 1:-1] * keep
    both += rows[..., :-2]
    both += rows[..., 2:]
    both *= np.float32(PIXEL_FILTER**2)
    return both


def padded(image: np.ndarray, wraps: bool, mode: Any = "edge", **options: Any) -> np.ndarray:
    """A (..., H, W) picture with one more pixel all round, made as `np.pad` does unless the picture wraps."""
    around = np.pad(image, [(0, 0)] * (image.ndim - 2) + [(1, 1)] * 2, mode, **options)
    if wraps:
        around[..., [0, -1]] = around[..., [-2, 1]]
    return around


def interpolated(image: np.ndarray, places: np.ndarray, axis: int) -> np.ndarray:
    """A picture sampled between its rows (`axis` -2) or its columns (-1)."""
    before = places.astype(np.intp)
    result = np.diff(image, axis=axis).take(before, axis)
    result *= (places - np.floor(places)).reshape(-1, *[1] * (-1 - axis))
    result += image.take(before, axis)
    return result


def _from_like_surfaces(small: np.ndarray, y: np.ndarray, x: np.ndarray, own: np.ndarray) -> np.ndarray:
    """For N pixels at an edge, a mean of the nine nearest coarse pixels that favours their own surface."""
    row, column = np.rint(y), np.rint(x)
    middle = row.astype(np.intp) * small.shape[2] + column.astype(np.intp)
    flat = small.reshape(len(small), -1)
    total, weights = np.zeros((len(small) - 4, len(y)), np.float32), np.zeros(len(y), np.float32)
    across = [np.square(x - column - step) for step in (-1, 0, 1)]
    for down in (-1, 0, 1):
        up = np.square(y - row - down) + np.float32(0.35)
        for right in (-1, 0, 1):
            near = flat.take(middle + (down * small.shape[2] + right), axis=1, mode="clip")
            gap = near[-4:] - own
            gap[3] /= near[-1] + own[3]
            np.square(gap, out=gap)
            weight = up + across[right + 1] + 8 * (gap[0] + gap[1] + gap[2]) + 300 * gap[3]
            weight = 1 / (weight * weight * weight)
            weights += weight
            total += near[:-4] * weight
    return total / weights
