"""Tools, machines and the tables at which people work."""

from ..chance import pick
from ..shapes import lathe, placement
from .kit import CUBE, Kit, Rng, corners, shade, spread

MACHINE_PAINTS = ("yellow", "orange", "red", "blue", "green", "grey")
_TRAY = lathe([(0, 0), (0.62, 0), (1, 1), (0.95, 1), (0.58, 0.08), (0, 0.08)], 8)
_MIXER_DRUM = lathe([(0, 0), (0.8, 0.05), (1, 0.3), (1, 0.55), (0.6, 1), (0.55, 0.98), (0, 0.5)], 10)


def _wheels(kit: Kit, places: list[tuple[float, float]], radius: float, width: float) -> None:
    for x, y in places:
        kit.cylinder("black", (x, y - width / 2, radius), (x, y + width / 2, radius), radius)


def _odds_and_ends(kit: Kit, rng: Rng, half: float, z: float) -> None:
    for x, size, turn in rng.random((rng.integers(1, 5), 3)).tolist():
        surface = pick(rng, ("white", "cardboard", "black", "plastic#0", "plastic#1"))
        size = 0.12 + 0.25 * size, 0.1 + 0.1 * turn, 0.03 + 0.2 * size * turn
        kit.box(surface, ((2 * x - 1) * (half - 0.2), 0, z), size, turn * 3)


def wheelbarrow(kit: Kit, rng: Rng, _height: float) -> None:
    kit.put(pick(rng, ("galvanised", "green", "black", "rust")), _TRAY, (0, 0, 0.36), (0.48, 0.34, 0.26))
    _wheels(kit, [(0.5, 0)], 0.19, 0.08)
    for y in (-0.27, 0.27):
        kit.bent("steel", [(0.5, y / 5, 0.19), (-0.3, y * 0.8, 0.4), (-0.9, y, 0.6)], 0.016)
        kit.bent("steel", [(0, y * 0.6, 0.33), (-0.33, y, 0), (-0.4, y * 0.85, 0.43)], 0.014)
    if rng.random() < 0.5:
        kit.ball(pick(rng, ("sand", "rubble")), (0, 0, 0.56), (0.36, 0.26, 0.12))


def mixer(kit: Kit, rng: Rng, _height: float) -> None:
    paint = pick(rng, MACHINE_PAINTS[:3])
    kit.between(paint, _MIXER_DRUM, (-0.15, 0, 0.7), (0.35, 0, 1.2), 0.32, 0.32)
    kit.box("black", (-0.3, 0, 0.55), (0.3, 0.3, 0.3))
    _wheels(kit, [(-0.4, -0.3), (-0.4, 0.3)], 0.13, 0.06)
    for y in (-0.27, 0.27):
        kit.bent(paint, [(-0.4, y, 0.13), (-0.1, y / 3, 0.7), (0.4, y, 0)], 0.022)


def trestles(kit: Kit, rng: Rng, _height: float) -> None:
    half, top, frame = rng.uniform(0.5, 0.9), rng.uniform(0.65, 0.9), pick(rng, ("timber", "yellow", "steel"))
    for x in (-half, half):
        kit.box(frame, (x, 0, top - 0.07), (0.07, 0.8, 0.07))
        for dx, y in corners(0.22, 0.33):
            kit.bar(frame, (x + dx, y, 0), (x, y, top - 0.03), 0.04)
    size = 2 * half + 0.5, rng.uniform(0.25, 0.6), 0.035
    kit.box(shade(rng, "timber", "osb", "plywood"), (0, 0, top), size, rng.uniform(-0.1, 0.1))
    _odds_and_ends(kit, rng, half, top + 0.035)


def table(kit: Kit, rng: Rng, _height: float) -> None:
    half, frame = rng.uniform(0.55, 1), pick(rng, ("steel", "timber", "black"))
    kit.box(shade(rng, "plywood", "white", "timber"), (0, 0, 0.72), (2 * half, 0.75, 0.04))
    for x, y in corners(half - 0.06, 0.31):
        kit.box(frame, (x, y, 0), (0.045, 0.045, 0.72))
    _odds_and_ends(kit, rng, half, 0.76)
    if rng.random() < 0.6:
        seat, chair = shade(rng, "plastic", "timber"), Kit()
        chair.box(seat, (0, 0, 0.43), (0.42, 0.42, 0.03))
        chair.box(seat, (0, 0.2, 0.62), (0.42, 0.025, 0.22))
        for x, y in corners(0.19, 0.19):
            chair.tube(frame, (x, y, 0), (x, y, 0.8 if y > 0 else 0.43), 0.014)
        kit.insert(chair, placement(0, 0.62, turn=rng.uniform(-0.6, 0.6)))


