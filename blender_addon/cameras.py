"""The site's cameras and the artist's, and the picture that each takes."""

import math
from collections.abc import Iterable

import bpy
import numpy as np
from mathutils import Vector

from ..core.errors import UserError
from ..core.sphere import Lens, Pose
from ..procgen.blender.build import KIND, aim_camera, camera_pose
from ..procgen.blender.materials import MADE
from ..procgen.job import Job
from ..procgen.plan import Plan, Shot
from .site_record import SiteRecord

POSE = "panosite_pose"  # position and rotation in full precision, which Blender's matrices lack
TIME = "panosite_time"

_START_UP_CAMERA = Vector((7.3589, -6.9258, 4.9583))


def add_cameras(plan: Plan, job: Job, collection: bpy.types.Collection) -> list[bpy.types.Object]:
    cameras = []
    for number, shot in enumerate(plan.shots):
        camera = new_camera(f"{'frame' if job.view == 'walk' else 'view'} {number:02d}", shot.pose)
        camera[KIND], camera[MADE], camera.data[MADE] = "camera", plan.name, plan.name
        camera[POSE] = [*shot.pose.position, *shot.pose.matrix.ravel().tolist()]
        if shot.time is not None:
            camera[TIME] = shot.time
        collection.objects.link(camera)
        cameras.append(camera)
    return cameras


def new_camera(name: str, pose: Pose) -> bpy.types.Object:
    """A 90° camera, also for a panorama, which the viewport cannot show."""
    camera = bpy.data.objects.new(name, bpy.data.cameras.new(name))
    aim_camera(camera, pose, Lens.face(1))
    # Blender's frame has the shape of the user's render settings. The label view draws the true one.
    camera.data.display_size, camera.data.show_passepartout = 0.5, False
    camera.data.clip_start = 0.05
    return camera


def cameras_of(objects: Iterable[bpy.types.Object], record: SiteRecord | None) -> list[bpy.types.Object]:
    """The generated ones in their order, then the artist's by name. Blender's own counts once it is moved."""
    places = {made: place for place, made in enumerate(record.objects)} if record else {}
    found = [
        made
        for made in objects
        if made.type == "CAMERA" and (made.location - _START_UP_CAMERA).length > 0.001
    ]
    return sorted(found, key=lambda camera: (places.get(camera, math.inf), camera.name))


def shot_of(camera: bpy.types.Object, generated: bool) -> Shot:
    pose = camera_pose(camera)
    if np.linalg.det(pose.matrix) < 0.5:
        raise UserError(f"{camera.name} is mirrored or flattened by its scale. Clear the scale (Alt+S).")
    if POSE in camera:
        exact = np.reshape(camera[POSE], (4, 3))
        if np.allclose(exact, [pose.position, *pose.rotation], atol=1e-4):
            pose = Pose.of(exact[0], exact[1:])
    return Shot(pose, camera.get(TIME) if generated else None)


def lens_of(camera: bpy.types.Object, job: Job) -> Lens:
    if job.view != "faces" or camera.data.type == "PANO":
        return Lens.panorama(job.size)
    if camera.data.type != "PERSP":
        raise UserError(f"{camera.name} is not a perspective or panoramic camera. Change its lens type.")
    return Lens.face(job.size, math.radians(round(math.degrees(camera.data.angle), 3)))
