"""The panel's settings, and presets."""

from dataclasses import replace
from pathlib import Path

import bpy
from artist import build, census, geometry, labelled, module, ops, record, refused, state

STORED = Path(__file__).parents[1] / "stored"


def check_every_declaration_is_a_property_with_its_range_unit_and_help(folder):
    for group, name, declared in module("procgen.settings.schema").declarations():
        properties = getattr(state().settings, group).bl_rna.properties
        for end in ("_low", "_high", "_value") if declared.kind.endswith("span") else ("",):
            made = properties[name + end]
            assert declared.help in made.description and declared.unit in made.name, name
            if made.type in ("INT", "FLOAT"):
                assert (
                    abs(made.hard_min - declared.limits[0]) + abs(made.hard_max - declared.limits[1]) < 1e-5
                )
    assert state().job() == module("procgen.job").Job()


def check_a_range_is_pinned_and_comes_back(folder):
    doors = state().settings.doors
    doors.width_pinned, doors.width_value = True, 0.9
    assert state().job().settings.doors.width == (0.9, 0.9)
    doors.width_pinned = False
    assert state().job().settings.doors.width == (0.75, 1.15)
    doors.width_low = 1.3
    assert state().job().settings.doors.width == (1.3, 1.3)
    doors.width_high, doors.width_pinned = 1.5, True
    assert state().job().settings.doors.width == (1.4, 1.4)


def check_live_update_rebuilds_and_one_group_leaves_the_others_be(folder):
    build()
    before, recipe = geometry(), record().recipe
    state().settings.surfaces.colourfulness_high = 2.5
    state().settings.lighting.daylight_low = 1
    assert record().recipe != recipe and geometry() == before
    state().settings.doors.double_share = 0
    state().settings.doors.width_pinned, state().settings.doors.width_value = True, 0.8
    assert {round(door["panosite_aperture"][3] * 2, 6) for door in labelled("door")} == {0.8}
    state().live, state().seed = False, 5
    assert state().stale and record().name == "s0_000000"
    state().live = True
    ops.build(step=1)
    assert not state().stale and record().name == "s5_000001"


def check_a_preset_keeps_every_digit_and_lasts_in_the_blend_file(folder):
    files, preset = module("procgen.settings.files"), folder / "Büro site.TOML"
    preset.write_bytes(
        b"\xef\xbb\xbf[doors]\r\nwidth = 0.912345678901\r\ndismounted = [2, 5]\r\n"
        b"[layout]\r\nstage = 'shell'\r\n"
        b"length = [15.123456789, 20]\r\n[labels]\r\ndepth = true\r\n[surfaces]\r\ntextures = ['tiles']\r\n"
    )
    ops.load_preset(filepath=str(preset))
    assert state().settings.doors.width_pinned
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "site.blend"))
    bpy.ops.wm.read_homefile(use_factory_startup=True)
    bpy.ops.wm.open_mainfile(filepath=str(folder / "site.blend"))
    ops.save_preset(filepath=str(folder / "again"))
    assert files.load_settings(folder / "again.toml") == files.load_settings(preset)
    with refused("again.toml", "already exists"):
        ops.save_preset(filepath=str(folder / "again.toml"))
    ops.reset_settings(group="doors")
    assert state().job().settings.doors.width == (0.75, 1.15) and state().settings.layout.stage == "shell"


def check_a_site_of_the_first_release_keeps_its_settings(folder):
    """That release stored no format version, and no slider that had not been moved."""
    first = module("procgen.settings.files").load_settings(STORED / "0.1.0" / "settings.toml")
    build()
    state().live, state().settings.layout.length_low = False, 17
    state().property_unset("format_version")
    before = geometry()
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "site.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(folder / "site.blend"))
    opened = state().job().settings
    assert geometry() == before and opened.layout == replace(first.layout, stage="any", length=(17, 30))
    for group in ("windows", "surfaces", "clutter", "lighting", "effects"):
        assert getattr(opened, group) == getattr(first, group)


def check_a_site_of_this_release_opens_with_its_own_defaults(folder):
    build()
    job, recipe = state().job(), record().recipe
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "site.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(folder / "site.blend"))
    assert state().job() == job
    state().settings.surfaces.grime_high = 2
    assert record().recipe == recipe and not state().stale


def check_mistakes_are_reported_and_cost_nothing(folder):
    build()
    before, held = geometry(), census()
    (folder / "bad.toml").write_text("[doors]\nwidht = 1\n")
    with refused("bad.toml", "doors.width"):
        ops.load_preset(filepath=str(folder / "bad.toml"))
    state().settings.own_parts.share = state().settings.surfaces.texture_share = 1
    for setting, name in (("own_parts.files", "door.blend"), ("surfaces.textures", "tiles.png")):
        (folder / name).write_text("not what it says")
        ops.add_paths(setting=setting, filepath=str(folder / name))
        assert state().stale and name in state().problem, state().problem
        with refused(name):
            ops.build()
        assert geometry() == before and census() == held, census()
        ops.remove_path(setting=setting, place=0)
        assert not state().stale and not state().problem
    with refused("already holds files"):
        ops.export(filepath=str(folder))
    with refused("already holds files"):
        ops.render_batch(filepath=str(folder))
