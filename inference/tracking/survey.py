"""What a tracker knows at the end of a walk, and how that is written into the walk's pictures."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ...core.classes import class_key
from ...core.dataset import Instance, Picture
from ...core.sphere import Pose, Projection, rotation
from .adjust import Layout
from .locate import Station
from .parts import DOOR_HEAD, DOORWAYS
from .sightings import Sightings

UNCONFIRMED = "unconfirmed"
"""The key that marks an annotation of a walk as too weak and too brief to count as an object."""

USUAL_HEIGHT = 1.7  # metres, for a camera on a helmet or held up
HEIGHT_LIMITS = (0.2, 5.0)
_CONFIRMED = 0.8  # The squared scores of an object's sightings, at one a second, must add up to this.
_WORST_ERROR = 1.5  # metres; an object known less well than this gets no position


@dataclass(frozen=True)
class Track:
    """One physical object. `position` is its centre, before any leg's origin is taken off."""

    number: int
    class_name: str
    position: np.ndarray | None = None


@dataclass(frozen=True)
class Stop:
    """One frame. A leg is a stretch of the walk with unbroken motion; each has its own plan and origin."""

    tracks: tuple[Track | None, ...]  # for each instance; None for one that was never confirmed
    pose: Pose | None = None
    leg: int = 1
    origin: np.ndarray = field(default_factory=lambda: np.zeros(3))


@dataclass(frozen=True)
class Survey:
    stops: Sequence[Stop] = ()
    notes: tuple[str, ...] = ()

    def revise(self, number: int, picture: Picture) -> Picture:
        """The picture of the frame that was tracked as `number`, from 0, with final ids, classes and places."""
        stop = self.stops[number]
        instances = tuple(
            _revised(i, track, stop) for i, track in zip(picture.instances, stop.tracks, strict=True)
        )
        extra = _without(picture.extra, "leg") | ({"leg": stop.leg} if stop.leg > 1 else {})
        return replace(picture, instances=instances, pose=stop.pose, extra=extra)


def _revised(instance: Instance, track: Track | None, stop: Stop) -> Instance:
    extra = _without(instance.extra, "position")
    if track is None:
        return replace(instance, track_id=None, extra=extra | {UNCONFIRMED: True})
    if track.position is not None and stop.pose is not None:
        extra["position"] = (track.position - stop.origin).round(3).tolist()
    return replace(instance, track_id=track.number, class_name=track.class_name, extra=extra)


def _without(extra: Mapping[str, object], key: str) -> dict[str, object]:
    return {name: value for name, value in extra.items() if name != key}


def survey_of(
    stations: list[Station],
    seen: Sightings,
    frames: np.ndarray,
    owners: np.ndarray,
    layout: Layout,
    projection: Projection,
    camera_height: float | None,
) -> Survey:
    """Keep the objects that were confirmed, number them as they first appear, and scale the plan."""
    times = np.array([station.time for station in stations])
    # Frames close together repeat a detector's mistakes, so each counts for less.
    worth = math.sqrt(np.clip(np.ptp(times) / max(len(times) - 1, 1), 1e-3, 1))
    names, heads = {}, []
    for owner in dict.fromkeys(owners.tolist()):
        own = seen[owners == owner]
        votes = own.votes()
        if np.sum(own.scores**2) * worth >= _CONFIRMED or 2 * len(own) > len(stations):
            names[owner] = max(votes, key=votes.__getitem__)
            foot, head = layout.states[owner, 2:]
            if class_key(names[owner]) in DOORWAYS and len(own) >= 3 and abs(foot) < 0.15:
                heads.append(head)
    height, scale_note = _camera_height(camera_height, heads)
    scale = height / stations[0].position[2]
    placed = np.linalg.eigvalsh(layout.covariances[:, :2, :2])[:, 1] < _WORST_ERROR**2
    centres = np.column_stack([layout.states[:, :2], layout.states[:, 2:].mean(axis=1)]) * scale
    tracks = {
        owner: Track(number, name, centres[owner] if placed[owner] else None)
        for number, (owner, name) in enumerate(names.items(), 1)
    }
    starts = _leg_starts(stations)
    legs = {start: leg for leg, start in enumerate(np.flatnonzero(np.bincount(starts) > 1).tolist(), 1)}
    stops = []
    for frame, (station, start) in enumerate(zip(stations, starts, strict=True)):
        stop = Stop(tuple(tracks.get(owner) for owner in owners[frames == frame].tolist()))
        if start in legs:
            origin = (layout.cameras[start] - layout.cameras[0]) * scale
            orientation = rotation(layout.turns[frame]) @ station.orientation
            pose = Pose.of((layout.cameras[frame] * scale - origin).round(3), orientation.round(6))
            stop = Stop(stop.tracks, pose, legs[start], origin)
        stops.append(stop)
    return Survey(stops, _notes(stops, times, projection, scale_note))


def _leg_starts(stations: list[Station]) -> list[int]:
    """For each frame, the earliest one that measured steps link it to."""
    starts: list[int] = []
    for frame, station in enumerate(stations):
        starts.append(starts[station.origin] if station.measured else frame)
    return starts


def _camera_height(given: float | None, heads: list[float]) -> tuple[float, str | None]:
    """The height that scales the plan, and what to say of it. `heads` are of doorways, at the usual height."""
    if given is not None:
        return given, None
    exact = "For exact distances, give --camera-height."
    if not heads:
        return USUAL_HEIGHT, f"Distances assume a camera {USUAL_HEIGHT} m above the floor. {exact}"
    height = float(np.clip(USUAL_HEIGHT * DOOR_HEAD / np.median(heads), 0.8, 2.6))
    judged = f"judged from {len(heads)} doorway{'s' * (len(heads) > 1)} taken to be {DOOR_HEAD} m high"
    return height, f"Distances assume a camera {height:.2f} m above the floor, {judged}. {exact}"


def _notes(
    stops: list[Stop], times: np.ndarray, projection: Projection, scale: str | None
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
            f"The path breaks into {legs} legs, each with its own plan and origin. An object seen in two legs "
            "may be counted twice. A higher --fps or a slower walk helps."
        )
    return tuple(notes)
