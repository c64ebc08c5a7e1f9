"""With the whole walk known, settle which sightings are one object, and which objects are real."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.spatial import KDTree

from .landmark import assign
from .observe import Beliefs, geometry_odds, look_odds
from .parts import build_of, class_agreement
from .sightings import Sightings, wrap
from .walk import Walk

_DRIFT = 0.03  # of the way walked between two visits to a place
_MOST_DRIFT = 4.0  # metres
_WORST_TWIN = 5.0  # as minus the log of the odds
_NEIGHBOURS = 40  # frames, the nearest in place, whose objects are looked for in a frame
_FAINT = -2.0  # log odds against a faint sighting, since most are of nothing
_CONFIRMED = 5.0  # An object needs the weight of this many sightings that only just pass the threshold.
_MISS = 0.6  # what it costs to be missed from about where the object was once plain to see
_PLAIN = math.radians(8) ** 2


def merge(walk: Walk) -> Walk:
    """Join objects that stand in one place and were never seen side by side.

    That is a door from its two sides, or one object that the detector sometimes reports twice.
    """
    frames = [dict(zip(walk.frames[own].tolist(), own.tolist(), strict=True)) for own in walk.by_object]
    joined, repeats = np.arange(len(frames)), []
    for pair in _twins(walk, frames):
        first, second = sorted(joined[pair], key=lambda k: -len(frames[k]))
        if first != second and not _side_by_side(walk.seen, frames[first], frames[second]):
            for frame, own in frames[second].items():
                if frame in frames[first]:
                    weaker, own = sorted((own, frames[first][frame]), key=walk.seen.scores.__getitem__)
                    repeats.append(weaker)
                frames[first][frame] = own
            joined[joined == second] = first
    owners = joined[walk.owners]
    parents = np.concatenate([np.arange(len(frames)), owners[repeats]])
    owners[repeats] = len(frames) + np.arange(len(repeats))  # An object has one mask in a frame.
    return walk.regrouped(owners, parents)


def _side_by_side(seen: Sightings, first: dict[int, int], second: dict[int, int]) -> bool:
    """Whether, in some frame that shows both, they are stacked or neither has its middle in the other."""
    pairs = np.array([(first[frame], second[frame]) for frame in first.keys() & second.keys()], int)
    if not len(pairs):
        return False
    if any(build_of(name).stacks for name in set(seen.names[pairs.ravel()])):
        return True
    longitudes, feet, heads = seen.angles[pairs].transpose(2, 1, 0)
    widths, middles = seen.widths[pairs].T, (feet + heads) / 2
    across = 2 * abs(wrap(longitudes[0] - longitudes[1])) > widths.max(axis=0)
    return bool(np.any(across | (2 * abs(middles[0] - middles[1]) > (heads - feet).max(axis=0))))


def _twins(walk: Walk, frames: list[dict[int, int]]) -> np.ndarray:
    """Pairs (P, 2) that may be one object, the likeliest first. `frames` has each object's sightings."""

    def agreement_of(first: int, second: int) -> float:
        agreement = max(
            class_agreement(walk.votes[a], walk.names[b]) for a, b in ((first, second), (second, first))
        )
        possible = agreement > 0.1 and len(frames[first]) + len(frames[second]) >= 3
        return agreement if possible and not _side_by_side(walk.seen, frames[first], frames[second]) else 0

    pairs = KDTree(walk.states[:, :2]).query_pairs(_MOST_DRIFT, output_type="ndarray")
    one_storey = walk.states[pairs, 2].max(axis=1) < walk.states[pairs, 3].min(axis=1)
    agreement = np.array([agreement_of(*pair) for pair in pairs.tolist()]) * one_storey
    pairs, agreement = pairs[agreement > 0.1], agreement[agreement > 0.1]
    offsets = walk.states[pairs[:, 1], :2] - walk.states[pairs[:, 0], :2]
    slack = walk.bodies[:, 1] + 0.12 * walk.mean(walk.spans)
    covariances = (2 * walk.covariances[:, :2, :2] + slack[:, None, None] ** 2 * np.eye(2))[pairs].sum(axis=1)
    vagueness = np.log(np.linalg.det(covariances) / 0.1**2).clip(0) / 2
    cost = (offsets * np.linalg.solve(covariances, offsets[..., None])[..., 0]).sum(axis=1) / 2
    cost += vagueness - np.log(agreement)

    # After a long way round the plan is off, and a whole group of objects comes back shifted alike.
    way = np.linalg.norm(np.diff(walk.cameras, axis=0, prepend=walk.cameras[:1]), axis=1).cumsum()
    met = way[[min(own) for own in frames]][pairs]
    later = met[:, 1] - met[:, 0]
    drifted = (np.linalg.norm(offsets, axis=1) < _DRIFT * abs(later)) & (agreement > 0.5) & (vagueness < 1)
    shifts = np.hstack([offsets * np.sign(later)[:, None] / 0.4, np.sort(met, axis=1) / 25])[drifted]
    support = KDTree(shifts).query_ball_point(shifts, 1, return_length=True)
    cost[drifted] = np.minimum(cost[drifted], np.where(support >= 4, 12 / np.maximum(support, 1), np.inf))
    return pairs[np.argsort(cost)[: np.sum(cost < _WORST_TWIN)]]


