"""The default tracker: objects are landmarks in the world, and the camera moves among them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...core.coverage import Coverage
from ...core.dataset import Instance
from ...core.sphere import Projection
from .closing import USUAL_HEIGHT, close
from .landmark import Landmark, assign, beliefs_of
from .locate import Station, candidates, choose, guesses
from .observe import geometry_odds, look_odds
from .odometry import Odometer, Step
from .sightings import Sightings, sight
from .survey import Survey
from .walk import Faint, Log

_MOST_LANDMARKS = 150  # Those longest out of sight make room; the closing step still finds them again.
_ONE_OFF_FRAMES = 4  # how long something seen only once is waited for


class SphereTracker:
    """Holds two small frames, and a few numbers for each sighting."""

    def __init__(
        self,
        projection: Projection,
        camera_height: float | None = None,
        coverage: Coverage | None = None,
        threshold: float | None = None,
    ) -> None:
        self._threshold = threshold
        self._coverage = coverage
        self._projection: Projection = projection
        self._given_height = camera_height
        self._height = camera_height or USUAL_HEIGHT
        self.reset()

    def reset(self) -> None:
        self._odometer = Odometer(self._projection, self._coverage)
        self._landmarks: list[Landmark] = []
        self._log = Log()

    def update(self, pixels: np.ndarray, time: float, instances: Sequence[Instance]) -> tuple[Instance, ...]:
        step = self._odometer.step(pixels)
        everything = sight(instances, pixels, step.lens, step.level.matrix)
        clear = everything.scores >= (self._threshold or 0)
        seen = everything[clear]
        for landmark in self._landmarks:
            landmark.drift(np.eye(2) * 0.03**2)
        station, pairs = self._locate(step, time, seen)
        seen = seen.turned(station.heading)
        owners = []
        for k in range(len(seen)):
            if k in pairs:
                pairs[k].update(seen[k : k + 1], station.position)
            else:
                floor = station.position[2] - self._height
                pairs[k] = Landmark(len(self._log.states), seen[k : k + 1], station.position, floor)
                self._landmarks.append(pairs[k])
            owners.append(pairs[k])
            self._log.states[pairs[k].number] = pairs[k].state.copy()
        if not clear.all():
            faint = Faint(np.flatnonzero(~clear).tolist(), everything[~clear].turned(station.heading))
            self._log.faint[len(self._log.stations)] = faint
        self._log.stations.append(station)
        self._log.sightings.append(seen)
        self._log.owners += [owner.number for owner in owners]
        kept = (m for m in self._landmarks if m.seen > 1 or m.missed < _ONE_OFF_FRAMES)
        self._landmarks = sorted(kept, key=lambda landmark: landmark.missed)[:_MOST_LANDMARKS]
        tracked = list(instances)
        for place, owner in zip(np.flatnonzero(clear), owners, strict=True):
            tracked[place] = replace(tracked[place], track_id=owner.number + 1, class_name=owner.class_name)
        return tuple(tracked)

    def finish(self) -> Survey:
        return close(self._log, self._projection, self._given_height, self._threshold)

    def _locate(self, step: Step, time: float, seen: Sightings) -> tuple[Station, dict[int, Landmark]]:
        """The camera, and the landmark of each sighting that has one."""
        stations = self._log.stations
        if not stations or (step.yaw is None and not self._landmarks):
            # Nothing ties this frame to the past, so the plan may as well be square with its walls.
            start, level = stations[-1].position if stations else np.array([0, 0, self._height]), step.level
            return Station(
                time, start, 0, level.matrix, step.origin, np.zeros(3), np.eye(2), level.square
            ), {}
        options = candidates(step, time, stations, self._height)
        if not self._landmarks or not len(seen):
            return max(options, key=lambda option: option[1])[0], {}
        beliefs = beliefs_of(self._landmarks)
        looks = look_odds(beliefs, seen)
        station, gain = choose(options, beliefs, seen, looks)
        if step.odds is not None and not station.sure and len(seen) >= 3 and gain < 1.5 * len(seen):
            # The floor does not bear the step out, and the objects are not where it puts them.
            other, other_gain = choose(guesses(step, time, stations), beliefs, seen, looks)
            station = other if other.measured and other_gain > gain + 6 else station
        fits = geometry_odds(beliefs, seen.turned(station.heading), station.position, station.doubt)
        rows, columns, _ = assign(fits + looks)
        if not station.measured:
            for landmark in self._landmarks:
                landmark.covariances[:, :2, :2] += station.doubt
        return station, {int(column): self._landmarks[row] for row, column in zip(rows, columns, strict=True)}
