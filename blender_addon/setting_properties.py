"""Blender properties derived from the settings' declarations, and the way between them and `Settings`."""

import json
from collections.abc import Callable
from typing import Any

import bpy
import numpy as np

from ..procgen.settings.declare import Declaration
from ..procgen.settings.files import settings_from_dict, settings_to_dict
from ..procgen.settings.schema import Settings, declarations

GROUPS: dict[str, dict[str, Declaration]] = {}
for _group, _name, _declaration in declarations():
    GROUPS.setdefault(_group, {})[_name] = _declaration


def title(name: str) -> str:
    return name.replace("_", " ").capitalize()


def caption(name: str, declaration: Declaration) -> str:
    return title(name) + (f" ({declaration.unit})" if declaration.unit else "")


def read_settings(properties: Any) -> Settings:
    loaded = json.loads(properties.loaded or "{}")
    content = {
        group: {
            name: _read(getattr(properties, group), name, declaration, loaded.get(group, {}).get(name))
            for name, declaration in declared.items()
        }
        for group, declared in GROUPS.items()
    }
    return settings_from_dict(content, "The panel")


def write_settings(properties: Any, settings: Settings) -> None:
    content = settings_to_dict(settings)
    properties.loaded = json.dumps(content)
    for group, declared in GROUPS.items():
        for name, declaration in declared.items():
            _write(getattr(properties, group), name, declaration, content[group][name])


def _read(owner: Any, name: str, declaration: Declaration, loaded: Any) -> Any:
    if declaration.kind == "paths":
        return [bpy.path.abspath(entry.path) for entry in getattr(owner, name) if entry.path]
    if declaration.kind.endswith("span"):
        ends = ("value", "value") if getattr(owner, f"{name}_pinned") else ("low", "high")
        return [_as_typed(getattr(owner, f"{name}_{end}"), loaded or []) for end in ends]
    return _as_typed(getattr(owner, name), [loaded])


def _as_typed(value: Any, loaded: list[Any]) -> Any:
    """Blender keeps 0.9 as 0.899999976. Labels match `generate` only with the number that was meant."""
    if not isinstance(value, float):
        return value
    exact = (number for number in loaded if number is not None and np.float32(number) == np.float32(value))
    return next(exact, float(str(np.float32(value))))


def _write(owner: Any, name: str, declaration: Declaration, value: Any) -> None:
    if declaration.kind == "paths":
        getattr(owner, name).clear()
        for path in value:
            getattr(owner, name).add().path = path
    elif declaration.kind.endswith("span"):
        low, high = value
        span = declaration.default if low == high else value
        for end, number in zip(("low", "high", "pinned"), (*span, low == high), strict=True):
            setattr(owner, f"{name}_{end}", number)
        if low == high:
            setattr(owner, f"{name}_value", low)
    else:
        setattr(owner, name, value)


def _changed(owner: Any, context: Any) -> None:
    owner.id_data.panosite.refresh(context)


def _span_changed(name: str, moved: str) -> Callable[[Any, Any], None]:
    """One end pushes the other along, and a new pin lies inside the range."""

    def update(owner: Any, context: Any) -> None:
        low, high, value = (getattr(owner, f"{name}_{end}") for end in ("low", "high", "value"))
        if low > high:
            setattr(owner, *((f"{name}_high", low) if moved == "low" else (f"{name}_low", high)))
        elif moved == "pinned" and getattr(owner, f"{name}_pinned") and not low <= value <= high:
            setattr(owner, f"{name}_value", type(value)((low + high) / 2))
        else:
            _changed(owner, context)

    return update


def _number(declaration: Declaration, default: float, **options: Any) -> Any:
    low, high = declaration.limits
    options["description"] = f"{declaration.help}.\nFrom {low:g} to {high:g} {declaration.unit}".strip()
    if declaration.kind.startswith("whole"):
        return bpy.props.IntProperty(default=int(default), min=int(low), max=int(high), **options)
    step = 1 if high <= 3 else 5 if high <= 15 else 50 if high <= 1000 else 5000  # in hundredths
    subtype = "FACTOR" if (low, high) == (0, 1) else "NONE"
    return bpy.props.FloatProperty(
        default=default, min=low, max=high, step=step, precision=2 * (high < 1000), subtype=subtype, **options
    )


def _properties(name: str, declaration: Declaration) -> dict[str, Any]:
    kind, default = declaration.kind, declaration.default
    named = {"name": caption(name, declaration), "options": set()}  # A site is not animated.
    plain = {**named, "description": declaration.help, "default": default, "update": _changed}
    if kind == "paths":
        return {name: bpy.props.CollectionProperty(type=PathEntry, description=declaration.help, **named)}
    if kind == "switch":
        return {name: bpy.props.BoolProperty(**plain)}
    if kind == "choice":
        items = [(choice, title(choice), "") for choice in declaration.choices]
        return {name: bpy.props.EnumProperty(items=items, **plain)}
    if not kind.endswith("span"):
        return {name: _number(declaration, default, update=_changed, **named)}
    ends = {"low": default.low, "high": default.high, "value": round(sum(default) / 2, 6)}
    return {
        f"{name}_{end}": _number(declaration, number, update=_span_changed(name, end), **named)
        for end, number in ends.items()
    } | {
        f"{name}_pinned": bpy.props.BoolProperty(
            name="Pin",
            description="Use one value in every scene, in place of a range to draw from",
            update=_span_changed(name, "pinned"),
            options=set(),
        )
    }


class PathEntry(bpy.types.PropertyGroup):
    __annotations__ = {"path": bpy.props.StringProperty(name="Path", update=_changed)}


def _property_group(name: str, annotations: dict[str, Any]) -> type:
    return type(f"Panosite_{name}", (bpy.types.PropertyGroup,), {"__annotations__": annotations})


_BY_GROUP = {
    group: _property_group(
        group, {key: made for setting in declared.items() for key, made in _properties(*setting).items()}
    )
    for group, declared in GROUPS.items()
}
SettingProperties = _property_group(
    "settings",
    {group: bpy.props.PointerProperty(type=made) for group, made in _BY_GROUP.items()}
    | {"loaded": bpy.props.StringProperty(description="The last preset, with its numbers in full")},
)
CLASSES = (PathEntry, *_BY_GROUP.values(), SettingProperties)
