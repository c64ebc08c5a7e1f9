"""Where the camera stands now: the step that the pixels suggest, checked against the landmarks."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

import numpy as np
from scipy.signal import argrelmax

from ...core.sphere import direction, rotation
from .landmark import assign
from .observe import Beliefs, expect, geometry_odds, shift_noise, spread
from .odometry import Step
from .sightings import Sightings, wrap
from .stride import LENGTHS

QUARTER = math.pi / 2
_MOST_WALL_POINTS = 60
_SURE_STEP = 15  # log odds
_PACE = 1.1  # metres a second
_CLIMB = 0.3  # The sine of the slope from which a step is on stairs, and no mere bob of the head.


@dataclass(frozen=True)
class Station:
    """The camera at one frame, and the measured step that led there."""

    time: float
    position: np.ndarray  # (3,)
    heading: float  # of the levelled frame
    level: np.ndarray  # (3, 3) from the camera to its levelled frame
    origin: int
    step: np.ndarray  # (3,) from the origin's position
    doubt: np.ndarray  # (2, 2) covariance of the step
    square: bool = False  # whether the heading follows the walls
    measured: bool = False  # False where the step is a guess
    walls: np.ndarray = field(default_factory=lambda: np.zeros((0, 2)))  # from the camera, on the plan
    sure: bool = False  # whether the floor bears the step out beyond doubt
    turn_doubt: float = 0.15  # degrees; the standard deviation of a measured turn

    @property
    def orientation(self) -> np.ndarray:
        return rotation(self.heading) @ self.level


def candidates(
    step: Step, time: float, stations: Sequence[Station], height: float
) -> list[tuple[Station, float]]:
    """Where the camera may be, with log odds. `height` is the camera's, in metres."""
    if step.yaw is None:
        return guesses(step, time, stations)
    origin = stations[step.origin]
    walk = walked(time - origin.time)

    def at(heading: float, offset: np.ndarray, doubt: np.ndarray, measured: bool) -> Station:
        position, level = origin.position + offset, step.level
        return Station(
            time, position, heading, level.matrix, step.origin, offset, doubt, level.square, measured
        )

    stay = np.zeros(3)
    heading = origin.heading + step.yaw
    if step.level.square:
        heading = _along_walls(heading, stations)
    if step.lens.projection == "perspective":
        return [(at(heading, stay, np.eye(2) * (0.4 * walk) ** 2, False), 0.0)]
    if step.travel is None or step.odds is None or step.corners is None:
        return [(at(heading, stay, np.eye(2) * 0.04**2, True), 0.0)]
    travel = rotation(origin.heading) @ step.travel
    travel[2] *= abs(travel[2]) > _CLIMB
    pace = np.log(LENGTHS * height / walk)
    odds = step.odds - np.where(pace > 0, pace / 0.3, pace / 0.8) ** 2 / 2
    peaks = argrelmax(np.pad(odds, 1, constant_values=-np.inf))[0] - 1
    found, sure = [], bool(step.odds.max() >= _SURE_STEP)
    for peak in peaks[odds[peaks] > odds.max() - 5] if len(peaks) else [odds.argmax()]:
        near = slice(max(peak - 6, 0), peak + 7)
        weights, lengths = np.exp(odds[near] - odds[near].max()), LENGTHS[near] * height
        length = np.average(lengths, weights=weights)
        variance = np.average((lengths - length) ** 2, weights=weights) + (0.03 * length) ** 2
        doubt = variance * np.outer(travel[:2], travel[:2]) + np.eye(2) * (0.015 + 0.015 * length) ** 2
        walls = _walls(step.corners @ rotation(origin.heading).T * length, height)
        station = replace(at(heading, length * travel, doubt, True), walls=walls, sure=sure)
        found.append((station, float(odds[peak])))
    return found


