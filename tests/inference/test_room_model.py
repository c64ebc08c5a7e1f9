"""From a map of planes to a model, on rooms whose geometry is known exactly."""

import math

import numpy as np
import pytest
from blender_process import started_blender
from hypothesis import given, settings
from hypothesis import strategies as st
from polygon_rooms import CEILING, FIRST_WALL, FLOOR, PLANS, Room, colour, khronos_issues, read_model

from panosite.core.coverage import Coverage, PartialLens
from panosite.core.sphere import Lens, rotation
from panosite.inference.planes.junctions import find_junctions, judge_kinds
from panosite.inference.planes.model import room_glb
from panosite.inference.planes.placing import place_planes
from panosite.inference.planes.room import build_room
from panosite.inference.planes.surfaces import Plane, PlaneMaps
from panosite.inference.resizing import resized_labels

LENS = Lens.panorama(256)


def bare(numbers, lens=LENS):
    return PlaneMaps(numbers, judge_kinds(numbers, lens))


def model_of(room, path, change=lambda pixels, numbers: None, lens=LENS):
    pixels, numbers = room.shoot(lens.height)
    change(pixels, numbers)
    maps = bare(numbers, lens)
    placement = place_planes(maps, lens)
    path.write_bytes(
        room_glb(build_room(numbers, lens, placement), maps, pixels, lens, placement.level, room.camera)
    )
    return read_model(path)


def assert_placed(room, placement, tolerance=0.02):
    for number, (_, _, normal, distance) in enumerate(room.walls(), FIRST_WALL):
        assert placement.planes[number].distance * room.camera == pytest.approx(distance, rel=tolerance)
        assert placement.planes[number].normal == pytest.approx(normal, abs=0.02)


def test_a_junction_lies_between_its_two_rows():
    numbers = np.zeros((4, 8), np.uint8)
    numbers[:3, 4], numbers[3, 4], numbers[0, 5], numbers[3, 5] = 7, 9, 7, 9
    [(pair, [direction])] = find_junctions(numbers, Lens.panorama(4)).items()
    assert pair == (7, 9)
    assert direction == pytest.approx([0.2706, 0.6533, -0.7071], abs=1e-4)


def test_kinds_are_told_from_a_bare_map():
    numbers = Room(PLANS["pentagon"]).shoot()[1]
    numbers[135:][numbers[135:] == FIRST_WALL] = 20  # A dado, wholly under the horizon
    numbers[:120][numbers[:120] == FIRST_WALL + 1] = 21  # A bulkhead, wholly over it
    numbers[112:116, 300:325] = 22  # A far wall, through a high window
    numbers[108:112, 300:325] = 0
    kinds = {number: plane.kind for number, plane in judge_kinds(numbers, LENS).items()}
    assert kinds == {FLOOR: "floor", CEILING: "ceiling", **dict.fromkeys([3, 4, 5, 6, 7, 20, 21, 22], "wall")}


@pytest.mark.parametrize("plan", PLANS)
def test_the_model_has_the_rooms_walls_corners_and_colours(plan, tmp_path):
    room = Room(PLANS[plan])
    meshes = model_of(room, tmp_path / "room.glb", lens=Lens.panorama(512))
    assert len(meshes) == len(room.corners) + 2
    for number, (start, end, normal, distance) in enumerate(room.walls(), FIRST_WALL):
        wall = meshes[f"wall_{number}"]
        assert -wall.vertices[:, :2] @ normal == pytest.approx(distance, rel=0.02)
        assert wall.area == pytest.approx(math.dist(start, end) * room.height, rel=0.03)
        assert wall.face_normals[0] == pytest.approx([*normal, 0], abs=0.02)
    area = sum(math.dist(start, end) * distance / 2 for start, end, _, distance in room.walls())
    for name, height, up in (("floor_1", 0, 1), ("ceiling_2", room.height, -1)):
        assert meshes[name].area == pytest.approx(area, rel=0.02)
        assert meshes[name].vertices[:, 2] == pytest.approx(height, abs=0.03)
        assert meshes[name].face_normals[:, 2] == pytest.approx(up)
    for name, mesh in meshes.items():
        seen = mesh.visual.material.baseColorTexture
        u, v = mesh.visual.uv[mesh.faces[0]].mean(0)
        shown = seen.getpixel((int(u * seen.width), int((1 - v) * seen.height)))
        assert shown == pytest.approx(colour(int(name.split("_")[1])), abs=6)


