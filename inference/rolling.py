"""A panorama is rolled to a yaw that its own content sets, before its views are cut.

A model's answers vary with where in a view an object falls. Rolled first, a panorama gives the same
views, and so the same objects, whichever way the camera happened to face.
"""

import math
from dataclasses import replace

import cv2
import numpy as np

from ..core.coverage import AnyLens, PartialLens, wraps
from ..core.dataset import Instance
from ..core.masks import Mask

_ROWS = 256  # Enough to average out a camera's noise and a JPEG's


def find_roll(pixels: np.ndarray, lens: AnyLens) -> int:
    """The columns by which to roll a frame to the right, to bring its brighter side to the middle.

    It is 0 for a picture that cannot be rolled about the vertical: a part of a turn, or a tilted one.
    """
    if not wraps(lens) or (isinstance(lens, PartialLens) and (lens.coverage.pitch or lens.coverage.roll)):
        return 0
    rows = pixels[:: max(1, len(pixels) // _ROWS)]
    brightness = cv2.reduce(rows, 0, cv2.REDUCE_SUM, dtype=cv2.CV_32S)[0].sum(axis=1)
    # Unlike the brightest column, the phase of the longest wave cannot jump to a rival.
    phase = np.angle(np.fft.rfft(brightness, max(2, lens.width))[1])
    return (round(phase / math.tau * lens.width) + lens.width // 2) % lens.width


def rolled(instance: Instance, columns: int) -> Instance:
    """The instance in a panorama that is rolled to the right by so many columns."""
    if columns == 0:
        return instance
    mask = instance.mask
    window, top, left = mask.window()
    return replace(instance, mask=Mask.of_window(window, top, left + columns, mask.height, mask.width))
