"""What a 360° camera makes of the light: from a linear render to the pixels of its file.

Every filter is symmetric, so nothing moves and the labels stay exact.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ..core.sphere import Lens
from .settings.look import Effects

_LUMA = np.array([0.2126, 0.7152, 0.0722], np.float32)
_MID_GREY = 0.255  # The exposed light that the tone curve shows at about half brightness.
_WHITE = 3.2  # The exposed light that blows out.
_STEPS = 2**14 - 1  # Of the tone curve's table, from black to white.
_FINE = 16  # Toned pixels are int16 in 16ths of a level, which leaves room to add a few up.
_STRIP = 16  # Rows worked on at once, so that every pass stays in the processor's cache.
_COARSE = 80  # Rows of the small picture on which glare and shadow lift are worked out.
_NOISE_ROWS = 251
_NEUTRAL_BALANCE, _NEUTRAL_CONTRAST, _NEUTRAL_QUALITY = 0.25, 0.45, 95


@dataclass(frozen=True, eq=False)
class Developed:
    pixels: np.ndarray  # (H, W, 3) uint8 sRGB
    jpeg_quality: int


def develop(
    colour: np.ndarray,
    lens: Lens,
    effects: Effects,
    scene_rng: np.random.Generator,
    frame_rng: np.random.Generator,
) -> Developed:
    """Photograph a linear float32 (H, W, 3) render.

    `scene_rng` gives the camera its character, so seed it alike for all frames of a scene.
    """
    if not effects.enabled:
        return Developed(tone(colour, exposure_of(colour, lens)), _NEUTRAL_QUALITY)
    gains = exposure_of(colour, lens, effects.white_balance.sample(scene_rng))
    warmth = effects.warmth.sample(scene_rng)
    green = abs(warmth) * scene_rng.uniform(-0.15, 0.35)
    cast = np.array([0.7 * warmth, green, -warmth])
    gains = gains * 2 ** (effects.exposure.sample(scene_rng) + cast - cast @ _LUMA)
    lift, glare = effects.shadow_lift.sample(scene_rng), effects.glare.sample(scene_rng)
    toned = _expose(colour, lens, gains, lift, glare, _curve(effects.contrast.sample(scene_rng)))
    smear = math.radians(effects.motion_blur.sample(frame_rng)) * lens.focal
    blurred = frame_rng.random() < effects.blurred_share
    taps = _taps(effects.sharpening.sample(scene_rng), smear * blurred, frame_rng)
    pixels = _finish(toned, lens, taps, effects.noise.sample(scene_rng), frame_rng)
    return Developed(pixels, round(effects.jpeg_quality.sample(scene_rng)))


def exposure_of(colour: np.ndarray, lens: Lens, balance: float = _NEUTRAL_BALANCE) -> np.ndarray:
    """Gains (3,) that bring the room, not its windows, to mid-grey and remove `balance` of its cast."""
    spots = (np.arange(48) + 0.5) / 48
    # A panorama stretches its poles, so meter it at equal steps of solid angle.
    down = np.arccos(1 - 2 * spots) / math.pi if _wraps(lens) else spots
    samples = _sample(colour, down, spots).reshape(-1, 3)
    ranked = samples[np.argsort(samples @ _LUMA, kind="stable")]
    room = np.exp(np.log(ranked[len(ranked) // 8 : -len(ranked) // 6] + 1e-4).mean(axis=0))
    gains = room**-balance
    return gains * _MID_GREY / ((room * gains) @ _LUMA)


def tone(colour: np.ndarray, gains: np.ndarray) -> np.ndarray:
    """uint8 sRGB pixels of a linear render under these gains, with none of the camera's faults."""
    curve = ((_curve(_NEUTRAL_CONTRAST) + _FINE // 2) // _FINE).astype(np.uint8)
    scale = np.tile(gains * (_STEPS / _WHITE), colour.shape[1]).astype(np.float32)
    light = colour.reshape(len(colour), -1)
    pixels = np.empty(light.shape, np.uint8)
    for rows in _strips(len(light)):
        _look_up(curve, light[rows] * scale, pixels[rows])
    return pixels.reshape(colour.shape)


def _curve(contrast: float) -> np.ndarray:
    """The tone curve's table: a long shoulder up to white, display gamma, and an S that spares shadows."""
    light = np.linspace(0, _WHITE, _STEPS + 1, dtype=np.float32)
    rolled = light * (1 + light / _WHITE**2) / (1 + light)
    shown = np.minimum(12.92 * rolled, np.maximum(1.055 * rolled ** (1 / 2.4) - 0.055, 0.04))
    shown += contrast * shown * (1 - shown) * (2 * shown - 0.9)
    return np.rint(shown * 255 * _FINE).astype(np.int16)


def _expose(
    colour: np.ndarray, lens: Lens, gains: np.ndarray, lift: float, glare: float, curve: np.ndarray
) -> np.ndarray:
    """Toned int16 pixels, with dim regions lifted and bright ones spilling over their surroundings."""
    height, width, _ = colour.shape
    down, across = ((np.arange(n) + 0.5) / n for n in (_COARSE, _COARSE * (2 if _wraps(lens) else 1)))
    small = (_sample(colour, down, across) * gains.astype(np.float32)).transpose(2, 0, 1)
    level = np.log(np.clip(np.tensordot(_LUMA, small, 1) / _MID_GREY, 0.03, 3))
    lifted = np.exp(-lift * np.minimum(_blur(level, lens, 14), 0.3)) * gains[:, None, None]
    excess = np.clip(small - 1, 0, 12)
    veil = glare * (0.6 * _blur(excess, lens, 2) + 0.4 * _blur(excess, lens, 9))
    to_columns = _spread(len(across), width, 0.6, _wraps(lens)).T
    maps = (np.stack([lifted, veil]) * (_STEPS / _WHITE)).astype(np.float32)
    wide = (maps.reshape(-1, len(across)) @ to_columns).reshape(2, 3, _COARSE, width)
    scale, offset = np.stack([wide[:, channel] for channel in range(3)], axis=-1).reshape(2, _COARSE, -1)
    to_rows = _spread(_COARSE, height, 0.6, False)
    light = colour.reshape(height, -1)
    toned = np.empty(light.shape, np.int16)
    for rows in _strips(height):
        used = np.flatnonzero(to_rows[rows].any(axis=0))
        near = slice(used[0], used[-1] + 1)
        exposed = to_rows[rows, near] @ scale[near]
        exposed *= light[rows]
        exposed += to_rows[rows, near] @ offset[near]
        _look_up(curve, exposed, toned[rows])
    return toned.reshape(colour.shape)


def _taps(sharpening: float, smear: float, rng: np.random.Generator) -> dict[tuple[int, int], float]:
    """Weights of the pixel pairs at ±(rows, columns) that sharpen, or smear over `smear` pixels."""
    down, across = ((0, 1), (0, 1), (0, 1), (1, 0), (1, 1), (1, -1))[rng.integers(6)]
    length = smear / math.hypot(down, across)
    if length <= 1:
        return {(0, 1): -sharpening / 4, (1, 0): -sharpening / 4}
    steps = range(1, math.ceil(length / 2 + 0.5))
    return {(down * n, across * n): min(1, length / 2 + 0.5 - n) / length for n in steps}


def _finish(
    toned: np.ndarray, lens: Lens, taps: dict[tuple[int, int], float], noise: float, rng: np.random.Generator
) -> np.ndarray:
    """uint8 pixels after the filter and the sensor's noise, which fades out towards white."""
    height, width, _ = toned.shape
    reach = max(abs(step) for tap in taps for step in tap)
    beside = np.r_[-reach:0, width : width + reach]
    margins = toned.take(beside, axis=1, mode="wrap" if _wraps(lens) else "clip").reshape(height, 2, -1)
    flat, grain = toned.reshape(height, -1), _grain(width)
    pixels = np.empty(flat.shape, np.uint8)
    for rows in _strips(height):
        count = rows.stop - rows.start
        around = np.clip(np.arange(rows.start - reach, rows.stop + reach), 0, height - 1)
        padded = np.hstack([margins[around, 0], flat[around], margins[around, 1]], dtype=np.float32)
        top, left = rng.integers(_NOISE_ROWS), 3 * rng.integers(width)
        centre = padded[reach : reach + count, 3 * reach : 3 * (reach + width)]
        shown = (255 * _FINE - centre) * (noise / 128 / _FINE)
        shown *= grain[top : top + count, left : left + 3 * width]
        shown += centre * ((1 - 2 * sum(taps.values())) / _FINE)
        for (down, across), weight in taps.items():
            before, after = (
                padded[reach + y : reach + y + count, 3 * (reach + x) : 3 * (reach + x + width)]
                for y, x in ((-down, -across), (down, across))
            )
            pair = before + after
            pair *= weight / _FINE
            shown += pair
        shown += 0.5
        pixels[rows] = np.clip(shown, 0, 255, out=shown)
    return pixels.reshape(toned.shape)


def _look_up(curve: np.ndarray, steps: np.ndarray, out: np.ndarray) -> None:
    # fmin also tames the odd NaN or infinite sample of a path tracer.
    curve.take(np.fmin(steps, _STEPS, out=steps).astype(np.intp), out=out, mode="clip")


def _sample(colour: np.ndarray, down: np.ndarray, across: np.ndarray) -> np.ndarray:
    """Finite, non-negative pixels on a grid given in fractions of the picture."""
    height, width, _ = colour.shape
    picked = colour[(down * height).astype(int)[:, None], (across * width).astype(int)]
    return np.fmin(np.fmax(picked, 0), 1e4)


def _blur(small: np.ndarray, lens: Lens, degrees: float) -> np.ndarray:
    rows, columns = small.shape[-2:]
    radius = math.radians(degrees) * lens.focal
    vertical = _spread(rows, rows, radius * rows / lens.height, False)
    return vertical @ small @ _spread(columns, columns, radius * columns / lens.width, _wraps(lens)).T


@lru_cache(maxsize=32)
def _spread(cells: int, pixels: int, sigma: float, wrap: bool) -> np.ndarray:
    """A (pixels, cells) matrix that resamples a line through a Gaussian of `sigma` cells."""
    apart = np.abs((np.arange(pixels)[:, None] + 0.5) * cells / pixels - 0.5 - np.arange(cells))
    if wrap:
        apart = np.minimum(apart, cells - apart)
    weights = np.exp(-0.5 * (apart / sigma) ** 2) * (apart < 4 * sigma)
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)


@lru_cache(maxsize=2)
def _grain(width: int) -> np.ndarray:
    """Unit noise, mostly in brightness, from which every strip cuts a window of its own."""
    rng = np.random.default_rng(0)
    shape = (_NOISE_ROWS + _STRIP, 2 * width)
    grey, tinted = (rng.standard_normal((*shape, channels), np.float32) for channels in (1, 3))
    return (0.9 * grey + 0.44 * tinted).reshape(shape[0], -1)


def _strips(height: int) -> Iterator[slice]:
    return (slice(top, min(top + _STRIP, height)) for top in range(0, height, _STRIP))


def _wraps(lens: Lens) -> bool:
    return lens.projection == "equirectangular"
