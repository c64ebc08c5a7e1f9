"""Find the steps at which the path took a wrong turn, and mend them or break the path there.

A room can look alike in two directions, so the pixels may give a turn that is far out. All that stands
around the camera then seems to vanish at once, and to come back elsewhere as new objects.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import linear_sum_assignment

from ...core.sphere import direction, rotation
from .landmark import Landmark
from .locate import QUARTER, Station, walked
from .parts import class_agreement
from .walk import Walk

_SECONDS = 5.0  # on each side of a step, whose objects are compared
_FEWEST_FRAMES = 3  # on each side, however slow the footage
_BROKEN = 0.4  # A step is suspect if its two sides have less than this in common.
_ASKEW = math.radians(10)  # So is one after which the walls seem to run this much differently.
_ABOUT = math.radians(135)  # A turn past this is believed only if the objects bear it out.
_CHANCE = 1.25  # The objects' worth by which a false turn may fit better than the true one


@dataclass(frozen=True)
class _Side:
    """The objects seen again and again on one side of a step, placed by that side alone."""

    landmarks: list[Landmark]
    places: np.ndarray  # (K, 2), from the side's camera at the step

    @property
    def variances(self) -> np.ndarray:
        return (0.2 + 0.05 * np.linalg.norm(self.places, axis=1)) ** 2


def mend_turns(walk: Walk) -> Walk:
    """For a walk that has not been adjusted yet."""
    reach = max(round(_SECONDS / walk.pace), _FEWEST_FRAMES)
    common = np.array([_in_common(walk, frame, reach) for frame in range(len(walk.stations))])
    for frame, station in enumerate(walk.stations):
        nearby = common[max(frame - reach // 2, 0) : frame + reach // 2 + 1]
        askew = _is_askew(station, walk.stations[station.origin]) and common[frame] < 1.5 * _BROKEN
        spun = _is_spun(station, walk.stations[station.origin])
        if station.measured and (askew or spun or nearby.min() == common[frame] < _BROKEN):
            walk = _mend(walk, frame, reach, askew)
    return walk


def _is_askew(station: Station, origin: Station) -> bool:
    """Whether the walls speak against a step, and the floor does not speak for it."""
    off_square = abs(math.remainder(station.heading - origin.heading, QUARTER))
    return station.square and origin.square and off_square > _ASKEW and not station.sure


def _is_spun(station: Station, origin: Station) -> bool:
    """Whether the camera seems to have turned right round in one step, as a corridor's two ends suggest."""
    return station.orientation[:, 1] @ origin.orientation[:, 1] < math.cos(_ABOUT) and not station.sure


def _around(walk: Walk, frame: int, reach: int) -> tuple[slice, slice]:
    """The sightings in the frames before a step, and in those after it."""
    first, middle, last = np.searchsorted(walk.frames, [frame - reach, frame, frame + reach])
    return slice(first, middle), slice(middle, last)


def _in_common(walk: Walk, frame: int, reach: int) -> float:
    """The cosine between how often each object is seen before a step and after it; 1 if a side is empty."""
    before, after = (walk.owners[side] for side in _around(walk, frame, reach))
    if not len(before) or not len(after):
        return 1.0
    which = np.unique(np.concatenate([before, after]), return_inverse=True)[1]
    first, second = (np.bincount(part, minlength=len(which)) for part in np.split(which, [len(before)]))
    return float(first @ second / math.sqrt((first @ first) * (second @ second)))


def _side(walk: Walk, sightings: slice, frame: int) -> _Side:
    found: dict[int, Landmark] = {}
    for k in range(sightings.start, sightings.stop):
        if walk.leg_starts[walk.frames[k]] != walk.leg_starts[frame]:
            continue
        owner, seen, camera = int(walk.owners[k]), walk.seen[k : k + 1], walk.cameras[walk.frames[k]]
        if owner in found:
            found[owner].update(seen, camera)
        else:
            found[owner] = Landmark(owner, seen, camera, camera[2] - walk.cameras[0, 2])
    steady = [landmark for landmark in found.values() if landmark.seen > 1]
    return _Side(steady, np.reshape([m.state[:2] for m in steady], (-1, 2)) - walk.cameras[frame, :2])


