"""The floor plan: a main room and its neighbours, a corridor, and a row of rooms across it."""

import itertools
import math

import numpy as np

from ..chance import Dice
from ..parts.stairs import TALLEST_STOREY
from ..rooms import Face, Rect, Room, RoomKind
from ..settings.declare import Span
from ..settings.schema import Settings
from ..shapes import placement
from .site import Boundary, NoRoom, Site

NARROWEST_ROOM = 2.5
SHAFT_DEPTH = 2.2

# Share of the floor's length that the main room takes, and the least depth that it needs.
_MAIN_ROOM = {
    "column_grid": (Span(0.65, 1.2), 8.0),
    "door_corridor": (Span(0.15, 0.5), NARROWEST_ROOM),
    "facade": (Span(0.1, 1.1), 3.2),
    "partitions": (Span(0.15, 0.6), 3.5),
    "elevator_lobby": (Span(0.15, 0.5), 4.5),
    "stairwell": (Span(0.3, 0.6), 4.8),
}

Cell = tuple[RoomKind, Rect]


def lay_out(settings: Settings, dice: Dice, scenario: str, stage: str, with_stairs: bool) -> Site:
    layout, rng = settings.layout, dice("layout")
    shell = Rect(0, 0, layout.length.sample(rng), layout.width.sample(rng))
    heights = layout.ceiling_height
    if with_stairs and heights.low <= TALLEST_STOREY:
        heights = Span(heights.low, min(heights.high, TALLEST_STOREY))
    height = heights.sample(rng)
    partition, outer = layout.partition_thickness.sample(rng), layout.outer_wall_thickness.sample(rng)
    raised = rng.uniform(1.3, 2.0)
    hall = rng.random() < layout.hall_share and not with_stairs
    hall &= scenario in ("column_grid", "facade", "empty_structure")
    if scenario == "empty_structure":
        shell = Rect(0, 0, *(max(4.5, side * rng.uniform(0.2, 1.1)) for side in shell.size))
        cells: list[Cell] = [("main", shell)]
    else:
        cells = _divide(shell, settings, scenario, partition, outer, rng)
    rooms = [
        _room(
            number, kind, cell, shell, partition, outer, height * (raised if hall and kind == "main" else 1)
        )
        for number, (kind, cell) in enumerate(cells)
    ]
    corridors = [room for room in rooms if room.kind == "corridor"]
    in_corridor = scenario == "door_corridor" and corridors and rng.random() < 0.75
    boundaries = [boundary for room in rooms for boundary in _boundaries(room, rooms, partition, outer)]
    focus = corridors[0] if in_corridor else rooms[0]
    return Site(settings, dice, scenario, stage, shell, rooms, [cell for _, cell in cells], boundaries, focus)


def _divide(
    shell: Rect, settings: Settings, scenario: str, partition: float, outer: float, rng: np.random.Generator
) -> list[Cell]:
    length, width = shell.size
    share, least_depth = _MAIN_ROOM[scenario]
    corridor = settings.layout.corridor_width.sample(rng) + partition
    walls = outer + partition / 2
    deepest = width - corridor - outer + partition / 2
    if deepest < NARROWEST_ROOM + walls:
        raise NoRoom(
            "a room and a corridor do not fit across the floor. Raise layout.width, or lower "
            "layout.corridor_width or the walls' thickness"
        )
    wanted = rng.uniform(0.55, 1.0) if scenario == "column_grid" else rng.uniform(0.25, 0.75)
    depth = max(least_depth + walls, wanted * deepest)
    has_far_row = deepest - depth >= NARROWEST_ROOM + partition
    depth = depth if has_far_row else deepest
    far = depth + corridor if has_far_row else width

    lifts = settings.circulation.lifts.count(rng)
    shaft = SHAFT_DEPTH + walls if scenario == "elevator_lobby" else 0
    least_side = NARROWEST_ROOM + walls
    main = max(share.sample(rng) * length, least_depth + walls)
    spare = max(length - main - shaft, least_side if scenario == "partitions" else 0)
    west = spare * rng.random()
    west = 0 if west < least_side else west
    east = spare - west
    if east < least_side:
        west, east = (spare if spare >= least_side else 0), 0
    start, end = west, length - east - shaft
    if end - start < NARROWEST_ROOM + 2 * outer:
        raise NoRoom("the rooms do not fit along the floor. Raise layout.length")

    cells: list[Cell] = [("main", Rect(start, 0, end, depth)), ("corridor", Rect(0, depth, length, far))]
    if shaft:
        cells += _lift_core(Rect(end, 0, end + shaft, depth), lifts, settings, partition, outer)
    rows = [Rect(0, 0, start, depth), Rect(end + shaft, 0, length, depth), Rect(0, far, length, width)]
    for row in (row for row in rows if row.area > 1e-6):
        cells.extend(("room", cell) for cell in _row(row, settings.layout.room_length, least_side, rng))
    return cells


