"""One outline out of a detector's, which is coarse, and SAM's, which is sharp but may be another thing's."""

import math

import cv2
import numpy as np

LEAST_AGREEMENT = 0.7
"""With a lower IoU between the two, SAM has found something else."""

REACH = math.radians(1.5)
"""How far an outline may move. A detector is seldom further out, unless SAM is the one that is wrong."""

TRUST = 0.8
"""How much of the way from the detector's outline to SAM's the result lies."""


def settle(original: np.ndarray, guesses: np.ndarray, focal: float) -> tuple[np.ndarray | None, float]:
    """A field that is positive on the object, or None to keep `original`, and how well SAM agreed.

    `original` is the detector's boolean mask, and `guesses` are SAM's logits (3, h, w) of the same view.
    """
    masks = [_with_opening(cv2.resize(logits, original.shape[::-1]) > 0, original) for logits in guesses]
    ious = [np.count_nonzero(mask & original) / np.count_nonzero(mask | original) for mask in masks]
    agreement, proposed = max(ious), masks[int(np.argmax(ious))]
    if agreement < LEAST_AGREEMENT:
        return None, agreement
    reach = REACH * focal
    before, after = _depth(original), _depth(proposed)
    # SAM may follow three sides well and lose the fourth, so it is disbelieved only near where it strays.
    strays = (proposed != original) & (np.abs(before) > reach)
    trust = TRUST * (_distance_to(strays) / reach - 1).clip(0, 1)
    return before + trust * (after.clip(-2 * reach, 2 * reach) - before), agreement


def _with_opening(mask: np.ndarray, original: np.ndarray) -> np.ndarray:
    """SAM outlines a window's frame, but our masks include the opening. Holes that both have stay holes."""
    _, parts = cv2.connectedComponents(np.pad(~mask, 1, constant_values=True).view(np.uint8), connectivity=4)
    return mask | (original & (parts[1:-1, 1:-1] != parts[0, 0]))


def _depth(mask: np.ndarray) -> np.ndarray:
    """Pixels from the outline, positive inside."""
    return np.where(mask, _distance_to(~mask) - 0.5, 0.5 - _distance_to(mask))


def _distance_to(mask: np.ndarray) -> np.ndarray:
    return np.minimum(cv2.distanceTransform((~mask).view(np.uint8), cv2.DIST_L2, 5), sum(mask.shape))
