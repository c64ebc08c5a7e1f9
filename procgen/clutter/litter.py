"""What lies on the floor and is low enough to walk over: debris, scraps, offcuts and leads."""

import math

import numpy as np

from ..chance import pick
from ..rooms import Room
from ..shapes import Shape, rods
from .kit import CUBE, Kit, Rng, corners, patches

_DEBRIS = {
    "shell": ("rubble", "concrete", "brick", "block"),
    "services": ("rubble", "concrete", "grey", "block"),
    "drywall": ("plasterboard", "white", "rubble", "insulation"),
    "finishing": ("white", "plasterboard", "cardboard"),
    "stripped": ("rubble", "rubble#1", "brick", "concrete", "white", "black"),
}
_SCRAPS = ("cardboard", "white", "plasterboard", "plywood", "sack#0", "grey", "tarp#0")
_SQUARE = np.array(corners(0.5, 0.5))


def lumps(rng: Rng, spots: np.ndarray, sizes: np.ndarray) -> Shape:
    """Broken pieces lying on (K, 3) spots, each at most 0.6 of its size high."""
    count = len(spots)
    rough = (CUBE.vertices + rng.uniform(-0.22, 0.22, (count, 8, 3))) * rng.uniform(0.4, 1, (count, 1, 3))
    flat = (rough[..., 0] + 1j * rough[..., 1]) * np.exp(1j * math.tau * rng.random((count, 1)))
    vertices = np.stack([flat.real, flat.imag, np.abs(rough[..., 2]) * 0.49], axis=-1)
    quads = CUBE.quads + 8 * np.arange(count)[:, None, None]
    return Shape((vertices * sizes[:, None, None] + spots[:, None]).reshape(-1, 3), quads.reshape(-1, 4))


def strew(kit: Kit, rng: Rng, room: Room, stage: str, amount: float) -> None:
    count = amount * room.clear.area**0.7
    drifts = rng.random((5, 2))
    for surface in {pick(rng, _DEBRIS[stage]): None for _ in range(3)}:
        spots = _spots(rng, room, drifts, min(count * 2, 160), 0.15)
        sizes = 0.035 + 0.16 * rng.random(len(spots)) ** 3
        if len(spots):
            kit.add(surface, lumps(rng, np.column_stack([spots, np.zeros(len(spots))]), sizes))
    _scraps(kit, rng, pick(rng, _DEBRIS[stage]), _spots(rng, room, drifts, count * 8, 0.15), 0.16)
    _scraps(kit, rng, pick(rng, _SCRAPS), _spots(rng, room, drifts, count * 0.5, 0.55), 0.7)
    surface = pick(rng, ("timber", "timber#1", "galvanised", "rust"))
    for x, y in _spots(rng, room, drifts, count * 0.25, 0.62).tolist():
        size = rng.uniform(0.3, 1.2), rng.uniform(0.03, 0.14), rng.uniform(0.02, 0.05)
        kit.box(surface, (x, y, 0.002), size, rng.random() * math.pi)
    for _ in range(int(min(count / 22, 3) + rng.random() * min(amount, 0.8))):
        _lead(kit, rng, room)


def _on_floor(room: Room, points: np.ndarray, margin: float) -> np.ndarray:
    x, y = points.T
    floor = room.clear.grown(-margin)
    free = (x > floor.x0) & (x < floor.x1) & (y > floor.y0) & (y < floor.y1)
    if room.shafts:
        x0, y0, x1, y1 = np.array(room.shafts).T[:, :, None]
        free &= ~((x > x0 - margin) & (x < x1 + margin) & (y > y0 - margin) & (y < y1 + margin)).any(axis=0)
    return free


def _spots(rng: Rng, room: Room, drifts: np.ndarray, expected: float, margin: float) -> np.ndarray:
    """(K, 2) places: some anywhere, some in drifts, and some swept against the walls."""
    count, size = int(expected + rng.random()), np.array(room.clear.size)
    points = rng.random((count, 2)) * size
    third = count // 3
    points[:third] = drifts[rng.integers(0, len(drifts), third)] * size + rng.normal(0, 0.45, (third, 2))
    for axis in (0, 1):
        swept = points[third + axis : 2 * third : 2, axis]
        gap = margin + rng.exponential(0.15, len(swept))
        swept[:] = np.where(swept < size[axis] / 2, gap, size[axis] - gap)
    points += room.clear[:2]
    return points[_on_floor(room, points, margin)]


def _scraps(kit: Kit, rng: Rng, surface: str, spots: np.ndarray, largest: float) -> None:
    """Flakes and torn sheets. Each corner has its own height, so that no two lie in one plane."""
    if count := len(spots):
        outline = (_SQUARE + rng.uniform(-0.25, 0.25, (count, 4, 2))) * rng.uniform(0.25, 0.7, (count, 1, 2))
        flat = (outline @ (1, 1j)) * largest * np.exp(1j * math.tau * rng.random((count, 1)))
        flat += (spots @ (1, 1j))[:, None]
        kit.add(surface, patches(np.stack([flat.real, flat.imag, rng.uniform(0.003, 0.02, (count, 4))], -1)))


def _lead(kit: Kit, rng: Rng, room: Room) -> None:
    """An extension lead or a hose that snakes over the floor."""
    heading = rng.random() * math.tau + np.cumsum(np.convolve(rng.normal(0, 0.2, 34), np.ones(3), "valid"))
    trail = np.cumsum(0.22 * np.exp(1j * heading))
    trail -= trail.mean()
    start = room.clear[:2] + rng.uniform(0.2, 0.8, 2) * room.clear.size
    points = np.column_stack([trail.real + start[0], trail.imag + start[1], np.full(len(trail), 0.012)])
    free = _on_floor(room, points[:, :2], 0.12)
    kept = free[:-1] & free[1:]
    if kept.any():
        surface = pick(rng, ("cable", "cable", "yellow", "orange", "blue"))
        kit.add(surface, rods(points[:-1][kept], points[1:][kept], 0.01, sides=4))
