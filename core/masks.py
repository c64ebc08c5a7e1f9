"""Masks as COCO's compressed run lengths, in numpy alone so that Blender's Python can write them."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np

_GROUPS = np.arange(7)  # Seven groups of five bits hold any run.
_MOST_PIXELS = 1 << 29  # What six groups hold. pycocotools overflows on a seventh.
_COMPRESSED = re.compile("(?:[P-o]{0,5}[0-O])++")


@dataclass(frozen=True, slots=True)
class Mask:
    """Alternating runs of background and object, down the columns of a height × width picture."""

    height: int
    width: int
    counts: str

    @classmethod
    def of(cls, bitmap: np.ndarray) -> "Mask":
        """From a (height, width) array that is non-zero on the object."""
        return cls.of_window(bitmap, 0, 0, *bitmap.shape)

    @classmethod
    def of_window(cls, window: np.ndarray, top: int, left: int, height: int, width: int) -> "Mask":
        """From a crop of the picture, in time that depends on the crop alone.

        Columns past either side wrap around, as a panorama's do.
        """
        padded = np.zeros((window.shape[1], window.shape[0] + 2), bool)
        padded[:, 1:-1] = window.T
        column, row = np.divmod(np.flatnonzero(padded[:, 1:] != padded[:, :-1]), window.shape[0] + 1)
        # A run that ends at the foot of one column and goes on at the head of the next is one run.
        edges, times = np.unique((column + left) % width * height + row + top, return_counts=True)
        return cls._of_edges(edges[times == 1], height, width)

    @classmethod
    def of_runs(cls, runs: np.ndarray, height: int, width: int) -> "Mask":
        """From uncompressed run lengths, the first of which is background."""
        values = np.array(runs, np.int64)
        values[3:] -= np.asarray(runs, np.int64)[1:-2]
        shifted = values[:, None] >> 5 * _GROUPS
        more = (shifted >= 16) | (shifted < -16)
        used = np.ones_like(more)
        used[:, 1:] = more[:, :-1]
        characters = ((shifted & 31) + 32 * more + 48)[used]
        return cls(height, width, characters.astype(np.uint8).tobytes().decode("ascii"))

    @classmethod
    def of_coco(cls, rle: Any) -> "Mask":
        """From a COCO `segmentation` with compressed or plain counts, or a pycocotools result.

        Raises ValueError on malformed runs, with which pycocotools would hang or write out of bounds.
        """
        if not isinstance(rle, dict) or not {"size", "counts"} <= rle.keys():
            raise ValueError("its mask is not run-length encoded")
        (height, width), counts = map(int, rle["size"]), rle["counts"]
        if min(height, width) < 1 or height * width >= _MOST_PIXELS:
            raise ValueError(f"its mask has the impossible size {width}×{height}")
        if isinstance(counts, list):
            mask, runs = None, np.array(counts, np.int64)
        else:
            mask = cls(height, width, counts.decode("ascii") if isinstance(counts, bytes) else counts)
            if not _COMPRESSED.fullmatch(mask.counts):
                raise ValueError("its mask's counts are damaged")
            runs = mask.runs()
        if runs.ndim != 1 or runs.sum() != height * width or not 0 <= runs.min() <= runs.max() <= runs.sum():
            raise ValueError(f"its mask's runs do not add up to {width}×{height} pixels")
        if runs[1:].all():
            return mask or cls.of_runs(runs, height, width)
        # Some tools write empty runs, at which pycocotools stops comparing two masks.
        edges, times = np.unique(runs.cumsum(), return_counts=True)
        return cls._of_edges(edges[times % 2 == 1], height, width)

    @classmethod
    def _of_edges(cls, edges: np.ndarray, height: int, width: int) -> "Mask":
        inner = edges[edges < height * width]
        return cls.of_runs(np.diff(inner, prepend=0, append=height * width), height, width)

    def coco(self) -> Any:
        """The form that `annotations.json` holds and `pycocotools.mask` takes."""
        return {"size": [self.height, self.width], "counts": self.counts}

    def runs(self) -> np.ndarray:
        codes = np.frombuffer(self.counts.encode("ascii"), np.uint8).astype(np.int64) - 48
        last = np.flatnonzero(codes & 32 == 0)
        first = np.concatenate([[0], last[:-1] + 1])
        lengths = last - first + 1
        values = np.add.reduceat(
            (codes & 31) << 5 * (np.arange(len(codes)) - np.repeat(first, lengths)), first
        )
        values -= (codes[last] & 16 != 0).astype(np.int64) << 5 * lengths
        values[1::2] = values[1::2].cumsum()
        values[2::2] = values[2::2].cumsum()
        return values

    def bitmap(self) -> np.ndarray:
        """A boolean (height, width) array."""
        runs = self.runs()
        return np.repeat(np.arange(len(runs)) % 2 == 1, runs).reshape(self.width, self.height).T

    def window(self) -> tuple[np.ndarray, int, int]:
        """The boolean crop inside `box`, with its top and left. Quicker than `bitmap` for small objects."""
        left, top, width, height = self.box
        runs = self.runs()
        edges = np.clip(runs.cumsum() - left * self.height, 0, width * self.height)
        strip = np.repeat(np.arange(len(runs)) % 2 == 1, np.diff(edges, prepend=0))
        return strip.reshape(width, self.height).T[top : top + height], top, left

    def resized(self, height: int, width: int) -> "Mask":
        """The same object in a picture of another size, by nearest neighbour."""
        window, top, left = self.window()
        rows = (2 * np.arange(height) + 1) * self.height // (2 * height) - top
        columns = (2 * np.arange(width) + 1) * self.width // (2 * width) - left
        new_top, new_left = int((rows < 0).sum()), int((columns < 0).sum())
        rows, columns = rows[rows < window.shape[0]][new_top:], columns[columns < window.shape[1]][new_left:]
        return Mask.of_window(window[np.ix_(rows, columns)], new_top, new_left, height, width)

    @property
    def area(self) -> int:
        return int(self.runs()[1::2].sum())

    @property
    def box(self) -> tuple[int, int, int, int]:
        """COCO's x, y, width and height. An object across a panorama's edge spans the full width."""
        runs = self.runs()
        filled = runs[1::2] > 0
        if not filled.any():
            return 0, 0, 0, 0
        ends = runs.cumsum()[1::2][filled]
        first_column, first_row = np.divmod(ends - runs[1::2][filled], self.height)
        last_column, last_row = np.divmod(ends - 1, self.height)
        spills = (first_column < last_column).any()
        top, bottom = (0, self.height - 1) if spills else (int(first_row.min()), int(last_row.max()))
        return int(first_column[0]), top, int(last_column[-1] - first_column[0]) + 1, bottom - top + 1
