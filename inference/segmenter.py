"""One frame's objects: cut the views, detect in each, and stitch."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..core.coverage import AnyLens
from ..core.dataset import Instance
from .detector import Detections, Detector
from .options import THRESHOLD, Layout, Stitch
from .rolling import find_roll, rolled
from .stitching import overlap, published
from .views import View, cut_views, layout_views

FAINTEST = 0.1
"""The weakest detection that still counts for an object that other views see more clearly."""


@dataclass(frozen=True)
class Cut:
    """What a detector is shown of one frame."""

    views: np.ndarray  # uint8 RGB (N, size, size, 3)
    roll: int  # The columns by which the frame was first rolled to the right


@dataclass(frozen=True)
class Segmenter:
    detector: Detector
    layout: Layout = "fast"
    threshold: float = THRESHOLD
    stitch: Stitch = "overlap"

    def instances(self, pixels: np.ndarray, lens: AnyLens) -> tuple[Instance, ...]:
        """The objects in a uint8 RGB frame, best first, with masks of the frame's size."""
        cut = self.cut(pixels, lens)
        return self.join(self.detect(cut.views), lens, cut.roll)

    def views(self, lens: AnyLens) -> tuple[View, ...]:
        return layout_views(self.layout, lens)

    def cut(self, pixels: np.ndarray, lens: AnyLens) -> Cut:
        roll = 0 if self.stitch == "published" else find_roll(pixels, lens)
        return Cut(cut_views(np.roll(pixels, roll, axis=1), lens, self.views(lens), self.detector.size), roll)

    def detect(self, views: np.ndarray) -> list[Detections]:
        return self.detector.detect(views, min(self.threshold, FAINTEST))

    def join(self, detections: Sequence[Detections], lens: AnyLens, roll: int) -> tuple[Instance, ...]:
        arguments = detections, self.views(lens), lens, self.detector.classes, self.threshold
        if self.stitch == "published":
            return published.stitch(*arguments, self.detector.size)
        return tuple(rolled(instance, -roll) for instance in overlap.stitch(*arguments))
