"""YOLO segmentation: a text file of polygons for each picture, and the class names in `data.yaml`."""

from pathlib import Path

import yaml

from ...core.classes import class_name
from ...core.dataset import blamed_on
from ...core.errors import UserError
from ...core.names import name_parts
from .labels import MEND, Export, LabelledImage, Notes, Shape, points_of, read_text, rectangle
from .source import Source, side_of

_NAME_LISTS = ("classes.txt", "obj.names")


def read_yolo(source: Source, notes: Notes) -> Export | None:
    """None if the source holds no YOLO labels."""
    texts = [
        file
        for file in source.files
        if file.suffix.lower() == ".txt" and file.name.lower() not in _NAME_LISTS
    ]
    keys = {_pairing(source.parts(picture)): picture for picture in source.images}
    files = [
        f
        for f in texts
        if "labels" in name_parts("/".join(source.parts(f))) or _pairing(source.parts(f)) in keys
    ]
    if not files:
        return None
    names = _class_names(source)
    listed = _listed_sides([file for file in texts if side_of([file.stem])], set(files))
    by_stem = {}
    for key, picture in keys.items():
        by_stem[key[-1]] = None if key[-1] in by_stem else picture
    images = []
    for file in files:
        key = _pairing(source.parts(file))
        # A folder given with --images need not be laid out as the labels are.
        picture = keys.get(key) or (by_stem.get(key[-1]) if source.has_image_folder else None)
        side = side_of(source.parts(file)[:-1]) or listed.get(key[-1])
        name = picture.name if picture else f"{file.stem}.*"
        images.append(LabelledImage(file, name, _shapes(file, names), None, side, True, picture))
    labelled = {image.file for image in images}
    folders = {picture.parent for picture in labelled if picture}
    for key, picture in keys.items():
        if picture not in labelled and picture.parent in folders and not source.has_image_folder:
            notes.add("Pictures without a label file, which YOLO takes to be empty", picture.name)
            side = side_of(source.parts(picture)[:-1]) or listed.get(key[-1])
            images.append(LabelledImage(picture, picture.name, (), None, side, True, picture))
    return Export("YOLO", tuple(names.values()), tuple(images))


def _pairing(parts: tuple[str, ...]) -> tuple[str, ...]:
    """What a picture's path and its label file's path have in common."""
    *folders, stem = name_parts("/".join([*parts[:-1], Path(parts[-1]).stem]))
    return *(folder for folder in folders if folder not in ("images", "labels")), stem


def _class_names(source: Source) -> dict[int, str]:
    """Paths in data.yaml are those of the machine that wrote it, so only its names are read."""
    found = {}
    for file in source.files:
        if file.suffix.lower() in (".yaml", ".yml") and (names := _yaml_names(file)):
            found[file] = names
    for file in () if found else source.files:
        if file.name.lower() in _NAME_LISTS and (names := _listed_names(file)):
            found[file] = names
    if not found:
        raise UserError(
            f"{source.path} holds YOLO labels but no class names. Add its data.yaml, with `names`."
        )
    first = next(iter(found))
    if other := next((file for file in found if found[file] != found[first]), None):
        raise UserError(f"{first} and {other} list different classes. Import one export at a time.")
    return found[first]


def _listed_names(file: Path) -> dict[int, str]:
    with blamed_on(str(file), "Write one name on each line."):
        return dict(enumerate(class_name(line) for line in read_text(file).splitlines() if line.strip()))


def _yaml_names(file: Path) -> dict[int, str]:
    try:
        # This loader builds only text, lists and mappings, and leaves a class called "no" as it is.
        content = yaml.load(read_text(file), yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        raise UserError(f"{file} is not valid YAML ({' '.join(str(error).split())}). Mend it.") from error
    names = (
        {key.lower(): value for key, value in content.items()}.get("names")
        if isinstance(content, dict)
        else None
    )
    with blamed_on(str(file), "Write it as `names: [door, column]`."):
        if isinstance(names, str):
            raise ValueError("`names` is not a list")
        pairs = names.items() if isinstance(names, dict) else enumerate(names or ())
        return {int(number): class_name(name) for number, name in pairs}


def _listed_sides(lists: list[Path], label_files: set[Path]) -> dict[str, str | None]:
    """The sides that lists of pictures, such as train.txt, give to the stems that they name."""
    return {
        Path(parts[-1]).stem: side_of([file.stem])
        for file in lists
        if file not in label_files
        for line in read_text(file).splitlines()
        if (parts := name_parts(line.strip()))
    }


def _shapes(file: Path, names: dict[int, str]) -> tuple[Shape, ...]:
    shapes = []
    for number, line in enumerate(read_text(file).splitlines(), 1):
        if line.strip():
            with blamed_on(f"{file}, line {number}", MEND):
                shapes.append(_shape([float(word) for word in line.split()], names))
    return tuple(shapes)


def _shape(numbers: list[float], names: dict[int, str]) -> Shape:
    index, *values = numbers
    if index not in names:
        raise ValueError(f"class {index:g} is not among the {len(names)} names")
    if len(values) < 4 or not all(-0.5 <= value <= 1.5 for value in values):
        raise ValueError("a line must be a class number, then x and y coordinates from 0 to 1")
    name, score = names[int(index)], values.pop() if len(values) % 2 else None
    if len(values) > 4:
        return Shape(name, (points_of(values),), score=score)
    x, y, width, height = values
    return Shape(name, (rectangle(x - width / 2, y - height / 2, width, height),), is_box=True, score=score)
