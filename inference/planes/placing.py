"""Where each plane of a map stands. Lengths are in camera heights."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from ...core.coverage import AnyLens
from .fitting import LEVEL_ERROR, Sighting, fit_walls, misses
from .junctions import find_junctions
from .surfaces import FARTHEST, Plane, PlaneMaps

Key = TypeVar("Key")

_MOST_FITTED = 48  # walls, the largest first; the fit's time grows with the square of their number
_POINTS = 150  # of one junction; more add nothing
_SURE_POINTS = 15  # Fewer can lie on a line by chance.
_LEAN_ERRORS = (LEVEL_ERROR, 0.05)  # radians: of a level that was found, and of one that is only assumed
_LARGE_WALL = 0.01  # of the picture
_MOST_DOUBT = (0.007, 0.2)
"""A small and a large wall are left out past this standard error of their distance. 3 × 0.007 is 2%."""
_MOST_MISS = 0.035  # radians; stated walls that miss their feet by more are only taken for guesses


@dataclass(frozen=True)
class Placement:
    planes: Mapping[int, Plane]  # Those that could be placed
    level: np.ndarray  # (3, 3) from the picture's frame to the level frame
    straightness: float  # How many points of the junctions lie on their walls' lines
    rough: bool  # Whether the planes are a predictor's guesses, which may split a wall or make one up


def place_planes(maps: PlaneMaps, lens: AnyLens, seen_level: np.ndarray | None = None) -> Placement:
    """`seen_level` is the lean that the picture shows. It is bettered here, unless the maps state theirs."""
    level = next((found for found in (maps.level, seen_level) if found is not None), None)
    lean_error = 0 if maps.level is not None else _LEAN_ERRORS[level is None]
    level = np.eye(3) if level is None else level
    junctions = _turned(find_junctions(maps.numbers, lens), level)
    rays = _turned(_sample_rays(maps, lens), level)
    known = {n: maps.planes[n] for n in rays if maps.planes[n].distance and _faces(maps.planes[n], rays[n])}
    floor, ceiling, nowhere = maps.largest("floor") or 0, maps.largest("ceiling") or 0, np.empty((0, 3))
    walls = {
        number: Sighting(
            _thinned(junctions.get((number, floor), nowhere), -1),
            _thinned(junctions.get((ceiling, number), nowhere), 1),
            known.get(number),
        )
        for number in rays
        if maps.planes[number].kind == "wall"
    }
    placed = dict(known) if maps.stated and _stand_on_their_feet(maps, walls) else {}
    areas = np.bincount(maps.numbers.ravel()) / maps.numbers.size
    loose = {
        n: walls[n] for n in sorted(walls.keys() - placed.keys(), key=lambda n: -areas[n])[:_MOST_FITTED]
    }
    fit = fit_walls(loose, known[ceiling].distance if ceiling in known else None, lean_error, 1 / lens.focal)
    rays, junctions = _turned(rays, fit.lean), _turned(junctions, fit.lean)

    for number, wall in fit.walls.items():
        points = len(walls[number].foot) + len(walls[number].head)
        is_sure = (
            points >= _SURE_POINTS and fit.doubts[number] < _MOST_DOUBT[int(areas[number] > _LARGE_WALL)]
        )
        if (is_sure or number in known) and _faces(wall, rays[number]):
            placed[number] = wall
    for number in rays.keys() - placed.keys() - walls.keys():
        height = 1.0 if number == floor else _height(number, placed, junctions)
        height = height or (known[number].distance if number in known else None)
        if height:
            placed[number] = Plane(maps.planes[number].kind, height)
    rough = any(wall.guess for wall in loose.values())
    return Placement(dict(sorted(placed.items())), fit.lean @ level, fit.straightness, rough)


def _turned(directions: Mapping[Key, np.ndarray], turn: np.ndarray) -> dict[Key, np.ndarray]:
    return {key: found @ turn.T for key, found in directions.items()}


def _stand_on_their_feet(maps: PlaneMaps, walls: Mapping[int, Sighting]) -> bool:
    """Whether stated walls meet the floor about where their own map shows them to."""
    stated = [
        (wall.foot, maps.planes[n].nearness[:2]) for n, wall in walls.items() if maps.planes[n].distance
    ]
    off = np.concatenate([np.zeros(1), *(misses(foot, line, -1) for foot, line in stated)])
    return bool(np.percentile(np.abs(off), 75) < _MOST_MISS)


def _sample_rays(maps: PlaneMaps, lens: AnyLens) -> dict[int, np.ndarray]:
    """Directions (N, 3) to some pixels of each plane that is in view."""
    order = np.argsort(maps.numbers.ravel(), kind="stable")
    groups = np.split(order, np.cumsum(np.bincount(maps.numbers.ravel()))[:-1])
    rays = lens.rays().reshape(-1, 3)
    return {n: rays[own[:: len(own) // 500 + 1]] for n, own in enumerate(groups) if n and len(own)}


def _faces(plane: Plane, rays: np.ndarray) -> bool:
    """Whether a plane can be what those pixels show: in front of them, and not far under the floor."""
    nearness = rays @ plane.nearness
    return bool(np.mean((nearness > 1 / (4 * FARTHEST)) & (rays[:, 2] > -1.5 * nearness)) > 0.8)


def _thinned(directions: np.ndarray, side: int) -> np.ndarray:
    directions = directions[side * directions[:, 2] > 0.5 / FARTHEST]
    return directions[:: len(directions) // _POINTS + 1]


def _height(
    number: int, placed: Mapping[int, Plane], junctions: Mapping[tuple[int, int], np.ndarray]
) -> float | None:
    """How far over or under the camera a horizontal plane meets the walls."""
    heights = [np.empty(0)]
    for other, wall in placed.items():
        for pair, side in (((other, number), -1), ((number, other), 1)):
            if wall.kind == "wall" and pair in junctions:
                heights.append(side * wall.heights(junctions[pair]))
    found = np.concatenate(heights)
    found = found[(found > 0) & (found < FARTHEST)]
    return float(np.median(found)) if len(found) >= _SURE_POINTS else None
