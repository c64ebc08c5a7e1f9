"""The one reader for still images."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from .errors import UserError

IMAGE_SUFFIXES = {".jpg", ".jpeg", ".png", ".webp", ".tif", ".tiff", ".bmp"}


def read_image(path: Path) -> np.ndarray:
    """An upright uint8 RGB array (height, width, 3)."""
    try:
        with Image.open(path) as image:
            return np.asarray(ImageOps.exif_transpose(image).convert("RGB"))
    except OSError as error:
        raise UserError(f"{path} cannot be read as an image ({error}). Replace or remove it.") from error
