"""HOTA (Luiten et al., 2020) and IDF1 (Ristani et al., 2016) on masks, gathered one frame at a time."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.sparse import coo_array, csr_array, hstack, identity
from scipy.sparse.csgraph import min_weight_full_bipartite_matching

from ..core.dataset import Picture
from ..core.errors import UserError
from .scores import mask_ious

_OVERLAPS = np.arange(0.05, 0.99, 0.05) - np.finfo(float).eps
_IDENTITY_OVERLAP = 0.5


@dataclass(frozen=True)
class TrackScores:
    """From 0 to 1. At each overlap, HOTA is the geometric mean of `detection` and `association`."""

    hota: float
    idf1: float
    detection: float
    association: float


@dataclass(frozen=True)
class _Frame:
    true: np.ndarray  # the track of each row
    found: np.ndarray  # the track of each column
    ious: np.ndarray


class TrackScorer:
    """Call `add` for each frame, in any order, then `result`.

    Classes play no part: mAP judges those. An instance without a `track_id` is a track of one frame.
    """

    def __init__(self) -> None:
        self._sequences: dict[str | None, list[_Frame]] = defaultdict(list)
        self._tracks: dict[object, int] = {}

    def add(self, predicted: Picture, true: Picture) -> None:
        ious = mask_ious(true.instances, predicted.instances)
        self._sequences[true.sequence].append(_Frame(self._number(true), self._number(predicted), ious))

    def result(self) -> TrackScores:
        matched, associated = np.zeros((2, len(_OVERLAPS)))
        identified = instances = 0
        for frames in self._sequences.values():
            true = Counter(track for frame in frames for track in frame.true.tolist())
            found = Counter(track for frame in frames for track in frame.found.tolist())
            instances += true.total() + found.total()
            identified += _identified(frames)
            for (first, second), together in _matches(frames, true, found).items():
                matched += together
                associated += together**2 / (true[first] + found[second] - together)
        detection = matched / np.maximum(instances - matched, 1)
        association = associated / np.maximum(matched, 1)
        hota = float(np.sqrt(detection * association).mean())
        idf1 = 2 * identified / max(instances, 1)
        return TrackScores(hota, idf1, float(detection.mean()), float(association.mean()))

    def _number(self, picture: Picture) -> np.ndarray:
        keys = [object() if i.track_id is None else (picture.sequence, i.track_id) for i in picture.instances]
        if len(set(keys)) < len(keys):
            raise UserError(
                f"{picture.file_name} has two annotations with one track_id. "
                "Join the pieces of an object into one mask, or give each object its own id."
            )
        return np.array([self._tracks.setdefault(key, len(self._tracks)) for key in keys], int)


def score_tracks(pairs: Iterable[tuple[Picture, Picture]]) -> TrackScores:
    """The scores of (predicted, true) frames."""
    scorer = TrackScorer()
    for predicted, true in pairs:
        scorer.add(predicted, true)
    return scorer.result()


def _pairs(frame: _Frame, rows: np.ndarray, columns: np.ndarray) -> list[tuple[int, int]]:
    return list(zip(frame.true[rows].tolist(), frame.found[columns].tolist(), strict=True))


def _matches(
    frames: list[_Frame], true: Counter[int], found: Counter[int]
) -> dict[tuple[int, int], np.ndarray]:
    """For each pair of tracks, the frames in which they are matched at each overlap threshold."""
    shared: dict[tuple[int, int], float] = defaultdict(float)
    for frame in frames:
        rows, columns = np.nonzero(frame.ious)
        ious = frame.ious[rows, columns]
        shares = ious / (frame.ious.sum(axis=1)[rows] + frame.ious.sum(axis=0)[columns] - ious)
        for pair, share in zip(_pairs(frame, rows, columns), shares, strict=True):
            shared[pair] += share
    alignment = {pair: share / (true[pair[0]] + found[pair[1]] - share) for pair, share in shared.items()}
    matches: dict[tuple[int, int], np.ndarray] = defaultdict(lambda: np.zeros(len(_OVERLAPS)))
    for frame in frames:
        rows, columns = np.nonzero(frame.ious)
        worth = frame.ious.copy()
        worth[rows, columns] *= [alignment[pair] for pair in _pairs(frame, rows, columns)]
        rows, columns = linear_sum_assignment(-worth)
        for pair, iou in zip(_pairs(frame, rows, columns), frame.ious[rows, columns], strict=True):
            matches[pair] += iou >= _OVERLAPS
    return matches


def _identified(frames: list[_Frame]) -> int:
    """The most instances that a one-to-one pairing of whole tracks explains."""
    pairs = [pair for f in frames for pair in _pairs(f, *np.nonzero(f.ious >= _IDENTITY_OVERLAP))]
    if not pairs:
        return 0
    rows, columns = (np.unique(tracks, return_inverse=True)[1] for tracks in zip(*pairs, strict=True))
    together = coo_array((np.ones(len(pairs)), (rows.astype(np.int32), columns.astype(np.int32)))).tocsr()
    # Sparse, as a long walk has thousands of tracks. A spare column for each true one means no partner.
    together.data += 1
    offers = csr_array(hstack([together, identity(rows.max() + 1)]))
    return int((offers[min_weight_full_bipartite_matching(offers, maximize=True)] - 1).sum())
