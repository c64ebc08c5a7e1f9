"""A detector's masks moved onto the edges that SAM sees in a close-up of each object."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import cv2
import numpy as np

from ...core.coverage import AnyLens, wraps
from ...core.dataset import Instance
from ...core.masks import Mask
from ...core.sphere import angles
from ..stitching.grid import sample, window_around
from ..views import Glance, cut_views
from .choices import AGREEMENT
from .model import Sam
from .outline import settle

SIDE = 512

_ROOM = 1.4  # A close-up is this many times as wide as its object, so that SAM sees what surrounds it.
_NARROWEST, _WIDEST = math.radians(30), math.radians(140)
_SMALLEST_SHARE = 0.25  # An object that spans less of another's close-up gets its own.
_MOST_MASK_WIDTH = 3072  # A detector's outline holds no finer detail.


def refine(
    sam: Sam, pixels: np.ndarray, lens: AnyLens, instances: Sequence[Instance]
) -> tuple[Instance, ...]:
    """The same instances in the same order, with sharper masks. Where SAM strays, the original stays."""
    refined = list(instances)
    for glance, places in _close_ups([_rim(instance.mask, lens) for instance in instances]):
        view = cut_views(pixels, lens, (glance,), SIDE)[0]
        encoding = sam.encode(view, SIDE)
        for place in places:
            instance = instances[place]
            original = _seen(instance.mask, lens, glance)
            left, top, width, height = cv2.boundingRect(original.view(np.uint8))
            if not width:
                continue
            guesses = sam.in_boxes(encoding, np.array([[left, top, left + width, top + height]]) / SIDE)
            logits, agreement = settle(original, guesses.logits[0].cpu().numpy(), glance.lens(SIDE).focal)
            mask = instance.mask if logits is None else _painted(logits, glance, instance.mask, lens)
            refined[place] = replace(
                instance, mask=mask, extra={**instance.extra, AGREEMENT: round(agreement, 3)}
            )
    return tuple(refined)


def _rim(mask: Mask, lens: AnyLens) -> np.ndarray:
    """The directions (N, 3) of the top and the foot of each of a mask's columns."""
    if not mask.area:
        return np.zeros((0, 3))
    window, top, left = mask.window()
    columns = np.flatnonzero(window.any(axis=0))
    rows = np.concatenate(
        [window.argmax(axis=0)[columns], len(window) - window[::-1].argmax(axis=0)[columns]]
    )
    return lens.unproject(np.tile(columns, 2) + left + 0.5, rows + top)


def _close_ups(rims: Sequence[np.ndarray]) -> Iterator[tuple[Glance, list[int]]]:
    """Views, each with the places of the objects that it shows well. Those too wide for any are left out."""
    own = {place: glance for place, rim in enumerate(rims) if len(rim) and (glance := _framing(rim))}
    while own:
        first = max(own, key=lambda place: own[place].fov)
        glance = own[first]
        places = [place for place in own if place == first or _shows_well(glance, rims[place])]
        yield glance, places
        own = {place: view for place, view in own.items() if place not in places}


def _framing(rim: np.ndarray) -> Glance | None:
    yaw, pitch = np.degrees(angles((rim.min(axis=0) + rim.max(axis=0)) / 2)).tolist()
    right, ahead, up = (rim @ Glance(yaw, pitch).rotation).T
    half = np.arctan2(np.maximum(np.abs(right), np.abs(up)), ahead).max()
    if 2 * half > _WIDEST:
        return None
    return Glance(yaw, pitch, math.degrees(max(_NARROWEST, 2 * math.atan(_ROOM * math.tan(half)))))


def _shows_well(glance: Glance, rim: np.ndarray) -> bool:
    places = np.stack(glance.lens(1).project(rim @ glance.rotation))
    return bool((np.abs(places - 0.5) < 0.46).all() and np.ptp(places, axis=1).max() > _SMALLEST_SHARE)


def _seen(mask: Mask, lens: AnyLens, glance: Glance) -> np.ndarray:
    """A mask of the picture as a close-up shows it."""
    scale = min(1, _MOST_MASK_WIDTH / max(lens.width, lens.height))
    small = replace(lens, width=math.ceil(lens.width * scale), height=math.ceil(lens.height * scale))
    return glance.cut(mask.resized(small.height, small.width).bitmap() * np.uint8(255), small, SIDE) > 127


def _painted(logits: np.ndarray, glance: Glance, near: Mask, lens: AnyLens) -> Mask:
    """A close-up's logits as a mask of the picture, of which only the part around `near` is computed."""
    window, top, left = near.window()
    used_rows, used_columns = np.zeros(lens.height, bool), np.zeros(lens.width, bool)
    used_rows[top : top + len(window)] = True
    used_columns[left : left + window.shape[1]] = window.any(axis=0)
    rows, columns = window_around(used_rows, used_columns, wraps(lens), 2 + math.isqrt(near.area) // 4)
    columns = columns[: lens.width].astype(np.float32)
    rays = lens.unproject(columns + 0.5, np.arange(rows.start, rows.stop, dtype=np.float32)[:, None] + 0.5)
    x, y = (
        np.nan_to_num(v, nan=-1).astype(np.float32)
        for v in glance.lens(1).project(rays @ glance.rotation.astype(np.float32))
    )
    inside = (sample(logits, x.clip(0, 1), y.clip(0, 1)) > 0) & (
        np.maximum(np.abs(x - 0.5), np.abs(y - 0.5)) < 0.5
    )
    return (
        Mask.of_window(inside, int(rows.start), int(columns[0]), lens.height, lens.width)
        if inside.any()
        else near
    )
