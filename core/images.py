"""The one reader and writer for still images."""

import os
import re
import shutil
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from PIL import ExifTags, Image, ImageOps

from .errors import UserError
from .files import atomic

IMAGE_SUFFIXES = {".jpg", ".jpeg", ".png", ".webp", ".tif", ".tiff", ".bmp"}
MAX_PIXELS = 150_000_000  # A 16K panorama has 134 million.
MAX_SIDE = 32_000  # OpenCV resamples nothing longer.

# Pillow is picked by content, not by suffix, and some of its other readers start outside programs.
_FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP")
_STRIP_ROWS = 32  # Few enough to stay in the processor's cache

# Pillow warns from 89 million pixels, which 360° cameras pass. MAX_PIXELS stands in for that warning.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


@dataclass(frozen=True)
class ImageHeader:
    """What a file says of itself before it is decoded. The size is the upright one."""

    width: int
    height: int
    xmp: bytes
    orientation: int  # EXIF's, where 1 says that the pixels are stored upright


def read_image(path: Path | str) -> np.ndarray:
    """An upright uint8 RGB array (height, width, 3). Alpha is dropped."""
    with _opened(path) as image:
        if _orientation(image) != 1:  # As `read_header` judges it, so that the two agree on the size.
            ImageOps.exif_transpose(image, in_place=True)
        if image.mode.startswith("I") or image.mode == "F":
            # Pillow's own conversion clips deep grey at 255, which turns the picture white.
            grey = np.asarray(image, np.float32) * (255 if image.mode == "F" else 1 / 257)
            return np.repeat(grey.round().clip(0, 255).astype(np.uint8)[..., None], 3, axis=2)
        # Handed over whole, the pixels would be copied three times, which takes as long as decoding them.
        pixels = np.empty((image.height, image.width, 3), np.uint8)
        for top in range(0, image.height, _STRIP_ROWS):
            strip = image.crop((0, top, image.width, min(top + _STRIP_ROWS, image.height)))
            if strip.mode != "RGB":
                strip = (strip.convert("RGBA") if strip.mode == "P" else strip).convert("RGB")
            pixels[top : top + _STRIP_ROWS] = strip
        return pixels


def read_header(path: Path | str) -> ImageHeader:
    with _opened(path) as image:
        (width, height), orientation = image.size, _orientation(image)
        # Pillow gives a TIFF's size upright already.
        if image.format != "TIFF" and orientation in (5, 6, 7, 8):
            width, height = height, width
        xmp = image.info.get("xmp")
        return ImageHeader(width, height, xmp if isinstance(xmp, bytes) else b"", orientation)


def image_size(path: Path | str) -> tuple[int, int]:
    """The width and height that `read_image` would give, from the header alone."""
    header = read_header(path)
    return header.width, header.height


def write_image(path: Path | str, pixels: np.ndarray, quality: int = 92) -> None:
    """Write uint8 RGB or grey, or uint16 grey, atomically, in the format that the suffix names."""
    path = Path(path)
    if path.suffix.lower() not in IMAGE_SUFFIXES:
        raise UserError(f"{path} is not the name of an image. End it with .png or .jpg.")
    path.parent.mkdir(parents=True, exist_ok=True)
    # Pillow refuses a quality for a TIFF, and the other lossless formats ignore it.
    options: dict[str, Any] = {} if path.suffix.lower() in (".tif", ".tiff") else {"quality": quality}
    with atomic(path) as scratch:
        Image.fromarray(pixels).save(scratch, **options)


def copy_upright(source: Path, target: Path) -> None:
    """Copy an image as it is, unless a tag turns it: other tools ignore the tag and would misplace masks."""
    if read_header(source).orientation != 1:
        write_image(target, read_image(source), quality=95)
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    with atomic(target) as scratch:
        shutil.copyfile(source, scratch)


def list_files(folder: Path, skip: Callable[[Path], bool] = lambda subfolder: False) -> list[Path]:
    """The files in and below a folder, with frame2 before frame10. Hidden files and folders are left out."""
    found = []
    for parent, subfolders, names in os.walk(folder):
        subfolders[:] = [name for name in subfolders if name[0] != "." and not skip(Path(parent, name))]
        found += [Path(parent, name) for name in names if name[0] != "."]
    return sorted(found, key=_natural_order)


def list_images(folder: Path) -> list[Path]:
    return [path for path in list_files(folder) if path.suffix.lower() in IMAGE_SUFFIXES]


def _natural_order(path: Path) -> tuple[list[str | int], str]:
    parts = re.split(r"(\d+)", path.as_posix().casefold())
    return [int(part) if place % 2 else part for place, part in enumerate(parts)], path.as_posix()


def _orientation(image: Image.Image) -> int:
    # Asking a PNG for tags that it does not have makes Pillow decode all of it, looking for them at the end.
    if image.format == "PNG" and not {"exif", "Raw profile type exif", "xmp"} & image.info.keys():
        return 1
    tag = image.getexif().get(ExifTags.Base.Orientation)
    return int(tag) if tag and tag in range(1, 9) else 1


@contextmanager
def _opened(path: Path | str) -> Iterator[Image.Image]:
    too_large = (
        f"{path} is over the limit of {MAX_PIXELS // 10**6} megapixels and {MAX_SIDE} pixels a side. "
        "Save it at a smaller size."
    )
    try:
        with Image.open(path, formats=_FORMATS) as image:
            if image.width * image.height > MAX_PIXELS or max(image.size) > MAX_SIDE:
                raise UserError(too_large)
            yield image
    except Image.DecompressionBombError as error:
        raise UserError(too_large) from error
    except FileNotFoundError as error:
        raise UserError(f"{path} does not exist. Check the name.") from error
    except Image.UnidentifiedImageError as error:
        cause = "not a JPEG, PNG, WebP, TIFF or BMP image" if Path(path).stat().st_size else "empty"
        raise UserError(f"{path} is {cause}. Copy it again, or save it as JPEG or PNG.") from error
    except (OSError, SyntaxError, ValueError) as error:
        raise UserError(f"{path} cannot be read as an image ({error}). Replace or remove it.") from error
