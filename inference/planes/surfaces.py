"""What passes between the stages: which pixel shows which plane, and what is known of each plane."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from ..resizing import resized_labels

Kind = Literal["floor", "ceiling", "wall"]
"""Any horizontal plane under the camera is a floor, and any over it a ceiling."""

FARTHEST = 40.0  # camera heights; a foot beyond this is too near the horizon to be measured
MOST_PLANES = 255
LONGEST_SIDE = 2048
"""Planes are found and measured at no more than this many pixels across."""


@dataclass(frozen=True)
class Plane:
    """`distance` is from the camera, in camera heights. `normal` is a wall's x and y, facing the camera.

    Both are in the level frame: z is up, and y is the middle of the picture. They are None until known.
    """

    kind: Kind
    distance: float | None = None
    normal: tuple[float, float] | None = None

    @property
    def nearness(self) -> np.ndarray:
        """The vector whose product with a direction is one over the distance to the plane along it."""
        assert self.distance
        across = np.negative(self.normal or (0.0, 0.0))
        return np.array([*across, {"floor": -1, "ceiling": 1, "wall": 0}[self.kind]]) / self.distance

    def heights(self, directions: np.ndarray) -> np.ndarray:
        """How far over the camera each of the directions (N, 3) strikes the plane."""
        return directions[:, 2] / np.maximum(directions @ self.nearness, 1e-6)


@dataclass(frozen=True)
class PlaneMaps:
    numbers: np.ndarray  # uint8 (height, width): a key of `planes`, or 0 for none
    planes: Mapping[int, Plane]
    stated: bool = False  # Whether the planes' positions are to be kept, or are guesses to be bettered
    level: np.ndarray | None = None  # (3, 3) from the picture's frame to the level frame, where known
    camera_height: float | None = None  # metres, where known

    @property
    def horizontal(self) -> np.ndarray:
        return self.of_kind("floor", "ceiling")

    @property
    def vertical(self) -> np.ndarray:
        return self.of_kind("wall")

    def of_kind(self, *kinds: Kind) -> np.ndarray:
        """`numbers`, with 0 on every other kind of plane."""
        table = np.zeros(MOST_PLANES + 1, np.uint8)
        kept = [number for number, plane in self.planes.items() if plane.kind in kinds]
        table[kept] = kept
        return table[self.numbers]

    def name(self, number: int) -> str:
        return f"{self.planes[number].kind}_{number}"

    def largest(self, kind: Kind) -> int | None:
        areas = np.bincount(self.of_kind(kind).ravel())[1:]
        return int(areas.argmax()) + 1 if areas.any() else None

    def resized(self, height: int, width: int) -> "PlaneMaps":
        return replace(self, numbers=resized_labels(self.numbers, (height, width)))
