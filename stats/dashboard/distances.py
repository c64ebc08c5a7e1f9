"""Distances between two sets, each as a `Statistic` that can be resampled."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from .resampling import Resampler, Statistic
from .sides import unit

_PAIRS_AT_ONCE = 1 << 22
_COPY_DISTANCE = 0.05  # Views of different places are rarely nearer than 0.15.


@dataclass(frozen=True)
class Neighbours:
    """For each view of both sides, cosine distances to its nearest views, and which views those are."""

    real_distance: np.ndarray  # A real view's own capture is left out. Infinite, if there is no other.
    real_view: np.ndarray
    synthetic_distance: np.ndarray  # Of the real views only
    synthetic_view: np.ndarray
    by_group: np.ndarray  # (views, real groups)


def kernel(products: np.ndarray, width: int) -> np.ndarray:
    """KID's cubic kernel, from the dot products of features."""
    base = products.astype(float) / width + 1
    return base * base * base


def kid(features: np.ndarray, captures: np.ndarray, resampler: Resampler) -> Statistic:
    """The unbiased squared MMD. Pairs within one capture are left out, as a view's pair with itself is."""
    members = resampler.members
    sums, pairs = np.zeros((2, members.shape[0], members.shape[0]))  # pyright: ignore[reportOptionalSubscript]
    for rows in _chunks(len(features), len(features)):
        apart = captures[:, None] != captures[rows]
        block = kernel(features @ features[rows].T, features.shape[1]) * apart
        sums += members[:, rows] @ (members @ block).T
        pairs += members[:, rows] @ (members @ apart).T

    def mean(first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return (first @ sums * second).sum(axis=1) / (first @ pairs * second).sum(axis=1)

    return lambda first, second: mean(first, first) + mean(second, second) - 2 * mean(first, second)


def originals(neighbours: Neighbours, real_count: int) -> np.ndarray:
    """For each view, the real view that it is a copy of, perhaps recoloured; failing that, itself."""
    views = np.arange(len(neighbours.real_view))
    return np.where(
        (views >= real_count) & (neighbours.real_distance < _COPY_DISTANCE), neighbours.real_view, views
    )


def centroid_cosine(features: np.ndarray, resampler: Resampler) -> Statistic:
    mean = resampler.mean(features)
    return lambda first, second: np.maximum(1 - (unit(mean(first)) * unit(mean(second))).sum(axis=1), 0)


def bhattacharyya(histograms: list[np.ndarray], resampler: Resampler) -> Statistic:
    """The sum over histograms (views, bins), which is the distance between their products."""
    means = [resampler.mean(histogram) for histogram in histograms]

    def distance(first: np.ndarray, second: np.ndarray) -> np.ndarray:
        overlaps = [np.sqrt(mean(first) * mean(second)).sum(axis=1) for mean in means]
        return -np.log(np.clip(overlaps, 1e-6, 1)).sum(axis=0)

    return distance


def find_neighbours(features: np.ndarray, real_count: int, resampler: Resampler) -> Neighbours:
    directions, captures = unit(features), resampler.captures
    order = np.argsort(resampler.groups[:real_count], kind="stable")
    starts = np.searchsorted(resampler.groups[order], np.arange(resampler.sizes[0]))
    to_real, to_synthetic = [], []
    for rows in _chunks(len(features), real_count):
        distances = np.maximum(1 - directions[rows] @ directions[:real_count].T, 0)
        distances[captures[rows, None] == captures[:real_count]] = np.inf
        by_group = np.minimum.reduceat(distances[:, order], starts, axis=1)
        to_real.append((distances.min(axis=1), distances.argmin(axis=1), by_group))
    for rows in _chunks(real_count, len(features)):
        distances = np.maximum(1 - directions[rows] @ directions[real_count:].T, 0)
        to_synthetic.append((distances.min(axis=1), distances.argmin(axis=1)))
    real_distance, real_view, by_group = map(np.concatenate, zip(*to_real, strict=True))
    synthetic_distance, synthetic_view = map(np.concatenate, zip(*to_synthetic, strict=True))
    return Neighbours(real_distance, real_view, synthetic_distance, synthetic_view, by_group)


def nearest_real(neighbours: Neighbours, resampler: Resampler) -> Statistic:
    """The mean distance from a view of the second set to its nearest in the first."""
    by_group = np.ascontiguousarray(neighbours.by_group.T)

    def distance(first: np.ndarray, second: np.ndarray) -> float:
        weights = second[resampler.groups] * resampler.weights
        nearest = by_group[np.flatnonzero(first)].min(axis=0)
        return np.average(nearest[weights > 0], weights=weights[weights > 0])

    return lambda firsts, seconds: np.array(list(map(distance, firsts, seconds)))


def _chunks(rows: int, columns: int) -> Iterator[slice]:
    step = max(1, _PAIRS_AT_ONCE // columns)
    return (slice(start, min(start + step, rows)) for start in range(0, rows, step))
