"""A picture that wraps at its edges, measured in metres, and the marks that can be made on it."""

import colorsys
import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

Field = np.ndarray  # float32 that broadcasts to (rows, columns)


class Bond(NamedTuple):
    """A laying pattern of bricks, tiles or boards."""

    row: np.ndarray
    column: np.ndarray
    from_side: Field  # metres to the nearest upright joint
    from_bed: Field  # metres to the nearest level joint

    @property
    def from_joint(self) -> Field:
        return np.minimum(self.from_side, self.from_bed)


class Canvas:
    """Starts transparent. Colours are sRGB from 0 to 1, and y runs upwards from row 0."""

    def __init__(self, rng: np.random.Generator, width: float, rows: int, columns: int) -> None:
        self.rng = rng
        self.shape = (rows, columns)
        self.texel = width / columns
        self.width, self.height = width, rows * self.texel
        self.x = (np.arange(columns, dtype=np.float32)[None] + 0.5) * self.texel
        self.y = (np.arange(rows, dtype=np.float32)[:, None] + 0.5) * self.texel
        self._planes = np.zeros((4, rows, columns), np.float32)  # premultiplied RGBA

    def fill(self, colour: ArrayLike) -> None:
        self._planes[:] = _opaque(colour)[:, None, None]

    def paint(self, cover: Field, colour: ArrayLike, shade: Field | float = 1) -> None:
        """Lay a colour, times `shade`, over what is there. `cover` is clipped to between 0 and 1."""
        cover = np.clip(cover, 0, 1, dtype=np.float32)
        kept, lit = 1 - cover, cover * shade
        for plane, value, amount in zip(self._planes, _opaque(colour), (lit, lit, lit, cover), strict=True):
            plane *= kept
            plane += value * amount

    def shade(self, change: Field, warmth: float = 0) -> None:
        """Lighten by a fraction, or darken. With `warmth`, what darkens also turns brown."""
        for plane, weight in zip(self._planes, (1 - warmth, 1, 1 + 1.5 * warmth), strict=False):
            plane *= 1 + weight * change

    def cloud(self, size: float, height: float | None = None, rough: float = 0.6) -> Field:
        """Fractal noise of unit spread whose largest features are `size` wide and `height` high."""
        finest = np.array(self.shape) // 3
        cells = np.clip(np.rint([self.height / (height or size), self.width / size]), 2, finest).astype(int)
        field, strength = self.rng.standard_normal(tuple(cells), np.float32), 1.0
        while (cells < finest).all() and strength > 0.03:
            cells, strength = np.minimum(2 * cells, finest), strength * rough
            field = _enlarge(field, *cells)
            field += (self.rng.random(tuple(cells), np.float32) - 0.5) * (3.5 * strength)
        return _enlarge((field - field.mean()) / field.std(), *self.shape)

    def grain(self) -> Field:
        """Noise of about unit spread and two texels in size: the finest that one ray a pixel can bear."""
        rows, columns = self.shape
        return _enlarge(self.rng.standard_normal((rows // 2, columns // 2), np.float32), rows, columns)

    def bond(self, columns: int, rows: int, stagger: float = 0) -> Bond:
        """So many units across and up, with every other course shifted by `stagger` of a unit."""
        wide, high = self.width / columns, self.height / rows
        row = (self.y / high).astype(int)
        along = self.x / wide + np.array([[0], [stagger]], np.float32)
        course = row[:, 0] % 2
        from_side = np.abs(along - np.rint(along)) * wide
        from_bed = np.abs(self.y - np.rint(self.y / high) * high)
        return Bond(row, (along.astype(int) % columns)[course], from_side[course], from_bed)

    def each(self, bond: Bond) -> Field:
        """One normally distributed number for each unit of a bond."""
        rows, columns = bond.row.max() + 1, bond.column.max() + 1
        return self.rng.standard_normal(rows * columns, np.float32).take(bond.row * columns + bond.column)

    def within(self, distance: Field | float, reach: Field | float) -> Field:
        """Cover where `distance` is under `reach`, with an edge two texels soft, which does not alias."""
        return np.clip((reach - distance) / (2 * self.texel) + 0.5, 0, 1)

    def spot(self) -> np.ndarray:
        return self.rng.random(2) * (self.width, self.height)

    def box(self, corner: ArrayLike, size: ArrayLike, colour: ArrayLike, opacity: float = 1) -> None:
        (left, low), (wide, high) = (np.rint(np.divide(v, self.texel)).astype(int) for v in (corner, size))
        rows, columns = np.arange(low, low + max(high, 1)), np.arange(left, left + max(wide, 1))
        self._dab(self._places(rows[:, None], columns).ravel(), _opaque(colour)[:, None], opacity)

    def stroke(self, points: ArrayLike, width: float, colour: ArrayLike, opacity: float = 1) -> None:
        """A line with round ends and a soft rim through (N, 2) points."""
        path, radius = np.asarray(points) / self.texel, width / 2 / self.texel
        run = np.r_[0, np.cumsum(np.hypot(*np.diff(path, axis=0).T))]
        steps = np.arange(0, run[-1] + 0.01, max(0.7, radius / 2))
        x, y = (np.rint(np.interp(steps, run, values)).astype(int)[:, None] for values in path.T)
        for reach, share in ((radius + 0.8, 0.35), (radius, 1)):
            up, across = _disc(reach)
            self._dab(self._places(y + up, x + across).ravel(), _opaque(colour)[:, None], opacity * share)

    def wander(self, start: ArrayLike, heading: float, length: float, wobble: float) -> np.ndarray:
        """The (N, 2) points of a crooked path, such as a crack."""
        turns = heading + wobble * (np.cumsum(self.rng.normal(0, 0.35, 24)) + self.rng.normal(0, 1, 24))
        return np.cumsum(np.c_[np.cos(turns), np.sin(turns)], axis=0) * length / 24 + np.asarray(start)

    def chips(self, spots: np.ndarray, size: float, colours: ArrayLike, shadow: float = 0) -> None:
        """Angular bits up to `size` across at (N, 2) spots, each in a shade of one of the colours."""
        count, radius = len(spots), max(size / 2 / self.texel, 1.5)
        up, across = _disc(radius)
        facing = self.rng.uniform(0, math.tau, (count, 1)) + self.rng.normal(0, 0.3, (5, count, 1))
        facing = (facing + np.arange(5)[:, None, None] * math.tau / 5).astype(np.float32)
        out = np.cos(facing) * across.astype(np.float32) + np.sin(facing) * up.astype(np.float32)
        sides = radius * self.rng.uniform(0.3, 0.9, (count, 1)) * self.rng.uniform(0.4, 1, (5, count, 1))
        chip, texel = np.nonzero((out < sides.astype(np.float32)).all(axis=0))
        x, y = (spots / self.texel).astype(int).T
        rows, columns = y[chip] + up[texel], x[chip] + across[texel]
        if shadow:
            drop = 1 + int(radius / 5)
            self._dab(self._places(rows - drop, columns + drop), _opaque(0.08)[:, None], shadow)
        options = np.reshape(colours, (-1, 3))
        shades = options[self.rng.integers(len(options), size=count)] * self.rng.uniform(0.8, 1.1, (count, 1))
        self._dab(self._places(rows, columns), np.c_[shades, np.ones(count)].T.astype(np.float32)[:, chip], 1)

    def scatter(self, count: float, heaps: int = 0, spread: float = 0.4) -> np.ndarray:
        """(N, 2) spots, spread evenly or gathered in heaps."""
        spots = self.rng.random((int(count) + 1, 2)) * (self.width, self.height)
        if heaps:
            middles = spots[self.rng.integers(min(heaps, len(spots)), size=len(spots))]
            return middles + self.rng.laplace(0, spread, spots.shape)
        return spots

    def any_colour(self, saturation: float = 0.7, value: float = 0.8) -> np.ndarray:
        dull = self.rng.uniform(0.7, 1, 2)
        return np.array(colorsys.hsv_to_rgb(self.rng.random(), saturation * dull[0], value * dull[1]))

    def pixels(self) -> np.ndarray:
        """uint8 (rows, columns, 4) with straight alpha."""
        alpha = self._planes[3]
        # Bare texels are grey, since filtering would smear black ones into a dark fringe.
        scale = 255 / (alpha + 0.001)
        planes = [*((plane + 0.0005) * scale for plane in self._planes[:3]), alpha * 255]
        return np.stack([np.clip(plane + 0.5, 0, 255).astype(np.uint8) for plane in planes], axis=-1)

    def _places(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        return rows % self.shape[0] * self.shape[1] + columns % self.shape[1]

    def _dab(self, places: np.ndarray, colour: np.ndarray, opacity: float) -> None:
        for plane, value in zip(self._planes.reshape(4, -1), colour, strict=True):
            plane[places] = plane[places] * (1 - opacity) + value * opacity


def above(field: Field | float, level: Field | float, softness: float = 0.08) -> Field:
    """Cover where a field exceeds a level."""
    return np.clip((field - level) / softness, 0, 1)


def soak(field: Field, level: Field | float, depth: float) -> Field:
    """Cover that deepens above a level without ever turning flat, as a stain does. It is ½ at `depth`."""
    excess = np.maximum(field - level, 0)
    return excess / (excess + depth)


def _opaque(colour: ArrayLike) -> np.ndarray:
    rgba = np.ones(4, np.float32)
    rgba[:3] = colour
    return rgba


def _disc(radius: float) -> tuple[np.ndarray, np.ndarray]:
    reach = int(radius)
    line = np.arange(-reach, reach + 1)
    up, across = np.nonzero(line[:, None] ** 2 + line**2 <= radius**2)
    return up - reach, across - reach


def _enlarge(field: Field, rows: int, columns: int) -> Field:
    return _spline(field.shape[0], rows) @ field @ _spline(field.shape[1], columns).T


@lru_cache(maxsize=256)
def _spline(cells: int, texels: int) -> np.ndarray:
    """A (texels, cells) matrix of Catmull-Rom weights for a closed loop of cells."""
    position = np.arange(texels) * cells / texels
    weights = np.zeros((texels, cells), np.float32)
    for step in range(-1, 3):
        cell = position.astype(int) + step
        d = np.abs(position - cell)
        near, far = (1.5 * d - 2.5) * d**2 + 1, ((2.5 - 0.5 * d) * d - 4) * d + 2
        weights[np.arange(texels), cell % cells] += np.where(d < 1, near, far)
    return weights
