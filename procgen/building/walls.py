"""Walls, floors and ceilings: boxes with the openings subtracted."""

from collections.abc import Iterable, Iterator

from ..chance import pick
from ..plan import Box, Element, Piece
from ..rooms import Rect, Room
from ..shapes import Shape, boxes, placement
from .site import SLAB, Site

UPPER_STOREY = 2.6  # metres of stairwell that show through the ceiling


def subtract(solid: Box, holes: Iterable[Box]) -> list[Box]:
    """Boxes that do not overlap and together fill what the holes leave of a solid."""
    left = [solid]
    for hole in holes:
        left = [part for box in left for part in _around(box, hole)]
    return left


def _around(box: Box, hole: Box) -> Iterator[Box]:
    if any(hole.low[axis] >= box.high[axis] or hole.high[axis] <= box.low[axis] for axis in range(3)):
        yield box
        return
    for axis in range(3):
        if hole.low[axis] > box.low[axis]:
            below, box = _split(box, axis, hole.low[axis])
            yield below
        if hole.high[axis] < box.high[axis]:
            box, above = _split(box, axis, hole.high[axis])
            yield above


def _split(box: Box, axis: int, at: float) -> tuple[Box, Box]:
    low, high = list(box.low), list(box.high)
    low[axis] = high[axis] = at
    return Box(box.low, (high[0], high[1], high[2])), Box((low[0], low[1], low[2]), box.high)


def _carved(solid: Box, holes: Iterable[Box]) -> Shape:
    parts = subtract(solid, holes)
    return boxes([part.low for part in parts], [part.high for part in parts])


def wall_surface(room: Room, outer: bool) -> str:
    return "shaft" if room.kind == "shaft" else f"{'outer_wall' if outer else 'wall'}#{room.number}"


def enclose(site: Site) -> list[Element]:
    """Each room's floor, ceiling and own half of its four walls."""
    finished = {"finishing": 0.6, "stripped": 0.4}.get(site.stage, 0.04)
    elements = []
    for room, cell in zip(site.rooms, site.cells, strict=True):
        rng = site.dice(f"walls {room.number}")
        dado = pick(rng, (0.5, 1.0, 1.2, 1.5, 2.0)) * (rng.random() < finished * 0.6)
        skirting = rng.uniform(0.06, 0.16) * (rng.random() < finished)
        elements += [_wall(room, cell, side, dado, skirting) for side in range(4)]
        elements += _slabs(room, cell, site.stairwells if room is site.focus else [])
    return elements


def _wall(room: Room, cell: Rect, side: int, dado: float, skirting: float) -> Element:
    face, clear = room.faces[side], room.clear
    thickness = (clear.y0 - cell.y0, cell.x1 - clear.x1, cell.y1 - clear.y1, clear.x0 - cell.x0)
    # The south and north walls run through the corners; the other two butt against them.
    before, after = (0, 0) if side % 2 else (thickness[side - 1], thickness[side + 1])
    holes = [Box((hole.x0, -9, hole.y0), (hole.x1, 9, hole.y1)) for hole in face.holes]
    courses = [(dado, room.height, wall_surface(room, face.outer)), (0, dado, f"dado#{room.number % 2}")]
    pieces = [
        Piece(_carved(Box((-before, -thickness[side], low), (face.length + after, 0, high)), holes), surface)
        for low, high, surface in courses
        if high > low
    ]
    if skirting:
        pieces.append(Piece(_carved(Box((0, 0, 0), (face.length, 0.012, skirting)), holes), "skirting"))
    return Element("wall", "wall", tuple(pieces), face.frame)


def _slabs(room: Room, cell: Rect, stairwells: list[Rect]) -> list[Element]:
    holes = [Box((well.x0, well.y0, -1), (well.x1, well.y1, SLAB + UPPER_STOREY)) for well in stairwells]
    floor = Piece(boxes((cell.x0, cell.y0, -SLAB), (cell.x1, cell.y1, 0)), f"floor#{room.number}")
    slab = Box((cell.x0, cell.y0, 0), (cell.x1, cell.y1, SLAB))
    soffit = [Piece(_carved(slab, holes), f"ceiling#{room.number}")]
    for well, hole in zip(stairwells, holes, strict=True):
        west, south, east, north = well.grown(0.2)
        storey = Box((west, south, SLAB), (east, north, hole.high[2] + 0.2))
        soffit.append(Piece(_carved(storey, [hole]), wall_surface(room, False)))
    return [
        Element("floor", "floor", (floor,)),
        Element("ceiling", "ceiling", tuple(soffit), placement(z=room.height)),
    ]
