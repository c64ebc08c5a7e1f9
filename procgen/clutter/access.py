"""Temporary works: props, towers, ladders, barriers and unboarded studs."""

from itertools import pairwise

from ..chance import pick
from ..shapes import lathe, placement
from .kit import Kit, Rng, Xyz, corners, shade, spread

_CONE = lathe([(0.14, 0.03), (0.025, 0.72), (0, 0.72)], 10)
_CONE_BAND = lathe([(0.096, 0.32), (0.066, 0.5)], 10)


def props(kit: Kit, rng: Rng, height: float) -> None:
    """Telescopic props under a formwork beam."""
    paint = pick(rng, ("galvanised", "rust", "red", "orange", "green", "blue"))
    count, pitch, collar = int(rng.integers(1, 5)), rng.uniform(0.7, 1.2), min(height * 0.55, 1.9)
    head, legs = height - 0.2, rng.random() < 0.35
    for x in (k * pitch for k in range(count)):
        kit.tube(paint, (x, 0, 0), (x, 0, collar), 0.035)
        kit.tube("galvanised", (x, 0, collar), (x, 0, head), 0.027)
        kit.cylinder("steel", (x, 0, collar - 0.08), (x, 0, collar + 0.02), 0.048)
        kit.tube("steel", (x, 0, collar - 0.03), (x + 0.14, 0.04, collar - 0.1), 0.009)
        for z in (0, head - 0.012):
            kit.box(paint, (x, 0, z), (0.15, 0.15, 0.012))
        for dx, dy in ((0.36, 0), (-0.18, 0.31), (-0.18, -0.31)) * legs:
            kit.bent("galvanised", [(x, 0, 0.75), (x + dx, dy, 0.25), (x + dx, dy, 0)], 0.013)
    beam = (count - 1) * pitch
    kit.box(pick(rng, ("yellow", "timber")), (beam / 2, 0, head), (beam + 0.5, 0.08, 0.196))


def timber_shores(kit: Kit, rng: Rng, height: float) -> None:
    """Poles that hold up a failing floor, never quite plumb."""
    surface = pick(rng, ("timber#1", "rust", "bark"))
    for k in range(rng.integers(1, 3)):
        top = k * 0.9 + rng.uniform(-0.1, 0.1), rng.uniform(-0.1, 0.1), height - 0.05
        kit.tube(surface, (k * 0.9, 0, 0.03), top, rng.uniform(0.025, 0.045))
        kit.box("timber", (k * 0.9, 0, 0), (0.35, 0.16, 0.04))
        kit.box("timber", top, (0.5, 0.14, 0.045))


def scaffold_tower(kit: Kit, rng: Rng, height: float) -> None:
    x, y = pick(rng, (0.75, 0.9, 1.25)), pick(rng, (0.35, 0.35, 0.68))
    top = min(height - 0.35, rng.uniform(2, 6))
    metal, brace = (
        pick(rng, ("aluminium", "aluminium", "galvanised", "yellow")),
        shade(rng, "aluminium", "plastic"),
    )
    for cx, cy in corners(x, y):
        kit.tube(metal, (cx, cy, 0.14), (cx, cy, top), 0.026)
        kit.cylinder("black", (cx, cy - 0.025, 0.075), (cx, cy + 0.025, 0.075), 0.075)
    for z in spread(0.3, top - 0.05, pick(rng, (0.28, 0.45))):
        for end in (-x, x):
            kit.tube(metal, (end, -y, z), (end, y, z), 0.021)
    deck = max(top - 1.05, 0.9)
    for k, (low, high) in enumerate(pairwise(spread(0.3, deck, 1.3))):
        for side in (-1, 1):
            reach = x * side * (-1) ** k
            kit.tube(brace, (-reach, side * y, low), (reach, side * y, high), 0.02)
    kit.box("plywood", (0, 0, deck), (2 * x, 2 * y - 0.06, 0.05))
    for side in (-y, y):
        kit.box("timber", (0, side * 0.92, deck + 0.05), (2 * x - 0.06, 0.025, 0.15))
        for z in (0.3, (deck + top) / 2, top - 0.05):
            kit.tube(metal, (-x, side, z), (x, side, z), 0.021)


def _rungs(kit: Kit, stiles: str, foot: Xyz, head: Xyz, tread: float) -> None:
    """One side of a ladder. `foot` and `head` are the right stile's; the left is its mirror image."""
    for side in (-1, 1):
        kit.bar(stiles, (side * foot[0], *foot[1:]), (side * head[0], *head[1:]), 0.03, 0.065)
    for z in spread(0.27, head[2] - 0.15, 0.28):
        x, y = (a + (b - a) * z / head[2] for a, b in zip(foot[:2], head[:2], strict=True))
        kit.box("timber" if stiles == "timber" else "aluminium", (0, y, z), (2 * x, tread, 0.03))


def ladder(kit: Kit, rng: Rng, height: float) -> None:
    top = min(height - 0.15, rng.uniform(2, 4.5))
    stiles = pick(rng, ("aluminium", "aluminium", "timber", "yellow"))
    _rungs(kit, stiles, (0.21, top / 4, 0), (0.21, 0, top), 0.035)


