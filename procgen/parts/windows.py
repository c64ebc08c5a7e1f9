"""Windows, from a bare hole to a glazed frame with mullions, sill and foil."""

from dataclasses import dataclass

import numpy as np

from ..chance import pick
from ..plan import Piece
from ..rooms import Rect
from ..settings.structure import Windows
from ..shapes import joined, sheet
from .joinery import frame, glazing_bars, pane, panel


@dataclass(frozen=True)
class WindowStyle:
    """What the windows of one row share."""

    framed: bool
    bar: float
    pane_width: float
    transoms: str
    setback: float  # share of the wall's thickness between the room and the frame
    sill: bool
    surround: str
    key: int


def sample_style(rng: np.random.Generator, settings: Windows, fitted: float) -> WindowStyle:
    """`fitted` scales the share of windows with frames to the stage of the build."""
    return WindowStyle(
        framed=rng.random() < 1 - (1 - settings.glazed_share) ** fitted,
        bar=rng.uniform(0.04, 0.1),
        pane_width=settings.pane_width.sample(rng),
        transoms=pick(rng, ("none", "none", "top", "top", "middle", "both", "grid", "grid")),
        setback=rng.uniform(0.25, 0.8),
        sill=rng.random() < 0.5,
        surround=pick(rng, ("", "", "", "foam", "mortar", "architrave")),
        key=int(rng.random() * 2),
    )


def window(
    rng: np.random.Generator, hole: Rect, thickness: float, style: WindowStyle, foil: bool
) -> list[Piece]:
    y, trim = -thickness * style.setback, f"window_trim#{style.key}"
    pieces = []
    if style.surround in ("foam", "mortar"):
        back, front = (y - 0.02, y + 0.045) if style.surround == "foam" else (-thickness - 0.003, 0.003)
        if style.framed or style.surround == "mortar":
            pieces.append(Piece(frame(hole, 0.018, back, front), style.surround))
    if style.framed:
        pieces += _sashes(rng, hole, y, style, trim)
        if style.surround == "architrave":
            pieces.append(Piece(frame(hole.grown(0.07), 0.08, 0, 0.02), trim))
        if style.sill and hole.y0 > 0.3:
            board = Rect(hole.x0 - 0.04, hole.y0 - 0.015, hole.x1 + 0.04, hole.y0 + 0.024)
            pieces.append(Piece(panel(board, y, 0.05), "sill"))
    elif rng.random() < 0.25 and hole.size[1] > 1.0:
        rails = [Rect(hole.x0, hole.y0 + rise, hole.x1, hole.y0 + rise + 0.11) for rise in (0.15, 0.6)]
        pieces.append(
            Piece(joined(panel(rail, y, y + 0.03) for rail in rails), pick(rng, ("timber", "hazard")))
        )
    if foil:
        x, z = np.meshgrid(np.linspace(hole.x1, hole.x0, 7), np.linspace(hole.y0, hole.y1, 5))
        billow = min(y + 0.06, -0.01) + rng.uniform(-0.008, 0.008, x.shape)
        pieces.append(Piece(sheet(np.stack([x, billow, z], axis=-1)), "foil"))
    return pieces


def _sashes(rng: np.random.Generator, hole: Rect, y: float, style: WindowStyle, trim: str) -> list[Piece]:
    width, height = hole.size
    bar = min(style.bar, min(width, height) / 5)
    light = hole.grown(-bar)
    lights = max(1, round(width / style.pane_width))
    rows = max(1, round(height / max(0.3, style.pane_width * 0.9)))
    grid = [k / rows for k in range(1, rows)]
    transoms = {"none": [], "top": [0.72], "middle": [0.5], "both": [0.25, 0.75], "grid": grid}[
        style.transoms
    ]
    slender = 0.5 if style.transoms == "grid" else 1.1
    bars = glazing_bars(light, lights, transoms if height > 0.8 else [], bar * slender, y, 0.054)
    pieces = [Piece(joined([frame(hole.grown(-0.002), bar, y - 0.033, y + 0.033), bars]), trim)]
    pieces.append(Piece(pane(light, y), "frosted" if rng.random() < 0.08 else "glass"))
    if rng.random() < 0.12:
        blind = Rect(light.x0, light.y1 - light.size[1] * rng.uniform(0.2, 0.7), light.x1, light.y1)
        pieces.append(Piece(pane(blind, y - 0.02), pick(rng, ("plywood", "white", "corrugated"))))
    return pieces
