"""Telling the formats apart by what their files hold."""

from ...core.dataset import read_json
from ...core.errors import UserError
from .coco import is_coco, read_coco
from .labelme import is_labelme, read_labelme
from .labels import Export, Notes
from .source import Source
from .yolo import read_yolo


def read_export(source: Source, notes: Notes) -> Export:
    """All the labels in a source. YOLO files beside JSON labels are taken to be a conversion of them."""
    parts = []
    for file in source.files:
        if file.suffix.lower() == ".json":
            content = read_json(file)
            if isinstance(content, dict) and is_coco(content):
                parts.append(read_coco(file, content, source, notes))
            elif isinstance(content, dict) and is_labelme(content):
                parts.append(read_labelme(file, content, source, notes))
            else:
                notes.add("JSON files that are neither COCO nor LabelMe, not read", file.name)
    if not parts and (yolo := read_yolo(source, notes)):
        parts.append(yolo)
    images = tuple(image for part in parts for image in part.images)
    if not images:
        raise UserError(
            f"{source.path} holds no labelled images in COCO, YOLO segmentation or LabelMe format. "
            "Export it again as COCO: 'COCO 1.0' in CVAT, or 'COCO Segmentation' in Roboflow."
        )
    formats = " and ".join(dict.fromkeys(part.format for part in parts))
    return Export(formats, tuple(dict.fromkeys(name for part in parts for name in part.classes)), images)
