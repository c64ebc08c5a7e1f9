"""The footage with its masks and their names drawn on: a video for a video, and images for images."""

from collections.abc import Iterable
from pathlib import Path, PurePosixPath

import numpy as np

from ..core.dataset import Picture
from ..core.images import read_image, write_image
from ..core.preview import labelled_tile
from ..core.video import write_video

LONGEST_SIDE = 1600
VIDEO, FOLDER = "overlay.mp4", "overlays"


def write_overlay_video(out: Path, pictures: Iterable[Picture], fps: float) -> None:
    write_video(out / VIDEO, (_drawn(out, picture) for picture in pictures), fps, crf=23)


def write_overlay_images(out: Path, pictures: Iterable[Picture]) -> None:
    for picture in pictures:
        name = PurePosixPath(picture.file_name).relative_to("images")
        # Added, not swapped, so that hall.png and hall.jpg each keep an overlay.
        ending = "" if name.suffix.lower() in (".jpg", ".jpeg") else ".jpg"
        write_image(out / FOLDER / f"{name}{ending}", _drawn(out, picture), quality=85)


def _drawn(out: Path, picture: Picture) -> np.ndarray:
    scale = min(1, LONGEST_SIDE / max(picture.width, picture.height))
    width, height = (max(2, round(side * scale)) for side in (picture.width, picture.height))
    return np.asarray(labelled_tile(read_image(out / picture.file_name), picture.instances, width, height))
