"""What a view's pixels say without any model: light, colour and detail."""

from dataclasses import dataclass

import cv2
import numpy as np


@dataclass(frozen=True)
class Measure:
    title: str
    meaning: str
    least_deviation: float = 1e-4  # A gap is counted in deviations of a view, or in this if it is more.
    by_ratio: bool = False  # A gap is tested and sized on logarithms.


MEASURES = {
    # Automatic exposure leaves views so alike in brightness that a gap nobody sees would rank first.
    "brightness": Measure("Brightness", "Mean luma, from 0 to 1", least_deviation=0.1),
    # On a plain scale, one brightly painted room would hide a loss of colour in all the others.
    "saturation": Measure("Saturation", "Mean HSV saturation, from 0 to 1", by_ratio=True),
    "edge_density": Measure("Edge density", "Share of pixels on a Canny edge"),
    "sharpness": Measure("Sharpness", "Share of the gradient that a blur of 3 pixels removes"),
    "contrast": Measure("Contrast", "Deviation of luma over its mean"),
    "highlights": Measure("Highlights", "Share of pixels that are nearly white"),
    "lab_l": Measure("L* mean", "CIELAB lightness, from 0 to 100"),
    "lab_a": Measure("a* mean", "CIELAB, from green to red"),
    "lab_b": Measure("b* mean", "CIELAB, from blue to yellow"),
    "lab_l_deviation": Measure("L* deviation", "Standard deviation within a view"),
    "lab_a_deviation": Measure("a* deviation", "Standard deviation within a view"),
    "lab_b_deviation": Measure("b* deviation", "Standard deviation within a view"),
}

BINS = 32
HISTOGRAMS = {
    "Luma": (0.0, 1.0),
    "Saturation": (0.0, 1.0),
    "Edge strength": (0.0, 0.5),
    "L*": (0.0, 100.0),
    "a*": (-32.0, 32.0),
    "b*": (-48.0, 48.0),
}
"""The range of each histogram of pixels. Values outside it count in the end bins."""

_CANNY_THRESHOLDS = (50, 150)
_NEARLY_WHITE = 0.96


def measure_pixels(view: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A uint8 RGB view's values in the order of `MEASURES`, and its histograms (`HISTOGRAMS`, `BINS`)."""
    colour = view.astype(np.float32) / 255
    luma = cv2.cvtColor(colour, cv2.COLOR_RGB2GRAY)
    saturation = cv2.cvtColor(colour, cv2.COLOR_RGB2HSV)[..., 1]
    lab = cv2.split(cv2.cvtColor(colour, cv2.COLOR_RGB2Lab))
    edges = cv2.Canny(cv2.cvtColor(view, cv2.COLOR_RGB2GRAY), *_CANNY_THRESHOLDS)
    fine, coarse = _gradient(luma, 0.7), _gradient(luma, 3.0)
    # Sharpness and contrast are ratios, so that a darker copy of a view keeps both.
    sharpness = 1 - (cv2.norm(coarse) + 1e-3) / (cv2.norm(fine) + 1e-3)
    values = [
        luma.mean(),
        saturation.mean(),
        np.count_nonzero(edges) / edges.size,
        sharpness,
        luma.std() / (luma.mean() + 1e-3),
        (luma > _NEARLY_WHITE).mean(),
        *(channel.mean() for channel in lab),
        *(channel.std() for channel in lab),
    ]
    channels = (luma, saturation, np.sqrt(fine), *lab)  # The root spreads out the many weak gradients.
    histograms = [_histogram(c, *span) for c, span in zip(channels, HISTOGRAMS.values(), strict=True)]
    return np.array(values, np.float32), np.array(histograms, np.float32)


def _gradient(luma: np.ndarray, sigma: float) -> np.ndarray:
    smooth = cv2.GaussianBlur(luma, (0, 0), sigma)
    return cv2.magnitude(cv2.Sobel(smooth, -1, 1, 0), cv2.Sobel(smooth, -1, 0, 1)) / 8


def _histogram(channel: np.ndarray, low: float, high: float) -> np.ndarray:
    bins = np.clip((channel - low) * (BINS / (high - low)), 0, BINS - 1).astype(np.uint8)
    return np.bincount(bins.ravel(), minlength=BINS) / bins.size
