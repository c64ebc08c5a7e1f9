"""Each view's detections laid on the grid, and grouped by the object that they show."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ..detector import Detections
from .grid import Footprint, Grid, cut_window, sample

SAME_OBJECT = 0.45
"""The agreement at which sightings from two views are joined. Raising it splits more objects in two."""


@dataclass(frozen=True)
class Sighting:
    """One detection in one view."""

    view: int
    class_scores: np.ndarray  # (classes,)
    logits: np.ndarray  # (h, w) over the view
    cells: np.ndarray  # The flat places on the grid that its mask covers
    cut: bool  # Whether the view's border cuts it, so that there may be more of it

    @property
    def score(self) -> float:
        return float(self.class_scores.max())


def sightings_of(detections: Sequence[Detections], grid: Grid) -> list[Sighting]:
    found = []
    for view, (seen, footprint) in enumerate(zip(detections, grid.footprints, strict=True)):
        if len(seen.class_scores) == 0 or len(footprint.columns) == 0:
            continue
        x, y, trust = (
            cut_window(cells, footprint.rows, footprint.columns)
            for cells in (footprint.x, footprint.y, footprint.trust)
        )
        rows = np.arange(footprint.rows.start, footprint.rows.stop, dtype=np.int32)
        places = rows[:, None] * grid.lens.width + (footprint.columns % grid.lens.width).astype(np.int32)
        for k in _without_echoes(seen):
            logits = np.ascontiguousarray(seen.mask_logits[k], np.float32)
            cells = places[(sample(logits, x, y) > 0) & (trust > 0)]
            if len(cells):
                found.append(Sighting(view, seen.class_scores[k], logits, cells, _is_cut(logits, footprint)))
    return found


def _without_echoes(seen: Detections) -> list[int]:
    """A model gives some objects several times, under one class or two. Keep the best of each."""
    masks = (seen.mask_logits > 0).reshape(len(seen.mask_logits), -1).astype(np.float32)
    shared = masks @ masks.T
    areas = shared.diagonal()
    iou = shared / np.maximum(areas[:, None] + areas - shared, 1)
    scores = seen.class_scores.max(axis=1)
    return [k for k in survivors(scores, echoes(iou, scores)) if areas[k]]


def echoes(iou: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """[a, b]: whether mask a repeats a better b. What nearly fills a doorway stays, if the model is sure."""
    own = scores[:, None]
    return iou > np.where(own > 0.6, 0.9, np.where(own > 0.6 * scores, 0.7, 0.5))


def survivors(scores: np.ndarray, repeats: np.ndarray) -> list[int]:
    """Best first, those that repeat no better survivor."""
    kept: list[int] = []
    for k in np.argsort(-scores, kind="stable").tolist():
        if not repeats[k, kept].any():
            kept.append(k)
    return kept


def _is_cut(logits: np.ndarray, footprint: Footprint) -> bool:
    borders = logits[0], logits[-1], logits[:, 0], logits[:, -1]
    return any(
        goes_on and border.max() > 0 for goes_on, border in zip(footprint.open_sides, borders, strict=True)
    )


def as_rows(cell_lists: Sequence[np.ndarray], grid: Grid) -> sparse.csr_array:
    """A (masks, cells) matrix of ones. Times its own transpose, it gives the area that each pair shares."""
    starts = np.cumsum([0, *map(len, cell_lists)])
    shape = len(cell_lists), len(grid.heights)
    return sparse.csr_array((np.ones(starts[-1], np.float32), np.concatenate(cell_lists), starts), shape)


def group(sightings: Sequence[Sighting], grid: Grid) -> list[list[Sighting]]:
    """Join sightings that cover the same cells where both views can see, taking at most one from a view.

    Touching is no evidence, so two doors side by side stay two.
    """
    if not sightings:
        return []
    masks = as_rows([sighting.cells for sighting in sightings], grid)
    views = np.array([sighting.view for sighting in sightings])
    shared = (masks @ masks.T).toarray()
    in_view_of = (masks @ grid.seen)[:, views]  # [a, b]: how much of a lies where b's view can see
    either = in_view_of + in_view_of.T - shared
    agreement = shared / np.maximum(either, 1)

    # A sliver agrees with whatever fills the same corner, so it counts for less and goes last.
    areas = shared.diagonal()
    evidence = np.minimum(either / np.maximum(areas[:, None], areas), 1)
    classes = np.array(
        [sighting.class_scores / np.linalg.norm(sighting.class_scores) for sighting in sightings]
    )
    scores = np.array([sighting.score for sighting in sightings])
    alike = classes @ classes.T
    agreement *= 1 - (1 - alike) * (1 - evidence)
    rank = agreement * (1 + alike) * np.sqrt(evidence * scores[:, None] * scores) ** 0.5

    groups = {k: [k] for k in range(len(sightings))}
    owner = list(range(len(sightings)))
    pairs = np.argwhere(np.triu((agreement >= SAME_OBJECT) & (views[:, None] != views)))
    for a, b in pairs[np.argsort(-rank[pairs[:, 0], pairs[:, 1]], kind="stable")].tolist():
        first, second = groups[owner[a]], groups[owner[b]]
        if set(views[first]) & set(views[second]):
            continue
        across = np.ix_(first, second)
        if np.average(agreement[across], weights=evidence[across]) >= SAME_OBJECT:
            first += groups.pop(owner[b])
            for member in second:
                owner[member] = owner[a]
    return [[sightings[k] for k in members] for members in groups.values()]
