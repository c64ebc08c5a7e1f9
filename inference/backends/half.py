"""PyTorch in 16 bits: float16 on a GPU, and bfloat16 on a CPU."""

import numpy as np
import torch

from ..detector import Detections, Detector
from ..detectors.precision import mixed_precision


class HalfDetector:
    def __init__(self, exact: Detector, device: torch.device) -> None:
        self.classes, self.size = exact.classes, exact.size
        self._exact, self._device = exact, device

    def detect(self, views: np.ndarray, threshold: float) -> list[Detections]:
        with mixed_precision(self._device, torch.bfloat16 if self._device.type == "cpu" else torch.float16):
            return self._exact.detect(views, threshold)
