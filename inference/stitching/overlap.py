"""Stitching that takes the views' overlap as evidence: for what is one object, its outline and its score."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from ...core.coverage import AnyLens, wraps
from ...core.dataset import Instance
from ...core.masks import Mask
from ..detector import Detections
from ..views import View
from .grid import Grid, cut_window, grid_of, sample, window_around
from .sightings import Sighting, as_rows, echoes, group, sightings_of, survivors

HELMET_LATITUDE = math.radians(-40)
"""What lies almost wholly below this is the operator, or the tripod."""

CUT_WEIGHT = 0.3
"""How much a mask that a view's border cuts counts beside a whole one."""

_SURE = 6.0  # Logits are clipped to this, so that one very sure view cannot outvote the rest.


@dataclass(frozen=True)
class _Candidate:
    """One object: the blend of its sightings, in a window of the grid."""

    class_index: int
    score: float
    logits: np.ndarray
    top: int
    left: int
    cells: np.ndarray


def stitch(
    detections: Sequence[Detections],
    views: tuple[View, ...],
    lens: AnyLens,
    classes: Sequence[str],
    threshold: float,
) -> tuple[Instance, ...]:
    """The objects that score `threshold` or more, best first, with masks on the pixel grid of `lens`."""
    grid = grid_of(lens, views)
    groups = group(sightings_of(detections, grid), grid)
    # No blend scores above its best sighting.
    blends = (_blend(members, grid) for members in groups if max(s.score for s in members) >= threshold)
    candidates = [c for c in blends if c and c.score >= threshold and not _is_helmet(c, grid)]
    kept = _without_repeats(candidates, grid)
    found = (Instance(classes[c.class_index], _sharpen(c, grid, lens), score=round(c.score, 4)) for c in kept)
    return tuple(instance for instance in found if instance.mask.area)


def _blend(members: list[Sighting], grid: Grid) -> _Candidate | None:
    width, height = grid.lens.width, grid.lens.height
    down, across = np.divmod(np.concatenate([member.cells for member in members]), width)
    used_rows, used_columns = (
        np.bincount(down, minlength=height) > 0,
        np.bincount(across, minlength=width) > 0,
    )
    rows, columns = window_around(used_rows, used_columns, wraps(grid.lens), margin=2)

    total = np.zeros((rows.stop - rows.start, len(columns)), np.float32)
    weights = np.zeros_like(total)
    for member in members:
        footprint = grid.footprints[member.view]
        x, y, trust = (
            cut_window(cells, rows, columns) for cells in (footprint.x, footprint.y, footprint.trust)
        )
        weight = trust * np.float32(
            member.score * grid.detail[member.view] ** 2 * (CUT_WEIGHT if member.cut else 1)
        )
        total += weight * sample(member.logits, x, y).clip(-_SURE, _SURE)
        weights += weight
    logits = np.divide(total, weights, out=np.full_like(total, -_SURE), where=weights > 0)
    down, across = np.nonzero(logits[:, :width] > 0)
    if len(down) == 0:
        return None
    cells = (down + rows.start) * width + columns[across] % width
    class_index, score = _vote(members, cells, grid)
    return _Candidate(class_index, score, logits, rows.start, int(columns[0]), cells)


def _vote(members: list[Sighting], cells: np.ndarray, grid: Grid) -> tuple[int, float]:
    """A view has a say by how much of the object it shows, and how finely. One that missed it votes zero."""
    some = cells[:: max(1, len(cells) // 500)]
    say = grid.seen[some].mean(axis=0) ** 2 * grid.detail
    class_scores = sum(say[member.view] * member.class_scores for member in members)
    score = sum(say[member.view] * member.score for member in members) / say.sum()
    return int(np.argmax(class_scores)), float(score)


def _is_helmet(candidate: _Candidate, grid: Grid) -> bool:
    if grid.lens.projection == "perspective":
        return False
    return bool(np.mean(grid.heights[candidate.cells] < math.sin(HELMET_LATITUDE)) > 0.9)


def _without_repeats(candidates: list[_Candidate], grid: Grid) -> list[_Candidate]:
    """Best first, without what repeats a better object or is a doubtful piece of one."""
    if not candidates:
        return []
    masks = as_rows([candidate.cells for candidate in candidates], grid)
    shared = (masks @ masks.T).toarray()
    areas = shared.diagonal()[:, None]
    scores = np.array([candidate.score for candidate in candidates])
    classes = np.array([candidate.class_index for candidate in candidates])
    pieces = (classes[:, None] == classes) & (shared > 0.8 * areas) & (scores[:, None] < 0.6 * scores)
    repeats = echoes(shared / (areas + areas.T - shared), scores) | pieces
    return [candidates[k] for k in survivors(scores, repeats)]


def _sharpen(candidate: _Candidate, grid: Grid, lens: AnyLens) -> Mask:
    """Enlarge the logits and then cut them at zero, which gives a smooth outline at any size."""
    across, down = lens.width / grid.lens.width, lens.height / grid.lens.height
    rows, columns = candidate.logits.shape
    top, left = round(candidate.top * down), round(candidate.left * across)
    height = round((candidate.top + rows) * down) - top
    width = min(round((candidate.left + columns) * across) - left, lens.width)
    to_grid = np.array(
        [
            [1 / across, 0, (left + 0.5) / across - 0.5 - candidate.left],
            [0, 1 / down, (top + 0.5) / down - 0.5 - candidate.top],
        ]
    )
    # In bytes, since a near object in an 8K frame covers millions of pixels.
    levels = (127.5 + candidate.logits * (127 / _SURE)).round().astype(np.uint8)
    how = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    window = cv2.warpAffine(levels, to_grid, (width, height), None, how, cv2.BORDER_REPLICATE) > 127
    return Mask.of_window(window, top, left, lens.height, lens.width)
