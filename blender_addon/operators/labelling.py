"""Giving objects a class, and making instances of them."""

from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty

from ...core.classes import CLASSES
from ...core.errors import UserError
from ..edits import OPENING
from ..instances import can_be_labelled, class_of, give_class, join, parts_of, separate
from ..reports import Reporting
from ..setting_properties import title
from ..viewport import redraw

_CLASSES = [(name, title(name), "") for name in CLASSES]


def selection(context: Any) -> list[bpy.types.Object]:
    """The selected objects that can carry a class, the active one first."""
    found = [made for made in context.selected_objects if can_be_labelled(made) and made.library is None]
    return sorted(found, key=lambda made: made != context.active_object)


class _OnSelection(Reporting):
    bl_options = {"UNDO"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        cls.poll_message_set("Select a mesh first")
        return bool(selection(context))

    def run(self, context: Any) -> None:
        objects = selection(context)
        self.change(objects, list(context.scene.objects))
        for made in objects:
            made.update_tag()  # Blender does not notice a change of custom properties.
        redraw()

    def change(self, objects: list[bpy.types.Object], everything: list[bpy.types.Object]) -> None:
        raise NotImplementedError


class SetClass(_OnSelection):
    """Label the selected objects. Each is an instance of its own until you join them"""

    bl_idname, bl_label = "panosite.set_class", "Set Class"
    __annotations__ = {
        "class_name": EnumProperty(name="Class", items=[*_CLASSES, ("none", "No Label", "Background")])
    }

    def change(self, objects: list[bpy.types.Object], everything: list[bpy.types.Object]) -> None:
        give_class(objects, None if self.class_name == "none" else self.class_name)


class Join(_OnSelection):
    """Make the selected objects one instance, with the active object's class. The meshes stay apart"""

    bl_idname, bl_label = "panosite.join_instance", "Join as One Instance"

    def change(self, objects: list[bpy.types.Object], everything: list[bpy.types.Object]) -> None:
        class_name = next(filter(None, map(class_of, objects)), None)
        if class_name is None:
            raise UserError("None of the selected objects has a class. Set one first.")
        join(objects, class_name, everything)


class Separate(_OnSelection):
    """Make each selected object an instance of its own"""

    bl_idname, bl_label = "panosite.separate_instance", "Separate Instance"

    def change(self, objects: list[bpy.types.Object], everything: list[bpy.types.Object]) -> None:
        separate(objects, everything)


class SetOpening(_OnSelection):
    """Whether the mask also covers what is seen through the part, as a doorway's or a window's does"""

    bl_idname, bl_label = "panosite.set_opening", "Mask Includes Opening"
    __annotations__ = {"included": BoolProperty(default=True)}

    def change(self, objects: list[bpy.types.Object], everything: list[bpy.types.Object]) -> None:
        for part in parts_of(everything):
            if not set(part.objects).isdisjoint(objects):
                for made in part.objects:
                    made[OPENING] = self.included


class SelectClass(Reporting):
    """Select every object of this class"""

    bl_idname, bl_label, bl_options = "panosite.select_class", "Select Class", {"UNDO"}
    __annotations__ = {"class_name": EnumProperty(name="Class", items=_CLASSES)}

    def run(self, context: Any) -> None:
        for made in context.selectable_objects:
            made.select_set(class_of(made) == self.class_name)
        if context.selected_objects and context.mode == "OBJECT":
            context.view_layer.objects.active = context.selected_objects[0]


OPERATORS = (SetClass, Join, Separate, SetOpening, SelectClass)
