"""All of a picture's masks as one image, so that a view of them is one resampling however they overlap."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from ..core.masks import Mask


@dataclass(frozen=True)
class Regions:
    """Pixels that lie in the same set of masks share a number. Number 0 lies in none."""

    numbers: np.ndarray  # (height, width), of the smallest type that OpenCV resamples
    members: np.ndarray  # bool (masks, numbers)
    across: np.ndarray  # (masks,): how far across the picture one pixel of each lies, from 0 to 1

    @classmethod
    def of(cls, masks: Sequence[Mask], height: int, width: int) -> "Regions":
        """Works on the run lengths, so no single mask is ever drawn."""
        edges = [mask.runs().cumsum()[:-1] for mask in masks]
        # Every mask toggles its own random key at its edges, so the running XOR names the set of masks.
        keys = np.random.default_rng(0).integers(1, 2**63, len(masks))
        places = np.concatenate([[-1], *edges])
        toggles = np.concatenate([[0], np.repeat(keys, [len(part) for part in edges])]).astype(np.int64)
        order = np.argsort(places, kind="stable")
        places, sets = places[order], np.bitwise_xor.accumulate(toggles[order])
        lengths = np.diff(places.clip(0), append=height * width)
        real = (lengths > 0) | (places < 0)
        _, first, numbers = np.unique(sets[real], return_index=True, return_inverse=True)
        members = [np.searchsorted(part, places[real][first], "right") % 2 for part in edges]
        kind = np.uint8 if len(first) <= 2**8 else np.uint16 if len(first) <= 2**16 else np.float32
        columns = np.repeat(numbers.astype(kind), lengths[real]).reshape(width, height)
        middles = np.array([part[len(part) // 4 * 2] if len(part) else 0 for part in edges])
        return cls(
            cv2.transpose(columns),
            np.array(members, bool).reshape(len(masks), len(first)),
            middles / (height * width),
        )

    def masks(self, numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The places of the masks that show in a resampling of `numbers`, and their uint8 bitmaps."""
        # Every region that shows begins a run in some row, and there are far fewer runs than pixels.
        flat = numbers.ravel()
        starts = np.concatenate([[0], np.flatnonzero(flat[1:] != flat[:-1]) + 1])
        inside = self.members[:, flat[starts].astype(np.intp)]
        shown = np.flatnonzero(inside.any(1))
        bitmaps = np.empty((len(shown), flat.size), np.uint8)
        lengths = np.diff(starts, append=flat.size)
        for bitmap, runs in zip(bitmaps, inside[shown].view(np.uint8), strict=True):
            bitmap[:] = np.repeat(runs, lengths)
        return shown, bitmaps.reshape(-1, *numbers.shape)
