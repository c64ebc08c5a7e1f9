"""Transparent overlays of what time and the trades leave behind. `amount` runs from 0 to 1.

On those for walls, y is the height above the floor.
"""

import math

import numpy as np

from ..chance import pick
from .canvas import Canvas, Field, above, soak

_DIRT = (0.3, 0.25, 0.19)
_SOOT = (0.14, 0.125, 0.1)
_DUST = (0.8, 0.76, 0.68)
_SPRAYS = ((0.95, 0.3, 0.12), (0.95, 0.25, 0.5), (0.2, 0.7, 0.3), (0.15, 0.35, 0.8), (0.12, 0.12, 0.12))
_UNDERCOATS = (
    (0.62, 0.58, 0.52),
    (0.78, 0.73, 0.63),
    (0.5, 0.48, 0.45),
    (0.7, 0.52, 0.44),
    (0.86, 0.85, 0.8),
)
_DEBRIS = ((0.85, 0.83, 0.78), (0.6, 0.58, 0.54), (0.33, 0.3, 0.27), (0.66, 0.45, 0.33), (0.72, 0.68, 0.6))


def site_marks(c: Canvas, amount: float) -> None:
    """A wall on a live site: filled patches, cable chases, socket holes and the surveyor's spray."""
    rng = c.rng
    ragged = c.cloud(0.3, rough=0.7)
    filler = pick(rng, [0.92, (0.88, 0.86, 0.8), (0.56, 0.55, 0.53)])
    c.paint(
        0.7 * above(c.cloud(0.7, rough=0.45) + 0.15 * ragged, 2.4 - 0.9 * amount),
        filler,
        0.97 + 0.04 * ragged,
    )
    for _ in range(int(1 + 4 * amount)):
        x, y = rng.uniform(0, c.width), pick(rng, [0.3, 1.1, 1.1, 1.5])
        chase = c.wander((x, y), pick(rng, [1, 1, -1]) * math.pi / 2, 2.4, 0.03)
        c.stroke(chase, rng.uniform(0.04, 0.1), pick(rng, _UNDERCOATS), 0.9)
        if rng.random() < 0.5:
            c.stroke(chase, 0.02, pick(rng, [0.2, 0.3, (0.85, 0.4, 0.15)]))
        for socket in range(rng.integers(1, 4)):
            c.stroke([(x + 0.09 * socket, y)], 0.07, (0.25, 0.2, 0.18))
    for _ in range(int(1 + 6 * amount)):
        start = np.r_[rng.uniform(0, c.width), rng.uniform(0.7, 1.9)]
        _scrawl(c, start, rng.uniform(0.08, 0.22), 0.016, pick(rng, _SPRAYS))
    if rng.random() < 0.4:
        c.box((0, 1), (c.width, 0.012), pick(rng, _SPRAYS), 0.6)
    c.chips(c.scatter(250 * amount, 6, 0.2) * (1, 0.4), 0.04, [(0.45, 0.44, 0.42), _DUST])
    _foot(c, 0.6 * amount, ragged, pick(rng, [_DIRT, _DUST, (0.4, 0.39, 0.37)]))


def streaks(c: Canvas, amount: float) -> None:
    """Water that ran down from the slab, with its salts, algae and rust."""
    runs, wet = c.cloud(0.12, 1.6, rough=0.75), c.cloud(1.3, 2, rough=0.7)
    stain = pick(c.rng, [_DIRT, _SOOT, (0.27, 0.3, 0.16), (0.45, 0.32, 0.16)])
    c.paint((0.6 + 0.4 * amount) * soak(0.6 * runs + wet + 0.25 * c.y, 1.1 - 1.3 * amount, 1.2), stain)
    c.paint(0.5 * amount * above(0.7 * runs - wet, 1.2, 0.7), _DUST)
    _foot(c, amount, c.cloud(0.5, rough=0.75), stain)


def peeling(c: Canvas, amount: float) -> None:
    """Paint that has come off in flakes, down to older coats and plaster. Also for ceilings."""
    decay, grain = c.cloud(1.3, rough=0.74), c.cloud(0.3, rough=0.75)
    level = 1.7 - 1.3 * amount
    c.paint(0.3 * amount * above(decay, level - 1.3, 1.5), (0.45, 0.38, 0.25))
    _flake(c, decay + 0.25 * grain, level, pick(c.rng, _UNDERCOATS), 1 + 0.05 * grain)
    _flake(c, decay - 0.3 * grain, level + 0.6, pick(c.rng, _UNDERCOATS), 0.9 + 0.07 * grain)
    _cracks(c, 6 * amount)


