"""Labels for SAM's pieces, from a coarser map that is laid over them."""

import numpy as np

from .segments import Segments, shared_pixels


def published_vote(ids: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Each piece takes its commonest label if that covers a third of it. All else is 0, which is no label."""
    table = shared_pixels(ids, target).toarray()
    sizes = table.sum(axis=1)
    table[:, 0] = table[0] = 0
    return np.where(3 * table.max(axis=1) >= sizes, table.argmax(axis=1), 0)[ids]


def guarded_vote(segments: Segments, pixels: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Only a piece that lies nearly all in one label takes it. Elsewhere the target stays."""
    table = shared_pixels(segments.ids, target).toarray()
    clear = table.max(axis=1) >= 0.8 * table.sum(axis=1)
    clear[0] = False
    return np.where(clear[segments.ids], table.argmax(axis=1)[segments.ids], target)
