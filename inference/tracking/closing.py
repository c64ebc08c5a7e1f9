"""The closing step: with the whole walk known, settle which sightings are one object, and where it stands."""

from dataclasses import dataclass, field, replace

import numpy as np
from scipy.spatial import KDTree

from ...core.sphere import Projection
from .adjust import Layout, adjust
from .landmark import assign
from .locate import Station
from .observe import Beliefs, geometry_odds, look_odds, span_of
from .parts import build_of, class_agreement
from .sightings import Sightings
from .survey import Survey, survey_of

_DRIFT = 0.03  # of the way walked between two visits to a place
_MOST_DRIFT = 4.0  # metres
_IN_SIGHT = 12.0  # metres from a place where an object was seen, beyond which it is not looked for


@dataclass
class Log:
    """What the tracker notes as it goes. Sightings are in the world's orientation."""

    stations: list[Station] = field(default_factory=list)
    sightings: list[Sightings] = field(default_factory=list)
    owners: list[int] = field(default_factory=list)  # the landmark of each sighting
    states: list[np.ndarray] = field(default_factory=list)  # the latest of each landmark

    def add(self, station: Station, seen: Sightings, owners: list[int]) -> None:
        self.stations.append(station)
        self.sightings.append(seen)
        self.owners += owners


def close(log: Log, projection: Projection, camera_height: float | None) -> Survey:
    if not log.stations:
        return Survey()
    walk = _Walk(log)
    if projection == "equirectangular" and any(station.measured for station in log.stations):
        walk.adjust()
        for _ in range(2):
            walk.merge()
            walk.adjust()
            walk.reassign()
            walk.adjust()
    return survey_of(
        log.stations, walk.seen, walk.frames, walk.owners, walk.layout, projection, camera_height
    )


