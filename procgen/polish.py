"""What `standard` quality does to a split render beyond joining it. Arrays are float32, channels first."""

import itertools

import numpy as np

from .relight import Geometry, padded, spread_light


def mended(light: np.ndarray, noisy: np.ndarray, geometry: Geometry, wraps: bool) -> np.ndarray:
    """Denoised (3, h, w) light, drawn back towards the mean of its `noisy` samples on each surface.

    The denoiser is not told of distance, so it lets light leak from a lit surface onto a parallel one.
    """
    brightness = light.mean(axis=0).clip(0) + np.float32(1e-4)
    # The root lets neither the brightest pixels nor the darkest rule a mean.
    sums = (np.concatenate([noisy, light]).clip(0) + np.float32(1e-5)) / np.sqrt(brightness)
    own = np.concatenate([geometry.normals, np.log(geometry.distance)[None]])
    for step in (1, 2, 4, 8):
        total, weights = sums.copy(), np.ones_like(brightness)
        for down, right in itertools.product((-step, 0, step), repeat=2):
            if down or right:
                gap = np.square(np.roll(own, (down, right), (1, 2)) - own)
                weight = np.exp((gap[0] + gap[1] + gap[2]) / -0.3 - gap[3] / (0.03 * step) ** 2)
                weight[_rolled_in(down)] = 0
                if not wraps:
                    weight[:, _rolled_in(right)] = 0
                total += np.roll(sums, (down, right), (1, 2)) * weight
                weights += weight
        sums = total / weights
    # The samples' mean is itself noisy, so it is followed only part of the way.
    return light * (sums[:3] / sums[3:]).clip(0.1, 10) ** np.float32(0.6)


def _rolled_in(shift: int) -> slice:
    return slice(shift) if shift >= 0 else slice(shift, None)


def shaded(light: np.ndarray, coarse: Geometry, fine: Geometry, wraps: bool) -> np.ndarray:
    """Like `spread_light`, but ribs and pipes too fine for the coarse picture are shaded by their normals.

    How brightness depends on the normal is fitted around each coarse pixel.
    """
    normals, level = coarse.normals, np.log(light.mean(axis=0).clip(1e-4))
    usual, usual_level = _mean(normals, 2, wraps), _mean(level, 2, wraps)
    spread = _mean(normals[:, None] * normals, 2, wraps) - usual[:, None] * usual
    spread[range(3), range(3)] += 0.03  # A flat surface then has no slopes.
    trend = _mean(normals * level, 2, wraps) - usual * usual_level
    # Cramer's rule, which is quicker than solving each pixel's three equations in turn.
    cofactors = np.cross(spread[[1, 2, 0]], spread[[2, 0, 1]], axis=1)
    slopes = _mean((cofactors * trend).sum(axis=1) / (cofactors[0] * spread[0]).sum(axis=0), 1, wraps)
    large = spread_light(
        np.concatenate([light, slopes, [(slopes * normals).sum(axis=0)]]), coarse, fine, wraps
    )
    return large[:3] * np.exp(((large[3:6] * fine.normals).sum(axis=0) - large[6]).clip(-1, 1))


def _mean(image: np.ndarray, passes: int, wraps: bool) -> np.ndarray:
    """Each pass averages 3 × 3 pixels twice."""
    for _ in range(2 * passes):
        around = padded(image, wraps)
        rows = around[..., :-2, :] + around[..., 1:-1, :] + around[..., 2:, :]
        image = (rows[..., :-2] + rows[..., 1:-1] + rows[..., 2:]) / np.float32(9)
    return image
