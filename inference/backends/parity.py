"""Whether two ways of running one model find the same objects in a view."""

import numpy as np

from ..detector import Detections

CLEAR = 0.3
"""The score from which a detection must be found by both."""
FAINT = 0.05
"""The threshold at which both are run, so that a score near `CLEAR` still has its partner."""

_MEAN_SCORE_GAP = 0.1
_MEAN_IOU = 0.8


def disagreement(quick: Detections, exact: Detections) -> str | None:
    """How the quick result departs from the exact one, or None if by no more than rounding does."""
    if not (np.isfinite(quick.class_scores).all() and np.isfinite(quick.mask_logits).all()):
        return "it gives numbers that are not finite"
    pairs = _partners(quick, exact) + _partners(exact, quick)
    if not pairs:
        return None
    # Rounding can tip which of two near candidates wins, so one pair says little and the mean is judged.
    gaps, ious, scores = np.array(pairs).T
    gap, iou = np.average(gaps, weights=scores), np.average(ious, weights=scores)
    if gap > _MEAN_SCORE_GAP:
        return f"its scores are {gap:.2f} off"
    return f"its masks overlap by only {iou:.2f}" if iou < _MEAN_IOU else None


def _partners(ours: Detections, theirs: Detections) -> list[tuple[float, float, float]]:
    """For each clear detection: the score gap and the IoU to its likest partner, and its own score."""
    found = []
    others = theirs.mask_logits > 0
    for class_scores, logits in zip(ours.class_scores, ours.mask_logits, strict=True):
        score, mask = float(class_scores.max()), logits > 0
        if score < CLEAR:
            continue
        if len(others) == 0:
            found.append((score, 0.0, score))
            continue
        ious = ((others & mask).sum(axis=(1, 2)) + 1) / ((others | mask).sum(axis=(1, 2)) + 1)
        gaps = np.abs(theirs.class_scores - class_scores).max(axis=1)
        best = np.argmax(ious - gaps)
        found.append((float(gaps[best]), float(ious[best]), score))
    return found