def test_a_texture_is_neither_mirrored_nor_upside_down(tmp_path):
    def mark(pixels, numbers):
        x, y = LENS.project(np.array([3.0, 2.5, 1.0]))
        pixels[int(y) - 4 : int(y) + 4, int(x) - 4 : int(x) + 4] = 255

    wall = model_of(Room(PLANS["box"]), tmp_path / "room.glb", mark)["wall_5"]
    texture = np.asarray(wall.visual.material.baseColorTexture)
    row, column = np.argwhere(texture.min(2) > 230).mean(0) / texture.shape[:2]
    to_room = np.linalg.lstsq(np.c_[wall.visual.uv, np.ones(len(wall.vertices))], wall.vertices, rcond=None)[
        0
    ]
    assert [column, 1 - row, 1] @ to_room == pytest.approx([3.0, 2.5, 2.5], abs=0.1)


@settings(max_examples=15)
@given(st.lists(st.floats(2.5, 4), min_size=4, max_size=7), st.floats(0, math.tau), st.floats(1, 2))
def test_walls_at_any_angle_are_placed_within_2_percent(radii, heading, camera):
    bearings = heading + np.arange(len(radii)) * math.tau / len(radii)
    room = Room([(r * math.cos(b), r * math.sin(b)) for r, b in zip(radii, bearings, strict=True)], camera)
    assert_placed(room, place_planes(bare(room.shoot()[1]), LENS))


def test_square_walls_correct_a_lean_that_no_ceiling_shows():
    room, lens = Room([(-9, -10), (10, -10), (10, 8), (-9, 8)]), Lens.panorama(512)
    numbers = room.shoot(lens.height, rotation(0.3, 0.006, 0))[1]
    planes = place_planes(bare(numbers * (numbers != CEILING), lens), lens, np.eye(3)).planes
    distances = [planes[FIRST_WALL + k].distance * room.camera for k in range(4)]
    assert distances == pytest.approx([10, 10, 8, 9], rel=0.02)


def test_a_level_that_is_half_a_degree_off_does_not_hold_the_walls_askew():
    room, lens = Room([(-9, -10), (10, -10), (10, 8), (-9, 8)]), Lens.panorama(512)
    numbers = room.shoot(lens.height)[1]
    placement = place_planes(bare(numbers * (numbers != CEILING), lens), lens, rotation(0, 0.01, 0))
    assert_placed(room, placement, 0.01)


def test_a_wall_that_is_seen_to_be_two_degrees_off_square_stays_so():
    room = Room([(-2, -3), (4, -3), (4.2, 2.5), (-2, 2.5)])
    planes = place_planes(bare(room.shoot()[1]), LENS).planes
    assert np.dot(planes[FIRST_WALL].normal, planes[FIRST_WALL + 1].normal) == pytest.approx(0.036, abs=0.006)


def test_a_leaning_camera_is_levelled_from_the_map_alone():
    room, lean = Room(PLANS["pentagon"]), rotation(0, 0.06, -0.04)
    placement = place_planes(bare(room.shoot(turn=lean)[1]), LENS)
    assert placement.level == pytest.approx(lean, abs=0.003)
    assert_placed(room, placement)


def test_a_strip_without_a_ceiling_is_measured_from_the_floor():
    room, lens = Room(PLANS["pentagon"]), PartialLens(512, 96, Coverage(top=112 / 256, height=96 / 256))
    assert_placed(room, place_planes(bare(room.shoot()[1][112:208], lens), lens))


def test_a_hidden_foot_is_made_up_for_by_the_head():
    room = Room(PLANS["pentagon"])
    numbers = room.shoot()[1]
    numbers[140:][numbers[140:] == FIRST_WALL] = 0
    assert_placed(room, place_planes(bare(numbers), LENS))


def test_a_wall_that_meets_nothing_keeps_its_guess_or_is_left_out():
    numbers = Room(PLANS["box"]).shoot()[1]
    for rows in (slice(0, 120), slice(136, 256)):
        numbers[rows][numbers[rows] == FIRST_WALL] = 0
    maps = bare(numbers)
    assert FIRST_WALL not in place_planes(maps, LENS).planes
    guessed = PlaneMaps(numbers, {**maps.planes, FIRST_WALL: Plane("wall", 2.2, (0, 1))})
    # It is turned to be square with the fitted walls, which shifts its distance in the fifth decimal.
    assert place_planes(guessed, LENS).planes[FIRST_WALL].distance == pytest.approx(2.2, abs=1e-4)


def test_the_foot_overrules_a_poor_guess():
    room = Room(PLANS["box"])
    maps = bare(room.shoot()[1])
    guessed = PlaneMaps(maps.numbers, {**maps.planes, FIRST_WALL: Plane("wall", 2.6, (0.26, 0.966))})
    assert_placed(room, place_planes(guessed, LENS))


