"""A floor while it is being planned."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from ..chance import Dice
from ..plan import Element
from ..rooms import Face, Rect, Room
from ..settings.schema import Settings

SLAB = 0.25  # metres


class NoRoom(Exception):
    """This draw of the sizes does not fit together. The message says what, and which settings to change."""


@dataclass(frozen=True, eq=False)
class Boundary:
    """A stretch of wall, from `start` to `end` along a room's face. Outside, nothing lies behind it."""

    room: Room
    face: Face
    start: float
    end: float
    thickness: float
    behind: Room | None = None
    back: Face | None = None

    def from_behind(self, patch: Rect) -> Rect:
        """A patch of `face` in the coordinates of `back`."""
        assert self.back is not None
        shift = float((self.face.frame[:3, 3] - self.back.frame[:3, 3]) @ self.back.frame[:3, 0])
        return Rect(shift - patch.x1, patch.y0, shift - patch.x0, patch.y1)


@dataclass(frozen=True, eq=False)
class Opening:
    kind: Literal["doorway", "window", "lift"]
    boundary: Boundary
    hole: Rect  # along and up the boundary's face
    passable: bool = False

    @property
    def frame(self) -> np.ndarray:
        """At the foot of the wall, under the middle of the hole; the wall lies from y = 0 backwards."""
        return self.boundary.face.at(self.hole.centre[0])


@dataclass(frozen=True, eq=False)
class Landmark:
    """Where to look in a room to see a labelled part, and the side from which it shows, if it has one."""

    class_name: str
    room: Room
    point: np.ndarray  # (2,)
    facing: np.ndarray | None = None  # (2,) unit vector


@dataclass(eq=False)
class Site:
    """`focus` is the room that holds the scenario's content and the first camera."""

    settings: Settings
    dice: Dice
    scenario: str
    stage: str
    shell: Rect
    rooms: list[Room]
    cells: list[Rect]  # each room with its share of the walls; together they tile the shell
    boundaries: list[Boundary]
    focus: Room
    openings: list[Opening] = field(default_factory=list)
    elements: list[Element] = field(default_factory=list)
    landmarks: list[Landmark] = field(default_factory=list)
    stairwells: list[Rect] = field(default_factory=list)  # holes in the focus room's ceiling

    def add(self, element: Element, room: Room, point: np.ndarray, facing: np.ndarray | None = None) -> None:
        """Add a labelled part that is seen at `point` in `room`."""
        assert element.class_name is not None
        self.elements.append(element)
        self.landmarks.append(Landmark(element.class_name, room, point[:2], facing))
