"""What was measured of each picture, kept under a hash of its content."""

import hashlib
import os
import zipfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...core.files import atomic

MAX_BYTES = 2 << 30
_RECIPE = 2  # Raise it when a view, a measure or a feature is computed differently.


@dataclass(frozen=True)
class Measured:
    """One picture's views, a row each."""

    faces: np.ndarray
    values: np.ndarray
    histograms: np.ndarray
    features: np.ndarray


class Cache:
    """One file for each picture. `recipe` is all else that the result depends on."""

    def __init__(self, folder: Path, *recipe: object) -> None:
        self.folder = folder
        self.recipe = (_RECIPE, *recipe)

    def key(self, content: Path | np.ndarray, *reading: object) -> str:
        """`content` is a file or decoded pixels, and `reading` is how they are to be taken."""
        if isinstance(content, Path):
            with content.open("rb") as file:
                digest = hashlib.file_digest(file, "sha256")
        else:
            digest = hashlib.sha256(content.data)
        digest.update(repr((self.recipe, reading)).encode())
        return digest.hexdigest()

    def get(self, key: str) -> Measured | None:
        """A damaged entry counts as none, and is written again."""
        try:
            with self._path(key).open("rb") as file, np.load(file) as saved:
                measured = Measured(*(saved[name] for name in Measured.__annotations__))
            os.utime(self._path(key))
        except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
            return None
        return measured

    def put(self, key: str, measured: Measured, thumbnails: list[str]) -> None:
        with atomic(self._path(key)) as scratch:
            np.savez(scratch, thumbnails=np.array(thumbnails, np.bytes_), **vars(measured))

    def thumbnail(self, key: str, row: int) -> str:
        """A view as a data URI. Thumbnails stay on disk, since a page shows few of them."""
        with np.load(self._path(key)) as saved:
            return saved["thumbnails"][row].decode("ascii")

    def trim(self, limit: int = MAX_BYTES) -> None:
        """Remove the entries that have gone unused the longest, down to `limit` bytes."""
        entries = [(path.stat(), path) for path in self.folder.glob("[0-9a-f]*.npz")]
        for status, path in sorted(entries, key=lambda entry: -entry[0].st_mtime):
            limit -= status.st_size
            if limit < 0:
                path.unlink(missing_ok=True)

    def _path(self, key: str) -> Path:
        return self.folder / f"{key}.npz"
