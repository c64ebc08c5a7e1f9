"""PyTorch in 16 bits: float16 on a GPU, and bfloat16 on a CPU."""

import numpy as np
import torch

from ..detector import Detections, Detector


def has_bfloat16() -> bool:
    """A CPU without these instructions imitates them, which is slower than float32."""
    return torch.cpu._is_avx512_bf16_supported()


class HalfDetector:
    def __init__(self, exact: Detector, device: torch.device) -> None:
        self.classes, self.size = exact.classes, exact.size
        self._exact, self._kind = exact, device.type

    def detect(self, views: np.ndarray, threshold: float) -> list[Detections]:
        with torch.autocast(self._kind, torch.bfloat16 if self._kind == "cpu" else torch.float16):
            return self._exact.detect(views, threshold)
