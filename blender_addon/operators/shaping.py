"""Building the site and looking at it."""

import math
from typing import Any

import bpy
from bpy.props import EnumProperty, IntProperty, StringProperty

from ...core.errors import UserError
from ...core.sphere import Pose, rotation
from ...procgen.blender.build import camera_pose
from .. import site
from ..cameras import cameras_of, new_camera
from ..edits import find_edits
from ..reports import Reporting, Tell
from ..site_record import SiteRecord
from ..state import paused
from ..viewport import look_down, look_through, view_of

EYE_HEIGHT = 1.6  # metres

_EDITS = [
    ("ASK", "Ask", "Change nothing if generated objects have been edited"),
    ("KEEP", "Keep", "The changed objects become your own, and stay"),
    ("DISCARD", "Discard", "The changed objects go with the rest of the site"),
]


class _Replacing(Reporting):
    """Asks before it discards edits to generated objects."""

    bl_options = {"UNDO"}
    __annotations__ = {"edits": EnumProperty(name="Edits", items=_EDITS, options={"SKIP_SAVE"})}

    @classmethod
    def poll(cls, context: Any) -> bool:
        cls.poll_message_set("Go back to Object Mode first")
        return context.mode == "OBJECT"

    def ask(self, context: Any) -> set[str] | None:
        self.found = self._unconfirmed(context)
        if not self.found:
            return None
        self.edits = "DISCARD"
        return context.window_manager.invoke_props_dialog(
            self, width=420, title="You have edited the generated site", confirm_text=self.bl_label
        )

    def draw(self, context: Any) -> None:
        self.layout.label(text=self.found, icon="ERROR")
        row = self.layout.row(align=True)
        row.prop_enum(self, "edits", "DISCARD", text="Discard the Edits")
        row.prop_enum(self, "edits", "KEEP", text="Keep Changed Objects as Mine")
        self.layout.label(text="Objects that you added stay either way.")

    def keeps_edits(self, context: Any) -> bool:
        if found := self._unconfirmed(context):
            raise UserError(f"This would discard edits ({found}). Pass edits='DISCARD' or edits='KEEP'.")
        return self.edits == "KEEP"

    def _unconfirmed(self, context: Any) -> str:
        record = SiteRecord.of(context.scene)
        return str(find_edits(record)) if record and self.edits == "ASK" else ""


class Build(_Replacing):
    """Build the site that the settings describe. Objects that you added stay as they are"""

    bl_idname, bl_label = "panosite.build", "Build Site"
    __annotations__ = {"step": IntProperty(description="Scenes to go on by", options={"SKIP_SAVE", "HIDDEN"})}

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        return {-1: "Build the previous scene", 1: "Build the next scene"}.get(properties.step, "")

    def run(self, context: Any) -> None:
        state, keep = context.scene.panosite, self.keeps_edits(context)
        first = SiteRecord.of(context.scene) is None
        with paused():
            state.index += self.step
        state.stale = True
        state.build(keep)
        record, area = SiteRecord.of(context.scene), view_of(context)
        if (
            record
            and area
            and (first or (self.step and area.spaces[0].region_3d.view_perspective != "CAMERA"))
        ):
            look_down(area, record.remaining)


class Remove(_Replacing):
    """Remove the generated site. Objects that you added stay as they are"""

    bl_idname, bl_label = "panosite.remove", "Remove Site"

    def run(self, context: Any) -> None:
        site.remove(context.scene, self.keeps_edits(context))
        context.scene.panosite.stale, context.scene.panosite.problem = False, ""


class Overview(Reporting):
    """Hide the ceiling and look down on the whole floor"""

    bl_idname, bl_label = "panosite.overview", "Overview"

    def run(self, context: Any) -> None:
        context.scene.panosite.hide_ceiling = True
        look_down(_view(context), list(context.scene.objects))


class LookThrough(Reporting):
    """Look through this camera, and use it for test renders"""

    bl_idname, bl_label = "panosite.look_through", "Look Through Camera"
    __annotations__ = {
        "camera": StringProperty(options={"SKIP_SAVE"}),
        "step": IntProperty(description="Without a name: cameras to go on by", options={"SKIP_SAVE"}),
    }

    def run(self, context: Any) -> None:
        scene, state = context.scene, context.scene.panosite
        names = [camera.name for camera in cameras_of(scene.objects, SiteRecord.of(scene))]
        if not names or self.camera not in ("", *names):
            raise UserError("There is no such camera. Build a site, or add a camera.")
        place = names.index(state.camera) + self.step if state.camera in names else 0
        state.camera, state.hide_ceiling = self.camera or names[place % len(names)], False
        look_through(_view(context), scene.objects[state.camera])


class AddCamera(Reporting):
    """Add a 90° camera of your own: at your eye if that is indoors, or else above the 3D cursor"""

    bl_idname, bl_label, bl_options = "panosite.add_camera", "Add Camera", {"UNDO"}

    def run(self, context: Any) -> None:
        scene, area = context.scene, view_of(context)
        x, y, _ = scene.cursor.location
        camera = new_camera("my camera", Pose.of((x, y, EYE_HEIGHT), rotation(0)))
        if area:
            standing = camera.matrix_world.translation.copy()
            camera.matrix_world = area.spaces.active.region_3d.view_matrix.inverted()
            if not 0 < camera.matrix_world.translation.z < 2 * EYE_HEIGHT:
                right = camera_pose(camera).matrix[:, 0]
                camera.location = standing
                camera.rotation_euler = (math.pi / 2, 0, math.atan2(right[1], right[0]))
        scene.collection.objects.link(camera)
        for made in context.selected_objects:
            made.select_set(False)
        camera.select_set(True)
        context.view_layer.objects.active, scene.panosite.camera = camera, camera.name


def _view(context: Any) -> bpy.types.Area:
    area = view_of(context)
    if area is None:
        raise UserError("No 3D view is open. Open one.")
    return area


OPERATORS = (Tell, Build, Remove, Overview, LookThrough, AddCamera)
