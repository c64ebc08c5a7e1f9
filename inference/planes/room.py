"""From placed planes to the room's panels: walls that meet at corners, with openings, a floor and a ceiling.

A wall goes on behind what stands before it. Lengths are camera heights, from the camera, in the level frame.
"""

import itertools
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import cv2
import numpy as np
from scipy import ndimage

from ...core.coverage import AnyLens
from ...core.reproject import reproject
from ...core.sphere import Lens, angles, direction
from .placing import Placement
from .strays import one_label_a_wall, runs, stands, stray_columns
from .surfaces import FARTHEST, Plane

_GRID = Lens.panorama(512)
_STEP = math.tau / _GRID.width
_BEARINGS = angles(_GRID.unproject(np.arange(_GRID.width) + 0.5, _GRID.height / 2))[0]
_AHEAD = direction(_BEARINGS, 0)
_LEAST_SEEN = 3  # pixels of a plane in one column of the grid
_CORNER_SLACK = 0.05  # radians by which a wall's end may move into what is seen of it, to meet its neighbour
_WIDEST_GAP = 1.2  # radians; a wider stretch with no wall in view is left open
_BEYOND = 1.12  # A surface this many times as far as a wall is seen through it.
_THRESHOLD = 0.6  # How far a floor goes on through a doorway behind which no wall is seen
_SPIKE = 15  # columns of the grid; a narrower view out of the room is not modelled
_CELL = 0.025  # of the raster on which openings are found
_LEAST_OPENING = 0.2
_LEAST_CEILING = 0.01  # of the picture; less is a glimpse of the slab over a false ceiling
_UP = np.array([0.0, 0.0, 1.0])


@dataclass(frozen=True)
class Panel:
    """A flat piece of the model. A point (u, v) of it lies at `origin + (u, v) @ axes`."""

    number: int  # of its plane
    origin: np.ndarray  # (3,)
    axes: np.ndarray  # (2, 3): right and up, as seen from the camera
    triangles: np.ndarray  # (N, 3, 2), anticlockwise

    @property
    def bounds(self) -> tuple[np.ndarray, np.ndarray]:
        return self.triangles.min((0, 1)), self.triangles.max((0, 1))

    def raster(self, columns: int, rows: int) -> np.ndarray:
        """float32 points (rows, columns, 3): the middles of a grid over `bounds`, from the top left."""
        (left, foot), (right, head) = self.bounds
        u = left + (right - left) * (np.arange(columns) + 0.5) / columns
        v = head - (head - foot) * (np.arange(rows) + 0.5) / rows
        across, up = (
            np.float32(u[:, None] * self.axes[0]),
            np.float32(self.origin + v[:, None] * self.axes[1]),
        )
        return np.add(np.expand_dims(across, 0), np.expand_dims(up, 1))


@dataclass(frozen=True)
class _Stretch:
    """A length of wall between two bearings. `end` is the greater, and may pass π."""

    number: int
    start: float
    end: float


