"""Each labelled image joined to its picture: found, named, decoded and checked against its masks."""

import os
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from tqdm import tqdm

from ...core.coverage import wraps
from ...core.dataset import Picture, blamed_on, picture_of_record
from ...core.errors import UserError
from ...core.footage import Footage, Still
from ...core.images import read_header
from ...core.names import NameIndex, name_parts
from ...core.sphere import Projection
from .instances import instances_of, join_across_edge
from .labels import LabelledImage, Notes
from .source import Source

_READ_FIELDS = ("file_name", "width", "height", "projection", "instances")
_KEPT_KEYS = ("split", "capture", "frame", "coverage")
_LAYOUT_FOLDERS = ("images", "default")
_MOST_THREADS = 4  # Each holds a decoded picture.

Located = tuple[LabelledImage, Path, str]


def find_pictures(
    images: Sequence[LabelledImage], source: Source, notes: Notes
) -> tuple[list[Located], list[str]]:
    """Each image with its file and its `file_name` in the dataset, and what is wrong with the others."""
    found: dict[Path, LabelledImage] = {}
    problems = []
    for image in images:
        file = image.file or source.find_image(image.name, image.origin, image.side)
        if file is None:
            problems.append(
                f"{image.origin} labels the picture '{image.name}', which is missing or lies outside "
                "the export. Put it in, or name the folder of pictures with --images."
            )
        elif (first := found.setdefault(file, image)) is not image:
            if name_parts(first.name) != name_parts(image.name) or _outline(first) != _outline(image):
                raise UserError(
                    f"{file} is labelled twice, as '{first.name}' in {first.origin} and as '{image.name}' in "
                    f"{image.origin}. Add the picture that is missing, or import one label file by its name."
                )
            notes.add("Images listed twice with the same labels, taken once", image.name)
            found[file] = first if first.side else image
    for file in source.images:
        if file not in found:
            notes.add("Pictures that no label file lists, left out", file.name)
    file_names = _file_names([source.parts(file) for file in found])
    return list(zip(found.values(), found, file_names, strict=True)), problems


def _outline(image: LabelledImage) -> list[tuple]:
    return [(shape.class_name, shape.mask, [p.tolist() for p in shape.polygons]) for shape in image.shapes]


def _file_names(paths: list[tuple[str, ...]]) -> list[str]:
    """Paths under images/, without the folders that only the tool's layout needed, distinct on any system."""
    names, taken = [], set()
    for *folders, last in paths:
        folders = [folder for folder in folders if folder.lower() not in _LAYOUT_FOLDERS]
        name = "/".join(["images", *folders, last])
        if name_parts(name) in taken:
            name = "/".join(["images", *folders, str(len(names) + 1), last])
        taken.add(name_parts(name))
        names.append(name)
    return names


class Originals:
    """The pictures of the dataset that went to the labelling tool, which returns none of our fields."""

    def __init__(self, pictures: Sequence[Picture]) -> None:
        self._pictures = pictures
        self._index = NameIndex(picture.file_name for picture in pictures)

    def record_of(self, image: LabelledImage, file_name: str, notes: Notes) -> Picture | None:
        """What is known of an image: from the original dataset, or from a record that panosite wrote."""
        if len(places := self._index.find(file_name)) == 1:
            return self._pictures[places[0]]
        if self._pictures:
            notes.add("Images without a single match in the --like dataset", image.name)
        if not {"projection", "sequence"} & image.record.keys():
            return None
        with blamed_on(f"{image.origin}, image {image.name}", "Mend that record."):
            return picture_of_record(dict(image.record))


def read_pictures(
    located: Sequence[Located],
    originals: Originals,
    projection: Projection | None,
    names: Mapping[str, str | None],
    notes: Notes,
) -> tuple[dict[Path, Picture], list[str]]:
    """The sound pictures by their files, and what is wrong with the others."""

    def attempt(item: Located) -> tuple[Picture | str, Notes]:
        image, file, file_name = item
        own = Notes()  # Its own, so that the report's order is always the same.
        try:
            known = originals.record_of(image, file_name, own)
            return _read_picture(image, file, file_name, known, projection, names, own), own
        except UserError as error:
            return str(error), own

    pictures, problems = {}, []
    with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS)) as threads:
        attempts = tqdm(
            threads.map(attempt, located), "Checking", len(located), False, unit="image", disable=None
        )
        try:
            for (_, file, _), (outcome, own) in zip(located, attempts, strict=True):
                notes.extend(own)
                if isinstance(outcome, str):
                    problems.append(outcome)
                else:
                    pictures[file] = outcome
        finally:
            threads.shutdown(cancel_futures=True)  # Or Ctrl-C would wait for every picture.
    return pictures, problems


def _read_picture(
    image: LabelledImage,
    file: Path,
    file_name: str,
    known: Picture | None,
    projection: Projection | None,
    names: Mapping[str, str | None],
    notes: Notes,
) -> Picture:
    """Decodes the file, so that a truncated one is found now and not during training."""

    def note_strip(_: str) -> None:
        notes.add("Wide strips read as a full turn; --projection perspective undoes that", image.name)

    stills = (Still(file_name, file, known),)
    frame = Footage(file, "image", 1, stills, 1.0, projection, note_strip).read_still(0)
    header = read_header(file)
    with blamed_on(f"{file}, labelled in {image.origin.name}", "Put back the picture that was labelled."):
        instances = instances_of(image, (header.width, header.height), header.orientation, names, notes)
    if wraps(frame.lens) and "projection" not in image.record:
        whole = join_across_edge(instances)
        for _ in range(len(instances) - len(whole)):
            notes.add("Objects joined across a panorama's left and right edge", image.name)
        instances = whole
    picture = frame.picture(instances)
    extra = {key: value for key, value in (known.extra if known else {}).items() if key in _KEPT_KEYS}
    extra |= {**picture.extra, **({"split": image.side} if image.side else {})}
    if known:
        return replace(known, **{key: getattr(picture, key) for key in _READ_FIELDS}, extra=extra)
    return replace(picture, extra=extra)
