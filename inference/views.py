"""The square views of a frame that a detector is shown."""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np

from ..core.coverage import AnyLens
from ..core.errors import UserError, suggest
from ..core.reproject import paint_back, reproject, shrink
from ..core.sphere import Lens, rotation


@dataclass(frozen=True)
class Glance:
    """A perspective view from the middle of a panorama. Angles are in degrees."""

    yaw: float
    pitch: float = 0.0
    fov: float = 90.0

    @property
    def rotation(self) -> np.ndarray:
        return rotation(math.radians(self.yaw), math.radians(self.pitch))

    def lens(self, size: int) -> Lens:
        return Lens.face(size, math.radians(self.fov))

    def focal(self, source: AnyLens, size: int) -> float:
        return self.lens(size).focal

    def cut(self, image: np.ndarray, source: AnyLens, size: int, nearest: bool = False) -> np.ndarray:
        return reproject(image, source, self.lens(size), self.rotation, nearest)

    def paint(self, mask: np.ndarray, source: AnyLens) -> np.ndarray:
        """A mask of the view, put back on the source's pixels by nearest neighbour."""
        return paint_back(mask, self.lens(len(mask)), self.rotation, source, nearest=True)

    def locate(self, source: AnyLens) -> tuple[np.ndarray, np.ndarray]:
        """Where each of the source's pixels lies in the view, from 0 to 1 inside it; NaN behind it."""
        return self.lens(1).project(source.rays() @ self.rotation.astype(np.float32))


@dataclass(frozen=True)
class Crop:
    """A rectangle of the picture as it is, in shares of its sides, squeezed into a square."""

    left: float = 0.0
    top: float = 0.0
    width: float = 1.0
    height: float = 1.0

    def focal(self, source: AnyLens, size: int) -> float:
        return source.focal * size / min(self.width * source.width, self.height * source.height)

    def cut(self, image: np.ndarray, source: AnyLens, size: int, nearest: bool = False) -> np.ndarray:
        how = cv2.INTER_NEAREST_EXACT if nearest else cv2.INTER_AREA
        return cv2.resize(image[self._window(source)], (size, size), interpolation=how)

    def paint(self, mask: np.ndarray, source: AnyLens) -> np.ndarray:
        painted = np.zeros((source.height, source.width), mask.dtype)
        window = painted[self._window(source)]
        window[:] = cv2.resize(mask, window.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
        return painted

    def locate(self, source: AnyLens) -> tuple[np.ndarray, np.ndarray]:
        x, y = ((np.arange(side, dtype=np.float32) + 0.5) / side for side in (source.width, source.height))
        x, y = np.meshgrid((x - self.left) / self.width, (y - self.top) / self.height)
        return x, y

    def _window(self, source: AnyLens) -> tuple[slice, slice]:
        top, left = int(self.top * source.height), int(self.left * source.width)
        bottom, right = (self.top + self.height) * source.height, (self.left + self.width) * source.width
        return slice(top, math.ceil(bottom)), slice(left, math.ceil(right))


View = Glance | Crop


def ring(count: int, fov: float = 90.0, pitch: float = 0.0, first_yaw: float = 0.0) -> tuple[Glance, ...]:
    """Views evenly spaced around the vertical."""
    return tuple(Glance(first_yaw + 360 * step / count, pitch, fov) for step in range(count))


def cube(yaw: float = 0.0) -> tuple[Glance, ...]:
    """Front, right, back, left, up and down."""
    return *ring(4, first_yaw=yaw), Glance(yaw, 90), Glance(yaw, -90)


LAYOUTS: dict[str, tuple[View, ...]] = {
    "fast": ring(6),
    "thorough": (*ring(6, 105), *ring(10, 60, first_yaw=15), Glance(0, 90), Glance(0, -90)),
    "cube": cube(),
    "cubes": (*cube(0), *cube(30), *cube(60)),
    "panorama": (Crop(),),
}


def layout_views(layout: str, lens: AnyLens) -> tuple[View, ...]:
    """A layout's views of a panorama. An ordinary photograph is shown whole, and in squares if it is long."""
    if layout not in LAYOUTS:
        raise UserError(f"There is no layout of views called '{layout}'. {suggest(layout, LAYOUTS)}")
    if lens.projection == "equirectangular":
        return LAYOUTS[layout]
    share = min(lens.width, lens.height) / max(lens.width, lens.height)
    if share > 0.85 or layout == "panorama":
        return (Crop(),)
    starts = np.linspace(0, 1 - share, min(8, math.ceil(1.5 * (1 / share - 1)) + 1)).tolist()
    wide = lens.width > lens.height
    return Crop(), *(Crop(left=s, width=share) if wide else Crop(top=s, height=share) for s in starts)


def cut_views(pixels: np.ndarray, lens: AnyLens, views: tuple[View, ...], size: int) -> np.ndarray:
    """The uint8 views (N, size, size, 3) of a frame that was taken through `lens`."""
    small = shrink(pixels, lens.focal, max(view.focal(lens, size) for view in views))
    source = replace(lens, width=small.shape[1], height=small.shape[0])
    return np.stack([view.cut(small, source, size) for view in views])
