"""The user's own textures, skies and objects, which settings name as files or folders."""

from pathlib import Path

from ..core.errors import UserError

MODEL_SUFFIXES = (".blend", ".glb", ".gltf")


def find_files(paths: tuple[str, ...], suffixes: tuple[str, ...], setting: str) -> tuple[str, ...]:
    """Every file with one of the suffixes, in an order that is the same on every machine."""
    found = []
    for path in map(Path, paths):
        if not path.exists():
            raise UserError(f"{setting} names {path}, which does not exist. Mend the path.")
        inside = sorted(path.rglob("*"), key=Path.as_posix) if path.is_dir() else [path]
        named = (file for file in inside if file.suffix.lower() in suffixes and file.name[0] != ".")
        # A download such as "oak.blend.zip" unpacks into a folder that is named like a file.
        files = [str(file) for file in named if file.is_file()]
        if not files:
            raise UserError(f"{setting} names {path}, which has no {' or '.join(suffixes)} file. Add one.")
        found += files
    return tuple(found)
