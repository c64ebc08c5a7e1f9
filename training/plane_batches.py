"""Panoramas with true planes, kept on the training device and bent into new rooms batch by batch."""

import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ..core.dataset import Dataset, Picture
from ..core.images import read_image
from ..core.sphere import Lens, rotation
from ..inference.planes.network import INPUT, KINDS, OUTPUT
from ..stats.plane_scores import true_plane_maps

_STORED = Lens.panorama(768)
_MOST_PLANES = 32  # with "none"; a rendered panorama shows about ten
_LEAST_BEND = math.cos(math.radians(10))


class Batch(NamedTuple):
    """`image` is (batch, 3, height, width) of `INPUT`. The rest is (batch, height, width) of `OUTPUT`."""

    image: Tensor
    kind: Tensor  # Place in KINDS
    plane: Tensor  # A number for each plane, under `PLANE_NUMBERS`
    normal: Tensor
    distance: Tensor  # Logarithm, in camera heights


PLANE_NUMBERS = 2 * _MOST_PLANES


class PlaneBatches:
    """Rendered rooms are square. Shearing the floor plan, and folding it along a line through the camera,
    keeps planes plane while it gives corners of any angle, so that the network cannot learn to expect 90°.
    """

    def __init__(self, pictures: Sequence[tuple[Dataset, Picture]], device: torch.device, seed: int) -> None:
        self.device, self.chance = device, np.random.default_rng(seed)
        self.turns = [picture.pose.matrix for _, picture in pictures if picture.pose]
        self.tables = [_table(picture) for _, picture in pictures]
        shape = (len(pictures), _STORED.height, _STORED.width, 4)
        self.stored = torch.empty(shape, dtype=torch.uint8, device=device)
        with ThreadPoolExecutor(8) as pool:
            for place, layers in enumerate(pool.map(lambda pair: _read(*pair), pictures)):
                self.stored[place] = torch.from_numpy(layers)
        self.rays = [self._tensor(lens.rays()) for lens in (INPUT, OUTPUT)]

    def draw(self, count: int) -> Batch:
        chosen = self.chance.integers(len(self.tables), size=count)
        parts = zip(*(self._bend(place) for place in chosen), strict=True)
        tilt, fold, sides, tables = (self._tensor(np.array(part)) for part in parts)
        layers = torch.stack([self.stored[int(place)] for place in chosen]).permute(0, 3, 1, 2).float()
        grid, _ = _look_up(self.rays[0], tilt, fold, sides)
        image = functional.grid_sample(layers[:, :3] / 255, grid, "bilinear", "border", False)
        grid, side = _look_up(self.rays[1], tilt, fold, sides)
        number = functional.grid_sample(layers[:, 3:], grid, "nearest", "border", False)[:, 0].long()
        rows = tables[torch.arange(count, device=self.device)[:, None, None], number + side * _MOST_PLANES]
        return Batch(
            _weathered(image), rows[..., 0].long(), rows[..., 1].long(), rows[..., 2:4], rows[..., 4]
        )

    def _tensor(self, values: np.ndarray) -> Tensor:
        return torch.tensor(values, dtype=torch.float32).to(self.device, non_blocking=True)

    def _bend(self, place: int) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """A new camera's tilt; the fold's normal, with the scale of heights above the camera; the matrix from
        each side of the fold to the stored camera; and each plane's kind, number, normal and distance.
        """
        chance = self.chance
        yaws = [rotation(yaw) for yaw in chance.uniform(0, math.tau, 3)]
        across, along = np.exp(chance.normal(0, 0.15) + chance.normal(0, 0.17, 2))
        stretch = yaws[0] @ np.diag([across * chance.choice([-1, 1]), along, 1]) @ yaws[1]
        kink = chance.uniform(0.2, 0.5) * (chance.random() < 0.25)
        lower = math.exp(chance.triangular(-0.5, 0, 0.25))
        sides = np.array([stretch @ [[1, 0, 0], [k, 1, 0], [0, 0, 1]] @ yaws[2] for k in (-kink, kink)])
        kind, normal, distance = np.split(self.tables[place], [1, 4], axis=1)
        normals = normal @ sides * [1, 1, 0] + normal * [0, 0, 1] * np.where(normal[:, 2:] < 0, lower, 1)
        lengths = np.linalg.norm(normals, axis=-1, keepdims=True)
        normals = normals / lengths
        own = np.arange(_MOST_PLANES)[:, None]
        bent = (normals[0] * normals[1]).sum(-1, keepdims=True) < _LEAST_BEND
        table = [
            np.hstack(
                [
                    kind,
                    own + side * bent * _MOST_PLANES,
                    normals[side, :, :2],
                    np.log(distance / lengths[side]),
                ]
            )
            for side in (0, 1)
        ]
        tilt = rotation(0, *chance.normal(0, 0.02, 2))
        return tilt, np.array([*yaws[2][0, :2], lower]), self.turns[place].T @ sides, np.vstack(table)


