"""Every measure of two balanced sides."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from . import distances
from .distances import Neighbours
from .pixels import HISTOGRAMS, MEASURES, Measure
from .resampling import Estimate, Resampler
from .sides import Side


@dataclass(frozen=True)
class Difference:
    """One number of each view, on both sides. `size` is the gap in standard deviations of a view."""

    real: float
    synthetic: float
    difference: Estimate
    size: float


@dataclass(frozen=True)
class Findings:
    real: Side
    synthetic: Side
    pixels: Mapping[str, Difference]
    classes: Mapping[str, Difference]  # Empty unless both sides have labels
    bhattacharyya: Estimate
    centroid_cosine: Estimate
    kid: Estimate
    nearest_real: Estimate
    neighbours: Neighbours
    remoteness: Difference  # Of the distance to the nearest real view of another capture
    foreign_share: float  # Of synthetic views further from any real one than 95% of real views are
    kid_size: float  # The root of KID, in standard deviations of a real view under the same kernel


def measure(real: Side, synthetic: Side, seed: int = 0) -> Findings:
    resampler = Resampler(real, synthetic, seed)
    values, histograms, features = (
        np.concatenate([getattr(real, name), getattr(synthetic, name)])
        for name in ("values", "histograms", "features")
    )
    areas = _shared_areas(real, synthetic)
    compared = [histograms[:, place] for place in range(len(HISTOGRAMS))]
    if areas:
        covered = np.column_stack([*areas.values(), np.maximum(1 - sum(areas.values()), 0)])
        compared.append(covered / covered.sum(axis=1, keepdims=True))
    count = len(real.features)
    neighbours = distances.find_neighbours(features, count, resampler)
    remoteness = np.where(np.isfinite(neighbours.real_distance), neighbours.real_distance, 1)
    originals = distances.originals(neighbours, count)
    # A copy counts under its original's capture, or pictures on both sides would pull KID far below zero.
    kid = resampler.estimate(distances.kid(features, resampler.captures[originals], resampler))
    return Findings(
        real,
        synthetic,
        {
            name: _pixel_difference(column, resampler, MEASURES[name], originals)
            for name, column in zip(MEASURES, values.T, strict=True)
        },
        {name: _difference(column, resampler) for name, column in areas.items()},
        resampler.estimate(distances.bhattacharyya(compared, resampler), floor=0),
        resampler.estimate(distances.centroid_cosine(features, resampler), floor=0),
        kid,
        resampler.estimate(distances.nearest_real(neighbours, resampler), floor=0),
        neighbours,
        _difference(remoteness, resampler),
        float(synthetic.weights @ (remoteness[count:] > np.quantile(remoteness[:count], 0.95))),
        float(np.sqrt(max(kid.value, 0) / _kernel_variance(real.features))),
    )


def _shared_areas(real: Side, synthetic: Side) -> dict[str, np.ndarray]:
    if not (any(area.any() for area in real.areas.values()) and synthetic.areas):
        return {}
    sides = real, synthetic
    return {
        name: np.concatenate([side.areas.get(name, np.zeros(len(side.weights))) for side in sides])
        for name in {**real.areas, **synthetic.areas}
    }


def _pixel_difference(
    column: np.ndarray, resampler: Resampler, how: Measure, originals: np.ndarray
) -> Difference:
    found = judged = _difference(column, resampler, how.least_deviation)
    if how.by_ratio:
        logarithms = np.log(column + 0.01)
        logged = _difference(logarithms, resampler)
        # Only where it sees the same gap more keenly: advice must go the way of the means shown beside it.
        if logged.size * found.size > found.size**2:
            column, judged = logarithms, logged
    chance = judged.difference.chance
    # Setting copies against their originals can only add evidence: some may be mere look-alikes.
    if resampler.weights @ (originals != np.arange(len(originals))) > 0.5:
        chance = min(chance, resampler.difference(column - column[originals]).chance)
    return replace(found, size=judged.size, difference=replace(found.difference, chance=chance))


def _difference(column: np.ndarray, resampler: Resampler, least_deviation: float = 1e-4) -> Difference:
    column = column.astype(float)
    moments = resampler.mean(np.column_stack([column, column**2]))
    means, squares = moments(np.vstack([resampler.real, resampler.synthetic])).T
    deviation = np.sqrt(max((squares - means**2).mean(), least_deviation**2))
    size = float((means[1] - means[0]) / deviation)
    return Difference(float(means[0]), float(means[1]), resampler.difference(column), size)


def _kernel_variance(features: np.ndarray) -> float:
    sample = features[:: len(features) // 1000 + 1]
    block = distances.kernel(sample @ sample.T, features.shape[1])
    return max(float(block.diagonal().mean() - block.mean()), 1e-9)
