"""What Blender makes of a GLB file."""

import bpy
import numpy as np


def imported(path):
    """Each object's lowest and highest corner, and its texture's width."""
    bpy.ops.wm.read_factory_settings(use_empty=True)
    bpy.ops.import_scene.gltf(filepath=str(path))
    found = {}
    for thing in bpy.data.objects:
        if thing.type == "MESH":
            points = np.array([thing.matrix_world @ vertex.co for vertex in thing.data.vertices])
            [image] = [
                node.image for node in thing.active_material.node_tree.nodes if node.type == "TEX_IMAGE"
            ]
            found[thing.name] = points.min(0), points.max(0), image.size[0]
    return found
