"""The fast mode's vote, which moves a target's borders only where the evidence is clear.

One vote for a whole piece loses every plane that SAM joined to its neighbour. Here each pixel near a border
asks the pixels around it instead, and believes those that share its masks and its colour.
"""

import cv2
import numpy as np
from scipy import sparse

from .segments import Segments, shared_pixels

REACH = 26 / 1024
"""How far a pixel asks, as a share of the picture's longer side. On a panorama it is 9°."""

WEIGHTS = {
    "near": (1.17, 0.07, 0.62),  # The rival's lead among the nearest voters,
    "far": (-1.2, -0.83, -1.01),  # and among them all. Taking this off leaves only what masks and colour add.
    "masks": (0.67, 0.1, 0.29),  # Its lead among voters in the same masks
    "colour": (-0.27, 0.81, 1.36),  # Its lead among voters of the same colour
    "like own": (-4.22, -4.36, -4.53),  # How like the pixel its own label's voters are, in masks and colour,
    "like rival": (2.62, 3.53, 4.03),  # and how like it the rival's are
    "outer": (0.34, -1.15, -0.77),  # The lead among the outer voters, who stand up to three times as far off,
    "outer alike": (-0.24, 0.59, 0.21),  # and among those of them that are like the pixel
    "column": (1.33, 0.03, -0.34),  # The lead straight above and below, since corners are upright
    "flood": (0.5, 0.4, 0.29),  # Which label reaches the pixel first without crossing an edge
    "piece": (0.69, 0.74, 0.92),  # The lead over the pixel's whole piece,
    "large piece": (0.18, 0.1, 0.1),  # and that times the piece's bulk
    "palette": (0.15, 0.1, 0.19),  # The logarithm of how much oftener it has this colour at this height,
    "large palette": (0.1, 0.03, 0.03),  # and that times the smaller label's bulk
    "speck": (0.01, 1.77, -0.65),  # How far the pixel stands out, as pipes and litter do
    "size": (-0.04, -0.09, -0.12),  # The logarithm of how much larger it is, which protects small planes
    "one": (0.8, -0.46, 0.25),
}
"""A pixel changes to its rival label if this sum is positive. benchmarks/fit_vote.py fits the weights.

They are for a change between two labels, to no label, and from no label. Colour tells a thing from its wall,
but where two walls of one finish meet, it would pull the corner onto the nearest stripe or stain.
"""

_VOTERS, _NEAR_VOTERS, _OUTER_VOTERS, _COLUMN_VOTERS = 48, 16, 24, 9
_FLOOD_BANDS = (0.15, 0.4)  # Of the reach: how far from its borders a label is taken to be right
_USUAL_PIECE, _USUAL_LABEL = 0.006, 0.015  # Of the picture. Bulk is the logarithm of a size in these.
_COLOUR_STEPS = np.array([5, 3, 3], np.float32)  # Of CIELAB, between the palette's colours
_BANDS = 6
_GOLDEN_ANGLE = 2.39996
_CHUNK = 4096
_BLURRY, _EXACT = 1.12, 1.6  # Of `edge_fit`
_CAUTION = 2.8


def guarded_vote(segments: Segments, pixels: np.ndarray, target: np.ndarray) -> np.ndarray:
    """`target` holds labels from 0 without gaps, in the shape of the pieces and the picture."""
    fit = edge_fit(pixels, target)
    if fit >= _EXACT:
        return target
    # The better a target already fits the picture, the more evidence it takes to overrule it.
    needed = _CAUTION * max(0, fit - _BLURRY) / (_EXACT - _BLURRY)
    poll, voted = Poll(segments, pixels, target), target.copy()
    for start in range(0, len(poll.disputed), _CHUNK):
        places = poll.disputed[start : start + _CHUNK]
        rivals, evidence = poll.ask(places)
        kind = kind_of_change(target.flat[places], rivals)
        won = sum(np.take(WEIGHTS[name], kind) * values for name, values in evidence.items()) > needed
        voted.flat[places[won]] = rivals[won]
    return _without_specks(voted, target, segments.wraps)


