"""A mask boiled down to the few numbers that tracking needs, so that no mask has to be kept."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import numpy as np
from numpy.typing import ArrayLike

from ...core.coverage import AnyLens
from ...core.dataset import Instance
from ...core.masks import Mask
from ...core.sphere import angles

_MOST_RUNS = 160


@dataclass(frozen=True)
class Sightings:
    """N objects as seen from a levelled camera."""

    angles: np.ndarray  # (N, 3): the longitude of the middle, and the latitudes of foot and head
    widths: np.ndarray  # (N,) in longitude
    colours: np.ndarray  # (N, 3): logarithms of the mean red, green and blue
    scores: np.ndarray  # (N,)
    names: np.ndarray  # (N,) of class names

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, which: np.ndarray | slice) -> "Sightings":
        return Sightings(*(getattr(self, field.name)[which] for field in fields(self)))

    @classmethod
    def join(cls, parts: Sequence["Sightings"]) -> "Sightings":
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)))

    def turned(self, yaw: float | np.ndarray) -> "Sightings":
        return replace(self, angles=self.angles + np.multiply.outer(yaw, [1, 0, 0]))

    def votes(self) -> dict[str, float]:
        votes = Counter()
        for name, score in zip(self.names, self.scores.tolist(), strict=True):
            votes[name] += score  # pyright: ignore[reportArgumentType]
        return dict(votes)


def wrap(angle: ArrayLike) -> np.ndarray:
    """The same angle within ±π."""
    return np.add(angle, math.pi) % math.tau - math.pi


def score_of(instance: Instance) -> float:
    """A label without a score is certain; a score of zero still casts a vote."""
    return 1.0 if instance.score is None else max(instance.score, 1e-3)


def sight(instances: Sequence[Instance], pixels: np.ndarray, lens: AnyLens, level: np.ndarray) -> Sightings:
    """Measure a frame's instances. `level` (3, 3) levels the camera; all three sizes may differ."""
    extents = np.array([extent(i.mask, lens, level) for i in instances]).reshape(-1, 4)
    colours = np.log(np.array([mean_colour(i.mask, pixels) for i in instances]).reshape(-1, 3) + 10)
    names = np.array([i.class_name for i in instances], object)
    return Sightings(
        extents[:, :3], extents[:, 3], colours, np.array([score_of(i) for i in instances]), names
    )


def mean_colour(mask: Mask, pixels: np.ndarray) -> np.ndarray:
    """The mean RGB under a mask, from a few hundred evenly spread pixels."""
    starts, lengths = _strokes(mask)
    filled = lengths.cumsum()
    samples = (np.arange(300) + 0.5) / 300 * filled[-1]
    run = np.searchsorted(filled, samples)
    column, row = np.divmod((starts + lengths - filled)[run] + samples.astype(int), mask.height)
    return pixels[row * len(pixels) // mask.height, column * pixels.shape[1] // mask.width].mean(axis=0)


def _strokes(mask: Mask) -> tuple[np.ndarray, np.ndarray]:
    """Where each run of the object starts, and its length. An empty mask counts as its first pixel."""
    runs = mask.runs()
    starts, lengths = (runs.cumsum() - runs)[1::2], runs[1::2]
    return (starts, lengths) if lengths.any() else (np.array([0]), np.array([1]))


def extent(mask: Mask, lens: AnyLens, level: np.ndarray) -> tuple[float, float, float, float]:
    """The longitude of a mask's middle, the latitudes of its foot and head, and its width in longitude."""
    starts, lengths = _strokes(mask)
    some = np.linspace(0, len(starts) - 1, min(len(starts), _MOST_RUNS)).astype(int)
    column, row = np.divmod(np.stack([starts[some], starts[some] + lengths[some] - 1]), mask.height)
    x, y = (column + 0.5) * lens.width / mask.width, (row + np.array([[0], [1]])) * lens.height / mask.height
    longitude, latitude = angles(lens.unproject(x.ravel(), y.ravel()) @ level.T)
    # The object spans all but the widest gap, wherever the panorama's edge may fall.
    ordered = np.sort(longitude)
    gaps = np.diff(ordered, append=ordered[0] + math.tau)
    width = math.tau - gaps.max()
    middle = ordered[gaps.argmax()] - width / 2
    across = wrap(longitude - middle) / max(width / 2, 0.04)
    foot, head = -_reach(across, -latitude), _reach(across, latitude)
    return float(wrap(middle)), float(foot), float(head), float(width) + math.tau / mask.width


def _reach(across: np.ndarray, latitude: np.ndarray) -> float:
    """The highest latitude at the middle, or midway between the two sides if the middle is hollow."""
    left, middle, right = (
        latitude[part].max(initial=-math.inf) for part in (across < -0.7, abs(across) < 0.35, across > 0.7)
    )
    reach = max(middle, (left + right) / 2)
    return reach if math.isfinite(reach) else latitude.max()
