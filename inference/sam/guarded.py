"""The fast mode's vote, which moves a target's borders only where the evidence is clear.

One vote for a whole piece loses every plane that SAM joined to its neighbour. Here each pixel near a border
asks the pixels around it instead, and believes those that share its masks and its colour.
"""

import cv2
import numpy as np

from .segments import Segments, shared_pixels

REACH = 26 / 1024
"""How far a pixel asks, as a share of the picture's longer side. On a panorama it is 9°."""

WEIGHTS = {
    "near": 1.2,  # The rival's lead among the nearest voters,
    "far": -2.4,  # and among them all. Taking this off leaves only what masks and colour add.
    "masks": 1.0,  # Its lead among voters in the same masks
    "colour": 1.7,  # Its lead among voters of the same colour
    "outer": -1.7,  # Its lead among the outer voters, who stand up to three times as far off,
    "outer alike": 1.3,  # and among those of them in the same masks and of the same colour
    "piece": 1.0,  # Its lead over the pixel's whole piece
    "palette": 0.23,  # The logarithm of how much oftener it has this colour, at this height in the picture
    "speck": 1.0,  # How far the pixel stands out, as pipes and litter do, if the rival is "no label"
    "size": -0.18,  # The logarithm of how much larger it is, which protects small planes
    "one": 0.2,
}
"""A pixel changes to its rival label if this sum is positive. Fitted on rendered panoramas."""

_VOTERS, _NEAR_VOTERS, _OUTER_VOTERS = 48, 16, 24
_COLOUR_STEPS = np.array([5, 3, 3], np.float32)  # Of CIELAB, between the palette's colours
_BANDS = 6
_GOLDEN_ANGLE = 2.39996
_CHUNK = 4096
_BLURRY, _EXACT = 1.12, 1.6  # Of `edge_fit`
_CAUTION = 2.8


def guarded_vote(segments: Segments, pixels: np.ndarray, target: np.ndarray) -> np.ndarray:
    """`target` holds labels from 0 without gaps, in the shape of the pieces and the picture."""
    lab = cv2.cvtColor(pixels.astype(np.float32) / 255, cv2.COLOR_RGB2Lab)
    fit = edge_fit(lab, target)
    if fit >= _EXACT:
        return target
    # The better a target already fits the picture, the more evidence it takes to overrule it.
    needed = _CAUTION * max(0, fit - _BLURRY) / (_EXACT - _BLURRY)
    poll, voted = Poll(segments, lab, target), target.copy()
    for start in range(0, len(poll.disputed), _CHUNK):
        places = poll.disputed[start : start + _CHUNK]
        rivals, evidence = poll.ask(places)
        won = sum(WEIGHTS[name] * values for name, values in evidence.items()) > needed
        voted.flat[places[won]] = rivals[won]
    return _without_specks(voted, target, segments.wraps)


def edge_fit(lab: np.ndarray, labels: np.ndarray) -> float:
    """Contrast on a map's borders over that just beside them: about 1 if it is coarse, and 2 if exact."""
    on = beside = 1e-6
    for axis in (0, 1):
        contrast = np.minimum(np.linalg.norm(np.diff(lab, axis=axis), axis=2), 15)
        border = np.diff(labels, axis=axis) != 0
        on += contrast[border].sum()
        beside += sum(np.roll(contrast, shift, axis)[border].sum() for shift in (-3, -2, 2, 3)) / 4
    return float(on / beside)


