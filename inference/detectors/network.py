"""What every architecture offers to inference and to training."""

from typing import Self

import torch
from torch import Tensor, nn

from .card import ModelCard

Weights = dict[str, Tensor]


class Network(nn.Module):
    """`forward` takes uint8 RGB views (N, size, size, 3).

    It returns class scores (N, Q, classes) from 0 to 1 and mask logits (N, Q, h, w) for Q candidates.
    """

    extra_class_rows = 0
    """Rows of `class_tensors` after the last class, such as one for "no object"."""
    mean: Tensor
    deviation: Tensor

    def __init__(self, card: ModelCard) -> None:
        super().__init__()
        self.card = card
        self.register_buffer("mean", torch.tensor([0.485, 0.456, 0.406]) * 255, persistent=False)
        self.register_buffer("deviation", torch.tensor([0.229, 0.224, 0.225]) * 255, persistent=False)

    def standardise(self, views: Tensor) -> Tensor:
        """(N, 3, size, size) in ImageNet's scaling, on which DINOv2 and Swin were trained."""
        return ((views.to(self.mean.dtype) - self.mean) / self.deviation).permute(0, 3, 1, 2)

    @property
    def mask_size(self) -> int:
        """The side of the mask logits."""
        return self.card.size // 4

    def class_tensors(self) -> list[str]:
        """The names of the tensors whose first rows are one for each class."""
        raise NotImplementedError

    def own_weights(self) -> Weights:
        """What a model folder holds: all but the tensors that are fetched from the hub and never trained."""
        return {name: tensor.detach() for name, tensor in self.named_parameters() if tensor.requires_grad}

    def adopt(self, weights: Weights) -> None:
        """Take over the tensors of a model of this architecture, which may have had another size."""
        self.load_state_dict({name: weights[name] for name in self.own_weights()}, strict=False)

    def for_inference(self) -> Self:
        """Drop what only training needs. The network cannot be saved or trained afterwards."""
        return self.eval().requires_grad_(False)


def inside_boxes(boxes: Tensor, side: int, growth: float, cells: float) -> Tensor:
    """Which cells (..., side, side) of a view lie in boxes (..., 4) of centre and size from 0 to 1.

    Each box is first grown on every side by the share `growth` of its size, and by `cells`.
    """
    centres = (torch.arange(side, device=boxes.device, dtype=torch.float32) + 0.5) / side
    reach = boxes[..., 2:] * (0.5 + growth) + cells / side
    near = (centres - boxes[..., :2, None]).abs() <= reach[..., None]
    return near[..., 1, :, None] & near[..., 0, None, :]


def crop_to_boxes(mask_logits: Tensor, boxes: Tensor, growth: float = 0.08, cells: float = 1.5) -> Tensor:
    """Clear what lies well outside each box, where a mask would pick up the object's look-alikes."""
    return mask_logits.masked_fill(~inside_boxes(boxes, mask_logits.shape[-1], growth, cells), -8.0)
