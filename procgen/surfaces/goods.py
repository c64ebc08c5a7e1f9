"""Patterns of timber, metal, packaging and what grows outside. `bold` is how strongly they show."""

import math

import numpy as np

from ..chance import pick
from .canvas import Canvas, above


def timber(c: Canvas, bold: float) -> None:
    c.fill(0.9)
    c.shade((0.03 + 0.04 * bold) * c.cloud(0.04, 0.7) + 0.04 * c.cloud(0.4), warmth=0.3)
    c.chips(c.scatter(12), 0.05, [(0.6, 0.48, 0.38)])


def plywood(c: Canvas, bold: float) -> None:
    """Rotary-cut veneer, whose rings spread into flames."""
    c.fill(0.9)
    rings = np.sin(9 * c.cloud(0.4, 1.4, rough=0.25))
    c.shade((0.025 + 0.04 * bold) * rings + 0.035 * c.cloud(0.3, 1), warmth=0.4)


def veneer(c: Canvas, bold: float) -> None:
    c.fill(0.88)
    c.shade((0.025 + 0.05 * bold) * c.cloud(0.07, 1.2, rough=0.7), warmth=0.25)


def osb(c: Canvas, bold: float) -> None:
    c.fill(0.82)
    strands = [(0.98, 0.96, 0.9), (0.88, 0.84, 0.76), (0.78 - 0.15 * bold,) * 3]
    c.chips(c.scatter(1500), 0.09, strands)


def galvanised(c: Canvas, bold: float) -> None:
    c.fill(0.88)
    c.chips(c.scatter(500), 0.07, [(0.9, 0.91, 0.92)])
    c.paint(np.full(c.shape, 0.7 - 0.3 * bold), 0.88)
    c.shade((0.025 + 0.04 * bold) * c.cloud(0.2, 0.7))


def brushed(c: Canvas, bold: float) -> None:
    """Upright bands stand in for the drawn-out reflections of brushed steel."""
    c.fill(0.85)
    c.shade((0.03 + 0.07 * bold) * c.cloud(0.3, 4, rough=0.45))


def rust(c: Canvas, bold: float) -> None:
    c.fill((0.5, 0.3, 0.2))
    c.paint(above(c.cloud(0.3, rough=0.75), 0.2, 0.8), (0.66, 0.4, 0.2))
    c.paint(bold * above(c.cloud(0.3, 0.6, rough=0.75), 0.5, 0.3), (0.3, 0.25, 0.23))


def scuffed(c: Canvas, bold: float) -> None:
    """Paint or plastic that has had a life on site."""
    c.fill(0.94)
    c.shade((0.01 + 0.035 * bold) * c.cloud(0.5, rough=0.7), warmth=0.2)
    c.paint(
        0.7 * bold * above(c.cloud(0.25, 0.5, rough=0.9) + 0.3 * c.grain(), 2.4 - 0.7 * bold, 0.7),
        (0.55, 0.48, 0.42),
    )


def corrugated(c: Canvas, bold: float) -> None:
    c.fill(0.82)
    ribs = np.clip(1.6 * np.sin(c.x * (math.tau * pick(c.rng, [10, 14, 20]) / c.width)), -1, 1)
    c.shade((0.08 + 0.1 * bold) * ribs + 0.04 * c.each(c.bond(3, 1)) + 0.04 * c.cloud(0.2, 1.2))


def wool(c: Canvas, bold: float) -> None:
    c.fill(0.86)
    c.shade((0.05 + 0.04 * bold) * c.cloud(0.2, 0.08, rough=0.7), warmth=0.2)
    c.shade(-0.4 * c.within(c.bond(2, 1).from_joint, 0.008))


def creased(c: Canvas, bold: float) -> None:
    """Foil, tarpaulin and cloth."""
    c.fill(0.86)
    folds = np.abs(c.cloud(0.3, 1, rough=0.35)) + np.abs(c.cloud(0.6, 0.4, rough=0.35))
    slope = np.roll(folds, (1, 2), axis=(0, 1)) - folds
    c.shade((0.03 + 0.05 * bold) * np.tanh(slope / slope.std()))


