"""Labels drawn over the 3D view. It changes no object, material or shading setting."""

import math
from typing import Any

import bpy
import gpu
import numpy as np
from bpy.utils import previews
from gpu_extras.batch import batch_for_shader

from ..core.classes import class_colour, instance_colour
from ..procgen.shapes import boxes
from .instances import extent_of, parts_of, rendered_objects, triangles_of
from .site_record import SITE

OPENING_OPACITY = 0.3

_LIGHT_FROM = np.array([0.5, 0.25, 0.83])
_NEARER = 0.9995  # Labels are drawn this much closer to the eye than their surfaces.
_HANDLERS = ("depsgraph_update_post", "frame_change_post", "undo_post", "redo_post", "load_post")

_batches: dict[tuple[int, str], Any] = {}
_drawing: list[Any] = []
_swatches: list[Any] = []


def label_triangles(view_layer: Any, depsgraph: Any, by_instance: bool) -> tuple[np.ndarray, np.ndarray]:
    """(N, 3, 3) corners and (N, 4) sRGB colours: the solid parts, then their translucent openings."""
    shown = [made for made in rendered_objects(view_layer.layer_collection) if made.visible_get()]
    solids, openings = [(np.empty((0, 3, 3)), np.empty((0, 4)))], []
    for number, part in enumerate(parts_of(shown), 1):
        colour = np.array(instance_colour(number) if by_instance else class_colour(part.class_name)) / 255
        triangles = triangles_of(part, depsgraph)
        solids.append((triangles, _shaded(triangles, colour, 1)))
        if part.has_opening and (extent := extent_of(part, triangles)):
            box = boxes(*extent[1]).moved(extent[0])
            mouths = box.vertices[box.quads[2:4][:, [0, 1, 2, 0, 2, 3]]].reshape(-1, 3, 3)
            openings.append((mouths, _shaded(mouths, colour, OPENING_OPACITY)))
    corners, colours = zip(*solids, *openings, strict=True)
    return np.concatenate(corners), np.concatenate(colours)


def swatch(class_name: str) -> int:
    """The id of an icon in the class's colour, for the legend."""
    icons = _swatches[0]
    if class_name not in icons:
        pixels = np.zeros((32, 32, 4), np.float32)
        pixels[3:-3, 3:-3] = np.array([*class_colour(class_name), 255]) / 255
        icon = icons.new(class_name)
        icon.icon_size = icon.image_size = (32, 32)
        icon.icon_pixels_float = icon.image_pixels_float = pixels.ravel().tolist()
    return icons[class_name].icon_id


def start() -> None:
    _swatches.append(previews.new())
    _drawing.append(bpy.types.SpaceView3D.draw_handler_add(_draw, (), "WINDOW", "POST_VIEW"))
    for name in _HANDLERS:
        getattr(bpy.app.handlers, name).append(_forget)


def stop() -> None:
    previews.remove(_swatches.pop())
    bpy.types.SpaceView3D.draw_handler_remove(_drawing.pop(), "WINDOW")
    for name in _HANDLERS:
        getattr(bpy.app.handlers, name).remove(_forget)
    _forget()


@bpy.app.handlers.persistent
def _forget(*_: Any) -> None:
    _batches.clear()


def _shaded(triangles: np.ndarray, colour: np.ndarray, opacity: float) -> np.ndarray:
    normals = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    facing = np.abs(normals @ _LIGHT_FROM) / np.maximum(np.linalg.norm(normals, axis=1), 1e-12)
    return np.column_stack([np.outer(0.62 + 0.45 * facing, colour), np.full(len(triangles), opacity)])


def _draw() -> None:
    context = bpy.context
    mode, view = context.scene.panosite.label_view, context.region_data
    if mode == "OFF" or not context.space_data.overlay.show_overlays or context.space_data.local_view:
        return
    key = (context.view_layer.as_pointer(), mode)
    if key not in _batches:
        corners, colours = label_triangles(
            context.view_layer, context.view_layer.depsgraph, mode == "INSTANCE"
        )
        _batches[key] = _batch("TRIS", corners.reshape(-1, 3), np.repeat(colours, 3, axis=0))
    if _batches[key] is not None and context.mode == "OBJECT":
        gpu.state.depth_test_set("LESS_EQUAL")
        gpu.state.blend_set("ALPHA")
        with gpu.matrix.push_pop():
            eye = view.view_matrix.inverted()
            if view.is_perspective:
                gpu.matrix.translate(eye.translation * (1 - _NEARER))
                gpu.matrix.scale_uniform(_NEARER)
            else:
                gpu.matrix.translate(eye.col[2].xyz * 0.005)
            gpu.state.depth_mask_set(True)
            _batches[key].draw(_shader())
            gpu.state.depth_mask_set(False)
        gpu.state.blend_set("NONE")
        gpu.state.depth_test_set("NONE")
    if view.view_perspective == "CAMERA" and SITE in context.scene and context.scene.panosite.view == "faces":
        _draw_frame(context.space_data.camera)


def _draw_frame(camera: Any) -> None:
    """The square that a face shows."""
    if camera and camera.type == "CAMERA" and camera.data.type == "PERSP":
        half = math.tan(camera.data.angle / 2)
        square = [(x * half, y * half, -1, 1) for x, y in ((-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1))]
        corners = (np.array(square) @ np.array(camera.matrix_world.normalized()).T)[:, :3]
        _batch("LINE_STRIP", corners, np.tile((1, 0.6, 0.1, 1), (5, 1))).draw(_shader())


def _shader() -> Any:
    return gpu.shader.from_builtin("FLAT_COLOR")


def _batch(kind: str, corners: np.ndarray, colours: np.ndarray) -> Any:
    if not len(corners):
        return None
    content = {"pos": corners.astype(np.float32, "C"), "color": colours.astype(np.float32, "C")}
    return batch_for_shader(_shader(), kind, content)
