"""RF-DETR's losses, over all layers, groups and views at once: a step waits for the GPU only once."""

import itertools
import math
from collections.abc import Sequence

import numpy as np
import torch
from scipy.optimize import linear_sum_assignment
from torch import Tensor
from torch.nn import functional

from ...inference.detectors.network import inside_boxes
from ...inference.detectors.rf_detr import Decoded, RFDETRSeg
from ..loader import Batch
from .base import Objective, block_of

_GROUPS = 3
_LAYER_DECAY = 0.85
_USUAL_CELLS = 16


class RFDETRObjective(Objective):
    network: RFDETRSeg

    def backbone_share(self, name: str) -> float | None:
        if not name.startswith("model.backbone.0.encoder."):
            return None
        return _LAYER_DECAY ** (11 - block_of(name))

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        decoded = self.network.decode(batch.views, _GROUPS)
        # One list of candidates: every cell's proposal, then each layer's groups. Each part is matched alone.
        logits = torch.cat([decoded.proposal_logits, decoded.logits.flatten(1, 2)], 1).float()
        boxes = torch.cat([decoded.proposal_boxes, decoded.boxes.flatten(1, 2)], 1)
        cells, total = decoded.proposal_logits.shape[1], logits.shape[1]
        bounds = [0, *range(cells, total + 1, self.network.count)]
        objects, candidates = match(_costs(logits.detach(), boxes.detach(), batch), batch.counts, bounds)
        weights = torch.where(torch.arange(total, device=logits.device) < cells, 1.0, 1 / _GROUPS)
        losses = _detection_losses(logits, boxes, weights, batch, *_upload(logits, objects, candidates))

        first = total - decoded.queries.shape[1]
        last = candidates >= first
        losses["mask"] = self._mask_loss(decoded, batch, objects[last], candidates[last] - first) / _GROUPS
        losses["cells"] = self._cell_loss(decoded, batch)
        return {name: loss / max(sum(batch.counts), 1) for name, loss in losses.items()}

    def _cell_loss(self, decoded: Decoded, batch: Batch) -> Tensor:
        """Every cell on an object is taught its class and its box. Matching alone teaches one cell each."""
        cover = functional.adaptive_avg_pool2d(batch.masks[:, None] / 255, self.network.grid).flatten(1)
        cover = cover / cover.amax(1, keepdim=True).clamp(min=1e-6)
        shares = cover / cover.sum(1, keepdim=True).clamp(min=1)
        box = (_box_error(decoded.proposal_boxes[batch.owners], batch.boxes[:, None]) * shares).sum()

        logits = self.network.model.class_embed(decoded.features.flatten(2).mT).mT.float()
        rows = batch.owners * logits.shape[1] + batch.labels
        logits = logits.flatten(0, 1)
        target = torch.zeros_like(logits).index_add_(0, rows, cover).clamp(max=1)
        # A cell of a small object counts for more than one of a large object or of the background.
        emphasis = torch.full_like(logits, 1 / _USUAL_CELLS).index_add_(0, rows, shares)
        emphasis *= (logits.detach().sigmoid() - target).abs()
        label = functional.binary_cross_entropy_with_logits(logits, target, emphasis, reduction="sum")
        return box + label

    def _mask_loss(self, decoded: Decoded, batch: Batch, objects: np.ndarray, queries: np.ndarray) -> Tensor:
        """Masks are drawn only for matched queries, and their features only for views that hold objects."""
        counts, on_cpu = np.array(batch.counts), decoded.features.is_cpu
        held = np.count_nonzero(counts)
        views = np.argsort(counts == 0, kind="stable")[: max(held, 1) if on_cpu else _rounded_up(held)]
        rows = np.repeat(np.arange(len(views)), counts[views])[objects]
        columns = np.arange(len(rows)) - np.searchsorted(rows, rows)
        table = np.zeros((len(views), _rounded_up(columns.max(initial=0) + 1)), np.int64)
        table[rows, columns] = queries
        table += views[:, None] * decoded.queries.shape[1]
        chosen, slots, filled, shown = _upload(
            decoded.queries, views, table.ravel(), rows * table.shape[1] + columns, objects
        )
        features = decoded.features.index_select(0, chosen)
        asking = decoded.queries.flatten(0, 1).index_select(0, slots).unflatten(0, table.shape)
        at_once = 1 if on_cpu else len(views)  # One view's large maps fit in a CPU's cache.
        masks = torch.cat(
            [
                self.network.masks(own, self.network.mask_features(view))
                for own, view in zip(asking.split(at_once), features.split(at_once), strict=True)
            ]
        )
        return _mask_error(
            masks.flatten(0, 1).index_select(0, filled).float(), batch.masks[shown] / 255, batch.boxes[shown]
        )


