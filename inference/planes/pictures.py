"""The planes as pictures: masks, and an overlay in the same colours."""

from pathlib import Path

import numpy as np
from PIL import Image

from ...core.classes import instance_colour
from ...core.files import atomic
from .surfaces import MOST_PLANES

_PALETTE = np.array([(0, 0, 0), *map(instance_colour, range(1, MOST_PLANES + 1))], np.uint8)


def write_mask(path: Path, numbers: np.ndarray) -> None:
    """An indexed PNG: a program reads the planes' numbers, and a person sees their colours."""
    image = Image.fromarray(numbers)
    image.putpalette(_PALETTE.tobytes())
    with atomic(path) as scratch:
        image.save(scratch)


def draw_planes(pixels: np.ndarray, numbers: np.ndarray, opacity: float = 0.35) -> np.ndarray:
    """A copy of a uint8 RGB picture with each plane tinted and outlined."""
    beside = np.pad(numbers, 1, mode="edge")
    neighbours = beside[:-2, 1:-1], beside[2:, 1:-1], beside[1:-1, :-2], beside[1:-1, 2:]
    share = np.where(np.any([numbers != other for other in neighbours], axis=0), 1, opacity) * (numbers > 0)
    return (pixels + share[..., None] * (_PALETTE[numbers].astype(np.float32) - pixels)).astype(np.uint8)
