"""The published loop: SAM's automatic mask generator, run again and again until the picture is covered."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
import torch
from torchvision.ops import nms

from ..resizing import resized_labels
from .model import Sam, stability
from .segments import Segments, add_pieces, cut_apart, distinct, shared_pixels

ENOUGH = 0.98
MOST_ROUNDS = 30
"""The publication sets no end for a picture that cannot be covered. This and the next are ours."""
MOST_IDLE_ROUNDS = 5

_BOX_OVERLAP = 0.7  # The generator's own `box_nms_thresh`
_MOST_HELD = 2000  # Masks held before repeats are dropped early. Each takes a quarter of a megabyte.


@dataclass(frozen=True)
class Schedule:
    """One round's parameters, under the generator's own names. The defaults are the published first round."""

    points_per_side: int = 32
    stability_score_thresh: float = 0.97
    pred_iou_thresh: float = 0.85
    min_mask_region_area: int = 100

    def after(self, found_new: bool) -> "Schedule":
        return replace(
            self,
            points_per_side=self.points_per_side + 4,
            stability_score_thresh=self.stability_score_thresh - 0.002,
            pred_iou_thresh=self.pred_iou_thresh - (0 if found_new else 0.01),
        )


PUBLISHED = Schedule()
STOCK = Schedule(stability_score_thresh=0.95, pred_iou_thresh=0.88, min_mask_region_area=0)
"""What segment-anything's generator does when it is given no parameters."""


def published_rounds(
    sam: Sam, pixels: np.ndarray, schedule: Schedule = PUBLISHED, done: Sequence[np.ndarray] = ()
) -> Iterator[Segments]:
    """The pieces after each round. It ends when under 2% is uncovered, or no more is to be had.

    `done` holds the ids after the first rounds of an earlier run, which are not computed again.
    """
    ids, idle = np.zeros(pixels.shape[:2], np.int32), 0
    for number in range(MOST_ROUNDS):
        covered = ids > 0
        if number < len(done):
            ids = done[number]
        else:
            masks, stabilities = generate_masks(sam, pixels * ~covered[..., None], covered, schedule)
            ids = add_pieces(ids, cut_apart((masks[k] for k in distinct(masks, stabilities)), ids.shape))
        coverage = float(np.mean(ids > 0))
        yield Segments(ids, coverage)
        # The blacked-out part comes back as a mask in every round, so only ground gained counts as new.
        found_new = np.count_nonzero(ids[~covered]) >= max(1, schedule.min_mask_region_area)
        idle = 0 if found_new else idle + 1
        if coverage > ENOUGH or idle == MOST_IDLE_ROUNDS:
            return
        schedule = schedule.after(found_new)


def published_vote(ids: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Each piece takes its commonest label if that covers a third of it. Other pieces get 0, no label.

    Where SAM found nothing, the target stays.
    """
    table = shared_pixels(ids, target).toarray()
    sizes = table.sum(axis=1)
    table[:, 0] = 0
    return np.where(ids > 0, np.where(3 * table.max(axis=1) >= sizes, table.argmax(axis=1), 0)[ids], target)


@torch.inference_mode()
def generate_masks(
    sam: Sam, pixels: np.ndarray, covered: np.ndarray, schedule: Schedule
) -> tuple[list[np.ndarray], list[float]]:
    """The automatic generator's masks and their stability, but with label 0 for points that are `covered`."""
    encoding, shape, side = sam.encode(pixels), covered.shape, schedule.points_per_side
    steps = (np.arange(side) + 0.5) / side
    points = np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2)
    positive = ~resized_labels(covered, (side, side)).ravel()
    batch = 12 // sam.dtype.itemsize if sam.device.type == "cpu" else 128  # More fall out of a CPU's cache.

    held: list[list[torch.Tensor]] = []
    for start in range(0, len(points), batch):
        some = slice(start, start + batch)
        guesses = sam.at_points(encoding, points[some], positive[some], schedule.pred_iou_thresh)
        good = guesses.quality > schedule.pred_iou_thresh
        logits, quality = guesses.logits[good], guesses.quality[good]
        enlarged = _enlarged(logits, shape)
        steadiness = stability(enlarged)
        stable = steadiness >= schedule.stability_score_thresh
        held.append([_boxes(enlarged[stable] > 0), quality[stable], steadiness[stable], logits[stable]])
        if sum(len(parts[0]) for parts in held) > _MOST_HELD:
            held = [_best_of(held)]
    _, _, steadiness, logits = _best_of(held)
    masks = [(_enlarged(one[None], shape)[0] > 0).cpu().numpy() for one in logits]
    kept = _without_specks(masks, schedule.min_mask_region_area)
    return list(kept.values()), steadiness[list(kept)].tolist()


def _enlarged(logits: torch.Tensor, shape: tuple[int, ...]) -> torch.Tensor:
    return torch.nn.functional.interpolate(logits[:, None], shape, mode="bilinear")[:, 0]


def _boxes(masks: torch.Tensor) -> torch.Tensor:
    """Left, top, right and bottom (N, 4), as the generator counts them: the last pixel, not one past it."""
    across, down = (masks.view(torch.uint8).amax(dim) for dim in (1, 2))
    firsts = [filled.argmax(dim=1) for filled in (across, down)]
    lasts = [filled.shape[1] - 1 - filled.flip(1).argmax(dim=1) for filled in (across, down)]
    return torch.stack(firsts + lasts, dim=1).float()


def _best_of(held: list[list[torch.Tensor]]) -> list[torch.Tensor]:
    """Join batches whose first parts are boxes and qualities, keeping the best of each heap of like boxes."""
    parts = [torch.cat(batches) for batches in zip(*held, strict=True)]
    kept = nms(parts[0].cpu(), parts[1].cpu(), _BOX_OVERLAP).to(parts[0].device)
    return [part[kept] for part in parts]


def _without_specks(masks: list[np.ndarray], area: int) -> dict[int, np.ndarray]:
    """The masks by their place, rid of small holes and islands, and of the repeats that this brings out."""
    if not area or not masks:
        return dict(enumerate(masks))
    cleaned = [_large_parts(~_large_parts(~mask, area), area, keep_one=True) for mask in masks]
    untouched = torch.tensor([float(np.array_equal(*pair)) for pair in zip(masks, cleaned, strict=True)])
    kept = nms(_boxes(torch.from_numpy(np.stack(cleaned))), untouched, _BOX_OVERLAP)
    return {k: cleaned[k] for k in kept.tolist()}


def _large_parts(mask: np.ndarray, area: int, keep_one: bool = False) -> np.ndarray:
    _, parts, facts, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8))
    sizes = facts[:, cv2.CC_STAT_AREA]
    sizes[0] = 0
    large = sizes >= area
    if keep_one and sizes.any():
        large[sizes.argmax()] = True
    return large[parts.astype(np.intp)]
