"""Scores against boxes drawn on real panoramas, for which no masks exist.

A `boxes.json` holds `images`: by file name, each picture's `width`, `height` and `boxes`. A box has a `group`
and `box`, its left, top, right and bottom. Across the panorama's edge, right is less than left. What lies in
a box of the group `ignore` is neither right nor wrong.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from panosite.core.dataset import Picture, read_json
from panosite.core.masks import Mask

GROUPS = {
    "column": ("column", "wall_column"),
    "door": ("door", "dismounted_door"),
    "doorway": ("door_frame",),
    "window": ("inner_window", "outer_window"),
}
"""Boxes cannot tell these classes apart. The photographs show too few staircases and elevators to score."""


def score_boxes(pictures: Sequence[Picture], boxes_file: Path, threshold: float) -> dict[str, Any]:
    """AP50 by group, and the precision and recall of what scores `threshold` or more."""
    records = read_json(boxes_file)["images"]
    verdicts, true = defaultdict(list), Counter()
    for picture in pictures:
        record = records[PurePosixPath(picture.file_name).name]
        true.update(box["group"] for box in record["boxes"])
        for group in GROUPS:
            verdicts[group] += _verdicts(picture, record, group)
    ap50 = {group: _average_precision(verdicts[group], true[group]) for group in GROUPS}
    reported = [right for found in verdicts.values() for score, right in found if score >= threshold]
    return {
        **{group: round(value, 3) for group, value in ap50.items()},
        "mean": round(sum(ap50.values()) / len(ap50), 3),
        "precision": round(sum(reported) / max(len(reported), 1), 3),
        "recall": round(sum(reported) / sum(true[group] for group in GROUPS), 3),
    }


def _verdicts(picture: Picture, record: dict[str, Any], group: str) -> Iterator[tuple[float, bool]]:
    """Each prediction's score, best first, and whether it takes a true box."""
    free, ignored = _boxes(record, group), _boxes(record, "ignore")
    found = [i for i in picture.instances if i.class_name in GROUPS[group] and i.mask.area]
    for instance in sorted(found, key=lambda instance: -(instance.score or 0)):
        box = _box_around(instance.mask)
        shared = _shared_area(box, free)
        ious = shared / (_area(box) + _area(free) - shared)
        if ious.max(initial=0) >= 0.5:
            free = np.delete(free, ious.argmax(), axis=0)
            yield instance.score or 0, True
        elif _shared_area(box, ignored).max(initial=0) < _area(box) / 2:
            yield instance.score or 0, False


def _boxes(record: dict[str, Any], group: str) -> np.ndarray:
    """Boxes (N, 2, 2): two corners as shares of the picture. Across the edge, the second's x is over 1."""
    corners = np.reshape([box["box"] for box in record["boxes"] if box["group"] == group], (-1, 2, 2))
    corners = corners / (record["width"], record["height"])
    corners[:, 1, 0] += corners[:, 1, 0] < corners[:, 0, 0]
    return corners


def _box_around(mask: Mask) -> np.ndarray:
    """The box leaves out the longest stretch of empty columns, wherever around the panorama that is."""
    window, top, left = mask.window()
    columns = left + np.flatnonzero(window.any(axis=0))
    steps = np.diff(columns, prepend=columns[-1] - mask.width)
    start = columns[steps.argmax()]
    corners = [(start, top), (start + mask.width - steps.max() + 1, top + len(window))]
    return np.array(corners) / (mask.width, mask.height)


def _area(boxes: np.ndarray) -> np.ndarray:
    return (boxes[..., 1, :] - boxes[..., 0, :]).clip(0).prod(axis=-1)


def _shared_area(box: np.ndarray, others: np.ndarray) -> np.ndarray:
    turned = others + np.array([(-1, 0), (0, 0), (1, 0)])[:, None, None]
    corners = np.maximum(turned[..., 0, :], box[0]), np.minimum(turned[..., 1, :], box[1])
    return _area(np.stack(corners, axis=-2)).sum(axis=0)


def _average_precision(verdicts: list[tuple[float, bool]], true: int) -> float:
    """The area under the curve, with the best precision ahead at each recall."""
    right = np.array([verdict for _, verdict in sorted(verdicts, reverse=True)], bool)
    precision = right.cumsum() / np.arange(1, len(right) + 1)
    return float(sum(precision[rank:].max() for rank in np.flatnonzero(right)) / max(true, 1))
