"""Random choices that depend on the seed, the scene and their purpose, and on nothing else."""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

T = TypeVar("T")


@dataclass(frozen=True)
class Dice:
    """One scene's source of generators. Each purpose has its own, so changing one leaves the others be."""

    seed: int
    index: int
    attempt: int = 0  # A floor whose sizes do not fit together is drawn again.

    def __call__(self, purpose: str) -> np.random.Generator:
        return np.random.default_rng([zlib.crc32(purpose.encode()), self.attempt, self.index, self.seed])


def pick(rng: np.random.Generator, options: Sequence[T]) -> T:
    return options[int(rng.random() * len(options))]


def weighted(rng: np.random.Generator, weights: Mapping[T, float]) -> T:
    totals = np.cumsum(list(weights.values()))
    return list(weights)[int(np.searchsorted(totals, rng.random() * totals[-1], side="right"))]
