"""A room, and the bookkeeping that keeps what stands in it apart and leaves a way through."""

import math
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from .shapes import placement

GANGWAY = 0.7  # metres kept clear around everything that stands, so that no room is ever cut in two
TRIES = 12

RoomKind = Literal["main", "room", "corridor", "shaft"]


class Rect(NamedTuple):
    x0: float
    y0: float
    x1: float
    y1: float

    @classmethod
    def under(cls, matrix: np.ndarray, left: float, back: float, right: float, front: float) -> "Rect":
        """The bounds in plan of a rectangle under a (4, 4) placement."""
        (a, b, _, x), (c, d, _, y) = matrix[:2].tolist()
        x += (a * (left + right) + b * (back + front)) / 2
        y += (c * (left + right) + d * (back + front)) / 2
        across = (abs(a) * (right - left) + abs(b) * (front - back)) / 2
        along = (abs(c) * (right - left) + abs(d) * (front - back)) / 2
        return cls(x - across, y - along, x + across, y + along)

    @property
    def size(self) -> tuple[float, float]:
        return self.x1 - self.x0, self.y1 - self.y0

    @property
    def area(self) -> float:
        return math.prod(self.size)

    @property
    def centre(self) -> tuple[float, float]:
        return (self.x0 + self.x1) / 2, (self.y0 + self.y1) / 2

    def grown(self, margin: float) -> "Rect":
        return Rect(self.x0 - margin, self.y0 - margin, self.x1 + margin, self.y1 + margin)

    def meets(self, other: "Rect") -> bool:
        """Whether the two share more than an edge."""
        slack = 1e-6
        across = self.x0 < other.x1 - slack and other.x0 < self.x1 - slack
        return across and self.y0 < other.y1 - slack and other.y0 < self.y1 - slack


@dataclass(eq=False)
class Face:
    """One wall as a room sees it. In `frame`, x runs along the wall from 0, and y points into the room."""

    frame: np.ndarray
    length: float
    outer: bool
    holes: list[Rect] = field(default_factory=list)  # openings, as (along, up) rectangles
    taken: list[Rect] = field(default_factory=list)  # openings with their trim, and all that is fixed here

    def at(self, along: float) -> np.ndarray:
        return self.frame @ placement(along)

    def is_blank(self, patch: Rect) -> bool:
        return patch.x0 >= 0 and patch.x1 <= self.length and not any(map(patch.meets, self.taken))


@dataclass(eq=False)
class Room:
    """The placing methods return a (4, 4) placement and note it as taken, or None if there is no room."""

    number: int
    kind: RoomKind
    clear: Rect  # between the wall faces
    height: float
    headroom: float  # what hangs from the ceiling stays above this, clear of heads and doors
    faces: tuple[Face, ...]  # south, east, north, west
    solids: list[Rect] = field(default_factory=list)  # footprints of all that stands
    shafts: list[Rect] = field(default_factory=list)  # what runs through the ceiling: columns, stairs
    reserved: list[Rect] = field(default_factory=list)  # kept empty: door swings, cameras, sight lines

    def fits(self, footprint: Rect) -> bool:
        """Whether something can stand here with a gangway round it, on all sides but those at a wall."""
        west, south = footprint.x0 - self.clear.x0, footprint.y0 - self.clear.y0
        east, north = self.clear.x1 - footprint.x1, self.clear.y1 - footprint.y1
        if min(west, south, east, north) < -1e-6 or min(max(west, east), max(south, north)) < GANGWAY:
            return False
        return not any(map(footprint.grown(GANGWAY).meets, self.solids)) and not any(
            map(footprint.meets, self.reserved)
        )

    def stand(self, rng: np.random.Generator, width: float, depth: float) -> np.ndarray | None:
        """A place on the floor for something `width` (x) by `depth` (y), centred on its origin."""
        for across, along, spin, askew in rng.random((TRIES, 4)).tolist():
            x, y = self.clear.x0 + across * self.clear.size[0], self.clear.y0 + along * self.clear.size[1]
            turn = spin * math.tau if askew < 0.4 else int(spin * 4) * math.pi / 2 + (askew - 0.7) / 2
            spot = placement(x, y, turn=turn)
            footprint = Rect.under(spot, -width / 2, -depth / 2, width / 2, depth / 2)
            if self.fits(footprint):
                self.solids.append(footprint)
                return spot
        return None

    def lean(self, rng: np.random.Generator, width: float, depth: float, height: float) -> np.ndarray | None:
        """A place at the foot of a blank wall, for something centred in x, from y = 0 to `depth`."""
        return self._on_wall(rng, width, 0, height, depth)

    def hang(self, rng: np.random.Generator, width: float, bottom: float, top: float) -> np.ndarray | None:
        """A place on a blank wall for something shallow. The origin is at the wall's foot, as for `lean`."""
        return self._on_wall(rng, width, bottom, top, 0)

    def _on_wall(
        self, rng: np.random.Generator, width: float, bottom: float, top: float, depth: float
    ) -> np.ndarray | None:
        for side, share in rng.random((TRIES, 2)).tolist():
            face = self.faces[int(side * 4)]
            along = width / 2 + share * (face.length - width)
            patch = Rect(along - width / 2, bottom, along + width / 2, top)
            if top > self.height or not face.is_blank(patch):
                continue
            footprint = Rect.under(face.frame, patch.x0, 0, patch.x1, depth or 0.15)
            if self.fits(footprint) if depth else not any(map(footprint.meets, self.shafts)):
                face.taken.append(patch)
                self.solids += [footprint] * bool(depth)
                return face.at(along)
        return None