class Poll:
    """Asks a spiral of voters around each pixel for the target's label where they stand."""

    def __init__(self, segments: Segments, lab: np.ndarray, target: np.ndarray) -> None:
        assert segments.traits is not None
        self._shape, self._wraps, self._labels = target.shape, segments.wraps, target.ravel()
        self._ids, self._traits = segments.ids.ravel(), segments.traits.reshape(target.size, -1)
        smooth = cv2.GaussianBlur(lab, (0, 0), 0.8)
        self._colours = smooth.reshape(-1, 3)
        self._contrast = np.linalg.norm(smooth - cv2.GaussianBlur(lab, (0, 0), 6), axis=2).ravel()
        self._shades = _shades(smooth)
        self._palette = shared_pixels(self._shades, target).tocsr()
        self._sizes = np.bincount(self._labels)
        table = shared_pixels(segments.ids, target).toarray()
        table[0] = 0
        self._shares = table / np.maximum(1, table.sum(axis=1, keepdims=True))

        reach = max(2, round(REACH * max(target.shape)))
        self._inner, self._outer = _spiral(reach, _VOTERS, 0.8), _spiral(3 * reach, _OUTER_VOTERS, 0.6)
        padded = _padded(target, reach, segments.wraps)
        mixed = cv2.morphologyEx(padded, cv2.MORPH_GRADIENT, np.ones((2 * reach + 1,) * 2, np.uint8))
        self.disputed = np.flatnonzero(mixed[:, reach:-reach])

    def ask(self, places: np.ndarray) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        """For pixels by flat index: the likeliest other label, and the evidence for it, as in `WEIGHTS`."""
        own, pieces, shades = self._labels[places], self._ids[places], self._shades[places]
        votes, apart, unlike = self._voters(places, self._inner)
        rivals = self._strongest(votes, (np.exp(-apart - unlike / 8) + 1e-6) * (votes != own[:, None]), own)
        outer_votes, outer_apart, outer_unlike = self._voters(places, self._outer)
        sides, outer_sides = (
            (cast == rivals[:, None]).astype(np.float32) - (cast == own[:, None])
            for cast in (votes, outer_votes)
        )
        return rivals, {
            "near": sides[:, :_NEAR_VOTERS].mean(axis=1),
            "far": sides.mean(axis=1),
            "masks": _lead(sides, np.exp(-3 * apart)),
            "colour": _lead(sides, np.exp(-unlike / 5)),
            "outer": outer_sides.mean(axis=1),
            "outer alike": _lead(outer_sides, np.exp(-outer_apart - outer_unlike / 8)),
            "piece": self._shares[pieces, rivals] - self._shares[pieces, own],
            "palette": np.log((self._palette[shades, rivals] + 3) / (self._palette[shades, own] + 3)),
            "speck": np.tanh(self._contrast[places] / 10) * (np.sign(own) - np.sign(rivals)),
            "size": np.log(self._sizes[rivals] / self._sizes[own]),
            "one": np.ones(len(places)),
        }

    def _voters(self, places: np.ndarray, steps: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each voter's label, and how far it is from its pixel in masks and in colour: (pixels, voters)."""
        height, width = self._shape
        rows, columns = places[:, None] // width + steps[1], places[:, None] % width + steps[0]
        columns = columns % width if self._wraps else columns.clip(0, width - 1)
        voters = rows.clip(0, height - 1) * width + columns
        apart, unlike = (_squared_distances(of, places, voters) for of in (self._traits, self._colours))
        return self._labels[voters], apart, np.sqrt(unlike)

    def _strongest(self, votes: np.ndarray, trust: np.ndarray, own: np.ndarray) -> np.ndarray:
        """The label with the most trust behind it, or the pixel's own where no voter has any."""
        labels = len(self._sizes)
        slots = np.arange(len(votes))[:, None] * labels + votes
        totals = np.bincount(slots.ravel(), trust.ravel(), len(votes) * labels).reshape(-1, labels)
        return np.where(totals.any(axis=1), totals.argmax(axis=1), own)


def _spiral(reach: int, count: int, spread: float) -> np.ndarray:
    """Steps across and down (2, count), nearest first. They crowd the middle if `spread` is over a half."""
    turn = np.arange(count) + 0.5
    spiral = reach * (turn / count) ** spread * np.exp(1j * _GOLDEN_ANGLE * turn)
    return np.round([spiral.real, spiral.imag]).astype(int)


def _shades(lab: np.ndarray) -> np.ndarray:
    """A flat array with one number for the pixels that share a colour and a band of rows."""
    steps = np.moveaxis(((lab + np.array([0, 128, 128], np.float32)) / _COLOUR_STEPS).astype(int), 2, 0)
    bands = np.arange(len(lab))[:, None] * _BANDS // len(lab)
    return np.ravel_multi_index((bands, *steps), (_BANDS, 21, 86, 86), "clip").ravel()


def _lead(sides: np.ndarray, trust: np.ndarray) -> np.ndarray:
    return (trust * sides).sum(axis=1) / (trust.sum(axis=1) + 0.3)


def _squared_distances(values: np.ndarray, places: np.ndarray, voters: np.ndarray) -> np.ndarray:
    steps = values.take(voters, axis=0)
    steps -= values[places][:, None]
    return np.einsum("pvc,pvc->pv", steps, steps)


def _padded(labels: np.ndarray, columns: int, wraps: bool) -> np.ndarray:
    return np.pad(labels.astype(np.uint16), ((0, 0), (columns, columns)), "wrap" if wraps else "edge")


def _without_specks(voted: np.ndarray, target: np.ndarray, wraps: bool) -> np.ndarray:
    """A median settles lone pixels, but only between their label in the vote and that in the target."""
    changed = _padded(voted != target, 2, wraps)
    smooth = cv2.medianBlur(_padded(voted, 2, wraps), 5)[:, 2:-2]
    amid_changes = cv2.medianBlur(changed, 5)[:, 2:-2] > 0
    return np.where(amid_changes | (smooth == target), smooth, voted)
