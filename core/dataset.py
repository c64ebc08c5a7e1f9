"""The one dataset format: a folder with COCO's `annotations.json`. All reading and writing of it is here."""

import json
import shutil
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from .errors import UserError
from .files import atomic, inside
from .masks import Mask
from .sphere import Pose, Projection
from .version import VERSION

ANNOTATIONS = "annotations.json"
FORMAT_VERSION = 1
MAX_ANNOTATION_BYTES = 4 << 30

Record = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Instance:
    """One object in one picture. `extra` holds further keys of its COCO annotation."""

    class_name: str
    mask: Mask
    track_id: int | None = None
    score: float | None = None
    extra: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Picture:
    """One image with its objects. `time` is in seconds; `extra` holds further keys of its COCO record."""

    file_name: str
    width: int
    height: int
    projection: Projection
    instances: tuple[Instance, ...] = ()
    sequence: str | None = None
    time: float | None = None
    scenario: str | None = None
    pose: Pose | None = None
    extra: Mapping[str, Any] = field(default_factory=dict)

    @property
    def capture(self) -> str:
        """A name shared by the near-duplicates of this picture: its scene, its video or its original."""
        return self.sequence or self.extra.get("capture") or self.file_name


@dataclass(frozen=True)
class Dataset:
    folder: Path
    classes: tuple[str, ...]
    pictures: tuple[Picture, ...]
    info: Mapping[str, Any]

    def path(self, picture: Picture) -> Path:
        return inside(self.folder, picture.file_name)


def is_dataset(path: Path) -> bool:
    return (path / ANNOTATIONS).is_file()


def read_json(path: Path) -> Any:
    """The content of an annotation file, ours or another tool's."""
    if path.stat().st_size > MAX_ANNOTATION_BYTES:
        raise UserError(f"{path} is over the limit of {MAX_ANNOTATION_BYTES >> 30} GB. Split the dataset.")
    try:
        return json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path} is not valid JSON ({error}). Export or copy it again.") from error


def read_dataset(path: Path | str) -> Dataset:
    """Open a dataset by its folder or its annotation file."""
    file = Path(path) if Path(path).is_file() else Path(path) / ANNOTATIONS
    convert = "Convert other tools' labels with `panosite import`."
    if not file.is_file():
        raise UserError(f"{path} is not a dataset: there is no {file}. {convert}")
    coco = read_json(file)
    try:
        info = coco.get("info") or {}
        if info.get("format_version", FORMAT_VERSION) > FORMAT_VERSION:
            raise UserError(
                f"{file} has format version {info['format_version']}. Upgrade panosite to read it."
            )
        names = {category["id"]: category["name"] for category in coco["categories"]}
        found = defaultdict(list)
        for annotation in coco["annotations"]:
            found[annotation["image_id"]].append(_instance(annotation, names[annotation["category_id"]]))
        pictures = tuple(_picture(image, found.pop(image["id"], [])) for image in coco["images"])
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise UserError(f"{file} is not in panosite's format ({error!r}). {convert}") from error
    if found:
        raise UserError(
            f"{file} has annotations on image {next(iter(found))}, which it does not list. Add it."
        )
    return Dataset(file.parent, tuple(dict.fromkeys(names.values())), pictures, info)


def write_dataset(
    folder: Path, classes: Sequence[str], pictures: Iterable[Picture], made_by: str, **info: Any
) -> Counter[str]:
    """Write `annotations.json` atomically, holding one picture at a time. Returns the instances per class."""
    ids = {name: number for number, name in enumerate(classes, 1)}
    header = {
        "info": {"format_version": FORMAT_VERSION, "panosite": VERSION, "made_by": made_by, **info},
        "licenses": [],
        "categories": [{"id": number, "name": name, "supercategory": ""} for name, number in ids.items()],
    }
    counts = Counter(dict.fromkeys(classes, 0))
    written = 0
    with (
        atomic(folder / ANNOTATIONS) as scratch,
        scratch.open("w", encoding="ascii") as out,
        tempfile.TemporaryFile("w+", encoding="ascii", dir=folder) as annotations,
    ):
        out.write(json.dumps(header)[:-1] + ',\n"images": [')
        for image_id, picture in enumerate(pictures, 1):
            out.write("," * (image_id > 1) + "\n" + json.dumps({"id": image_id, **_image_record(picture)}))
            for instance in picture.instances:
                written += 1
                counts[instance.class_name] += 1
                record = {"id": written, "image_id": image_id, "category_id": ids[instance.class_name]}
                record |= {"area": instance.mask.area, "bbox": instance.mask.box, "iscrowd": 0}
                annotations.write(
                    "," * (written > 1) + "\n" + json.dumps(record | _instance_record(instance))
                )
        out.write('],\n"annotations": [')
        annotations.seek(0)
        shutil.copyfileobj(annotations, out)
        out.write("]}\n")
    return counts


def picture_to_json(picture: Picture) -> str:
    """One line that holds a picture whole, for the journals from which a run resumes."""
    instances = [{"class": i.class_name, **_instance_record(i)} for i in picture.instances]
    return json.dumps([_image_record(picture), instances])


def picture_from_json(line: str | bytes) -> Picture:
    image, instances = json.loads(line)
    return _picture(image, [_instance(record, record.pop("class")) for record in instances])


_IMAGE_KEYS = ("file_name", "width", "height", "projection", "sequence", "time", "scenario")
_OWN_IMAGE_KEYS = {"id", "pose", *_IMAGE_KEYS}
_OWN_ANNOTATION_KEYS = {"id", "image_id", "category_id", "area", "bbox", "iscrowd", "segmentation"}


def _known(record: Record) -> Record:
    return {key: value for key, value in record.items() if value is not None}


def _image_record(picture: Picture) -> Record:
    record = {key: getattr(picture, key) for key in _IMAGE_KEYS}
    return _known({**record, "pose": picture.pose and asdict(picture.pose), **picture.extra})


def _instance_record(instance: Instance) -> Record:
    record = {"segmentation": instance.mask.coco(), "track_id": instance.track_id, "score": instance.score}
    return _known({**record, **instance.extra})


def _picture(image: Record, instances: list[Instance]) -> Picture:
    pose = image.get("pose")
    return Picture(
        image["file_name"],
        image["width"],
        image["height"],
        image.get("projection", "perspective"),
        tuple(instances),
        image.get("sequence"),
        image.get("time"),
        image.get("scenario"),
        pose and Pose.of(pose["position"], pose["rotation"]),
        {key: value for key, value in image.items() if key not in _OWN_IMAGE_KEYS},
    )


def _instance(annotation: Record, class_name: str) -> Instance:
    extra = {key: value for key, value in annotation.items() if key not in _OWN_ANNOTATION_KEYS}
    mask = Mask.of_coco(annotation["segmentation"])
    return Instance(class_name, mask, extra.pop("track_id", None), extra.pop("score", None), extra)
