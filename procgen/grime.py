"""Dirt and shade in the corners of a picture, found from its distances.

Light that is traced small and denoised loses the dark line where two things meet, and real sites collect dirt
there too. Without it, objects seem pasted on. All arrays here are float32.
"""

import math

import numpy as np

from ..core.sphere import Lens
from .relight import interpolated, padded, soften

_DEPTH = 1.5  # How dark a corner gets at a setting of 1, as a natural logarithm for each scale
_REACH = 0.3  # metres. What stands further than this before a surface does not shade it.
_FLAT = 0.08  # Bends below this are those of curved things and of the projection.
_FINEST, _WIDEST = math.radians(0.3), math.radians(3)


def begrime(colour: np.ndarray, distance: np.ndarray, lens: Lens, amount: float) -> np.ndarray:
    """A linear (H, W, 3) render, darkened in its hollows."""
    if not amount:
        return colour
    wraps = lens.projection == "equirectangular"
    hollows = soften(_hollows(1 / distance, 1 / lens.focal, wraps), wraps)
    hollows *= -_DEPTH * amount
    return colour * np.exp(hollows, out=hollows)[..., None]


def _hollows(nearness: np.ndarray, step: float, wraps: bool) -> np.ndarray:
    """How hollow each pixel is, over this scale and the coarser ones. Pixels are `step` radians apart."""
    height, width = nearness.shape
    # Mirrored through its edge, a slope runs on, so the picture's border is no hollow.
    around = padded(nearness, wraps, mode="reflect", reflect_type="odd")
    found = np.zeros_like(nearness)
    for down, right in ((0, 1), (1, 0)) if step < _FINEST else ((0, 1), (1, 0), (1, 1), (1, -1)):
        before, after = (
            around[1 + y : 1 + y + height, 1 + x : 1 + x + width] for y, x in ((-down, -right), (down, right))
        )
        found += _bend(before, nearness, after, step * math.hypot(down, right))
    found *= 0.25 if step >= _FINEST else 0.5 * step / _FINEST
    if 2 * step < _WIDEST and min(height, width) >= 8:
        even = nearness[: height // 2 * 2, : width // 2 * 2]
        halved = (even[::2, ::2] + even[::2, 1::2] + even[1::2, ::2] + even[1::2, 1::2]) / 4
        found += _doubled(_hollows(halved, 2 * step, wraps), found.shape, wraps)
    return found


def _bend(before: np.ndarray, own: np.ndarray, after: np.ndarray, step: float) -> np.ndarray:
    """How far three points in a row close around the middle one: 0 on a plane, about 1 in a corner."""
    inverse = 1 / own
    rises = [side * inverse - 1 for side in (before, after)]
    bend = rises[0] / (np.abs(rises[0]) + step) + rises[1] / (np.abs(rises[1]) + step) - _FLAT
    gap = (rises[0] + rises[1]) * inverse / _REACH
    return np.maximum(bend, 0) / (1 + gap * gap)


def _doubled(image: np.ndarray, shape: tuple[int, ...], wraps: bool) -> np.ndarray:
    large = padded(image, wraps)
    for axis in (-1, -2):
        large = interpolated(large, np.arange(shape[axis], dtype=np.float32) / 2 + 0.75, axis)
    return large
