"""Building materials as they lie about: on pallets, in stacks and heaps, and leaning on walls."""

import math

import numpy as np

from ..chance import pick
from ..shapes import lathe, placement, sheet
from .kit import Kit, Rng, cards, corners, shade, spread
from .litter import lumps

BOARDS = ("plasterboard", "plasterboard", "plywood", "osb", "insulation")
PALLET_HEIGHT = 0.144
_SACK = lathe([(0, 0), (0.6, 0.05), (0.72, 0.5), (0.6, 0.95), (0, 1.05)], 4).moved(
    placement(turn=math.pi / 4)
)
_BUCKET = lathe([(0.8, 0), (0.97, 0.92), (1.04, 0.93), (1.04, 1), (0.94, 1), (0.85, 0.4), (0, 0.4)], 10)


def _pallet(kit: Kit, wood: str, z: float = 0, x: float = 0) -> None:
    for y in (-0.35, 0, 0.35):
        kit.box(wood, (x, y, z + 0.122), (1.2, 0.13, 0.022))
    for offset in (-0.55, 0, 0.55):
        kit.box(wood, (x + offset, 0, z), (0.1, 0.8, 0.122))


def pallet_stack(kit: Kit, rng: Rng, _height: float) -> None:
    wood = pick(rng, ("timber", "timber#1", "blue"))
    for level in range(rng.integers(3, 11)):
        _pallet(kit, wood, level * PALLET_HEIGHT, rng.uniform(-0.08, 0.08))


def masonry_pallet(kit: Kit, rng: Rng, _height: float) -> None:
    _pallet(kit, "timber")
    unit, course = pick(rng, (("brick", 0.12), ("block", 0.22), ("white", 0.2)))
    full = rng.uniform(0.25, 0.9)
    for x in (-0.435, -0.145, 0.145, 0.435):
        for y in (-0.19, 0.19):
            courses = max(1, round(full / course) - int(rng.random() ** 2 * 3))
            kit.box(unit, (x, y, PALLET_HEIGHT), (0.275, 0.365, courses * course), rng.uniform(-0.03, 0.03))
    if rng.random() < 0.35:
        kit.box(shade(rng, "foil", "tarp"), (0, 0, PALLET_HEIGHT), (1.19, 0.79, full * 0.55))


def sacks(kit: Kit, rng: Rng, _height: float) -> None:
    _pallet(kit, "timber")
    paper, count = shade(rng, "sack"), int(rng.integers(4, 19))
    for k, (slip, askew) in enumerate(rng.uniform(-0.04, 0.04, (count, 2)).tolist()):
        x, z = (k % 3 - 1) * 0.39 + slip, PALLET_HEIGHT + k // 3 * 0.125
        kit.put(paper, _SACK, (x, slip, z), (0.4, 0.7, 0.14), 3 * askew)


def board_stack(kit: Kit, rng: Rng, _height: float) -> None:
    """Sheets lying flat. They are wider and more numerous than door leaves would be."""
    length, board, z = rng.uniform(2, 2.6), shade(rng, *BOARDS), 0.09
    for x in spread(-0.4 * length, 0.4 * length, 0.8):
        kit.box("timber", (x, 0, 0), (0.09, 1.25, z))
    for thickness, slip, askew in rng.random((rng.integers(2, 8), 3)).tolist():
        kit.box(board, (slip * 0.12, 0, z), (length, 1.2, 0.02 + thickness * 0.12), (askew - 0.5) * 0.06)
        z += 0.02 + thickness * 0.12


