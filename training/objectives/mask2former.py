"""Mask2Former's own losses."""

from torch import Tensor

from ...inference.detectors.mask2former import Mask2Former
from ..loader import Batch
from .base import Objective


class Mask2FormerObjective(Objective):
    network: Mask2Former
    has_unused_parameters = True

    def backbone_share(self, name: str) -> float | None:
        return 1.0 if "pixel_level_module.encoder." in name else None

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        found = self.network.model(
            self.network.standardise(batch.views),
            mask_labels=(batch.masks / 255).split(batch.counts),
            class_labels=batch.labels.split(batch.counts),
        )
        return {"total": found.loss}
