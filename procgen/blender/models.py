"""A user's .blend or glTF file as one mesh that fits its place."""

from collections.abc import Iterable
from pathlib import Path

import bmesh
import bpy
import numpy as np
from mathutils import Matrix

from ...core.errors import UserError
from ..plan import Box
from .materials import MADE, WIRING

TEMPLATE = "panosite_model"
PROP_SIZE = (1.5, 1.5, 2.2)  # metres that a prop may fill

_STORES = (
    "objects",
    "meshes",
    "curves",
    "cameras",
    "lights",
    "collections",
    "scenes",
    "worlds",
    "materials",
    "images",
    "node_groups",
    "libraries",
)


def load_model(file: str, bounds: Box | None) -> bpy.types.Mesh:
    """Stretched to fill `bounds` or, without them, stood on the origin and shrunk to a prop's size."""
    mesh = model_template(file).copy()
    mesh.use_fake_user = False
    corners = np.empty((len(mesh.vertices), 3), np.float32)
    mesh.vertices.foreach_get("co", corners.ravel())
    low, size = corners.min(axis=0), np.maximum(np.ptp(corners, axis=0), 1e-6)
    if bounds:
        scale, start = np.subtract(bounds.high, bounds.low) / size, np.array(bounds.low)
    else:
        scale = np.full(3, min(1, *(PROP_SIZE / size)))
        start = size * scale * (-0.5, -0.5, 0)
    mesh.transform(Matrix.LocRotScale(start - low * scale, None, scale))
    return mesh


def model_template(file: str) -> bpy.types.Mesh:
    """The file's visible meshes joined in one, read once for as long as the file stays unchanged."""
    stamp = f"{file} {Path(file).stat().st_mtime_ns}"
    known = next(
        (mesh for mesh in bpy.data.meshes if mesh.get(TEMPLATE) == stamp and mesh.use_fake_user), None
    )
    if known:
        return known
    before = {block for store in _STORES for block in getattr(bpy.data, store)}
    scene = bpy.data.scenes.new("panosite model")
    try:
        _read(file, scene)
        with bpy.context.temp_override(scene=scene, view_layer=scene.view_layers[0]):
            instances = bpy.context.evaluated_depsgraph_get().object_instances
            shown = (one for one in instances if one.object.type == "MESH" and not one.object.hide_render)
            template = join_meshes(((one.object, one.matrix_world) for one in shown), Path(file).stem)
    except (OSError, RuntimeError) as error:
        raise UserError(
            f"{file} cannot be read as a model ({str(error).strip()}). Export it again."
        ) from error
    finally:
        added = [block for store in _STORES for block in getattr(bpy.data, store) if block not in before]
        for block in added:
            block[MADE] = stamp
            block.pop(WIRING, None)  # A shader from a file has a stage switch of its own, which nothing sets.
        kept = ("MESH", "MATERIAL", "IMAGE", "NODETREE")
        bpy.data.batch_remove([block for block in added if block.id_type not in kept])
    if not template.polygons:
        raise UserError(f"{file} holds no mesh. Add one, or remove the file.")
    template[TEMPLATE], template.use_fake_user = stamp, True
    return template


def _read(file: str, scene: bpy.types.Scene) -> None:
    if file.lower().endswith(".blend"):
        with bpy.data.libraries.load(file) as (source, target):
            target.objects = source.objects
        for loaded in target.objects:
            # Drivers can hold Python, and a model is only data.
            loaded.animation_data_clear()
            scene.collection.objects.link(loaded)
    else:
        with bpy.context.temp_override(
            scene=scene, view_layer=scene.view_layers[0], collection=scene.collection
        ):
            bpy.ops.import_scene.gltf(filepath=file)


def join_meshes(placed: Iterable[tuple[bpy.types.Object, Matrix]], name: str) -> bpy.types.Mesh:
    """Evaluated objects, each under its matrix, as one new mesh with all their materials."""
    joined, whole = bpy.data.meshes.new(name), bmesh.new()
    for shown, matrix in placed:
        part = bpy.data.meshes.new_from_object(shown)
        part.transform(matrix)
        if part.uv_layers:
            part.uv_layers[0].name = "UVMap"
        first = len(whole.faces)
        whole.from_mesh(part)
        for face in list(whole.faces)[first:]:
            face.material_index += len(joined.materials)
        for material in [slot.material for slot in shown.material_slots] or [None]:
            joined.materials.append(material and material.original)
        bpy.data.meshes.remove(part)
    whole.to_mesh(joined)
    whole.free()
    return joined