def _rounded_up(count: int) -> int:
    """A multiple of eight suits tensor cores, and leaves few different shapes to plan for."""
    return max(math.ceil(count / 8), 1) * 8


def match(costs: np.ndarray, counts: Sequence[int], bounds: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
    """The cheapest one-to-one pairs (rows, columns), for each view's rows within each span of columns."""
    rows, columns = [np.zeros(0, np.int64)], [np.zeros(0, np.int64)]
    for top, bottom in itertools.pairwise([0, *itertools.accumulate(counts)]):
        for left, right in itertools.pairwise(bounds if bottom > top else ()):
            down, across = linear_sum_assignment(costs[top:bottom, left:right])
            rows.append(top + down)
            columns.append(left + across)
    return np.concatenate(rows), np.concatenate(columns)


def _upload(like: Tensor, *arrays: np.ndarray) -> list[Tensor]:
    return [torch.tensor(array, dtype=torch.int64).to(like.device, non_blocking=True) for array in arrays]


def overlaps(first: Tensor, second: Tensor) -> tuple[Tensor, Tensor]:
    """IoU and generalised IoU of boxes (..., 4) of centre and size."""
    (centre, size), (other_centre, other_size) = first.chunk(2, -1), second.chunk(2, -1)
    both = size + other_size
    common = torch.minimum(both / 2 - (centre - other_centre).abs(), torch.minimum(size, other_size))
    shared, hull = common.clamp(min=0), both - common
    union = _area(size) + _area(other_size) - _area(shared)
    iou = _area(shared) / union
    return iou, iou - 1 + union / _area(hull)


def _area(size: Tensor) -> Tensor:
    return size[..., 0] * size[..., 1]  # The gradient of `prod` would wait for the GPU to look for zeros.


def _box_error(found: Tensor, wanted: Tensor) -> Tensor:
    return 5 * (found - wanted).abs().sum(-1) + 2 * (1 - overlaps(found, wanted)[1])


def _costs(logits: Tensor, boxes: Tensor, batch: Batch) -> np.ndarray:
    """(objects, candidates): the cost of giving each object to each candidate of its own view."""
    own, offered, wanted = logits[batch.owners, :, batch.labels], boxes[batch.owners], batch.boxes[:, None]
    chance = own.sigmoid()
    focal = 0.25 * (1 - chance) ** 2 * functional.softplus(-own) - 0.75 * chance**2 * functional.softplus(own)
    costs = 2 * focal + _box_error(offered, wanted)
    return costs.nan_to_num(1e4, 1e4, 1e4).cpu().numpy()


def _detection_losses(
    logits: Tensor, boxes: Tensor, weights: Tensor, batch: Batch, objects: Tensor, candidates: Tensor
) -> dict[str, Tensor]:
    places = batch.owners[objects] * logits.shape[1] + candidates
    found, wanted = boxes.flatten(0, 1).index_select(0, places), batch.boxes[objects]
    with torch.no_grad():
        # A match is taught a score that grows with its overlap. All else is background, in focal measure.
        chance = logits.sigmoid().flatten()
        hits = places * logits.shape[2] + batch.labels[objects]
        quality = (chance[hits] ** 0.25 * overlaps(found, wanted)[0] ** 0.75).clamp(min=0.01)
        target = torch.zeros_like(chance).scatter_(0, hits, quality).view_as(logits)
        emphasis = (chance**2).scatter_(0, hits, 1.0).view_as(logits) * weights[:, None]
    return {
        "class": 4 * functional.binary_cross_entropy_with_logits(logits, target, emphasis, reduction="sum"),
        "box": (_box_error(found, wanted) * weights[candidates]).sum(),
    }


def _mask_error(logits: Tensor, coverage: Tensor, boxes: Tensor) -> Tensor:
    """Cross entropy and Dice. Both dwell on each object's surroundings, so that small ones count."""
    near = inside_boxes(boxes, logits.shape[-1], 0.25, 3).float()
    entropy = functional.binary_cross_entropy_with_logits(logits, coverage, reduction="none")
    entropy = (entropy * near).sum((1, 2)) / near.sum((1, 2)) + entropy.mean((1, 2))
    chance = logits.sigmoid() * (0.1 + 0.9 * near)
    dice = 1 - (2 * (chance * coverage).sum((1, 2)) + 1) / ((chance + coverage).sum((1, 2)) + 1)
    return 8 * (entropy + dice).sum()
