"""What is seen through the windows."""

import math

import numpy as np

from ..chance import Dice, pick
from ..plan import Element
from ..rooms import Rect
from ..shapes import placement
from . import plant
from .kit import BALL, Kit, Rng, cards, corners, shade, spread

CLEARANCE = 3.0
HORIZON = 250.0


def surroundings(shell: Rect, dice: Dice) -> list[Element]:
    """Ground, and on each side of the building its own mix of trees, neighbours and site plant."""
    rng, ground = dice("surroundings"), Kit()
    level = pick(rng, (-0.15, -0.15, -0.3, -3.3, -3.3, -6.5, -13))
    ground.box("ground", (*shell.centre, level - 0.2), (2 * HORIZON, 2 * HORIZON, 0.2))
    elements = [Element("ground", "outside", ground.pieces())]
    leafy, built, scaffolded = rng.random(), rng.random(), rng.random() < 0.2
    crane_side = int(rng.integers(0, 8))
    for side in range(4):
        # Each side is built with the facade on y = 0, the outdoors towards +y and the ground at z = 0.
        half, setback = shell.size[side % 2] / 2, shell.size[1 - side % 2] / 2
        frame = placement(*shell.centre, level, turn=side * math.pi / 2) @ placement(y=setback)
        kit = Kit()
        _greenery(kit, rng, half + 8, int(leafy * 4 + rng.random()), -level)
        for x in spread(-half - 12, half + 12, 24):
            if rng.random() < 0.15 + 0.7 * built:
                _neighbour(kit, rng, x, -level)
        _skyline(kit, rng, half + 90, built)
        if level > -4:
            _yard(kit, rng, half)
        if side == crane_side:
            _crane(kit, rng.uniform(-half, half), rng.uniform(10, 16), 22 - level)
        elements.append(Element("surroundings", "outside", kit.pieces(), frame))
        if scaffolded and side % 2 == 0:
            elements.append(
                Element("facade scaffold", "outside", _scaffold(rng, half, -level).pieces(), frame)
            )
    return elements


def _greenery(kit: Kit, rng: Rng, half: float, count: int, storey: float) -> None:
    """Crowns are a dark core in a cloud of leafy cards, through which the sky shows."""
    for _ in range(count):
        bush = storey < 1 and rng.random() < 0.35
        radius = rng.uniform(0.9, 1.8) if bush else rng.uniform(2, 4)
        x, y = rng.uniform(-half, half), CLEARANCE + 1.5 * radius + rng.uniform(0, 9)
        z, leaves = radius * 0.6 if bush else radius + rng.uniform(1, 3 + storey / 2), shade(rng, "foliage")
        kit.tube("bark", (x, y, 0), (x, y, z), radius * 0.06)
        kit.put(leaves, BALL, (x, y, z), (radius * 0.6, radius * 0.6, radius * 0.65))
        outward = rng.normal(size=(80, 1, 3))
        outward *= rng.uniform(0.6, 1.1, (80, 1, 1)) / np.linalg.norm(outward, axis=2, keepdims=True)
        kit.add(leaves, cards(rng, outward * radius + (x, y, z), 0.19 * radius))


def _neighbour(kit: Kit, rng: Rng, x: float, storey: float) -> None:
    """Far enough off that its windows are not taken for the site's own."""
    width, y, tall = rng.uniform(12, 22), rng.uniform(20, 45), rng.uniform(5, 14 + storey)
    kit.box(shade(rng, "facade"), (x, y + 6, 0), (width, 12, tall))
    kit.box("grey", (x, y + 6, tall), (width + 0.5, 12.5, 0.4))
    kit.box("grey", (x + width / 5, y + 4, tall + 0.4), (3, 3, 1.8))


def _skyline(kit: Kit, rng: Rng, half: float, built: float) -> None:
    """Distant blocks and woods, so that no window looks out on an empty plain."""
    for x in spread(-half, half, half / 2.5):
        y, tall = rng.uniform(65, 100), rng.uniform(6, 16)
        if rng.random() < built:
            kit.box(shade(rng, "facade"), (x, y, 0), (half / 3, 14, tall * 1.4), rng.uniform(-0.4, 0.4))
        else:
            kit.put(shade(rng, "foliage"), BALL, (x, y, tall * 0.3), (half / 3.5, 10, tall * 0.6))


def _yard(kit: Kit, rng: Rng, half: float) -> None:
    if rng.random() < 0.5:
        y, boards = rng.uniform(9, 15), shade(rng, "corrugated", "paint", "plywood")
        kit.box(boards, (0, y, 0.1), (2 * half + 16, 0.04, 1.9))
        for x in spread(-half - 8, half + 8, max(4, half / 4)):
            kit.box("grey", (x, y - 0.07, 0), (0.1, 0.1, 2.15))
    x, y, thing = rng.uniform(-half, half), rng.uniform(5, 7.5), rng.random()
    if thing < 0.35:
        paint = shade(rng, "plastic", "paint")
        kit.box(paint, (x, y, 0), (6.06, 2.44, 2.59))
        for rib in spread(x - 2.9, x + 2.9, 0.5):
            kit.box(paint, (rib, y, 0.15), (0.2, 2.52, 2.3))
    elif thing < 0.5:
        van = Kit()
        plant.van(van, rng, math.inf)
        kit.insert(van, placement(x, y, turn=rng.uniform(-0.2, 0.2)))


def _crane(kit: Kit, x: float, y: float, top: float) -> None:
    legs = [(x + dx, y + dy) for dx, dy in corners(0.8, 0.8)]
    lifts = spread(0, top, 2.5)
    for k, leg in enumerate(legs):
        kit.tube("yellow", (*leg, 0), (*leg, top), 0.1)
        kit.bent("yellow", [(*legs[k - n % 2], z) for n, z in enumerate(lifts)], 0.06)
    kit.box("yellow", (x + 10, y, top), (40, 0.9, 0.9))
    kit.box("concrete", (x - 8, y, top - 1.5), (2.5, 1.2, 1.5))
    kit.tube("cable", (x + 18, y, top), (x + 18, y, top / 3), 0.04)


def _scaffold(rng: Rng, half: float, storey: float) -> Kit:
    kit, bays = Kit(), spread(-half, half, max(2.5, half / 6))
    decks = [storey + z for z in (-2.1, -0.1, 1.9 + rng.uniform(0.3, 0.9)) if storey + z > 0.3]
    for x in bays:
        for y in (0.4, 1.1):
            kit.tube("galvanised", (x, y, 0), (x, y, decks[-1] + 1.1), 0.025)
    for z in decks:
        kit.box("timber", (0, 0.75, z - 0.05), (2 * half, 0.62, 0.05))
        for up in (0.5, 1):
            kit.tube("galvanised", (-half, 1.1, z + up), (half, 1.1, z + up), 0.022)
    kit.bent("galvanised", [(x, 1.15, decks[-1] - k % 2 * 2) for k, x in enumerate(bays)], 0.022)
    return kit
