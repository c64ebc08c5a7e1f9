"""YOLO11-Seg from `ultralytics`, which is AGPL and so an optional extra."""

import importlib
import os
from pathlib import Path
from typing import Any

import torch
import yaml
from torch import Tensor
from torchvision.ops import box_convert, nms

from ...core.files import cache_folder
from .card import ModelCard
from .network import Network, Weights, crop_to_boxes

_CANDIDATES = 100
_SAME_OBJECT = 0.6


def ultralytics(module: str) -> Any:
    """One of the package's modules. It is kept from reporting usage, installing packages and printing."""
    os.environ.update(YOLO_OFFLINE="1", YOLO_AUTOINSTALL="0", YOLO_VERBOSE="0")
    os.environ.setdefault("YOLO_CONFIG_DIR", str(cache_folder("ultralytics")))
    return importlib.import_module(f"ultralytics.{module}")


class YoloSeg(Network):
    def __init__(self, card: ModelCard) -> None:
        super().__init__(card)
        # Given a name, the package would prefer a file of that name in the working folder.
        design = Path(ultralytics("utils").ROOT, "cfg", "models", "11", "yolo11-seg.yaml").read_text("utf-8")
        config = yaml.safe_load(design) | {"scale": card.architecture.removeprefix("yolo11")[0]}
        self.model: Any = ultralytics("nn.tasks").SegmentationModel(
            config, nc=len(card.classes), verbose=False
        )

    def standardise(self, views: Tensor) -> Tensor:
        return views.permute(0, 3, 1, 2).to(self.mean.dtype).contiguous() / 255

    def class_tensors(self) -> list[str]:
        head = f"model.model.{len(self.model.model) - 1}"
        return [f"{head}.cv3.{level}.2.{kind}" for level in range(3) for kind in ("weight", "bias")]

    def own_weights(self) -> Weights:
        return self.state_dict()  # Batch normalisation's running statistics are needed too.

    def adopt(self, weights: Weights) -> None:
        """The class branch's width follows the number of classes, so it may have to begin afresh."""
        own = self.own_weights()
        fits = all(weights[name].shape == tensor.shape for name, tensor in own.items())
        branch = self.class_tensors()[0].partition("cv3")[0] + "cv3"
        super().adopt(
            weights if fits else weights | {name: own[name] for name in own if name.startswith(branch)}
        )

    def forward(self, views: Tensor) -> tuple[Tensor, Tensor]:
        (rows, prototypes), _ = self.model(self.standardise(views))
        rows = rows.float().mT
        best = torch.stack([self._distinct(view) for view in rows])
        chosen = best.topk(min(_CANDIDATES, rows.shape[1]), dim=1)
        rows = rows.gather(1, chosen.indices[..., None].expand(-1, -1, rows.shape[-1]))
        boxes, scores, mixes = rows.split([4, len(self.card.classes), prototypes.shape[1]], -1)
        masks = (mixes @ prototypes.float().flatten(2)).unflatten(-1, (self.mask_size, self.mask_size))
        # YOLO's loss ends at the box, so beyond it a mask is noise.
        return scores * (chosen.values > 0)[..., None], crop_to_boxes(masks, boxes / self.card.size, 0.0, 0.5)

    def _distinct(self, rows: Tensor) -> Tensor:
        """Each candidate's best score, or 0 where a better one of any class has much the same box."""
        scores = rows[:, 4 : 4 + len(self.card.classes)].amax(-1)
        likely = scores.topk(min(10 * _CANDIDATES, len(scores))).indices
        kept = likely[nms(box_convert(rows[likely, :4], "cxcywh", "xyxy"), scores[likely], _SAME_OBJECT)]
        return torch.zeros_like(scores).index_put((kept,), scores[kept])
