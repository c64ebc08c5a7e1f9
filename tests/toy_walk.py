"""A walk through a hall of boxes, ray-cast in numpy, so that every pose and position is known exactly."""

import math
from dataclasses import dataclass

import numpy as np

from panosite.core.dataset import Instance, Picture
from panosite.core.masks import Mask
from panosite.core.sphere import Lens, Pose, rotation

HALL = np.array([[-4, -3, 0], [5, 11, 3.0]])
BOXES = [
    ("column", (-1.7, 1.8, 0), (-1.3, 2.2, 3)),
    ("column", (-1.7, 5.8, 0), (-1.3, 6.2, 3)),
    ("column", (2.8, 3.8, 0), (3.2, 4.2, 3)),
    ("door", (4.9, 0, 0), (5, 1, 2.15)),
    ("door", (4.9, 1.3, 0), (5, 2.3, 2.15)),
    ("door", (0, 10.9, 0), (1, 11, 2.15)),
    ("outer_window", (-4, 3, 1), (-3.95, 4.5, 2.2)),
    ("outer_window", (-4, 7.5, 1), (-3.95, 9, 2.2)),
]
# x, y and yaw in degrees, a second apart: straight on, two sharp turns, and back to the start.
STOPS = [(0, 0, 10), (0.1, 1.1, 0), (0, 2.3, -8), (0.1, 3.4, 5), (0.3, 4.5, 20), (1.3, 4.7, 110)]
STOPS += [(1.6, 3.7, 185), (1.5, 2.5, 180), (1.3, 1.4, 195), (0.8, 0.4, 215)]


@dataclass(frozen=True)
class Shot:
    pixels: np.ndarray
    picture: Picture


def shoot(x, y, yaw, time=0.0, height=1.7, lens=None):
    lens = lens or Lens.panorama(320)
    eye = np.array([x, y, height], np.float32)
    turn = rotation(math.radians(yaw), 0.06 * math.sin(2 * time + 1), 0.04 * math.cos(3 * time))
    rays = lens.rays() @ turn.T.astype(np.float32)
    inverse = np.moveaxis(1 / np.where(rays == 0, 1e-9, rays), -1, 0).copy()

    def crossings(corner):
        return (np.float32(corner) - eye)[:, None, None] * inverse

    distance = np.maximum(*map(crossings, HALL)).min(axis=0)
    ids = np.zeros(distance.shape, int)
    for number, (_, low, high) in enumerate(BOXES, 1):
        ends = crossings(low), crossings(high)
        enter, leave = np.minimum(*ends).max(axis=0), np.maximum(*ends).min(axis=0)
        hit = (enter > 0) & (enter < leave) & (enter < distance)
        distance[hit], ids[hit] = enter[hit], number
    # Every surface is a patchwork of blocks, each of its own grey.
    blocks = np.floor((eye + rays * distance[..., None]) / 0.37 + 0.23).astype(int) % 64
    greys = np.random.default_rng(0).integers(40, 220, (64, 64, 64), np.uint8)
    pixels = greys[blocks[..., 0], blocks[..., 1], blocks[..., 2]][..., None].repeat(3, axis=-1)
    instances = tuple(
        Instance(name, Mask.of(ids == k), k, 0.9, {"position": np.add(low, high) / 2})
        for k, (name, low, high) in enumerate(BOXES, 1)
        if (ids == k).sum() > 20
    )
    name = f"images/walk_{time:04.1f}.jpg"
    picture = Picture(
        name, lens.width, lens.height, lens.projection, instances, "walk", time, None, Pose.of(eye, turn)
    )
    return Shot(pixels, picture)


def walk(stops=STOPS, **camera):
    return [shoot(*stop, time=float(time), **camera) for time, stop in enumerate(stops)]
