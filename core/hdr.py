"""HDR video brought down to the sRGB that the models were trained on. The curves are ITU-R BT.2100's."""

from functools import cache

import cv2
import numpy as np

PQ, HLG = 16, 18  # FFmpeg's numbers for the two transfer curves
TRANSFERS = (PQ, HLG)

_WHITE = 203.0  # Nits of a white wall (BT.2408)
_KNEE = 0.6  # Light below this share of white is kept as it is; the rest is rolled off.
_TO_SRGB_PRIMARIES = np.array(
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]], np.float32
)
_STEPS = 4096  # Table entries for each unit of white


def tone_map(signal: np.ndarray, transfer: int) -> np.ndarray:
    """uint8 sRGB from uint16 BT.2020 RGB (height, width, 3) that is coded with a curve in `TRANSFERS`."""
    light = cv2.transform(_light_table(transfer)[signal], _TO_SRGB_PRIMARIES)
    return _display_table()[np.asarray(light, np.uint16)]


@cache
def _light_table(transfer: int) -> np.ndarray:
    signal = np.linspace(0, 1, 1 << 16)
    if transfer == PQ:
        root = signal ** (1 / 78.84375)
        nits = 10000 * (np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)) ** (1 / 0.1593017578)
    else:
        bright = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        nits = 1000 * np.where(signal <= 0.5, signal**2 / 3, bright) ** 1.2
    return (nits / _WHITE * _STEPS).round().clip(0, 65535).astype(np.uint16)


@cache
def _display_table() -> np.ndarray:
    light = np.arange(1 << 16) / _STEPS
    over = np.maximum(light - _KNEE, 0)
    light = np.minimum(light, _KNEE) + (1 - _KNEE) * over / (over + 1 - _KNEE)
    coded = np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
    return (255 * coded).round().astype(np.uint8)