def _read(dataset: Dataset, picture: Picture) -> np.ndarray:
    """uint8 red, green, blue and the plane's number."""
    size = _STORED.width, _STORED.height
    numbers = np.maximum(*true_plane_maps(dataset, picture))
    numbers = np.where(numbers < _MOST_PLANES, numbers, 0).astype(np.uint8)
    colour = cv2.resize(read_image(dataset.path(picture)), size, interpolation=cv2.INTER_AREA)
    return np.dstack([colour, cv2.resize(numbers, size, interpolation=cv2.INTER_NEAREST_EXACT)])


def _table(picture: Picture) -> np.ndarray:
    """A row for each number in the map: kind, normal in the world, and distance in camera heights."""
    assert picture.pose
    table = np.tile([0.0, 0, 0, 1, 1], (_MOST_PLANES, 1))
    for row, plane in zip(table[1:], picture.extra["plane_list"], strict=False):
        distance = abs(np.dot(plane["normal"], picture.pose.position) - plane["offset"])
        row[:] = KINDS.index(plane["kind"]), *plane["normal"], max(distance, 0.05) / picture.pose.position[2]
    return table


def _look_up(rays: Tensor, tilt: Tensor, fold: Tensor, sides: Tensor) -> tuple[Tensor, Tensor]:
    """Where each ray of the bent room lies in the stored panorama, from -1 to 1, and its side of the fold."""
    level = torch.einsum("bij,hwj->bhwi", tilt, rays)
    fold = fold[:, None, None]
    side = (level[..., :2] * fold[..., :2]).sum(-1) > 0
    level[..., 2] *= torch.where(level[..., 2] > 0, fold[..., 2], 1)
    both = torch.einsum("bsij,bhwj->sbhwi", sides, level)
    x, y, z = torch.where(side[..., None], both[1], both[0]).unbind(-1)
    grid = torch.stack([torch.atan2(x, y) / math.pi, -2 / math.pi * torch.atan2(z, torch.hypot(x, y))], -1)
    return grid, side.long()


def _weathered(image: Tensor) -> Tensor:
    """Real walls are stained, painted and unevenly lit, and real cameras tone-map, blur and add noise."""
    count, size = len(image), image.shape[-2:]

    def normal(*shape: int) -> Tensor:
        return torch.randn(count, *shape, device=image.device)

    def sometimes(share: float) -> Tensor:
        return (1 - torch.rand(count, 1, 1, 1, device=image.device) / share).clamp(min=0)

    def clouds(channels: int, rows: int) -> Tensor:
        return functional.interpolate(normal(channels, rows, 3 * rows), size, mode="bilinear")

    grain = clouds(1, 10) + 0.6 * clouds(1, 30) + 0.4 * clouds(1, 90)
    paint = (8 * (grain - 0.7)).clamp(0, 1) * 0.6 * sometimes(0.3)
    image = torch.lerp(image, image.mean((2, 3), keepdim=True) * (0.7 * clouds(3, 5)).exp(), paint)
    image = image * (0.3 * sometimes(0.6) * clouds(1, 4) + 0.15 * sometimes(0.5) * grain).exp()
    grey = image.mean(1, keepdim=True)
    image = (grey + (image - grey) * (0.45 * normal(1, 1, 1)).exp()) * (0.07 * normal(3, 1, 1)).exp()
    image = (image * (0.2 * normal(1, 1, 1)).exp()).clamp(1e-4, 1) ** (0.25 * normal(1, 1, 1)).exp()
    blurred = functional.avg_pool2d(image, 3, 1, 1, count_include_pad=False)
    image = torch.lerp(image, blurred, (0.7 * normal(1, 1, 1)).clamp(-1.5, 1))
    return (image + 0.03 * sometimes(0.5) * normal(3, *size)).clamp(0, 1)
