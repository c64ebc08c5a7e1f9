"""The one dataset format: a folder with COCO's `annotations.json`. All reading and writing of it is here."""

import json
import math
import shutil
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, cast, get_args

from .classes import class_name
from .errors import UserError
from .files import atomic, inside
from .masks import Mask
from .sphere import Pose, Projection
from .version import VERSION

ANNOTATIONS = "annotations.json"
FORMAT_VERSION = 1
MAX_ANNOTATION_BYTES = 2 << 30
_NEAR_MISS = 0.02  # Stitchers miss 2:1 by a few pixels.
_SIDE_SPELLINGS = {"training": "train", "val": "validation", "valid": "validation", "testing": "test"}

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


def is_full_sphere(width: int, height: int) -> bool:
    """Whether a picture has the shape of a whole panorama."""
    return abs(width / height / 2 - 1) <= _NEAR_MISS


def read_json(path: Path) -> Any:
    """The content of an annotation file, ours or another tool's."""
    if path.stat().st_size > MAX_ANNOTATION_BYTES:
        raise UserError(f"{path} is over the limit of {MAX_ANNOTATION_BYTES >> 30} GB. Split the dataset.")
    try:
        return json.loads(path.read_bytes())
    except UnicodeDecodeError as error:
        raise UserError(f"{path} is not UTF-8 text ({error}). Save it as UTF-8.") from error
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path} is not valid JSON ({error}). Mend that line, or export it again.") from error
    except MemoryError as error:
        raise UserError(f"{path} does not fit in this machine's memory. Split the dataset.") from error


@contextmanager
def blamed_on(place: str, fix: str) -> Iterator[None]:
    """Turn whatever a malformed record raises into a UserError that says where it is."""
    try:
        yield
    except KeyError as error:
        raise UserError(f"{place}: {error} is missing. {fix}") from error
    except (ArithmeticError, AttributeError, IndexError, TypeError, ValueError) as error:
        raise UserError(f"{place}: {error}. {fix}") from error


def by_id(records: Iterable[Record], kind: str) -> dict[Any, Record]:
    """COCO's images or categories by their id. Raises ValueError if two share one."""
    found = {}
    for record in records:
        if found.setdefault(record["id"], record) != record:
            raise ValueError(f"two {kind} have the id {record['id']}")
    return found


def by_image(annotations: Iterable[Record], images: Mapping, categories: Mapping) -> dict[Any, list[Record]]:
    """COCO's annotations by image id. Raises ValueError if one points to nothing."""
    found = defaultdict(list)
    for annotation in annotations:
        for key, listed in (("image_id", images), ("category_id", categories)):
            if annotation[key] not in listed:
                raise ValueError(
                    f"annotation {annotation.get('id')} has the unlisted {key} {annotation[key]!r}"
                )
        found[annotation["image_id"]].append(annotation)
    return found


def read_dataset(path: Path | str) -> Dataset:
    """Open a dataset by its folder or its annotation file. Every mask is sound and has its picture's size."""
    file = Path(path) if Path(path).is_file() else Path(path) / ANNOTATIONS
    convert = "Convert other tools' labels with `panosite import`."
    if not file.is_file():
        raise UserError(f"{path} is not a dataset: there is no {file}. {convert}")
    coco = read_json(file)
    with blamed_on(f"{file} is not in panosite's format", convert):
        info = coco.get("info") or {}
        if (optional_number(info, "format_version") or 0) > FORMAT_VERSION:
            raise UserError(
                f"{file} has format version {info['format_version']}. Upgrade panosite to read it."
            )
        names = {
            key: class_name(record["name"]) for key, record in by_id(coco["categories"], "categories").items()
        }
        images = by_id(coco["images"], "images")
        found = by_image(coco["annotations"], images, names)
        pictures = []
        for key, image in images.items():
            with blamed_on(f"{file}, image {image['file_name']}", f"Mend that record. {convert}"):
                instances = [_instance(record, names[record["category_id"]]) for record in found[key]]
                pictures.append(picture_of_record(image, instances))
    return Dataset(file.parent, tuple(dict.fromkeys(names.values())), tuple(pictures), info)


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
    return picture_of_record(image, [_instance(record, record.pop("class")) for record in instances])


_IMAGE_KEYS = ("file_name", "width", "height", "projection", "sequence", "time", "scenario")
_OWN_IMAGE_KEYS = {"id", "pose", *_IMAGE_KEYS}
_OWN_ANNOTATION_KEYS = {
    "id",
    "image_id",
    "category_id",
    "area",
    "bbox",
    "iscrowd",
    "segmentation",
    "track_id",
    "score",
}


def _known(record: Record) -> Record:
    return {key: value for key, value in record.items() if value is not None}


def _image_record(picture: Picture) -> Record:
    record = {key: getattr(picture, key) for key in _IMAGE_KEYS}
    return _known({**record, "pose": picture.pose and asdict(picture.pose), **picture.extra})


def _instance_record(instance: Instance) -> Record:
    record = {"segmentation": instance.mask.coco(), "track_id": instance.track_id, "score": instance.score}
    return _known({**record, **instance.extra})


def picture_of_record(image: Record, instances: Sequence[Instance] = ()) -> Picture:
    """From a COCO image record. Raises ValueError where it contradicts itself or its masks."""
    width, height = int(image["width"]), int(image["height"])
    pose, sequence = image.get("pose"), image.get("sequence")
    if min(width, height) < 1:
        raise ValueError(f"its size is {width}×{height}")
    for mask in (instance.mask for instance in instances):
        if (mask.width, mask.height) != (width, height):
            raise ValueError(
                f"its size is {width}×{height}, but one of its masks is {mask.width}×{mask.height}"
            )
    projection = image.get("projection") or (
        "equirectangular" if is_full_sphere(width, height) else "perspective"
    )
    if projection not in get_args(Projection):
        raise ValueError(f"its projection is {projection!r}, not perspective or equirectangular")
    extra = {key: value for key, value in image.items() if key not in _OWN_IMAGE_KEYS}
    if isinstance(side := extra.get("split"), str):
        # People edit this by hand, and a side that is not recognised would be dealt afresh.
        extra["split"] = _SIDE_SPELLINGS.get(side.strip().lower(), side.strip().lower())
    return Picture(
        str(image["file_name"]),
        width,
        height,
        cast(Projection, projection),
        tuple(instances),
        None if sequence is None else str(sequence),
        optional_number(image, "time"),
        image.get("scenario"),
        pose and Pose.of(pose["position"], pose["rotation"]),
        extra,
    )


def optional_number(record: Record, key: str) -> Any:
    """A record's finite number, or None where it has none. Raises ValueError on anything else."""
    value = record.get(key)
    if value is not None and not (isinstance(value, int | float) and math.isfinite(value)):
        raise ValueError(f"{key} is {value!r}, not a number")
    return value


def _instance(annotation: Record, name: str) -> Instance:
    extra = {key: value for key, value in annotation.items() if key not in _OWN_ANNOTATION_KEYS}
    track_id, score = optional_number(annotation, "track_id"), optional_number(annotation, "score")
    return Instance(name, Mask.of_coco(annotation["segmentation"]), track_id, score, extra)