def build_room(numbers: np.ndarray, lens: AnyLens, placement: Placement) -> list[Panel]:
    planes = placement.planes
    table = np.zeros((256, 3), np.float32)
    for number, plane in planes.items():
        table[number] = plane.nearness
    seen = reproject(numbers, lens, _GRID, placement.level.T, nearest=True)
    seen = seen * (_nearness_map(table, seen) > 1 / FARTHEST)
    if placement.rough:
        seen = one_label_a_wall(seen, _GRID.rays(), _walls_in(seen, planes))
    nearness = _nearness_map(table, seen)
    points = _GRID.rays() / np.maximum(nearness, 1 / FARTHEST)[..., None]
    areas = np.bincount(seen.ravel(), minlength=256)
    walls = _walls_in(seen, planes)
    levels = sorted((n for n in planes if n not in walls and areas[n]), key=lambda n: -areas[n])
    floor, ceiling = (next((n for n in levels if planes[n].kind == kind), 0) for kind in ("floor", "ceiling"))
    if ceiling and areas[ceiling] < _LEAST_CEILING * seen.size:
        levels.remove(ceiling)
        ceiling = 0

    ranges = {n: _ranges(wall, seen == n) for n, wall in walls.items()}
    floor_reach = _reach(points, (seen == floor) & (seen > 0))
    for number, columns in list(stray_columns(seen, ranges, floor_reach, placement.rough)):
        ranges[number][columns] = np.inf
    # The nearest wall in each column bounds the room. The others are seen through its openings.
    front = np.array([0, *walls])[np.argmin([np.full(_GRID.width, FARTHEST), *ranges.values()], axis=0)]
    outline = _joined([s for n in walls for s in _stretches(n, front == n)], walls)
    heights = points[..., 2][np.isin(seen, list(walls))]
    top = planes[ceiling].distance if ceiling else np.percentile(heights, 99) if len(heights) else 0

    panels = [_wall(stretch, walls[stretch.number], -1, max(top or 0, -0.9)) for stretch in outline]
    bound, behind = _bound(outline, walls), np.zeros(_GRID.width)
    for number, wall in walls.items():
        built = _covered(outline, number)
        for stretch in _stretches(number, (ranges[number] < FARTHEST) & ~built):
            within = _covered([stretch], number) & (ranges[number] < FARTHEST)
            along, heights = ranges[number][within], points[..., 2][(seen == number) & within]
            if len(heights) < 20 or (placement.rough and len(along) < _SPIKE):
                continue
            # A label that spills a little past its corner is not seen through the next wall.
            if stands(along, floor_reach[within]) and np.mean(along > _BEYOND * bound[within]) > 0.5:
                panels.append(_wall(stretch, wall, -1, np.percentile(heights, 99)))
                behind[within], built = np.maximum(behind, ranges[number])[within], built | within
        # A glimpse through a window would hang in the air, so it stays in the nearer wall's texture.
        seen[(seen == number) & ~built] = 0
    panels = [_opened(panel, walls[panel.number], seen, nearness) for panel in panels]
    for number in levels:
        if number in (floor, ceiling):
            reach = _reach(points, seen == number)
            panels.append(_slab(number, planes[number], outline, walls, behind, reach))
        else:
            hull = cv2.convexHull(points[seen == number][:, :2].astype(np.float32))[:, 0].astype(float)
            fan = [(hull[0], *pair) for pair in itertools.pairwise(hull[1:])]
            panels.append(_flat(number, planes[number], np.reshape(fan, (-1, 3, 2))))
    return [panel for panel in panels if len(panel.triangles) and np.ptp(panel.bounds, axis=0).min() > 0.01]


def _walls_in(seen: np.ndarray, planes: Mapping[int, Plane]) -> dict[int, Plane]:
    return {n: plane for n, plane in planes.items() if plane.kind == "wall" and (seen == n).any()}


def _nearness_map(table: np.ndarray, seen: np.ndarray) -> np.ndarray:
    return np.einsum("hwc,hwc->hw", table[seen], _GRID.rays())


def _ranges(wall: Plane, own: np.ndarray) -> np.ndarray:
    """A wall's distance along each column, or infinity where it is not seen."""
    shows = ndimage.median_filter((own.sum(0) >= _LEAST_SEEN).astype(np.uint8), 5, mode="wrap") > 0
    nearness = _AHEAD @ wall.nearness
    return np.where(shows & (nearness > 1 / FARTHEST), 1 / np.maximum(nearness, 1 / FARTHEST), np.inf)


def _reach(points: np.ndarray, own: np.ndarray) -> np.ndarray:
    """How far a horizontal plane is seen along each column."""
    return np.sort(np.hypot(points[..., 0], points[..., 1]) * own, axis=0)[-2]


def _stretches(number: int, marked: np.ndarray) -> Iterator[_Stretch]:
    for run in runs(marked):
        if len(run) >= 3:
            start = _BEARINGS[run[0]] - _STEP / 2
            yield _Stretch(number, start, start + len(run) * _STEP)


