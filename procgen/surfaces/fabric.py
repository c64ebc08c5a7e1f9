"""Patterns of the building's fabric. `bold`, from 0 to 1, is how strongly their structure shows.

Most are drawn near white and get their colour from the material's tint.
"""

import numpy as np

from ..chance import pick
from .canvas import Canvas, above

_PALE = 0.83


def _mottle(c: Canvas, strength: float, size: float = 1.0) -> None:
    c.shade(strength * (c.cloud(size, rough=0.76) + 0.45 * c.grain()), warmth=0.15)


def plain(c: Canvas, bold: float) -> None:
    c.fill(1)


def paint(c: Canvas, bold: float) -> None:
    c.fill(0.95)
    c.shade((0.004 + 0.02 * bold) * c.cloud(0.5, 1.2), warmth=0.2)


def plaster(c: Canvas, bold: float) -> None:
    """Trowelled coats, some still damp."""
    c.fill(0.9)
    coats = c.cloud(0.9, 1.2, rough=0.55)
    c.shade(-(0.02 + 0.1 * bold) * above(coats, 0.4, 0.15) + 0.05 * bold * above(-coats, 0.8), warmth=0.1)
    _mottle(c, 0.012 + 0.03 * bold, 0.5)


def raw_concrete(c: Canvas, bold: float) -> None:
    c.fill(_PALE)
    _mottle(c, 0.035 + 0.05 * bold)
    c.shade((0.04 + 0.1 * bold) * (0.3 - above(c.cloud(0.7, 0.35, rough=0.75), 0.7, 0.2)))
    c.chips(c.scatter(60 + 300 * bold, 12), 0.035, [(0.55, 0.54, 0.52)])


def cast_concrete(c: Canvas, bold: float) -> None:
    """Formwork panels with their fins, tie holes and the runs below a pour."""
    raw_concrete(c, 0.6 * bold)
    columns, rows = pick(c.rng, [(4, 2), (2, 2), (6, 2), (2, 4), (5, 2)])
    panels = c.bond(columns, rows)
    c.shade((0.015 + 0.04 * bold) * c.each(panels) + 0.025 * bold * c.cloud(0.08, 1.5), warmth=0.1)
    ragged = c.cloud(0.25)
    c.shade(-(0.03 + 0.07 * bold) * above(0.05 + 0.04 * ragged, panels.from_joint, 0.06))
    c.shade(-(0.2 + 0.2 * bold) * c.within(panels.from_joint, 0.009 + 0.003 * ragged))
    ties = c.bond(columns * (2 if columns < 4 else 1), 4)
    from_tie = np.hypot(ties.from_side - ties.from_side.max(), ties.from_bed - c.height / 8)
    c.shade(0.07 * c.within(from_tie, 0.05) - 0.6 * c.within(from_tie, 0.021))


def board_concrete(c: Canvas, bold: float) -> None:
    raw_concrete(c, 0.6 * bold)
    boards = c.bond(2, pick(c.rng, [16, 24, 32]), 0.4)
    c.shade((0.025 + 0.06 * bold) * c.each(boards) + 0.03 * c.cloud(1.2, 0.04), warmth=0.15)
    c.shade(-(0.15 + 0.25 * bold) * c.within(boards.from_joint, 0.007 + 0.005 * c.cloud(0.6, 0.15)))


def soffit(c: Canvas, bold: float) -> None:
    """The underside of a slab: the print of plywood sheets, and rust from the reinforcement."""
    raw_concrete(c, 0.7 * bold)
    sheets = c.bond(2, pick(c.rng, [4, 8, 10]), pick(c.rng, [0, 0.5]))
    c.shade((0.02 + 0.06 * bold) * c.each(sheets), warmth=0.2)
    leak = c.cloud(0.5, rough=0.75)
    c.shade(-(0.2 + 0.25 * bold) * c.within(sheets.from_joint, 0.011 + 0.012 * bold * leak), warmth=0.15)
    c.paint(0.4 * bold * above(c.cloud(0.8, 0.2), 1.4, 0.8), (0.6, 0.42, 0.26))


def block(c: Canvas, bold: float) -> None:
    c.fill(_PALE)
    blocks = c.bond(*pick(c.rng, [(7, 14), (5, 12), (8, 14), (6, 12)]), 0.5)
    c.shade((0.02 + 0.04 * bold) * c.each(blocks), warmth=0.1)
    mortar = c.within(blocks.from_joint, 0.007 + 0.003 * bold * c.cloud(0.12))
    c.paint(mortar, pick(c.rng, [0.68 - 0.2 * bold, 0.7 - 0.15 * bold, 1]))
    _mottle(c, 0.02 + 0.03 * bold, 0.6)


def brick(c: Canvas, bold: float) -> None:
    """Fired clay in its own colours, from facing bricks to large hollow blocks."""
    clays = [(0.64, 0.41, 0.32), (0.78, 0.5, 0.35), (0.52, 0.36, 0.3), (0.76, 0.62, 0.48), (0.72, 0.44, 0.33)]
    c.fill(pick(c.rng, clays))
    bricks = c.bond(*pick(c.rng, [(10, 32), (10, 32), (10, 26), (7, 10)]), 0.5)
    c.shade((0.05 + 0.08 * bold) * c.each(bricks), warmth=-0.1)
    smears = c.cloud(0.4, rough=0.8)
    c.paint(
        c.within(bricks.from_joint, 0.006 + 0.0015 * smears),
        pick(c.rng, [0.65, 1.2, 1.3]) * np.r_[0.6, 0.57, 0.52],
    )
    c.paint(0.6 * bold * above(smears, 0.7, 1), (0.76, 0.72, 0.66))
    _mottle(c, 0.03 + 0.05 * bold)


