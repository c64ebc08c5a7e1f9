"""The interval and the real-against-real yardstick of any measure, both by capture.

Views are summed by capture once. A measure is then a function of two weightings of those sums, and
is called with the real and the synthetic side, with resampled sides, and with halves of the real side.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse, special

from .sides import Side

Statistic = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""From two weightings (draws, groups) to one value for each draw."""

FEWEST_TO_HALVE = 4
_MAX_GROUPS = 200  # Beyond this a side's captures are pooled, which bounds memory and time.
_RESAMPLES, _HALVINGS = 400, 200


@dataclass(frozen=True)
class Range:
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Estimate:
    """A value with its 95% interval. What there is too little data for is NaN."""

    value: float
    low: float
    high: float
    chance: float  # Of a value this far from zero between two samples of one set
    halves: Range  # The median and the middle 95% between halves of the real set


class Resampler:
    """Views are counted through the real side and on through the synthetic one, and so are groups."""

    def __init__(self, real: Side, synthetic: Side, seed: int = 0) -> None:
        rng = np.random.default_rng(seed)
        first, second = _independent(real), _independent(synthetic)
        self.captures = np.concatenate([first, second + first.max() + 1])
        first, second = (c * min(c.max() + 1, _MAX_GROUPS) // (c.max() + 1) for c in (first, second))
        self.sizes = int(first.max()) + 1, int(second.max()) + 1
        self.groups = np.concatenate([first, second + self.sizes[0]])
        self.weights = np.concatenate([real.weights, synthetic.weights])
        self.members = sparse.csc_array((self.weights, (self.groups, np.arange(len(self.groups)))))
        self.mass = np.bincount(self.groups, self.weights)
        self.real = (np.arange(sum(self.sizes)) < self.sizes[0])[None].astype(float)
        self.synthetic = 1 - self.real
        counts = np.hstack([rng.multinomial(n, np.full(n, 1 / n), _RESAMPLES) for n in self.sizes])
        self._resampled = counts * self.real, counts * self.synthetic
        halves = rng.permuted(np.tile(np.arange(self.sizes[0]) % 2, (_HALVINGS, 1)), axis=1)
        half = np.pad(halves, ((0, 0), (0, self.sizes[1]))).astype(float)
        self._halves = (half, self.real - half) if real.capture_count >= FEWEST_TO_HALVE else None

    def mean(self, column: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
        """From a weighting (draws, groups) to the mean of `column` (views, ...) under each draw."""
        sums = self.members @ column.reshape(len(column), -1)
        return lambda chosen: (chosen @ sums / (chosen @ self.mass)[:, None]).reshape(-1, *column.shape[1:])

    def difference(self, column: np.ndarray) -> Estimate:
        """The synthetic mean less the real mean."""
        mean = self.mean(column)
        return self.estimate(lambda first, second: mean(second) - mean(first))

    def estimate(self, statistic: Statistic, floor: float = -np.inf) -> Estimate:
        """`floor` is the least value that the measure can take."""
        with np.errstate(divide="ignore", invalid="ignore"):
            value = float(statistic(self.real, self.synthetic)[0])
            error, freedom = self._error(statistic)
            chance = 2 * special.stdtr(freedom, -abs(value) / (error + 1e-12))
            halves = statistic(*self._halves) if self._halves else [np.nan]
        reach = float(special.stdtrit(freedom, 0.975) * error)
        yardstick = Range(*np.quantile(halves, [0.5, 0.025, 0.975]).tolist())
        return Estimate(value, max(value - reach, floor), value + reach, float(chance), yardstick)

    def _error(self, statistic: Statistic) -> tuple[float, float]:
        """The standard error and Welch's degrees of freedom: percentiles of few captures are too close."""
        sizes = np.array(self.sizes)
        if sizes.min() < 2:
            return np.nan, np.nan
        first, second = self._resampled
        whole = np.ones((_RESAMPLES, 1))
        draws = statistic(first, whole * self.synthetic), statistic(whole * self.real, second)
        # KID needs two different captures, so of two it has only one draw, which would pass for certainty.
        if any(size == 2 and np.isnan(values).any() for size, values in zip(sizes, draws, strict=True)):
            return np.nan, np.nan
        parts = np.array([np.ma.masked_invalid(d).var() or 0 for d in draws]) * sizes / (sizes - 1) + 1e-30
        return float(np.sqrt(parts.sum())), float(parts.sum() ** 2 / (parts**2 / (sizes - 1)).sum())


def _independent(side: Side) -> np.ndarray:
    """Captures numbered from 0. A lone capture has only its views to vary."""
    if side.capture_count == 1:
        return np.arange(len(side.captures))
    return np.unique(side.captures, return_inverse=True)[1]