def _covered(stretches: list[_Stretch], number: int) -> np.ndarray:
    inside = [(_BEARINGS - s.start) % math.tau < s.end - s.start for s in stretches if s.number == number]
    return np.any([np.zeros(_GRID.width, bool), *inside], axis=0)


def _bound(outline: list[_Stretch], walls: Mapping[int, Plane]) -> np.ndarray:
    """The outline's distance along each column, or 0 where it is open."""
    bound = np.zeros(_GRID.width)
    for wall in {stretch.number for stretch in outline}:
        inside = _covered(outline, wall)
        bound[inside] = 1 / (_AHEAD[inside] @ walls[wall].nearness)
    return bound


def _nearness(wall: Plane, bearing: float) -> float:
    return float(direction(bearing, 0) @ wall.nearness)


def _joined(stretches: list[_Stretch], walls: Mapping[int, Plane]) -> list[_Stretch]:
    """Close the gaps round the room: walls run on to their corner, or the farther one runs on behind."""
    stretches = sorted(stretches, key=lambda stretch: stretch.start)
    spans = [[stretch.start, stretch.end] for stretch in stretches]
    for k, left in enumerate(stretches):
        after = (k + 1) % len(stretches)
        right, turn = stretches[after], math.tau * (after == 0)
        first, second, low, high = walls[left.number], walls[right.number], left.end, right.start + turn
        if left.number == right.number:
            if high - low < math.pi and _nearness(first, (low + high) / 2) > 0:
                spans[k][1] = high
            continue
        # At the corner both walls are equally near, so its bearing is square to the difference.
        square = float(angles(first.nearness - second.nearness)[0]) + math.pi / 2
        corner = square + math.pi * round(((low + high) / 2 - square) / math.pi)
        earliest = max(low - _CORNER_SLACK, (left.start + low) / 2)
        latest = min(high + _CORNER_SLACK, (high + right.end + turn) / 2)
        if high - low > _WIDEST_GAP:
            continue
        if earliest < corner < latest and _nearness(first, corner) > 1 / FARTHEST:
            spans[k][1], spans[after][0] = corner, corner - turn
        elif _nearness(first, low) < _nearness(second, high):
            spans[k][1] = high if _nearness(first, high) > _nearness(first, low) / 1.5 else low
        elif _nearness(second, low) > _nearness(second, high) / 1.5:
            spans[after][0] = low - turn
    joined: list[_Stretch] = []
    for stretch, (start, end) in zip(stretches, spans, strict=True):
        if joined and joined[-1].number == stretch.number and math.isclose(joined[-1].end, start):
            start = joined.pop().start
        joined.append(_Stretch(stretch.number, start, end))
    is_one_wall = len(joined) > 1 and joined[0].number == joined[-1].number
    if is_one_wall and math.isclose(joined[-1].end, joined[0].start + math.tau):
        first_part, last_part = joined.pop(), joined.pop(0)
        joined.append(_Stretch(first_part.number, first_part.start, last_part.end + math.tau))
    return joined


def _foot(wall: Plane, bearing: float) -> np.ndarray:
    return direction(bearing, 0) / _nearness(wall, bearing)


def _rectangle(left: float, foot: float, right: float, head: float) -> np.ndarray:
    return np.array([(left, foot), (right, foot), (right, head), (left, head)])[[(0, 1, 2), (0, 2, 3)],]


def _wall(stretch: _Stretch, wall: Plane, foot: float, head: float) -> Panel:
    along = np.cross(wall.nearness, _UP) * (wall.distance or 0)
    left, right = _foot(wall, stretch.start), _foot(wall, stretch.end)
    return Panel(
        stretch.number, left, np.array([along, _UP]), _rectangle(0, foot, (right - left) @ along, head)
    )


