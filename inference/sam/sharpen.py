"""Label maps made to follow a picture's edges: SAM cuts it into pieces, and each piece takes one label."""

from collections import deque
from collections.abc import Sequence

import cv2
import numpy as np
from tqdm import tqdm

from ...core.coverage import AnyLens
from ...core.errors import UserError
from ..resizing import resized_labels, shrunk, within
from .choices import Mode, check_mode
from .fast import fast_segments
from .guarded import guarded_vote
from .model import Sam
from .published import STOCK, published_rounds, published_vote
from .segments import Segments

LONGEST_SIDE = 1024
"""SAM's masks hold no finer detail, so a larger picture is worked on at this size."""

MOST_LABELS = 4096


def sharpen(
    sam: Sam, pixels: np.ndarray, lens: AnyLens, targets: Sequence[np.ndarray], mode: Mode = "fast"
) -> list[np.ndarray]:
    """Sharper copies of integer label maps of the picture's shape, in which 0 is no label.

    All the maps share one run of SAM.
    """
    _check(pixels, targets)
    return apply_segments(find_segments(sam, pixels, lens, mode), pixels, targets)


def find_segments(sam: Sam, pixels: np.ndarray, lens: AnyLens, mode: Mode = "fast") -> Segments:
    """Cut a uint8 RGB picture into SAM's pieces. This is the slow half of `sharpen`."""
    check_mode(mode)
    small, lens = shrunk(pixels, lens, LONGEST_SIDE)
    if mode == "fast":
        return fast_segments(sam, small, lens)
    if mode == "stock":
        return next(published_rounds(sam, small, STOCK))
    rounds = tqdm(published_rounds(sam, small), "Published loop", leave=False, unit="round", disable=None)
    return deque(rounds, maxlen=1)[0]


def apply_segments(segments: Segments, pixels: np.ndarray, targets: Sequence[np.ndarray]) -> list[np.ndarray]:
    """Label the pieces from each map, and merge those with the same label."""
    _check(pixels, targets)
    small = within(pixels, LONGEST_SIDE)
    return [_labelled(segments, small, target) for target in targets]


def _labelled(segments: Segments, small: np.ndarray, target: np.ndarray) -> np.ndarray:
    coarse = resized_labels(target, small.shape)
    labels = np.concatenate([np.zeros(1, target.dtype), np.unique(coarse[coarse != 0])])
    numbers = np.where(coarse != 0, np.searchsorted(labels[1:], coarse) + 1, 0)
    if segments.traits is None:
        return resized_labels(labels[published_vote(segments.ids, numbers)], target.shape)
    voted = guarded_vote(segments, small, numbers)
    # What the vote left alone keeps the detail that it had at full size.
    moved = cv2.dilate((voted != numbers).view(np.uint8), np.ones((3, 3), np.uint8)) > 0
    return np.where(resized_labels(moved, target.shape), resized_labels(labels[voted], target.shape), target)


def _check(pixels: np.ndarray, targets: Sequence[np.ndarray]) -> None:
    for target in targets:
        if target.shape != pixels.shape[:2] or target.dtype.kind not in "biu":
            raise UserError(
                f"A label map is {target.dtype} of shape {target.shape}, but the picture needs whole numbers "
                f"of shape {pixels.shape[:2]}. Give one label for each pixel."
            )
        if len(np.unique(resized_labels(target, (512, 1024)))) > MOST_LABELS:
            raise UserError(f"A label map has over {MOST_LABELS} values. Give each region a single one.")
