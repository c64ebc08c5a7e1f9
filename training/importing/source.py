"""The files of an export, and finding the picture that a label file means."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import unquote

from ...core.dataset import ANNOTATIONS, is_dataset, read_json
from ...core.errors import UserError
from ...core.images import IMAGE_SUFFIXES, list_files, list_images
from ...core.names import NameIndex, name_parts
from ..split import GAP
from .archive import unpack

UPLOAD_PREFIX = re.compile(r"^[0-9a-f]{8}(?:-|__)(?<!\d{8}-)")
"""What Label Studio puts before the name of an uploaded file. Eight digits are more likely a date."""

_SIDE = re.compile(r"(?:.*[_. -])?(train|training|val|valid|validation|test|testing)(?:\d{4})?|(gap)", re.I)
_SIDES = {"tr": "train", "va": "validation", "te": "test", "ga": GAP}


def side_of(names: Iterable[str]) -> str | None:
    """The side of a split that the last of these folder or file names to state one states."""
    matches = [match for name in names if (match := _SIDE.fullmatch(name))]
    return _SIDES[(matches[-1][1] or matches[-1][2])[:2].lower()] if matches else None


class Source:
    """A folder, a zip (unpacked into `scratch`) or one annotation file, with the pictures around it."""

    def __init__(self, path: Path, scratch: Path, image_folder: Path | None = None) -> None:
        if not path.exists():
            raise UserError(f"{path} does not exist. Name the folder or zip that the labelling tool wrote.")
        if image_folder and not image_folder.is_dir():
            raise UserError(f"{image_folder} is not a folder. Give --images the folder of the pictures.")
        self.path, self.scratch, self.has_image_folder = path, scratch, image_folder is not None
        self._unpacked = scratch / "zip" if path.is_file() and path.suffix.lower() == ".zip" else None
        if self._unpacked:
            self._unpacked.mkdir()
            unpack(path, self._unpacked)
            self.root = self._unpacked
        else:
            self.root = _root_of(path.resolve())
        files = list_files(self.root, skip=self._is_not_ours_to_read)
        self.files = [path.resolve()] if path.is_file() and path.suffix.lower() == ".json" else files
        self._image_root = image_folder.resolve() if image_folder else self.root
        listed = list_images(self._image_root) if image_folder else files
        pictures = (file for file in listed if file.suffix.lower() in IMAGE_SUFFIXES)
        self.images = [
            f for f in pictures if not f.is_symlink() or f.resolve().is_relative_to(self._image_root)
        ]
        self._index = NameIndex("/".join(self.parts(file)) for file in self.images)

    def parts(self, file: Path) -> tuple[str, ...]:
        """A file's path within the export, or within the folder of pictures."""
        roots = (self._image_root, self.root, self.scratch)
        return file.relative_to(next(root for root in roots if file.is_relative_to(root))).parts

    def reworded(self, message: object) -> str:
        """A message that names the zip in place of the folder that it was unpacked into."""
        return str(message).replace(str(self._unpacked), str(self.path)) if self._unpacked else str(message)

    @contextmanager
    def naming_the_zip(self) -> Iterator[None]:
        try:
            yield
        except UserError as error:
            raise UserError(self.reworded(error)) from error

    def find_image(self, name: str, origin: Path, side: str | None) -> Path | None:
        """The picture that the label file `origin` calls `name`. It never lies outside the export."""
        last = re.split(r"[\\/]", name)[-1]
        # Tools write paths of their own machine or web server, so only the end of a name can be trusted.
        folder = "/".join(self.parts(origin)[:-1])
        for spelling in (name, unquote(name).split("?d=")[-1], UPLOAD_PREFIX.sub("", last)):
            found = [self.images[k] for k in self._index.find(f"{folder}/{spelling}")]
            # Two sides often number their pictures alike, so another side's picture is no stand-in.
            stated = (None, side, side_of(name_parts(name)[:-1]))
            found = [f for f in found if not side or side_of(self.parts(f)[:-1]) in stated]
            if found:
                return self._nearest(found, name, origin, side)
        return None

    def _nearest(self, found: list[Path], name: str, origin: Path, side: str | None) -> Path:
        subset = origin.stem.partition("_")[2]  # CVAT: annotations/instances_SUBSET.json, images/SUBSET/

        def rank(file: Path) -> tuple[int, bool, bool, bool]:
            folders = self.parts(file)[:-1]
            shared = len(os.path.commonprefix([file.parts, origin.parts]))  # noqa: RUF071
            return shared, subset in folders, side_of(folders) == side, name.endswith(file.name)

        best, *others = sorted(found, key=rank, reverse=True)
        if others and rank(others[0]) == rank(best):
            raise UserError(
                f"{origin} names '{name}', which could be {best} or {others[0]}. Remove one of them."
            )
        return best

    def _is_not_ours_to_read(self, folder: Path) -> bool:
        """An archiver's litter, or an earlier import that was written inside the export."""
        if self._unpacked or not is_dataset(folder):
            return folder.name == "__MACOSX"
        content = read_json(folder / ANNOTATIONS)
        info = content.get("info") if isinstance(content, dict) else None
        return isinstance(info, dict) and info.get("made_by") == "import"


def _root_of(path: Path) -> Path:
    if path.is_dir():
        return path
    if path.suffix.lower() not in (".json", ".yaml", ".yml"):
        raise UserError(f"{path} is not a folder, a zip, a JSON file or a data.yaml. Unpack it first.")
    return path.parent.parent if path.parent.name.lower() == "annotations" else path.parent
