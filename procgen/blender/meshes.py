"""The plan's pieces as Blender meshes. The arrays of the whole site are worked out in one go."""

from collections.abc import Iterator
from dataclasses import dataclass

import bpy
import numpy as np

from ..plan import Plan
from .materials import TINT, UV, WEAR_UV, shader_for, texture_aspect

OUTSIDE_LIGHT = 0.8  # share of the horizon's radiance that things outside give back
_FILL_FROM = np.array(
    [0.25, 0.13, 0.2]
)  # Faces turned this way get more fill, so that edges show in any light.


@dataclass(frozen=True)
class _Faces:
    """Per quad: the (4, 2) texture and wear coordinates, the RGBA tint, and whether it is smooth."""

    uv: np.ndarray
    wear_uv: np.ndarray
    tint: np.ndarray
    smooth: np.ndarray


def build_meshes(plan: Plan) -> Iterator[bpy.types.Mesh]:
    """One mesh for each of the plan's elements, in their order."""
    faces = _faces(plan)
    shaders = {surface: shader_for(material) for surface, material in plan.materials.items()}
    first = 0
    for element in plan.elements:
        mesh = bpy.data.meshes.new(element.name)
        if element.pieces:
            shapes = [piece.shape for piece in element.pieces]
            starts = np.cumsum([0, *(len(shape.vertices) for shape in shapes)])
            quads = np.concatenate(
                [shape.quads + start for shape, start in zip(shapes, starts, strict=False)]
            )
            _fill(mesh, np.concatenate([shape.vertices for shape in shapes]), quads)
            used = list(dict.fromkeys(shaders[piece.surface] for piece in element.pieces))
            for shader in used:
                mesh.materials.append(shader)
            slots = [used.index(shaders[piece.surface]) for piece in element.pieces]
            own = slice(first, first := first + len(quads))
            slot = np.repeat(np.array(slots, np.int32), [len(shape.quads) for shape in shapes])
            _attribute(mesh, "material_index", "INT", "FACE", "value", slot)
            _attribute(mesh, "sharp_face", "BOOLEAN", "FACE", "value", ~faces.smooth[own])
            _attribute(mesh, UV, "FLOAT2", "CORNER", "vector", faces.uv[own])
            _attribute(mesh, WEAR_UV, "FLOAT_VECTOR", "CORNER", "vector", faces.wear_uv[own])
            _attribute(mesh, TINT, "FLOAT_COLOR", "FACE", "color", faces.tint[own])
            mesh.update(calc_edges=True)
        yield mesh


def _fill(mesh: bpy.types.Mesh, vertices: np.ndarray, quads: np.ndarray) -> None:
    mesh.vertices.add(len(vertices))
    mesh.loops.add(quads.size)
    mesh.polygons.add(len(quads))
    mesh.vertices.foreach_set("co", vertices.astype(np.float32).ravel())
    mesh.loops.foreach_set("vertex_index", quads.astype(np.int32).ravel())
    mesh.polygons.foreach_set("loop_start", np.arange(0, quads.size, 4, dtype=np.int32))


def _attribute(
    mesh: bpy.types.Mesh, name: str, kind: str, domain: str, field: str, values: np.ndarray
) -> None:
    mesh.attributes.new(name, kind, domain).data.foreach_set(field, values.ravel())


def _faces(plan: Plan) -> _Faces:
    """Textures are box-mapped in each element's own frame, shifted so that no two match."""
    pieces = [(element, piece) for element in plan.elements for piece in element.pieces]
    counts = [len(piece.shape.quads) for _, piece in pieces]
    corners = np.concatenate(
        [piece.shape.vertices[piece.shape.quads] for _, piece in pieces], dtype=np.float32
    )
    outside = OUTSIDE_LIGHT * plan.daylight.horizon[1]
    rows = {
        surface: (
            *(1 / material.tile, texture_aspect(material.texture) / material.tile),
            *(
                1 / material.wear_tile,
                texture_aspect(material.wear) / material.wear_tile,
                material.wear_amount,
            ),
            *material.tint,
            material.glow,
        )
        for surface, material in plan.materials.items()
    }
    per_piece = [
        (
            *rows[piece.surface],
            outside if element.kind == "outside" else plan.fill,
            piece.shape.smooth,
            element.placement[0, 3] + 1.7 * element.placement[1, 3] + 3.1 * element.placement[0, 1],
        )
        for element, piece in pieces
    ]
    scale, wear_scale, wear, tint, glow, fill, smooth, shift = np.split(
        np.repeat(np.array(per_piece, np.float32), counts, axis=0), [2, 4, 5, 8, 9, 10, 11], axis=1
    )
    normals = np.cross(corners[:, 2] - corners[:, 0], corners[:, 3] - corners[:, 1])
    normals /= np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-12)
    axis = np.abs(normals).argmax(axis=1)[:, None]
    flat = np.stack(
        [
            np.where(axis == 0, corners[..., 1], corners[..., 0]) + shift,
            np.where(axis == 2, corners[..., 1], corners[..., 2]),
        ],
        axis=-1,
    )
    own_light = glow + fill * (1 + (1 - smooth) * (normals @ _FILL_FROM)[:, None])
    wear_uv = np.concatenate([flat * wear_scale[:, None], np.repeat(wear[:, None], 4, axis=1)], axis=-1)
    return _Faces(
        flat * scale[:, None], wear_uv, np.hstack([tint, own_light], dtype=np.float32), smooth[:, 0] > 0
    )
