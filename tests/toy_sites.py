"""Tiny datasets of flat shapes, which a network can learn in seconds: red doors and blue windows."""

from pathlib import Path

import numpy as np

from panosite.core.dataset import Instance, Picture, write_dataset
from panosite.core.images import write_image
from panosite.core.masks import Mask

COLOURS = {"door": (200, 40, 30), "window": (30, 80, 220)}


def toy_picture(number, size=64, panorama=False, empty=False):
    """The pixels and the instances. Door and window swap sides from one picture to the next."""
    width = 2 * size if panorama else size
    pixels = np.full((size, width, 3), 150 + 5 * (number % 8), np.uint8)
    instances = []
    for place, (name, colour) in enumerate({} if empty else COLOURS.items()):
        left = (0.08 + 0.5 * ((number + place) % 2)) * width
        top, bottom = (0.25, 0.85) if name == "door" else (0.2, 0.6)
        bitmap = np.zeros((size, width), bool)
        bitmap[int(top * size) : int(bottom * size), int(left) : int(left + 0.34 * size)] = True
        pixels[bitmap] = colour
        instances.append(Instance(name, Mask.of(bitmap)))
    return pixels, tuple(instances)


def toy_dataset(folder: Path, count, classes=tuple(COLOURS), **looks):
    pictures = []
    for number in range(count):
        pixels, instances = toy_picture(number, **looks)
        name = f"images/{folder.name}_{number}.png"
        write_image(folder / name, pixels)
        projection = "equirectangular" if looks.get("panorama") else "perspective"
        pictures.append(Picture(name, pixels.shape[1], pixels.shape[0], projection, instances))
    write_dataset(folder, classes, pictures, "test")
    return folder
