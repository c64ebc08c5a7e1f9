"""Writing without losing anything: no overwriting, and no half-written files."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .errors import UserError

_DESKTOP_LITTER = {".DS_Store", "Thumbs.db", "desktop.ini"}


def claim_folder(folder: Path, resumable_by: str | None = None) -> None:
    """Make an output folder, refusing one that holds files, unless one is named `resumable_by`."""
    if folder.exists() and not folder.is_dir():
        raise UserError(f"{folder} is a file. Name a new or empty folder for the output.")
    if resumable_by and (folder / resumable_by).exists():
        return
    found = next((p.name for p in folder.glob("*") if p.name not in _DESKTOP_LITTER), None)
    if found:
        raise UserError(f"{folder} already holds files, such as {found}. Name a new or empty folder.")
    folder.mkdir(parents=True, exist_ok=True)


def claim_file(path: Path, overwrite: bool = False) -> None:
    """Make the folder of an output file, refusing to replace the file unless asked."""
    if path.exists() and not overwrite:
        raise UserError(f"{path} already exists. Name another file, or remove this one first.")
    path.parent.mkdir(parents=True, exist_ok=True)


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path beside `path`, with its suffix, that replaces it once the block has succeeded."""
    scratch = path.with_name(f".partial-{uuid.uuid4().hex[:12]}{path.suffix}")
    try:
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def inside(folder: Path, name: str) -> Path:
    """The path of a file that a dataset names, refusing a name that leads out of its folder."""
    relative = Path(os.path.normpath(name.replace("\\", "/")))
    if relative.anchor or relative.parts[:1] == ("..",):
        raise UserError(
            f"{folder} names '{name}', which lies outside it. Move the file in and mend the name."
        )
    return folder / relative


def cache_folder(purpose: str) -> Path:
    """Where results that can be made again are kept between runs. `PANOSITE_CACHE` moves it."""
    folder = Path(os.environ.get("PANOSITE_CACHE") or Path.home() / ".cache" / "panosite") / purpose
    folder.mkdir(parents=True, exist_ok=True)
    return folder
