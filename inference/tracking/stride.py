"""How far the camera went: the floor lies a known height below it, and that gives the scale.

Each function returns log odds for every candidate length, so that the kinds of evidence add up.
"""

import cv2
import numpy as np

from ...core.sphere import Lens, angles, rotation
from .level import HELMET

_CELLS = 176
_CELL = 0.03  # camera heights
LENGTHS = np.arange(1, 100) * _CELL
"""The candidate lengths of a step, in camera heights."""


def floor_odds(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """By how well two `floor_view`s agree, once one is slid along the other."""
    rows = before @ after.T
    energy = (before**2) @ (after**2).T
    shifts = range(-1, -len(LENGTHS) - 1, -1)
    agreement = np.array([rows.trace(k) / np.sqrt(energy.trace(k) + 1) for k in shifts])
    return np.maximum(agreement, 0) ** 2 / 20


def floor_view(grey: np.ndarray, to_level: np.ndarray, travel: np.ndarray) -> np.ndarray:
    """The floor's pattern from above, with rows square to `travel`, and zero where the operator hides it."""
    side = (np.arange(_CELLS, dtype=np.float32) - (_CELLS - 1) / 2) * np.float32(_CELL)
    right, ahead, up = (rotation(float(angles(travel)[0])).T @ to_level).astype(np.float32)
    rays = side[None, :, None] * right + side[:, None, None] * ahead - up
    lens = Lens("equirectangular", grey.shape[1], grey.shape[0])
    x, y = lens.project(rays)
    view = cv2.remap(grey, x - 0.5, y - 0.5, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)
    # Only changes along the way can tell one length from another.
    pattern = cv2.Sobel(view, cv2.CV_32F, 0, 1)
    pattern -= cv2.blur(pattern, (1, 9))
    pattern /= np.sqrt(cv2.blur(pattern**2, (9, 9)) + 4)
    return pattern * (y < lens.height * (0.5 - HELMET / np.pi))


def corner_odds(points: np.ndarray) -> np.ndarray:
    """By corners (M, 3), placed in steps: some should lie on the floor, and none under it."""
    low = points[points[:, 2] < -0.2 * np.linalg.norm(points, axis=1)]
    depth = np.log(-low[:, 2] * LENGTHS[:, None])
    on_floor = np.exp(-0.5 * (depth / 0.04) ** 2).sum(axis=1)
    return 2 * np.log1p(on_floor) - 1.5 * np.log1p((depth > 0.1).sum(axis=1))


def carried_odds(lengths: np.ndarray) -> np.ndarray:
    """By the length that each corner implies whose distance the previous step has measured."""
    ratio = np.log(LENGTHS[:, None] / lengths[np.isfinite(lengths)])
    return 1.5 * np.log1p(np.exp(-0.5 * (ratio / 0.07) ** 2).sum(axis=1))
