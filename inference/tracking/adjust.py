"""Bundle adjustment on the plan: all cameras and all objects at once, by robust sparse least squares."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve

from .locate import Station
from .observe import OUTWARD, expect, shift_noise, span_of
from .parts import Build
from .sightings import Sightings, wrap


@dataclass(frozen=True)
class Layout:
    """F cameras and L objects."""

    cameras: np.ndarray  # (F, 3) positions
    turns: np.ndarray  # (F,) added to each station's heading
    states: np.ndarray  # (L, 4) as in `observe`
    covariances: np.ndarray  # (L, 4, 4), were the cameras exact
    spans: np.ndarray  # (L,) usual visible width in metres


@dataclass(frozen=True)
class _Terms:
    """N equations, each of M unknowns, divided by their standard deviations."""

    misses: np.ndarray  # (N,)
    slopes: np.ndarray  # (N, M)
    unknowns: np.ndarray  # (N, M) indices


def adjust(
    layout: Layout,
    stations: list[Station],
    seen: Sightings,
    frames: np.ndarray,
    owners: np.ndarray,
    builds: list[Build],
    rounds: int = 6,
) -> Layout:
    """Improve `layout`. Sighting k was made in frame `frames[k]`, of the object `owners[k]`."""
    count, objects = len(stations), len(builds)
    floors = np.zeros(objects)
    floors[owners] = (layout.cameras[:, 2] - layout.cameras[0, 2])[frames]
    bodies = np.array([(build.setback, build.slack) for build in builds]).reshape(-1, 2)
    for _ in range(rounds):
        distances = np.linalg.norm(layout.states[owners, :2] - layout.cameras[frames, :2], axis=1)
        spans = np.bincount(owners, span_of(seen.widths, distances), objects)
        spans = spans / np.maximum(np.bincount(owners, minlength=objects), 1)
        shapes = np.column_stack([spans, bodies])[owners]
        terms = [
            *_steps(layout, stations),
            _sightings(layout, seen, frames, owners, shapes),
            _heights(layout, builds, floors),
        ]
        slopes = sparse.vstack([_sparse(term, 3 * count + 4 * objects) for term in terms]).tocsr()
        # The damping holds an object whose distance nothing fixes, and the first camera holds the plan.
        damping = np.concatenate([np.full(3, 1e9), np.full(3 * count - 3, 1e-3), np.full(4 * objects, 0.02)])
        normal = (slopes.T @ slopes + sparse.diags(damping)).tocsc()
        change = np.asarray(spsolve(normal, slopes.T @ np.concatenate([term.misses for term in terms])))
        moves, shifts = change[: 3 * count].reshape(-1, 3), change[3 * count :].reshape(-1, 4)
        own = 3 * count + np.arange(4 * objects).reshape(-1, 4)
        rows, columns = own.repeat(4, axis=1).ravel(), np.tile(own, 4).ravel()
        blocks = np.asarray(normal[rows, columns]).reshape(-1, 4, 4) if objects else np.zeros((0, 4, 4))
        layout = Layout(
            layout.cameras + moves * [1, 1, 0],
            layout.turns + moves[:, 2],
            layout.states + shifts / np.maximum(np.linalg.norm(shifts, axis=1, keepdims=True) / 2, 1),
            np.linalg.inv(blocks),
            spans,
        )
    return layout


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
    """Cauchy's weights: a miss of `knee` standard deviations counts half. Leading dimensions are flattened."""
    weights = 1 / np.sqrt(variances + (misses / knee) ** 2)
    width = slopes.shape[-1]
    unknowns = np.broadcast_to(unknowns, slopes.shape).reshape(-1, width)
    return _Terms((misses * weights).ravel(), (slopes * weights[..., None]).reshape(-1, width), unknowns)


def _steps(layout: Layout, stations: list[Station]) -> list[_Terms]:
    """Each camera stands one measured step from its origin, and keeps its heading to it and to the walls."""
    later = stations[1:]
    here, origin = np.arange(1, len(stations)), np.array([station.origin for station in later], int)
    steps = np.array([station.step[:2] for station in later]).reshape(-1, 2)
    swing = steps[:, ::-1] * [1, -1]
    misses = (
        steps + swing * layout.turns[origin, None] - (layout.cameras[here] - layout.cameras[origin])[:, :2]
    )
    variances, axes = np.linalg.eigh(np.array([station.doubt for station in later]).reshape(-1, 2, 2))
    axes = axes.transpose(0, 2, 1)
    slopes = np.concatenate([axes, -axes, -axes @ swing[..., None]], axis=-1)
    unknowns = np.column_stack([3 * here, 3 * here + 1, 3 * origin, 3 * origin + 1, 3 * origin + 2])
    moves = _weigh((axes @ misses[..., None])[..., 0], slopes, unknowns[:, None], variances, 3)
    errors = [0.15 if station.measured else 10 for station in later]
    turns = _weigh(
        layout.turns[origin] - layout.turns[here],
        np.tile([1.0, -1.0], (len(later), 1)),
        np.column_stack([3 * here + 2, 3 * origin + 2]),
        np.radians(errors) ** 2,
        3,
    )
    square = np.flatnonzero([station.square for station in stations])
    walls = _weigh(
        -layout.turns[square],
        np.ones((len(square), 1)),
        3 * square[:, None] + 2,
        np.array(math.radians(0.3) ** 2),
        3,
    )
    return [moves, turns, walls]


def _sightings(
    layout: Layout, seen: Sightings, frames: np.ndarray, owners: np.ndarray, shapes: np.ndarray
) -> _Terms:
    expected = expect(layout.states[owners], shapes, layout.cameras[frames])
    misses = wrap(seen.turned(layout.turns[frames]).angles - expected.angles)
    turning = np.broadcast_to([[-1.0], [0], [0]], (len(seen), 3, 1))
    slopes = np.concatenate([-expected.slopes[..., :2], turning, expected.slopes], axis=-1)
    first = 3 * len(layout.cameras)
    unknowns = np.hstack([3 * frames[:, None] + np.arange(3), first + 4 * owners[:, None] + np.arange(4)])
    variances = expected.noise + shift_noise(expected.width, seen.widths)
    return _weigh(misses, slopes, unknowns[:, None], variances, np.where(misses * OUTWARD < 0, 1.0, 2.5))


def _heights(layout: Layout, builds: list[Build], floors: np.ndarray) -> _Terms:
    """Feet and heads lie where they do for that kind of part. Feet on the floor carry the scale."""
    usual = np.array([(build.foot, build.head) for build in builds]).reshape(-1, 2, 2)
    misses = usual[..., 0] + floors[:, None] - layout.states[:, 2:]
    unknowns = 3 * len(layout.cameras) + 4 * np.arange(len(builds))[:, None] + np.array([2, 3])
    return _weigh(misses, np.ones((len(builds), 2, 1)), unknowns[..., None], usual[..., 1] ** 2, 1.5)
