"""The level frame of a picture: z is up, and y is the bearing of the picture's middle."""

import cv2
import numpy as np

from ...core.coverage import AnyLens
from ...core.reproject import reproject
from ...core.sphere import Lens, angles, rotation
from ..resizing import shrunk
from ..tracking.level import find_level

_LENS = Lens.panorama(768)


def without_yaw(matrix: np.ndarray) -> np.ndarray:
    """A camera-to-world rotation with its lean kept and its heading taken out."""
    return rotation(-float(angles(matrix[:, 1])[0])) @ matrix


def level_of(pixels: np.ndarray, lens: AnyLens) -> np.ndarray | None:
    """The rotation that stands the picture's straight edges upright, or None if it has too few."""
    small, lens = shrunk(pixels, lens, _LENS.width)
    found = find_level(reproject(cv2.cvtColor(small, cv2.COLOR_RGB2GRAY), lens, _LENS, np.eye(3)))
    return without_yaw(found.matrix) if found.upright else None