def spalling(c: Canvas, amount: float) -> None:
    """Plaster that has fallen off the brickwork."""
    decay, grain = c.cloud(1.6, 1.2, rough=0.6), c.cloud(0.4, rough=0.75)
    level = 1.7 - 1.1 * amount
    _flake(c, decay + 0.2 * grain, level - 0.35, pick(c.rng, _UNDERCOATS), 1 + 0.05 * grain)
    bricks = c.bond(32, 48, 0.5)
    _flake(c, decay, level, (0.62, 0.39, 0.29), 1 + 0.12 * c.each(bricks))
    c.paint(above(decay, level + 0.05) * c.within(bricks.from_joint, 0.008), (0.62, 0.58, 0.52))
    _cracks(c, 5 * amount)
    _foot(c, amount, grain, _DIRT)


def soot(c: Canvas, amount: float) -> None:
    """Smoke and mould, with pale scars where the surface has come away. Also for ceilings."""
    smoke, scars = c.cloud(1.6, rough=0.7), c.cloud(0.5, 0.3, rough=0.85) + 0.15 * c.grain()
    c.paint(soak(smoke, -0.2 - 1.6 * amount, 1.1 - 0.6 * amount), pick(c.rng, [_SOOT, _DIRT]))
    c.paint(0.85 * above(scars + 0.4 * smoke, 1.9 - 0.9 * amount, 0.6), (0.72, 0.69, 0.63))


def damp(c: Canvas, amount: float) -> None:
    """Stains with tide marks, for floors and ceilings."""
    wet = c.cloud(1.4, rough=0.66) - (1.2 - amount)
    stain = pick(c.rng, [_DIRT, (0.5, 0.38, 0.2), (0.26, 0.24, 0.19)])
    tide = above(0.12, np.abs(wet), 0.12)
    c.paint((0.4 + 0.6 * amount) * (0.3 * above(wet, 0) + 0.25 * tide + 0.6 * soak(wet, 0.4, 1)), stain)
    c.paint(0.5 * amount * soak(c.cloud(0.5, rough=0.85) + 0.25 * c.grain() - 0.5 * wet, 1.5, 0.8), _DUST)
    _cracks(c, 5 * amount)


def graffiti(c: Canvas, amount: float) -> None:
    rng = c.rng
    for piece in range(int(1 + 2.5 * amount)):
        start = np.r_[2.7 * piece + rng.random(), rng.uniform(0.5, 1.1)]
        size = rng.uniform(0.5, 1)
        letters = _letters(c, start, size)
        coats = ((0.42, c.any_colour(0.6, 0.95)), (0.3, 0.1), (0.22, c.any_colour(0.8 * rng.random(), 0.9)))
        for width, colour in coats[rng.integers(2) :]:
            for letter in letters:
                c.stroke(letter, width * size * 0.75, colour)
    for _ in range(int(4 + 8 * amount)):
        start = np.r_[rng.uniform(0, c.width), rng.uniform(0.6, 2)]
        _scrawl(c, start, rng.uniform(0.15, 0.45), 0.026, pick(rng, [0.1, 0.1, 0.92, c.any_colour(0.9)]))
    _foot(c, amount, c.cloud(0.5, rough=0.75), _DIRT)


def mural(c: Canvas, amount: float) -> None:
    c.fill(c.any_colour(0.3, 0.7))
    for _ in range(int(2 + 2 * amount)):
        c.paint(
            above(c.cloud(c.rng.uniform(0.3, 1), rough=0.35), 0.6), c.any_colour(0.7 * c.rng.random(), 0.9)
        )
    for _ in range(8):
        _scrawl(c, c.spot(), 0.4, 0.04, pick(c.rng, [0.1, 0.92]))


def dust(c: Canvas, amount: float) -> None:
    """A live site's floor: plaster dust, footprints, splashes, offcuts and setting-out marks."""
    rng = c.rng
    drift = 0.8 * c.cloud(2, rough=0.75) + 0.28 * c.cloud(1.2, 0.1, rough=0.8)  # swept into lines
    drift += 0.3 * c.grain()
    c.paint((0.5 + 0.5 * amount) * soak(drift, 0.1, 1), _DUST)
    c.paint((0.3 + 0.4 * amount) * soak(-drift, 0.7, 0.6), (0.3, 0.26, 0.21))
    for _ in range(int(1 + 3 * amount)):
        trail = c.wander(c.spot(), rng.uniform(0, 7), 9, 0.2)
        for heel, stride in zip(trail[:14], np.diff(trail, axis=0), strict=False):
            c.stroke([heel, heel + 0.45 * stride], 0.09, _DUST, 0.4)
    for _ in range(int(5 * amount)):
        _scrawl(c, c.spot(), 0.2, 0.02, pick(rng, _SPRAYS))
    _offcuts(c, 25 * amount)
    c.chips(c.scatter(900 * amount, 9, 0.25), 0.05, _DEBRIS[:3], shadow=0.25)


