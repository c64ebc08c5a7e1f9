"""DINOv2-small as RF-DETR uses it, with optional low-rank adapters."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from .network import Weights

WIDTH = 384
_HEADS = 6
_DEPTH = 12
_TAPS = (3, 6, 9, 12)


class AdaptedLinear(nn.Linear):
    """A pretrained layer whose weight is `weight + up @ down`, of which only the product is trained."""

    def __init__(self, inputs: int, outputs: int, rank: int) -> None:
        super().__init__(inputs, outputs)
        self.rank = rank
        if rank:
            self.weight.requires_grad_(False)
            self.down = nn.Parameter(torch.empty(rank, inputs).uniform_(-1, 1) / math.sqrt(inputs))
            self.up = nn.Parameter(torch.zeros(outputs, rank))

    def reset_parameters(self) -> None:
        """Nothing to draw: pretrained values always follow, and drawing would slow every start."""

    def forward(self, input: Tensor) -> Tensor:
        # Summing the small matrices costs less than a second pass over a batch's tokens.
        weight = torch.addmm(self.weight, self.up, self.down) if self.rank else self.weight
        return functional.linear(input, weight, self.bias)

    @torch.no_grad()
    def merge(self) -> None:
        if self.rank:
            self.weight.addmm_(self.up, self.down)
            self.rank = 0
            del self.up, self.down


class Block(nn.Module):
    def __init__(self, rank: int) -> None:
        super().__init__()
        self.norm1 = nn.LayerNorm(WIDTH, eps=1e-6)
        self.qkv = AdaptedLinear(WIDTH, 3 * WIDTH, rank)
        self.dense = AdaptedLinear(WIDTH, WIDTH, rank)
        self.scale1 = nn.Parameter(torch.ones(WIDTH))
        self.norm2 = nn.LayerNorm(WIDTH, eps=1e-6)
        self.fc1 = AdaptedLinear(WIDTH, 4 * WIDTH, rank)
        self.fc2 = AdaptedLinear(4 * WIDTH, WIDTH, rank)
        self.scale2 = nn.Parameter(torch.ones(WIDTH))

    def forward(self, tokens: Tensor) -> Tensor:
        tokens = tokens + self.scale1 * self.dense(attend(*self.qkv(self.norm1(tokens)).chunk(3, -1), _HEADS))
        return tokens + self.scale2 * self.fc2(functional.gelu(self.fc1(self.norm2(tokens))))


def attend(query: Tensor, key: Tensor, value: Tensor, heads: int) -> Tensor:
    """Multi-head attention among tokens (N, count, width)."""
    query, key, value = (part.unflatten(-1, (heads, -1)).transpose(1, 2) for part in (query, key, value))
    return functional.scaled_dot_product_attention(query, key, value).transpose(1, 2).flatten(2)


def fold(image: Tensor, side: int) -> Tensor:
    """(N, H, W, C) to (N, H / side, W / side, side × side × C): each square of pixels becomes one vector."""
    return image.unflatten(2, (-1, side)).unflatten(1, (-1, side)).transpose(2, 3).flatten(3)


def unfold(image: Tensor, side: int) -> Tensor:
    """The inverse of `fold`."""
    return image.unflatten(3, (side, side, -1)).transpose(2, 3).flatten(3, 4).flatten(1, 2)


class Dinov2(nn.Module):
    """Most blocks attend within `windows` × `windows` tiles, each with its own class token."""

    def __init__(self, size: int, patch: int, windows: int, rank: int) -> None:
        super().__init__()
        self.patch, self.grid, self.windows = patch, size // patch, windows
        self.embed = AdaptedLinear(3 * patch**2, WIDTH, 0).requires_grad_(not rank)
        self.positions = nn.Parameter(torch.zeros(self.grid, self.grid, WIDTH), requires_grad=not rank)
        self.class_token = nn.Parameter(torch.zeros(1, 1, WIDTH), requires_grad=not rank)
        self.blocks = nn.ModuleList(Block(rank) for _ in range(_DEPTH))
        self.norm = nn.LayerNorm(WIDTH, eps=1e-6)

    def forward(self, pixels: Tensor) -> Tensor:
        """Standardised (N, size, size, 3) to the features of four depths, (N, grid, grid, 4 × 384)."""
        tile = self.grid // self.windows
        tokens = fold(self.embed(fold(pixels, self.patch)) + self.positions, tile).reshape(-1, tile**2, WIDTH)
        tokens = torch.cat([self.class_token.expand(tokens.shape[0], -1, -1), tokens], 1)
        taps = []
        for index, block in enumerate(self.blocks):
            joined = self.windows**2 if index in _TAPS else 1
            tokens = block(tokens.reshape(-1, joined * (tile**2 + 1), WIDTH)).reshape(-1, tile**2 + 1, WIDTH)
            if index + 1 in _TAPS:
                taps.append(self.norm(tokens[:, 1:]))
        return unfold(torch.cat(taps, -1).reshape(-1, self.windows, self.windows, tile**2 * 4 * WIDTH), tile)

    def translate(self, hub: Weights) -> Weights:
        """This module's tensors from those of a DINOv2 in the hub's naming, at this module's grid."""
        positions = hub["embeddings.position_embeddings"][0].float()
        side = math.isqrt(len(positions) - 1)
        grid = positions[1:].T.reshape(1, WIDTH, side, side)
        grid = functional.interpolate(grid, self.grid, mode="bicubic", antialias=True)
        weights = {
            "embed.weight": hub["embeddings.patch_embeddings.projection.weight"]
            .permute(0, 2, 3, 1)
            .flatten(1),
            "embed.bias": hub["embeddings.patch_embeddings.projection.bias"],
            "positions": grid[0].permute(1, 2, 0),
            "class_token": hub["embeddings.cls_token"] + positions[0],
            "norm.weight": hub["layernorm.weight"],
            "norm.bias": hub["layernorm.bias"],
        }
        for index in range(_DEPTH):
            ours, theirs = f"blocks.{index}", f"encoder.layer.{index}"
            weights |= {f"{ours}.scale{n}": hub[f"{theirs}.layer_scale{n}.lambda1"] for n in (1, 2)}
            for kind in ("weight", "bias"):
                parts = [
                    hub[f"{theirs}.attention.attention.{part}.{kind}"] for part in ("query", "key", "value")
                ]
                weights[f"{ours}.qkv.{kind}"] = torch.cat(parts)
                for layer in ("norm1", "norm2", "attention.output.dense", "mlp.fc1", "mlp.fc2"):
                    weights[f"{ours}.{layer.rpartition('.')[2]}.{kind}"] = hub[f"{theirs}.{layer}.{kind}"]
        return weights
