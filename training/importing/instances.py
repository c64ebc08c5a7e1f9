"""Shapes into masks: one instance for each object, however many pieces it was drawn in."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from pycocotools import mask as coco_mask

from ...core.dataset import Instance
from ...core.masks import Mask
from .labels import LabelledImage, Notes, Shape

_LONGEST_OUTLINE = 5_000_000  # Pixels. pycocotools takes memory in proportion.
_EDGE_SHARE = 0.002  # A hand stops this much of the width short of the edge.
_UPRIGHT = {5: np.transpose, 6: lambda m: np.rot90(m, -1), 7: lambda m: m[::-1, ::-1].T, 8: np.rot90}
"""The EXIF orientations that exchange width and height, and what each does to the stored pixels."""


def instances_of(
    image: LabelledImage,
    size: tuple[int, int],
    orientation: int,
    names: Mapping[str, str | None],
    notes: Notes,
) -> list[Instance]:
    """The masks on a picture of this upright `size`. Raises ValueError if they do not fit."""
    drawn = image.size or size
    turned = drawn != size and drawn == size[::-1] and orientation in _UPRIGHT
    if drawn != size and not turned:
        sizes = f"{size[0]}×{size[1]}, not {drawn[0]}×{drawn[1]}"
        if image.shapes:
            raise ValueError(f"the picture is {sizes} as it was when labelled")
        notes.add("Warning: wrong sizes corrected on images without masks", f"{image.name} is {sizes}")
    objects = defaultdict(list)
    for place, shape in enumerate(image.shapes):
        name = names[shape.class_name]
        if name is None:
            notes.add("Instances dropped by the mapping file", shape.class_name)
        elif (mask := _mask(shape, *drawn, image.relative)) is None:
            notes.add("Lines, points and shapes that cover no pixel, left out", f"{name} in {image.name}")
        else:
            if shape.is_box:
                notes.add("Boxes without an outline, filled as rectangles", f"{name} in {image.name}")
            mask = Mask.of(_UPRIGHT[orientation](mask.bitmap())) if turned else mask
            alone = shape.group is None and shape.track_id is None
            key = place if alone else (name, shape.group, shape.track_id)
            objects[key].append(Instance(name, mask, shape.track_id, shape.score))
    if turned and objects:
        notes.add("Images whose masks were turned upright with their EXIF rotation", image.name)
    for first, *_ in (pieces for pieces in objects.values() if len(pieces) > 1):
        notes.add("Objects joined from shapes of one group or track", f"{first.class_name} in {image.name}")
    return [_joined(pieces) for pieces in objects.values()]


def join_across_edge(instances: Sequence[Instance]) -> list[Instance]:
    """Labelling tools do not know that a panorama's edges meet, so an object there comes in two halves."""
    edges = [_edge_rows(instance.mask) for instance in instances]
    lefts = [k for k, (left, right) in enumerate(edges) if left and not right]
    rights = [k for k, (left, right) in enumerate(edges) if right and not left]
    kept = dict(enumerate(instances))
    for first in lefts:
        for second in rights:
            one, other = instances[first], instances[second]
            rows, other_rows = edges[first][0], edges[second][1]
            alike = (one.class_name, one.track_id) == (other.class_name, other.track_id)
            if alike and second in kept and len(rows & other_rows) > 0.6 * len(rows | other_rows):
                kept[first] = _joined([one, kept.pop(second)])
                break
    return list(kept.values())


def _edge_rows(mask: Mask) -> tuple[set[int], set[int]]:
    """The rows in which a mask reaches the picture's left edge, and its right."""
    window, top, left = mask.window()
    reach = max(1, round(_EDGE_SHARE * mask.width))
    strips = window[:, : max(reach - left, 0)], window[:, max(mask.width - reach - left, 0) :]
    near, far = (set((top + np.flatnonzero(strip.any(axis=1))).tolist()) for strip in strips)
    return near, far


def _joined(pieces: Sequence[Instance]) -> Instance:
    if len(pieces) == 1:
        return pieces[0]
    return replace(pieces[0], mask=Mask.of_coco(coco_mask.merge([piece.mask.coco() for piece in pieces])))


def _mask(shape: Shape, width: int, height: int, relative: bool) -> Mask | None:
    mask = shape.mask
    if mask and (mask.width, mask.height) != (width, height):
        raise ValueError(
            f"the picture is {width}×{height}, but one of its masks is {mask.width}×{mask.height}"
        )
    polygons = [
        points * (width, height) if relative else points for points in shape.polygons if len(points) > 2
    ]
    for points in polygons:
        if np.abs(points).max() > 10 * max(width, height):
            raise ValueError(f"a polygon of '{shape.class_name}' lies far outside the picture")
        if np.abs(np.diff(points, axis=0)).sum() > _LONGEST_OUTLINE:
            raise ValueError(f"a polygon's outline is over the limit of {_LONGEST_OUTLINE:,} pixels")
    if polygons:
        pieces = coco_mask.frPyObjects([points.ravel().tolist() for points in polygons], height, width)
        mask = Mask.of_coco(coco_mask.merge(pieces))
    return mask if mask and mask.area else None
