"""RF-DETR-Seg with fixed shapes and no branch on its data, so that it exports whole and never stalls a GPU.

With COCO weights it computes what the `rfdetr` package does. Built on the hub's DINOv2 there is no trained
head to stay compatible with, so it takes the choices that learn soonest: adapters, queries that begin as
their proposals, boxes refined after every layer, and `UnfoldedPixels`.
"""

import math
from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor, nn

from . import dinov2
from .card import ModelCard
from .network import Network, Weights, crop_to_boxes
from .rf_detr_parts import (
    WIDTH,
    DecoderLayer,
    MaskQueries,
    Perceptron,
    Projector,
    StretchedPixels,
    UnfoldedPixels,
)
from .weights import dinov2_file, read_weights

ADAPTER_RANK = 64

# Decoder layers, queries, and attention windows along a side.
_SIZES = {
    "nano": (4, 100, 1),
    "small": (4, 100, 2),
    "medium": (5, 200, 2),
    "large": (5, 200, 2),
    "xlarge": (6, 300, 2),
    "2xlarge": (6, 300, 2),
}


@dataclass(frozen=True)
class Decoded:
    """All that training scores. Boxes are centre and size, from 0 to 1."""

    proposal_logits: Tensor  # (N, cells, classes)
    proposal_boxes: Tensor  # (N, cells, 4)
    logits: Tensor  # (N, layers, groups × Q, classes)
    boxes: Tensor  # (N, layers, groups × Q, 4)
    queries: Tensor  # (N, groups × Q, 256), after the last layer
    memory: Tensor  # (N, grid, grid, 256)


def _moved(boxes: Tensor, steps: Tensor) -> Tensor:
    steps = steps.float()
    centres = boxes[..., :2] + steps[..., :2] * boxes[..., 2:]
    return torch.cat([centres, boxes[..., 2:] * steps[..., 2:].clamp(-5, 5).exp()], -1)


class RFDETRSeg(Network):
    anchors: Tensor
    frequencies: Tensor
    phases: Tensor

    def __init__(self, card: ModelCard) -> None:
        super().__init__(card)
        layers, queries, windows = _SIZES[card.architecture.rpartition("-")[2]]
        self.adapted = card.backbone is not None
        if self.adapted:
            self.backbone = dinov2.Dinov2(card.size, 14, 1, ADAPTER_RANK)
            self.backbone.load_state_dict(self.backbone.translate(read_weights(dinov2_file())), strict=False)
            self.mask_pixels = UnfoldedPixels(card.size, 14)
        else:
            self.backbone = dinov2.Dinov2(card.size, 12, windows, 0)
            self.mask_pixels = StretchedPixels(card.size, layers)
        self.count = min(queries, self.backbone.grid**2)
        self.projector = Projector(4 * dinov2.WIDTH)
        self.proposal = nn.Sequential(nn.Linear(WIDTH, WIDTH), nn.LayerNorm(WIDTH))
        self.proposal_class, self.class_embed = (nn.Linear(WIDTH, len(card.classes)) for _ in range(2))
        self.proposal_box, self.bbox_embed = (Perceptron(WIDTH, WIDTH, WIDTH, 4) for _ in range(2))
        self.query_content = nn.Parameter(torch.zeros(queries, WIDTH))
        self.query_steps = nn.Parameter(torch.zeros(queries, 4), requires_grad=not self.adapted)
        self.ref_point_head = Perceptron(2 * WIDTH, WIDTH, WIDTH)
        self.layers = nn.ModuleList(DecoderLayer(4 if self.adapted else 2) for _ in range(layers))
        self.norm = nn.LayerNorm(WIDTH)
        self.mask_queries = MaskQueries(self.mask_pixels.width)
        for head in (self.proposal_class, self.class_embed):
            nn.init.constant_(head.bias, -math.log(99))  # Nearly every candidate is background.
        for head in (self.proposal_box, self.bbox_embed):
            for tensor in head.layers[-1].parameters():
                nn.init.zeros_(tensor)
        self._add_constants()
        self._fetched = {name for name, tensor in self.named_parameters() if not tensor.requires_grad}

    def _add_constants(self) -> None:
        centres = (torch.arange(self.backbone.grid) + 0.5) / self.backbone.grid
        cells = torch.cartesian_prod(centres, centres).flip(-1)
        anchors = torch.cat([cells, torch.full_like(cells, 0.1 if self.adapted else 0.05)], -1)
        self.register_buffer("anchors", anchors, persistent=False)
        channels = torch.arange(WIDTH // 2)
        self.register_buffer("frequencies", math.tau / 10000 ** (channels // 2 / 64), persistent=False)
        self.register_buffer("phases", channels % 2 * (math.pi / 2), persistent=False)

    @property
    def mask_size(self) -> int:
        return self.mask_pixels.side

    def class_tensors(self) -> list[str]:
        return [f"{head}.{kind}" for head in ("proposal_class", "class_embed") for kind in ("weight", "bias")]

    def own_weights(self) -> Weights:
        return {name: tensor for name, tensor in self.state_dict().items() if name not in self._fetched}

    def for_inference(self) -> Self:
        for module in self.modules():
            if isinstance(module, dinov2.AdaptedLinear):
                module.merge()
        return super().for_inference()

    def forward(self, views: Tensor) -> tuple[Tensor, Tensor]:
        pixels = self.standardise(views)
        decoded = self.decode(pixels)
        masks = self.mask_queries(decoded.queries, self.mask_pixels(decoded.memory, pixels))
        return decoded.logits[:, -1].float().sigmoid(), crop_to_boxes(masks, decoded.boxes[:, -1])

    def decode(self, pixels: Tensor, groups: int = 1) -> Decoded:
        """Each group after the first repeats the queries from shaken boxes: more lessons from one view."""
        memory = self.projector(self.backbone(pixels))
        cells = self.proposal(memory.flatten(1, 2))
        proposal_logits = self.proposal_class(cells)
        proposal_boxes = _moved(self.anchors.float(), self.proposal_box(cells))
        best = proposal_logits.amax(-1).topk(self.count, dim=1).indices[..., None]
        boxes = _moved(
            proposal_boxes.detach().gather(1, best.expand(-1, -1, 4)), self.query_steps[: self.count]
        )
        queries = self.query_content[: self.count].expand(pixels.shape[0], -1, -1)
        if self.adapted:
            queries = queries + cells.gather(1, best.expand(-1, -1, WIDTH))
        if groups > 1:
            others = boxes.repeat(1, groups - 1, 1)
            boxes = torch.cat([boxes, _moved(others, 0.15 * torch.randn_like(others))], 1)
            queries = queries.repeat(1, groups, 1)
        outputs, refined = [], []
        for layer in self.layers:
            queries = layer(queries, self._places(boxes), boxes, memory, self.count)
            outputs.append(self.norm(queries))
            refined.append(_moved(boxes, self.bbox_embed(outputs[-1])))
            if self.adapted:
                boxes = refined[-1].detach().clamp(1e-3, 1)
        logits = self.class_embed(torch.stack(outputs, 1))
        return Decoded(proposal_logits, proposal_boxes, logits, torch.stack(refined, 1), outputs[-1], memory)

    def _places(self, boxes: Tensor) -> Tensor:
        y_first = torch.cat([boxes[..., :2].flip(-1), boxes[..., 2:]], -1)
        waves = (y_first[..., None] * self.frequencies + self.phases).sin().flatten(2)
        return self.ref_point_head(waves.to(self.phases.dtype))
