"""Image files through the OpenImageIO that comes with Blender."""

import errno
import importlib
import os
import shutil
import tempfile
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np

from ...core.errors import UserError


def _library() -> Any:
    bpy = importlib.import_module("bpy")
    if hasattr(bpy.utils, "expose_bundled_modules"):  # Blender 4.2 and 4.3 have them on the path already.
        bpy.utils.expose_bundled_modules()
    try:
        return importlib.import_module("OpenImageIO")
    except ModuleNotFoundError as error:
        raise UserError(
            "This Blender lacks the OpenImageIO module. Use one from blender.org, or on Debian and Ubuntu "
            "install python3-openimageio."
        ) from error


def no_room() -> OSError:
    """For a temporary file that is cut short, for which Blender and OpenImageIO give no error number."""
    return OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), tempfile.gettempdir())


def read_layers(path: Path) -> dict[str, np.ndarray]:
    """Each pass of a temporary multilayer EXR as float32 (H, W, channels), by the pass's name."""
    file = _library().ImageInput.open(str(path))
    if file is None:
        raise no_room()
    layers, part = {}, 0
    with closing(file):
        while file.seek_subimage(part, 0):  # Blender 5 writes a part for each pass.
            pixels = file.read_image(part, 0, 0, file.spec().nchannels, "float")
            if pixels is None:
                raise no_room()
            channels: dict[str, dict[str, int]] = {}
            for number, name in enumerate(file.spec().channelnames):
                *_, layer, channel = name.split(".")
                channels.setdefault(layer, {})[channel] = number
            for layer, numbers in channels.items():
                first = min(numbers.values())
                layers[layer] = pixels[..., first : first + len(numbers)]
            part += 1
    return layers


def write_picture(path: Path, pixels: np.ndarray, jpeg_quality: int = 90) -> None:
    """A JPEG or PNG from uint8 or uint16 (H, W) or (H, W, 3).

    On a full disk OpenImageIO cuts a PNG short without failing, and for a JPEG it calls `exit`, in which
    Blender hangs. So it writes where the render's far larger EXR has just been, and Python makes the copy.
    """
    library = _library()
    pixels = np.ascontiguousarray(np.atleast_3d(pixels))
    spec = library.ImageSpec(pixels.shape[1], pixels.shape[0], pixels.shape[2], pixels.dtype.name)
    spec.attribute("compression", f"jpeg:{jpeg_quality}" if path.suffix == ".jpg" else "zip:2")
    with tempfile.TemporaryDirectory(prefix="panosite-") as folder:
        draft = str(Path(folder) / f"picture{path.suffix}")
        file = library.ImageOutput.create(draft)
        if not (file.open(draft, spec) and file.write_image(pixels) and file.close()) or file.geterror():
            raise no_room()
        path.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(draft, path)
