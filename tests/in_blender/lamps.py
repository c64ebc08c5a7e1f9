"""A closed room with one lamp, among stronger lamps that its walls shut out."""

import bpy
import numpy as np

from panosite.core.sphere import Lens, Pose, rotation
from panosite.procgen.blender import render
from panosite.procgen.blender.build import aim_camera
from panosite.procgen.blender.engine import CyclesEngine
from panosite.procgen.blender.lamps import favouring_seen_lamps

LENS = Lens.face(64)


def add_lamp(kind, energy, location):
    bpy.ops.object.light_add(type=kind, location=location)
    bpy.context.object.data.energy = energy
    return bpy.context.object


def before_during_and_after(inside, own_shader=False):
    """The brightness of the floor, straight from the lamps, with four samples a pixel."""
    scene = CyclesEngine().scene
    bpy.ops.mesh.primitive_cube_add(size=4)
    aim_camera(scene.camera, Pose.of((0, 0, -1.5), rotation(0, -np.pi / 2)), LENS)
    lamps = [add_lamp(kind, 300, (0, 0, 3)) for kind in ("AREA", "POINT", "SPOT")]
    lamps += [add_lamp("SUN", 10, (0, 0, 0)), add_lamp(inside, 1 if inside == "SUN" else 100, (0, 0, 1))]
    if own_shader:
        for lamp in lamps:
            lamp.data.use_nodes = True
            lamp.data.node_tree.nodes.new("ShaderNodeBlackbody")

    def trace():
        return render._trace(scene, LENS, 4, 0, filtered=False, denoised=False)

    before = trace()
    with favouring_seen_lamps(scene, lamps, render._geometry(before, LENS, 1), LENS):
        during = trace()
    return [layers["Combined"][..., 0] for layers in (before, during, trace())]