def _mend(walk: Walk, frame: int, reach: int, askew: bool) -> Walk:
    """Lay the objects after the step onto those before it, by each turn and step that a walker can make."""
    station = walk.stations[frame]
    origin = walk.stations[station.origin]
    earlier, later = _around(walk, frame, reach)
    before, after = _side(walk, earlier, station.origin), _side(walk, later, frame)
    if not before.landmarks or not after.landmarks:
        return _broken(walk, frame) if askew else walk
    turns = np.arange(120) * math.tau / 120
    if station.square and origin.square:
        turns = origin.heading - station.heading + np.arange(4) * QUARTER
    ring = walked(station.time - origin.time) * direction(np.arange(24) * math.tau / 24, 0.0)
    steps = np.vstack([np.zeros(3), *(share * ring for share in (0.35, 0.7, 1.0, 1.3))])
    worths = np.array([_worth(_fits(before, after, turn, steps)) for turn in turns])
    measured = _worth(_fits(before, after, 0, walk.cameras[[frame]] - walk.cameras[station.origin]))[0]
    unspun = worths[np.cos(turns) < 0].max() if _is_spun(station, origin) else -math.inf
    if worths.max() < measured + _CHANCE and unspun + _CHANCE < measured and not askew:
        return walk
    best, step = np.unravel_index(worths.argmax(), worths.shape)
    rivals = worths[np.cos(turns - turns[best]) < math.cos(2 * _ASKEW)]
    if worths.max() < max(rivals.max(), measured, 1) + _CHANCE:
        return _broken(walk, frame)
    pairs = _fits(before, after, turns[best], steps[step, None])[0]
    same = {
        after.landmarks[b].number: before.landmarks[a].number
        for a, b in zip(*linear_sum_assignment(pairs, maximize=True), strict=True)
        if pairs[a, b] > 0.4
    }
    return _swung(walk, frame, float(turns[best]), steps[step] + station.step * [0, 0, 1], same)


def _fits(before: _Side, after: _Side, turn: float, steps: np.ndarray) -> np.ndarray:
    """How well each pair of objects coincides (steps, before, after), from 0 to 1."""
    alike = [[class_agreement(a.votes, b.class_name) for b in after.landmarks] for a in before.landmarks]
    places = after.places @ rotation(turn)[:2, :2].T + steps[:, None, None, :2]
    misses = ((places - before.places[:, None]) ** 2).sum(axis=-1)
    return np.sqrt(alike) * np.exp(-misses / (before.variances[:, None] + after.variances) / 2)


def _worth(fits: np.ndarray) -> np.ndarray:
    """About how many objects coincide, for each step."""
    return np.minimum(fits.max(axis=1).sum(axis=1), fits.max(axis=2).sum(axis=1))


def _broken(walk: Walk, frame: int) -> Walk:
    """With a new leg from `frame` on."""
    guess = replace(walk.stations[frame], measured=False, doubt=np.eye(2))
    return replace(walk, stations=[*walk.stations[:frame], guess, *walk.stations[frame + 1 :]])


def _swung(walk: Walk, frame: int, turn: float, step: np.ndarray, same: dict[int, int]) -> Walk:
    """With another step to `frame`, and all that follows from it turned. `same` renames objects there."""
    follows = np.arange(len(walk.stations)) == frame
    for k in range(frame + 1, len(follows)):
        follows[k] = follows[walk.stations[k].origin]
    swing, stations = rotation(turn), list(walk.stations)
    flat = swing[:2, :2]
    shift = walk.cameras[stations[frame].origin] + step - swing @ walk.cameras[frame]
    cameras = np.where(follows[:, None], walk.cameras @ swing.T + shift, walk.cameras)
    for k in np.flatnonzero(follows).tolist():
        old = stations[k]
        stations[k] = replace(
            old,
            position=cameras[k],
            heading=old.heading + turn,
            step=swing @ old.step,
            doubt=flat @ old.doubt @ flat.T,
            walls=old.walls @ flat.T,
        )
    stations[frame] = replace(
        stations[frame], step=step, doubt=np.eye(2) * 0.3**2, turn_doubt=3.0, walls=np.zeros((0, 2))
    )
    # What was matched across the wrong step was matched by chance, so each object gets a turned twin.
    count, moved = len(walk.states), follows[walk.frames]
    twins = np.hstack([walk.states[:, :2] @ flat.T + shift[:2], walk.states[:, 2:]])
    renamed = np.array([same.get(number, count + number) for number in range(count)])
    doubled = replace(
        walk,
        stations=stations,
        cameras=cameras,
        seen=walk.seen.turned(turn * moved),
        states=np.vstack([walk.states, twins]),
        covariances=np.vstack([walk.covariances] * 2),
    )
    return doubled.regrouped(np.where(moved, renamed[walk.owners], walk.owners), np.arange(2 * count))
