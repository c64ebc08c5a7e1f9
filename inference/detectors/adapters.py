"""Low-rank adapters: a pretrained backbone is tuned, yet only a small file has to be kept."""

import math

import torch
from torch import Tensor, nn
from torch.nn.utils import parametrize

RANK = 64


class LowRank(nn.Module):
    """Adds `up @ down` to a frozen weight. That is cheaper than a second pass over all the tokens."""

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        self.down = nn.Parameter(
            torch.empty(RANK, layer.in_features).uniform_(-1, 1) / math.sqrt(layer.in_features)
        )
        self.up = nn.Parameter(torch.zeros(layer.out_features, RANK))

    def forward(self, weight: Tensor) -> Tensor:
        return torch.addmm(weight, self.up, self.down)


def add_adapters(module: nn.Module) -> None:
    """Freeze the weight of every linear layer and give it an adapter. Biases and norms stay trainable."""
    for layer in [layer for layer in module.modules() if isinstance(layer, nn.Linear)]:
        layer.weight.requires_grad_(False)
        parametrize.register_parametrization(layer, "weight", LowRank(layer), unsafe=True)


def merge_adapters(module: nn.Module) -> None:
    for layer in [layer for layer in module.modules() if parametrize.is_parametrized(layer)]:
        parametrize.remove_parametrizations(layer, "weight")
