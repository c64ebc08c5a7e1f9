"""One outline out of a detector's, which is coarse, and SAM's, which is sharp but may be another thing's."""

import math

import cv2
import numpy as np

LEAST_AGREEMENT = 0.75
REACH = math.radians(1.5)


def settle(original: np.ndarray, guesses: np.ndarray, focal: float) -> tuple[np.ndarray | None, float]:
    """Logits of `original`'s size, or None to keep it, and its IoU with the nearest of SAM's `guesses`."""
    enlarged = [cv2.resize(logits, original.shape[::-1]) for logits in guesses]
    ious = [np.count_nonzero((e > 0) & original) / np.count_nonzero((e > 0) | original) for e in enlarged]
    agreement = max(ious)
    if agreement < LEAST_AGREEMENT:
        return None, agreement
    return enlarged[int(np.argmax(ious))], agreement
