"""The Blender add-on: panels and thin operators over procgen. Rendering is left to a second Blender."""

import bpy

from . import label_view, panels, setting_properties, site, state, tasks
from .operators import labelling, presets, rendering, shaping

_register_classes, _unregister_classes = bpy.utils.register_classes_factory(
    (
        *setting_properties.CLASSES,
        state.SiteState,
        *shaping.OPERATORS,
        *labelling.OPERATORS,
        *presets.OPERATORS,
        *rendering.OPERATORS,
        *panels.PANELS,
    )
)


def register() -> None:
    _register_classes()
    bpy.types.Scene.panosite = bpy.props.PointerProperty(type=state.SiteState)
    label_view.start()


def unregister() -> None:
    tasks.abandon()
    label_view.stop()
    for timer in (site.draw_ahead, rendering.watch):
        if bpy.app.timers.is_registered(timer):
            bpy.app.timers.unregister(timer)
    del bpy.types.Scene.panosite
    _unregister_classes()
