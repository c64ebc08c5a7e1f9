"""Mask average precision as COCO defines it, gathered one picture at a time without keeping any mask."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from pycocotools import mask as coco_mask

from ..core.classes import class_key
from ..core.dataset import Instance, Picture

BACKGROUND = "(none)"
"""Stands in the confusion matrix for no object: its row holds false alarms and its column misses."""

_OVERLAPS = np.linspace(0.5, 0.95, 10)
_RECALLS = np.linspace(0, 1, 101)
_MOST_DETECTIONS = 100  # COCO's cap for one class in one picture.
_ALIKE_SECONDS = 10  # Frames this close show the same objects, so the bootstrap draws them together.

Interval = tuple[float, float]


@dataclass(frozen=True)
class ClassScore:
    ap50: float
    ap: float
    instances: int


@dataclass(frozen=True)
class Scores:
    """Means are over `per_class`: the classes with a true instance. With none at all, they are 0."""

    map50: float
    map: float
    per_class: Mapping[str, ClassScore]
    map50_interval: Interval | None  # 95%; None where there are too few captures to resample
    map_interval: Interval | None
    labels: tuple[str, ...]  # of the confusion matrix's rows and columns; the last is BACKGROUND
    confusion: np.ndarray  # counts (true label, predicted label)
    badness: tuple[int, ...]  # misses, false alarms and wrong classes in each picture, in the order added


def mask_ious(first: Sequence[Instance], second: Sequence[Instance]) -> np.ndarray:
    """Intersection over union (len(first), len(second)) of masks of one size."""
    if not first or not second:
        return np.zeros((len(first), len(second)))
    if len({(instance.mask.height, instance.mask.width) for instance in (*first, *second)}) > 1:
        raise ValueError("Masks of different sizes cannot be compared.")
    rows, columns = ([instance.mask.coco() for instance in side] for side in (first, second))
    return np.asarray(coco_mask.iou(rows, columns, [0] * len(second)))


class Scorer:
    """Call `add` for each picture, then `result`. Classes match by name.

    `classes` sets the order of the tables. Predictions under `threshold` count for AP, as all do, but
    not for the confusion matrix or a picture's badness.
    """

    def __init__(self, classes: Iterable[str] = (), threshold: float = 0.3) -> None:
        self._threshold = threshold
        self._names = {class_key(name): name for name in classes}
        self._captures: dict[object, int] = {}
        self._true: dict[str, list[int]] = defaultdict(list)  # The capture of each true instance.
        self._found: dict[str, list[tuple[np.ndarray, np.ndarray, int]]] = defaultdict(list)
        self._confusion: Counter[tuple[str, str]] = Counter()
        self._badness: list[int] = []

    def add(self, predicted: Picture, true: Picture) -> int:
        """Match one picture's predictions to its truth, and return its badness."""
        alike = true.capture if true.time is None else (true.sequence, true.time // _ALIKE_SECONDS)
        capture = self._captures.setdefault(alike, len(self._captures))
        scores = np.array([1.0 if found.score is None else found.score for found in predicted.instances])
        order = np.argsort(-scores, kind="stable")
        found, scores = [predicted.instances[k] for k in order], scores[order]
        ious = mask_ious(found, true.instances)
        true_names, found_names = self._names_of(true.instances), self._names_of(found)
        for name in true_names:
            self._true[name].append(capture)
        for name in set(found_names):
            rows = np.flatnonzero(found_names == name)[:_MOST_DETECTIONS]
            hits = _hits(ious[rows][:, true_names == name])
            self._found[name].append((scores[rows], hits, capture))
        sure = scores >= self._threshold
        pairs = _confusions(ious[sure], found_names[sure], true_names)
        self._confusion.update(pairs)
        self._badness.append(sum(truth != guess for truth, guess in pairs))
        return self._badness[-1]

    def result(self, resamples: int = 500, seed: int = 0) -> Scores:
        """The scores so far. With `resamples` 0 there is no interval, which is quicker."""
        rankings = {
            name: _Ranking.of(self._found[name], self._true[name])
            for name in self._names.values()
            if name in self._true
        }
        once = np.ones(len(self._captures))
        per_class = {
            name: ClassScore(*ranking.precision(once), len(ranking.true_captures))
            for name, ranking in rankings.items()
        }
        labels = (*self._names.values(), BACKGROUND)
        return Scores(
            sum(score.ap50 for score in per_class.values()) / max(len(per_class), 1),
            sum(score.ap for score in per_class.values()) / max(len(per_class), 1),
            per_class,
            *_intervals(list(rankings.values()), len(once), resamples, np.random.default_rng(seed)),
            labels,
            np.array([[self._confusion[truth, guess] for guess in labels] for truth in labels]),
            tuple(self._badness),
        )

    def _names_of(self, instances: Sequence[Instance]) -> np.ndarray:
        names = [self._names.setdefault(class_key(i.class_name), i.class_name) for i in instances]
        return np.array(names, object)


def score_pictures(
    pairs: Iterable[tuple[Picture, Picture]], classes: Iterable[str] = (), resamples: int = 500
) -> Scores:
    """The scores of (predicted, true) pairs."""
    scorer = Scorer(classes)
    for predicted, true in pairs:
        scorer.add(predicted, true)
    return scorer.result(resamples)


def _hits(ious: np.ndarray) -> np.ndarray:
    """Whether each prediction, best first, takes a true instance: bool (overlap thresholds, predictions)."""
    hits = np.zeros((len(_OVERLAPS), len(ious)), bool)
    free = np.ones((len(_OVERLAPS), ious.shape[1]), bool)
    for row in np.flatnonzero((ious >= _OVERLAPS[0]).any(axis=1)):
        offered = ious[row, ::-1] * free  # Reversed, because COCO gives a tie to the later instance.
        hits[:, row] = offered.max(axis=1) >= _OVERLAPS
        free[hits[:, row], offered.argmax(axis=1)[hits[:, row]]] = False
    return hits


def _confusions(ious: np.ndarray, found: np.ndarray, true: np.ndarray) -> list[tuple[str, str]]:
    """(true, predicted) labels. Masks may overlap, so pairs of one class are made before any others."""
    rows, columns = np.nonzero(ious >= _OVERLAPS[0])
    free_rows, free_columns = set(range(len(found))), set(range(len(true)))
    pairs = []
    order = np.lexsort((-ious[rows, columns], found[rows] != true[columns]))
    for row, column in zip(rows[order].tolist(), columns[order].tolist(), strict=True):
        if row in free_rows and column in free_columns:
            free_rows.remove(row)
            free_columns.remove(column)
            pairs.append((true[column], found[row]))
    missed = [(true[column], BACKGROUND) for column in free_columns]
    return pairs + missed + [(BACKGROUND, found[row]) for row in free_rows]


@dataclass(frozen=True)
class _Ranking:
    """One class's predictions, best first. Precision peaks only at hits, so only their ranks are kept."""

    true_captures: np.ndarray
    captures: np.ndarray
    hit_ranks: np.ndarray
    hits: np.ndarray  # bool (overlap thresholds, len(hit_ranks))

    @classmethod
    def of(cls, found: list[tuple[np.ndarray, np.ndarray, int]], true_captures: list[int]) -> "_Ranking":
        scores, hits, captures = zip((np.zeros(0), _hits(np.zeros((0, 0))), 0), *found, strict=True)
        order = np.argsort(-np.concatenate(scores), kind="stable")
        ranked = np.concatenate(hits, axis=1)[:, order]
        hit_ranks = np.flatnonzero(ranked.any(axis=0))
        each = np.repeat(captures, [len(part) for part in scores])
        return cls(np.array(true_captures), each[order], hit_ranks, ranked[:, hit_ranks])

    def precision(self, times: np.ndarray) -> tuple[float, float]:
        """AP50 and AP50-95 when each capture counts so many `times`."""
        weights = times[self.captures]
        right = (self.hits * weights[self.hit_ranks]).cumsum(axis=1)
        precision = np.zeros((len(_OVERLAPS), len(self.hit_ranks) + 1))
        precision[:, :-1] = right / np.maximum(weights.cumsum()[self.hit_ranks], 1)
        best_ahead = np.maximum.accumulate(precision[:, ::-1], axis=1)[:, ::-1]
        reached = [recall.searchsorted(_RECALLS) for recall in right / times[self.true_captures].sum()]
        sampled = np.take_along_axis(best_ahead, np.array(reached), axis=1)
        return float(sampled[0].mean()), float(sampled.mean())


def _intervals(
    rankings: list[_Ranking], captures: int, resamples: int, rng: np.random.Generator
) -> tuple[Interval | None, Interval | None]:
    """Percentile intervals of both means, drawing whole captures with replacement."""
    means = []
    for _ in range(resamples if captures > 1 else 0):
        times = np.bincount(rng.integers(captures, size=captures), minlength=captures)
        drawn = [ranking.precision(times) for ranking in rankings if times[ranking.true_captures].any()]
        if drawn:
            means.append(np.mean(drawn, axis=0))
    if not means:
        return None, None
    (low50, low), (high50, high) = np.percentile(means, [2.5, 97.5], axis=0).tolist()
    return (low50, high50), (low, high)
