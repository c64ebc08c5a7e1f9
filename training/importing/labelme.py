"""LabelMe: one JSON file for each picture, which may hold the picture too."""

import base64
import math
import re
from pathlib import Path

import numpy as np

from ...core.classes import class_name
from ...core.dataset import Record, blamed_on
from ...core.images import MAX_PIXELS, read_image
from ...core.masks import Mask
from .labels import MEND, Export, LabelledImage, Notes, Shape, points_of, rectangle
from .source import Source, side_of

_CIRCLE = np.linspace(0, math.tau, 90, endpoint=False)


def is_labelme(content: Record) -> bool:
    return "shapes" in content and "imagePath" in content


def read_labelme(file: Path, content: Record, source: Source, notes: Notes) -> Export:
    side = side_of(source.parts(file)[:-1])
    with blamed_on(str(file), MEND):
        name = str(content["imagePath"])
        size = (
            (int(content["imageWidth"]), int(content["imageHeight"])) if content.get("imageWidth") else None
        )
        shapes = tuple(_shape(shape, size, source.scratch) for shape in content["shapes"])
        picture = _picture(file, name, content.get("imageData"), side, source, notes)
    image = LabelledImage(file, name, shapes, size, side, file=picture)
    return Export("LabelMe", tuple(shape.class_name for shape in shapes), (image,))


def _picture(
    file: Path, name: str, data: str | None, side: str | None, source: Source, notes: Notes
) -> Path | None:
    suffix = re.sub(r"^.*\.|\W", "", name)
    # Files are often renamed in pairs after labelling, which leaves `imagePath` behind.
    namesake = source.find_image(f"{file.stem}.{suffix}", file, side)
    if namesake and namesake.parent == file.parent:
        return namesake
    named = source.find_image(name, file, side) or namesake
    if not data or named == (file.parent / name.replace("\\", "/")).resolve():
        return named
    inner = source.scratch.joinpath("images", *source.parts(file)).with_suffix(f".{suffix}")
    inner.parent.mkdir(parents=True, exist_ok=True)
    inner.write_bytes(base64.b64decode(data))
    notes.add("Pictures taken from inside their label files", file.name)
    return inner


def _shape(shape: Record, size: tuple[int, int] | None, scratch: Path) -> Shape:
    name, group, points = class_name(shape["label"]), shape.get("group_id"), points_of(shape["points"])
    group = None if group is None else str(group)
    kind = (shape.get("shape_type") or "polygon").strip().lower()
    if kind in ("point", "points", "line", "linestrip"):
        return Shape(name)
    if kind == "mask":
        return Shape(name, mask=_painted(shape["mask"], points[0], size, scratch), group=group)
    if kind == "rectangle":
        points = rectangle(*points.min(axis=0), *np.ptp(points, axis=0))
    elif kind == "circle":
        radius = np.linalg.norm(points[1] - points[0])
        points = points[0] + radius * np.stack([np.cos(_CIRCLE), np.sin(_CIRCLE)], axis=1)
    elif kind not in ("polygon", "oriented_rectangle", "rotation"):
        raise ValueError(f"the shape_type '{kind}' is unknown")
    return Shape(name, (points,), group=group)


def _painted(encoded: str, corner: np.ndarray, size: tuple[int, int] | None, scratch: Path) -> Mask:
    """A mask shape is a PNG of its box, with the place of that box."""
    if size is None or not 0 < size[0] * size[1] <= MAX_PIXELS:
        raise ValueError("it has a mask, but no usable imageWidth and imageHeight")
    (width, height), (left, top) = size, corner.astype(int).tolist()
    (scratch / "mask.png").write_bytes(base64.b64decode(encoded))
    window = read_image(scratch / "mask.png").any(axis=2)
    window = window[max(-top, 0) : max(height - top, 0), max(-left, 0) : max(width - left, 0)]
    return Mask.of_window(window, max(top, 0), max(left, 0), height, width)
