"""COCO as CVAT, Roboflow and Label Studio write it."""

from pathlib import Path

from ...core.classes import class_name
from ...core.dataset import Record, blamed_on, by_id, by_image, optional_number
from ...core.masks import Mask
from .labels import MEND, Export, LabelledImage, Notes, Shape, points_of, rectangle
from .source import Source, side_of


def is_coco(content: Record) -> bool:
    return "images" in content and ("annotations" in content or "categories" in content)


def read_coco(file: Path, content: Record, source: Source, notes: Notes) -> Export:
    side = side_of([*source.parts(file)[:-1], file.stem])
    with blamed_on(str(file), MEND):
        categories, images = by_id(content["categories"], "categories"), by_id(content["images"], "images")
        annotations = content.get("annotations") or []
        found = by_image(annotations, images, categories)
        used = {annotation["category_id"] for annotation in annotations}
        names = {}
        for key, category in categories.items():
            if key in used or not _is_parent(category, categories):
                names[key] = class_name(category["name"])
            else:
                notes.add("Unused parent categories, left out", category["name"])
        labelled = []
        for key, image in images.items():
            with blamed_on(f"{file}, image {image['file_name']}", MEND):
                shapes = tuple(_shape(record, names[record["category_id"]]) for record in found[key])
                # Label Studio knows no size for an image that has no labels.
                size = (int(image["width"]), int(image["height"])) if image.get("width") else None
                labelled.append(
                    LabelledImage(file, str(image["file_name"]), shapes, size, side, record=image)
                )
    return Export("COCO", tuple(names.values()), tuple(labelled))


def _is_parent(category: Record, categories: dict[object, Record]) -> bool:
    """Roboflow lists the project as a category above the others, at times with the name of a real class."""
    children = (other for other in categories.values() if other is not category)
    own = category.get("supercategory") == category["name"]
    return not own and any(child.get("supercategory") == category["name"] for child in children)


def _shape(annotation: Record, name: str) -> Shape:
    """`iscrowd` is not read: CVAT sets it on every mask made with the brush."""
    attributes = annotation.get("attributes")
    attributes = attributes if isinstance(attributes, dict) else {}
    track = annotation.get("track_id", attributes.get("track_id"))
    known = {
        "track_id": None if track in (None, "", -1) else int(track),
        "score": optional_number(annotation, "score"),
    }
    outline = annotation.get("segmentation")
    if isinstance(outline, dict):
        return Shape(name, mask=Mask.of_coco(outline), **known)
    if outline and any(outline):
        pieces = outline if isinstance(outline[0], list) else [outline]
        return Shape(name, tuple(points_of(piece) for piece in pieces), **known)
    if not annotation.get("bbox"):
        return Shape(name, **known)
    left, top, width, height = map(float, annotation["bbox"])
    corners = rectangle(left, top, width, height, float(attributes.get("rotation", 0)))
    return Shape(name, (corners,), is_box=True, **known)
