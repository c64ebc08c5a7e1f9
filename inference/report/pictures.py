"""The pixels and outlines that go into the page."""

import math
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import quote

import cv2
import numpy as np

from ...core.dataset import Instance, Picture
from ...core.files import inside
from ...core.footage import lens_of_picture
from ...core.images import read_image
from ...core.masks import Mask
from ...core.overlay import draw_masks
from ...core.pages import data_uri
from ...core.reproject import reproject
from ...core.sphere import Lens, angles, direction, rotation
from .inventory import Item, View

GRID = 2000  # Outlines are in these parts of a picture's width and height.
MOST_CROPS = 1500
_CROP = 240, 180
_SPARES = 8  # pictures held in the page itself, for when it is sent on without its folder
_BROWSER_SUFFIXES = {".jpg", ".jpeg", ".png", ".webp", ".bmp"}


def frame_record(picture: Picture, found: list[tuple[Item | None, View]], plan: int | None) -> dict[str, Any]:
    """What the viewer needs of one picture. Large masks come first, so that small ones lie on top."""
    lens, masks = lens_of_picture(picture), []
    for item, view in sorted(found, key=lambda pair: -pair[1].width * pair[1].height):
        if item is not None:
            x, y = lens.project(direction(view.longitude, view.latitude))
            centre = [round(float(x) * GRID / lens.width), round(float(y) * GRID / lens.height)]
            masks.append({"object": item.number, "centre": centre, "rings": _outline(view.instance.mask)})
    part = picture.extra.get("coverage", {"left": 0, "top": 0, "width": 1, "height": 1})
    pose = picture.pose
    return {
        "name": picture.file_name,
        "src": "./" + quote(picture.file_name, errors="surrogateescape"),
        "part": None if picture.projection == "perspective" else part,
        "sequence": picture.sequence,
        "time": picture.time,
        "plan": plan,
        "camera": pose and [*pose.position[:2], round(float(angles(pose.matrix[:, 1])[0]), 3)],
        "masks": masks,
    }


def _outline(mask: Mask) -> list[list[int]]:
    """Closed rings as x, y, x, y and so on; holes are rings too."""
    window, top, left = mask.window()
    if not window.size:
        return []
    # A window is stored column by column, and transposing the points is cheaper than transposing it.
    rings = cv2.findContours(
        np.ascontiguousarray(window.T).view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE
    )[0]
    scale = GRID / np.maximum([mask.width - 1, mask.height - 1], 1)
    simple = (cv2.approxPolyDP(ring, max(0.8, mask.width / GRID), True)[:, 0, ::-1] for ring in rings)
    return [((ring + np.array([left, top])) * scale).round().astype(int).ravel().tolist() for ring in simple]


def embed(folder: Path, names: list[str], items: list[Item]) -> tuple[dict[int, str], dict[int, str]]:
    """Data URIs: the best crop by object, and some whole pictures by frame. Each file is decoded once."""
    wanted: dict[int, list[Item]] = {}
    for item in sorted(items, key=lambda item: -item.confidence)[:MOST_CROPS]:
        wanted.setdefault(item.best.frame, []).append(item)
    whole = set(np.linspace(0, len(names) - 1, min(len(names), _SPARES)).astype(int).tolist())
    whole |= {k for k, name in enumerate(names) if Path(name).suffix.lower() not in _BROWSER_SUFFIXES}
    crops, spares = {}, {}
    for frame in sorted(whole | set(wanted)):
        pixels = read_image(inside(folder, names[frame]))
        half = (
            cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
            if min(pixels.shape[:2]) > 1000
            else pixels
        )
        if frame in whole:
            spares[frame] = data_uri(half, 2048, quality=70)
        for item in wanted.get(frame, ()):
            near = max(item.best.width, item.best.height) > 0.4
            crops[item.number] = data_uri(_crop(half if near else pixels, item.best), quality=78)
    return crops, spares


def _crop(pixels: np.ndarray, view: View) -> np.ndarray:
    """The object, outlined, in dimmed surroundings. From a panorama it is cut as a camera would see it."""
    width, height = _CROP
    mask, source = view.instance.mask, lens_of_picture(view.picture)
    small = replace(source, width=pixels.shape[1], height=pixels.shape[0])
    bitmap = cv2.transpose(mask.bitmap().T.view(np.uint8))
    if view.picture.projection == "perspective":
        left, top, across, down = mask.box
        zoom = min(width / max(across, 8), height / max(down, 8)) / 1.3
        matrix = np.array(
            [
                [zoom, 0, width / 2 - zoom * (left + across / 2)],
                [0, zoom, height / 2 - zoom * (top + down / 2)],
            ]
        )
        scale = mask.width / small.width
        shrunk = np.array(matrix * [scale, scale, 1], float)
        smooth = cv2.blur(pixels, (max(1, round(1 / zoom / scale)),) * 2)
        crop = cv2.warpAffine(smooth, shrunk, _CROP, borderValue=(230, 232, 236))
        shape = cv2.warpAffine(bitmap, matrix, _CROP, flags=cv2.INTER_NEAREST)
    else:
        reach = max(math.tan(min(view.width, 1.9) / 2), math.tan(min(view.height, 1.9) / 2) * width / height)
        lens = Lens("perspective", width, height, 2 * math.atan(max(1.25 * reach, 0.14)))
        turn = rotation(view.longitude, view.latitude)
        crop, shape = (
            reproject(pixels, small, lens, turn),
            reproject(bitmap, source, lens, turn, nearest=True),
        )
    crop = np.where(shape[..., None], crop, crop // 3 * 2)
    return draw_masks(crop, [Instance(view.instance.class_name, Mask.of(shape))], opacity=0.08)
