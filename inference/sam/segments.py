"""A picture cut into pieces that do not overlap, and the published way of getting there from masks."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from pycocotools import mask as coco_mask
from scipy import sparse

from ...core.masks import Mask

DUPLICATE = 0.85
"""Two masks with a higher IoU are the same mask."""


@dataclass(frozen=True)
class Segments:
    ids: np.ndarray  # int32 (height, width): each pixel's piece, from 1, or 0 where SAM found nothing
    coverage: float  # The share of the pixels that lie in one of SAM's masks
    traits: np.ndarray | None = None
    """The fast mode's float32 (height, width, N). Squared distance counts the masks between two pixels."""
    wraps: bool = False  # Whether the picture's right edge meets its left


def shared_pixels(first: np.ndarray, second: np.ndarray) -> sparse.coo_array:
    """How many pixels have each pair of ids, with a row for each id of `first`."""
    table = sparse.coo_array((np.ones(first.size, np.int32), (first.ravel(), second.ravel())))
    return table.tocsr().tocoo()


def distinct(masks: Sequence[np.ndarray], merits: Sequence[float]) -> list[int]:
    """The places of the boolean masks, best first, less each that repeats a better one."""
    runs = [Mask.of(mask).coco() for mask in masks]
    ious = np.asarray(coco_mask.iou(runs, runs, [0] * len(runs)))
    kept: list[int] = []
    for k in np.argsort(np.negative(merits), kind="stable").tolist():
        if not (ious[k, kept] > DUPLICATE).any():
            kept.append(k)
    return kept


def cut_apart(masks: Iterable[np.ndarray], shape: Sequence[int]) -> np.ndarray:
    """Ids under which each intersection and each difference of the masks is a piece of its own."""
    ids, pieces = np.zeros(shape[:2], np.int32), 0
    for mask in masks:
        under = ids[mask]
        fresh = np.cumsum(np.bincount(under, minlength=1) > 0)
        ids[mask] = pieces + fresh[under]
        pieces += int(fresh[-1])
    return renumbered(ids)


def add_pieces(stored: np.ndarray, new: np.ndarray) -> np.ndarray:
    """Drop the new pieces that repeat stored ones, and cut apart what still overlaps."""
    table = shared_pixels(new, stored)
    union = table.sum(axis=1)[table.row] + table.sum(axis=0)[table.col] - table.data
    repeats = table.row[(table.data > DUPLICATE * union) & (table.col > 0)]
    new = np.where(np.isin(new, repeats), 0, new)
    pairs, ids = np.unique(stored.astype(np.int64) * (int(new.max()) + 1) + new, return_inverse=True)
    return (ids.reshape(stored.shape) + (pairs[0] > 0)).astype(np.int32)


def renumbered(ids: np.ndarray) -> np.ndarray:
    """The same pieces, numbered from 1 without gaps. Zero stays zero."""
    used = np.bincount(ids.ravel()) > 0
    used[0] = False
    return np.cumsum(used, dtype=np.int32)[ids]
