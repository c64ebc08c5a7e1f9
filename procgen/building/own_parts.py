"""Where the user's own labelled parts go. A file's name or folder gives its class."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from ...core.classes import CLASSES, class_key
from ...core.errors import UserError
from ..chance import pick
from ..plan import Box, Element
from ..user_files import MODEL_SUFFIXES, find_files
from .site import Site


def class_of_file(file: str) -> str:
    """`door/oak.blend`, `door.oak.blend` and `Wall Column.glb` each name their class."""
    path = Path(file)
    for word in (path.name.partition(".")[0], path.parent.name):
        if class_key(word) in CLASSES:
            return class_key(word)
    raise UserError(
        f"{path} does not say its class. Name it like door.{path.name}, or move it to a folder 'door'."
    )


def add_own_parts(site: Site) -> None:
    """Some generated parts give way to the user's own of the same class, stretched to their size."""
    settings = site.settings.own_parts
    files: dict[str, list[str]] = {}
    for file in find_files(settings.files, MODEL_SUFFIXES, "own_parts.files"):
        files.setdefault(class_of_file(file), []).append(file)
    rng = site.dice("own parts")
    for number, element in enumerate(site.elements):
        if element.class_name in files and rng.random() < settings.share:
            source = pick(rng, files[element.class_name])
            site.elements[number] = replace(element, pieces=(), source=source, bounds=_bounds(element))


def _bounds(element: Element) -> Box:
    """The space that the generated part has cleared: its hole in the wall, or else its own extent."""
    if element.aperture:
        return element.aperture
    vertices = np.concatenate([piece.shape.vertices for piece in element.pieces])
    return Box(tuple(vertices.min(axis=0).tolist()), tuple(vertices.max(axis=0).tolist()))
