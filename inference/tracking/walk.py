"""A whole walk as a few arrays, for the closing steps that each improve it."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from .locate import Station
from .observe import span_of
from .parts import build_of, winner
from .sightings import Sightings


@dataclass(frozen=True)
class Faint:
    """A frame's detections under the threshold. They can continue an object, but never start one."""

    places: list[int]  # among the frame's instances
    seen: Sightings


@dataclass
class Log:
    """What the tracker notes as it goes. Sightings are in the world's orientation."""

    stations: list[Station] = field(default_factory=list)
    sightings: list[Sightings] = field(default_factory=list)  # of each frame
    owners: list[int] = field(default_factory=list)  # the landmark of each sighting
    states: dict[int, np.ndarray] = field(default_factory=dict)  # the latest of each landmark, from 0
    faint: dict[int, Faint] = field(default_factory=dict)  # by frame


@dataclass(frozen=True)
class Walk:
    """F frames, N sightings in order of time, and L objects that each have one or more."""

    stations: list[Station]
    seen: Sightings
    frames: np.ndarray  # (N,) the frame of each sighting
    owners: np.ndarray  # (N,) its object
    cameras: np.ndarray  # (F, 3) positions
    turns: np.ndarray  # (F,) added to each station's heading
    states: np.ndarray  # (L, 4) as in `observe`
    covariances: np.ndarray  # (L, 4, 4), were the cameras exact

    @classmethod
    def of(cls, log: Log) -> "Walk":
        count = len(log.stations)
        return cls(
            log.stations,
            Sightings.join(log.sightings),
            np.arange(count).repeat([len(seen) for seen in log.sightings]),
            np.array(log.owners, int),
            np.array([station.position for station in log.stations]),
            np.zeros(count),
            np.reshape(list(log.states.values()), (-1, 4)),
            np.tile(1e3 * np.eye(4), (len(log.states), 1, 1)),
        )

    def regrouped(self, owners: np.ndarray, parents: np.ndarray) -> "Walk":
        """With new owners, of which k starts where the object `parents[k]` stands. Unused ones go."""
        used, owners = np.unique(owners, return_inverse=True)
        kept = parents[used]
        return replace(self, owners=owners, states=self.states[kept], covariances=self.covariances[kept])

    @cached_property
    def by_object(self) -> list[np.ndarray]:
        """The indices of each object's sightings."""
        return _grouped(self.owners, len(self.states))

    @cached_property
    def by_frame(self) -> list[np.ndarray]:
        return _grouped(self.frames, len(self.cameras))

    @cached_property
    def camera_tree(self) -> KDTree:
        return KDTree(self.cameras)

    @property
    def pace(self) -> float:
        """The mean seconds from one frame to the next."""
        times = [station.time for station in self.stations]
        return max(float(np.ptp(times)) / max(len(times) - 1, 1), 1e-3)

    @cached_property
    def votes(self) -> list[dict[str, float]]:
        return [self.seen[own].votes() for own in self.by_object]

    @cached_property
    def names(self) -> list[str]:
        return [winner(votes) for votes in self.votes]

    @cached_property
    def bodies(self) -> np.ndarray:
        """Each object's setback and slack (L, 2)."""
        return np.reshape([(build.setback, build.slack) for build in map(build_of, self.names)], (-1, 2))

    @cached_property
    def spans(self) -> np.ndarray:
        """The metres (N,) that each sighting is wide."""
        offsets = self.states[self.owners, :2] - self.cameras[self.frames, :2]
        return span_of(self.seen.widths, np.linalg.norm(offsets, axis=1))

    @cached_property
    def leg_starts(self) -> np.ndarray:
        """For each frame, the earliest one that measured steps link it to."""
        starts: list[int] = []
        for frame, station in enumerate(self.stations):
            starts.append(starts[station.origin] if station.measured else frame)
        return np.array(starts)

    def mean(self, values: np.ndarray) -> np.ndarray:
        """For each object, over the values (N,) of its sightings."""
        return np.bincount(self.owners, values) / np.bincount(self.owners)


def _grouped(labels: np.ndarray, count: int) -> list[np.ndarray]:
    return np.split(np.argsort(labels, kind="stable"), np.bincount(labels, minlength=count).cumsum())[:-1]
