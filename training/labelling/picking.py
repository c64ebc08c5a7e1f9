"""Which frames are worth labelling: as unlike one another as can be, and each the sharpest of its kind."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

_SAME = 0.6  # Looks this near, in CIELAB units, are one picture twice, or a camera that stood still.
_BLANK = 2.0  # A frame with less spread of lightness shows a lens cap or a flash.
_BLURRED = 0.5  # Of the median sharpness


@dataclass(frozen=True)
class Look:
    index: int  # The frame's
    colours: np.ndarray  # The same whichever way a 360° camera was turned
    sharpness: float
    blank: bool

    @classmethod
    def of(cls, index: int, pixels: np.ndarray) -> "Look":
        medium = cv2.resize(pixels, (768, 384), interpolation=cv2.INTER_AREA)
        small = cv2.resize(medium, (96, 12), interpolation=cv2.INTER_AREA)
        lab = cv2.cvtColor(small.astype(np.float32) / 255, cv2.COLOR_RGB2Lab)
        # A turn of the camera shifts each row, which leaves the sizes of its waves as they are.
        waves = np.fft.rfft(lab, axis=1, norm="forward")[:, :12]
        colours = np.concatenate([waves[:, :1].real, 2 * np.abs(waves[:, 1:])], axis=1) / np.sqrt(len(lab))
        grey = cv2.cvtColor(medium, cv2.COLOR_RGB2GRAY)
        sharpness = cv2.Laplacian(grey, cv2.CV_32F).std() / (grey.std() + 1)
        return cls(index, colours.astype(np.float32).ravel(), float(sharpness), bool(grey.std() < _BLANK))


def pick_varied(looks: Sequence[Look], count: int) -> list[int]:
    """The indices of up to `count` frames, in order. Blank frames and repeats are left out."""
    usable = [look for look in looks if not look.blank] or list(looks[:1])
    colours = np.stack([look.colours for look in usable])
    sharpness = np.array([look.sharpness for look in usable])
    # Blur makes a frame unlike the others, which is no reason to want it.
    appeal = np.minimum(1, (sharpness + 1e-6) / (_BLURRED * np.median(sharpness) + 1e-6)) ** 4

    gap, kind = np.full(len(usable), np.inf), np.zeros(len(usable), int)
    seed = int(sharpness.argmax())
    for number in range(count):
        distance = np.linalg.norm(colours - colours[seed], axis=1)
        kind[distance < gap], gap = number, np.minimum(gap, distance)
        if gap.max() < _SAME:
            break
        seed = int(np.where(gap < _SAME, 0, gap * appeal).argmax())

    picked = []
    for number in np.unique(kind):
        members = np.flatnonzero(kind == number)
        typical = members[gap[members] <= max(_SAME, float(np.median(gap[members])))]
        picked.append(usable[typical[sharpness[typical].argmax()]].index)
    return sorted(picked)
