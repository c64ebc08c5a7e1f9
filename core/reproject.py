"""Pictures resampled from one lens to another, through maps that are computed once."""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from .coverage import AnyLens, wraps
from .sphere import Lens


@dataclass(frozen=True)
class _Maps:
    first: np.ndarray
    second: np.ndarray | None
    unseen: np.ndarray | None  # bool (height, width): where the source has nothing to give


def reproject(
    image: np.ndarray, source: AnyLens, target: AnyLens, rotation: np.ndarray, nearest: bool = False
) -> np.ndarray:
    """What `target` sees of an image taken through `source`, and zero where that shows nothing.

    `rotation` (3, 3) takes the target's directions to the source's. `nearest` is for masks and labels.
    """
    maps = _maps(source, target, np.asarray(rotation, float).tobytes(), nearest)
    pixels = image.view(np.uint8) if image.dtype == bool else image
    how = cv2.INTER_NEAREST if nearest else cv2.INTER_LINEAR
    seen = cv2.remap(pixels, maps.first, maps.second, how, borderMode=cv2.BORDER_WRAP)  # pyright: ignore
    if maps.unseen is not None:
        seen[maps.unseen] = 0
    return seen.view(image.dtype)


def cut_view(panorama: np.ndarray, lens: Lens, rotation: np.ndarray, nearest: bool = False) -> np.ndarray:
    """What a camera with this camera-to-panorama rotation sees. `shrink` a much sharper panorama first."""
    source = Lens("equirectangular", panorama.shape[1], panorama.shape[0])
    return reproject(panorama, source, lens, rotation, nearest)


def paint_back(
    view: np.ndarray, lens: Lens, rotation: np.ndarray, panorama: AnyLens, nearest: bool = False
) -> np.ndarray:
    """The reverse of `cut_view`: a view on an otherwise empty panorama."""
    return reproject(view, lens, panorama, np.transpose(rotation), nearest)


def shrink(image: np.ndarray, focal: float, view_focal: float) -> np.ndarray:
    """Average an image down by a whole factor, so that a coarser view of it does not alias.

    Both focal lengths are pixels per radian. Some detail is spared for the view's rim, which is finer.
    """
    factor = int(focal / (1.25 * view_focal))
    if factor < 2:
        return image
    size = max(1, image.shape[1] // factor), max(1, image.shape[0] // factor)
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA)


@lru_cache(maxsize=48)
def _maps(source: AnyLens, target: AnyLens, rotation: bytes, nearest: bool) -> _Maps:
    turn = np.frombuffer(rotation).reshape(3, 3).astype(np.float32)
    x, y = source.project(target.rays() @ turn.T)
    seen = (y >= 0) & (y <= source.height) & (wraps(source) | ((x >= 0) & (x <= source.width)))
    # OpenCV puts a pixel's centre on the whole number. Only longitude may wrap, so the rest is clamped.
    x = x - 0.5 if wraps(source) else np.clip(x - 0.5, 0, source.width - 1)
    y = np.clip(y - 0.5, 0, source.height - 1)
    x, y = (np.where(seen, values, 0).astype(np.float32) for values in (x, y))
    first, second = cv2.convertMaps(x, y, cv2.CV_16SC2, nninterpolation=nearest)
    return _Maps(first, None if nearest else second, None if seen.all() else ~seen)
