"""A person's path from room to room, and the camera poses along it."""

import heapq
import math

import numpy as np

from ..core.sphere import Pose, rotation
from .building.site import Site
from .plan import Shot
from .rooms import Rect, Room
from .viewpoints import Viewpoint

CELL = 0.08  # metres
SHOULDER = 0.22  # least distance from the camera to anything solid
COMFORT = 0.65  # distance that a walker keeps where there is space
LINTEL_GAP = 0.15  # The camera is carried low enough to pass under every door head.

Cell = tuple[int, int]


def walk(site: Site, start: Viewpoint, height: float) -> list[Shot]:
    rng, settings = site.dice("walk"), site.settings.walk
    height = min([height, *(opening.hole.y1 - LINTEL_GAP for opening in site.openings if opening.passable)])
    times = np.arange(settings.frames) / settings.fps
    travelled = times * settings.speed.sample(rng)
    path = _route(site, start, travelled[-1] + 1, rng)
    along = np.concatenate([[0], np.linalg.norm(np.diff(path, axis=0), axis=1).cumsum()])

    def at(distance: np.ndarray) -> np.ndarray:
        return np.stack([np.interp(distance, along, path[:, axis]) for axis in (0, 1)], axis=1)

    # The head turns before the feet do, and rocks once for each pair of steps.
    ahead = np.diff(at(np.arange(0, along[-1] + 0.2, 0.1)), axis=0)
    bearings = np.unwrap(np.arctan2(ahead[:, 0], ahead[:, 1]))
    smooth = np.convolve(
        np.pad(bearings, (4, 10), mode="edge"), np.hanning(15) / np.hanning(15).sum(), "valid"
    )
    headings = np.interp(travelled, np.arange(len(smooth)) * 0.1, smooth)
    sway, phase = math.radians(settings.sway.sample(rng)), rng.uniform(0, math.tau, 4)
    stride = travelled * math.tau / 1.45
    yaws = headings + sway * (2 * np.sin(times * 0.7 + phase[0]) + 0.5 * np.sin(stride))
    pitches = sway * (0.5 * np.sin(times * 0.45 + phase[1]) + 0.2 * np.sin(2 * stride + phase[2]))
    rolls, heights = sway * 0.4 * np.sin(stride + phase[3]), height + 0.02 * np.sin(2 * stride)
    return [
        Shot(Pose.of((*point, heights[k]), rotation(yaws[k], pitches[k], rolls[k])), float(times[k]))
        for k, point in enumerate(at(travelled))
    ]


def _route(site: Site, start: Viewpoint, length: float, rng: np.random.Generator) -> np.ndarray:
    """(N, 2) points at least `length` metres long, always heading for the room visited least."""
    free, roomy = _floor(site, SHOULDER), _floor(site, COMFORT)
    cost = np.where(free, np.where(roomy, 1.0, 4.0), np.inf).tolist()
    visits = dict.fromkeys(_reachable(site, start.room), 0)
    visits[start.room] = 1
    cells = [(int(start.point[0] / CELL), int(start.point[1] / CELL))]
    for _ in range(20 + 4 * int(length)):
        if len(cells) * CELL > 1.3 * length:
            break
        here = (np.array(cells[-1]) + 0.5) * CELL
        room = min(visits, key=lambda r: visits[r] + math.dist(r.clear.centre, here) / 40 + rng.random() / 4)
        visits[room] += 1
        window = _cells(room.clear)
        spots = np.argwhere(roomy[window] if roomy[window].any() else free[window])
        if len(spots):
            goals = spots[rng.integers(len(spots), size=3)] + (window[0].start, window[1].start)
            x, y = max(goals.tolist(), key=lambda goal: math.dist(goal, cells[-1]))
            cells += _shortest(cost, cells[-1], (x, y))
    return _rounded((np.array([*cells, cells[-1]]) + 0.5) * CELL, free)


def _reachable(site: Site, start: Room) -> list[Room]:
    links = [(o.boundary.room, o.boundary.behind) for o in site.openings if o.passable and o.boundary.behind]
    rooms = [start]
    for room in rooms:
        for pair in (pair for pair in links if room in pair):
            rooms += [other for other in pair if other not in rooms]
    return rooms


def _floor(site: Site, margin: float) -> np.ndarray:
    """Whether each cell of the floor lies wholly `margin` or more from every wall and solid."""
    free = np.zeros([int(side / CELL) + 2 for side in site.shell.size], bool)
    for room in site.rooms:
        free[_cells(room.clear.grown(-margin - CELL))] = True
    for opening in (o for o in site.openings if o.passable and o.boundary.behind):
        half, reach = opening.hole.size[0] / 2 - 0.04 - margin, margin + 2 * CELL
        if half > 0:
            free[
                _cells(Rect.under(opening.frame, -half, -opening.boundary.thickness - reach, half, reach))
            ] = True
    for solid in (solid for room in site.rooms for solid in room.solids):
        free[_cells(solid.grown(margin))] = False
    return free


def _cells(rect: Rect) -> tuple[slice, slice]:
    x0, y0, x1, y1 = (max(0, round(edge / CELL)) for edge in rect)
    return slice(x0, x1), slice(y0, y1)


_STEPS = [(dx, dy, math.hypot(dx, dy)) for dx in (-1, 0, 1) for dy in (-1, 0, 1) if dx or dy]


def _shortest(cost: list[list[float]], start: Cell, goal: Cell) -> list[Cell]:
    """A* over the grid. Returns the cells after `start`, or none if the goal is shut off."""
    came_from: dict[Cell, Cell] = {}
    queue = [(0.0, 0.0, start, start)]
    while queue and goal not in came_from:
        _, spent, cell, previous = heapq.heappop(queue)
        if cell not in came_from:
            came_from[cell] = previous
            for dx, dy, length in _STEPS:
                x, y = following = (cell[0] + dx, cell[1] + dy)
                if following not in came_from and (total := spent + length * cost[x][y]) < math.inf:
                    heapq.heappush(queue, (total + math.dist(following, goal), total, following, cell))
    path = [goal] if goal in came_from else [start]
    while path[-1] != start:
        path.append(came_from[path[-1]])
    return path[-2::-1]


def _rounded(points: np.ndarray, free: np.ndarray) -> np.ndarray:
    """Pulls the grid's corners into curves, without leaving the free floor."""
    for _ in range(60):
        eased = (points[:-2] + points[1:-1] + points[2:]) / 3
        allowed = free[tuple((eased / CELL).astype(int).T)]
        points[1:-1][allowed] = eased[allowed]
    return points
