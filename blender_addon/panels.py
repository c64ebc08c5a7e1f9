"""The sidebar tab of the 3D view."""

import textwrap
from collections import Counter
from typing import Any

import bpy

from ..core.classes import CLASSES
from ..procgen.settings.declare import Declaration
from . import tasks
from .cameras import cameras_of
from .instances import IN_A_WALL, parts_of, rendered_objects
from .label_view import swatch
from .operators.labelling import selection
from .setting_properties import GROUPS, caption, title
from .site_record import SiteRecord

LISTED_CAMERAS = 6

_OUTCOME_ICONS = {"finished": "CHECKMARK", "cancelled": "CANCEL", "failed": "ERROR"}


class _Sidebar:
    bl_space_type, bl_region_type, bl_category = "VIEW_3D", "UI", "panosite"
    layout: Any


class SitePanel(_Sidebar, bpy.types.Panel):
    bl_idname, bl_label = "PANOSITE_PT_site", "Site"

    def draw(self, context: Any) -> None:
        layout, state, record = self.layout, context.scene.panosite, SiteRecord.of(context.scene)
        column = layout.column(align=True)
        column.prop(state, "scenario", text="")
        column.prop(state, "seed")
        row = column.row(align=True)
        back = row.row(align=True)
        back.enabled = state.index > 0
        back.operator("panosite.build", text="", icon="TRIA_LEFT").step = -1
        row.prop(state, "index")
        row.operator("panosite.build", text="", icon="TRIA_RIGHT").step = 1
        row = layout.row(align=True)
        row.scale_y = 1.3
        row.operator("panosite.build", text="Rebuild" if record else "Build Site", icon="MOD_BUILD")
        if record is None:
            return
        row.operator("panosite.remove", text="", icon="TRASH")
        if state.stale:
            _paragraph(layout.box(), context, state.problem or "The settings have changed.", "ERROR")
        else:
            layout.label(text=f"{title(record.scenario)}, {record.stage}")
        layout.prop(state, "live")


