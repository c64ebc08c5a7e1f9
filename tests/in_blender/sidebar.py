"""The panels' drawing code, against what this Blender's layouts, icons and operators accept."""

from types import SimpleNamespace

import bpy
from artist import build, labelled, module, ops, select, state

_FUNCTIONS = bpy.types.UILayout.bl_rna.functions


class Layout:
    """There are no layouts without a window. This one has every group open, and notes what it is given."""

    def __init__(self):
        self.calls = []

    def __getattr__(self, name):
        def call(*arguments, **options):
            parameters = _FUNCTIONS[name].parameters
            assert set(options) <= set(parameters.keys()), (name, options)
            assert "icon" not in options or options["icon"] in parameters["icon"].enum_items, options
            self.calls.append((name, arguments, options.get("text")))
            if name == "prop":
                assert arguments[1] in arguments[0].bl_rna.properties, arguments
            if name.startswith("operator"):
                return bpy.context.window_manager.operator_properties_last(arguments[0])
            return (self, self) if name == "panel" else self

        return call


def _drawn():
    layout = Layout()
    for panel in module("blender_addon.panels").PANELS:
        wide = {
            "region": SimpleNamespace(width=9000),
            "preferences": SimpleNamespace(system=SimpleNamespace(ui_scale=1)),
        }
        panel.draw(SimpleNamespace(layout=layout), SimpleNamespace(**bpy.context.copy() | wide))
    return layout.calls


def check_the_panels_show_every_setting_the_legend_and_a_problem(folder):
    assert "Build Site" in [text for _, _, text in _drawn()]
    state().settings.walk.frames = 8
    build(view="walk")
    select(*labelled("door"), *labelled("door_frame"))
    ops.add_paths(setting="clutter.props", filepath=str(folder / "gone"))
    calls = _drawn()
    texts = [text for _, _, text in calls]
    shown = {arguments[0].path_from_id(arguments[1]) for name, arguments, _ in calls if name == "prop"}
    for group, name, declared in module("procgen.settings.schema").declarations():
        path = f"panosite.settings.{group}.{name}"
        assert {path, f"{path}_low"} & shown or declared.kind == "paths", name
    assert "panosite.settings.clutter.props[0].path" in shown and "Next" in texts
    assert texts[texts.index("Door") + 1] == str(len(labelled("door")))
    assert state().problem in texts and "does not exist" in state().problem
