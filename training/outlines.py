"""A mask as one polygon, which is all that a line of a YOLO label file can hold."""

import cv2
import numpy as np

from ..core.masks import Mask


def outline(mask: Mask) -> np.ndarray:
    """Points (N, 2) along the pixels' edges. Pieces and holes hang on bridges of no width."""
    window, top, left = mask.window()
    # OpenCV follows the middles of border pixels. At twice the size, each of those names one pixel corner.
    doubled = window.astype(np.uint8).repeat(2, axis=0).repeat(2, axis=1)
    contours, _ = cv2.findContours(doubled, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    rings = sorted(((contour[:, 0] + 1) // 2 for contour in contours), key=lambda ring: ring[:, 0].min())
    path, anchors = [], [rings[min(1, len(rings) - 1)].mean(axis=0)]
    for ring in rings:
        start = np.linalg.norm(ring - anchors[-1], axis=1).argmin()
        anchors.append(ring[start])
        path += [ring[start:], ring[: start + 1]]
    points = np.concatenate([*path, np.array(anchors[:0:-1])]) + np.array([left, top])
    return points[(points != np.roll(points, 1, axis=0)).any(axis=1)]
