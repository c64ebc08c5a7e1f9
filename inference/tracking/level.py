"""Which way is up, and which way the walls run, from the straight edges in one panorama.

Unlike a chain of frame-to-frame rotations, this does not drift.
"""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.transform import Rotation

from ...core.sphere import Lens, angles, rotation

HELMET = math.radians(-45)  # Below this latitude the picture shows the operator.
_FEWEST_VOTES = 40
_BINS = 90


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
    normals = _edge_normals(grey)
    matrix = np.eye(3)
    if len(normals) < _FEWEST_VOTES:
        return Level(matrix)
    for tolerance in (0.25, 0.15, 0.1, 0.06, 0.04, 0.03):
        matrix = _align(normals, matrix, np.eye(3)[2:], tolerance)
    levelled = normals @ matrix.T
    lean = np.abs(levelled[:, 2])
    # Edges of random direction would put a quarter as many in the narrow band as in the wide one.
    upright = np.sum(lean < 0.03) > max(_FEWEST_VOTES / 2, 0.4 * np.sum(lean < 0.12))
    if not upright:
        return Level(np.eye(3))
    heading = _wall_heading(levelled[(lean > 0.15) & (lean < 0.98)])
    if heading is None:
        return Level(matrix, upright=True)
    matrix = rotation(-heading) @ matrix
    for tolerance in (0.04, 0.03, 0.02, 0.02):
        matrix = _align(normals, matrix, np.eye(3), tolerance)
    return Level(matrix, upright=True, square=True)


def _edge_normals(grey: np.ndarray) -> np.ndarray:
    """Unit normals (N, 3) of the great circles along straight edges. A long edge is listed many times."""
    height, width = grey.shape
    top, bottom = height // 8, int(height * (0.5 - HELMET / math.pi))
    segments = cv2.createLineSegmentDetector(cv2.LSD_REFINE_NONE, 0.65, 0.6, 1.0).detect(grey[top:bottom])[0]
    if segments is None:
        return np.empty((0, 3))
    x, y = np.reshape(segments, (-1, 2, 2)).T + 0.5
    normals = np.cross(*Lens("equirectangular", width, height).unproject(x, y + top))
    lengths = np.linalg.norm(normals, axis=1)
    votes = np.minimum((lengths / 0.07) ** 1.5, 20).astype(int)
    return normals.repeat(votes, axis=0) / lengths.repeat(votes)[:, None]


def _align(normals: np.ndarray, matrix: np.ndarray, axes: np.ndarray, tolerance: float) -> np.ndarray:
    """One robust Gauss-Newton step that lays each edge along the nearest of `axes`."""
    turned = normals @ matrix.T
    nearest = axes[np.abs(turned @ axes.T).argmin(axis=1)]
    error = np.einsum("ij,ij->i", turned, nearest)
    slope = np.cross(turned, nearest)
    weighted = slope.T / (1 + (error / tolerance) ** 2) ** 2
    step = np.linalg.solve(weighted @ slope + np.eye(3), -weighted @ error)
    return Rotation.from_rotvec(step).as_matrix() @ matrix


def _wall_heading(normals: np.ndarray) -> float | None:
    """The longitude within ±45° along which, or square to which, most level edges run."""
    quarter = math.pi / 2
    bins = ((angles(normals)[0] + quarter / 2) / quarter * _BINS % _BINS).astype(int)
    votes = gaussian_filter1d(np.bincount(bins, minlength=_BINS).astype(float), 1.5, mode="wrap")
    if votes.max() < 2.5 * np.median(votes) + 2:
        return None
    return (int(votes.argmax()) + 0.5) / _BINS * quarter - quarter / 2
