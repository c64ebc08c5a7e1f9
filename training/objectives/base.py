"""What the training loop needs of an architecture."""

import re

from torch import Tensor, nn

from ...inference.detectors.network import Network
from ..loader import Batch


def block_of(name: str) -> int:
    """The block of DINOv2, from 0 to 11, that holds a backbone's tensor: -1 before them and 11 after."""
    block = re.search(r"\.layer\.(\d+)", name)
    return int(block[1]) if block else -1 if "embeddings" in name else 11


class Objective(nn.Module):
    """A network with its losses."""

    max_gradient_norm = 0.1
    has_unused_parameters = False

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        """The weighted parts of the loss, by name."""
        raise NotImplementedError

    def backbone_share(self, name: str) -> float | None:
        """A named tensor's share of the backbone's learning rate, or None if it lies above the backbone."""
        raise NotImplementedError
