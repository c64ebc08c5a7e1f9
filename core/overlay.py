"""Masks drawn onto a picture, the same way in previews, reports and the add-on."""

from collections.abc import Iterable

import numpy as np

from .classes import class_colour
from .dataset import Instance


def draw_masks(image: np.ndarray, instances: Iterable[Instance], opacity: float = 0.3) -> np.ndarray:
    """A copy of a uint8 (height, width, 3) image with each mask tinted and outlined, small over large."""
    drawn = np.array(image)
    line = max(1, round(min(image.shape[:2]) / 400))
    for instance in sorted(instances, key=lambda instance: -instance.mask.area):
        window, top, left = instance.mask.window()
        patch = drawn[top : top + window.shape[0], left : left + window.shape[1]]
        colour = np.array(class_colour(instance.class_name), np.float32)
        patch[window] = patch[window] * np.float32(1 - opacity) + colour * opacity
        padded, near, far = np.pad(window, line), slice(None, -2 * line), slice(2 * line, None)
        middle = slice(line, -line)
        inner = padded[near, middle] & padded[far, middle] & padded[middle, near] & padded[middle, far]
        patch[window & ~inner] = colour
    return drawn
