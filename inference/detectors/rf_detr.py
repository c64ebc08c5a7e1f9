"""RF-DETR-Seg: the `rfdetr` package's model, whose modules are called here without waiting for the device."""

import math
from dataclasses import dataclass
from typing import Any, Self

import torch
from torch import Tensor, nn
from torch.nn import functional

from .adapters import add_adapters, merge_adapters
from .card import ModelCard
from .network import Network, Weights, crop_to_boxes
from .weights import dinov2_file, quiet, read_weights

_DINOV2 = "model.backbone.0.encoder.encoder"
_POSITIONS = "embeddings.position_embeddings"


@dataclass(frozen=True)
class Decoded:
    """All that training scores. Boxes are centre and size, from 0 to 1. The last logit is no class."""

    proposal_logits: Tensor  # (N, cells, classes + 1)
    proposal_boxes: Tensor  # (N, cells, 4)
    logits: Tensor  # (N, layers, groups × Q, classes + 1)
    boxes: Tensor  # (N, layers, groups × Q, 4)
    queries: Tensor  # (N, groups × Q, 256), after the last layer
    features: Tensor  # (N, 256, grid, grid)


def rfdetr_variant(card: ModelCard) -> tuple[Any, dict[str, Any]]:
    """The package's class for a card, and the settings in which the card's model differs from it."""
    with quiet():
        import rfdetr

    scale = card.architecture.rpartition("-")[2]
    variant = getattr(rfdetr, f"RFDETRSeg{scale.title().replace('Xl', 'XL')}")
    settings: dict[str, Any] = {"patch_size": 12, "resolution": card.size, "num_classes": len(card.classes)}
    if card.backbone:
        # DINOv2 has never seen windows. With no trained head to match, take what learns soonest.
        settings |= {"patch_size": 14, "num_windows": 1, "mask_downsample_ratio": 5}
        settings |= {"lite_refpoint_refine": False, "dec_n_points": 4}
    grid = card.size // settings["patch_size"]
    queries = min(variant._model_config_class.model_fields["num_queries"].default, grid**2)
    settings |= {"positional_encoding_size": grid, "num_queries": queries, "num_select": queries}
    return variant, settings | {"group_detr": 1, "device": "cpu"}


