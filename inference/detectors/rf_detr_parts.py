"""RF-DETR-Seg's layers above the backbone. Images are (N, height, width, channels) throughout."""

import itertools
import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from .dinov2 import attend, fold, unfold

WIDTH = 256


def convolve(convolution: nn.Module, image: Tensor) -> Tensor:
    return convolution(image.permute(0, 3, 1, 2)).permute(0, 2, 3, 1)


class Perceptron(nn.Module):
    def __init__(self, *widths: int) -> None:
        super().__init__()
        self.layers = nn.ModuleList(nn.Linear(*pair) for pair in itertools.pairwise(widths))

    def forward(self, features: Tensor) -> Tensor:
        for index, layer in enumerate(self.layers):
            features = layer(features.relu() if index else features)
        return features


class ConvUnit(nn.Module):
    def __init__(self, inputs: int, outputs: int, kernel: int) -> None:
        super().__init__()
        self.conv = nn.Conv2d(inputs, outputs, kernel, padding=kernel // 2, bias=False)
        self.norm = nn.LayerNorm(outputs, eps=1e-6)

    def forward(self, image: Tensor) -> Tensor:
        return functional.silu(self.norm(convolve(self.conv, image)))


class Projector(nn.Module):
    """Fuses the backbone's four depths into the one feature map that the decoder reads."""

    def __init__(self, inputs: int) -> None:
        super().__init__()
        half = WIDTH // 2
        self.entry = ConvUnit(inputs, WIDTH, 1)
        self.stages = nn.ModuleList(
            nn.Sequential(ConvUnit(half, half, 3), ConvUnit(half, half, 3)) for _ in range(3)
        )
        self.exit = ConvUnit(5 * half, WIDTH, 1)
        self.norm = nn.LayerNorm(WIDTH, eps=1e-6)

    def forward(self, features: Tensor) -> Tensor:
        parts = list(self.entry(features).chunk(2, -1))
        for stage in self.stages:
            parts.append(stage(parts[-1]))
        return self.norm(self.exit(torch.cat(parts, -1)))


class DeformableAttention(nn.Module):
    """Each of 16 heads reads a few points of the feature map, placed relative to the query's box."""

    heads = 16

    def __init__(self, points: int) -> None:
        super().__init__()
        self.points = points
        self.sampling_offsets = nn.Linear(WIDTH, self.heads * points * 2)
        self.attention_weights = nn.Linear(WIDTH, self.heads * points)
        self.value_proj = nn.Linear(WIDTH, WIDTH)
        self.output_proj = nn.Linear(WIDTH, WIDTH)
        # At first each head looks along its own ray, from the box's centre to its outline.
        turn = torch.arange(self.heads) * (math.tau / self.heads)
        rays = torch.stack([turn.cos(), turn.sin()], -1)
        rays = rays / rays.abs().amax(-1, keepdim=True)
        self.sampling_offsets.bias.data = (rays[:, None] * torch.arange(1, points + 1)[:, None]).flatten()
        for tensor in (self.sampling_offsets.weight, *self.attention_weights.parameters()):
            nn.init.zeros_(tensor)
        for layer in (self.value_proj, self.output_proj):
            nn.init.xavier_uniform_(layer.weight)

    def forward(self, queries: Tensor, boxes: Tensor, memory: Tensor) -> Tensor:
        values = self.value_proj(memory).permute(0, 3, 1, 2).unflatten(1, (self.heads, -1)).flatten(0, 1)
        offsets = self.sampling_offsets(queries).unflatten(-1, (self.heads, self.points, 2)).transpose(1, 2)
        boxes = boxes[:, None, :, None]
        places = (2 * boxes[..., :2] - 1 + offsets * (boxes[..., 2:] / self.points)).flatten(0, 1)
        read = functional.grid_sample(values.float(), places, align_corners=False)
        shares = self.attention_weights(queries).unflatten(-1, (self.heads, self.points)).softmax(-1)
        mixed = (read * shares.transpose(1, 2).flatten(0, 1)[:, None]).sum(-1)
        return self.output_proj(mixed.reshape(-1, WIDTH, queries.shape[1]).transpose(1, 2).to(queries.dtype))


class DecoderLayer(nn.Module):
    def __init__(self, points: int) -> None:
        super().__init__()
        self.query_key = nn.Linear(WIDTH, 2 * WIDTH)
        self.value = nn.Linear(WIDTH, WIDTH)
        self.out_proj = nn.Linear(WIDTH, WIDTH)
        self.cross_attn = DeformableAttention(points)
        self.linear1 = nn.Linear(WIDTH, 2048)
        self.linear2 = nn.Linear(2048, WIDTH)
        self.norm1, self.norm2, self.norm3 = (nn.LayerNorm(WIDTH) for _ in range(3))

    def forward(self, queries: Tensor, places: Tensor, boxes: Tensor, memory: Tensor, group: int) -> Tensor:
        """Queries (N, groups × group, 256) attend to the others of their group, then to the feature map."""
        query, key = self.query_key(queries + places).reshape(-1, group, 2 * WIDTH).chunk(2, -1)
        others = attend(query, key, self.value(queries).reshape(-1, group, WIDTH), 8)
        queries = self.norm1(queries + self.out_proj(others).reshape(-1, queries.shape[1], WIDTH))
        queries = self.norm2(queries + self.cross_attn(queries + places, boxes, memory))
        return self.norm3(queries + self.linear2(self.linear1(queries).relu()))


class MaskQueries(nn.Module):
    """Turns a query into the vector whose product with a pixel's features is that pixel's mask logit."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm_in = nn.LayerNorm(WIDTH)
        self.layers = nn.Sequential(nn.Linear(WIDTH, 4 * WIDTH), nn.GELU(), nn.Linear(4 * WIDTH, WIDTH))
        self.project = nn.Linear(WIDTH, width)
        self.bias = nn.Parameter(torch.zeros(1))

    def forward(self, queries: Tensor, pixels: Tensor) -> Tensor:
        """Logits (N, Q, h, w) from queries (N, Q, 256) and pixel features (N, h, w, width)."""
        vectors = self.project(queries + self.layers(self.norm_in(queries)))
        logits = vectors @ pixels.flatten(1, 2).transpose(1, 2)
        return (logits + self.bias.to(logits.dtype)).unflatten(-1, (pixels.shape[1], pixels.shape[2]))


class DepthwiseBlock(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.dwconv = nn.Conv2d(WIDTH, WIDTH, 3, padding=1, groups=WIDTH)
        self.norm = nn.LayerNorm(WIDTH, eps=1e-6)
        self.pwconv1 = nn.Linear(WIDTH, WIDTH)

    def forward(self, image: Tensor) -> Tensor:
        return image + functional.gelu(self.pwconv1(self.norm(convolve(self.dwconv, image))))


class StretchedPixels(nn.Module):
    """The published mask features: the feature map, stretched to a quarter of the view and smoothed."""

    width = WIDTH

    def __init__(self, size: int, blocks: int) -> None:
        super().__init__()
        self.side = size // 4
        self.blocks = nn.Sequential(*(DepthwiseBlock() for _ in range(blocks)))
        self.project = nn.Conv2d(WIDTH, WIDTH, 1)

    def forward(self, memory: Tensor, pixels: Tensor) -> Tensor:
        stretched = functional.interpolate(memory.permute(0, 3, 1, 2), self.side, mode="bilinear")
        return convolve(self.project, self.blocks(stretched.permute(0, 2, 3, 1)))


class UnfoldedPixels(nn.Module):
    """Narrow mask features that are unfolded from the feature map in two steps and see the view's own edges."""

    width = 48

    def __init__(self, size: int, patch: int) -> None:
        super().__init__()
        self.half_patch, self.side = patch // 2, 4 * size // patch
        middle = 2 * self.width
        self.first = nn.Linear(WIDTH, 4 * middle)
        self.edges = nn.Linear(3 * self.half_patch**2, middle)
        self.blend = nn.Conv2d(middle, middle, 3, padding=1)
        self.second = nn.Linear(middle, 4 * self.width)
        self.finish = nn.Conv2d(self.width, self.width, 3, padding=1)

    def forward(self, memory: Tensor, pixels: Tensor) -> Tensor:
        coarse = unfold(self.first(memory), 2) + self.edges(fold(pixels, self.half_patch))
        coarse = coarse + convolve(self.blend, functional.gelu(coarse))
        fine = unfold(self.second(functional.gelu(coarse)), 2)
        return fine + convolve(self.finish, functional.gelu(fine))
