"""Pointing 3D views at the site. The scene's own active camera is left alone."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy
import numpy as np
from mathutils import Euler

from ..procgen.blender.build import KIND


def areas(kind: str) -> list[Any]:
    windows = bpy.context.window_manager.windows
    return [area for window in windows for area in window.screen.areas if area.type == kind]


def redraw() -> None:
    for area in areas("VIEW_3D"):
        area.tag_redraw()


def view_of(context: Any) -> Any:
    """The 3D view that the user is in, or else the first; None if there is none."""
    if context.area and context.area.type == "VIEW_3D":
        return context.area
    return next(iter(areas("VIEW_3D")), None)


def look_through(area: Any, camera: bpy.types.Object) -> None:
    space = area.spaces.active
    space.use_local_camera, space.camera = True, camera
    view = space.region_3d
    view.view_perspective, view.view_camera_offset = "CAMERA", (0, 0)
    # At a zoom of z, the frame is (√2 + z / 50)² / 4 of the longer side. The square picture has to fit.
    width, height = max(area.width, 1), max(area.height, 1)
    view.view_camera_zoom = 50 * (2 * math.sqrt(0.8 * min(width, height) / width) - math.sqrt(2))


def look_down(area: Any, objects: list[bpy.types.Object]) -> None:
    """Shows the whole floor from above."""
    floors = [made for made in objects if made.get(KIND) == "floor"]
    corners = np.array([vertex.co for made in floors for vertex in made.data.vertices] or [(0, 0, 0)])
    space = area.spaces.active
    space.use_local_camera, view = False, space.region_3d
    view.view_perspective = "PERSP"
    view.view_rotation = Euler((math.radians(42), 0, math.radians(20))).to_quaternion()
    view.view_location = (corners.min(axis=0) + corners.max(axis=0)) / 2
    view.view_distance = max(12, float(np.linalg.norm(np.ptp(corners, axis=0))) * space.lens / 40)


@contextmanager
def cameras_followed() -> Iterator[None]:
    """A view through a generated camera goes on through its namesake in the next site."""
    spaces = [area.spaces.active for area in areas("VIEW_3D")]
    through = [
        (s, s.camera.name, s.region_3d.view_perspective) for s in spaces if s.use_local_camera and s.camera
    ]
    yield
    for space, name, perspective in through:
        space.camera = bpy.data.objects.get(name)
        space.region_3d.view_perspective = perspective if space.camera else "PERSP"
