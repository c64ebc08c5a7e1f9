"""Settings as TOML presets, as plain dictionaries and as `group.name=value` words."""

import json
import os
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...core.classes import class_key
from ...core.errors import UserError, suggest
from ...core.files import atomic
from .declare import Declaration, Span
from .schema import Settings, declarations

FORMAT_VERSION = 1
MAX_PRESET_BYTES = 1 << 20

_DECLARED = {f"{group}.{name}": declaration for group, name, declaration in declarations()}


def load_settings(path: Path | str) -> Settings:
    """A preset lists only what differs from the defaults. Files that it names are relative to it."""
    path = Path(path)
    if not path.is_file():
        raise UserError(f"There is no settings file {path}. Check the path.")
    if path.stat().st_size > MAX_PRESET_BYTES:
        raise UserError(
            f"{path} is over the limit of 1 MB for a settings file. Check that it is the right file."
        )
    try:
        content = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise UserError(
            f"{path} is not valid TOML in UTF-8: {error}. Mend it, or save it as UTF-8."
        ) from error
    return settings_from_dict(content, str(path), path.parent)


def save_settings(settings: Settings, path: Path | str) -> None:
    with atomic(Path(path)) as scratch:
        scratch.write_text(settings_to_toml(settings, Path(path).parent), encoding="utf-8")


def settings_from_dict(
    content: Mapping[str, Any],
    source: str = "settings",
    folder: Path | None = None,
    base: Settings | None = None,
) -> Settings:
    """Checks every value, and lays it over `base` or the defaults. `source` is what errors blame."""
    groups = dict(content)
    version = groups.pop("format_version", FORMAT_VERSION)
    if version != FORMAT_VERSION:
        raise UserError(f"{source} has format_version {version}. Upgrade panosite to read it.")
    settings, seen = base or Settings(), set()
    for group, values in groups.items():
        for name, value in values.items() if isinstance(values, Mapping) else [(None, values)]:
            key = _known_key(group if name is None else f"{group}.{name}", source)
            if key in seen:
                raise UserError(f"{source} sets {key} twice. Remove one.")
            seen.add(key)
            owner, field = key.split(".")
            checked = _checked(value, _DECLARED[key], f"{source}: {key}", folder)
            settings = replace(settings, **{owner: replace(getattr(settings, owner), **{field: checked})})
    return settings


def settings_to_dict(settings: Settings) -> dict[str, dict[str, Any]]:
    """Every setting, in the types of JSON."""
    return {
        group: {
            name: list(value) if isinstance(value, tuple) else value for name, value in vars(values).items()
        }
        for group, values in vars(settings).items()
    }


def settings_to_toml(settings: Settings, folder: Path | None = None) -> str:
    """Every setting with its help. Files inside `folder` are named relative to it, so the two can move."""
    lines = [f"format_version = {FORMAT_VERSION}"]
    for group, values in settings_to_dict(settings).items():
        lines += ["", f"[{group}]"]
        for name, value in values.items():
            declaration = _DECLARED[f"{group}.{name}"]
            if declaration.kind == "paths" and folder:
                value = [_relative(Path(file), folder.absolute()) for file in value]
            unit = f" ({declaration.unit})" if declaration.unit else ""
            lines.append(f"{name} = {json.dumps(value, ensure_ascii=False)}  # {declaration.help}{unit}")
    return "\n".join(lines) + "\n"


def override(settings: Settings, words: Iterable[str]) -> Settings:
    """Applies words such as `doors.width=0.9`, `doors.width=[0.8,1]` or `layout.stage=shell`."""
    for word in words:
        key, equals, text = (part.strip() for part in word.partition("="))
        if not equals:
            raise UserError(f"--set {word} has no value. Write it like doors.width=0.9.")
        try:
            value = tomllib.loads(f"value = {text}")["value"]
        except ValueError:
            value = text
        settings = settings_from_dict({key: value}, "--set", Path(), settings)
    return settings


def _relative(file: Path, folder: Path) -> str:
    return (file.relative_to(folder) if file.is_relative_to(folder) else file).as_posix()


def _known_key(written: str, source: str) -> str:
    key = class_key(written)
    if key in _DECLARED:
        return key
    elsewhere = [known for known in _DECLARED if known.split(".")[1] == key.split(".")[-1]]
    hint = suggest(key, elsewhere if len(elsewhere) == 1 else _DECLARED, cutoff=0)
    raise UserError(f"{source}: there is no setting '{written}'. {hint}")


def _checked(value: Any, declaration: Declaration, where: str, folder: Path | None) -> Any:
    kind, given = declaration.kind, f"{where} is {json.dumps(value, ensure_ascii=False, default=str)}."
    many = list(value) if isinstance(value, list | tuple) else [value]
    if kind == "switch":
        if not isinstance(value, bool):
            raise UserError(f"{given} Write true or false.")
        return value
    if kind == "choice":
        if class_key(str(value)) not in declaration.choices:
            raise UserError(f"{given} {suggest(str(value), declaration.choices)}")
        return class_key(str(value))
    if kind == "paths":
        if not all(isinstance(item, str) and item for item in many):
            raise UserError(f'{given} Write a list of paths, such as ["my folder"].')
        files = [Path(item.replace("\\", "/")).expanduser() for item in many]
        return tuple(os.path.normpath(folder.absolute() / file if folder else file) for file in files)
    is_span, is_whole = kind.endswith("span"), kind.startswith("whole")
    numbers = all(isinstance(item, int | float) and not isinstance(item, bool) for item in many)
    if not numbers or len(many) not in ((1, 2) if is_span else (1,)):
        raise UserError(
            f"{given} Write a number{', or a range as [low, high]' * is_span}, without quotes or a unit."
        )
    low, high = declaration.limits
    if not all(low <= item <= high for item in many):
        raise UserError(f"{given} Choose from {low:g} to {f'{high:g} {declaration.unit}'.strip()}.")
    if is_whole and any(item % 1 for item in many):
        raise UserError(f"{given} Write whole numbers.")
    if many[0] > many[-1]:
        raise UserError(f"{given} Write the low end of the range first.")
    many = [int(item) if is_whole else float(item) for item in many]
    return Span(many[0], many[-1]) if is_span else many[0]