def cable_reel(kit: Kit, rng: Rng, _height: float) -> None:
    radius, lying = rng.uniform(0.2, 0.55), rng.random() < 0.4
    wood, cable = shade(rng, "plywood", "timber"), pick(rng, ("cable", "cable", "orange", "grey", "blue"))
    for surface, start, end, size in (
        (wood, 0, 0.03, 1),
        (cable, 0.03, radius, rng.uniform(0.5, 0.85)),
        (wood, radius, radius + 0.03, 1),
        ("black", -0.004, radius + 0.034, 0.12),
    ):
        ends = [(0, 0, at + 0.004) if lying else (0, at, radius) for at in (start, end)]
        kit.cylinder(surface, ends[0], ends[1], radius * size)


def work_lamp(kit: Kit, rng: Rng, _height: float) -> None:
    top, paint = rng.uniform(1.2, 1.95), pick(rng, ("yellow", "yellow", "black", "red"))
    kit.tube(paint, (0, 0, 0.35), (0, 0, top), 0.017)
    for x, y in ((0.42, 0), (-0.21, 0.36), (-0.21, -0.36)):
        kit.tube(paint, (x, y, 0), (0, 0, 0.6), 0.014)
    kit.tube(paint, (-0.18, 0, top), (0.18, 0, top), 0.015)
    for x in pick(rng, ((0,), (-0.16, 0.16))):
        kit.box("black", (x, 0, top), (0.26, 0.09, 0.2))
        kit.box("lamp", (x, 0.045, top + 0.02), (0.22, 0.012, 0.16))
    kit.bent("cable", [(0, -0.05, top), (0.08, -0.1, 0.6), (0.05, -0.2, 0.01), (0.35, -0.3, 0.01)], 0.008)


def generator(kit: Kit, rng: Rng, _height: float) -> None:
    x, y, top = rng.uniform(0.3, 0.5), rng.uniform(0.22, 0.3), rng.uniform(0.5, 0.7)
    for side in (-y, y):
        kit.bent("black", [(-x, side, 0), (-x, side, top), (x, side, top), (x, side, 0)], 0.016)
    kit.box(pick(rng, MACHINE_PAINTS), (0, 0, top - 0.2), (2 * x - 0.06, 2 * y, 0.17))
    kit.cylinder("steel", (-x, 0, 0.18), (0, 0, 0.18), 0.16)
    kit.box("black", (x / 2, 0, 0.03), (x, 1.7 * y, top - 0.23))
    kit.box("sign", (x / 2, 0, 0.14), (x * 0.7, 1.8 * y, 0.12))


def site_box(kit: Kit, rng: Rng, _height: float) -> None:
    width, tall, paint = rng.uniform(0.6, 1.4), rng.uniform(0.4, 0.8), pick(rng, MACHINE_PAINTS)
    kit.box(paint, (0, 0, 0.08), (width, 0.55, tall))
    kit.box(pick(rng, (paint, "black")), (0, 0, 0.085 + tall), (width + 0.03, 0.58, 0.06))
    kit.box("sign", (0, 0, tall * 0.6), (width * 0.3, 0.56, tall * 0.3))
    for x in (-0.35 * width, 0.35 * width):
        kit.box("black", (x, 0, 0), (0.08, 0.5, 0.08))
    _odds_and_ends(kit, rng, width / 2, 0.145 + tall)


