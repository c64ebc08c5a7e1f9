"""The published stitch (ETH Zürich with Hilti, 2026), kept as the baseline for every claim of doing better.

Each face's masks are painted back by nearest neighbour. Fragments whose dilated masks touch are merged
whatever their class, and the class is a vote weighted by score × area on the face.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from pycocotools import mask as rle
from scipy.sparse.csgraph import connected_components

from ...core.coverage import AnyLens, wraps
from ...core.dataset import Instance
from ...core.masks import Mask
from ..detector import Detections
from ..views import View


@dataclass(frozen=True)
class Fragment:
    """One face's detection on the panorama."""

    face: int
    class_name: str
    score: float
    face_area: int
    mask: Mask
    dilated: Mask

    @classmethod
    def of(
        cls, face: int, class_name: str, score: float, on_face: np.ndarray, painted: np.ndarray, wrap: bool
    ) -> "Fragment":
        """From a detection's uint8 mask on its face, and the same mask painted onto the panorama."""
        height, width = painted.shape
        reach = max(1, round(width / 1000))
        left, top, across, down = cv2.boundingRect(painted)
        rows = slice(max(0, top - reach), top + down + reach)
        columns = slice(max(0, left - reach), left + across + reach)
        if wrap and (left < reach or left + across + reach > width):
            columns = slice(0, width)
        window = painted[rows, columns]
        mode = "wrap" if wrap and window.shape[1] == width else "constant"
        padded = np.pad(window, ((0, 0), (reach, reach)), mode)
        dilated = cv2.dilate(padded, np.ones((2 * reach + 1,) * 2, np.uint8))[:, reach:-reach]
        mask, wider = (Mask.of_window(w, rows.start, columns.start, height, width) for w in (window, dilated))
        return cls(face, class_name, score, int(np.count_nonzero(on_face)), mask, wider)


def stitch(
    detections: Sequence[Detections],
    views: tuple[View, ...],
    lens: AnyLens,
    classes: Sequence[str],
    threshold: float,
    size: int,
) -> tuple[Instance, ...]:
    """The objects in faces of `size` pixels whose detections score `threshold` or more."""
    fragments = []
    for face, (seen, view) in enumerate(zip(detections, views, strict=True)):
        for class_scores, logits in zip(seen.class_scores, seen.mask_logits, strict=True):
            if (score := float(class_scores.max())) >= threshold:
                on_face = (cv2.resize(logits, (size, size)) > 0).astype(np.uint8)
                name, painted = classes[int(class_scores.argmax())], view.paint(on_face, lens)
                if painted.any():
                    fragments.append(Fragment.of(face, name, score, on_face, painted, wraps(lens)))
    return merge_touching(fragments)


def merge_touching(fragments: Sequence[Fragment]) -> tuple[Instance, ...]:
    """Only fragments of different faces are joined, which is the reading that serves the method best."""
    if not fragments:
        return ()
    dilated = [fragment.dilated.coco() for fragment in fragments]
    faces = np.array([fragment.face for fragment in fragments])
    touch = (np.asarray(rle.iou(dilated, dilated, [0] * len(dilated))) > 0) & (faces[:, None] != faces)
    count, labels = connected_components(touch, directed=False)
    merged = (_merge([fragments[k] for k in np.flatnonzero(labels == label)]) for label in range(count))
    return tuple(sorted(merged, key=lambda instance: -(instance.score or 0)))


def _merge(fragments: list[Fragment]) -> Instance:
    votes: dict[str, float] = defaultdict(float)
    for fragment in fragments:
        votes[fragment.class_name] += fragment.score * fragment.face_area
    mask = Mask.of_coco(rle.merge([fragment.mask.coco() for fragment in fragments]))
    score = round(max(fragment.score for fragment in fragments), 4)
    return Instance(max(votes, key=votes.__getitem__), mask, score=score)
