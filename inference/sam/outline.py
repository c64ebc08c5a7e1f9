"""One outline out of a detector's, which is coarse, and SAM's, which is sharp but may be another thing's."""

import math

import cv2
import numpy as np

LEAST_AGREEMENT = 0.6
"""With a lower IoU between the two, SAM has found something else."""

REACH = math.radians(4)
"""How far an outline may move. A detector is seldom further out, unless SAM is the one that is wrong."""

SURE = 6.0
"""The logit with which SAM moves an outline by the whole reach. Where it is unsure, little changes."""

GENEROSITY = 1.5
"""Added to the logits. SAM stops short of casings and reveals, which our masks include."""


def settle(original: np.ndarray, guesses: np.ndarray, focal: float) -> tuple[np.ndarray | None, float]:
    """A field that is positive on the object, or None to keep `original`, and how well SAM agreed.

    `original` is the detector's boolean mask, and `guesses` are SAM's logits (N, h, w) of the same view.
    """
    fields = [
        _with_opening(cv2.resize(logits, original.shape[::-1]) + GENEROSITY, original) for logits in guesses
    ]
    ious = [np.count_nonzero((f > 0) & original) / np.count_nonzero((f > 0) | original) for f in fields]
    agreement, logits = max(ious), fields[int(np.argmax(ious))]
    if agreement < LEAST_AGREEMENT:
        return None, agreement
    depth = _depth(original) / (REACH * focal)
    # SAM may follow three sides well and lose the fourth, so it is disbelieved only near where it strays.
    strays = ((logits > 0) != original) & (np.abs(depth) > 1)
    trust = (_distance_to(strays) / (REACH * focal) - 1).clip(0, 1)
    return depth + trust * (logits / SURE).clip(-1, 1), agreement


def _with_opening(logits: np.ndarray, original: np.ndarray) -> np.ndarray:
    """SAM outlines a window's frame, but our masks include the opening. Holes that both have stay holes."""
    outside = np.pad(logits <= 0, 1, constant_values=True)
    _, parts = cv2.connectedComponents(outside.view(np.uint8), connectivity=4)
    holes = (outside & (parts != parts[0, 0]))[1:-1, 1:-1]
    return np.where(holes & original, np.float32(SURE), logits)


def _depth(mask: np.ndarray) -> np.ndarray:
    """Pixels from the outline, positive inside."""
    return np.where(mask, _distance_to(~mask) - 0.5, 0.5 - _distance_to(mask))


def _distance_to(mask: np.ndarray) -> np.ndarray:
    return np.minimum(cv2.distanceTransform((~mask).view(np.uint8), cv2.DIST_L2, 5), sum(mask.shape))
