"""Leaves, linings and the three things made of them: doors, bare doorways and leaves off their hinges."""

import math
from dataclasses import dataclass

import numpy as np

from ..chance import pick, weighted
from ..plan import Piece
from ..rooms import Rect
from ..shapes import boxes, joined, placement, rods
from .joinery import frame, glazing_bars, pane, panel

LEAF = 0.044  # thickness
LINING = 0.035
TALLEST_LEAF = 2.4  # a taller doorway gets a fanlight

_FACE = LEAF / 2


@dataclass(frozen=True)
class Swing:
    """How a door stands. `side` is 1 if it opens towards +y, and `hand` is 1 if its hinges are at -x."""

    angle: float
    side: int
    hand: int
    leaves: int


def leaf(rng: np.random.Generator, width: float, height: float, glazed: bool, key: int) -> list[Piece]:
    """A leaf with its hinges on the z axis, reaching along +x. `key` picks its finish."""
    surface, outline = f"door_leaf#{key}", Rect(0.005, 0.012, width - 0.005, height - 0.006)
    solid = {"flush": 4.0, "panelled": 3.0, "fire": 2.0, "boarded": 0.8, "wrapped": 0.5}
    style = weighted(rng, {"full glass": 2.0, "half glass": 2.0, "slot": 1.0} if glazed else solid)
    if glazed:
        pieces = _glazed(rng, outline, style, surface)
    else:
        pieces = [Piece(panel(outline, -_FACE, _FACE), surface), *_facing(rng, outline, style, surface)]
    x, z = width - 0.07, rng.uniform(0.98, 1.1)
    if rng.random() < 0.9:
        reach = 0.45 if style == "full glass" and rng.random() < 0.5 else 0.1
        plate = boxes((x - 0.02, -_FACE - 0.008, z - reach), (x + 0.02, _FACE + 0.008, z + reach))
        lever = boxes(
            [(x - 0.13, y, z + 0.03) for y in (-0.075, 0.055)], [(x, y, z + 0.052) for y in (-0.055, 0.075)]
        )
        pieces.append(Piece(joined([plate, lever]), "handle"))
    levels = (0.25, height - 0.3)
    knuckles = rods(
        [(0.006, _FACE, level) for level in levels], [(0.006, _FACE, level + 0.1) for level in levels], 0.011
    )
    if not glazed and rng.random() < 0.25:
        notice = Rect(width / 2 - 0.11, 1.45, width / 2 + 0.11, 1.45 + rng.uniform(0.1, 0.3))
        pieces.append(Piece(panel(notice, -_FACE - 0.02, _FACE + 0.02), pick(rng, ("sign", "white"))))
    return [*pieces, Piece(knuckles, "handle")]


def _glazed(rng: np.random.Generator, outline: Rect, style: str, surface: str) -> list[Piece]:
    x0, z0, x1, z1 = outline
    stile = min(rng.uniform(0.06, 0.14), (x1 - x0) / 4)
    light = {
        "full glass": Rect(x0 + stile, rng.uniform(0.1, 0.35), x1 - stile, z1 - stile),
        "half glass": Rect(x0 + stile, rng.uniform(0.8, 1.2), x1 - stile, z1 - stile),
        "slot": Rect(x1 * 0.52, rng.uniform(0.6, 1.3), x1 * 0.78, z1 - 0.25),
    }[style]
    rails = [
        Rect(x0, z0, light.x0, z1),
        Rect(light.x1, z0, x1, z1),
        Rect(light.x0, z0, light.x1, light.y0),
        Rect(light.x0, light.y1, light.x1, z1),
    ]
    shapes = [panel(rail, -_FACE, _FACE) for rail in rails]
    if style != "slot":
        transoms = pick(rng, ([], [], [0.42], [0.33, 0.67], [0.25, 0.5, 0.75]))
        shapes.append(glazing_bars(light, pick(rng, (1, 1, 2)), transoms, rng.uniform(0.025, 0.06), 0, 0.036))
    if style == "half glass" and rng.random() < 0.5:
        shapes.append(
            frame(Rect(light.x0, 0.18, light.x1, light.y0 - 0.14), 0.03, -_FACE - 0.012, _FACE + 0.012)
        )
    return [
        Piece(joined(shapes), surface),
        Piece(pane(light, 0), "frosted" if rng.random() < 0.2 else "glass"),
    ]


