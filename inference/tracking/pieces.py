"""Dissolve the objects that are only pieces of others, such as the part of a window beyond a column.

A piece's middle shifts with whatever hides the rest, so it is placed where nothing stands, and has no twin.
"""

import numpy as np
from scipy.spatial import KDTree

from .observe import expect
from .parts import build_of
from .sightings import wrap
from .walk import Walk

_REACH = 4.0  # metres by which a piece may be misplaced
_WITHIN = 0.65  # of an object's width, from its middle to a piece's far side
_AS_TALL = 0.2  # of an object's height, by which a piece's foot and head may miss its own


def absorb_pieces(walk: Walk) -> Walk:
    """An object is a piece if, in most of its frames, it lies just where a better known one was missed."""
    owners, parents = walk.owners.copy(), list(range(len(walk.states)))
    taken = set(zip(walk.owners.tolist(), walk.frames.tolist(), strict=True))
    places = KDTree(walk.states[:, :2])
    for piece, own in enumerate(walk.by_object):
        name = walk.names[piece]
        if len(own) < 2 or build_of(name).stacks:
            continue
        frames, wholes = walk.frames[own].tolist(), {}
        for whole in places.query_ball_point(walk.states[piece, :2], _REACH):
            if walk.names[whole] == name and len(walk.by_object[whole]) > len(own):
                inside = np.flatnonzero(_lie_within(walk, own, whole)).tolist()
                wholes |= {k: whole for k in inside if (whole, frames[k]) not in taken}
        if 2 * len(wholes) > len(own):
            # Its other sightings each stand alone, until the frames are assigned afresh.
            owners[own] = [wholes.get(k, len(parents) + k) for k in range(len(own))]
            parents += [piece] * len(own)
            taken |= {(whole, frames[k]) for k, whole in wholes.items()}
    return walk.regrouped(owners, np.array(parents, int))


def _lie_within(walk: Walk, sightings: np.ndarray, whole: int) -> np.ndarray:
    """Which of the sightings lie within an object's unhidden width, and reach from its foot to its head."""
    span, frames = np.quantile(walk.spans[walk.by_object[whole]], 0.8), walk.frames[sightings]
    expected = expect(walk.states[whole], np.array([span, *walk.bodies[whole]]), walk.cameras[frames])
    seen = walk.seen[sightings].turned(walk.turns[frames])
    misses = abs(wrap(seen.angles - expected.angles))
    as_tall = misses[:, 1:].max(axis=1) < _AS_TALL * np.ptp(expected.angles[:, 1:], axis=1)
    return as_tall & (misses[:, 0] + seen.widths / 2 < _WITHIN * expected.width)
