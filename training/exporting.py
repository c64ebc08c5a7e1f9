"""`panosite export`: a dataset in the layout that another tool opens."""

import tempfile
import zipfile
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

import yaml
from tqdm import tqdm

from ..core.dataset import ANNOTATIONS, Dataset, Picture, read_dataset, write_dataset
from ..core.errors import UserError, suggest
from ..core.files import atomic, claim_file, claim_folder
from ..core.images import copy_upright, image_size
from .outlines import outline
from .split import GAP, SIDES, split_pictures

_FOLDERS = {"train": "train", "validation": "val", "test": "test", GAP: GAP}

Subsets = dict[str, list[tuple[Picture, Path]]]
"""By the name of its folder, each subset's pictures, named within it, with their files."""


@dataclass(frozen=True)
class ExportReport:
    out: Path
    images: dict[str, int]  # by subset
    instances: int
    empty_masks: int

    def __str__(self) -> str:
        subsets = ", ".join(f"{name} {count}" for name, count in self.images.items())
        total = sum(self.images.values())
        text = f"Wrote {total} images ({subsets}) and {self.instances} instances to {self.out}."
        return text + f" Masks that cover no pixel, left out: {self.empty_masks}." * bool(self.empty_masks)


def export_dataset(dataset: Path | str, out: Path | str, format_name: str) -> ExportReport:
    """Write a folder, or a zip if `out` ends in .zip. `cvat` gives what CVAT imports as COCO 1.0."""
    if format_name not in FORMATS:
        raise UserError(f"There is no format '{format_name}'. {suggest(format_name, FORMATS)}")
    opened, out, write = read_dataset(dataset), Path(out), FORMATS[format_name]
    # A labelling tool needs no split, so it gets only one that the dataset states.
    stated = [picture.extra.get("split") for picture in opened.pictures]
    sides = stated if write is _write_cvat else split_pictures(opened.pictures).sides()
    subsets = _subsets(opened, [_FOLDERS[side] if side in (*SIDES, GAP) else "default" for side in sides])
    zipped = out.suffix.lower() == ".zip"
    claim_file(out) if zipped else claim_folder(out)
    with tempfile.TemporaryDirectory(prefix=".exporting-", dir=out.parent if zipped else out) as scratch:
        write(Path(scratch), opened.classes, subsets)
        if zipped:
            _pack(Path(scratch), out)
        else:
            for entry in list(Path(scratch).iterdir()):
                entry.rename(out / entry.name)
    written = sum(len(picture.instances) for members in subsets.values() for picture, _ in members)
    empty = sum(len(picture.instances) for picture in opened.pictures) - written
    return ExportReport(out, {name: len(members) for name, members in subsets.items()}, written, empty)


def _subsets(dataset: Dataset, folders: Sequence[str]) -> Subsets:
    subsets: Subsets = defaultdict(list)
    taken: dict[tuple[str, str], str] = {}
    for picture, folder in zip(dataset.pictures, folders, strict=True):
        file = dataset.path(picture)
        width, height = image_size(file)
        if picture.instances and (width, height) != (picture.width, picture.height):
            raise UserError(
                f"{file} is {width}×{height}, but its masks are {picture.width}×{picture.height}. "
                "Put back the image that was labelled."
            )
        name = file.relative_to(dataset.folder).as_posix().removeprefix("images/")
        # CVAT and YOLO both know a picture by its name without the suffix.
        key = folder, str(PurePosixPath(name).with_suffix("")).casefold()
        if key in taken:
            raise UserError(f"{taken[key]} and {file} differ only in suffix or case. Rename one of them.")
        taken[key] = str(file)
        instances = tuple(instance for instance in picture.instances if instance.mask.area)
        exported = replace(picture, file_name=name, width=width, height=height, instances=instances)
        subsets[folder].append((exported, file))
    return dict(subsets)


def _copy_images(members: list[tuple[Picture, Path]], folder: Path) -> None:
    for picture, file in tqdm(members, folder.name, unit="image", disable=None, leave=False):
        copy_upright(file, folder / picture.file_name)


def _write_coco(file: Path, classes: Sequence[str], members: list[tuple[Picture, Path]]) -> None:
    file.parent.mkdir(exist_ok=True)
    write_dataset(file.parent, classes, (picture for picture, _ in members), "export")
    (file.parent / ANNOTATIONS).rename(file)


def _write_cvat(out: Path, classes: Sequence[str], subsets: Subsets) -> None:
    for name, members in subsets.items():
        _copy_images(members, out / "images" / name)
        _write_coco(out / "annotations" / f"instances_{name}.json", classes, members)


def _write_roboflow(out: Path, classes: Sequence[str], subsets: Subsets) -> None:
    for name, members in subsets.items():
        folder = out / ("valid" if name == "val" else name)
        _copy_images(members, folder)
        _write_coco(folder / "_annotations.coco.json", classes, members)


def _write_yolo(out: Path, classes: Sequence[str], subsets: Subsets) -> None:
    numbers = {name: number for number, name in enumerate(classes)}
    for name, members in subsets.items():
        _copy_images(members, out / "images" / name)
        for picture, _ in members:
            file = (out / "labels" / name / picture.file_name).with_suffix(".txt")
            file.parent.mkdir(parents=True, exist_ok=True)
            with file.open("w", encoding="ascii") as written:
                for instance in picture.instances:
                    points = outline(instance.mask) / (picture.width, picture.height)
                    print(numbers[instance.class_name], *(f"{v:.6f}" for v in points.ravel()), file=written)
    # Ultralytics demands `val`, and one capture cannot give one. Without `path` it looks beside this file.
    paths = {"train": "images/train", "val": "images/train"}
    paths |= {name: f"images/{name}" for name in subsets if name != GAP}
    text = yaml.safe_dump({**paths, "names": dict(enumerate(classes))}, sort_keys=False, allow_unicode=True)
    (out / "data.yaml").write_text(text, encoding="utf-8")


def _pack(folder: Path, archive: Path) -> None:
    with atomic(archive) as scratch, zipfile.ZipFile(scratch, "w") as opened:
        for file in sorted(path for path in folder.rglob("*") if path.is_file()):
            is_text = file.suffix in (".json", ".txt", ".yaml")
            opened.write(
                file, file.relative_to(folder), zipfile.ZIP_DEFLATED if is_text else zipfile.ZIP_STORED
            )


FORMATS: dict[str, Callable[[Path, Sequence[str], Subsets], None]] = {
    "cvat": _write_cvat,
    "coco": _write_cvat,
    "yolo": _write_yolo,
    "roboflow": _write_roboflow,
}