class _Walk:
    def __init__(self, log: Log) -> None:
        self.stations = log.stations
        self.seen = Sightings.join(log.sightings)
        self.frames = np.arange(len(log.stations)).repeat([len(seen) for seen in log.sightings])
        self.owners = np.array(log.owners, int)
        count, cameras = len(log.states), np.array([station.position for station in log.stations])
        unknown = np.tile(1e3 * np.eye(4), (count, 1, 1))
        states = np.reshape(log.states, (-1, 4))
        self.layout = Layout(cameras, np.zeros(len(cameras)), states, unknown, np.ones(count))

    def members(self) -> list[np.ndarray]:
        """The sightings of each object, in order of time."""
        ends = np.bincount(self.owners, minlength=len(self.layout.states)).cumsum()
        return np.split(np.argsort(self.owners, kind="stable"), ends)[:-1]

    def adjust(self) -> None:
        used, self.owners = np.unique(self.owners, return_inverse=True)
        self.layout = replace(self.layout, states=self.layout.states[used])
        votes = [self.seen[own].votes() for own in self.members()]
        builds = [build_of(max(vote, key=vote.__getitem__)) for vote in votes]
        self.layout = adjust(self.layout, self.stations, self.seen, self.frames, self.owners, builds)

    def merge(self) -> None:
        """Join objects that stand in one place and were never seen at once."""
        members = self.members()
        frames = [set(self.frames[own].tolist()) for own in members]
        joined = np.arange(len(members))
        for first, second in self._twins(members, frames):
            first, second = sorted(joined[[first, second]], key=lambda k: -len(frames[k]))
            if frames[first].isdisjoint(frames[second]):
                frames[first] |= frames[second]
                joined[joined == second] = first
        self.owners = joined[self.owners]

    def _twins(self, members: list[np.ndarray], frames: list[set[int]]) -> list[tuple[int, int]]:
        """Pairs that may be one object, the likeliest first."""
        states, spans = self.layout.states, self.layout.spans
        votes = [self.seen[own].votes() for own in members]
        names = [max(vote, key=vote.__getitem__) for vote in votes]
        slack = np.array([build_of(name).slack for name in names]) + 0.12 * spans
        near = KDTree(states[:, :2]).query_pairs(_MOST_DRIFT, output_type="ndarray")
        near = near[
            [frames[a].isdisjoint(frames[b]) and len(frames[a]) + len(frames[b]) > 2 for a, b in near]
        ]
        agreement = np.array(
            [max(class_agreement(votes[a], names[b]), class_agreement(votes[b], names[a])) for a, b in near]
        )
        near, agreement = near[agreement > 0.1], agreement[agreement > 0.1]
        first, second = near.T
        offsets = (states[second] - states[first])[:, :2]
        covariances = self.layout.covariances[near].sum(axis=1)[:, :2, :2] * 2
        covariances += (slack[near] ** 2).sum(axis=1)[:, None, None] * np.eye(2)
        cost = (offsets * np.linalg.solve(covariances, offsets[..., None])[..., 0]).sum(axis=1) / 2
        cost += np.log(np.linalg.det(covariances) / 0.1**2).clip(0) / 2 - np.log(agreement)
        # After a long way round the plan is off, and a whole group of objects comes back shifted alike.
        steps = np.linalg.norm(np.diff(self.layout.cameras, axis=0), axis=1)
        walked = np.concatenate([[0], steps.cumsum()])[[min(seen) for seen in frames]][near]
        offsets *= np.sign(walked[:, 1] - walked[:, 0])[:, None]
        drifted = np.linalg.norm(offsets, axis=1) < _DRIFT * np.ptp(walked, axis=1)
        drifted &= (agreement > 0.5) & (np.linalg.det(covariances) < 0.5**4)
        if drifted.any():
            shifts = np.hstack([offsets / 0.4, np.sort(walked, axis=1) / 25])[drifted]
            support = KDTree(shifts).query_ball_point(shifts, 1, return_length=True)
            cost[drifted] = np.minimum(cost[drifted], np.where(support >= 4, 12 / support, np.inf))
        return [(first[k], second[k]) for k in np.argsort(cost) if cost[k] < 5]

    def reassign(self) -> None:
        """Pair each frame's sightings afresh with the objects, now that all later views are known too."""
        layout, members = self.layout, self.members()
        seen = self.seen.turned(layout.turns[self.frames])
        votes = [seen[own].votes() for own in members]
        builds = [build_of(max(vote, key=vote.__getitem__)) for vote in votes]
        bodies = np.array([(build.setback, build.slack) for build in builds]).reshape(-1, 2)
        viewpoints = layout.cameras[self.frames]
        spans = span_of(
            seen.widths, np.linalg.norm(layout.states[self.owners, :2] - viewpoints[:, :2], axis=1)
        )
        settled = np.bincount(self.owners)[self.owners] > 1
        owners, states = self.owners.copy(), list(layout.states)
        for frame, camera in enumerate(layout.cameras):
            here = np.flatnonzero(self.frames == frame)
            apart = np.linalg.norm(viewpoints - camera, axis=1)
            others = np.flatnonzero(settled & (self.frames != frame) & (apart < _IN_SIGHT))
            others = others[np.argsort(apart[others])]
            # An object should look much as it did from the nearest other place that saw it.
            objects, nearest = np.unique(self.owners[others], return_index=True)
            nearest = others[nearest]
            if not len(here) or not len(objects):
                continue
            beliefs = Beliefs(
                layout.states[objects, None],
                layout.covariances[objects, None],
                -np.log(np.maximum(apart[nearest, None], 1.2) / 1.2) * 1.5,
                np.column_stack([spans[nearest], bodies[objects]])[:, None],
                seen.colours[nearest],
                [votes[k] for k in objects],
            )
            odds = geometry_odds(beliefs, seen[here], camera, np.eye(2) * 0.04**2) + look_odds(
                beliefs, seen[here]
            )
            rows, columns, _ = assign(odds)
            owners[here[columns]] = objects[rows]
            for lost in np.delete(here, columns):
                if owners[lost] in objects[rows]:
                    states.append(states[owners[lost]])
                    owners[lost] = len(states) - 1
        self.owners, self.layout = owners, replace(layout, states=np.reshape(states, (-1, 4)))