def stepladder(kit: Kit, rng: Rng, height: float) -> None:
    top = min(height - 0.4, rng.uniform(1, 2.4))
    stiles = pick(rng, ("aluminium", "aluminium", "timber", "yellow", "red", "blue"))
    for side, tread in ((1, 0.09), (-1, 0.03)):
        _rungs(kit, stiles, (0.2 + top * 0.05, side * top * 0.27, 0), (0.18, side * 0.04, top), tread)
    kit.box(pick(rng, ("black", stiles)), (0, 0, top - 0.02), (0.42, 0.18, 0.05))
    for x in (-0.23, 0.23):
        kit.tube("steel", (x, -top * 0.14, top / 2), (x, top * 0.14, top / 2), 0.009)


def stud_run(kit: Kit, rng: Rng, height: float) -> None:
    """A partition before it is closed. The studs stand too near each other to leave a doorway."""
    pitch, bays, top = pick(rng, (0.4, 0.6)), int(rng.integers(3, 8)), height - 0.004
    length, frame = pitch * bays, pick(rng, ("galvanised", "galvanised", "galvanised", "timber"))
    for k in range(bays + 1):
        kit.box(frame, (k * pitch, 0, 0), (0.045, 0.07, top))
    for z in (0, rng.uniform(1, 1.4), top - 0.04):
        kit.box(frame, (length / 2, 0, z), (length + 0.05, 0.078, 0.04))
    if (boarded := int(rng.integers(0, bays - 1)) * pitch) > 0.7:
        kit.box(
            shade(rng, "plasterboard"),
            (boarded / 2, 0.05, 0.01),
            (boarded, 0.015, rng.uniform(0.45, 0.99) * top),
        )
        for x in spread(pitch / 2, boarded - pitch / 2, pitch):
            kit.box("insulation", (x, 0, 0.04), (pitch - 0.05, 0.055, rng.uniform(0.4, 0.95) * top))
    kit.bent(
        "cable", [(0, 0.04, top - 0.2), (length * 0.4, 0.045, top * 0.6), (length * 0.45, 0.04, 0.4)], 0.01
    )


def crowd_barrier(kit: Kit, rng: Rng, _height: float) -> None:
    half, metal = rng.uniform(0.7, 1.2), pick(rng, ("galvanised", "orange", "yellow", "red", "black"))
    kit.bent(metal, [(-half, 0, 0), (-half, 0, 1.1), (half, 0, 1.1), (half, 0, 0)], 0.02)
    kit.tube(metal, (-half, 0, 0.2), (half, 0, 0.2), 0.018)
    for x in spread(-half, half, 0.15)[1:-1]:
        kit.tube(metal, (x, 0, 0.2), (x, 0, 1.1), 0.009)
    for x in (-half, half):
        kit.box("black", (x, 0, 0), (0.1, 0.5, 0.05))
    if rng.random() < 0.6:
        kit.box(shade(rng, "sign", "hazard"), (0, 0, 0.7), (rng.uniform(0.5, 1.3), 0.035, 0.3))


def guard_rail(kit: Kit, rng: Rng, _height: float) -> None:
    half, rail = rng.uniform(0.8, 1.8), pick(rng, ("timber", "hazard", "red", "yellow"))
    for x in spread(-half + 0.15, half - 0.15, 1.5):
        kit.box("galvanised", (x, 0, 0), (0.045, 0.045, 1.15))
        kit.box("black", (x, 0, 0), (0.2, 0.5, 0.09))
    for z in (0.12, 0.52, 0.96):
        kit.bar(rail, (-half, 0.04, z + 0.06), (half, 0.04, z + rng.uniform(0.04, 0.08)), 0.03, 0.12)


def cones(kit: Kit, rng: Rng, _height: float) -> None:
    plastic = pick(rng, ("orange", "orange", "red", "yellow"))
    for k in range(rng.integers(1, 4)):
        base = k * 0.6, rng.uniform(0, 0.3), 0
        kit.box("black", base, (0.36, 0.36, 0.035), rng.random())
        kit.put(plastic, _CONE, base, (1, 1, 1))
        kit.put("white", _CONE_BAND, base, (1, 1, 1))


def fence_panel(kit: Kit, rng: Rng, _height: float) -> None:
    """A hoarding panel on feet, often with a banner on it."""
    half, panel = rng.uniform(0.8, 1.4), Kit()
    panel.bent("galvanised", [(-half, 0, 0), (-half, 0, 2), (half, 0, 2), (half, 0, 0)], 0.02)
    for x in spread(-half, half, 0.2)[1:-1]:
        panel.tube("galvanised", (x, 0, 0.2), (x, 0, 2), 0.008)
    panel.tube("galvanised", (-half, 0, 0.2), (half, 0, 0.2), 0.02)
    if rng.random() < 0.7:
        bottom = rng.uniform(0.25, 1)
        panel.box(
            shade(rng, "tarp", "poster", "foil"), (0, 0.02, bottom), (2 * half - 0.1, 0.008, 1.9 - bottom)
        )
    kit.insert(panel, placement(tip=rng.uniform(-0.04, 0.04)))
    for x in (-half, half):
        kit.box("concrete", (x, 0, 0), (0.22, 0.65, 0.13))