def reassign(walk: Walk) -> Walk:
    """Pair each frame's sightings afresh with the objects, now that all later views are known too."""
    repeated = np.bincount(walk.owners) > 1
    owners, parents = walk.owners.copy(), list(range(len(walk.states)))
    for frame, here in enumerate(walk.by_frame):
        objects, odds = _odds_nearby(walk, frame, walk.seen[here], repeated)
        rows, columns, _ = assign(odds)
        owners[here[columns]] = objects[rows]
        for ousted in np.delete(here, columns):
            if owners[ousted] in objects[rows]:
                parents.append(owners[ousted])
                owners[ousted] = len(parents) - 1
    return walk.regrouped(owners, np.array(parents, int))


def adopt(walk: Walk, frame: int, faint: Sightings, objects: Sequence[int]) -> np.ndarray:
    """For each faint sighting in a frame, the one of `objects` that was missed just there, or -1."""
    missed = np.zeros(len(walk.states), bool)
    missed[objects] = True
    missed[walk.owners[walk.by_frame[frame]]] = False
    nearby, odds = _odds_nearby(walk, frame, faint, missed)
    rows, columns, _ = assign(odds + _FAINT)
    owners = np.full(len(faint), -1)
    owners[columns] = nearby[rows]
    return owners


def _odds_nearby(
    walk: Walk, frame: int, seen: Sightings, wanted: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The `wanted` objects that frames near this one saw, and the log odds (objects, sightings)."""
    camera = walk.cameras[frame]
    neighbours = np.ravel(walk.camera_tree.query(camera, min(_NEIGHBOURS, len(walk.cameras)))[1])
    around = np.concatenate([walk.by_frame[k] for k in neighbours])
    around = around[wanted[walk.owners[around]] & (walk.frames[around] != frame)]
    # An object should look much as it did from the nearest other place that saw it.
    objects, first = np.unique(walk.owners[around], return_index=True)
    if not len(seen) or not len(objects):
        return objects, np.zeros((len(objects), len(seen)))
    nearest = around[first]
    apart = np.linalg.norm(walk.cameras[walk.frames[nearest]] - camera, axis=1, keepdims=True)
    beliefs = Beliefs(
        walk.states[objects, None],
        walk.covariances[objects, None],
        -1.5 * np.log(np.maximum(apart / 1.2, 1)),
        np.column_stack([walk.spans[nearest], walk.bodies[objects]])[:, None],
        walk.seen.colours[nearest],
        [walk.votes[k] for k in objects],
    )
    fits = geometry_odds(beliefs, seen.turned(walk.turns[frame]), camera, np.eye(2) * 0.04**2)
    return objects, fits + look_odds(beliefs, seen)


def confirmed(walk: Walk, threshold: float) -> list[int]:
    """The objects that count, in the order in which they first appear. Scores weigh against `threshold`.

    A false alarm is weak and fickle: from the same place, it is mostly not seen again.
    """
    # Frames close together repeat a detector's mistakes, so each counts for less.
    worth = math.sqrt(min(walk.pace, 1))
    places = np.column_stack([walk.cameras, 100 * walk.leg_starts])
    tree, kept = KDTree(places), []
    plain = walk.seen.widths * (walk.seen.angles[:, 2] - walk.seen.angles[:, 1]) > _PLAIN
    for number in dict.fromkeys(walk.owners.tolist()):
        own = walk.by_object[number]
        strength = float(np.sum((walk.seen.scores[own] / threshold) ** 2))
        # An object that was seen this well was there, even if it has been carried off since.
        if _CONFIRMED <= strength * worth < 5 * _CONFIRMED:
            chances = tree.query_ball_point(places[walk.frames[own[plain[own]]]], 1.4)
            strength -= _MISS * len(set().union(*chances) - set(walk.frames[own].tolist()))
        if strength * worth >= _CONFIRMED or 2 * len(own) > len(walk.stations):
            kept.append(number)
    return kept
