"""The fast mode: encode each view once at half size, and prompt only what is still uncovered."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from scipy import ndimage

from ...core.coverage import AnyLens, wraps
from ..views import Crop, View, cube, cut_views
from .model import LOGIT_STRIDE, NATIVE_SIDE, Sam, stability
from .segments import Segments, renumbered

FACES = tuple(replace(face, fov=100) for face in cube())
"""None has the panorama's edge or a pole's stretch, and each sees a little past the part that it answers for."""

FACE_SIDE = 512
ENOUGH = 0.99
MOST_PROMPTS = 96  # For one view

_BATCH = 4
_GOOD_QUALITY, _GOOD_STABILITY = 0.7, 0.7
_SLIVER = 4  # Pixels of a view. SAM leaves gaps as wide as this between neighbouring masks.


@dataclass(frozen=True)
class _Share:
    """The pixels of the picture that one view answers for, and where they lie in that view's pixels."""

    view: View
    mine: np.ndarray  # bool, of the picture's shape
    rows: np.ndarray
    columns: np.ndarray


def fast_segments(sam: Sam, pixels: np.ndarray, lens: AnyLens) -> Segments:
    """The pieces of a picture, which is a panorama, a part of one or a photograph, as `lens` says."""
    views, side = ((Crop(),), NATIVE_SIDE) if lens.projection == "perspective" else (FACES, FACE_SIDE)
    ids, covered = np.zeros(pixels.shape[:2], np.int32), 0
    for share in _shares(views, lens, side):
        cells = side // LOGIT_STRIDE
        places = share.rows // LOGIT_STRIDE * cells + share.columns // LOGIT_STRIDE
        worth = np.bincount(places, minlength=cells**2).reshape(cells, cells)
        pieces = _stacked(cover(sam, cut_views(pixels, lens, (share.view,), side)[0], worth), side)
        covered += np.count_nonzero(pieces[share.rows, share.columns])
        found = _without_slivers(pieces)[share.rows, share.columns]
        ids[share.mine] = np.where(found > 0, found + ids.max(), 0)
    return Segments(renumbered(ids), covered / ids.size, wraps(lens), guarded=True)


def _shares(views: tuple[View, ...], lens: AnyLens, side: int) -> list[_Share]:
    """Each pixel goes to the view whose middle is nearest."""
    places = [np.nan_to_num(np.stack(view.locate(lens)), nan=9) for view in views]
    nearest = np.argmin([np.abs(place - 0.5).max(axis=0) for place in places], axis=0)
    shares = []
    for number, (view, place) in enumerate(zip(views, places, strict=True)):
        mine = nearest == number
        columns, rows = (place[:, mine] * side).astype(np.int32).clip(0, side - 1)
        shares.append(_Share(view, mine, rows, columns))
    return [share for share in shares if len(share.rows)]


def cover(sam: Sam, view: np.ndarray, worth: np.ndarray) -> list[np.ndarray]:
    """The logits of masks that cover a square view, whose cells each stand for `worth` of the picture's pixels."""
    encoding, cells = sam.encode(view, len(view)), len(worth)
    # A small picture has fewer pixels than the view has cells, which leaves gaps in `worth`.
    wanted = cv2.morphologyEx((worth > 0).view(np.uint8), cv2.MORPH_CLOSE, np.ones((7, 7), np.uint8)) > 0
    covered, untried = np.zeros_like(wanted), wanted.copy()
    masks = []
    for _ in range(MOST_PROMPTS // _BATCH):
        points = _deepest(untried & ~covered, _BATCH)
        if not points or worth[covered].sum() >= ENOUGH * worth.sum():
            break
        guesses = sam.at_points(encoding, (np.array(points) + 0.5) / cells)
        good = (guesses.quality > _GOOD_QUALITY) & (stability(guesses.logits) > _GOOD_STABILITY)
        good |= guesses.quality == guesses.quality.amax(dim=1, keepdim=True)
        for logits in guesses.logits[good].cpu().numpy():
            logits = cv2.resize(logits, (cells, cells))
            masks.append(logits)
            covered |= logits > 0
        for x, y in points:
            untried[max(0, y - 2) : y + 3, max(0, x - 2) : x + 3] = False
    return masks


def _deepest(free: np.ndarray, count: int) -> list[tuple[int, int]]:
    """Up to `count` cells (x, y), each as far as can be from what is not free and from those before it."""
    free, points = np.pad(free, 1).view(np.uint8), []
    while len(points) < count and free.any():
        _, depth, _, (x, y) = cv2.minMaxLoc(cv2.distanceTransform(free, cv2.DIST_L2, 3))
        cv2.circle(free, (x, y), round(depth), 0, -1)
        points.append((x - 1, y - 1))
    return points


def _stacked(masks: list[np.ndarray], side: int) -> np.ndarray:
    """Ids (side, side) with the small masks laid over the large, so that a thing stands out from its wall."""
    ids = np.zeros((side, side), np.int32)
    for number, logits in enumerate(sorted(masks, key=lambda logits: -np.count_nonzero(logits > 0)), 1):
        ids[cv2.resize(logits, (side, side)) > 0] = number
    return ids


def _without_slivers(ids: np.ndarray) -> np.ndarray:
    distance, nearest = ndimage.distance_transform_edt(ids == 0, return_indices=True)
    return np.where(distance <= _SLIVER, ids[tuple(nearest)], 0)
