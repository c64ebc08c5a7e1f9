"""Mask2Former from `transformers`: on Swin-S as its COCO weights are, or on the hub's DINOv2."""

from typing import Any, Self

import transformers
from torch import Tensor, nn
from torch.nn import functional
from transformers.modeling_outputs import BackboneOutput

from .adapters import add_adapters, merge_adapters
from .card import ModelCard
from .network import Network
from .weights import dinov2_file, quiet, read_weights

_PYRAMID = (4, 2, 1, 0.5)


class _Pyramid(nn.Module):
    """DINOv2's four depths all have one resolution. Mask2Former wants each half as fine as the last."""

    def __init__(self, dinov2: nn.Module) -> None:
        super().__init__()
        self.dinov2 = dinov2

    def forward(self, pixels: Tensor) -> BackboneOutput:
        depths = zip(self.dinov2(pixels).feature_maps, _PYRAMID, strict=True)
        maps: Any = tuple(
            functional.interpolate(image, scale_factor=by, mode="bilinear") for image, by in depths
        )
        return BackboneOutput(feature_maps=maps)


class Mask2Former(Network):
    extra_class_rows = 1

    def __init__(self, card: ModelCard) -> None:
        super().__init__(card)
        library: Any = transformers  # Its configurations are dataclasses that type checkers cannot see into.
        library.logging.disable_progress_bar()
        with quiet():
            if card.backbone:
                backbone = library.Dinov2Config(
                    hidden_size=384, num_attention_heads=6, image_size=518, out_indices=[3, 6, 9, 12]
                )
            else:
                backbone = library.SwinConfig(
                    depths=[2, 2, 18, 2], drop_path_rate=0.3, out_indices=[1, 2, 3, 4]
                )
            # The loss looks at this many points of each mask: 112² as published, but no more than it has.
            points = min(112, self.mask_size) ** 2
            config = library.Mask2FormerConfig(
                backbone_config=backbone, num_labels=len(card.classes), train_num_points=points
            )
            self.model: Any = library.Mask2FormerForUniversalSegmentation(config)
            if card.backbone:
                dinov2 = library.Dinov2Backbone.from_pretrained(
                    None, config=backbone, state_dict=read_weights(dinov2_file())
                ).float()
                dinov2.embeddings.requires_grad_(False)
                add_adapters(dinov2)
                self.model.model.pixel_level_module.encoder = _Pyramid(dinov2)

    @property
    def mask_size(self) -> int:
        return self.card.size // 14 * _PYRAMID[0] if self.card.backbone else super().mask_size

    def class_tensors(self) -> list[str]:
        return ["model.class_predictor.weight", "model.class_predictor.bias"]

    def for_inference(self) -> Self:
        merge_adapters(self)
        return super().for_inference()

    def forward(self, views: Tensor) -> tuple[Tensor, Tensor]:
        found = self.model(self.standardise(views))
        masks = found.masks_queries_logits.float()
        # As published, a score is the class's probability times the mask's mean certainty.
        inside = masks > 0
        certainty = (masks.sigmoid() * inside).sum((2, 3)) / inside.sum((2, 3)).clamp(min=1)
        return found.class_queries_logits.float().softmax(-1)[..., :-1] * certainty[..., None], masks