def long_stock(kit: Kit, rng: Rng, _height: float) -> None:
    """A bundle of battens, studs or pipes on bearers."""
    half, round_ = rng.uniform(0.9, 1.8), rng.random() < 0.5
    surface = pick(rng, ("galvanised", "orange", "grey", "rust") if round_ else ("timber", "galvanised"))
    side = rng.uniform(0.05, 0.12)
    for x in (-0.6 * half, 0.6 * half):
        kit.box("timber", (x, 0, 0), (0.08, side * 6, 0.08))
    for k, slip in enumerate(rng.uniform(-0.15, 0.15, rng.integers(4, 13)).tolist()):
        y, z = (k % 5 - 2) * side * 1.1, 0.08 + (k // 5 + 0.5) * side
        ends = (slip - half, y, z), (slip + half, y + slip * 0.1, z)
        if round_:
            kit.cylinder(surface, *ends, side / 2)
        else:
            kit.bar(surface, *ends, side)


def cartons(kit: Kit, rng: Rng, _height: float) -> None:
    card = shade(rng, "cardboard", "cardboard", "white", "insulation")
    width, depth, tall = rng.uniform(0.35, 0.65), rng.uniform(0.3, 0.55), rng.uniform(0.22, 0.45)
    for pile in range(rng.integers(1, 4)):
        for level in range(rng.integers(1, 5)):
            x, askew = pile * width * 1.12, rng.uniform(-0.15, 0.15)
            kit.box(card, (x, 0, level * tall), (width, depth, tall), askew)
            kit.box("sign", (x, 0, (level + 0.4) * tall), (width * 0.4, depth + 0.008, tall * 0.35), askew)


def insulation_rolls(kit: Kit, rng: Rng, _height: float) -> None:
    wrap, radius, tall = shade(rng, "insulation"), rng.uniform(0.18, 0.28), rng.uniform(0.6, 1.2)
    band = shade(rng, "plastic", "poster")
    for k in range(rng.integers(1, 5)):
        x, y = k * radius * 1.8, k % 2 * radius * 1.1
        kit.cylinder(wrap, (x, y, 0), (x, y, tall), radius)
        kit.cylinder(band, (x, y, tall * 0.3), (x, y, tall * 0.7), radius + 0.004)


def buckets(kit: Kit, rng: Rng, _height: float) -> None:
    for k, (size, y) in enumerate(rng.random((rng.integers(1, 5), 2)).tolist()):
        radius, tub = 0.12 + 0.08 * size, pick(rng, ("white", "white", "black", "plastic#0", "plastic#1"))
        kit.put(tub, _BUCKET, (k * 0.42, y * 0.4, 0), (radius, radius, radius * 2.1))
        if tub == "white":
            kit.cylinder(
                "plastic#2", (k * 0.42, y * 0.4, radius * 2.1), (k * 0.42, y * 0.4, radius * 2.2), radius
            )


def drums(kit: Kit, rng: Rng, _height: float) -> None:
    paint = pick(rng, ("blue", "rust", "red", "black", "paint#1"))
    for k in range(rng.integers(1, 4)):
        x, y = k * 0.58, k % 2 * 0.2
        kit.cylinder(paint, (x, y, 0), (x, y, 0.88), 0.285)
        for z in (0.28, 0.58, 0.865):
            kit.cylinder(paint, (x, y, z), (x, y, z + 0.025), 0.298)


def _mound(rng: Rng, width: float, depth: float, tall: float, roughness: float) -> np.ndarray:
    """A (rings, spokes, 3) grid from the foot of a heap to its top."""
    reach, around = np.linspace(1, 0, 6)[:, None], np.linspace(0, math.tau, 13)
    noise = 1 + roughness * rng.uniform(-1, 1, (2, 6, 13))
    noise[:, :, -1], noise[:, -1] = noise[:, :, 0], 1
    radius = reach * noise[0] / 2
    z = tall * np.cos(reach * math.pi / 2) ** 1.3 * noise[1]
    return np.stack([radius * np.cos(around) * width, radius * np.sin(around) * depth, z], axis=-1)


def rubble_heap(kit: Kit, rng: Rng, _height: float) -> None:
    width = rng.uniform(0.8, 2.4)
    mound = _mound(rng, width, width * rng.uniform(0.5, 0.9), width * rng.uniform(0.15, 0.3), 0.2)
    kit.add("rubble", sheet(mound, smooth=False))
    points = mound.reshape(-1, 3)
    for surface in ("rubble#1", pick(rng, ("brick", "block", "plasterboard", "concrete"))):
        spots = points[rng.integers(0, 60, 22)] + rng.uniform(-0.08, 0.08, (22, 3)) * (1, 1, 0)
        kit.add(surface, lumps(rng, spots, rng.uniform(0.06, 0.24, 22)))
    for start, end in points[rng.integers(12, 50, (rng.integers(0, 4), 2))].tolist():
        kit.bar("timber", (*start[:2], start[2] + 0.05), (end[0], end[1] + 0.1, end[2] + 0.2), 0.09, 0.025)


def sand_heap(kit: Kit, rng: Rng, _height: float) -> None:
    width = rng.uniform(1, 2.2)
    kit.add("sand", sheet(_mound(rng, width, width * 0.85, width * 0.27, 0.07)))
    kit.tube("timber", (0.2, 0, width * 0.15), (0.45, 0.1, width * 0.15 + 1), 0.018)
    kit.bar("black", (0.45, 0.04, width * 0.15 + 1), (0.45, 0.16, width * 0.15 + 1), 0.03)


def weeds(kit: Kit, rng: Rng, _height: float) -> None:
    """Saplings that have seeded in a derelict floor."""
    leaves = shade(rng, "foliage")
    for x, y, tall in rng.uniform((0, 0, 0.5), (1.2, 0.4, 1.6), (rng.integers(2, 6), 3)).tolist():
        kit.tube("bark", (x, y, 0), (x, y, tall), 0.01)
        centres = rng.uniform((-0.2, -0.2, 0.1), (0.2, 0.2, tall), (45, 1, 3)) + np.array([x, y, 0])
        kit.add(leaves, cards(rng, centres, 0.08))


def covered_stack(kit: Kit, rng: Rng, _height: float) -> None:
    _pallet(kit, "timber")
    tall, rim = rng.uniform(0.6, 1.5), np.array([*corners(0.62, 0.43), (-0.62, -0.43)])
    outline = np.stack([np.interp(np.linspace(0, 4, 17), range(5), axis) for axis in rim.T], axis=-1)
    rings = [(1.12, 0.12), (1.03, tall / 2), (1, tall - 0.04), (0.85, tall), (0, tall)]
    drape = np.array([np.column_stack([outline * scale, np.full(17, z)]) for scale, z in rings])
    drape[:-1] += rng.uniform(-0.04, 0.04, (4, 17, 3))
    drape[:, -1] = drape[:, 0]
    kit.add(shade(rng, "tarp"), sheet(drape, smooth=False))


def rubbish_bags(kit: Kit, rng: Rng, _height: float) -> None:
    bag = pick(rng, ("black", "blue", "sack#0", "white"))
    for k, (size, y) in enumerate(rng.random((rng.integers(2, 6), 2)).tolist()):
        radius, x, y = 0.19 + 0.1 * size, k * 0.3, (k % 2 + y / 2) * 0.3
        kit.ball(bag, (x, y, radius * 0.95), (radius * 1.1, radius, radius * 1.05))
        kit.bar(bag, (x, y, radius * 1.8), (x + 0.05, y, radius * 2 + 0.09), 0.09, 0.04)


def leaning_boards(kit: Kit, rng: Rng, height: float) -> None:
    """Thin sheets, some the size of a door, but with no handle, hinges or panels."""
    board = shade(rng, *BOARDS)
    width, tall = pick(rng, ((1.2, 2.4), (1.2, 2), (0.9, 2), (0.6, 2.2), (2.4, 1.2), (0.6, 1.2)))
    tall, tip = min(tall, height - 0.15), rng.uniform(0.07, 0.2)
    thickness, boards = (0.07 if board.startswith("insulation") else 0.015), Kit()
    for k in range(rng.integers(2, 6)):
        boards.box(board, (rng.uniform(-0.12, 0.12), k * (thickness + 0.006), 0), (width, thickness, tall))
        if rng.random() < 0.4:
            width, tall = width * rng.uniform(0.6, 1), tall * rng.uniform(0.55, 0.95)
            board = shade(rng, *BOARDS) if rng.random() < 0.4 else board
    kit.insert(boards, placement(tip=tip))


def leaning_lengths(kit: Kit, rng: Rng, height: float) -> None:
    surface = pick(rng, ("timber", "timber#1", "galvanised", "grey", "copper"))
    for k, (long, foot, slant) in enumerate(rng.random((rng.integers(3, 10), 3)).tolist()):
        top = 1.3 + long * (min(height, 3.4) - 1.45)
        ends = (k * 0.08, 0.2 + foot * 0.25, 0), (k * 0.08 + (slant - 0.5) * 0.4, 0.03, top)
        kit.bar(surface, *ends, 0.02 if surface == "copper" else 0.06, 0.03)


def leaning_mesh(kit: Kit, rng: Rng, height: float) -> None:
    """A mat of reinforcement: a grid like a window's bars, with wall behind it."""
    half, tall = rng.uniform(0.5, 1.1), min(rng.uniform(1.4, 2.4), height - 0.1)
    for x in spread(-half, half, 0.2):
        kit.tube("rust", (x, 0.35, 0), (x, 0, tall), 0.008)
    for z in spread(0.1, tall - 0.1, 0.2):
        y = 0.365 - 0.35 * z / tall
        kit.tube("rust", (-half - 0.08, y, z), (half + 0.08, y, z), 0.008)
