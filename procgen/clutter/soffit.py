"""What a ceiling is built of: beams, ribs, joists, trusses and suspended grids."""

from itertools import pairwise

import numpy as np

from ..chance import pick
from .kit import Rng, patches, spread
from .void import Void

_STEELS = ("steel", "rust", "red", "white", "grey", "paint#2")


def structure(void: Void, rng: Rng) -> None:
    """The same generator gives the same system in every room of a site, as far as it fits."""
    system = pick(rng, ("beams", "beams", "beams", "ribs", "ribs", "waffle", "joists", "steel"))
    surface, steel = pick(rng, ("ceiling", "ceiling", "concrete")), pick(rng, _STEELS)
    depth, width, bay = min(rng.uniform(0.25, 0.55), void.gap), rng.uniform(0.22, 0.4), rng.uniform(3, 5.5)
    pitch, both_ways, trussed = rng.uniform(0.7, 1.4), rng.random() < 0.4, rng.random() < 0.65
    cross = void.crosswise()
    if trussed and void.top > 4.6 and void.gap > 0.7:
        for across in _beam_lines(cross, bay):
            _truss(cross, steel, across, min(void.gap - 0.002, 0.5 + void.plan.size[1] / 16))
        _ribs(void, steel, pitch + 0.5, 0.07, 0.14)
    elif system == "steel":
        for across in _beam_lines(cross, bay * 0.7):
            cross.member(steel, across, void.top - depth, 0.2, 0.02)
            cross.member(steel, across, void.top - depth + 0.01, 0.02, depth - 0.01)
        _ribs(void, "galvanised", pitch * 0.4, pitch * 0.2, min(0.07, depth / 2))
    elif system == "joists":
        _ribs(cross, "timber#1", pitch * 0.6, 0.08, depth * 0.55)
        for across in _beam_lines(void, bay):
            void.member("timber#1", across, void.top - depth, 0.2, depth)
    else:
        for direction in (cross, void)[: 1 + both_ways]:
            for across in _beam_lines(direction, bay):
                direction.member(surface, across, void.top - depth, width, depth)
        for direction in (void, cross)[: ("beams", "ribs", "waffle").index(system)]:
            _ribs(direction, surface, pitch, 0.13, depth * 0.6)


def _beam_lines(void: Void, bay: float) -> list[float]:
    """Beams rest on the columns, if the room has any."""
    lines: list[float] = []
    for across in sorted(r.centre[1] for r, top in void.obstacles if top > void.top and max(r.size) < 1.3):
        if not lines or across - lines[-1] > 1.5:
            lines.append(across)
    return lines or void.lines(bay)


def _ribs(void: Void, surface: str, pitch: float, width: float, depth: float) -> None:
    for across in void.lines(pitch):
        void.member(surface, across, void.top - depth, width, depth)


def _truss(void: Void, steel: str, across: float, depth: float) -> None:
    bottom, top = void.top - depth, void.top - 0.22
    for z in (bottom, top):
        void.member(steel, across, z, 0.12, 0.1)
    for start, end in void.runs(across, 0.12, bottom):
        for k, (here, there) in enumerate(pairwise(spread(start + 0.06, end - 0.06, depth))):
            low, high = (there, here) if k % 2 else (here, there)
            void.kit.bar(steel, void.at(low, across, bottom + 0.05), void.at(high, across, top + 0.05), 0.06)


def suspended_ceiling(void: Void, rng: Rng, z: float, tiled: float, detail: float) -> None:
    """A grid of tees at height `z`, with about the share `tiled` of its tiles laid."""
    tee = "white" if tiled > 0.1 else "galvanised"
    cross = void.crosswise()
    xs, ys = cross.lines(0.6), void.lines(0.6)
    for direction, lines in ((void, ys), (cross, xs)):
        for across in lines:
            direction.member(tee, across, z, 0.028, 0.03)
    pitch = 2 if void.plan.area < 120 else 4
    for across in ys[1::pitch] if detail >= 1 and tiled < 0.8 else ():
        for start, end in void.runs(across, 0.03, z):
            for along in spread(start + 0.1, end - 0.1, pitch * 0.6):
                void.kit.tube(
                    "galvanised", void.at(along, across, z + 0.02), void.at(along, across, void.top), 0.007
                )
    edges_x, edges_y = (
        np.array([void.plan.x0, *xs, void.plan.x1]),
        np.array([void.plan.y0, *ys, void.plan.y1]),
    )
    x0, y0 = np.meshgrid(edges_x[:-1], edges_y[:-1])
    x1, y1 = np.meshgrid(edges_x[1:], edges_y[1:])
    # Tilers work from one end, so the gaps are not spread evenly.
    laid = 0.5 * rng.random(x0.shape) + 0.5 * (x0 - void.plan.x0) / void.plan.size[0] < tiled
    for rect, top in void.obstacles:
        if top > z:
            laid &= (x1 <= rect.x0) | (x0 >= rect.x1) | (y1 <= rect.y0) | (y0 >= rect.y1)
    lit = np.zeros_like(laid)
    lit[1::4, 2::4] = True
    for surface, chosen in (("ceiling_tile", laid & ~lit), ("lamp", laid & lit)):
        if chosen.any():
            # Clockwise in plan, so that tiles face down.
            outline = np.array([(x0, y0), (x0, y1), (x1, y1), (x1, y0)])[:, :, chosen].transpose(2, 0, 1)
            outline = outline[:, ::-1, ::-1] if void.turned else outline
            void.kit.add(surface, patches(np.insert(outline, 2, z + 0.012, axis=2)))