def _jointed(c: Canvas, bold: float, paper: tuple[float, float, float]) -> None:
    c.fill(np.multiply(paper, 1.04 - 0.14 * bold))
    boards = c.bond(4, 2)
    c.shade(0.015 * c.each(boards) + 0.008 * c.cloud(1))
    c.shade(-0.4 * c.within(boards.from_joint, 0.005))
    ragged = c.cloud(0.2)
    screws = c.bond(8, 16)
    from_screw = np.hypot(screws.from_side, 0.65 * screws.from_bed)
    c.shade(-0.45 * c.within(from_screw, 0.01))
    filler = np.maximum(
        c.within(boards.from_joint, c.rng.uniform(0.06, 0.14) + 0.012 * ragged),
        c.within(from_screw, 0.034 + 0.01 * ragged),
    )
    c.paint(filler * above(c.cloud(2.4, rough=0.2), c.rng.uniform(-2.5, -0.5)), (0.95, 0.94, 0.91))


def grey_board(c: Canvas, bold: float) -> None:
    _jointed(c, bold, pick(c.rng, [(0.76, 0.75, 0.72), (0.8, 0.76, 0.68), (0.72, 0.73, 0.74)]))


def coloured_board(c: Canvas, bold: float) -> None:
    """Green boards resist damp, pink ones fire and blue ones knocks."""
    papers = [(0.62, 0.75, 0.63), (0.86, 0.68, 0.67), (0.65, 0.73, 0.81)]
    _jointed(c, 0.6 * bold, papers[round(5 * bold) % 3])


def screed(c: Canvas, bold: float) -> None:
    c.fill(_PALE)
    _mottle(c, 0.03 + 0.05 * bold, 1.5)
    c.shade((0.03 + 0.08 * bold) * (above(c.cloud(0.6, rough=0.8), 0.6, 0.3) - 0.3), warmth=-0.1)
    if c.rng.random() < 0.5:
        c.shade(-0.35 * c.within(c.bond(1, 1).from_joint, 0.01))
    for _ in range(int(2 + 14 * bold)):
        scuff = c.wander(c.spot(), c.rng.uniform(0, 7), c.rng.uniform(0.3, 1.6), 0.25)
        c.stroke(scuff, 0.02, pick(c.rng, [0.55, 1]), 0.35)
    c.chips(c.scatter(30 + 300 * bold, 10), 0.04, [(0.55, 0.53, 0.5), (1, 1, 0.98)])


def _tiled(c: Canvas, bold: float, columns: int, rows: int, lost: float) -> None:
    c.fill(0.92)
    tiles = c.bond(columns, rows)
    c.shade((0.01 + 0.03 * bold) * c.each(tiles), warmth=0.2)
    c.shade(-(0.25 + 0.35 * bold) * c.within(tiles.from_joint, 0.005), warmth=0.1)
    grime = c.cloud(0.8, rough=0.75)
    c.paint(above(0.6 * c.each(tiles) + grime, 5 - 3.3 * lost), (0.6, 0.57, 0.52))
    c.shade((0.01 + 0.03 * bold) * grime, warmth=0.3)


def wall_tiles(c: Canvas, bold: float) -> None:
    _tiled(c, bold, *pick(c.rng, [(16, 16), (12, 8), (4, 8), (20, 10), (12, 12)]), lost=bold)


def floor_tiles(c: Canvas, bold: float) -> None:
    count = pick(c.rng, [4, 6, 8, 10, 16])
    _tiled(c, bold, count, count, lost=0.8 * bold)
    if c.rng.random() < 0.4:
        tiles = c.bond(count, count)
        c.shade(((tiles.row + tiles.column) % 2).astype(np.float32) * -(0.1 + 0.3 * bold))


def terrazzo(c: Canvas, bold: float) -> None:
    c.fill(0.82 - 0.15 * bold)
    stones = [(1, 0.98, 0.94), (0.55, 0.53, 0.52), (0.85, 0.74, 0.62), (0.92, 0.92, 0.92)]
    size = 0.04 + 0.2 * bold**2
    c.chips(c.scatter(min(4000, 16 / size**2)), size, stones)
    _mottle(c, 0.035)


def dirt(c: Canvas, bold: float) -> None:
    """Trodden earth and broken stone."""
    c.fill(0.78)
    ground = c.cloud(0.7, rough=0.78) + 0.25 * c.grain()
    relief = ground - np.roll(ground, 2, axis=0)
    c.shade((0.05 + 0.04 * bold) * ground + (0.04 + 0.08 * bold) * relief, warmth=0.15)
    stones = [(0.95, 0.94, 0.92), (0.6, 0.58, 0.55), (0.82, 0.8, 0.78), (0.85, 0.62, 0.5)]
    c.chips(c.scatter(300 + 1200 * bold, 20), 0.06, stones, shadow=0.4)
    c.chips(c.scatter(15 + 120 * bold, 8), 0.17, stones, shadow=0.55)


def parquet(c: Canvas, bold: float) -> None:
    c.fill(_PALE)
    boards = c.bond(pick(c.rng, [2, 4]), pick(c.rng, [16, 24]), 0.4)
    c.shade((0.03 + 0.06 * bold) * c.each(boards) + 0.04 * c.cloud(0.8, 0.03), warmth=0.25)
    c.shade(-(0.2 + 0.3 * bold) * c.within(boards.from_joint, 0.003))


def ceiling_tiles(c: Canvas, bold: float) -> None:
    c.fill(0.92)
    tiles = c.bond(8, pick(c.rng, [8, 8, 4]))
    c.shade((0.008 + 0.025 * bold) * c.each(tiles), warmth=0.4)
    c.shade(-0.3 * c.within(tiles.from_joint, 0.014))
    c.shade(-0.2 * bold * above(c.cloud(0.7), 1.5), warmth=0.5)
