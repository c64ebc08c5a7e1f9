"""The closing step: from the tracker's log to final identities, poses and positions."""

import numpy as np

from ...core.classes import class_key
from ...core.sphere import Pose, Projection, rotation
from ..options import THRESHOLD
from .adjust import adjust
from .identities import adopt, confirmed, merge, reassign
from .parts import DOOR_HEAD, DOORWAYS
from .pieces import absorb_pieces
from .survey import Stop, Survey, Track
from .turns import mend_turns
from .walk import Faint, Log, Walk

USUAL_HEIGHT = 1.7  # metres, for a camera on a helmet or held up
_WORST_ERROR = 1.5  # metres; an object known less well than this gets no position


def close(log: Log, projection: Projection, camera_height: float | None, threshold: float | None) -> Survey:
    """`log` was made with `camera_height`, or with the usual height if that is None."""
    if not log.stations:
        return Survey()
    walk = Walk.of(log)
    if any(station.measured for station in log.stations):
        walk = adjust(mend_turns(walk))
        for _ in range(2):
            walk = adjust(reassign(adjust(absorb_pieces(merge(walk)))))
    # A threshold above the usual one has done the weeding already, and asks for no more sightings.
    objects = confirmed(walk, THRESHOLD if threshold is None else float(np.clip(threshold, 0.05, THRESHOLD)))
    height, scale_note = _camera_height(camera_height, _doorway_heads(walk, objects))
    scale = height / walk.cameras[0, 2]
    placed = np.linalg.eigvalsh(walk.covariances[:, :2, :2])[:, 1] < _WORST_ERROR**2
    centres = np.column_stack([walk.states[:, :2], walk.states[:, 2:].mean(axis=1)]) * scale
    best_scores = [float(walk.seen.scores[own].max()) for own in walk.by_object]
    tracks = {
        k: Track(n, walk.names[k], centres[k] if placed[k] else None, best_scores[k])
        for n, k in enumerate(objects, 1)
    }
    stops = _stops(walk, log.faint, tracks, scale)
    return Survey(stops, _notes(stops, [station.time for station in log.stations], projection, scale_note))


def _stops(walk: Walk, faint: dict[int, Faint], tracks: dict[int, Track], scale: float) -> list[Stop]:
    """A frame that no measured step links to any other has no pose."""
    legs = {start: n for n, start in enumerate(np.flatnonzero(np.bincount(walk.leg_starts) > 1).tolist(), 1)}
    stops = []
    for frame, (station, start) in enumerate(zip(walk.stations, walk.leg_starts.tolist(), strict=True)):
        owners = walk.owners[walk.by_frame[frame]].tolist()
        if frame in faint:
            adopted = adopt(walk, frame, faint[frame].seen, list(tracks) if start in legs else [])
            for place, owner in zip(faint[frame].places, adopted.tolist(), strict=True):
                owners.insert(place, owner)
        own = tuple(map(tracks.get, owners))
        if start not in legs:
            stops.append(Stop(own))
            continue
        origin = (walk.cameras[start] - walk.cameras[0]) * scale
        orientation = rotation(walk.turns[frame]) @ station.orientation
        pose = Pose.of((walk.cameras[frame] * scale - origin).round(3), orientation.round(6))
        walls = (walk.cameras[frame, :2] + station.walls) * scale - origin[:2]
        stops.append(Stop(own, pose, legs[start], origin, walls))
    return stops


def _doorway_heads(walk: Walk, objects: list[int]) -> list[float]:
    """The heights of the doorways that were seen well, and down to the floor."""
    doorways = [k for k in objects if class_key(walk.names[k]) in DOORWAYS and len(walk.by_object[k]) >= 3]
    return [head for foot, head in walk.states[doorways, 2:].tolist() if abs(foot) < 0.15 and head > 1.2]


def _camera_height(given: float | None, heads: list[float]) -> tuple[float, str | None]:
    """The height that scales the plan, and what to say of it. `heads` assume the usual height."""
    if given is not None:
        return given, None
    advice = "If you know its height, give --camera-height."
    if not heads:
        return USUAL_HEIGHT, f"Distances assume a camera {USUAL_HEIGHT} m above the floor. {advice}"
    height = float(np.clip(USUAL_HEIGHT * DOOR_HEAD / np.mean(np.quantile(heads, [0.3, 0.5, 0.7])), 0.8, 2.6))
    judged = f"judged from {len(heads)} doorway{'s' * (len(heads) > 1)} taken to be {DOOR_HEAD} m high"
    return height, f"Distances assume a camera {height:.2f} m above the floor, {judged}. {advice}"


def _notes(
    stops: list[Stop], times: list[float], projection: Projection, scale: str | None
) -> tuple[str, ...]:
    if projection == "perspective":
        return ("This is not 360° footage, so objects are tracked but not placed on a plan.",)
    lost = [time for time, stop in zip(times, stops, strict=True) if stop.pose is None]
    if len(lost) == len(stops):
        return ("The camera's motion could not be estimated, so objects have a bearing but no position.",)
    notes = [scale] if scale else []
    if lost:
        notes.append(
            f"The camera's motion could not be estimated in {len(lost)} of {len(stops)} frames, first at "
            f"{lost[0]:.0f} s. Objects seen only there have a bearing but no position."
        )
    if (legs := max(stop.leg for stop in stops)) > 1:
        notes.append(
            f"The path breaks into {legs} legs, each with its own plan and origin. An object seen in two "
            "legs may be counted twice. A higher --fps or a slower walk helps."
        )
    return tuple(notes)
