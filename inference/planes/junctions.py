"""The lines along which walls meet the floor and the ceiling in a map, and what they tell of its planes."""

from collections import defaultdict

import numpy as np

from ...core.coverage import AnyLens
from ...core.sphere import angles
from .surfaces import Kind, Plane

_GAP = 0.008  # radians of unlabelled pixels that may lie between two planes that meet
_LEAN = 0.07  # radians by which a floor may rise over the picture's horizon, since cameras lean
_GLIMPSE = 0.001  # of the picture; a far wall seen through a window is hemmed in by walls as a soffit is


def find_junctions(numbers: np.ndarray, lens: AnyLens) -> dict[tuple[int, int], np.ndarray]:
    """For each (upper, lower) pair of planes, the directions (N, 3) in which the two meet."""
    columns = numbers.T
    x, y = np.nonzero(columns)
    labels = columns[x, y]
    [at] = np.nonzero((labels[1:] != labels[:-1]) & (np.diff(x) == 0) & (np.diff(y) <= 1 + _GAP * lens.focal))
    directions = lens.unproject(x[at] + 0.5, (y[at] + y[at + 1] + 1) / 2)
    pairs = labels[at].astype(int) << 8 | labels[at + 1]
    order = np.argsort(pairs, kind="stable")
    found, starts = np.unique(pairs[order], return_index=True)
    groups = np.split(directions[order], starts[1:])
    return {divmod(pair, 256): group for pair, group in zip(found.tolist(), groups, strict=False)}


def judge_kinds(numbers: np.ndarray, lens: AnyLens, horizontal: bool = False) -> dict[int, Plane]:
    """Tell floors, ceilings and walls apart in a bare label map, or in one that has only `horizontal` planes.

    Nothing horizontal crosses the horizon, and no wall spans half a turn. Between those two rules, a plane is
    horizontal if walls end on it more than it ends on the floor or the ceiling.
    """
    longitude, latitude = angles(lens.rays())
    kinds: dict[int, Kind] = {}
    unsure: dict[int, tuple[int, Kind]] = {}
    for number in np.unique(numbers[numbers > 0]).tolist():
        own = numbers == number
        low, middle, high = np.percentile(latitude[own], [1, 50, 99])
        side: Kind = "floor" if middle < 0 else "ceiling"
        bearings = np.unique(longitude[own].round(2))
        if not horizontal and min(high, -low) > (high - low) / 8:
            kinds[number] = "wall"
        elif horizontal or np.diff(bearings, append=bearings[0] + 2 * np.pi).max() < np.pi - 0.3:
            kinds[number] = side
        elif min(high, -low) > _LEAN:
            kinds[number] = "wall"
        else:
            unsure[number] = int(own.sum()), side
    votes: dict[int, int] = defaultdict(int)
    for (upper, lower), directions in find_junctions(numbers, lens).items():
        nearer, farther = (lower, upper) if directions[:, 2].mean() < 0 else (upper, lower)
        votes[nearer] += len(directions) * (kinds.get(farther) == "wall")
        votes[farther] -= len(directions) * (kinds.get(nearer) in ("floor", "ceiling"))
    for number, (area, side) in sorted(unsure.items(), key=lambda item: -item[1][0]):
        is_first = side not in kinds.values()
        is_level = votes[number] >= 0 if is_first else votes[number] > 0 and area > _GLIMPSE * numbers.size
        kinds[number] = side if is_level else "wall"
    return {number: Plane(kind) for number, kind in sorted(kinds.items())}
