from dataclasses import fields

import numpy as np
import pytest
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st
from PIL import Image

from panosite.core.errors import UserError
from panosite.procgen.chance import Dice
from panosite.procgen.settings.declare import Span
from panosite.procgen.settings.look import Surfaces
from panosite.procgen.settings.schema import Settings
from panosite.procgen.settings.structure import STAGES
from panosite.procgen.surfaces.finishes import BUILDING, LOOSE, WEAR
from panosite.procgen.surfaces.palette import choose_materials
from panosite.procgen.surfaces.textures import PATTERNS

EVERYTHING = [role + key for role in (*BUILDING, *LOOSE) for key in ("", "#1", "#2")]


def choose(surfaces, stage="stripped", index=0, **changes):
    return choose_materials(surfaces, Settings(surfaces=Surfaces(**changes)), stage, Dice(0, index))


def over_scenes(surface, stage="stripped", **changes):
    return [choose([surface], stage, index, **changes)[surface] for index in range(100)]


@hypothesis_settings(max_examples=25, derandomize=True, deadline=None)
@given(st.sampled_from(STAGES), st.integers(0, 10**6), st.sampled_from(EVERYTHING), st.booleans())
def test_materials_are_valid_and_independent_of_each_other(stage, index, surface, extreme):
    limits = {"brightness": Span(1.4, 1.4), "colourfulness": Span(2.5, 2.5)} if extreme else {}
    materials = choose(EVERYTHING, stage, index, **limits)
    assert choose([surface], stage, index, **limits) == {surface: materials[surface]}
    for material in materials.values():
        assert all(0 < channel < 1 for channel in material.tint)
        for texture in filter(None, (material.texture, material.wear)):
            assert 0 <= texture.variant < PATTERNS[texture.pattern].variants


def test_the_catalogue_and_the_bank_name_the_same_patterns():
    finishes = {finish.pattern for options in (*BUILDING.values(), *LOOSE.values()) for finish in options}
    overlays = {name for options in WEAR.values() for name in options} - {"none"}
    assert finishes | overlays | {"graffiti"} == set(PATTERNS)


def test_an_unknown_role_is_refused():
    with pytest.raises(KeyError, match="marzipan"):
        choose(["marzipan#1"])


@pytest.mark.parametrize(("share", "fewest", "most"), [(0, 200, 200), (0.25, 130, 170), (1, 0, 0)])
def test_walls_mostly_follow_the_scene(share, fewest, most):
    materials = choose(["wall", *(f"wall#{n}" for n in range(200))], odd_wall_share=share)
    usual = materials.pop("wall")
    assert fewest <= list(materials.values()).count(usual) <= most


def test_the_stage_decides_the_finish():
    boarded = {
        stage: sum(m.texture.pattern.endswith("_board") for m in over_scenes("wall", stage))
        for stage in ("shell", "drywall")
    }
    assert boarded["shell"] == 0 and boarded["drywall"] > 35


@pytest.mark.parametrize(
    ("name", "less", "more", "measure"),
    [
        ("wear", Span(0, 0), Span(1, 1), lambda m: m.wear is not None),
        ("contrast", Span(0, 0), Span(1, 1), lambda m: m.texture.variant),
        ("colourfulness", Span(0.3, 0.3), Span(2, 2), lambda m: 1 - min(m.tint) / max(m.tint)),
        ("brightness", Span(0.5, 0.5), Span(1, 1), lambda m: max(m.tint)),
        ("neutral_share", 1, 0, lambda m: 1 - min(m.tint) / max(m.tint)),
        ("graffiti_share", 0, 1, lambda m: m.wear is not None and m.wear.pattern == "graffiti"),
    ],
)
def test_settings_do_what_they_say(name, less, more, measure):
    assert name in {field.name for field in fields(Surfaces)}
    low, high = (np.mean([measure(m) for m in over_scenes("wall", **{name: v})]) for v in (less, more))
    assert high > 2 * low


def test_own_textures_replace_their_share_of_walls_but_no_doors(tmp_path):
    files = [tmp_path / "béton brut.JPG", tmp_path / "b.png"]
    for file in files:
        Image.new("RGB", (4, 4)).save(file)
    (tmp_path / "notes.txt").write_text("not a texture")
    own = {"textures": (str(tmp_path),), "texture_share": 0.5, "texture_width": Span(2, 2)}
    walls = [m for m in over_scenes("wall", **own) if m.texture.pattern not in PATTERNS]
    assert 35 < len(walls) < 65
    assert {(m.texture.pattern, m.tile) for m in walls} == {(str(file), 2) for file in files}
    assert over_scenes("door_leaf", **own) == over_scenes("door_leaf")


@pytest.mark.parametrize("name", ["missing", "empty"])
def test_a_folder_without_textures_is_named(tmp_path, name):
    (tmp_path / "empty").mkdir()
    with pytest.raises(UserError, match=name):
        choose(["wall"], textures=(str(tmp_path / name),))


def test_bricks_show_only_behind_what_could_cover_them():
    spalled = {m.texture.pattern for m in over_scenes("wall") if m.wear and m.wear.pattern == "spalling"}
    assert "paint" in spalled and not spalled & {"corrugated", "grey_board", "osb", "cast_concrete", "block"}