class RFDETRSeg(Network):
    extra_class_rows = 1
    anchors: Tensor
    inner: Tensor

    def __init__(self, card: ModelCard) -> None:
        super().__init__(card)
        variant, settings = rfdetr_variant(card)
        with quiet():
            from rfdetr.models.lwdetr import build_model_from_config

            self.model: Any = build_model_from_config(variant._model_config_class(**settings))
        self.grid: int = settings["positional_encoding_size"]
        self.count: int = self.model.num_queries
        dinov2: Any = self.get_submodule(_DINOV2)
        dinov2.embeddings.mask_token.requires_grad_(False).zero_()
        if card.backbone:
            hub = read_weights(dinov2_file())
            dinov2.load_state_dict(hub | {_POSITIONS: self._regridded(hub[_POSITIONS])})
            dinov2.embeddings.requires_grad_(False)
            add_adapters(dinov2)
            # Queries are told apart by their boxes. Started alike, they share their lessons.
            self.model.query_feat.weight.data[1:] = self.model.query_feat.weight.data[0]
        centres = (torch.arange(self.grid) + 0.5) / self.grid
        cells = torch.cartesian_prod(centres, centres).flip(-1)
        self.register_buffer("inner", ((cells - 0.5).abs() < 0.49).all(-1, keepdim=True), persistent=False)
        self.register_buffer("anchors", functional.pad(cells, (0, 2), value=0.05), persistent=False)

    def _regridded(self, positions: Tensor) -> Tensor:
        """Position embeddings (1, 1 + side², width) that were learnt at another size, for this one."""
        side = math.isqrt(positions.shape[1] - 1)
        image = positions[:, 1:].float().mT.unflatten(2, (side, side))
        image = functional.interpolate(image, self.grid, mode="bicubic", antialias=True)
        return torch.cat([positions[:, :1].float(), image.flatten(2).mT], 1)

    @property
    def mask_size(self) -> int:
        return self.card.size // self.model.segmentation_head.downsample_ratio

    def class_tensors(self) -> list[str]:
        heads = ("class_embed", "transformer.enc_out_class_embed.0")
        return [f"model.{head}.{kind}" for head in heads for kind in ("weight", "bias")]

    def adopt(self, weights: Weights) -> None:
        # COCO's checkpoints also hold the queries of twelve further groups, after the first.
        queries = {
            name: t
            for name, t in self.own_weights().items()
            if name.endswith(("query_feat.weight", "point_embed.weight"))
        }
        fitted = {
            name: weights[name][torch.arange(len(own)) % len(weights[name])] for name, own in queries.items()
        }
        if not self.card.backbone:
            fitted[f"{_DINOV2}.{_POSITIONS}"] = self._regridded(weights[f"{_DINOV2}.{_POSITIONS}"])
        super().adopt(weights | fitted)

    def for_inference(self) -> Self:
        merge_adapters(self)
        self.model.backbone[0].encoder.export()  # Or tracing would resample the positions for every view.
        return super().for_inference()

    def as_rfdetr(self) -> Any:
        """The same model as the package's own object, with its `predict`. Call `for_inference` first."""
        variant, settings = rfdetr_variant(self.card)
        with quiet():
            wrapped = variant(pretrain_weights=None, **settings | {"device": self.mean.device.type})
        wrapped.model.model.load_state_dict(self.model.state_dict())
        wrapped.model.class_names = list(self.card.classes)
        return wrapped

    def forward(self, views: Tensor) -> tuple[Tensor, Tensor]:
        decoded = self.decode(views)
        masks = self.masks(decoded.queries, self.mask_features(decoded.features))
        return decoded.logits[:, -1, :, :-1].float().sigmoid(), crop_to_boxes(masks, decoded.boxes[:, -1])

    def decode(self, views: Tensor, groups: int = 1) -> Decoded:
        """Each group after the first repeats the queries from shaken boxes: more lessons from one view."""
        model, transformer = self.model, self.model.transformer
        backbone, decoder = model.backbone[0], transformer.decoder
        move = decoder.refpoints_refine
        features = backbone.projector(backbone.encoder(self.standardise(views)))[0]
        memory = features.flatten(2).transpose(1, 2)
        cells = transformer.enc_output_norm[0](transformer.enc_output[0](memory * self.inner))
        proposal_logits = transformer.enc_out_class_embed[0](cells)
        proposal_boxes = move(self.anchors, transformer.enc_out_bbox_embed[0](cells).float())
        best = proposal_logits.amax(-1).topk(self.count, dim=1).indices[..., None]
        boxes = move(proposal_boxes.detach().gather(1, best.expand(-1, -1, 4)), model.refpoint_embed.weight)
        if groups > 1:
            others = boxes.repeat(1, groups - 1, 1)
            boxes = torch.cat([boxes, move(others, 0.15 * torch.randn_like(others))], 1)
        for layer in decoder.layers:
            layer.group_detr = groups
        queries, references = decoder(
            model.query_feat.weight.repeat(views.shape[0], groups, 1),
            memory,
            refpoints_unsigmoid=boxes,
            spatial_shapes_hw=[(self.grid, self.grid)],
            valid_ratios=torch.ones_like(boxes[:, :1, :2]),
        )
        logits, refined = model.class_embed(queries), move(references, model.bbox_embed(queries).float())
        return Decoded(
            proposal_logits,
            proposal_boxes,
            logits.transpose(0, 1),
            refined.transpose(0, 1),
            queries[-1],
            features,
        )

    def mask_features(self, features: Tensor) -> Tensor:
        """(N, side, side, 256). The package's own pass keeps these large maps in float32 and shuns cuDNN."""
        head = self.model.segmentation_head
        image = functional.interpolate(features, self.mask_size, mode="bilinear")
        image = image.contiguous(memory_format=torch.channels_last)
        for block in head.blocks:
            mixed = block.dwconv(image).permute(0, 2, 3, 1)
            change = block.act(block.pwconv1(_normalised(mixed, block.norm))).permute(0, 3, 1, 2)
            image = image.to(change.dtype) + change
        return image.permute(0, 2, 3, 1)

    def masks(self, queries: Tensor, mask_features: Tensor) -> Tensor:
        """Logits (N, Q, side, side) for queries (N, Q, 256)."""
        head = self.model.segmentation_head
        vectors = head.query_features_proj(head.query_features_block(queries))
        # The features' last layer is linear, so it is applied to the few queries instead of to every cell.
        last = head.spatial_features_proj
        logits = mask_features.flatten(1, 2) @ (vectors @ last.weight.flatten(1)).transpose(1, 2)
        bias = vectors @ last.bias[:, None] + head.bias
        logits = logits.transpose(1, 2) + bias.to(logits.dtype)
        return logits.unflatten(-1, (self.mask_size, self.mask_size))


def _normalised(image: Tensor, norm: nn.LayerNorm) -> Tensor:
    with torch.autocast(image.device.type, enabled=False):
        weight, bias = norm.weight.to(image.dtype), norm.bias.to(image.dtype)
        return functional.layer_norm(image, norm.normalized_shape, weight, bias, norm.eps)
