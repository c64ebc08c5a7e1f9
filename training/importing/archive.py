"""Unpacking a zip that nobody has vouched for."""

import shutil
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path

from ...core.errors import UserError
from ...core.files import inside

MAX_MEMBERS = 1_000_000
MAX_BYTES = 200 << 30
MAX_RATIO = 100  # Labels shrink about tenfold, and pictures hardly at all.
ANY_RATIO_BYTES = 256 << 20
_UTF8_FLAG = 0x800
_BY_HAND = "If you trust it, unpack it yourself and import the folder."


def unpack(archive: Path, folder: Path) -> None:
    """Write a zip's files, as plain files, inside `folder`. Every limit is checked before the first."""
    try:
        _check_count(archive, _declared_count(archive))
        with zipfile.ZipFile(archive) as opened:
            members = opened.infolist()
            _check(archive, members, folder)
            targets = [folder / inside(archive, _name(member)).relative_to(archive) for member in members]
            for member, target in zip(members, targets, strict=True):
                if not member.filename.endswith(("/", "\\")):
                    target.parent.mkdir(parents=True, exist_ok=True)
                    # zipfile stops at the size that a member declares, so the checked total holds.
                    with opened.open(member) as packed, target.open("wb") as written:
                        shutil.copyfileobj(packed, written)
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, NotImplementedError) as error:
        raise UserError(f"{archive} is a damaged zip ({error}). Download or copy it again.") from error


def _declared_count(archive: Path) -> int:
    """From the zip's last bytes. zipfile's public calls list every member first, which can take gigabytes."""
    with archive.open("rb") as file:
        end = zipfile._EndRecData(file)  # pyright: ignore[reportAttributeAccessIssue]
    return end[zipfile._ECD_ENTRIES_TOTAL] if end else 0  # pyright: ignore[reportAttributeAccessIssue]


def _check_count(archive: Path, count: int) -> None:
    if count > MAX_MEMBERS:
        raise UserError(f"{archive} holds more than the limit of {MAX_MEMBERS:,} files. {_BY_HAND}")


def _check(archive: Path, members: list[zipfile.ZipInfo], folder: Path) -> None:
    _check_count(archive, len(members))
    size = sum(member.file_size for member in members)
    if size > min(MAX_BYTES, max(ANY_RATIO_BYTES, MAX_RATIO * archive.stat().st_size)):
        raise UserError(
            f"{archive} would expand to {size >> 20:,} MB, over the limit of {MAX_RATIO} times its size "
            f"or {MAX_BYTES >> 30} GB. {_BY_HAND}"
        )
    if size > shutil.disk_usage(folder).free:
        raise UserError(f"{archive} needs {size >> 20:,} MB beside the output. Free some space there.")
    if any(member.flag_bits & 1 for member in members):
        raise UserError(f"{archive} has a password. {_BY_HAND}")
    # zipfile puts no bound on the memory that the other methods take.
    if any(member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in members):
        raise UserError(f"{archive} is compressed by a method other than Deflate. {_BY_HAND}")


def _name(member: zipfile.ZipInfo) -> str:
    """macOS writes names in UTF-8 without saying so."""
    if not member.flag_bits & _UTF8_FLAG:
        with suppress(UnicodeError):
            return member.filename.encode("cp437").decode("utf-8")
    return member.filename
