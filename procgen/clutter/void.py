"""The space between heads and the slab, and where in it something can run."""

from collections.abc import Iterator
from dataclasses import dataclass

from ..rooms import Rect, Room
from .kit import Kit, Xyz

POCKET = 0.25  # metres left open in front of an opening that reaches above the headroom


def before_openings(room: Room, depth: float) -> Iterator[tuple[Rect, float]]:
    """The strip of floor in front of each door and window, and the height of its head."""
    for face in room.faces:
        for hole in face.holes:
            yield Rect.under(face.frame, hole.x0, 0, hole.x1, depth), hole.y1


@dataclass(frozen=True)
class Void:
    """Places are given as (along, across, z), where `along` is the world's x, or its y if `turned`."""

    kit: Kit
    plan: Rect
    low: float
    top: float
    obstacles: tuple[tuple[Rect, float], ...]  # each with the height above which it can be passed
    turned: bool = False

    @classmethod
    def of(cls, room: Room, kit: Kit) -> "Void":
        """With `along` on the room's longer side."""
        pockets = [(front, head) for front, head in before_openings(room, POCKET) if head > room.headroom]
        obstacles = (*((shaft, room.height) for shaft in room.shafts), *pockets)
        void = cls(kit, room.clear.grown(-0.003), room.headroom, room.height - 0.002, obstacles)
        return void if room.clear.size[0] >= room.clear.size[1] else void.crosswise()

    @property
    def gap(self) -> float:
        return self.top - self.low

    def crosswise(self) -> "Void":
        def flipped(rect: Rect) -> Rect:
            return Rect(rect.y0, rect.x0, rect.y1, rect.x1)

        obstacles = tuple((flipped(rect), top) for rect, top in self.obstacles)
        return Void(self.kit, flipped(self.plan), self.low, self.top, obstacles, not self.turned)

    def at(self, along: float, across: float, z: float) -> Xyz:
        return (across, along, z) if self.turned else (along, across, z)

    def box(self, surface: str, along: float, across: float, z: float, size: Xyz) -> None:
        self.kit.box(surface, self.at(along, across, z), self.at(*size))

    def runs(self, across: float, width: float, bottom: float) -> Iterator[tuple[float, float]]:
        """The stretches, from wall to wall, that are free for something this wide and this low."""
        near, far, start = across - width / 2, across + width / 2, self.plan.x0
        if near < self.plan.y0 or far > self.plan.y1 or bottom < self.low - 1e-9:
            return
        blocks = sorted(r for r, top in self.obstacles if top > bottom and r.y0 < far and r.y1 > near)
        for stop, resume in [*((block.x0, block.x1) for block in blocks), (self.plan.x1, self.plan.x1)]:
            if min(stop, self.plan.x1) - start > 0.3:
                yield start, min(stop, self.plan.x1)
            start = max(start, resume)

    def member(self, surface: str, across: float, z: float, width: float, depth: float) -> None:
        """A straight member from wall to wall, broken wherever something is in its way."""
        for start, end in self.runs(across, width, z):
            self.box(surface, (start + end) / 2, across, z, (end - start, width, depth))

    def lines(self, pitch: float) -> list[float]:
        """Places across the room, `pitch` apart and centred."""
        count = int(self.plan.size[1] / pitch - 0.3)
        return [self.plan.centre[1] + (k - (count - 1) / 2) * pitch for k in range(count)]
