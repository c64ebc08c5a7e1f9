"""Columns: square, oblong, round or rolled steel, with their heads, plinths and paint."""

from dataclasses import dataclass

import numpy as np

from ..chance import pick, weighted
from ..plan import Piece
from ..settings.structure import Columns
from ..shapes import Shape, boxes, lathe

FLARE = 0.05  # metres by which a plinth stands out from the shaft


@dataclass(frozen=True)
class ColumnStyle:
    """What the columns of one floor share."""

    section: str
    width: float
    depth: float
    projection: float  # how far an engaged column stands out from its wall
    boarded: bool
    painted: bool
    band: tuple[float, float] | None
    plinth: float
    head: float


def sample_style(rng: np.random.Generator, settings: Columns) -> ColumnStyle:
    width = settings.width.sample(rng)
    angular = weighted(rng, {"square": 6.0, "oblong": 2.0, "steel": 1.0})
    section = "round" if rng.random() < settings.round_share else angular
    depth = width * (rng.uniform(1.2, 1.8) if angular == "oblong" else 1)
    band = pick(rng, ((0.0, 1.0), (0.0, 1.4), (0.0, 0.4), (0.9, 1.7), (1.2, 1.5), (0.0, 2.0)))
    return ColumnStyle(
        section,
        width,
        depth if section == "oblong" else width,
        projection=min(width, rng.uniform(0.12, 0.45)),
        boarded=rng.random() < settings.boarded_share,
        painted=rng.random() < 0.25,
        band=band if rng.random() < 0.3 else None,
        plinth=rng.uniform(0.1, 0.5) * (rng.random() < 0.2),
        head=rng.uniform(0.08, 0.25) * (rng.random() < 0.25),
    )


def column(style: ColumnStyle, height: float, wall_surface: str, engaged: bool) -> list[Piece]:
    """Centred on the origin or, if engaged, reaching out from a wall at y = 0."""

    def drum(bottom: float, top: float, flare: float = 0) -> Shape:
        half = style.width / 2 + flare
        if engaged:
            return boxes((-half, 0, bottom), (half, style.projection + flare, top))
        if style.section == "round":
            rim = [(half, bottom + 0.002), (half, top - 0.002)]  # Keeps the ends' shading off the side.
            return lathe([(0, bottom), (half, bottom), *rim, (half, top), (0, top)], 20)
        return boxes((-half, -style.depth / 2 - flare, bottom), (half, style.depth / 2 + flare, top))

    surface = wall_surface if style.boarded else "column_paint#0" if style.painted else "concrete"
    if style.section == "steel" and not style.boarded and not engaged:
        half = style.width / 2
        low = [(-half, -half, 0), (-half, half - 0.025, 0), (-0.012, 0.025 - half, 0)]
        high = [(half, 0.025 - half, height), (half, half, height), (0.012, half - 0.025, height)]
        return [Piece(boxes(low, high), "column_paint#0"), Piece(drum(0, 0.04, FLARE), "steel")]
    pieces = [Piece(drum(0, height), surface)]
    if style.band:
        pieces.append(Piece(drum(*style.band, 0.004), "column_paint#1"))
    if style.plinth:
        pieces.append(Piece(drum(0, style.plinth, FLARE), surface))
    if style.head:
        pieces.append(Piece(drum(height - 0.24, height, style.head), surface))
    return pieces
