"""What the panel keeps in a scene, and the live update that follows a change of it."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, IntProperty, PointerProperty, StringProperty

from ..procgen.job import QUALITIES, SIZE_LIMITS, VIEWS, Job
from ..procgen.settings.schema import Settings
from ..procgen.store import MAX_SCENES
from .edits import find_edits
from .reports import explain, tell
from .setting_properties import GROUPS, SettingProperties, read_settings, title, write_settings
from .site import rebuild, recipe_of, show_ceiling
from .site_record import SiteRecord
from .viewport import redraw

FORMAT_VERSION = 2

_SCENARIOS = [
    ("mixed", "Mixed", "Draw each scene's scenario by the weights under Settings > Scenarios"),
    *(
        (name, title(name), weight.help.removeprefix("Weight of ").capitalize())
        for name, weight in GROUPS["scenarios"].items()
    ),
]
_LABEL_VIEWS = [
    ("OFF", "Off", "Show no labels"),
    ("CLASS", "Class", "Colour the labelled parts by class"),
    ("INSTANCE", "Instance", "Give each instance a colour of its own"),
]

_paused = False


@contextmanager
def paused() -> Iterator[None]:
    """Holds live update back while several values change."""
    global _paused
    before, _paused = _paused, True
    try:
        yield
    finally:
        _paused = before


def _changed(state: "SiteState", context: Any) -> None:
    state.refresh(context)


def _field(kind: Any, name: str, description: str, **options: Any) -> Any:
    return kind(name=name, description=description, options=set(), **options)


class SiteState(bpy.types.PropertyGroup):
    """A scene's `panosite`. `stale` and `problem` say whether and why the site lags behind the settings."""

    __annotations__ = {
        "settings": PointerProperty(type=SettingProperties),
        "scenario": _field(
            EnumProperty, "Scenario", "What is sure to be in view", items=_SCENARIOS, update=_changed
        ),
        "seed": _field(IntProperty, "Seed", "Each seed gives another run of scenes", min=0, update=_changed),
        "index": _field(
            IntProperty, "Scene", "Which scene of the run", min=0, max=MAX_SCENES - 1, update=_changed
        ),
        "live": _field(
            BoolProperty, "Live Update", "Rebuild when a setting changes", default=True, update=_changed
        ),
        "hide_ceiling": _field(
            BoolProperty,
            "Hide Ceiling",
            "Hide ceilings, lamps and surroundings in the viewport. They are still rendered",
            default=True,
            update=lambda state, _: show_ceiling(state.id_data, not state.hide_ceiling),
        ),
        "label_view": _field(
            EnumProperty,
            "Label View",
            "How the viewport shows labels",
            items=_LABEL_VIEWS,
            default="CLASS",
            update=lambda _state, _context: redraw(),
        ),
        "view": _field(
            EnumProperty,
            "View",
            "Square 90° faces, whole panoramas, or the panoramas of a walk",
            items=[(view, title(view), "") for view in VIEWS],
            update=_changed,
        ),
        "size": _field(
            IntProperty,
            "Size",
            "Side of a face, or height of a panorama",
            default=Job.size,
            min=SIZE_LIMITS[0],
            max=SIZE_LIMITS[1],
            subtype="PIXEL",
        ),
        "quality": _field(
            EnumProperty,
            "Quality",
            "How long the light is traced. Labels are the same at every quality",
            items=[(quality, title(quality), "") for quality in QUALITIES],
            default=Job.quality,
        ),
        "own_world": _field(
            BoolProperty, "Use My World", "Light test renders and exports with this scene's own world"
        ),
        "scenes": _field(IntProperty, "Scenes", "Scenes in the batch", default=100, min=1, max=MAX_SCENES),
        "camera": StringProperty(description="The camera that was last looked through"),
        "batch_folder": StringProperty(),
        "preset": StringProperty(),
        "format_version": IntProperty(default=1, description="Of the release that built the site"),
        "stale": BoolProperty(),
        "problem": StringProperty(),
    }

    def job(self) -> Job:
        scenario = None if self.scenario == "mixed" else self.scenario
        return Job(read_settings(self.settings), self.seed, scenario, self.view, self.size, self.quality)

    def adopt(self, settings: Settings, context: Any) -> None:
        with paused():
            write_settings(self.settings, settings)
        self.refresh(context)

    def build(self, keep_edits: bool = False) -> None:
        rebuild(self.id_data, self.job(), self.index, keep_edits)
        show_ceiling(self.id_data, not self.hide_ceiling)
        self.stale, self.problem, self.format_version = False, "", FORMAT_VERSION

    def refresh(self, context: Any) -> None:
        """Rebuilds at once, not from a timer, so that one undo step holds both the setting and its site."""
        record = None if _paused else SiteRecord.of(self.id_data)
        if record is None:
            return
        try:
            self.stale, self.problem = record.recipe != recipe_of(self.job(), self.index), ""
            if not (self.stale and self.live):
                return
            if context.mode != "OBJECT":
                self.problem = "Live update works in Object Mode."
            elif edits := find_edits(record):
                self.problem = f"Live update waits, since a rebuild would discard edits: {edits}."
            else:
                self.build()
        except Exception as error:
            self.stale, self.problem = True, explain(error)
            tell("WARNING", self.problem)
