"""What makes two runs the same run, so that their scenes may share a dataset."""

import hashlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from ..core.dataset import read_json
from ..core.version import VERSION
from .job import Job
from .settings.files import settings_to_dict
from .settings.schema import declarations
from .user_files import MODEL_SUFFIXES, find_files

Identity = dict[str, Any]

_IMAGES = (".jpg", ".jpeg", ".png", ".webp", ".tif", ".tiff", ".bmp", ".tga", ".hdr", ".exr")


def identity_of(job: Job, engine: str = "cycles") -> Identity:
    """Plain data that is equal for equal runs on any machine: users' files count by content, not by place."""
    settings = settings_to_dict(job.settings)
    for group, name in path_settings():
        settings[group][name] = [_fingerprint(Path(entry)) for entry in settings[group][name]]
    identity = {**vars(job), "engine": engine, "panosite": VERSION, "settings": settings}
    return json.loads(json.dumps(identity))


def disagreement(there: Identity, here: Identity) -> str:
    """Every value that differs, as in "seed is 1 there and 2 here". Empty for the same run."""
    first, second = _flat(there), _flat(here)
    return "; ".join(
        f"{key} is {_shown(first.get(key))} there and {_shown(second.get(key))} here"
        for key in first | second
        if first.get(key) != second.get(key)
    )


def path_settings() -> list[tuple[str, str]]:
    """The group and name of each setting that lists users' files."""
    return [(group, name) for group, name, declaration in declarations() if declaration.kind == "paths"]


def asset_files(entry: Path) -> Iterator[Path]:
    """The files that a scene may read when a setting names this file or folder."""
    for path in map(Path, find_files((str(entry),), _IMAGES + MODEL_SUFFIXES, "A setting")):
        yield path
        if path.suffix.lower() == ".gltf":
            yield from _gltf_parts(path)


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _gltf_parts(path: Path) -> list[Path]:
    model = read_json(path)
    uris = [part.get("uri", "") for part in (*model.get("buffers", ()), *model.get("images", ()))]
    parts = [path.parent / unquote(uri) for uri in uris if not uri.startswith("data:")]
    return [part for part in parts if part.suffix.lower() in (".bin", *_IMAGES) and part.is_file()]


def _fingerprint(entry: Path) -> str:
    content = hashlib.sha256("".join(map(file_digest, asset_files(entry))).encode())
    return f"{entry.name}#{content.hexdigest()[:12]}"


def _flat(identity: Identity) -> dict[str, Any]:
    flat = {key: value for key, value in identity.items() if key != "settings"}
    for group, values in identity["settings"].items():
        flat |= {f"{group}.{name}": value for name, value in values.items()}
    return flat


def _shown(value: Any) -> str:
    return "not set" if value is None else json.dumps(value, ensure_ascii=False)
