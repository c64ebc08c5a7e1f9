"""Where the cameras stand. The first one sees all that its scenario guarantees."""

import math
from dataclasses import dataclass

import numpy as np

from ..core.sphere import Pose, rotation
from .building.site import Landmark, NoRoom, Site
from .chance import pick
from .plan import Shot
from .rooms import Rect, Room

GUARANTEES = {
    "column_grid": ("column", "wall_column"),
    "door_corridor": ("dismounted_door", "door", "door_frame"),
    "facade": ("outer_window",),
    "partitions": ("inner_window",),
    "elevator_lobby": ("elevator", "door"),
    "stairwell": ("staircase",),
    "empty_structure": (),
}
ELBOW_ROOM = 0.45  # metres between a camera and anything solid
_HALF_VIEW = math.radians(37)  # Keeps a guaranteed part off the border of a 90° face.
_CANDIDATES = 96


@dataclass(frozen=True, eq=False)
class Viewpoint:
    room: Room
    point: np.ndarray  # (2,)
    yaw: float


def choose_viewpoints(site: Site) -> list[Viewpoint]:
    """Also reserves the cameras' places and the first one's sight lines, so that clutter stays off them."""
    chosen = [_showing_scenario(site, site.dice("camera 0"))]
    beside = [
        b.behind for b in site.boundaries if b.room is site.focus and b.behind and b.behind.kind != "shaft"
    ]
    other = pick(site.dice("second room"), beside or [site.focus])
    for number in range(1, site.settings.cameras.count):
        rng = site.dice(f"camera {number}")
        room = other if number > 1 and rng.random() < 0.4 else site.focus
        chosen.append(_anywhere(site, room, chosen, rng) or chosen[0])
    for viewpoint in chosen:
        viewpoint.room.reserved.append(_square(viewpoint.point, ELBOW_ROOM + 0.15))
    return chosen


def stills(site: Site, viewpoints: list[Viewpoint], height: float, faces: bool) -> list[Shot]:
    """Faces look at something, or straight up or down as a cube's do. Panoramas face any way."""
    settings, shots = site.settings.cameras, []
    for number, viewpoint in enumerate(viewpoints):
        rng = site.dice(f"aim {number}")
        tilt, towards, spin = math.radians(settings.tilt.sample(rng)), *rng.uniform(0, math.tau, 2)
        steep = pick(rng, (1, -1)) * math.pi / 2 * (rng.random() < settings.steep_share and number > 1)
        lean = rotation(0, tilt * math.cos(towards), tilt * math.sin(towards))
        turn = rotation(viewpoint.yaw, steep) if faces else rotation(spin)
        shots.append(Shot(Pose.of((*viewpoint.point, height), lean @ turn)))
    return shots


def _showing_scenario(site: Site, rng: np.random.Generator) -> Viewpoint:
    room = site.focus
    points = _free_points(room, rng)
    marks = [
        mark for mark in site.landmarks if mark.room is room and mark.class_name in GUARANTEES[site.scenario]
    ]
    rng.shuffle(marks)  # type: ignore[arg-type]
    yaws = rng.uniform(-math.pi, math.pi, 24)
    seen = {mark: _in_view(points, yaws, mark) for mark in marks}
    good = np.ones((len(points), len(yaws)), bool)
    for class_name in GUARANTEES[site.scenario]:
        good &= np.any([np.zeros_like(good), *(seen[m] for m in marks if m.class_name == class_name)], axis=0)
    if not good.any():
        raise NoRoom("no camera has space to see the scenario. Raise layout.length and layout.width")
    row, column = pick(rng, np.argwhere(good).tolist())
    for mark in {mark.class_name: mark for mark in marks if seen[mark][row, column]}.values():
        steps = np.linspace(points[row], mark.point, 2 + int(np.linalg.norm(mark.point - points[row]) / 0.4))
        room.reserved += [_square(step, 0.3) for step in steps]
    return Viewpoint(room, points[row], float(yaws[column]))


def _anywhere(site: Site, room: Room, others: list[Viewpoint], rng: np.random.Generator) -> Viewpoint | None:
    """Well away from the other cameras, and turned to a labelled part or across the room."""
    points = _free_points(room, rng)[:4]
    if not len(points):
        return None
    point = max(points, key=lambda point: min(np.linalg.norm(point - other.point) for other in others))
    marks = [mark.point for mark in site.landmarks if mark.room is room and rng.random() < 0.7]
    low, high = np.reshape(room.clear, (2, 2))
    far_corner = np.where(point - low > high - point, low, high)
    x, y = pick(rng, [mark for mark in marks if math.dist(mark, point) > 1.5] or [far_corner]) - point
    return Viewpoint(room, point, math.atan2(x, y) + rng.uniform(-0.7, 0.7))


def _free_points(room: Room, rng: np.random.Generator) -> np.ndarray:
    x0, y0, x1, y1 = room.clear.grown(-ELBOW_ROOM - 0.1)
    # People stand nearer the middle of a room than its walls.
    points = (x0, y0) + rng.beta(2.2, 2.2, (_CANDIDATES, 2)) * (x1 - x0, y1 - y0)
    solids = np.array([solid.grown(ELBOW_ROOM) for solid in room.solids]).reshape(-1, 4)
    blocked = ((points[:, None] > solids[:, :2]) & (points[:, None] < solids[:, 2:])).all(axis=2).any(axis=1)
    return points[~blocked]


def _in_view(points: np.ndarray, yaws: np.ndarray, mark: Landmark) -> np.ndarray:
    """Whether each of (P, 2) places, turned to each of Y yaws, has a plain view of a landmark: (P, Y)."""
    offsets = mark.point - points
    distance = np.linalg.norm(offsets, axis=1)
    plain = (distance > 2.0) & (distance < 9)
    if mark.facing is not None:
        plain &= -offsets @ mark.facing > 0.28 * distance
    others = [solid.grown(0.1) for solid in mark.room.solids if not solid.meets(_square(mark.point, 0.01))]
    solids = np.array(others).reshape(-1, 2, 2)
    with np.errstate(divide="ignore", invalid="ignore"):
        crossings = (solids[None] - points[:, None, None]) / offsets[:, None, None]
    enter, leave = crossings.min(axis=2).max(axis=2), crossings.max(axis=2).min(axis=2)
    plain &= ~((enter < leave) & (enter < 1) & (leave > 0)).any(axis=1)
    bearing = np.arctan2(offsets[:, 0], offsets[:, 1])
    return plain[:, None] & (np.cos(bearing[:, None] - yaws) > math.cos(_HALF_VIEW))


def _square(point: np.ndarray, half: float) -> Rect:
    x, y = point.tolist()
    return Rect(x, y, x, y).grown(half)
