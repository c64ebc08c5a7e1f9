"""What a 360° camera's file shows: the sphere, a crop of it, or something that must be exported first."""

import math
import re
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import ArrayLike

from .dataset import is_full_sphere
from .errors import UserError
from .sphere import Lens, Projection, rotation

_ROUNDING = 0.02  # How far a scaled picture's shape may be from that in its tags
_STRIP = 2.5  # Wider than any ordinary photograph or film, which end at 2.39:1.
_EXPORT = "Export it as a single 2:1 equirectangular picture"
_RAW_FILES = {
    ".insv": ("Insta360's raw dual fisheye", "Insta360 Studio"),
    ".insp": ("Insta360's raw dual fisheye", "Insta360 Studio"),
    ".360": ("GoPro's raw cube strips", "GoPro Player"),
    ".osv": ("DJI's raw dual fisheye", "DJI Studio"),
}


@dataclass(frozen=True)
class Coverage:
    """The part of a full panorama that a picture holds, as shares of its sides, and the camera's tilt."""

    left: float = 0.0
    top: float = 0.0
    width: float = 1.0
    height: float = 1.0
    pitch: float = 0.0
    roll: float = 0.0


@dataclass(frozen=True)
class PartialLens:
    """A cropped or tilted panorama's `Lens`. Its directions are level, whatever the tilt."""

    width: int
    height: int
    coverage: Coverage
    projection: Projection = "equirectangular"

    @property
    def focal(self) -> float:
        return self.width / self.coverage.width / math.tau

    def unproject(self, x: ArrayLike, y: ArrayLike) -> np.ndarray:
        part = self.coverage
        across = part.left + np.multiply(x, part.width / self.width)
        down = part.top + np.multiply(y, part.height / self.height)
        return Lens.panorama(1).unproject(2 * across, down) @ rotation(0, part.pitch, part.roll).T

    def project(self, directions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        part = self.coverage
        x, y = Lens.panorama(1).project(directions @ rotation(0, part.pitch, part.roll))
        return (x / 2 - part.left) % 1 / part.width * self.width, (y - part.top) / part.height * self.height

    def rays(self) -> np.ndarray:
        x, y = (np.arange(side, dtype=np.float32) + 0.5 for side in (self.width, self.height))
        return self.unproject(x[None, :], y[:, None]).astype(np.float32)


AnyLens = Lens | PartialLens


def lens_of(projection: Projection, width: int, height: int, coverage: Coverage | None = None) -> AnyLens:
    """The lens of a picture. An ordinary photograph is taken to span 90°."""
    return PartialLens(width, height, coverage) if coverage else Lens(projection, width, height)


def wraps(lens: AnyLens) -> bool:
    """Whether the picture's right edge meets its left."""
    return lens.coverage.width > 0.995 if isinstance(lens, PartialLens) else lens.projection != "perspective"


def strip_coverage(width: int, height: int) -> Coverage | None:
    """A phone's untagged panorama, as a full turn around the horizon; None for any other shape."""
    share = 2 * height / width
    return Coverage(top=(1 - share) / 2, height=share) if width / height >= _STRIP else None


def tagged_coverage(xmp: bytes, width: int, height: int) -> Coverage | None:
    """What a photo sphere's GPano tags say, or None without tags that fit the picture."""
    # Writers give each tag either as an attribute or as an element.
    found = re.findall(rb"GPano:(\w+)\s*(?:=\s*[\"']|>)\s*([-+]?\d+(?:\.\d+)?(?:[eE][-+]?\d\d?)?)", xmp)
    tags = {name.decode(): float(value) for name, value in found}
    tilt = [math.radians(tags.get(f"Pose{axis}Degrees", 0)) for axis in ("Pitch", "Roll")]
    full_width = tags.get("FullPanoWidthPixels")
    if not full_width:
        return Coverage(0, 0, 1, 1, *tilt) if tags and is_full_sphere(width, height) else None
    full_height = tags.get("FullPanoHeightPixels") or full_width / 2
    across = tags.get("CroppedAreaImageWidthPixels") or full_width
    down = tags.get("CroppedAreaImageHeightPixels") or full_height
    # An editor that scales the picture leaves the tags true. One that crops it does not.
    if abs(across / down * height / width - 1) > _ROUNDING or not 0 < across <= full_width:
        return None
    left, top = tags.get("CroppedAreaLeftPixels", 0), tags.get("CroppedAreaTopPixels", 0)
    return Coverage(left / full_width, top / full_height, across / full_width, down / full_height, *tilt)


def refuse_raw_file(path: Path) -> None:
    if path.suffix.lower() in _RAW_FILES:
        kind, program = _RAW_FILES[path.suffix.lower()]
        raise UserError(f"{path} is {kind}, not equirectangular. {_EXPORT} from {program}.")


def is_raw_file(path: Path) -> bool:
    return path.suffix.lower() in _RAW_FILES


def dual_fisheye_error(path: Path) -> UserError:
    return UserError(f"{path} is dual fisheye, not equirectangular. {_EXPORT} from the camera's own program.")


def stereo_error(path: Path) -> UserError:
    return UserError(f"{path} is stereo, with the two eyes stacked. {_EXPORT} (monoscopic, or one eye).")


def refuse_unstitched(path: Path, pixels: np.ndarray) -> None:
    """Refuse dual fisheye and stacked stereo by their look, since most such files carry no tag."""
    height, width = pixels.shape[:2]
    step = max(1, height // 256)
    grey = cv2.resize(pixels[::step, ::step], (128, 128), interpolation=cv2.INTER_AREA).mean(axis=2)
    if 1.7 < width / height < 2.1 and _has_two_discs(grey, width / height):
        raise dual_fisheye_error(path)
    over_under = 0.98 < width / height < 2.05 and _are_twins(grey[:64], grey[64:])
    if over_under or (width == 4 * height and _are_twins(grey[:, :64], grey[:, 64:])):
        raise stereo_error(path)


def _has_two_discs(grey: np.ndarray, aspect: float) -> bool:
    y, x = (np.mgrid[:128, :128] + 0.5) / 128
    # Some cameras put the discs at the top of a 16:9 frame, and others in the middle.
    for middle in (0.5, aspect / 4):
        radius = np.hypot(x % 0.5 * 4 - 1, (y - middle) * 4 / aspect)
        corners, rim = np.percentile(grey[radius > 1.1], 95), grey[(radius > 0.75) & (radius < 0.9)]
        if corners < 30 and np.percentile(rim, 25) > corners + 10:
            return True
    return False


def _are_twins(first: np.ndarray, second: np.ndarray) -> bool:
    """Whether two halves each look like a whole panorama, and like the same one."""
    if min(first.std(axis=0).mean(), first.std(axis=1).mean()) < 4:
        return False
    # Without the means of columns, which a photograph of a plain wall with a door shares between its halves.
    first, second = first - first.mean(axis=0), second - second.mean(axis=0)
    return bool(np.abs(first - second).mean() < 0.3 * np.abs(first).mean())
