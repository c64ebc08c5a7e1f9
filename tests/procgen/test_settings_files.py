from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from panosite.core.errors import UserError
from panosite.procgen.settings.declare import Span
from panosite.procgen.settings.files import (
    load_settings,
    override,
    save_settings,
    settings_from_dict,
    settings_to_dict,
)
from panosite.procgen.settings.page import settings_page
from panosite.procgen.settings.schema import Settings, declarations
from panosite.procgen.settings.structure import Doors, Layout

NUMERIC = [
    (f"{g}.{n}", d) for g, n, d in declarations() if d.kind in ("span", "whole_span", "number", "whole")
]


def preset(tmp_path, text, encoding="utf-8"):
    (tmp_path / "site.toml").write_bytes(text.encode(encoding))
    return load_settings(tmp_path / "site.toml")


def test_the_defaults_obey_their_own_limits():
    assert settings_from_dict(settings_to_dict(Settings())) == Settings()
    assert len(list(declarations())) >= 30 and all(d.help for _, _, d in declarations())


@given(st.lists(st.tuples(st.sampled_from(NUMERIC), st.sampled_from([0, 1])), max_size=8))
def test_a_saved_preset_loads_as_it_was(tmp_path_factory, changes):
    file = tmp_path_factory.mktemp("preset") / "é.toml"
    settings = override(Settings(), [f"{key}={declared.limits[end]}" for (key, declared), end in changes])
    save_settings(settings, file)
    assert load_settings(file) == settings


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("[doors]\nopen_angle = [20, 30]\n[layout]\nstage = 'shell'", "utf-8"),
        ("# größe\r\n\r\n[Doors]\r\nOpen-Angle = [20, 30.0]\r\n[LAYOUT]\r\nstage = 'Shell'\r\n", "utf-8-sig"),
        ("doors.open_angle = [20, 30]\nlayout.stage = 'shell'", "utf-8"),
    ],
)
def test_presets_as_people_save_them(tmp_path, text, encoding):
    expected = Settings(layout=Layout(stage="shell"), doors=Doors(open_angle=Span(20, 30)))
    assert preset(tmp_path, text, encoding) == expected


def test_one_number_pins_a_range():
    assert override(Settings(), ["doors.width=0.9"]).doors.width == Span(0.9, 0.9)


def test_files_are_relative_to_the_preset_and_move_with_it(tmp_path):
    settings = preset(tmp_path, "[surfaces]\ntextures = ['my textures\\brick']")
    assert settings.surfaces.textures == (str(tmp_path / "my textures" / "brick"),)
    save_settings(settings, tmp_path / "again.toml")
    assert 'textures = ["my textures/brick"]' in (tmp_path / "again.toml").read_text("utf-8")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[doors]\nwidht = 1", "Did you mean 'doors.width'"),
        ("ceiling_height = 3", "Did you mean 'layout.ceiling_height'"),
        ("[doors]\nwidth = 90", "doors.width is 90. Choose from 0.6 to 1.5 m"),
        ("[doors]\nwidth = nan", "Choose from"),
        ("[doors]\nwidth = [1.2, 0.8]", "low end of the range first"),
        ("[doors]\nwidth = '0,9'", "without quotes"),
        ("[doors]\nwidth = 1\nWidth = 1.1", "twice"),
        ("[cameras]\ncount = 2.5", "whole numbers"),
        ("[labels]\ndepth = 'yes'", "true or false"),
        ("[layout]\nstage = 'shel'", "Did you mean 'shell'"),
        ("[doors\n", "not valid TOML"),
        ("format_version = 2", "Upgrade"),
    ],
)
def test_a_mistake_names_the_file_the_cause_and_the_fix(tmp_path, text, message):
    with pytest.raises(UserError, match=rf"site\.toml.*{message}"):
        preset(tmp_path, text)


def test_the_manuals_page_is_up_to_date():
    assert (Path(__file__).parents[2] / "docs" / "settings.md").read_text("utf-8").strip() == settings_page()
