"""The Blender add-on: panels and thin operators over procgen. Rendering is left to a second Blender."""

import bpy

from . import label_view, migration, panels, setting_properties, site, state, tasks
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
    bpy.app.handlers.load_post.append(migration.migrate)
    bpy.app.timers.register(migration.migrate)  # For a file that is already open


def unregister() -> None:
    tasks.abandon()
    label_view.stop()
    bpy.app.handlers.load_post.remove(migration.migrate)
    for timer in (migration.migrate, site.draw_ahead, rendering.watch):
        if bpy.app.timers.is_registered(timer):
            bpy.app.timers.unregister(timer)
    del bpy.types.Scene.panosite
    _unregister_classes()
