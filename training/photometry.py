"""Changes of light, colour and camera, which leave the masks as they are. Images are uint8 RGB squares."""

import math
from functools import lru_cache

import cv2
import numpy as np

_LUMA = np.array([0.299, 0.587, 0.114])
_ABOUT_GREY = np.array([[0, -1, 1], [1, 0, -1], [-1, 1, 0]]) / math.sqrt(3)


def jitter_colour(image: np.ndarray, strength: float, chance: np.random.Generator) -> np.ndarray:
    """Hue, saturation, white balance, brightness, gamma and contrast. `strength` is from 0 to 1."""

    def factor(reach: float, count: int | None = None) -> np.ndarray:
        return np.exp(strength * np.asarray(chance.triangular(-reach, 0, reach, count)))

    hue = strength * chance.normal(0, 0.15 if chance.random() < 0.85 else 1.5)
    turn = np.eye(3) + math.sin(hue) * _ABOUT_GREY + (1 - math.cos(hue)) * _ABOUT_GREY @ _ABOUT_GREY
    saturation = 0.0 if chance.random() < 0.05 * strength else factor(0.9) * (1 + 0.15 * strength)
    image = cv2.transform(image, factor(0.15, 3)[:, None] * (saturation * turn + (1 - saturation) * _LUMA))
    levels = (np.linspace(0, 1, 256) * factor(0.45) * (1 - 0.12 * strength)) ** factor(0.55)
    levels = (levels - 0.45) * factor(0.35) + 0.45
    return cv2.LUT(image, (levels.clip(0, 1) * 255).round().astype(np.uint8))


def weather(image: np.ndarray, chance: np.random.Generator) -> np.ndarray:
    """Uneven light, stains and the local contrast of tone mapping, all of which renders lack."""
    size = len(image)
    for cells, depth, share in ((5, 0.3, 0.4), (40, 0.12, 0.25)):
        if chance.random() < share:
            field = 128 * np.exp(
                chance.normal(0, chance.uniform(0.3, 1) * depth, chance.integers(2, 2 * cells, 2))
            )
            field = cv2.resize(
                field.clip(0, 255).astype(np.uint8), (size, size), interpolation=cv2.INTER_CUBIC
            )
            image = cv2.multiply(image, cv2.cvtColor(field, cv2.COLOR_GRAY2RGB), scale=1 / 128)
    if chance.random() < 0.3:
        reach, amount = int(chance.choice([3, 5, 15, 41])), chance.uniform(0.3, 1.2)
        image = cv2.addWeighted(image, 1 + amount, cv2.blur(image, (reach, reach)), -amount, 0)
    return image


def degrade(image: np.ndarray, chance: np.random.Generator) -> np.ndarray:
    """What a small sensor and a small file do: low resolution, blur, noise and compression."""
    size = len(image)
    small = math.ceil(size * chance.uniform(0.5, 0.9)) if chance.random() < 0.25 else size
    if small < size:
        image = cv2.resize(cv2.GaussianBlur(image, (3, 3), 0.35 * size / small), (small, small))
    elif chance.random() < 0.25:
        image = cv2.GaussianBlur(image, (7, 7), chance.uniform(0.3, 1.8), sigmaY=chance.uniform(0.3, 1.2))
    if chance.random() < 0.5:
        top, left = chance.integers(size, size=2)
        grain = _grain(2 * size)[chance.integers(2), top : top + small, left : left + small]
        amount = chance.uniform(1, 10) / 32
        image = cv2.addWeighted(image, 1, grain, amount, -128 * amount)
    if chance.random() < 0.4:
        _, encoded = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, int(chance.integers(30, 92))])
        image = np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR))
    return cv2.resize(image, (size, size)) if small < size else image


@lru_cache(maxsize=1)
def _grain(size: int) -> np.ndarray:
    """Coloured and grey noise about 128 with a deviation of 32. Drawing it afresh would be slow."""
    coloured = np.random.default_rng(0).normal(128, 32, (size, size, 3)).clip(0, 255).astype(np.uint8)
    return np.stack([coloured, coloured[..., [0, 0, 0]]])
