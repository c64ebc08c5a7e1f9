"""A plan as Blender objects. Labels are kept on the objects, so that they survive an artist's edits."""

import math
from collections.abc import Iterable

import bpy
import numpy as np
from mathutils import Matrix, Vector

from ...core.sphere import Lens, Pose
from ..plan import Daylight, Lamp, Plan
from .materials import MADE, Nodes, load_image
from .meshes import build_meshes
from .models import load_model

KIND = "panosite_kind"
CLASS = "panosite_class"
APERTURE = "panosite_aperture"  # low and high corner, in the object's frame

_TO_BLENDER_CAMERA = np.array(
    [[1, 0, 0], [0, 0, -1], [0, 1, 0]]
)  # Blender's cameras look along -z, with y up.


def replace_site(plan: Plan, scene: bpy.types.Scene) -> list[bpy.types.Object]:
    """Gives a scene the plan's objects and sky. Of earlier plans, only the procedural textures are kept."""
    if scene.render.use_persistent_data:
        # This ends Cycles' session, which keeps each shader and texture that it has met, and whose noise
        # depends on the scenes before.
        scene.render.use_persistent_data = False
        scene.render.use_persistent_data = True
    bpy.data.batch_remove([made for made in scene.objects if MADE in made])
    remove_unused(bpy.data.meshes, bpy.data.lights)
    objects = build_objects(plan, scene.collection)
    set_sky(scene, plan.daylight, plan.name)
    # Shaders go last, so that the new ones are copied from them. Each that stayed would slow `set_stage`.
    own_files = [image for image in bpy.data.images if image.source == "FILE" and not image.packed_file]
    remove_unused(bpy.data.worlds, bpy.data.materials, own_files)
    for image in bpy.data.images:
        if image.packed_file:
            _ = image.size  # Decodes it for good, where Cycles would do so again for each scene.
    return objects


def build_objects(plan: Plan, collection: bpy.types.Collection) -> list[bpy.types.Object]:
    """Adds the elements, then the lamps. An element's `pass_index` is its id."""
    objects = []
    for number, (element, mesh) in enumerate(zip(plan.elements, build_meshes(plan), strict=True), 1):
        if element.source:
            bpy.data.meshes.remove(mesh)
            mesh = load_model(element.source, element.bounds)
        made = bpy.data.objects.new(element.name, mesh)
        made.matrix_world = Matrix(element.placement.tolist())
        made.pass_index = number
        made[KIND] = element.kind
        if element.class_name:
            made[CLASS] = element.class_name
        if element.aperture:
            made[APERTURE] = [*element.aperture.low, *element.aperture.high]
        if element.kind in ("outside", "rig"):
            # Window lamps stand for the light from outside, and a helmet should not darken its own picture.
            made.visible_diffuse = made.visible_glossy = made.visible_shadow = False
        objects.append(made)
    objects += [_lamp(lamp) for lamp in plan.lamps]
    objects += [_sun(plan.daylight)] if plan.daylight.sun_strength else []
    for made in objects:
        made[MADE] = made.data[MADE] = plan.name
        collection.objects.link(made)
    return objects


def remove_unused(*stores: Iterable[bpy.types.ID]) -> None:
    """Deletes the generated data that nothing uses, from one store after another."""
    for store in stores:
        bpy.data.batch_remove(_unused([block for block in store if MADE in block]))


def _unused(blocks: list[bpy.types.ID]) -> list[bpy.types.ID]:
    if bpy.app.version >= (4, 5):
        return [block for block in blocks if block.users == 0]
    # Blender 4.2 goes on counting a removed shader as a user of its images.
    users = bpy.data.user_map(subset=blocks)
    return [block for block in blocks if not (users[block] or block.use_fake_user)]


def aim_camera(camera: bpy.types.Object, pose: Pose, lens: Lens) -> None:
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = pose.matrix @ _TO_BLENDER_CAMERA, pose.position
    camera.matrix_world = Matrix(matrix.tolist())
    data = camera.data
    data.clip_start, data.clip_end, data.sensor_fit = 0.01, 1000, "HORIZONTAL"
    if lens.projection == "equirectangular":
        data.type, data.panorama_type = "PANO", "EQUIRECTANGULAR"
    else:
        data.type, data.lens = "PERSP", data.sensor_width / 2 / math.tan(lens.fov / 2)


def camera_pose(camera: bpy.types.Object) -> Pose:
    turn = np.array(camera.matrix_world.to_3x3().normalized())
    return Pose.of(camera.matrix_world.translation, turn @ _TO_BLENDER_CAMERA.T)


def carry_rig(objects: Iterable[bpy.types.Object], pose: Pose) -> None:
    """Stands the helmet or tripod under a camera, upright whichever way the camera points."""
    right = pose.matrix[:, 0]
    for rig in (made for made in objects if made.get(KIND) == "rig"):
        rig.matrix_world = Matrix.Translation(pose.position) @ Matrix.Rotation(
            math.atan2(right[1], right[0]), 4, "Z"
        )


def _lamp(lamp: Lamp) -> bpy.types.Object:
    data = bpy.data.lights.new("lamp", "AREA")
    data.shape, (data.size, data.size_y) = "RECTANGLE", lamp.size
    data.energy, data.color = lamp.watts, lamp.colour
    return _light_object(data, lamp.position, Vector(lamp.direction))


def _sun(daylight: Daylight) -> bpy.types.Object:
    data = bpy.data.lights.new("sun", "SUN")
    data.energy, data.color, data.angle = daylight.sun_strength, (1, 0.95, 0.86), math.radians(1)
    return _light_object(data, (0, 0, 12), -Vector(daylight.sun_direction))


def _light_object(data: bpy.types.Light, position: tuple[float, ...], towards: Vector) -> bpy.types.Object:
    data.cycles.use_multiple_importance_sampling = False
    made = bpy.data.objects.new(data.name, data)
    made.matrix_world = Matrix.LocRotScale(position, towards.to_track_quat("-Z", "Y"), None)
    made.visible_camera = False
    made[KIND] = "lamp"
    return made


def set_sky(scene: bpy.types.Scene, daylight: Daylight, name: str) -> None:
    world = scene.world = bpy.data.worlds.new("sky")
    world[MADE] = name
    world.cycles.sampling_method = "NONE"
    world.cycles_visibility.diffuse = world.cycles_visibility.glossy = False
    nodes = Nodes(world)
    if daylight.hdri:
        colour, strength = (
            nodes.add("TexEnvironment", image=load_image(daylight.hdri))[0],
            daylight.horizon[1],
        )
    else:
        up = nodes.add("SeparateXYZ", nodes.add("TexCoord")["Generated"])["Z"]
        share = nodes.add("Math", up, 2.5, operation="MULTIPLY", use_clamp=True)[0]
        colour, strength = nodes.add("MixRGB", share, (*daylight.horizon, 1), (*daylight.zenith, 1))[0], 1
    nodes.add("OutputWorld", nodes.add("Background", colour, strength)[0])
