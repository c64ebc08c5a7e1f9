"""What an unfinished run has found so far, a line for each frame, so that it can go on where it stopped."""

import json
import shutil
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import filelock

from ..core.dataset import Picture, picture_from_json, picture_to_json, read_json
from ..core.errors import UserError
from ..core.files import atomic
from ..core.footage import PROGRESS, Frame, Note

_START_AFRESH = "or name a new folder for the output"


class Journal:
    def __init__(self, out: Path) -> None:
        self._out, self._file = out, out / PROGRESS / "frames.jsonl"
        self.length = whole_bytes = 0
        with self._file.open("a+b") as lines:
            lines.seek(0)
            for line in lines:
                if not line.endswith(b"\n") or b"\0" in line:  # A crash or a power cut tore it.
                    break
                self.length, whole_bytes = self.length + 1, whole_bytes + len(line)
            lines.truncate(whole_bytes)

    def add(self, frame: Frame, picture: Picture) -> None:
        with self._file.open("a", encoding="ascii", newline="\n") as lines:
            lines.write(f"{_fingerprint(frame)} {picture_to_json(picture)}\n")
        self.length += 1

    def pictures(self) -> Iterator[Picture]:
        return (picture for _, picture in self._entries())

    def replay(self, frames: Iterator[Frame]) -> Iterator[tuple[Frame, Picture]]:
        """Take from `frames` those that are done, making sure that they are still the same."""
        for fingerprint, picture in self._entries():
            frame = next(frames, None)
            if frame is None or _fingerprint(frame) != fingerprint:
                raise UserError(
                    f"{self._out} holds an unfinished run on other footage, from {picture.file_name} on. "
                    f"Give the same input to resume it, {_START_AFRESH}."
                )
            yield frame, picture

    def _entries(self) -> Iterator[tuple[int, Picture]]:
        with self._file.open("rb") as lines:
            for line in lines:
                fingerprint, _, record = line.partition(b" ")
                yield int(fingerprint), picture_from_json(record)


def _fingerprint(frame: Frame) -> int:
    return zlib.crc32(frame.pixels[::8, ::8].tobytes(), zlib.crc32(ascii(frame.name).encode()))


@contextmanager
def open_journal(out: Path, settings: Mapping[str, Any], note: Note) -> Iterator[Journal]:
    """The journal of a run with these settings, new or resumed. It is removed when the block succeeds."""
    folder = out / PROGRESS
    folder.mkdir(exist_ok=True)
    try:
        held = filelock.FileLock(folder / "lock").acquire(blocking=False)
    except filelock.Timeout as error:
        raise UserError(f"Another run is writing to {out}. Wait for it, {_START_AFRESH}.") from error
    with held:
        journal, file = Journal(out), folder / "settings.json"
        for name, earlier in read_json(file).items() if journal.length else ():
            if settings.get(name) != earlier:
                raise UserError(
                    f"{out} holds an unfinished run whose {name} was {earlier}, not {settings.get(name)}. "
                    f"Give the same options to resume it, {_START_AFRESH}."
                )
        with atomic(file) as scratch:
            scratch.write_text(json.dumps(settings), encoding="ascii")
        if journal.length:
            note(f"Resuming {out}, where {journal.length} frames are done.")
        try:
            yield journal
        except KeyboardInterrupt:
            note(f"{out} keeps the {journal.length} frames that are done. Give the same command to go on.")
            raise
    for torn in list(out.rglob(".partial-*")):
        torn.unlink()
    shutil.rmtree(folder)
