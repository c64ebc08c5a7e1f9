"""Keeps the settings of a site that an earlier release saved.

Blender stores only the sliders that were moved, so the others would follow a default that has changed since.
"""

from typing import Any

import bpy

from .site_record import SiteRecord
from .state import FORMAT_VERSION, paused

_DEFAULTS_OF_VERSION_1 = {
    "layout": {"length_low": 14, "length_high": 30, "width_low": 10, "width_high": 20, "hall_share": 0.25}
    | {"length_value": 22, "width_value": 15},
    "windows": {"pier_width_low": 0.4, "pier_width_high": 2.5, "pier_width_value": 1.45},
    "clutter": {"bare_share": 0.3},
    "lighting": {"fill_low": 0.02, "fill_high": 0.07, "fill_value": 0.045},
    "effects": {"exposure_low": -0.5, "exposure_high": 0.5, "exposure_value": 0}
    | {"contrast_low": 0.1, "contrast_high": 0.9, "contrast_value": 0.5}
    | {"shadow_lift_high": 0.3, "shadow_lift_value": 0.15}
    | {"glare_low": 0.01, "glare_high": 0.1, "glare_value": 0.055},
}


@bpy.app.handlers.persistent
def migrate(*_: Any) -> None:
    for scene in bpy.data.scenes:
        state = scene.panosite
        if state.format_version < FORMAT_VERSION and not scene.library and SiteRecord.of(scene):
            with paused():
                for group, defaults in _DEFAULTS_OF_VERSION_1.items():
                    _fill_in(getattr(state.settings, group), defaults)
            state.format_version = FORMAT_VERSION


def _fill_in(owner: Any, defaults: dict[str, float]) -> None:
    """One end of a range pushes the other along, so the ends that were moved are set again last."""
    moved = {name: getattr(owner, name) for name in defaults if owner.is_property_set(name)}
    for name, value in (*defaults.items(), *moved.items()):
        setattr(owner, name, value)
