"""Which way is up, and which way the walls run, from the straight edges in one panorama.

Unlike a chain of frame-to-frame rotations, this does not drift.
"""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.transform import Rotation

from ...core.sphere import Lens, angles, direction, rotation

HELMET = math.radians(-45)  # Below this latitude the picture shows the operator.
_CELL = 4  # pixels that share one estimate of an edge's direction
_MOST_EDGES = 2500
_FEWEST_EDGES = 60
_BINS = 90


@dataclass(frozen=True)
class Level:
    """A rotation from the camera to a frame with z up, if `upright`, and y along a wall, if `square`."""

    matrix: np.ndarray
    upright: bool = False
    square: bool = False


def find_level(grey: np.ndarray) -> Level:
    """From a uint8 panorama whose camera leans by up to about 25°."""
    normals = _edge_normals(grey)
    matrix = np.eye(3)
    if len(normals) < _FEWEST_EDGES:
        return Level(matrix)
    for tolerance in (0.25, 0.15, 0.1, 0.06, 0.04, 0.03):
        matrix = _align(normals, matrix, np.eye(3)[2:], tolerance)
    levelled = normals @ matrix.T
    lean = np.abs(levelled[:, 2])
    # Edges of random direction would put a quarter as many in the narrow band as in the wide one.
    upright = np.sum(lean < 0.03) > max(_FEWEST_EDGES / 2, 0.4 * np.sum(lean < 0.12))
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
    """Unit normals (N, 3) of the great circles along the clearest edges."""
    height, width = grey.shape
    top, bottom = height // 8 // _CELL * _CELL, int(height * (0.5 - HELMET / math.pi)) // _CELL * _CELL
    band = cv2.GaussianBlur(grey[top:bottom, : width // _CELL * _CELL].astype(np.float32), (5, 5), 1.0)
    across, down = cv2.Scharr(band, -1, 1, 0), cv2.Scharr(band, -1, 0, 1)
    xx, xy, yy = (
        cv2.resize(product, None, fx=1 / _CELL, fy=1 / _CELL, interpolation=cv2.INTER_AREA)
        for product in (across * across, across * down, down * down)
    )
    contrast = np.sqrt((xx - yy) ** 2 + 4 * xy**2)
    row, column = np.nonzero((contrast > 0.9 * (xx + yy)) & (contrast > 900))
    clearest = np.argsort(-contrast[row, column])[:_MOST_EDGES]
    row, column = row[clearest], column[clearest]
    slant = np.arctan2(2 * xy[row, column], (xx - yy)[row, column]) / 2
    lens = Lens("equirectangular", width, height)
    longitude, latitude = angles(lens.unproject((column + 0.5) * _CELL, (row + 0.5) * _CELL + top))
    east, north = direction(longitude + math.pi / 2, 0.0), direction(longitude, latitude + math.pi / 2)
    normals = east * (np.cos(slant) / np.cos(latitude))[:, None] - north * np.sin(slant)[:, None]
    return normals / np.linalg.norm(normals, axis=1, keepdims=True)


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
