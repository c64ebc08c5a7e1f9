"""What a tracker knows at the end of a walk, and how that is written into the walk's pictures."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ...core.dataset import Instance, Picture
from ...core.sphere import Pose

UNCONFIRMED = "unconfirmed"
"""The key that marks an annotation of a walk as too weak and too brief to count as an object."""


@dataclass(frozen=True)
class Track:
    """One physical object. `position` is its centre, before any leg's origin is taken off."""

    number: int
    class_name: str
    position: np.ndarray | None = None
    best_score: float | None = None  # of its sightings


@dataclass(frozen=True)
class Stop:
    """One frame. A leg is a stretch of the walk with unbroken motion; each has its own plan and origin."""

    tracks: tuple[Track | None, ...]  # for each instance; None for one that was never confirmed
    pose: Pose | None = None
    leg: int = 1
    origin: np.ndarray = field(default_factory=lambda: np.zeros(3))
    walls: np.ndarray = field(default_factory=lambda: np.zeros((0, 2)))  # points on the plan


@dataclass(frozen=True)
class Survey:
    stops: Sequence[Stop] = ()
    notes: tuple[str, ...] = ()

    def revise(self, number: int, picture: Picture) -> Picture:
        """The picture that was tracked as frame `number`, from 0, with final ids, classes and places."""
        stop = self.stops[number]
        instances = tuple(
            _revised(i, track, stop) for i, track in zip(picture.instances, stop.tracks, strict=True)
        )
        extra = _without(picture.extra, "leg", "plan_points")
        if stop.pose is not None:
            extra |= {"leg": stop.leg, "plan_points": stop.walls.round(2).tolist()}
        return replace(picture, instances=instances, pose=stop.pose, extra=extra)


def _without(extra: Mapping[str, Any], *keys: str) -> dict[str, Any]:
    """A walk may have been tracked before, and what was found then no longer holds."""
    return {key: value for key, value in extra.items() if key not in keys}


def _revised(instance: Instance, track: Track | None, stop: Stop) -> Instance:
    extra = _without(instance.extra, "position", UNCONFIRMED)
    if track is None:
        return replace(instance, track_id=None, extra=extra | {UNCONFIRMED: True})
    if track.position is not None and stop.pose is not None:
        extra["position"] = (track.position - stop.origin).round(3).tolist()
    score = instance.score
    if score is not None and track.best_score is not None:
        score = round((score + track.best_score) / 2, 4)  # Its clearest sighting vouches for the others.
    return replace(instance, track_id=track.number, class_name=track.class_name, score=score, extra=extra)