def _opened(panel: Panel, wall: Plane, seen: np.ndarray, nearness: np.ndarray) -> Panel:
    """Cut a rectangle wherever something farther is seen through the wall."""
    (left, foot), (right, head) = panel.bounds
    columns, rows = (int(np.clip(side / _CELL, 1, 1000)) for side in (right - left, head - foot))
    points = panel.raster(columns, rows)
    x, y = _GRID.project(points)
    at = y.astype(int).clip(0, _GRID.height - 1), x.astype(int) % _GRID.width
    through = (seen[at] > 0) & (nearness[at] * np.linalg.norm(points, axis=-1) * _BEYOND < 1)
    through = ndimage.binary_opening(through, np.ones((3, 3)))
    us, vs = np.linspace(left, right, columns + 1), np.linspace(head, foot, rows + 1)
    # What is seen through one opening comes in pieces, which the wall's own pixels never part.
    grown = ndimage.binary_dilation(through, iterations=8, mask=seen[at] != panel.number)
    _, regions = cv2.connectedComponents(grown.astype(np.uint8))
    holes = []
    for down, across in filter(None, ndimage.find_objects(regions * through)):
        sill = vs[down.stop]
        hole = (
            us[across.start],
            foot if sill < foot + _LEAST_OPENING else sill,
            us[across.stop],
            vs[down.start],
        )
        if min(hole[2] - hole[0], hole[3] - hole[1]) > _LEAST_OPENING and through[down, across].mean() > 0.3:
            holes.append(hole)
    us, vs = (
        sorted({*ends, *(hole[k] for hole in holes for k in sides)})
        for ends, sides in (((left, right), (0, 2)), ((foot, head), (1, 3)))
    )
    kept = [
        _rectangle(u0, v0, u1, v1)
        for (u0, u1), (v0, v1) in itertools.product(itertools.pairwise(us), itertools.pairwise(vs))
        if not any(a <= u0 and b <= v0 and u1 <= c and v1 <= d for a, b, c, d in holes)
    ]
    return Panel(panel.number, panel.origin, panel.axes, np.reshape(kept, (-1, 3, 2)))


def _slab(
    number: int,
    plane: Plane,
    outline: list[_Stretch],
    walls: Mapping[int, Plane],
    behind: np.ndarray,
    reach: np.ndarray,
) -> Panel:
    """The floor or the ceiling: a fan out to the walls, and on to those that stand `behind` them."""
    corners = [(_foot(walls[s.number], s.start), _foot(walls[s.number], s.end)) for s in outline]
    fan = [(np.zeros(3), *pair) for pair in corners]
    bound = _bound(outline, walls)
    reach = ndimage.median_filter(ndimage.grey_closing(reach, 9, mode="wrap"), 9, mode="wrap")
    # Ground that is seen through a doorway or a gap would run on to the horizon, unless a wall ends it.
    farthest = np.where(
        bound > 0, bound + _THRESHOLD, max(bound.max(), np.median(reach)) if outline else FARTHEST
    )
    reach = ndimage.grey_opening(np.minimum(reach, farthest), _SPIKE, mode="wrap")
    reach = np.where(behind > 0, behind, reach)
    for column in np.flatnonzero(reach > _BEYOND * bound + 1e-6):
        left, right = direction(_BEARINGS[column] + np.array([-0.5, 0.5]) * _STEP, 0)
        near, far = bound[column], reach[column]
        fan += [(left * near, left * far, right * far), (left * near, right * far, right * near)][
            : 1 + (near > 0)
        ]
    return _flat(number, plane, np.reshape(fan, (-1, 3, 3))[:, ::-1, :2])


def _flat(number: int, plane: Plane, triangles: np.ndarray) -> Panel:
    """From triangles that are anticlockwise as seen from above."""
    height = 1 / plane.nearness[2]
    if height < 0:
        return Panel(number, height * _UP, np.eye(3)[:2], triangles)
    return Panel(number, height * _UP, np.diag([1.0, -1, 0])[:2], triangles[:, ::-1] * [1, -1])
