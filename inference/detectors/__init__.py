"""The trained networks behind the `Detector` interface, and the model folder that holds one."""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .loading import TorchDetector


def load_detector(folder: Path | str | None = None, device: str | None = None) -> "TorchDetector":
    """The model in `folder`, or the starter, on `device` or else the best one present."""
    from .loading import TorchDetector, best_device, load_network  # Reading a card needs no torch.

    return TorchDetector(load_network(folder).for_inference().to(best_device(device)))
