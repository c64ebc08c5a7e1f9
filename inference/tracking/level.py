"""Which way is up, and which way the walls run, from the straight edges in one panorama.

Unlike a chain of frame-to-frame rotations, this does not drift.
"""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from ...core.sphere import Lens, angles, rotation

HELMET = math.radians(-45)  # Below this latitude the picture shows the operator.
_FEWEST_VOTES = 40
_SHORTEST = 0.07  # radians; an edge this long has one vote
_BINS = 30
_TIPS = np.radians(np.arange(-24, 25, 3))
_LEANS = np.array([rotation(0, pitch, roll) for pitch in _TIPS for roll in _TIPS])


@dataclass(frozen=True)
class Level:
    """A rotation from the camera to a frame with z up, if `upright`, and y along a wall, if `square`."""

    matrix: np.ndarray
    upright: bool = False
    square: bool = False


def blend(seen: Level, carried: np.ndarray, trust: float) -> Level:
    """Mix the lean that the edges show with the one carried over from the last frame, which is steadier.

    `carried` (3, 3) takes the seen level frame to the carried one, with no yaw. `trust` is the edges' share.
    """
    lean = Rotation.from_matrix(carried).as_rotvec()
    # One frame whose edges mislead, as under a stair, must not tip the camera over.
    share = min(trust, 0.02 / max(float(np.linalg.norm(lean)), 1e-9))
    return replace(seen, matrix=Rotation.from_rotvec((1 - share) * lean).as_matrix() @ seen.matrix)


def find_level(grey: np.ndarray) -> Level:
    """From a uint8 panorama whose camera leans by up to about 25°."""
    normals, votes = _edges(grey)
    if votes.sum() < _FEWEST_VOTES:
        return Level(np.eye(3))
    # Leaning boards can outvote the true vertical, but not the level edges as well. So both are counted.
    levelled = (_LEANS @ normals.T).astype(np.float32).transpose(0, 2, 1)
    plumb = np.maximum(1 - np.abs(levelled[..., 2]) / 0.06, 0) @ votes
    headings = _heading_votes(levelled, votes)
    best = np.argmax((plumb + headings.max(axis=1)) * _LEANS[:, 2, 2] ** 3)
    square = headings[best].max() > 2.2 * np.median(headings[best]) + 8
    matrix, axes = _LEANS[best], np.eye(3) if square else np.eye(3)[2:]
    if square:
        matrix = rotation(math.pi / 4 - (headings[best].argmax() + 0.5) / _BINS * math.pi / 2) @ matrix
    for tolerance in (0.06, 0.05, 0.04, 0.04, 0.03, 0.03, 0.03, 0.02, 0.02):
        matrix = _align(normals, votes, matrix, axes, tolerance)
    # Edges of random direction would put a quarter as many votes in the narrow band as in the wide one.
    misses = np.abs(normals @ matrix.T @ axes.T).min(axis=1)
    if votes[misses < 0.03].sum() < max(_FEWEST_VOTES / 2, 0.4 * votes[misses < 0.12].sum()):
        return Level(np.eye(3))
    return Level(matrix, upright=True, square=bool(square))


def _edges(grey: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Unit normals (N, 3) of the great circles along straight edges, and votes (N,) that grow with length."""
    height, width = grey.shape
    top, bottom = height // 8, int(height * (0.5 - HELMET / math.pi))
    segments = cv2.createLineSegmentDetector(cv2.LSD_REFINE_NONE, 0.6, 0.6, 1.0).detect(grey[top:bottom])[0]
    x, y = np.reshape(() if segments is None else segments, (-1, 2, 2)).T + 0.5
    normals = np.cross(*Lens("equirectangular", width, height).unproject(x, y + top))
    lengths = np.linalg.norm(normals, axis=1)
    long = lengths > _SHORTEST
    return normals[long] / lengths[long, None], np.minimum((lengths[long] / _SHORTEST) ** 1.5, 20)


def _heading_votes(levelled: np.ndarray, votes: np.ndarray) -> np.ndarray:
    """For each lean's normals (L, N, 3), the votes (L, bins) for the walls' heading, from -45° to 45°."""
    bins = np.floor((angles(levelled)[0] / (math.pi / 2) + 0.5) * _BINS).astype(int) % _BINS
    # A vertical edge has no heading, and one near the horizon fits any.
    slanted = (np.abs(levelled[..., 2]) > 0.15) & (np.abs(levelled[..., 2]) < 0.97)
    cells = bins + _BINS * np.arange(len(bins))[:, None]
    counts = np.bincount(cells.ravel(), (slanted * votes).ravel(), len(bins) * _BINS).reshape(-1, _BINS)
    return counts + (np.roll(counts, 1, axis=1) + np.roll(counts, -1, axis=1)) / 2


def _align(
    normals: np.ndarray, votes: np.ndarray, matrix: np.ndarray, axes: np.ndarray, tolerance: float
) -> np.ndarray:
    """One robust Gauss-Newton step that lays each edge along the nearest of `axes`."""
    turned = normals @ matrix.T
    nearest = axes[np.abs(turned @ axes.T).argmin(axis=1)]
    error = np.einsum("ij,ij->i", turned, nearest)
    slope = np.cross(turned, nearest)
    weighted = slope.T * votes / (1 + (error / tolerance) ** 2) ** 2
    step = np.linalg.solve(weighted @ slope + np.eye(3), -weighted @ error)
    return Rotation.from_rotvec(step).as_matrix() @ matrix
