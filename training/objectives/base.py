"""What the training loop needs of an architecture."""

from torch import Tensor, nn

from ...inference.detectors.network import Network
from ..loader import Batch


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
