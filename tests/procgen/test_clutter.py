import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import settings as effort
from hypothesis import strategies as st

from panosite.core.errors import UserError
from panosite.procgen.chance import Dice
from panosite.procgen.clutter import catalogue
from panosite.procgen.clutter.furnish import furnish, place
from panosite.procgen.clutter.kit import BALL, CUBE, CYLINDER, Kit
from panosite.procgen.clutter.outside import surroundings
from panosite.procgen.clutter.rig import operator, tripod
from panosite.procgen.rooms import Face, Rect, Room
from panosite.procgen.settings.clutter import Clutter
from panosite.procgen.settings.declare import Span
from panosite.procgen.settings.schema import Settings
from panosite.procgen.settings.structure import STAGES
from panosite.procgen.shapes import placement

ASSETS = (*catalogue.ON_FLOORS, *catalogue.LOOK_ALIKES, *catalogue.ON_WALLS, *catalogue.PEOPLE)
AMOUNTS = ("density", "look_alikes", "wall_dressing", "overhead", "litter", "figures")
NOTHING = {**dict.fromkeys(AMOUNTS, Span(0, 0)), "beam_share": 0, "suspended_share": 0, "bare_share": 0}
seeds = st.integers(0, 2**31)


def empty_room(length=12, width=9, height=3.4, gap=0.9):
    starts = (0, 0), (length, 0), (length, width), (0, width)
    faces = tuple(
        Face(placement(x, y, turn=side * math.pi / 2), (length, width)[side % 2], False)
        for side, (x, y) in enumerate(starts)
    )
    return Room(0, "main", Rect(0, 0, length, width), height, height - gap, faces)


def points_of(element):
    points = np.concatenate([piece.shape.vertices for piece in element.pieces])
    return points @ element.placement[:3, :3].T + element.placement[:3, 3]


def within(points, rect):
    return ((points >= rect[:2]) & (points <= rect[2:])).all(axis=1)


def quad_bounds(element):
    quads = np.concatenate(
        [shape.moved(element.placement).vertices[shape.quads] for shape, _ in element.pieces]
    )
    return quads.min(axis=1), quads.max(axis=1)


def touches(element, low, high):
    lows, highs = quad_bounds(element)
    return ((highs > low) & (lows < high)).all(axis=1).any()


def furnished(stage="services", seed=0, **changes):
    return furnish(empty_room(), Settings(clutter=Clutter(**changes)), stage, Dice(seed, 0), 1)


def fingerprint(elements):
    return [(e.name, [p.surface for p in e.pieces], points_of(e).tobytes()) for e in elements]


@pytest.mark.parametrize("unit", [CUBE, CYLINDER, BALL])
@pytest.mark.parametrize("end", [(0, 0, 1), (0, 0, -1), (1, 0, 0), (-1, 2, 3)])
def test_solids_face_outwards_whichever_way_they_point(unit, end):
    kit = Kit()
    kit.between("steel", unit, (0, 0, 0), end, 0.2, 0.1)
    ((shape, _),) = kit.pieces()
    quads = shape.vertices[shape.quads]
    normals = np.cross(quads[:, 2] - quads[:, 0], quads[:, 3] - quads[:, 1])
    assert ((normals * (quads.mean(axis=1) - shape.vertices.mean(axis=0))).sum(axis=1) > 0).all()


def test_boxes_given_the_same_corners_share_no_plane():
    kit = Kit()
    for _ in range(20):
        kit.box("steel", (0, 0, 0), (1, 1, 1))
    tops = kit.pieces()[0].shape.vertices[:, 2].reshape(20, 8).max(axis=1)
    assert np.diff(np.sort(tops)).min() > 2e-5
    assert tops == pytest.approx(1, abs=0.002)


@pytest.mark.parametrize("asset", ASSETS, ids=lambda asset: asset.name)
def test_an_asset_fits_any_height_and_stays_inside_its_claim(asset):
    for seed in range(24):
        room = empty_room(20, 14, (2.4, 3.2, 8)[seed % 3])
        element = place(asset, room, np.random.default_rng(seed))
        assert element is not None, seed
        points = points_of(element)
        assert points[:, 2].min() > -0.03 and points[:, 2].max() <= room.height
        if asset.place == "hang":
            (face,) = (face for face in room.faces if face.taken)
            local = (points - face.frame[:3, 3]) @ face.frame[:3, :3]
            assert within(local[:, ::2], face.taken[0].grown(1e-6)).all()
            assert local[:, 1].min() >= 0.002 and local[:, 1].max() <= 0.15
        else:
            assert within(points[:, :2], room.solids[0].grown(1e-6)).all()