def debris(c: Canvas, amount: float) -> None:
    """A derelict floor: drifts of dirt, fallen plaster and splinters."""
    drift = 0.8 * c.cloud(1.6, rough=0.85) + 0.38 * c.cloud(2.5, 0.15, rough=0.8)  # rutted
    drift += 0.3 * c.grain()
    c.paint((0.6 + 0.4 * amount) * soak(drift, 0.5 - amount, 0.7), pick(c.rng, [_DIRT, (0.42, 0.35, 0.27)]))
    c.paint(0.45 * above(-drift, 0.8, 0.8), _DUST)
    _cracks(c, 8 * amount)
    _offcuts(c, 40 * amount)
    c.chips(c.scatter(300 + 2500 * amount, 16, 0.35), 0.055, _DEBRIS, shadow=0.45)
    c.chips(c.scatter(10 + 160 * amount, 7, 0.35), 0.18, _DEBRIS, shadow=0.6)


def traffic(c: Canvas, amount: float) -> None:
    """Tyre marks, oil and worn painted lines."""
    rng = c.rng
    grain = c.cloud(0.5, rough=0.8)
    if rng.random() < 0.7:
        bays = c.bond(pick(rng, [1, 3]), 1)
        lines = c.within(pick(rng, [bays.from_side, bays.from_joint]), 0.05)
        c.paint(0.9 * lines * above(grain, -1.3, 0.8), pick(rng, [0.9, (0.9, 0.75, 0.15)]))
    for _ in range(int(2 + 2 * amount)):
        track = c.wander(c.spot(), rng.normal(0, 0.4), rng.uniform(3, 8), 0.04)
        track[:, 1] += rng.normal(0, 1) * np.linspace(-1, 1, len(track)) ** 2
        for rib in (0, 0.07, 0.14, 1.1, 1.17):
            c.stroke(track + np.r_[0, rib], 0.035, _SOOT, c.rng.uniform(0.04, 0.14 + 0.08 * amount))
    c.paint(0.8 * soak(c.cloud(0.9) + 0.3 * grain, 1.3 - amount, 1.2), _SOOT)
    _cracks(c, 5 * amount)


def _foot(c: Canvas, amount: float, ragged: Field, colour: tuple[float, float, float]) -> None:
    c.paint((0.45 + 0.5 * amount) * soak((0.2 + 0.5 * amount) * (1 + 0.3 * ragged), c.y, 0.35), colour)


def _flake(c: Canvas, decay: Field, level: float, colour: tuple[float, float, float], shade: Field) -> None:
    """A bare patch, with the shadow of the coat's edge along its top."""
    bare = above(decay, level)
    c.paint(bare, colour, shade * (0.6 + 0.4 * np.roll(bare, -2, axis=0)))


def _cracks(c: Canvas, count: float) -> None:
    for _ in range(int(count)):
        c.stroke(c.wander(c.spot(), c.rng.uniform(0, 7), c.rng.uniform(0.8, 3), 0.45), 0.012, _SOOT, 0.5)


def _offcuts(c: Canvas, count: float) -> None:
    for start in c.scatter(count, 5, 0.6):
        colour = pick(c.rng, [*_DEBRIS, (0.75, 0.62, 0.42), _SOOT])
        c.stroke([start, start + c.rng.normal(0, 0.16, 2)], c.rng.uniform(0.015, 0.04), colour)


def _letters(c: Canvas, start: np.ndarray, size: float) -> list[np.ndarray]:
    """The (N, 2) strokes of a word in no alphabet."""
    letters = []
    for place in range(c.rng.integers(2, 6)):
        points = c.rng.random((5, 2)) * 0.65
        points[:, 1] = c.rng.permutation(5) / 4
        for _ in range(c.rng.integers(3)):  # Cutting corners rounds the letter.
            cuts = np.stack([3 * points[:-1] + points[1:], points[:-1] + 3 * points[1:]], axis=1) / 4
            points = np.r_[points[:1], cuts.reshape(-1, 2), points[-1:]]
        letters.append(start + size * (points + np.r_[0.62 * place, 0]))
    return letters


def _scrawl(
    c: Canvas, start: np.ndarray, size: float, width: float, colour: np.ndarray | float | tuple[float, ...]
) -> None:
    for letter in _letters(c, start, size):
        c.stroke(letter, width, colour, 0.85)
