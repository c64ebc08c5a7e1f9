"""The one interface that hides the detectors."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np


@dataclass(frozen=True)
class Detections:
    """The K objects found in one view. Each is one instance, whose class is its best-scoring one."""

    class_scores: np.ndarray  # float32 (K, classes), each from 0 to 1
    mask_logits: np.ndarray  # float32 (K, h, w): the whole view at any resolution, positive on the object

    def at_least(self, threshold: float) -> "Detections":
        """A copy with only the objects that score `threshold` or more."""
        kept = self.class_scores.max(axis=1) >= threshold
        return Detections(self.class_scores[kept], self.mask_logits[kept])


class Detector(Protocol):
    @property
    def classes(self) -> tuple[str, ...]:
        """The names of the columns of `class_scores`."""
        ...

    @property
    def size(self) -> int:
        """The side of the square views that the model takes, in pixels."""
        ...

    def detect(self, views: np.ndarray, threshold: float) -> list[Detections]:
        """The objects scoring `threshold` or more in each of the uint8 RGB views (N, size, size, 3)."""
        ...
