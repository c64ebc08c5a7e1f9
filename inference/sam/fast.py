"""The fast mode: encode each view once at half size, and prompt only what is still uncovered."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from ...core.coverage import AnyLens, wraps
from ..views import Crop, View, cube, cut_views
from .model import LOGIT_STRIDE, NATIVE_SIDE, Sam, stability
from .segments import Segments, distinct, renumbered

FACES = tuple(replace(face, fov=100) for face in cube())
"""None has the panorama's edge or a pole's stretch, and each sees a little past its own part."""

FACE_SIDE = 512
ENOUGH = 0.99
MOST_PROMPTS = 240  # For one view

_BATCH = 4
_USABLE = 0.7  # Of quality and of stability. A prompt's best mask is used even if it falls short.
_SOUND_QUALITY, _SOUND_STABILITY = 0.8, 0.85
_TRAITS = 12


@dataclass(frozen=True)
class _Share:
    """The pixels of the picture that one view answers for, and where they lie in it, from 0 to 1."""

    view: View
    mine: np.ndarray  # bool, of the picture's shape
    x: np.ndarray
    y: np.ndarray

    def places(self, side: int) -> np.ndarray:
        """Indices into a flattened array of the view, `side` cells square."""
        columns, rows = ((v * side).astype(np.int32).clip(0, side - 1) for v in (self.x, self.y))
        return rows * side + columns


@dataclass(frozen=True)
class _Found:
    logits: np.ndarray  # float32 (cells, cells), as small as SAM made them
    quality: float
    stability: float

    @property
    def rank(self) -> tuple[bool, int]:
        """Sound masks lie over shaky ones and small over large, so that a thing stands out from its wall."""
        sound = self.quality > _SOUND_QUALITY and self.stability > _SOUND_STABILITY
        return sound, -int(np.count_nonzero(self.logits > 0))


def fast_segments(sam: Sam, pixels: np.ndarray, lens: AnyLens) -> Segments:
    """The pieces of a picture, which is a panorama, a part of one or a photograph, as `lens` says."""
    views, side = ((Crop(),), NATIVE_SIDE) if lens.projection == "perspective" else (FACES, FACE_SIDE)
    ids, traits = np.zeros(pixels.shape[:2], np.int32), np.zeros((*pixels.shape[:2], _TRAITS), np.float32)
    cells, rng = side // LOGIT_STRIDE, np.random.default_rng(0)
    for share in _shares(views, lens):
        worth = np.bincount(share.places(cells), minlength=cells**2).reshape(cells, cells)
        found = _cover(sam, cut_views(pixels, lens, (share.view,), side)[0], worth)
        pieces, view_traits = _combine(found, 2 * cells, rng)
        places = share.places(2 * cells)
        ids[share.mine] = np.where(pieces[places] > 0, pieces[places] + ids.max(), 0)
        traits[share.mine] = view_traits[places]
    return Segments(renumbered(ids), float(np.mean(ids > 0)), traits, wraps(lens))


def _shares(views: tuple[View, ...], lens: AnyLens) -> list[_Share]:
    """Each pixel goes to the view whose middle is nearest."""
    places = [np.nan_to_num(np.stack(view.locate(lens)), nan=9) for view in views]
    nearest = np.argmin([np.abs(place - 0.5).max(axis=0) for place in places], axis=0)
    return [_Share(views[k], nearest == k, *places[k][:, nearest == k]) for k in np.unique(nearest)]


def _cover(sam: Sam, view: np.ndarray, worth: np.ndarray) -> list[_Found]:
    """Masks that cover a square view, whose cells each stand for `worth` of the picture's pixels."""
    encoding, cells = sam.encode(view, len(view)), len(worth)
    # A small picture has fewer pixels than the view has cells, which leaves gaps in `worth`.
    untried = cv2.morphologyEx((worth > 0).view(np.uint8), cv2.MORPH_CLOSE, np.ones((7, 7), np.uint8)) > 0
    covered, found = np.zeros_like(untried), []
    for _ in range(MOST_PROMPTS // _BATCH):
        points = _deepest(untried & ~covered, _BATCH)
        if not points or worth[covered].sum() >= ENOUGH * worth.sum():
            break
        guesses = sam.at_points(encoding, (np.array(points) + 0.5) / cells)
        logits, quality = guesses.logits.cpu(), guesses.quality.cpu()
        steadiness = stability(logits)
        used = (quality > _USABLE) & (steadiness > _USABLE) | (quality == quality.amax(dim=1, keepdim=True))
        for mask in map(_Found, logits[used].numpy(), quality[used].tolist(), steadiness[used].tolist()):
            found.append(mask)
            covered |= mask.logits > 0
        for x, y in points:
            untried[max(0, y - 2) : y + 3, max(0, x - 2) : x + 3] = False
    return found


def _deepest(free: np.ndarray, count: int) -> list[tuple[int, int]]:
    """Up to `count` cells (x, y), each as far as can be from what is not free and from those before it."""
    free, points = np.pad(free, 1).view(np.uint8), []
    while len(points) < count and free.any():
        _, depth, _, (x, y) = cv2.minMaxLoc(cv2.distanceTransform(free, cv2.DIST_L2, 3))
        cv2.circle(free, (x, y), round(depth), (0,), -1)
        points.append((x - 1, y - 1))
    return points


def _combine(found: list[_Found], side: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """A view's ids (side²,) and traits (side², traits)."""
    kept = set(distinct([mask.logits > 0 for mask in found], [m.quality * m.stability for m in found]))
    ids, traits = np.zeros(side**2, np.int32), np.zeros((_TRAITS, side**2), np.float32)
    # A repeat lies lowest, where it adds only the ground that no other mask covers.
    for number, k in enumerate(sorted(range(len(found)), key=lambda k: (k in kept, found[k].rank)), 1):
        logits = cv2.resize(found[k].logits, (side, side)).ravel()
        ids[logits > 0] = number
        if k in kept:
            # Each mask moves its pixels one step in a random direction, which keeps distances in few numbers.
            step = rng.choice([-1, 1], (_TRAITS, 1)) * found[k].quality / _TRAITS**0.5
            traits += step.astype(np.float32) * (logits / 4).clip(-0.5, 0.5)
    return ids, traits.T