def wheelie_bin(kit: Kit, rng: Rng, _height: float) -> None:
    width, plastic = pick(rng, (0.55, 0.55, 1.2)), pick(rng, ("green", "blue", "black", "yellow", "grey"))
    kit.box(plastic, (0, 0, 0.1), (0.62, width, 0.88))
    kit.box(plastic, (0, 0, 0.92), (0.68, width + 0.06, 0.06))
    kit.between(
        shade(rng, "plastic"), CUBE, (-0.36, 0, 1), (0.36, 0, rng.uniform(1, 1.2)), width + 0.07, 0.04
    )
    _wheels(kit, corners(0.23, width / 2), 0.09, 0.05)


def scissor_lift(kit: Kit, rng: Rng, height: float) -> None:
    paint, deck = pick(rng, MACHINE_PAINTS[:5]), min(rng.uniform(1.1, 3.5), height - 1.4)
    kit.box(paint, (0, 0, 0.1), (1.8, 0.72, 0.42))
    kit.box("hazard", (0, 0, 0.4), (1.81, 0.73, 0.08))
    _wheels(kit, corners(0.65, 0.35), 0.17, 0.12)
    step = (deck - 0.52) / 3
    for z in (0.52, 0.52 + step, 0.52 + 2 * step):
        for x, y in corners(0.75, 0.27):
            kit.bar("grey", (x, y + x / 25, z), (-x, y + x / 25, z + step), 0.045, 0.08)
    kit.box(paint, (0, 0, deck), (1.85, 0.78, 0.16))
    rim = corners(0.9, 0.37)
    for x, y in rim:
        kit.tube(paint, (x, y, deck), (x, y, deck + 1.1), 0.02)
    for z in (deck + 0.6, deck + 1.1):
        kit.bent(paint, [(x, y, z) for x, y in [*rim, rim[0]]], 0.02)


def machine(kit: Kit, rng: Rng, height: float) -> None:
    """Fixed plant: a casing with hatches, a tank beside it and pipes going up."""
    paint, width = shade(rng, "paint", "grey", "rust", "galvanised"), rng.uniform(0.9, 2.2)
    depth, tall = rng.uniform(0.7, 1.2), rng.uniform(1, 1.9)
    kit.box("concrete", (0.3, 0, 0), (width + 0.9, depth + 0.15, 0.12))
    kit.box(paint, (0, 0, 0.12), (width, depth, tall))
    for x in spread(0.25 - width / 2, width / 2 - 0.25, 0.5):
        hatch = pick(rng, ("black", "steel", "corrugated", "sign"))
        kit.box(
            hatch, (x, 0, tall * rng.uniform(0.3, 0.6)), (0.32, depth + 0.04, tall * rng.uniform(0.15, 0.4))
        )
    x, pipe = width / 2 + 0.36, pick(rng, ("galvanised", "rust", "red", "black"))
    kit.cylinder(pick(rng, MACHINE_PAINTS), (x, 0, 0.12), (x, 0, tall * 0.8), 0.28)
    kit.bent(pipe, [(x, 0, tall * 0.8), (x, 0, tall + 0.3), (0.2, 0, tall + 0.3), (0.2, 0, tall)], 0.05)
    kit.cylinder(pipe, (-0.2, 0, tall), (-0.2, 0, height - 0.004), rng.uniform(0.05, 0.14))


def van(kit: Kit, rng: Rng, _height: float) -> None:
    """Parked in a hall or outside. Its windows are not a building's."""
    paint, tall = pick(rng, ("white", "white", "grey", "red", "blue")), rng.uniform(1.45, 2)
    kit.box(paint, (0, 0, 0.25), (4.2, 1.7, 0.7))
    kit.box("black", (0, 0, 0.25), (4.3, 1.64, 0.2))
    kit.box("black", (-0.55, 0, 0.95), (3, 1.56, tall - 1.02))
    kit.box(paint, (-0.55, 0, tall - 0.08), (3.05, 1.62, 0.08))
    kit.bar("black", (1.3, 0, 0.85), (0.82, 0, tall - 0.2), 1.54, 0.3)
    for x, length in ((-1.6, 0.95), (-0.1, 0.14)):
        kit.box(paint, (x, 0, 0.95), (length, 1.62, tall - 1))
    for x, y in corners(2.1, 0.65):
        kit.box("white" if x > 0 else "red", (x, y, 0.7), (0.04, 0.3, 0.14))
    _wheels(kit, corners(1.35, 0.77), 0.32, 0.22)
