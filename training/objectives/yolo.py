"""YOLO's own losses, at its default weights."""

from torch import Tensor

from ...inference.detectors.yolo import YoloSeg, ultralytics
from ..loader import Batch
from .base import Objective


class YoloObjective(Objective):
    network: YoloSeg
    max_gradient_norm = 10.0

    def __init__(self, network: YoloSeg) -> None:
        super().__init__(network)
        # One mask for each object, since ours overlap.
        network.model.args = ultralytics("cfg").get_cfg(overrides={"overlap_mask": False})
        self._criterion = network.model.init_criterion()

    def backbone_share(self, name: str) -> float | None:
        return None  # YOLO is trained at one rate throughout.

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        truth = {
            "batch_idx": batch.owners,
            "cls": batch.labels,
            "bboxes": batch.boxes,
            "masks": batch.masks / 255,
        }
        losses, _ = self._criterion(self.network.model(self.network.standardise(batch.views)), truth)
        box, mask, label, sides = losses[:4] / len(batch.views)
        return {"class": label, "box": box + sides, "mask": mask}