def kind_of_change(own: np.ndarray, rivals: np.ndarray) -> np.ndarray:
    """Each pixel's column in `WEIGHTS`."""
    return np.select([rivals == 0, own == 0], [1, 2], 0)


def edge_fit(pixels: np.ndarray, labels: np.ndarray) -> float:
    """Contrast on a map's borders over that just beside them: about 1 if it is coarse, and 2 if exact."""
    lab, on, beside = _lab(pixels), 1e-6, 1e-6
    for axis in (0, 1):
        contrast = np.minimum(np.linalg.norm(np.diff(lab, axis=axis), axis=2), 15)
        border = np.diff(labels, axis=axis) != 0
        on += contrast[border].sum()
        beside += sum(np.roll(contrast, shift, axis)[border].sum() for shift in (-3, -2, 2, 3)) / 4
    return float(on / beside)


class Poll:
    """Asks a spiral of voters around each pixel for the target's label where they stand."""

    def __init__(self, segments: Segments, pixels: np.ndarray, target: np.ndarray) -> None:
        assert segments.traits is not None
        self._shape, self._wraps, self._labels = target.shape, segments.wraps, target.ravel()
        self._ids, self._traits = segments.ids.ravel(), segments.traits.reshape(target.size, -1)
        lab = _lab(pixels)
        smooth = cv2.GaussianBlur(lab, (0, 0), 0.8)
        self._colours = smooth.reshape(-1, 3)
        self._contrast = np.linalg.norm(smooth - cv2.GaussianBlur(lab, (0, 0), 6), axis=2).ravel()
        self._shades = _shades(smooth)
        self._sizes = np.bincount(self._labels)
        table = shared_pixels(segments.ids, target).toarray()
        self._piece_sizes = table.sum(axis=1)
        table[0] = 0
        self._shares = table / np.maximum(1, self._piece_sizes[:, None])

        reach = max(2, round(REACH * max(target.shape)))
        self._inner, self._outer = _spiral(reach, _VOTERS, 0.8), _spiral(3 * reach, _OUTER_VOTERS, 0.6)
        down = np.geomspace(reach / 9, 2.5 * reach, _COLUMN_VOTERS).round().astype(int)
        self._column = np.outer([0, 1], np.concatenate([down, -down]))
        bands = [max(1, round(share * reach)) for share in _FLOOD_BANDS]
        self._floods = np.stack([_flooded(pixels, target, band, self._wraps).ravel() for band in bands], 1)
        # Colours near a border are not counted, or a label would learn the very ones that it has wrongly.
        sure = ~_near_borders(target, bands[0], self._wraps).ravel()
        places, shape = (self._shades[sure], self._labels[sure]), (self._shades.max() + 1, len(self._sizes))
        self._palette = sparse.csr_array((np.ones(np.count_nonzero(sure), np.int32), places), shape)
        self.disputed = np.flatnonzero(_near_borders(target, reach, self._wraps))

    def ask(self, places: np.ndarray) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        """For pixels by flat index: the likeliest other label, and the evidence for it, as in `WEIGHTS`."""
        own, pieces, shades = self._labels[places], self._ids[places], self._shades[places]
        votes, apart, unlike = self._voters(places, self._inner)
        alike = np.exp(-apart - unlike / 8)
        rivals = self._strongest(votes, (alike + 1e-6) * (votes != own[:, None]), own)
        outer_votes, outer_apart, outer_unlike = self._voters(places, self._outer)
        column_votes = self._labels[self._around(places, self._column)]
        sides, outer_sides, column_sides, flood_sides = (
            (cast == rivals[:, None]).astype(np.float32) - (cast == own[:, None])
            for cast in (votes, outer_votes, column_votes, self._floods[places])
        )
        piece = self._shares[pieces, rivals] - self._shares[pieces, own]
        palette = np.log((self._palette[shades, rivals] + 3) / (self._palette[shades, own] + 3))
        smaller = np.minimum(self._sizes[rivals], self._sizes[own])
        return rivals, {
            "near": sides[:, :_NEAR_VOTERS].mean(axis=1),
            "far": sides.mean(axis=1),
            "masks": _mean(sides, np.exp(-3 * apart)),
            "colour": _mean(sides, np.exp(-unlike / 5)),
            "like own": _mean(alike, sides < 0),
            "like rival": _mean(alike, sides > 0),
            "outer": outer_sides.mean(axis=1),
            "outer alike": _mean(outer_sides, np.exp(-outer_apart - outer_unlike / 8)),
            "column": column_sides.mean(axis=1),
            "flood": flood_sides.mean(axis=1),
            "piece": piece,
            "large piece": piece * np.log(self._piece_sizes[pieces] / (_USUAL_PIECE * self._labels.size)),
            "palette": palette,
            "large palette": palette * np.log(smaller / (_USUAL_LABEL * self._labels.size)).clip(-2),
            "speck": np.tanh(self._contrast[places] / 10),
            "size": np.log(self._sizes[rivals] / self._sizes[own]),
            "one": np.ones(len(places)),
        }

    def _around(self, places: np.ndarray, steps: np.ndarray) -> np.ndarray:
        """Flat indices (pixels, steps) of what lies those steps across and down from each pixel."""
        height, width = self._shape
        rows, columns = places[:, None] // width + steps[1], places[:, None] % width + steps[0]
        columns = columns % width if self._wraps else columns.clip(0, width - 1)
        return rows.clip(0, height - 1) * width + columns

    def _voters(self, places: np.ndarray, steps: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each voter's label, and how far it is from its pixel in masks and in colour: (pixels, voters)."""
        voters = self._around(places, steps)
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


def _lab(pixels: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(pixels.astype(np.float32) / 255, cv2.COLOR_RGB2Lab)


def _near_borders(labels: np.ndarray, reach: int, wraps: bool) -> np.ndarray:
    square = np.ones((2 * reach + 1,) * 2, np.uint8)
    return cv2.morphologyEx(_padded(labels, reach, wraps), cv2.MORPH_GRADIENT, square)[:, reach:-reach] > 0


def _flooded(pixels: np.ndarray, labels: np.ndarray, band: int, wraps: bool) -> np.ndarray:
    """Labels wiped off near their borders and flooded back. They meet on edges, where they are negative."""
    seeds = np.where(_near_borders(labels, band, wraps), 0, labels + 1)
    margin = 4 * band
    smooth = _padded(cv2.GaussianBlur(pixels, (0, 0), 0.8), margin, wraps, np.uint8)
    return cv2.watershed(smooth, _padded(seeds, margin, wraps, np.int32))[:, margin:-margin] - 1


def _mean(values: np.ndarray, trust: np.ndarray) -> np.ndarray:
    """Of each row. It falls to zero where there is little trust."""
    return np.einsum("pv,pv->p", trust, values) / (trust.sum(axis=1, dtype=np.float32) + 0.3)


def _squared_distances(values: np.ndarray, places: np.ndarray, voters: np.ndarray) -> np.ndarray:
    steps = values.take(voters, axis=0)
    steps -= values[places][:, None]
    return np.einsum("pvc,pvc->pv", steps, steps)


def _padded(layer: np.ndarray, columns: int, wraps: bool, dtype: type = np.uint16) -> np.ndarray:
    border = cv2.BORDER_WRAP if wraps else cv2.BORDER_REPLICATE
    return cv2.copyMakeBorder(layer.astype(dtype), 0, 0, columns, columns, border)


def _without_specks(voted: np.ndarray, target: np.ndarray, wraps: bool) -> np.ndarray:
    """A median settles lone pixels, but only between their label in the vote and that in the target."""
    changed = _padded(voted != target, 2, wraps)
    smooth = cv2.medianBlur(_padded(voted, 2, wraps), 5)[:, 2:-2]
    amid_changes = cv2.medianBlur(changed, 5)[:, 2:-2] > 0
    return np.where(amid_changes | (smooth == target), smooth, voted)
