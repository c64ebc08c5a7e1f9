"""Changes that move or hide pixels, with the masks following."""

from collections import deque
from collections.abc import Collection

import cv2
import numpy as np

from .samples import Sample


def flip(sample: Sample) -> Sample:
    masks = np.empty_like(sample.masks)
    for mask, mirrored in zip(sample.masks, masks, strict=True):
        cv2.flip(mask, 1, mirrored)
    return Sample(cv2.flip(sample.image, 1), masks, sample.labels)


def erase(sample: Sample, chance: np.random.Generator) -> Sample:
    """Cover a rectangle of up to a tenth of the view with a dull colour, as a passing load would."""
    size = len(sample.image)
    height, width = np.ceil(size * chance.uniform(0.05, 0.32, 2)).astype(int)
    top, left = chance.integers(size - height + 1), chance.integers(size - width + 1)
    image, masks = sample.image.copy(), sample.masks.copy()
    image[top : top + height, left : left + width] = chance.integers(30, 200) + chance.integers(-30, 50, 3)
    masks[:, top : top + height, left : left + width] = 0
    return Sample(image, masks, sample.labels)


def stack(upper: Sample, lower: Sample, chance: np.random.Generator) -> Sample:
    """The middle bands of two views, one over the other. Most of what is lost is ceiling and floor."""
    size = len(upper.image)
    seam = round(size * chance.uniform(0.4, 0.6))
    image = np.empty_like(upper.image)
    masks = np.zeros((len(upper.masks) + len(lower.masks), size, size), np.uint8)
    for sample, own, start, stop in (
        (upper, masks[: len(upper.masks)], 0, seam),
        (lower, masks[len(upper.masks) :], seam, size),
    ):
        top = round((size - stop + start) * chance.uniform(0.4, 0.6))
        band = slice(top, top + stop - start)
        image[start:stop], own[:, start:stop] = sample.image[band], sample.masks[:, band]
    return Sample(image, masks, np.concatenate([upper.labels, lower.labels]))


class RareObjects:
    """The latest whole objects of each rare class, to be pasted into other views."""

    def __init__(self, labels: Collection[int]) -> None:
        self._seen: dict[int, deque[tuple[np.ndarray, np.ndarray, int]]] = {
            label: deque(maxlen=32) for label in labels
        }

    def collect(self, sample: Sample) -> None:
        size = len(sample.image)
        for mask, label in zip(sample.masks, sample.labels, strict=True):
            if label in self._seen:
                left, top, width, height = cv2.boundingRect(mask)
                if (
                    min(left, top) > 0
                    and max(left + width, top + height) < size
                    and min(width, height) > size / 30
                ):
                    window = np.s_[top : top + height, left : left + width]
                    self._seen[label].append((sample.image[window].copy(), mask[window] > 0, top))

    def paste(self, sample: Sample, chance: np.random.Generator) -> Sample:
        """Add one in front of all else. It keeps its height in the view, so that it still meets the floor."""
        labels = [label for label, seen in self._seen.items() if seen]
        if not labels:
            return sample
        label = labels[chance.integers(len(labels))]
        pixels, shape, top = self._seen[label][chance.integers(len(self._seen[label]))]
        left = chance.integers(len(sample.image) - shape.shape[1] + 1)
        window = np.s_[top : top + shape.shape[0], left : left + shape.shape[1]]
        image, mask = sample.image.copy(), np.zeros(sample.image.shape[:2], np.uint8)
        image[window][shape], mask[window] = pixels[shape], shape
        return Sample(
            image, np.concatenate([sample.masks & ~mask, mask[None]]), np.append(sample.labels, label)
        )
