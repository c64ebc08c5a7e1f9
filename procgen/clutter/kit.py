"""A kit of unit solids from which assets are put together.

Each solid is only noted as a matrix, and all copies of one are made in a single step: a site has
thousands of members, and a numpy call for each would take longer than the add-on may.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np

from ..chance import pick
from ..plan import Piece
from ..shapes import Shape, boxes, joined, lathe, rods

Rng = np.random.Generator
Xyz = Sequence[float]

SHADES = 4
_GOLDEN = (math.sqrt(5) - 1) / 2


def _capped(sides: int) -> Shape:
    """The caps have vertices of their own, so that they stay flat under smooth shading."""
    mantle = lathe([(1, 0), (1, 1)], sides)
    cap = np.array([[k, k + 1, sides - 2 - k, sides - 1 - k] for k in range(sides // 2 - 1)])
    return joined([mantle, Shape(mantle.vertices[:sides], cap[:, ::-1]), Shape(mantle.vertices[sides:], cap)])


CUBE = boxes((-0.5, -0.5, 0), (0.5, 0.5, 1))
TUBE = rods((0, 0, 0), (0, 0, 1), 1, sides=5)
CYLINDER = _capped(12)
BALL = lathe([(0, -1), (0.7, -0.72), (1, 0), (0.7, 0.72), (0, 1)], 8)


def shade(rng: Rng, *roles: str) -> str:
    """One of the roles, in one of the few colours that it has on this site."""
    return f"{pick(rng, roles)}#{int(rng.random() * SHADES)}"


def spread(first: float, last: float, pitch: float) -> list[float]:
    """Evenly spaced places, both ends included, about `pitch` apart."""
    bays = max(1, round(abs(last - first) / pitch))
    return [first + (last - first) * k / bays for k in range(bays + 1)]


def corners(x: float, y: float) -> list[tuple[float, float]]:
    """Those of a rectangle about the origin, anticlockwise."""
    return [(-x, -y), (x, -y), (x, y), (-x, y)]


def patches(points: np.ndarray) -> Shape:
    """Separate quads from (K, 4, 3) corners."""
    return Shape(points.reshape(-1, 3), np.arange(4 * len(points)).reshape(-1, 4))


def cards(rng: Rng, centres: np.ndarray, reach: float) -> Shape:
    """Leaves, or sprays of them, tumbled about (K, 1, 3) centres."""
    along, across = rng.uniform(-reach, reach, (2, *centres.shape))
    return patches(centres + np.concatenate([along, across, -along, -across], axis=1))


class Kit:
    """The parts of one asset. Sizes are (width, depth, height), and `base` is the middle underneath."""

    def __init__(self) -> None:
        self._copies: defaultdict[tuple[str, Shape], list[Sequence[float]]] = defaultdict(list)
        self._shapes: list[Piece] = []
        self._count = 0

    def add(self, surface: str, shape: Shape) -> None:
        self._shapes.append(Piece(shape, surface))

    def insert(self, other: "Kit", matrix: np.ndarray) -> None:
        for shape, surface in other.pieces():
            self.add(surface, shape.moved(matrix))

    def put(self, surface: str, unit: Shape, base: Xyz, scale: Xyz, turn: float = 0) -> None:
        (x, y, z), (a, b, c), cos, sin = base, scale, math.cos(turn), math.sin(turn)
        rows = (a * cos, -b * sin, 0, x), (a * sin, b * cos, 0, y), (0, 0, c, z)
        self._copies[surface, unit] += (*rows, (0, 0, 0, 1))

    def box(self, surface: str, base: Xyz, size: Xyz, turn: float = 0) -> None:
        (x, y, z), (width, depth, height), less = base, size, self._shaving()
        self.put(surface, CUBE, (x, y, z + less / 2), (width - less, depth - less, height - less), turn)

    def plate(self, surface: str, x: float, z: float, width: float, height: float, front: float) -> None:
        """A box on the wall y = 0 that stands out as far as `front`."""
        self.box(surface, (x, front / 2, z), (width, front, height))

    def ball(self, surface: str, centre: Xyz, radii: Xyz) -> None:
        self.put(surface, BALL, centre, radii)

    def bar(self, surface: str, start: Xyz, end: Xyz, width: float, depth: float | None = None) -> None:
        """A member of oblong section, whose `width` lies level (along x, if it stands upright)."""
        less = self._shaving()
        self.between(surface, CUBE, start, end, width - less, (depth or width) - less)

    def tube(self, surface: str, start: Xyz, end: Xyz, radius: float) -> None:
        """A thin, open-ended rod."""
        self.between(surface, TUBE, start, end, radius, radius)

    def cylinder(self, surface: str, start: Xyz, end: Xyz, radius: float) -> None:
        self.between(surface, CYLINDER, start, end, radius, radius)

    def bent(self, surface: str, points: Iterable[Xyz], radius: float) -> None:
        for start, end in pairwise(points):
            self.tube(surface, start, end, radius)

    def between(self, surface: str, unit: Shape, start: Xyz, end: Xyz, width: float, depth: float) -> None:
        """A unit solid whose z axis is stretched from `start` to `end`."""
        x, y, z = start
        dx, dy, dz = end[0] - x, end[1] - y, end[2] - z
        level = math.hypot(dx, dy)
        ax, ay = (-dy / level, dx / level) if level > 1e-9 else (1, 0)
        scale = depth / (math.hypot(level, dz) or 1)
        bx, by, bz = -dz * ay * scale, dz * ax * scale, level * scale
        rows = (ax * width, bx, dx, x), (ay * width, by, dy, y), (0, bz, dz, z)
        self._copies[surface, unit] += (*rows, (0, 0, 0, 1))

    def pieces(self) -> tuple[Piece, ...]:
        groups: defaultdict[tuple[str, bool], list[Shape]] = defaultdict(list)
        for (surface, unit), rows in self._copies.items():
            groups[surface, unit.smooth].append(unit.moved(np.array(rows, float)))
        for shape, surface in self._shapes:
            groups[surface, shape.smooth].append(shape)
        return tuple(
            Piece(joined(shapes) if shapes[1:] else shapes[0], surface)
            for (surface, _), shapes in groups.items()
        )

    def _shaving(self) -> float:
        """Up to 3 mm, different each time: flush faces that overlap would render black."""
        self._count += 1
        return 0.0004 + 0.0026 * (self._count * _GOLDEN % 1)