def guesses(step: Step, time: float, stations: Sequence[Station]) -> list[tuple[Station, float]]:
    """Every likely turn and step since the last frame, for the landmarks to choose from."""
    origin, stay = stations[-1], np.zeros(3)
    walk = walked(time - origin.time)
    doubt, square = np.eye(2) * (0.7 * walk) ** 2, step.level.square and origin.square
    ahead = origin.heading + _facing(origin.level) - _facing(step.level.matrix)
    vague = Station(time, origin.position, ahead, step.level.matrix, len(stations) - 1, stay, doubt, square)
    if step.lens.projection == "perspective":
        return [(vague, 0.0)]
    if square:
        headings, found = origin.heading + np.arange(4) * QUARTER, []
    else:
        headings = ahead + np.radians([0, -8, 8])
        found = [(replace(vague, heading=ahead + k * math.tau / 24), -2.0 * (k > 0)) for k in range(24)]
    ring, doubt = walk * direction(np.arange(12) * math.tau / 12, 0.0), np.eye(2) * (0.25 * walk) ** 2
    return found + [
        (replace(vague, position=vague.position + offset, step=offset, heading=heading, doubt=doubt), 0.0)
        for heading in headings.tolist()
        for offset in (stay, *0.6 * ring, *1.1 * ring)
    ]


def choose(
    options: list[tuple[Station, float]], beliefs: Beliefs, seen: Sightings, looks: np.ndarray
) -> tuple[Station, float]:
    """The candidate from which the landmarks best explain the sightings, nudged to explain them better.

    With it come the log odds that its pairs of landmark and sighting gain.
    """
    trials = []
    for station, odds in options:
        fits = geometry_odds(beliefs, seen.turned(station.heading), station.position, station.doubt)
        rows, columns, gain = assign(fits + looks)
        trials.append((odds + 0.5 * gain, station, rows, columns, gain))
    _, station, rows, columns, gain = max(trials, key=lambda trial: trial[0])
    if station.measured or len(options) > 1:
        seen = seen.turned(station.heading)[columns]
        station = replace(station, position=station.position + _nudge(station, beliefs, rows, seen))
    if station.square and not station.measured:
        # The pixels gave nothing, but several objects that fit one place, and no other, fix it too.
        rivals = [
            t[4] for t in trials if t[1].heading != station.heading or math.dist(t[1].step, station.step) > 1
        ]
        if len(rows) >= 3 and gain > max(rivals) + 4:
            station = replace(station, measured=True)
    return station, gain


def _nudge(station: Station, beliefs: Beliefs, rows: np.ndarray, seen: Sightings) -> np.ndarray:
    """A robust Kalman update of the camera's position from the landmarks whose distance is settled."""
    expected = expect(beliefs.states[rows, 0], beliefs.shapes[rows, 0], station.position)
    variances = expected.noise + spread(expected, beliefs.covariances[rows, 0])
    variances = (variances + shift_noise(expected.width, seen.widths)).ravel()
    weights = beliefs.log_weights[rows]
    settled = np.exp(weights[:, 0] - np.logaddexp.reduce(weights, axis=1)).repeat(3)
    misses, slopes = wrap(seen.angles - expected.angles).ravel(), -expected.slopes[..., :2].reshape(-1, 2)
    shift = np.zeros(2)
    for _ in range(3):
        weighted = slopes.T * settled / (variances + (misses - slopes @ shift) ** 2 / 3)
        shift = np.linalg.solve(weighted @ slopes + np.linalg.inv(station.doubt), weighted @ misses)
    return np.append(shift, 0)


def walked(seconds: float) -> float:
    """The metres that a walker is taken to cover."""
    return _PACE * min(max(seconds, 0.02), 3)


def _walls(corners: np.ndarray, height: float) -> np.ndarray:
    """Some of the near corners (M, 3) that are on neither floor nor ceiling. They outline the rooms."""
    upright = (corners[:, 2] > 0.6 - height) & (corners[:, 2] < 0.6)
    return corners[upright & (np.linalg.norm(corners, axis=1) < 7), :2][:_MOST_WALL_POINTS].astype(np.float32)


def _facing(level: np.ndarray) -> float:
    return math.atan2(level[0, 1], level[1, 1])


def _along_walls(heading: float, stations: Sequence[Station]) -> float:
    """Take out some of the drift, by the first frames in which the walls ran as they do now."""
    drifts = (math.remainder(heading - station.heading, QUARTER) for station in stations if station.square)
    alike = list(islice((drift for drift in drifts if abs(drift) < math.radians(3)), 20))
    return heading - 0.2 * sum(alike) / max(len(alike), 5)