class CamerasPanel(_Sidebar, bpy.types.Panel):
    bl_idname, bl_label = "PANOSITE_PT_cameras", "Cameras"

    def draw(self, context: Any) -> None:
        layout, scene, state = self.layout, context.scene, context.scene.panosite
        row = layout.row(align=True)
        row.operator("panosite.overview", icon="VIEW_PERSPECTIVE")
        row.prop(state, "hide_ceiling", toggle=True)
        cameras = cameras_of(scene.objects, SiteRecord.of(scene))
        chosen = next((place for place, camera in enumerate(cameras) if camera.name == state.camera), 0)
        first = max(0, min(chosen - LISTED_CAMERAS // 2, len(cameras) - LISTED_CAMERAS))
        column = layout.column(align=True)
        for camera in cameras[first : first + LISTED_CAMERAS]:
            row = column.row(align=True)
            options = {"text": camera.name, "icon": "VIEW_CAMERA", "depress": camera == cameras[chosen]}
            row.operator("panosite.look_through", translate=False, **options).camera = camera.name
            row.prop(camera, "hide_render", text="")
        if len(cameras) > LISTED_CAMERAS:
            row = column.row(align=True)
            row.operator("panosite.look_through", text="Previous", icon="TRIA_UP").step = -1
            row.operator("panosite.look_through", text="Next", icon="TRIA_DOWN").step = 1
        column.operator("panosite.add_camera", icon="ADD")


class LabelsPanel(_Sidebar, bpy.types.Panel):
    bl_idname, bl_label = "PANOSITE_PT_labels", "Labels"

    def draw(self, context: Any) -> None:
        layout = self.layout
        layout.row().prop(context.scene.panosite, "label_view", expand=True)
        counts = Counter(part.class_name for part in _parts(context))
        legend = layout.column(align=True)
        for name in (name for name in CLASSES if counts[name]):
            row = legend.row()
            entry, count = row.row(), row.row()
            entry.alignment, count.alignment = "LEFT", "RIGHT"
            button = entry.operator(
                "panosite.select_class", text=title(name), icon_value=swatch(name), emboss=False
            )
            button.class_name = name
            count.label(text=str(counts[name]))
        if not counts:
            legend.label(text="Nothing is labelled")
        # Blender leaves a button that was greyed out under the mouse grey, so the progress bar replaces it.
        if not ((task := tasks.latest()) and task.running and task.kind == "test"):
            layout.operator("panosite.test_render", icon="RENDER_STILL")
        _progress(layout, context, ("test",))


class SelectionPanel(_Sidebar, bpy.types.Panel):
    bl_idname, bl_label = "PANOSITE_PT_selection", "Selected Objects"

    def draw(self, context: Any) -> None:
        layout, objects = self.layout, selection(context)
        if not objects:
            layout.label(text="Select a mesh to label it")
            return
        parts = [
            part for part in parts_of(context.scene.objects) if not set(part.objects).isdisjoint(objects)
        ]
        classes = {part.class_name for part in parts}
        text = "Several Classes" if len(classes) > 1 else title(min(classes)) if classes else "No Label"
        layout.operator_menu_enum("panosite.set_class", "class_name", text=text)
        if not parts:
            return
        members = sum(len(part.objects) for part in parts)
        if members > 1 or len(objects) > 1:
            layout.label(text=f"{members} labelled, as {len(parts)} instance{'s' * (len(parts) > 1)}")
            row = layout.row(align=True)
            row.operator("panosite.join_instance", text="Join")
            row.operator("panosite.separate_instance", text="Separate")
        if classes <= set(IN_A_WALL):
            included = all(part.has_opening for part in parts)
            icon = "CHECKBOX_HLT" if included else "CHECKBOX_DEHLT"
            layout.operator("panosite.set_opening", icon=icon, emboss=False).included = not included
        layout.operator("panosite.add_part", text="Add to Preset…", icon="ASSET_MANAGER")


class SettingsPanel(_Sidebar, bpy.types.Panel):
    bl_idname, bl_label, bl_options = "PANOSITE_PT_settings", "Settings", {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        row = self.layout.row(align=True)
        row.operator("panosite.load_preset", text="Load…", icon="FILE_FOLDER")
        row.operator("panosite.save_preset", text="Save…", icon="FILE_TICK")
        row.operator("panosite.reset_settings", text="", icon="LOOP_BACK")
        for group, declared in GROUPS.items():
            header, body = self.layout.panel(f"panosite_{group}", default_closed=True)
            header.label(text=title(group))
            if body is not None:
                header.operator(
                    "panosite.reset_settings", text="", icon="LOOP_BACK", emboss=False
                ).group = group
                for name, declaration in declared.items():
                    _setting(body, getattr(context.scene.panosite.settings, group), group, name, declaration)


class RenderPanel(_Sidebar, bpy.types.Panel):
    bl_idname, bl_label, bl_options = "PANOSITE_PT_render", "Render", {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        layout, state = self.layout, context.scene.panosite
        layout.row().prop(state, "view", expand=True)
        layout.row().prop(state, "quality", expand=True)
        layout.prop(state, "size")
        layout.separator()
        layout.prop(state, "own_world")
        layout.operator("panosite.export", text="Export This Scene…", icon="EXPORT")
        layout.separator()
        column = layout.column(align=True)
        column.prop(state, "scenes")
        row = column.row(align=True)
        row.operator("panosite.render_batch", text="Render Batch…", icon="RENDER_ANIMATION")
        row.operator("panosite.copy_command", text="", icon="COPYDOWN")
        _progress(layout, context, ("export", "batch"))


def _parts(context: Any) -> list:
    return parts_of(rendered_objects(context.view_layer.layer_collection))


def _setting(layout: Any, owner: Any, group: str, name: str, declaration: Declaration) -> None:
    if declaration.kind == "paths":
        column = layout.column(align=True)
        column.operator(
            "panosite.add_paths", text=f"Add {title(name)}…", icon="ADD"
        ).setting = f"{group}.{name}"
        for place, entry in enumerate(getattr(owner, name)):
            row = column.row(align=True)
            row.prop(entry, "path", text="")
            remove = row.operator("panosite.remove_path", text="", icon="X")
            remove.setting, remove.place = f"{group}.{name}", place
    elif declaration.kind.endswith("span"):
        column, pinned = layout.column(align=True), getattr(owner, f"{name}_pinned")
        column.label(text=caption(name, declaration))
        row = column.row(align=True)
        for end in ("value",) if pinned else ("low", "high"):
            row.prop(owner, f"{name}_{end}", text="")
        row.prop(owner, f"{name}_pinned", text="", icon="PINNED" if pinned else "UNPINNED")
    else:
        layout.prop(owner, name)


def _progress(layout: Any, context: Any, kinds: tuple[str, ...]) -> None:
    task = tasks.latest()
    if task is None or task.kind not in kinds:
        return
    status, left = task.status, task.seconds_left
    if not task.running:
        _paragraph(layout.box(), context, status.message, _OUTCOME_ICONS[status.outcome])
        return
    text = f"{status.done} of {status.total}" if status.total else "Rendering…"
    if left is not None:
        text += f", {left:.0f} s left" if left < 120 else f", {left / 60:.0f} min left"
    row = layout.row(align=True)
    row.progress(factor=status.done / max(status.total, 1), text="Stopping…" if task.stopping else text)
    row.operator("panosite.cancel", text="", icon="X")


def _paragraph(layout: Any, context: Any, text: str, icon: str) -> None:
    letters = int((context.region.width / context.preferences.system.ui_scale - 85) / 6)
    column = layout.column(align=True)
    column.scale_y = 0.85
    for number, line in enumerate(textwrap.wrap(text, max(letters, 12))):
        column.label(text=line, icon="BLANK1" if number else icon)


PANELS = (SitePanel, SettingsPanel, CamerasPanel, LabelsPanel, SelectionPanel, RenderPanel)
