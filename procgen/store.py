"""A dataset under construction. Scenes enter it whole or not at all, and are merged at the end.

A scene is drawn in a staging folder. Its files are then moved into place, and its record is written
last, so a scene with a record is complete whenever the process or the machine stops.
"""

import errno
import json
import os
import shutil
import sqlite3
import sys
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from ..core.classes import CLASSES
from ..core.dataset import ANNOTATIONS, Picture, picture_from_json, picture_to_json, read_json, write_dataset
from ..core.errors import UserError
from ..core.files import atomic, claim_folder, inside
from .identity import Identity, disagreement, file_digest

RECORDS = "panosite-records"
MAX_SCENES = 1_000_000
DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@dataclass(frozen=True)
class Tally:
    """What a dataset holds."""

    scenes: int
    pictures: int
    instances: Counter[str]


class Records:
    """Reads the finished scenes of a folder. A record is a line of file names, then a line per picture."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._home = folder / RECORDS
        self._run = self._home / "run.json"

    @property
    def identity(self) -> Identity | None:
        return read_json(self._run)["identity"] if self._run.is_file() else None

    @property
    def planned(self) -> int:
        """How many scenes the whole run, over all its shards, was asked for."""
        return read_json(self._run)["planned"] if self._run.is_file() else 0

    def finished(self) -> list[int]:
        """The indices, in order, of the scenes whose record and files are all there."""
        return sorted(index for index in self._recorded() if self._intact(index))

    def missing(self, indices: Iterable[int]) -> list[int]:
        return [index for index in indices if not self._intact(index)]

    def check(self, identity: Identity) -> None:
        """Refuse to mix this folder's scenes with those of another run."""
        if not any(True for _ in self._recorded()):
            return
        if self.identity is None:
            raise UserError(f"{self._run} is missing, so the run cannot go on. Name a new folder.")
        if differs := disagreement(self.identity, identity):
            raise UserError(
                f"{self.folder} was made with other settings: {differs}. "
                "Use the same settings to go on with it, or name a new folder."
            )

    def files(self, index: int) -> list[str]:
        with self._record(index).open("rb") as record:
            return json.loads(record.readline())

    def pictures(self, index: int) -> list[Picture]:
        record = self._record(index)
        try:
            return [picture_from_json(line) for line in record.read_bytes().splitlines()[1:]]
        except (KeyError, TypeError, ValueError) as error:
            raise UserError(f"{record} is damaged. Remove it, and `generate` renders it again.") from error

    def _record(self, index: int) -> Path:
        return self._home / "scenes" / f"{index:06d}.jsonl"

    def _recorded(self) -> Iterator[int]:
        return (int(path.stem) for path in self._home.glob("scenes/*.jsonl") if path.stem.isdecimal())

    def _intact(self, index: int) -> bool:
        try:
            return all(inside(self.folder, name).stat().st_size for name in self.files(index))
        except (FileNotFoundError, ValueError):
            return False


class Store(Records):
    """Adds scenes to a folder that `open_store` has locked."""

    @contextmanager
    def staging(self) -> Iterator[Path]:
        """An empty folder on the dataset's disk, in which to draw one scene."""
        with tempfile.TemporaryDirectory(dir=self._home / "staging", ignore_cleanup_errors=True) as stage:
            yield Path(stage)

    def commit(self, index: int, stage: Path, pictures: Iterable[Picture]) -> None:
        """Move everything under `stage` into the dataset, and record the scene as finished."""
        names = sorted(path.relative_to(stage).as_posix() for path in stage.rglob("*") if path.is_file())
        for name in names:
            with (stage / name).open("rb+") as file:
                os.fsync(file.fileno())
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (stage / name).replace(self.folder / name)
        _write(self._record(index), "\n".join([json.dumps(names), *map(picture_to_json, pictures)]))

    def merge(self) -> Tally:
        """Write `annotations.json` from the records, holding one scene at a time."""
        finished, count = self.finished(), 0

        def pictures() -> Iterator[Picture]:
            nonlocal count
            for index in finished:
                scene = self.pictures(index)
                count += len(scene)
                yield from scene

        seal = self._home / "annotations.sha256"
        self._keep_edits(seal)
        seal.unlink(missing_ok=True)
        info = {**(self.identity or {}), "scenes": len(finished)}
        instances = write_dataset(self.folder, CLASSES, pictures(), "generate", **info)
        _write(seal, file_digest(self.folder / ANNOTATIONS))
        return Tally(len(finished), count, instances)

    def _keep_edits(self, seal: Path) -> None:
        annotations = self.folder / ANNOTATIONS
        if seal.is_file() and annotations.is_file():
            digest = file_digest(annotations)
            if digest != seal.read_text(encoding="ascii"):
                kept = shutil.copy(annotations, annotations.with_stem(f"annotations-edited-{digest[:8]}"))
                print(f"{annotations} has been edited. The edited file is kept as {kept}.", file=sys.stderr)

    def _begin(self, identity: Identity, planned: int) -> None:
        self.check(identity)
        planned = max(planned, self.planned if self.identity == identity else 0)
        shutil.rmtree(self._home / "staging", ignore_errors=True)
        for folder in (self.folder, self._home, self._home / "scenes"):
            for leftover in folder.glob(".partial-*"):
                leftover.unlink()
        for name in ("scenes", "staging"):
            (self._home / name).mkdir(exist_ok=True)
        _write(self._run, json.dumps({"identity": identity, "planned": planned}, indent=1))
        if not (self.folder / ANNOTATIONS).exists():
            self.merge()


@contextmanager
def open_store(folder: Path, identity: Identity, planned: int = 0) -> Iterator[Store]:
    """Start a dataset or go on with one, refusing other people's files, other settings and a second run."""
    claim_folder(folder, resumable_by=RECORDS)
    (folder / RECORDS).mkdir(exist_ok=True)
    with _locked(folder):
        store = Store(folder)
        store._begin(identity, planned)
        yield store


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    # SQLite is the one portable lock in Blender's Python, and it is released when its process dies.
    path = folder / RECORDS / "lock"
    if not path.exists():
        path.touch()  # For the system's own message where the folder is read-only.
    with closing(sqlite3.connect(path, timeout=1, isolation_level=None)) as lock:
        try:
            lock.execute("PRAGMA journal_mode = OFF")
            lock.execute("BEGIN EXCLUSIVE")
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                raise UserError(f"{path} cannot be locked ({error}). Use a disk with file locks.") from error
            raise UserError(
                f"Another run is writing to {folder}. Wait for it to end, or give each run its own folder."
            ) from error
        yield


def _write(path: Path, text: str) -> None:
    with atomic(path) as scratch:
        scratch.write_text(text, encoding="ascii")
