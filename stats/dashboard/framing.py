"""Both sides as square views of one angle and one size, so that framing does not pass for a gap."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import cv2
import numpy as np

from ...core.coverage import AnyLens, PartialLens, wraps
from ...core.dataset import Picture
from ...core.footage import Frame, lens_of_picture
from ...core.reproject import reproject, shrink
from ...core.sphere import CUBE_FACES, Lens

WHOLE = -1
"""In place of a cube face's number: the view is the middle of a perspective picture."""

_SIDE_STEP = 16  # Sizes are rounded down, so that similar batches share the real set's cached views.
_MASK_SAMPLES = 96  # Along a view's side


@dataclass(frozen=True)
class Framing:
    """Every view is `side` pixels and `degrees` across. `photo_degrees` spans a photograph's long side."""

    side: int
    degrees: float
    photo_degrees: float

    def lens(self, side: int) -> Lens:
        return Lens.face(side, math.radians(self.degrees))


def choose_framing(sides: Sequence[Sequence[AnyLens]], resolution: int, photo_degrees: float) -> Framing:
    """The widest and sharpest view that three in four of each side's pictures can fill."""

    def most(values: Iterable[float]) -> float:
        return float(np.quantile(list(values), 0.25, method="lower"))

    known = [[_with_angle(lens, photo_degrees) for lens in lenses] for lenses in sides]
    angle = min(most(map(_widest_square, lenses)) for lenses in known)
    pixels = min(most(_pixels_across(lens, angle) for lens in lenses) for lenses in known)
    side = max(2, int(pixels + 0.5) // _SIDE_STEP) * _SIDE_STEP
    return Framing(min(side, resolution), math.floor(math.degrees(angle) + 1e-6), photo_degrees)


def is_photograph(lens: AnyLens) -> bool:
    """Whether a picture's angle is unknown. A square one is taken for a cube face."""
    return lens.projection == "perspective" and abs(lens.width / lens.height - 1) > 0.02


def cut_views(frame: Frame, framing: Framing) -> dict[int, np.ndarray]:
    """uint8 RGB views (side, side, 3) by cube face. A cropped panorama gives the faces that it fills."""
    lens = _with_angle(frame.lens, framing.photo_degrees)
    if lens.projection == "perspective":
        across = min(round(_pixels_across(lens, math.radians(framing.degrees))), lens.width, lens.height)
        top, left = (lens.height - across) // 2, (lens.width - across) // 2
        return {WHOLE: resized(frame.pixels[top : top + across, left : left + across], framing.side)}
    # Cut at twice the size and averaged down, a face is as sharp as a perspective picture that was shrunk.
    fine = framing.lens(2 * framing.side)
    pixels = shrink(frame.pixels, lens.focal, fine.focal)
    source = replace(lens, width=pixels.shape[1], height=pixels.shape[0])
    return {
        face: resized(reproject(pixels, source, fine, turn), framing.side)
        for face, turn in enumerate(CUBE_FACES)
        if (_sampled_pixels(lens, framing, face) >= 0).mean() > 0.995
    }


def resized(square: np.ndarray, side: int) -> np.ndarray:
    how = cv2.INTER_AREA if len(square) >= side else cv2.INTER_CUBIC
    return cv2.resize(square, (side, side), interpolation=how)


def class_areas(picture: Picture, faces: Sequence[int], framing: Framing) -> dict[str, np.ndarray]:
    """The share of each view that each class covers, read from the runs without decoding a mask."""
    lens = _with_angle(lens_of_picture(picture), framing.photo_degrees)
    samples = np.stack([_sampled_pixels(lens, framing, face) for face in faces])
    covered: dict[str, np.ndarray] = {}
    for instance in picture.instances:
        inside = np.searchsorted(instance.mask.runs().cumsum(), samples, side="right") % 2 == 1
        covered[instance.class_name] = covered.get(instance.class_name, False) | inside
    return {name: inside.mean(axis=1) for name, inside in covered.items()}


def _with_angle(lens: AnyLens, photo_degrees: float) -> AnyLens:
    if not is_photograph(lens):
        return lens
    half_width = math.tan(math.radians(photo_degrees) / 2) * lens.width / max(lens.width, lens.height)
    return Lens("perspective", lens.width, lens.height, 2 * math.atan(half_width))


def _widest_square(lens: AnyLens) -> float:
    if isinstance(lens, PartialLens):
        top, height = lens.coverage.top, lens.coverage.height
        # A band that misses the horizon has no level view at any angle, and must not narrow the others.
        return float(np.clip(math.tau * min(0.5 - top, top + height - 0.5), math.pi / 6, math.pi / 2))
    if is_photograph(lens):
        return min(math.pi / 2, 2 * math.atan(min(lens.width, lens.height) / 2 / lens.focal))
    return math.pi / 2


def _pixels_across(lens: AnyLens, angle: float) -> float:
    return lens.focal * (2 * math.tan(angle / 2) if lens.projection == "perspective" else angle)


@lru_cache(maxsize=64)
def _sampled_pixels(lens: AnyLens, framing: Framing, face: int) -> np.ndarray:
    """Where a grid over a view falls in the picture, counted down the columns; -1 off a panorama's crop."""
    turn = np.eye(3) if face == WHOLE else CUBE_FACES[face]
    x, y = lens.project(framing.lens(_MASK_SAMPLES).rays().reshape(-1, 3) @ turn.T)
    seen = (y >= 0) & (y <= lens.height) & (wraps(lens) | ((x >= 0) & (x <= lens.width)))
    column, row = np.clip(x, 0, lens.width - 1).astype(int), np.clip(y, 0, lens.height - 1).astype(int)
    return np.where(seen, column * lens.height + row, -1)
