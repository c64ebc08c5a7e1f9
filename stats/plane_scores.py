"""The published score for maps of planes: IoU averaged over an image's objects, and then over images."""

from collections.abc import Iterable

import numpy as np
from PIL import Image
from scipy.optimize import linear_sum_assignment

from ..core.dataset import Dataset, Picture
from ..core.errors import UserError
from ..core.files import inside


def object_iou(predicted: np.ndarray, true: np.ndarray) -> float | None:
    """The mean IoU of the true map's objects, or None if it has none. Each non-zero value is one object.

    Objects are matched one to one, whatever their values, and a missed one scores zero.
    """
    if predicted.shape != true.shape:
        raise ValueError(f"Maps of shapes {predicted.shape} and {true.shape} cannot be compared.")
    (guesses, rows), (objects, columns) = (
        np.unique(m.ravel(), return_inverse=True) for m in (predicted, true)
    )
    shared = np.bincount(rows * len(objects) + columns, minlength=len(guesses) * len(objects))
    shared = shared.reshape(len(guesses), len(objects))
    ious = shared / (shared.sum(axis=0) + shared.sum(axis=1, keepdims=True) - shared)
    ious = ious[guesses != 0][:, objects != 0]
    return float(ious[linear_sum_assignment(-ious)].sum() / ious.shape[1]) if ious.shape[1] else None


def mean_object_iou(pairs: Iterable[tuple[np.ndarray, np.ndarray]]) -> float:
    """The mean over the (predicted, true) maps that have a true object. With none at all, it is 0."""
    scores = [score for pair in pairs if (score := object_iou(*pair)) is not None]
    return sum(scores) / max(1, len(scores))


def true_plane_maps(dataset: Dataset, picture: Picture) -> tuple[np.ndarray, np.ndarray]:
    """A generated picture's horizontal planes and its vertical planes, numbered as in its `plane_list`."""
    if "planes" not in picture.extra:
        raise UserError(f"{dataset.folder} has no true planes. Generate it with --set labels.planes=true.")
    with Image.open(inside(dataset.folder, picture.extra["planes"]), formats=["PNG"]) as image:
        planes = np.asarray(image).astype(np.int32)
    is_wall = np.array([False, *(plane["kind"] == "wall" for plane in picture.extra["plane_list"])])[planes]
    return planes * ~is_wall, planes * is_wall
