"""panosite finds and tracks the parts of a building in 360° footage of construction sites.

This folder is also the Blender extension, so nothing heavy is imported here.
"""


def register() -> None:
    """Called by Blender when the extension is enabled."""
    from . import blender_addon

    blender_addon.register()


def unregister() -> None:
    """Called by Blender when the extension is disabled."""
    from . import blender_addon

    blender_addon.unregister()
