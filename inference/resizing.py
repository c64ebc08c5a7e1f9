"""Pictures and label maps at the size at which they are worked on."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from ..core.coverage import AnyLens


def resized_labels(labels: np.ndarray, shape: Sequence[int]) -> np.ndarray:
    """A map of any type at another height and width, by nearest neighbour."""
    rows, columns = (
        (2 * np.arange(new) + 1) * old // (2 * new) for new, old in zip(shape[:2], labels.shape, strict=True)
    )
    return labels[rows][:, columns]


def within(pixels: np.ndarray, longest: int) -> np.ndarray:
    """A picture shrunk, if need be, until no side is over `longest`."""
    scale = longest / max(pixels.shape[:2])
    size = [max(1, round(side * scale)) for side in pixels.shape[1::-1]]
    return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA) if scale < 1 else pixels


def shrunk(pixels: np.ndarray, lens: AnyLens, longest: int) -> tuple[np.ndarray, AnyLens]:
    """The picture `within` a size, and its lens at that size."""
    small = within(pixels, longest)
    return small, replace(lens, width=small.shape[1], height=small.shape[0])