def test_walls_and_floor_go_on_behind_a_column_that_hides_a_corner(tmp_path):
    def column(pixels, numbers):
        pixels[60:200, 325:350], numbers[60:200, 325:350] = 255, 0

    meshes = model_of(Room(PLANS["box"]), tmp_path / "room.glb", column)
    areas = [meshes[name].area for name in ("wall_4", "wall_5", "floor_1")]
    assert areas == pytest.approx([16.5, 18, 33], rel=0.02)
    assert np.mean(np.asarray(meshes["floor_1"].visual.material.baseColorTexture).min(2) > 200) < 0.003


def test_a_doorway_is_cut_and_the_room_behind_it_shows(tmp_path):
    meshes = model_of(Room(PLANS["box"], doorway=(1.2, 2.8)), tmp_path / "room.glb")
    assert meshes["wall_3"].area == pytest.approx(6 * 3 - 1.6 * 2.1, rel=0.03)
    assert meshes["wall_7"].vertices[:, 1] == pytest.approx(-5, rel=0.02)
    assert meshes["floor_1"].area == pytest.approx(33 + 2 * (1.6 + 1.6 * 5 / 3) / 2, rel=0.02)


@pytest.mark.parametrize(
    ("rows", "columns", "guess"),
    [
        (slice(105, 140), slice(240, 280), Plane("wall", 7, (0, -1))),
        (slice(95, 125), slice(240, 280), Plane("wall", 1.55, (0.2, -0.98))),
        (slice(60, 175), slice(255, 260), Plane("wall", 1, (0, -1))),
    ],
    ids=["a view through a window", "a second label on one wall", "a splinter"],
)
def test_a_predictors_stray_wall_is_not_built(rows, columns, guess):
    numbers = Room(PLANS["box"]).shoot()[1]
    planes = bare(numbers).planes
    numbers[rows, columns] = 20
    placement = place_planes(PlaneMaps(numbers, {**planes, 20: guess}), LENS)
    assert 20 in placement.planes
    assert sorted(panel.number for panel in build_room(numbers, LENS, placement)) == [1, 2, 3, 4, 5, 6]


def test_ground_that_is_seen_through_a_doorway_ends_soon_after_it(tmp_path):
    def outdoors(pixels, numbers):
        numbers[130:][numbers[130:] == 7], numbers[:130][numbers[:130] == 7] = FLOOR, 0

    floor = model_of(Room(PLANS["box"], doorway=(1.2, 2.8)), tmp_path / "room.glb", outdoors)["floor_1"]
    assert floor.vertices[:, 1].min() == pytest.approx(-3.9, abs=0.1)


def test_the_model_passes_the_khronos_validator_and_opens_in_blender(tmp_path):
    files = [tmp_path / "box.glb", tmp_path / "ell.glb"]
    for file in files:
        model_of(Room(PLANS[file.stem], doorway=(1.2, 2.8)), file)
    assert khronos_issues(*files) == []
    with started_blender(tmp_path) as blender:
        objects = blender("gltf.imported", files[0])
    low, high, texture_width = objects["wall_4"]
    assert [*low, *high] == pytest.approx([4, -3, 0, 4, 2.5, 3], abs=0.06)
    assert texture_width > 50


@pytest.mark.parametrize("guessed", [False, True])
@pytest.mark.parametrize(("rows", "labels"), [(4, 2), (5, 7), (8, 4), (12, 25)])
def test_a_patchwork_gives_finite_panels_that_face_the_camera(rows, labels, guessed):
    chance = np.random.default_rng(434034)
    patches = chance.integers(labels, size=(rows, 2 * rows)).astype(np.uint8)
    patches[-(rows // 3 + 1) :], patches[: rows // 4] = 40, 41
    maps = bare(resized_labels(patches, (256, 512)))
    if guessed:
        turns = {n: chance.uniform(0, 7) for n, plane in maps.planes.items() if plane.kind == "wall"}
        walls = {
            n: Plane("wall", chance.uniform(0.3, 9), (math.cos(a), math.sin(a))) for n, a in turns.items()
        }
        maps = PlaneMaps(maps.numbers, {**maps.planes, **walls})
    panels = build_room(maps.numbers, LENS, place_planes(maps, LENS))
    assert 40 in {panel.number for panel in panels}
    for panel in panels:
        corners = panel.origin + panel.triangles @ panel.axes
        assert np.abs(corners).max() < 100
        assert np.linalg.det(corners).max() < 1e-6
