"""Finding what the artist has changed in generated objects, by stamps taken when they were made."""

import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np

from ..procgen.blender.build import CLASS
from ..procgen.blender.materials import UV, WIRING
from .site_record import SiteRecord

OPENING = "panosite_opening"  # whether the mask includes the opening, where the artist has said
PART_OF = "panosite_part_of"  # the object that stands for an instance of several
SHAPE = "panosite_shape"  # the stamp of a generated mesh
SHADER_STAMP, SHADER_NAME = "panosite_stamp", "panosite_name"

_NAMED = 3


@dataclass(frozen=True)
class Edits:
    changed: list[bpy.types.Object]
    deleted: int

    def __bool__(self) -> bool:
        return bool(self.changed or self.deleted)

    def __str__(self) -> str:
        names = ", ".join(made.name for made in self.changed[:_NAMED])
        more = f" and {len(self.changed) - _NAMED} more" * (len(self.changed) > _NAMED)
        deleted = f"{self.deleted} object{'s' * (self.deleted > 1)} deleted"
        return "; ".join([f"{names}{more} changed"] * bool(self.changed) + [deleted] * bool(self.deleted))


def find_edits(record: SiteRecord) -> Edits:
    """An object also counts as changed if one of the artist's is its child, or has it in a modifier."""
    generated, altered = set(record.remaining), set(edited_shaders())
    leant_on = {target for own in bpy.data.objects if own not in generated for target in _targets(own)}
    changed = [
        made
        for made, as_made in zip(record.objects, record.stamps, strict=True)
        if made is not None
        and (
            stamp(made) != as_made
            or made in leant_on
            or (altered and not altered.isdisjoint(slot.material for slot in made.material_slots))
        )
    ]
    return Edits(changed, len(record.objects) - len(generated))


def stamp(made: bpy.types.Object) -> int:
    """Changes with an edit that shows in a render, and not with selection, names or viewport visibility."""
    data = made.data
    facts = [*made.location, *made.rotation_euler, *made.scale, *made.delta_location, made.rotation_mode]
    facts += [
        made.hide_render,
        len(made.modifiers),
        len(made.constraints),
        made.get(CLASS),
        made.get(OPENING),
    ]
    facts += [held is None for held in (made.parent, made.animation_data, made.get(PART_OF))]
    if made.type == "MESH":
        shaders = (slot.material for slot in made.material_slots)
        facts += [shape_stamp(data), *(shader and shader.get(SHADER_STAMP) for shader in shaders)]
        facts += [_attribute(data, UV, "vector", 2, "f"), _attribute(data, "material_index", "value", 1, "i")]
        facts += [len(data.polygons), data.shape_keys is None]
    elif made.type == "LIGHT":
        facts += [data.type, data.energy, *data.color, getattr(data, "size", 0), getattr(data, "size_y", 0)]
    elif made.type == "CAMERA":
        facts += [data.type, data.lens, data.sensor_width]
    return _digest(repr(facts).encode())


def shape_stamp(mesh: bpy.types.Mesh) -> int:
    return _attribute(mesh, "position", "vector", 3, "f")


def stamp_new_shaders(shaders: Iterable[bpy.types.Material]) -> None:
    for shader in set(shaders):
        if shader.get(SHADER_NAME) != shader.name:
            shader[SHADER_STAMP], shader[SHADER_NAME] = _shader_stamp(shader), shader.name


def edited_shaders() -> list[bpy.types.Material]:
    generated = (shader for shader in bpy.data.materials if WIRING in shader and SHADER_STAMP in shader)
    return [shader for shader in generated if shader[SHADER_STAMP] != _shader_stamp(shader)]


def release_edited_shaders() -> None:
    """They become ordinary materials, which the generator does not reuse nor the split render trust."""
    for shader in edited_shaders():
        del shader[WIRING]
        if shader.name == shader[SHADER_NAME]:  # and not a copy that the artist has made
            shader.name += " edited"


def _shader_stamp(shader: bpy.types.Material) -> int:
    tree = shader.node_tree
    images = [tree.nodes[slot].image for slot in ("texture", "wear") if slot in tree.nodes]
    facts: list[Any] = [tree.nodes.keys(), len(tree.links), [image and image.name for image in images]]
    for node in tree.nodes:
        values: Any = (
            getattr(socket, "default_value", None) for socket in node.inputs if not socket.is_linked
        )
        facts += [node.mute, *(value[:] if hasattr(value, "__len__") else value for value in values)]
    return _digest(repr(facts).encode())


def _targets(own: bpy.types.Object) -> list[Any]:
    links = [*own.modifiers, *own.constraints]
    targets = [getattr(link, name, None) for link in links for name in ("object", "target")]
    return [own.parent, own.get(PART_OF), *targets] if own.users_collection else []


def _attribute(mesh: bpy.types.Mesh, name: str, field: str, width: int, kind: str) -> int:
    attribute = mesh.attributes.get(name)
    if attribute is None:
        return 0
    values = np.empty(len(attribute.data) * width, kind)
    attribute.data.foreach_get(field, values)
    return _digest(values.tobytes()) if values.any() else 0  # Edit Mode drops a layer of zeros.


def _digest(content: bytes) -> int:
    return zlib.crc32(content) >> 1  # Blender's integers are signed.
