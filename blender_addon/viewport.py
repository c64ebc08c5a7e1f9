"""Pointing 3D views at the site. The scene's own active camera is left alone."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy
import numpy as np
from mathutils import Euler, Vector

from ..procgen.blender.build import KIND

_VIEW_SENSOR = 72  # mm, behind a 3D view's lens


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
    # At a zoom of z, the frame is (√2 + z / 50)² / 4 of the view's width. The square picture has to fit.
    covered = _covered(area)
    share = 0.85 * min(1 - covered, area.height / max(area.width, 1) or 1)
    view.view_perspective, view.view_camera_zoom = "CAMERA", 50 * (2 * math.sqrt(share) - math.sqrt(2))
    view.view_camera_offset = (covered / 4 / share, 0)


def look_down(area: Any, objects: list[bpy.types.Object]) -> None:
    """Shows the whole floor from above."""
    floors = [made for made in objects if made.get(KIND) == "floor"]
    corners = np.array([vertex.co for made in floors for vertex in made.data.vertices] or [(0, 0, 0)])
    space = area.spaces.active
    space.use_local_camera, view = False, space.region_3d
    view.view_perspective = "PERSP"
    view.view_rotation = Euler((math.radians(35), 0, math.radians(20))).to_quaternion()
    covered, diagonal = _covered(area), float(np.linalg.norm(np.ptp(corners, axis=0)))
    span = max(12, diagonal) * 1.4 / (1 - covered)
    aside = view.view_rotation @ Vector((span * covered / 3, 0, 0))
    view.view_location = (corners.min(axis=0) + corners.max(axis=0)) / 2 + aside
    view.view_distance = span * space.lens / _VIEW_SENSOR


def show_image(image: bpy.types.Image) -> None:
    """In the editor that has it already, or else in a new one beside the 3D view."""
    editor = next((area for area in areas("IMAGE_EDITOR") if area.spaces.active.image in (image, None)), None)
    if editor is None and (view := view_of(bpy.context)):
        before = view.id_data.areas[:]
        with _inside(view):
            bpy.ops.screen.area_split(direction="VERTICAL", factor=0.38)
        editor = next((area for area in view.id_data.areas if area not in before), None)
    if editor:
        editor.ui_type = "IMAGE_EDITOR"
        editor.spaces.active.image = image
        bpy.app.timers.register(lambda: _fit(image), first_interval=0.1)  # once the editor has its size


def _fit(image: bpy.types.Image) -> None:
    for editor in areas("IMAGE_EDITOR"):
        if editor.spaces.active.image == image:
            with _inside(editor):
                bpy.ops.image.view_all(fit_view=True)


def _inside(area: Any) -> Any:
    window = next(window for window in bpy.context.window_manager.windows if window.screen == area.id_data)
    region = next(region for region in area.regions if region.type == "WINDOW")
    return bpy.context.temp_override(window=window, area=area, region=region)


def _covered(area: Any) -> float:
    """The share of a view's width that lies under the sidebar."""
    sidebar = sum(region.width for region in area.regions if region.type == "UI")
    return min(0.5, sidebar / max(area.width, 1)) * bpy.context.preferences.system.use_region_overlap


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