def _facing(rng: np.random.Generator, outline: Rect, style: str, surface: str) -> list[Piece]:
    """What is fixed to both sides of a solid leaf."""
    x0, _, x1, z1 = outline
    proud = _FACE + 0.013
    if style == "panelled":
        across = np.linspace(x0 + 0.05, x1 - 0.05, pick(rng, (2, 3)) if x1 > 0.6 else 2)
        up = (
            np.array(
                pick(rng, ((0.06, 0.42, 0.97), (0.06, 0.42, 0.78, 0.97), (0.05, 0.28, 0.51, 0.74, 0.97)))
            )
            * z1
        )
        fields = [
            Rect(across[i], up[k], across[i + 1], up[k + 1]).grown(-0.055)
            for i in range(len(across) - 1)
            for k in range(len(up) - 1)
        ]
        moulding = pick(rng, (surface, surface, "door_trim"))
        return [Piece(joined(frame(field, 0.03, -proud, proud) for field in fields), moulding)]
    if style == "fire":
        kick_plate = panel(Rect(x0 + 0.02, 0.03, x1 - 0.02, rng.uniform(0.15, 0.4)), -proud, proud)
        closer = panel(Rect(0.1, z1 - 0.1, 0.36, z1 - 0.04), -0.07, -_FACE)
        push_bar = panel(Rect(0.08, 0.9, x1 - 0.1, 0.95), _FACE + 0.03, _FACE + 0.06)
        return [Piece(joined([kick_plate, closer, push_bar][: rng.integers(2, 4)]), "handle")]
    if style == "boarded":
        ledges = [Rect(x0 + 0.02, z, x1 - 0.02, z + 0.12) for z in (0.15, z1 / 2 + 0.2, z1 - 0.27)]
        return [Piece(joined(panel(ledge, -proud, proud) for ledge in ledges), surface)]
    if style == "wrapped":
        cover = Rect(x0 + 0.04, 0.05, x1 - 0.13, z1 * rng.uniform(0.5, 0.97))
        return [Piece(panel(cover, -_FACE - 0.004, _FACE + 0.004), pick(rng, ("cardboard", "tarp")))]
    return []


def lining(rng: np.random.Generator, hole: Rect, thickness: float, key: int) -> list[Piece]:
    """The boards that line a doorway, mostly with an architrave on each side of the wall."""
    shapes = [frame(hole, LINING, -thickness - 0.004, 0.004, threshold=False)]
    architrave = rng.uniform(0.03, 0.11)
    if rng.random() < 0.75:
        outline = Rect(hole.x0 - architrave, 0, hole.x1 + architrave, hole.y1 + architrave)
        for back in (0.0, -thickness - 0.022):
            shapes.append(frame(outline, architrave + 0.012, back, back + 0.022, threshold=False))
    return [Piece(joined(shapes), f"door_trim#{key}")]


def raw_reveal(rng: np.random.Generator, hole: Rect, thickness: float) -> list[Piece]:
    """An unlined doorway: bare, edged with mortar or bead, or framed in metal studs."""
    edge = weighted(rng, {"": 5.0, "mortar": 2.5, "galvanised": 1.5, "timber": 0.7})
    return [Piece(frame(hole, 0.012, -thickness - 0.003, 0.003, threshold=False), edge)] if edge else []


def hinges(hole: Rect, thickness: float, swing: Swing) -> tuple[float, list[np.ndarray]]:
    """The width of each leaf, and its (4, 4) placement in the doorway's frame."""
    half = hole.size[0] / 2 - LINING
    y = -_FACE - 0.012 if swing.side > 0 else -thickness + _FACE + 0.012
    spots = []
    for hand in (swing.hand, -swing.hand)[: swing.leaves]:
        turn = (0 if hand > 0 else math.pi) + hand * swing.side * swing.angle
        spots.append(placement(-hand * half, y, turn=turn))
    return 2 * half / swing.leaves, spots


def hung_leaves(
    rng: np.random.Generator, hole: Rect, thickness: float, swing: Swing, glazed: bool, key: int
) -> list[Piece]:
    width, spots = hinges(hole, thickness, swing)
    head = hole.y1 - LINING
    height = head if head <= TALLEST_LEAF else 2.08
    pieces = [
        Piece(shape.moved(np.array(spots)), surface)
        for shape, surface in leaf(rng, width, height, glazed, key)
    ]
    if height < head:
        fanlight, y = Rect(hole.x0 + LINING, height, hole.x1 - LINING, head), spots[0][1, 3]
        pieces += [Piece(frame(fanlight, 0.05, y - _FACE, y + _FACE), f"door_trim#{key}")]
        pieces += [Piece(pane(fanlight, y), "glass")]
    return pieces


def leaning(width: float, height: float, slope: float, layer: int, on_edge: bool) -> np.ndarray:
    """Places a leaf against a wall at y = 0, centred on x = 0, with `layer` others behind it."""
    foot = (width if on_edge else height) * math.sin(slope) + 0.08 + 0.1 * layer
    stood = placement(height / 2, roll=-math.pi / 2) if on_edge else placement(-width / 2)
    return placement(y=foot, z=0.005, tip=slope) @ stood


def lying(width: float, height: float, layer: int, askew: float) -> np.ndarray:
    """Places a leaf flat and centred on the origin, with `layer` others beneath it."""
    return placement(z=0.08 + 0.1 * layer, turn=askew) @ placement(-width / 2, height / 2, tip=math.pi / 2)
