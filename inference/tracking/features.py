"""Corners of one frame as directions, and their matches in another."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from ...core.sphere import Lens
from .level import HELMET

WIDTH = 960  # Frames are shrunk to this before anything is measured.
_SCALES = ((1.0, 500), (0.7, 300), (0.5, 200))  # of the frame, and the most corners at that scale
_MARGIN = 20
_RATIO = 0.9


@dataclass(frozen=True)
class Features:
    rays: np.ndarray  # (N, 3) unit vectors in the camera's frame
    descriptors: np.ndarray  # float32 (N, D), of unit length


def shrink(pixels: np.ndarray) -> np.ndarray:
    """A uint8 grey copy of an RGB frame, `WIDTH` on its longer side or less, with dark parts lifted."""
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    # Halving is far quicker than averaging over any other ratio.
    while max(grey.shape) > 1.5 * WIDTH:
        grey = cv2.resize(grey, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    scale = min(1.0, WIDTH / max(grey.shape))
    height, width = (max(round(side * scale), 16) for side in grey.shape)
    grey = cv2.resize(grey, (width, height), interpolation=cv2.INTER_LINEAR)
    # A dim room and a bright one come out alike, so that one set of thresholds serves both.
    knee = max(float(np.median(grey[::8, ::8])), 12) / 3
    curve = np.log1p(np.arange(256) / knee) / math.log1p(min(255 / knee, 12))
    return cv2.LUT(grey, np.minimum(255 * curve, 255).astype(np.uint8))


def find_features(grey: np.ndarray, lens: Lens) -> Features:
    """Corners with upright descriptors: a walker's camera hardly rolls, and so they tell more apart."""
    top, bottom, border = 0, lens.height, cv2.BORDER_REPLICATE
    if lens.projection == "equirectangular":
        top, bottom = lens.height // 9, int(lens.height * (0.5 - HELMET / math.pi))
        border = cv2.BORDER_WRAP
    rays, descriptors = [np.empty((0, 3))], [np.empty((0, 128), np.float32)]
    for scale, most in _SCALES:
        band = cv2.resize(grey[top:bottom], None, fx=scale, fy=scale, interpolation=cv2.INTER_LINEAR)
        corners = cv2.goodFeaturesToTrack(band, most, 0.001, 7)
        if corners is None:
            continue
        x, y = corners[:, 0].T
        rays.append(lens.unproject((x + 0.5) / scale, (y + 0.5) / scale + top))
        descriptors.append(_describe(band, x, y, border))
    return Features(np.concatenate(rays), np.concatenate(descriptors))


def match(before: Features, after: Features) -> tuple[np.ndarray, np.ndarray]:
    """Indices of the corners that are each other's clear best match."""
    if not len(before.rays) or not len(after.rays):
        return np.empty(0, int), np.empty(0, int)
    alike = before.descriptors @ after.descriptors.T
    best = alike.argmax(axis=1)
    first = np.flatnonzero(alike[np.arange(len(best)), best] >= alike.max(axis=0)[best])
    second = best[first]
    # The same corner found at another scale is no rival.
    elsewhere = after.rays[second].astype(np.float32) @ after.rays.T.astype(np.float32) < math.cos(0.03)
    rival = (alike[first] * elsewhere).max(axis=1)
    clear = 1 - alike[first, second] < _RATIO**2 * (1 - rival)
    return first[clear], second[clear]


def _describe(band: np.ndarray, x: np.ndarray, y: np.ndarray, border: int) -> np.ndarray:
    """RootSIFT's 4 × 4 × 8 histograms, read from maps that all corners share, at a tenth of SIFT's cost."""
    padded = cv2.copyMakeBorder(band, 0, 0, _MARGIN, _MARGIN, border)
    padded = cv2.copyMakeBorder(padded, _MARGIN, _MARGIN, 0, 0, cv2.BORDER_REPLICATE)
    across, down = cv2.spatialGradient(padded)
    cells = np.array([-9, -3, 3, 9], np.float32)
    columns = (x[:, None] + np.tile(cells, 4) + _MARGIN - 0.5) / 2
    rows = (y[:, None] + np.repeat(cells, 4) + _MARGIN - 0.5) / 2
    histograms = []
    for slope in (across, down, (across + down) * 2 // 3, (across - down) * 2 // 3):
        for side in (slope, -slope):
            half = cv2.resize(np.maximum(side, 0), None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
            pooled = cv2.GaussianBlur(half.astype(np.float32), (5, 5), 1.2)
            histograms.append(cv2.remap(pooled, columns, rows, cv2.INTER_LINEAR))
    roots = np.sqrt(np.hstack(histograms))
    roots -= roots.mean(axis=1, keepdims=True)
    return roots / (np.linalg.norm(roots, axis=1, keepdims=True) + 1e-6)
