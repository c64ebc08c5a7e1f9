"""Box rooms ray-cast in numpy, each with its own size, colours, light and joints, and labelled openings."""

import colorsys

import cv2
import numpy as np

from panosite.core.dataset import Instance, Picture, write_dataset
from panosite.core.images import write_image
from panosite.core.masks import Mask
from panosite.core.sphere import Lens, Pose, rotation

OPENINGS = {"door": (0.5, -1.5, 0.6), "outer_window": (0.8, -0.4, 0.8)}  # Half width, foot and head, in m
FACE, PANORAMA = Lens.face(224), Lens.panorama(448)


def paint_room(seed, lens=FACE, turn=None):
    """uint8 RGB pixels, and a bitmap for each class."""
    rng = np.random.default_rng(seed)
    heading = rotation(rng.uniform(-0.5, 0.5)) @ (np.eye(3) if turn is None else turn)
    rays = lens.rays() @ heading.T.astype(np.float32)
    high = np.float32([*rng.uniform(1.5, 4, 2), rng.uniform(1, 2)])
    low = np.float32([*rng.uniform(1.5, 4, 2), 1.5])
    reach = np.where(rays > 0, high, low) / np.maximum(np.abs(rays), 1e-6)
    axis, distance = reach.argmin(axis=2), reach.min(axis=2)
    x, y, z = np.moveaxis(rays * distance[..., None], 2, 0)
    wall, surface = axis < 2, np.where(axis < 2, 0, 1 + (z > 0))
    u, v = np.where(axis == 0, y, x), np.where(wall, z, y)

    def colour(saturations, values):
        return colorsys.hsv_to_rgb(rng.uniform(0.02, 0.2), rng.uniform(*saturations), rng.uniform(*values))

    paints = [
        colour((0.15, 0.4), (0.6, 0.85)),
        colour((0.2, 0.5), (0.4, 0.6)),
        colour((0.1, 0.3), (0.7, 0.9)),
    ]
    pixels = np.float32(paints)[surface]
    pitch = np.float32([rng.uniform(0.35, 0.6), rng.uniform(0.4, 0.8), rng.uniform(1.5, 2.5)])[surface]
    course = v / pitch * (1 + wall)
    joints = ((u / pitch + wall * np.floor(course) / 2) % 1 < 0.07) | (course % 1 < 0.09)
    pixels[joints] *= rng.uniform(0.55, 0.8)
    masks = {}
    for (name, (half, foot, head)), middle in zip(
        OPENINGS.items(), rng.permutation([-0.85, 0.85]), strict=True
    ):
        masks[name] = wall & (np.abs(u - middle) < half) & (v > foot) & (v < head)
        pixels[masks[name]] = (0.35, 0.25, 0.2) if name == "door" else (0.3, 0.45, 0.6)
    pixels *= ((1 - 0.1 * (axis == 0)) * rng.uniform(0.9, 1.1) * (1.05 - distance / 25))[..., None]
    return np.uint8(255 * cv2.GaussianBlur(pixels, (0, 0), 0.5).clip(0, 1)), masks


def write_rooms(folder, seeds, lens=FACE, fault=None, without=None, turns=(None,), posed=True, **info):
    """A dataset with a scene for each seed. `fault` alters its pixels, and class `without` gets no labels."""
    pictures = []
    for seed in seeds:
        for number, turn in enumerate(turns):
            pixels, masks = paint_room(seed, lens, turn)
            name = f"images/{seed}_{number}.jpg"
            write_image(folder / name, np.uint8(fault(pixels)) if fault else pixels)
            found = tuple(Instance(k, Mask.of(m)) for k, m in masks.items() if m.any() and k != without)
            pose = Pose.of((0, 0, 0), np.eye(3) if turn is None else turn) if posed else None
            pictures.append(
                Picture(name, lens.width, lens.height, lens.projection, found, str(seed), pose=pose)
            )
    write_dataset(folder, tuple(OPENINGS), pictures, "test", **info)
    return folder
