"""`panosite import`: everything is read and checked first, and only then is the dataset written."""

import hashlib
import math
import shutil
import tempfile
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ...core.dataset import Picture, read_dataset, write_dataset
from ...core.errors import UserError
from ...core.files import claim_folder
from ...core.images import copy_upright
from ...core.sphere import Projection
from ..split import Split, split_pictures, stated_sides
from .captures import infer_captures
from .class_names import read_mapping, rename_classes
from .formats import read_export
from .labels import Notes
from .pictures import Originals, find_pictures, read_pictures
from .source import Source

_PROBLEMS_SHOWN = 5
_STRETCHED = "Roboflow often stretches images square. For panoramas, give --projection equirectangular."


@dataclass(frozen=True)
class ImportReport:
    folder: Path
    format: str
    pictures: tuple[Picture, ...]
    counts: Mapping[str, int]
    split: Split
    notes: tuple[str, ...]

    def __str__(self) -> str:
        panoramas = sum(picture.projection == "equirectangular" for picture in self.pictures)
        empty = sum(not picture.instances for picture in self.pictures)
        width = max(map(len, self.counts), default=0)
        lines = [
            f"Imported {len(self.pictures)} images and {sum(self.counts.values())} instances "
            f"from {self.format} into {self.folder}.",
            *(f"  {name:{width}}  {count:6}" for name, count in self.counts.items()),
            f"Projection: {panoramas} equirectangular, {len(self.pictures) - panoramas} perspective.",
            f"Images without objects: {empty}.",
            f"Split: {self.split}",
        ]
        return "\n".join([*lines, *self.notes])


def import_labels(
    source: Path | str,
    out: Path | str,
    classes: Path | str | None = None,
    images: Path | str | None = None,
    projection: Projection | None = None,
    fps: float = 1.0,
    like: Path | str | None = None,
    boxes: bool = False,
    skip_broken: bool = False,
) -> ImportReport:
    """Convert a COCO, YOLO or LabelMe export into a dataset. The options are those of `panosite import`."""
    out = Path(out)
    if not 0 < fps < math.inf:
        raise UserError(f"--fps is {fps}. Give the frame numbers in a second of video, such as 1 or 30.")
    mapping = read_mapping(Path(classes)) if classes else {}
    originals = Originals(read_dataset(like).pictures if like else ())
    claim_folder(out)
    notes = Notes()
    with tempfile.TemporaryDirectory(prefix=".importing-", dir=out) as scratch:
        opened = Source(Path(source), Path(scratch).resolve(), Path(images) if images else None)
        with opened.naming_the_zip():
            export = read_export(opened, notes)
            shapes = [shape for image in export.images for shape in image.shapes]
            if shapes and all(shape.is_box for shape in shapes) and not boxes:
                raise UserError(
                    f"{source} holds boxes and no masks. Export it in a segmentation format, "
                    "or give --boxes to fill each box as a rectangle."
                )
            names, listed = rename_classes(export.classes, mapping, notes)
            located, unfound = find_pictures(export.images, opened, notes)
            sound, unread = read_pictures(located, originals, projection, names, notes)
            files, pictures, problems = list(sound), list(sound.values()), unfound + unread
            if problems and not (skip_broken and pictures):
                raise UserError(_summary(problems, bool(pictures)))
        pictures = infer_captures(
            pictures, list(map(_digest, files)), Path(source).resolve().stem, fps, notes
        )
        split = split_pictures(pictures)
        lines = [*_on_own_split(pictures, split), *notes.lines()]
        lines += [f"Skipped: {opened.reworded(problem)}" for problem in problems]
        pictures = [
            replace(p, extra={**p.extra, "split": s}) for p, s in zip(pictures, split.sides(), strict=True)
        ]
        if projection is None and any(".rf." in p.file_name and p.width == p.height for p in pictures):
            lines.append(_STRETCHED)
        counts = _write(out, listed, pictures, files, export.format)
    return ImportReport(out, export.format, tuple(pictures), counts, split, tuple(lines))


def _on_own_split(pictures: Sequence[Picture], split: Split) -> list[str]:
    """What became of the sides that the export states. `Split` itself tells of leaks."""
    if stated_sides(pictures):
        return [] if split.leaks else ["The export's own split does not leak."]
    if any("split" in picture.extra for picture in pictures):
        return ["The export's own split leaves nothing to train on or nothing to score, so it is not kept."]
    return []


def _summary(problems: list[str], some_are_sound: bool) -> str:
    shown = problems[:_PROBLEMS_SHOWN]
    if len(problems) > len(shown):
        shown.append(f"And {len(problems) - len(shown)} more.")
    choice = " Give --skip-broken to import the others." if some_are_sound else ""
    return "\n  ".join([f"Nothing was imported. Images with a fault: {len(problems)}.{choice}", *shown])


def _digest(file: Path) -> bytes:
    with file.open("rb") as opened:
        return hashlib.file_digest(opened, "sha256").digest()


def _write(
    out: Path, classes: Sequence[str], pictures: Sequence[Picture], files: Sequence[Path], format_name: str
) -> Counter[str]:
    try:
        for picture, file in zip(pictures, files, strict=True):
            copy_upright(file, out / picture.file_name)
        return write_dataset(out, classes, pictures, "import", source_format=format_name)
    except BaseException:
        # The folder was empty, and must be so again for the next try.
        shutil.rmtree(out / "images", ignore_errors=True)
        raise
