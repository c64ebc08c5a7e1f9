"""Saving one of the artist's instances as a file that batches place among the generated parts."""

from pathlib import Path

import bpy
import numpy as np
from mathutils import Matrix

from ..core.classes import class_key
from ..core.errors import UserError
from ..core.files import atomic
from ..procgen.blender.models import join_meshes
from ..procgen.shapes import placement
from .instances import Part, extent_of, heading_of, solids_of, triangles_of


def part_file(chosen: Path, class_name: str) -> Path:
    """The generator reads the class from the start of the name."""
    stem = chosen.name.removesuffix(".blend")
    named = class_key(stem.partition(".")[0]) == class_name
    return chosen.with_name(f"{stem}.blend" if named else f"{class_name}.{stem}.blend")


def save_part(part: Part, depsgraph: bpy.types.Depsgraph, file: Path) -> None:
    """As one upright mesh, turned so that x runs along the wall wherever the artist has stood it."""
    triangles = triangles_of(part, depsgraph)
    extent = extent_of(part, triangles)
    if extent is None or not len(triangles):
        raise UserError(f"{part.objects[0].name} has no faces. Select a part that has some.")
    to_part = np.linalg.inv(placement(*extent[0][:3, 3], turn=heading_of(extent[0])))
    placed = ((solid, Matrix((to_part @ matrix).tolist())) for solid, matrix in solids_of(part, depsgraph))
    mesh = join_meshes(placed, file.stem)
    saved = bpy.data.objects.new(file.stem, mesh)
    try:
        with atomic(file) as scratch:
            bpy.data.libraries.write(str(scratch), {saved}, path_remap="ABSOLUTE", compress=True)
    finally:
        bpy.data.batch_remove([saved, mesh])