@effort(max_examples=60, deadline=None, derandomize=True)
@given(
    seeds, st.sampled_from(STAGES), st.floats(3, 30), st.floats(1.3, 20), st.floats(2.4, 8), st.floats(0, 1)
)
def test_a_room_keeps_its_openings_shafts_and_headroom_clear(seed, stage, length, width, height, share):
    room = empty_room(length, width, height, 0.15 + share * (height - 2.3))
    window, column = Rect(1, 0.5, 2.5, height - 0.05), Rect(length - 0.9, 0.3, length - 0.5, 0.7)
    room.faces[0].holes.append(window)
    room.faces[0].taken.append(window)
    room.shafts.append(column)
    room.solids.append(column)
    for element in furnish(room, Settings(), stage, Dice(seed, 0), 1):
        points = points_of(element)
        assert element.class_name is None
        assert within(points[:, :2], room.clear.grown(1e-6)).all(), element.name
        assert points[:, 2].max() <= height, element.name
        assert not touches(element, (1.01, -1, 0.51), (2.49, 0.2, window.y1 - 0.01)), element.name
        if element.kind == "overhead":
            assert points[:, 2].min() >= room.headroom - 1e-6
            assert not touches(element, (*column.grown(-0.02)[:2], 0), (*column.grown(-0.02)[2:], 99))
        if element.name == "litter":
            assert points[:, 2].max() < 0.12


@pytest.mark.parametrize("stage", STAGES)
def test_a_room_depends_on_its_seed_alone(stage):
    assert fingerprint(furnished(stage, 1)) == fingerprint(furnished(stage, 1))
    assert fingerprint(furnished(stage, 1)) != fingerprint(furnished(stage, 2))


def test_with_every_amount_at_zero_a_room_is_empty():
    assert not any(furnished(stage, seed, **NOTHING) for stage in STAGES for seed in range(5))


@pytest.mark.parametrize("name", [*AMOUNTS, "beam_share", "suspended_share"])
def test_raising_an_amount_adds_things(name):
    def quads(value):
        changes = {**NOTHING, name: Span(2 * value, 2 * value) if name in AMOUNTS else value}
        rooms = [furnished(seed=seed, **changes) for seed in range(12)]
        return sum(len(piece.shape.quads) for room in rooms for element in room for piece in element.pieces)

    assert quads(1) > 1.5 * quads(0.25)


def test_swept_rooms_hold_less():
    swept, busy = (
        sum(len(furnished("finishing", k, bare_share=share)) for k in range(8)) for share in (1, 0)
    )
    assert swept < busy / 2


def test_what_stands_is_claimed_in_the_room_itself():
    room = empty_room()
    elements = furnish(
        room, Settings(clutter=Clutter(**{**NOTHING, "density": Span(1, 1)})), "shell", Dice(0, 0), 1
    )
    assert len(room.solids) == len(elements) > 0


def test_more_litter_moves_nothing_else():
    few, many = (furnished(litter=Span(amount, amount)) for amount in (0.5, 2))
    assert fingerprint(few[1:]) == fingerprint(many[1:])


def test_own_props_are_found_in_any_letter_case_and_given_a_square(tmp_path):
    for name in ("Skip.GLB", "bétonnière 2.blend", "notes.txt", "Skip.blend1"):
        (tmp_path / name).write_bytes(b"")
    room = empty_room(30, 20)
    clutter = replace(Clutter(**NOTHING), density=Span(1, 1), props=(str(tmp_path),), prop_share=1)
    elements = furnish(room, Settings(clutter=clutter), "shell", Dice(0, 0), 1)
    assert {element.name for element in elements} == {"Skip", "bétonnière 2"}
    assert all(element.source and not element.pieces for element in elements)
    assert len(room.solids) == len(elements)
    assert min(min(solid.size) for solid in room.solids) >= 1.5


@pytest.mark.parametrize("name", ["missing.glb", ""])
def test_a_missing_prop_or_an_empty_folder_is_named(tmp_path, name):
    with pytest.raises(UserError, match=tmp_path.name):
        furnished(props=(str(tmp_path / name),))


@effort(max_examples=40, deadline=None, derandomize=True)
@given(seeds, st.floats(6, 80), st.floats(6, 60))
def test_surroundings_keep_their_distance(seed, length, width):
    shell = Rect(-1, 2, length, width)
    ground, *others = elements = surroundings(shell, Dice(seed, 0))
    assert points_of(ground)[:, 2].max() < 0
    for element in others:
        margin = 0.3 if element.name == "facade scaffold" else 3
        assert not within(points_of(element)[:, :2], shell.grown(margin)).any(), element.name
    assert sum(len(piece.shape.quads) for element in elements for piece in element.pieces) < 4000
    assert fingerprint(elements) == fingerprint(surroundings(shell, Dice(seed, 0)))


@effort(max_examples=40, deadline=None, derandomize=True)
@given(seeds, st.floats(0.5, 2.1))
def test_rigs_stay_under_the_camera(seed, height):
    wearer, stand = (points_of(rig(np.random.default_rng(seed), height)) for rig in (operator, tripod))
    off_axis = np.hypot(wearer[:, 0], wearer[:, 1])
    assert off_axis.max() <= 0.3
    assert -65 <= np.degrees(np.arctan2(wearer[:, 2], off_axis)).max() <= -40
    assert min(np.linalg.norm(points, axis=1).min() for points in (wearer, stand)) >= 0.06
    assert stand[:, 2].min() == pytest.approx(-height, abs=0.03)
