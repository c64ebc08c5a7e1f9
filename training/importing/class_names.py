"""An export's class names, matched to ours and put through the user's mapping file."""

import tomllib
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from pathlib import Path

from ...core.classes import CLASSES, class_key
from ...core.dataset import blamed_on, read_json
from ...core.errors import UserError
from .labels import Notes, read_text

_FORM = 'Write one line for each class: "Pillar" = "column" renames it, and "person" = "" drops it.'


def read_mapping(file: Path) -> dict[str, str | None]:
    """The new name, or None to drop the class, by the `class_key` of the old one."""
    with blamed_on(str(file), _FORM):
        content = read_json(file) if file.suffix.lower() == ".json" else tomllib.loads(read_text(file))
        if not content:
            raise ValueError("it names no class")
        mapping = {}
        for old, new in content.items():
            if not isinstance(new, str | None):
                raise ValueError(f"the new name of '{old}' is not text in quotes")
            target = (new or "").strip() or None
            if mapping.setdefault(class_key(old), target) != target:
                raise ValueError(f"'{old}' is given two new names")
    return mapping


def rename_classes(
    names: Sequence[str], mapping: Mapping[str, str | None], notes: Notes
) -> tuple[dict[str, str | None], tuple[str, ...]]:
    """The dataset's name for each of an export's names (None drops it), and the dataset's classes."""
    keys = {class_key(name) for name in names}
    for key in sorted(mapping.keys() - keys):
        if meant := get_close_matches(key, keys - mapping.keys(), n=1, cutoff=0.8):
            raise UserError(
                f"The mapping file names '{key}', but the export has '{meant[0]}'. Mend that line."
            )
        notes.add("Classes in the mapping file that the export lacks", key)
    spellings = {name: name for name in CLASSES}
    renamed: dict[str, str | None] = {}
    for name in names:
        target = mapping.get(class_key(name), name)
        renamed[name] = new = (
            None if target is None else spellings.setdefault(class_key(target), target.strip())
        )
        if new is not None and new != name:
            notes.add("Classes renamed", f"'{name}' to '{new}'")
    others = tuple(spellings.values())[len(CLASSES) :]
    for name in others:
        if near := get_close_matches(class_key(name), CLASSES, n=1, cutoff=0.8):
            notes.add(
                "Classes kept apart from a similar one; --classes joins them", f"'{name}' and '{near[0]}'"
            )
    return renamed, (*CLASSES, *others) if set(renamed.values()) & set(CLASSES) else others
