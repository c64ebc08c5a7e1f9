"""Training views: those that inference cuts, at a fresh yaw and shaken a little."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from ..core.coverage import AnyLens, wraps
from ..core.footage import lens_of_picture
from ..core.images import read_image
from ..core.reproject import reproject, shrink
from ..core.sphere import Lens, rotation
from ..inference.views import Crop, Glance, layout_views
from .corpus import Example
from .regions import Regions

_STEEP_SHARE = 0.04  # So that any layout may be used afterwards, some views look straight up or down.
_MAP_NODES = 56


@dataclass(frozen=True)
class Sample:
    image: np.ndarray  # uint8 (size, size, 3)
    masks: np.ndarray  # uint8 (objects, size, size), 0 or 1
    labels: np.ndarray  # int (objects,), places in the model's classes


@dataclass(frozen=True)
class Sheet:
    """A decoded picture, from which many views are cut."""

    pixels: np.ndarray
    lens: AnyLens
    regions: Regions
    labels: np.ndarray

    @classmethod
    def read(cls, example: Example, classes: Sequence[str], size: int) -> "Sheet":
        picture = example.picture
        lens = lens_of_picture(picture)
        regions = Regions.of([instance.mask for instance in picture.instances], picture.height, picture.width)
        finest = max(view.focal(lens, size) for view in layout_views("cube", lens))
        pixels = shrink(read_image(example.path), lens.focal, finest)
        height, width = pixels.shape[:2]
        if width != picture.width:
            numbers = cv2.resize(regions.numbers, (width, height), interpolation=cv2.INTER_NEAREST_EXACT)
            regions, lens = replace(regions, numbers=numbers), replace(lens, width=width, height=height)
        labels = np.array([classes.index(instance.class_name) for instance in picture.instances], int)
        return cls(pixels, lens, regions, labels)

    def aim(self, rarity: np.ndarray, chance: np.random.Generator) -> float | None:
        """A yaw from which one of the objects is in view, most often one of a rare class."""
        if not len(self.labels) or not wraps(self.lens):
            return None
        weights = rarity[self.labels]
        across = chance.choice(self.regions.across, p=weights / weights.sum())
        return 360 * (across - 0.5) + chance.uniform(-35, 35)

    def draw(
        self,
        layout: str,
        size: int,
        chance: np.random.Generator,
        shake: bool = True,
        yaw: float | None = None,
    ) -> Sample:
        """One of the layout's views, at any yaw by default. `shake` varies its zoom, pitch and roll."""
        views = layout_views(layout, self.lens)
        view = views[chance.integers(len(views))]
        if isinstance(view, Glance):
            view = replace(view, yaw=chance.uniform(0, 360) if yaw is None else yaw)
            return self.glance(
                *(_shaken_glance(view, size, chance) if shake else (view.lens(size), view.rotation))
            )
        turn = chance.integers(self.lens.width) if wraps(self.lens) else 0
        crop = _shaken_crop(view, chance) if shake else view
        pixels, numbers = (np.roll(image, turn, 1) for image in (self.pixels, self.regions.numbers))
        return self._sample(
            crop.cut(pixels, self.lens, size), crop.cut(numbers, self.lens, size, nearest=True)
        )

    def glance(self, lens: Lens, turn: np.ndarray) -> Sample:
        """What a camera with this camera-to-panorama rotation sees."""
        if not isinstance(self.lens, Lens):  # Part of the view may lie outside the picture.
            image = reproject(self.pixels, self.lens, lens, turn)
            return self._sample(image, reproject(self.regions.numbers, self.lens, lens, turn, nearest=True))
        maps = _maps(self.lens, lens, turn)
        image = cv2.remap(self.pixels, *maps, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)
        return self._sample(
            image, cv2.remap(self.regions.numbers, *maps, cv2.INTER_NEAREST, borderMode=cv2.BORDER_WRAP)
        )

    def _sample(self, image: np.ndarray, numbers: np.ndarray) -> Sample:
        shown, masks = self.regions.masks(numbers)
        return Sample(image, masks, self.labels[shown])


def _shaken_glance(view: Glance, size: int, chance: np.random.Generator) -> tuple[Lens, np.ndarray]:
    pitch = view.pitch + (chance.normal(0, 3) if chance.random() < 0.85 else chance.uniform(-30, 30))
    if chance.random() < _STEEP_SHARE:
        pitch = chance.choice([-90, 90])
    half_width = math.tan(math.radians(view.fov / 2)) * math.exp(chance.uniform(-0.55, 0.3))
    turn = rotation(math.radians(view.yaw), math.radians(pitch), math.radians(chance.normal(0, 2.5)))
    return Lens.face(size, 2 * math.atan(half_width)), turn


def _shaken_crop(view: Crop, chance: np.random.Generator) -> Crop:
    if chance.random() < 0.4:
        return view
    across, down = np.minimum(chance.uniform(0.6, 1) * chance.uniform(0.9, 1.1, 2), 1)
    left = view.left + chance.uniform(0, 1 - across) * view.width
    top = view.top + chance.uniform(0, 1 - down) * view.height
    return Crop(left, top, across * view.width, down * view.height)


def _maps(panorama: Lens, lens: Lens, turn: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """OpenCV's maps for one view, interpolated from a coarse grid."""
    step = max(lens.width // _MAP_NODES, 1)
    nodes = (np.arange(math.ceil(lens.width / step) + 2) - 0.5) * step
    inner = slice(step, step + lens.width)

    def at_every_pixel(grid: np.ndarray) -> np.ndarray:
        return cv2.resize(grid.astype(np.float32), None, fx=step, fy=step)[inner, inner]

    rays = lens.unproject(nodes[None], nodes[:, None]) @ turn.T
    x, y = panorama.project(rays)
    if np.abs(y / panorama.height - 0.5).max() > 0.4:
        # A pole bends the maps too sharply, but not the rays. numpy is quickest with each axis in one piece.
        axes = np.stack([at_every_pixel(rays[..., axis]) for axis in range(3)])
        x, y = panorama.project(np.moveaxis(axes, 0, -1))
        return x - 0.5, np.clip(y - 0.5, 0, panorama.height - 1)
    middle = x[len(x) // 2, len(x) // 2]
    x -= np.round((x - middle) / panorama.width) * panorama.width
    across, down = at_every_pixel(x - 0.5), at_every_pixel(y - 0.5)
    if not 0 < x.min() <= x.max() < panorama.width:  # OpenCV is slow to wrap around the edge by itself.
        across -= np.floor(across / panorama.width) * panorama.width
    return across, down