def packaging(c: Canvas, bold: float) -> None:
    """Cardboard and sacks, with tape and print."""
    c.fill(0.9)
    c.shade(0.025 * c.cloud(0.4))
    c.box((0, c.spot()[1]), (c.width, 0.07), c.any_colour(), 0.3 + 0.6 * bold)
    c.box((c.spot()[0], 0), (0.05, c.height), 0.7, 0.7)
    for _ in range(7):
        _print(c, c.spot(), 0.25, 0.045, pick(c.rng, [1, 2, 3]), c.any_colour(0.9, 0.5))


def hazard(c: Canvas, bold: float) -> None:
    ground, stripe = (((0.95, 0.78, 0.08), 0.12), (0.93, (0.8, 0.12, 0.1)))[round(3 * bold) % 2]
    c.fill(ground)
    c.paint(above(np.sin((c.x + c.y) * (4 * math.tau / c.width)), -0.1, 0.2), stripe)
    c.shade((0.02 + 0.04 * bold) * c.cloud(0.3))


def poster(c: Canvas, bold: float) -> None:
    """Notices and drawings. They are mapped in world space, so any cut of them must look like print."""
    c.fill(pick(c.rng, [0.95, 0.92, c.any_colour(0.4, 1)]))
    for _ in range(int(3 + 9 * bold)):
        c.box(c.spot(), c.rng.uniform(0.08, 0.45, 2), c.any_colour(0.85, 0.9))
    for _ in range(10):
        _print(c, c.spot(), 0.35, c.rng.uniform(0.03, 0.07), int(c.rng.integers(1, 6)), 0.15)


def sign(c: Canvas, bold: float) -> None:
    c.fill(pick(c.rng, [0.95, 0.95, (0.95, 0.8, 0.1), (0.1, 0.55, 0.3)]))
    for place in np.ndindex(3, 3):
        middle = (np.array(place) + 0.5) * c.width / 3
        c.stroke([middle], 0.19, pick(c.rng, [(0.1, 0.3, 0.7), (0.8, 0.1, 0.1), (0.12, 0.12, 0.12)]))
        c.stroke(middle + c.rng.uniform(-0.055, 0.055, (4, 2)), 0.025, 0.95)
        _print(c, middle - (0.12, 0.15), 0.25, 0.04, 1, 0.12)


def _print(
    c: Canvas, start: np.ndarray, width: float, leading: float, lines: int, ink: np.ndarray | float
) -> None:
    for line in range(lines):
        breaks = np.r_[0, np.sort(c.rng.random(3))] * width
        for left, wide in zip(breaks, np.diff(breaks), strict=False):
            c.box(start + np.r_[1.2 * left, -line * leading], (wide, 0.45 * leading), ink, 0.85)


def foliage(c: Canvas, bold: float) -> None:
    c.fill(0.45)
    c.chips(c.scatter(1600, 40, 0.2), 0.2, [(0.95, 0.95, 0.7), (0.7, 0.75, 0.7), (0.85, 0.9, 0.8)], 0.5)
    c.shade((0.1 + 0.1 * bold) * c.cloud(0.7))


def grass(c: Canvas, bold: float) -> None:
    c.fill((0.45, 0.55, 0.25))
    c.paint(above(c.cloud(2, rough=0.75), 0.8 - bold, 0.8), (0.62, 0.57, 0.4))
    c.shade(0.06 * c.cloud(1.5))


def yard(c: Canvas, bold: float) -> None:
    """Bare ground, which is only seen from afar, where anything fine would flicker."""
    c.fill(0.8)
    c.shade((0.04 + 0.05 * bold) * c.cloud(6, 3), warmth=0.2)


def facade(c: Canvas, bold: float) -> None:
    """Four storeys of a building across the street."""
    c.fill(0.9)
    bays = c.bond(pick(c.rng, [4, 5, 6]), 4)
    c.shade(0.03 * c.cloud(1, 4) - 0.2 * c.within(bays.from_bed, 0.1))
    panes = c.within(c.rng.uniform(0.1, 0.6), bays.from_side) * c.within(0.75, bays.from_bed)
    c.paint(panes, (0.3, 0.35, 0.4), 1 + (0.15 + 0.15 * bold) * c.each(bays))
