"""The generator's renderer, and independent ways to check it."""

import itertools
import math
from functools import cache

import bpy
import numpy as np
from mathutils.bvhtree import BVHTree

from panosite.procgen.blender.engine import CyclesEngine
from panosite.procgen.labels import label, targets_of
from panosite.procgen.sampler import plan_scene


@cache
def engine():
    return CyclesEngine("draft")


def shoot(job, index, views=None, quality="draft"):
    """The passes and instances of (pose, lens) views of a scene; by default, of its first shot."""
    plan = plan_scene(job, index)
    engine().quality = quality
    engine().load(plan)
    results = []
    for pose, lens in views or [(plan.shots[0].pose, job.lens)]:
        passes = engine().render(pose, lens)
        results.append((passes, list(label(passes, targets_of(plan), pose, lens, job.settings.labels))))
    return results


def cast_rays(job, index):
    """Masks by track id for the first face, from the plan's own quads, with neither Cycles nor our lens."""
    plan, size = plan_scene(job, index), job.size
    pose = plan.shots[0].pose
    vertices, quads, owners = [], [], []
    for number, element in enumerate(plan.elements, 1):
        for shape, surface in element.pieces:
            if plan.materials[surface].clear < 0.5 and element.kind != "rig":
                moved = shape.moved(element.placement)
                quads += (moved.quads + len(vertices)).tolist()
                vertices += moved.vertices.tolist()
                owners += [number] * len(moved.quads)
    solids = BVHTree.FromPolygons(vertices, quads)
    steps = (np.arange(size) + 0.5) / size * 2 - 1
    rays = [(pose.matrix @ (x, 1, -y)) / math.hypot(x, 1, y) for y in steps for x in steps]
    hits = [solids.ray_cast(pose.position, ray) for ray in rays]
    ids = np.array([0 if face is None else owners[face] for _, _, face, _ in hits])
    masks = {}
    for number, element in enumerate(plan.elements, 1):
        if element.class_name:
            masks[number] = ids == number
        if element.aperture:
            (x0, y0, z0), (x1, y1, z1) = element.aperture
            corners = [
                (element.placement @ (x, y, z, 1))[:3]
                for y in (y0 + 0.003, y1 - 0.003)
                for x, z in itertools.product((x0, x1), (z0, z1))
            ]
            mouths = BVHTree.FromPolygons(corners, [(0, 1, 3, 2), (4, 5, 7, 6)])
            reach = [
                mouths.ray_cast(pose.position, ray, hit[3] or 1e4)[3]
                for ray, hit in zip(rays, hits, strict=True)
            ]
            masks[number] |= np.array([distance is not None for distance in reach])
    return {number: mask.reshape(size, size) for number, mask in masks.items()}


def save_model(path):
    """Writes a red cone with a ball on top, as .blend or glTF."""
    bpy.ops.wm.read_factory_settings(use_empty=True)
    engine.cache_clear()
    bpy.ops.mesh.primitive_cone_add(location=(5, 5, 1))
    bpy.context.object.data.materials.append(bpy.data.materials.new("red"))
    bpy.ops.mesh.primitive_ico_sphere_add(location=(5, 5, 2), radius=0.5)
    if path.suffix == ".blend":
        bpy.ops.wm.save_as_mainfile(filepath=str(path))
    else:
        bpy.ops.export_scene.gltf(filepath=str(path))


def data_after(job, scenes):
    """How many objects, meshes, lights, worlds, shaders and image files Blender holds after each scene."""
    counts, data = [], bpy.data
    for index in scenes:
        engine().load(plan_scene(job, index))
        files = [image for image in data.images if image.source == "FILE"]
        counts.append(
            [*map(len, (data.objects, data.meshes, data.lights, data.worlds, data.materials, files))]
        )
    return counts


def save_sky(path, colour):
    bpy.utils.expose_bundled_modules()
    from OpenImageIO import ImageBuf

    assert ImageBuf(np.full((8, 16, 3), colour, np.float32)).write(str(path))
