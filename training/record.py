"""`run.json`: what a run was asked to do. It marks the folder as one in which only that run may go on."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from ..core.dataset import read_json
from ..core.errors import UserError
from ..core.files import atomic
from .corpus import Corpus
from .options import Options, flag

RUN = "run.json"


def describe_data(corpus: Corpus) -> dict[str, Any]:
    """The held-back images by name, and a digest of all labels, which stays the same if the data is moved."""
    digest = hashlib.sha256()
    for side in (corpus.real, corpus.synthetic, corpus.validation, corpus.test):
        for example in side:
            labels = [(instance.class_name, instance.mask.counts) for instance in example.picture.instances]
            digest.update(json.dumps([len(side), example.picture.file_name, labels]).encode())
    return {
        "digest": digest.hexdigest(),
        "validation": [example.picture.file_name for example in corpus.validation],
        "test": [example.picture.file_name for example in corpus.test],
    }


def recorded(folder: Path, options: dict[str, Any]) -> dict[str, Any] | None:
    """The record of the run in `folder`, if any, which must have been given the same options."""
    if not (folder / RUN).is_file():
        return None
    record = read_json(folder / RUN)
    if not isinstance(record, dict) or not {"options", "start", "data"} <= record.keys():
        raise UserError(f"{folder / RUN} was not written by `panosite train`. Name a new or empty folder.")
    if not any(folder.rglob("*.safetensors")):
        return None  # It failed before it saved anything, so other options lose nothing.
    earlier = asdict(Options()) | record["options"]  # An option that is newer than the run had its default.
    for name, value in options.items():
        if earlier.get(name) != value:
            raise UserError(
                f"{folder} holds a run whose {flag(name)} was {earlier.get(name)}, not {value}. "
                f"Repeat its command to go on, or name a new folder and add --start {folder} to build on it."
            )
    return record


@contextmanager
def holding(folder: Path, record: dict[str, Any]) -> Iterator[None]:
    """Write the record, and keep other commands out of the folder meanwhile."""
    try:
        held = FileLock(folder / ".lock").acquire(timeout=0)
    except Timeout as error:
        raise UserError(
            f"Another command is training into {folder}. Wait for it, or name another folder."
        ) from error
    with held:
        for litter in folder.rglob(".partial-*"):  # What a killed run was writing.
            litter.unlink()
        with atomic(folder / RUN) as scratch:
            scratch.write_text(json.dumps(record, indent=1), encoding="utf-8")
        yield
