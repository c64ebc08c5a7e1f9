"""A lift's landing: doors in their surround, or the mouth of an open shaft."""

from dataclasses import dataclass

import numpy as np

from ..chance import pick
from ..plan import Piece
from ..rooms import Rect
from ..shapes import joined
from .joinery import frame, panel


@dataclass(frozen=True)
class LiftStyle:
    """What the lifts of one lobby share."""

    open_shaft: bool
    surround: float
    panels: int
    guard: str


def sample_style(rng: np.random.Generator, open_share: float) -> LiftStyle:
    guard = pick(rng, ("timber", "hazard", "yellow", "red"))
    return LiftStyle(rng.random() < open_share, rng.uniform(0.04, 0.2), pick(rng, (2, 2, 2, 3)), guard)


def lift(rng: np.random.Generator, hole: Rect, thickness: float, style: LiftStyle) -> list[Piece]:
    x0, _, x1, top = hole
    if style.open_shaft:
        levels = (0.02, 0.5, 1.0, 1.5)[: rng.integers(3, 5)]
        boards = joined(panel(Rect(x0 - 0.15, z, x1 + 0.15, z + 0.13), 0, 0.035) for z in levels)
        guides = joined(panel(Rect(x, 0, x + 0.07, top + 0.2), -2.0, -1.9) for x in (x0 + 0.1, x1 - 0.17))
        return [Piece(boards, style.guard), Piece(guides, "steel")]
    y = -max(thickness * 0.9, 0.12)
    edges = np.linspace(x0, x1, style.panels + 1)
    doors = [
        panel(
            Rect(edges[k] + 0.007, 0.01, edges[k + 1] - 0.007, top),
            y - 0.03 * k * (style.panels > 2) - 0.025,
            y - 0.03 * k * (style.panels > 2),
        )
        for k in range(style.panels)
    ]
    portal = Rect(x0 - style.surround, 0, x1 + style.surround, top + style.surround)
    steel = [
        *doors,
        frame(hole, 0.015, y - 0.1, 0.004, False),
        frame(portal, style.surround + 0.008, 0, 0.025, False),
    ]
    steel.append(panel(Rect(x0, 0, x1, 0.008), y - 0.1, 0))
    pieces = [Piece(joined(steel), "lift_steel"), Piece(panel(hole, y - 0.13, y - 0.11), "black")]
    if rng.random() < 0.25:
        pieces.append(Piece(panel(Rect(x0 + 0.1, 1.3, x0 + 0.35, 1.65), y, y + 0.004), "sign"))
    return pieces


def call_station(hole: Rect, style: LiftStyle) -> list[Piece]:
    """The buttons beside the doors and the indicator above them, which are not part of the mask."""
    x, z = hole.x1 + style.surround + 0.05, hole.y1 + style.surround + 0.03
    buttons = joined(
        panel(Rect(x + 0.025, level, x + 0.065, level + 0.04), 0, 0.018) for level in (1.06, 1.14)
    )
    return [
        Piece(panel(Rect(x, 1.0, x + 0.09, 1.25), 0, 0.012), "lift_steel"),
        Piece(joined([buttons, panel(Rect(-0.15, z, 0.15, z + 0.1), 0, 0.02)]), "black"),
    ]