def _row(row: Rect, lengths: Span, least: float, rng: np.random.Generator) -> list[Rect]:
    cuts = [row.x0]
    while (cut := cuts[-1] + max(lengths.sample(rng), least)) < row.x1 - least:
        cuts.append(cut)
    return [Rect(left, row.y0, right, row.y1) for left, right in itertools.pairwise([*cuts, row.x1])]


def _lift_core(core: Rect, lifts: int, settings: Settings, partition: float, outer: float) -> list[Cell]:
    """Shafts side by side, as many of `lifts` as fit, and a store room in what is left."""
    pitch = settings.circulation.lift_width.high + 0.6 + partition
    lifts = min(lifts, int((core.y1 - outer) / pitch))
    if lifts < settings.circulation.lifts.low:
        raise NoRoom("the lifts do not fit in the lobby. Raise layout.width, or lower circulation.lifts")
    rest = core.y1 - outer - lifts * pitch
    pitch += rest / lifts if rest < NARROWEST_ROOM else 0
    cuts = [0, *(outer + pitch * k for k in range(1, lifts)), core.y1 - rest * (rest >= NARROWEST_ROOM)]
    cells: list[Cell] = [("shaft", Rect(core.x0, a, core.x1, b)) for a, b in itertools.pairwise(cuts)]
    return [*cells, ("room", Rect(core.x0, cuts[-1], core.x1, core.y1))] if rest >= NARROWEST_ROOM else cells


def _room(
    number: int, kind: RoomKind, cell: Rect, shell: Rect, partition: float, outer: float, height: float
) -> Room:
    outside = [math.isclose(edge, limit, abs_tol=1e-6) for edge, limit in zip(cell, shell, strict=True)]
    west, south, east, north = (outer if exposed else partition / 2 for exposed in outside)
    clear = Rect(cell.x0 + west, cell.y0 + south, cell.x1 - east, cell.y1 - north)
    corners = [(clear.x0, clear.y0), (clear.x1, clear.y0), (clear.x1, clear.y1), (clear.x0, clear.y1)]
    faces = tuple(
        Face(placement(x, y, turn=side * math.pi / 2), clear.size[side % 2], outside[(side + 1) % 4])
        for side, (x, y) in enumerate(corners)
    )
    return Room(number, kind, clear, height, min(height - 0.15, max(2.35, 0.72 * height)), faces)


def _boundaries(room: Room, rooms: list[Room], partition: float, outer: float) -> list[Boundary]:
    found = []
    for side, face in enumerate(room.faces):
        if face.outer:
            found.append(Boundary(room, face, 0, face.length, outer))
            continue
        for other in rooms:
            back = other.faces[(side + 2) % 4]
            along, across = (back.frame[:2, 3] - face.frame[:2, 3]) @ face.frame[:2, :2]
            start, end = max(0, along - back.length), min(face.length, along)
            if abs(across + partition) < 1e-6 and end - start > 0.5:
                found.append(Boundary(room, face, start, end, partition, other, back))
    return found
