"""Bundle adjustment on the plan: all cameras and all objects at once, by robust sparse least squares."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve

from .observe import OUTWARD, expect, shift_noise
from .parts import build_of
from .sightings import wrap
from .walk import Walk

_ROUNDS = 6


@dataclass(frozen=True)
class _Terms:
    """N equations, each of M unknowns, divided by their standard deviations."""

    misses: np.ndarray  # (N,)
    slopes: np.ndarray  # (N, M)
    unknowns: np.ndarray  # (N, M) indices


def adjust(walk: Walk) -> Walk:
    """The walk with better cameras, states and covariances."""
    first, objects = 3 * len(walk.cameras), len(walk.states)
    if not objects:
        return walk
    usual = np.array([(build.foot, build.head) for build in map(build_of, walk.names)])
    usual[..., 0] += walk.mean(walk.cameras[walk.frames, 2] - walk.cameras[0, 2])[:, None]
    bodies, own = walk.bodies, first + np.arange(4 * objects).reshape(-1, 4)
    # The first camera holds the plan, and the damping holds an object whose distance nothing fixes.
    damping = sparse.diags(np.repeat([1e9, 1e-3, 0.02], [3, first - 3, 4 * objects]))
    for _ in range(_ROUNDS):
        # Feet and heads lie where they do for that kind of part. Feet on the floor carry the scale.
        low = usual[..., 0] - walk.states[:, 2:]
        heights = _weigh(low, np.ones((objects, 2, 1)), own[:, 2:, None], usual[..., 1] ** 2, 1.5)
        terms = [*_steps(walk), _sightings(walk, bodies, own), heights]
        slopes = sparse.vstack([_sparse(term, first + 4 * objects) for term in terms]).tocsr()
        normal = (slopes.T @ slopes + damping).tocsc()
        pull = slopes.T @ np.concatenate([term.misses for term in terms])
        change = np.asarray(spsolve(normal, pull, permc_spec="MMD_AT_PLUS_A"))
        moves, shifts = change[:first].reshape(-1, 3), change[own]
        blocks = np.asarray(normal[own.repeat(4, axis=1).ravel(), np.tile(own, 4).ravel()])
        walk = replace(
            walk,
            cameras=walk.cameras + moves * [1, 1, 0],
            turns=walk.turns + moves[:, 2],
            states=walk.states + shifts / np.maximum(np.linalg.norm(shifts, axis=1, keepdims=True) / 2, 1),
            covariances=np.linalg.inv(blocks.reshape(-1, 4, 4)),
        )
    return walk


def _sparse(terms: _Terms, unknowns: int) -> sparse.coo_matrix:
    rows = np.arange(len(terms.misses)).repeat(terms.slopes.shape[1])
    entries = terms.slopes.ravel(), (rows, terms.unknowns.ravel())
    return sparse.coo_matrix(entries, shape=(len(terms.misses), unknowns))


def _weigh(
    misses: np.ndarray,
    slopes: np.ndarray,
    unknowns: np.ndarray,
    variances: np.ndarray,
    knee: float | np.ndarray,
) -> _Terms:
    """Cauchy's weights: a miss of `knee` deviations counts half. Leading dimensions are flattened."""
    weights = 1 / np.sqrt(variances + (misses / knee) ** 2)
    width = slopes.shape[-1]
    unknowns = np.broadcast_to(unknowns, slopes.shape).reshape(-1, width)
    return _Terms((misses * weights).ravel(), (slopes * weights[..., None]).reshape(-1, width), unknowns)


def _steps(walk: Walk) -> list[_Terms]:
    """Each camera stands one measured step from its origin, and keeps its heading to it and to the walls."""
    stations, later = walk.stations, walk.stations[1:]
    here, origin = np.arange(1, len(stations)), np.array([station.origin for station in later], int)
    steps = np.array([station.step[:2] for station in later]).reshape(-1, 2)
    swing = steps[:, ::-1] * [1, -1]
    misses = steps + swing * walk.turns[origin, None] - (walk.cameras[here] - walk.cameras[origin])[:, :2]
    variances, axes = np.linalg.eigh(np.array([station.doubt for station in later]).reshape(-1, 2, 2))
    axes = axes.transpose(0, 2, 1)
    slopes = np.concatenate([axes, -axes, -axes @ swing[..., None]], axis=-1)
    unknowns = np.column_stack([3 * here, 3 * here + 1, 3 * origin, 3 * origin + 1, 3 * origin + 2])
    moves = _weigh((axes @ misses[..., None])[..., 0], slopes, unknowns[:, None], variances, 3)
    errors = [station.turn_doubt if station.measured else 10 for station in later]
    turns = _weigh(
        walk.turns[origin] - walk.turns[here],
        np.tile([1.0, -1.0], (len(later), 1)),
        np.column_stack([3 * here + 2, 3 * origin + 2]),
        np.radians(errors) ** 2,
        3,
    )
    square = np.flatnonzero([station.square for station in stations])
    walls = _weigh(
        -walk.turns[square],
        np.ones((len(square), 1)),
        3 * square[:, None] + 2,
        np.array(math.radians(0.3) ** 2),
        3,
    )
    return [moves, turns, walls]


def _sightings(walk: Walk, bodies: np.ndarray, own: np.ndarray) -> _Terms:
    """Each object looks as it was seen. `own` (L, 4) holds the objects' unknowns."""
    shapes = np.column_stack([walk.mean(walk.spans), bodies])[walk.owners]
    expected = expect(walk.states[walk.owners], shapes, walk.cameras[walk.frames])
    misses = wrap(walk.seen.turned(walk.turns[walk.frames]).angles - expected.angles)
    turning = np.broadcast_to([[-1.0], [0], [0]], (len(walk.seen), 3, 1))
    slopes = np.concatenate([-expected.slopes[..., :2], turning, expected.slopes], axis=-1)
    unknowns = np.hstack([3 * walk.frames[:, None] + np.arange(3), own[walk.owners]])
    variances = expected.noise + shift_noise(expected.width, walk.seen.widths)
    return _weigh(misses, slopes, unknowns[:, None], variances, np.where(misses * OUTWARD < 0, 1.0, 2.5))
