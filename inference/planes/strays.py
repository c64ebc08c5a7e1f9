"""Which labels are no wall of the room: a second label on one wall, or a glimpse through a window.

Arrays have a column for each bearing of a level panorama. Lengths are camera heights.
"""

import math
from collections.abc import Iterator, Mapping

import numpy as np

from .surfaces import FARTHEST, Plane

_SAME_RANGE = 0.15  # as a share; the predictor's distances are about this good
_SAME_BEARING = math.cos(math.radians(25))
_FOOT_SLACK = 0.025  # radians between the floor's end and a wall's foot
_FOOTED = 0.25  # The share of a wall's columns in which the floor must come up to it
_OUTSIDE = 1.25  # times as far as the room's walls at that bearing
_LARGE = 0.01  # of the picture
_NARROWEST = 0.3


def one_label_a_wall(seen: np.ndarray, rays: np.ndarray, walls: Mapping[int, Plane]) -> np.ndarray:
    """`seen`, with each wall that cannot be told from a larger one given that one's number."""
    table, kept = np.arange(256, dtype=seen.dtype), []
    for number in sorted(walls, key=lambda n: -np.count_nonzero(seen == n)):
        own, wall = rays[seen == number], walls[number]
        for other in kept:
            apart = np.median(np.abs(own @ walls[other].nearness / (own @ wall.nearness) - 1))
            if apart < _SAME_RANGE and np.dot(wall.normal or 0, walls[other].normal or 0) > _SAME_BEARING:
                table[number] = other
                break
        else:
            kept.append(number)
    return table[seen]


def runs(marked: np.ndarray) -> Iterator[np.ndarray]:
    """The columns of each run of marks, across the picture's edge too."""
    starts, ends = (np.flatnonzero(marked & ~np.roll(marked, step)) for step in (1, -1))
    for start in starts:
        yield (start + np.arange(((ends - start) % len(marked)).min() + 1)) % len(marked)


def stands(ranges: np.ndarray, floor: np.ndarray) -> bool:
    """Whether a wall at those ranges is seen to meet the floor, which is seen as far as `floor`."""
    return bool(np.mean(np.abs(np.arctan(ranges) - np.arctan(floor)) < _FOOT_SLACK) > _FOOTED)


def stray_columns(
    seen: np.ndarray, ranges: Mapping[int, np.ndarray], floor: np.ndarray, rough: bool
) -> Iterator[tuple[int, np.ndarray]]:
    """Walls, with columns in which they would hang outside the room or, on a `rough` map, are splinters.

    `ranges` holds each wall's distance along each column, and is infinite where it is not seen.
    """
    pieces = [(n, run) for n, along in ranges.items() for run in runs(along < FARTHEST)]
    room = np.full(len(floor), np.inf)
    unfooted = []
    for number, run in pieces:
        along = ranges[number][run]
        if rough and math.hypot(np.ptp(along), along.sum() * math.tau / len(floor)) < _NARROWEST:
            yield number, run
        elif stands(along, floor[run]) or np.count_nonzero(seen[:, run] == number) > _LARGE * seen.size:
            room[run] = np.minimum(room[run], along)
        else:
            unfooted.append((number, run))
    if len(walled := np.flatnonzero(room < np.inf)):
        room = np.interp(np.arange(len(room)), walled, room[walled], period=len(room))
    for number, run in unfooted:
        share = np.median(ranges[number][run] / room[run])
        if share > _OUTSIDE or (rough and 0 < share < 1 / _OUTSIDE):
            yield number, run
