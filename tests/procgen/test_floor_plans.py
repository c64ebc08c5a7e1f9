"""What every plan guarantees, checked without Blender."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from panosite.core.classes import CLASSES
from panosite.core.errors import UserError
from panosite.procgen.building.walls import subtract
from panosite.procgen.chance import Dice
from panosite.procgen.clutter.furnish import furnish
from panosite.procgen.job import Job
from panosite.procgen.parts.stairs import staircase
from panosite.procgen.plan import Box
from panosite.procgen.rooms import Rect
from panosite.procgen.sampler import check_job, plan_scene, plan_site, scenario_of
from panosite.procgen.settings.files import override
from panosite.procgen.settings.schema import SCENARIOS, Settings
from panosite.procgen.settings.structure import STAGES, Circulation
from panosite.procgen.viewpoints import GUARANTEES

CELL = 0.1


def job_with(*changes, **job):
    return Job(override(Settings(), changes), **job)


def world_quads(element):
    return np.concatenate(
        [(s := piece.shape.moved(element.placement)).vertices[s.quads] for piece in element.pieces]
    )


def floor_regions(site):
    """Numbers the parts of the floor between which someone 0.4 m wide can pass, opening doors on the way."""

    def cells(rect):
        x0, y0, x1, y1 = (max(0, round(edge / CELL)) for edge in rect)
        return np.s_[x0:x1, y0:y1]

    free = np.zeros([int(side / CELL) + 1 for side in site.shell.size], bool)
    for room in site.rooms:
        free[cells(room.clear.grown(-0.2))] = True
    for opening in (opening for opening in site.openings if opening.kind == "doorway"):
        half = opening.hole.size[0] / 2 - 0.2
        free[cells(Rect.under(opening.frame, -half, -opening.boundary.thickness - 0.3, half, 0.3))] = True
    leaves = [
        Rect.under(o.frame, -o.hole.size[0] / 2 - 0.6, -2, o.hole.size[0] / 2 + 0.6, 1.6)
        for o in site.openings
        if o.kind == "doorway" and not o.passable
    ]
    for solid in (solid for room in site.rooms for solid in room.solids):
        is_leaf = any(leaf.meets(solid) for leaf in leaves) and any(
            solid.meets(apron) for room in site.rooms for apron in room.reserved
        )
        free[cells(solid.grown(0.2))] &= is_leaf
    regions = ndimage.label(free)[0]
    return [set(np.unique(regions[cells(room.clear)])) - {0} for room in site.rooms if room.kind != "shaft"]


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_200_floors_hold_together(scenario):
    for seed in range(200):
        dice, stage = Dice(seed, 0), STAGES[seed % 5]
        site, viewpoints = plan_site(Job(seed=seed), dice, scenario, stage)
        for room in site.rooms if seed % 8 == 0 else []:
            furnish(room, site.settings, stage, dice, 1.0)
        for room in site.rooms:
            assert not any(a.meets(b) for a, b in itertools.combinations(room.solids, 2)), seed
            for face in room.faces:
                assert not any(a.grown(0.1).meets(b) for a, b in itertools.combinations(face.holes, 2)), seed
                assert all(
                    0 < h.x0 < h.x1 < face.length and 0 <= h.y0 < h.y1 < room.height for h in face.holes
                ), seed
                fronts = [Rect.under(face.frame, h.x0 + 0.1, 0, h.x1 - 0.1, 0.1) for h in face.holes]
                assert not any(front.meets(shaft) for front in fronts for shaft in room.shafts), seed
        for viewpoint in viewpoints:
            spot = Rect(*viewpoint.point, *viewpoint.point).grown(0.4)
            assert not any(map(spot.meets, viewpoint.room.solids)), seed
            assert viewpoint.room.clear.grown(-0.4).meets(spot.grown(-0.39)), seed
        assert set.intersection(*floor_regions(site)), seed
        labelled = {element.class_name for element in site.elements} - {None}
        assert set(GUARANTEES[scenario]) <= labelled and bool(labelled) == (scenario != "empty_structure")


def test_an_opening_goes_through_both_halves_of_its_wall():
    site, _ = plan_site(Job(), Dice(3, 0), "partitions", "shell")
    for opening in (opening for opening in site.openings if opening.boundary.back):
        boundary = opening.boundary
        back = [boundary.back.frame @ (hole.centre[0], 0, hole.centre[1], 1) for hole in boundary.back.holes]
        expected = opening.frame @ (0, -boundary.thickness, opening.hole.centre[1], 1)
        assert any(np.allclose(point, expected) for point in back)


@st.composite
def whole_boxes(draw):
    low = draw(st.tuples(*[st.integers(0, 5)] * 3))
    return Box(low, tuple(value + draw(st.integers(1, 4)) for value in low))


@given(whole_boxes(), st.lists(whole_boxes(), max_size=4))
def test_subtraction_leaves_each_remaining_cell_once(solid, holes):
    def cover(boxes):
        grid = np.zeros((9, 9, 9), int)
        for box in boxes:
            grid[tuple(map(slice, box.low, box.high))] += 1
        return grid

    assert np.array_equal(cover(subtract(solid, holes)), cover([solid]) * (cover(holes) == 0))


@given(st.integers(0, 999), st.floats(2.4, 10), st.sampled_from(["straight", "l", "u"]))
def test_stairs_can_be_climbed(seed, ceiling, shape):
    stair = staircase(np.random.default_rng(seed), Circulation(stair_shape=shape), ceiling, 0.25)
    vertices = np.concatenate([piece.shape.vertices for piece in stair.steps])
    assert 12 <= stair.count <= 20
    assert 0.15 < vertices[:, 2].max() / stair.count < 0.21
    assert stair.footprint.y0 == pytest.approx(0, abs=1e-9)
    assert (vertices[:, :2] > np.array(stair.footprint[:2]) - 0.15).all()
    assert (vertices[:, :2] < np.array(stair.footprint[2:]) + 0.15).all()


def test_a_mixed_run_has_every_class_and_a_quarter_of_empty_scenes():
    assert sorted(scenario_of(Job(), index) for index in range(8)) == sorted([*SCENARIOS, "empty_structure"])
    assert {e.class_name for index in range(8) for e in plan_scene(Job(), index).elements} == {*CLASSES, None}


def fingerprint(plan, kinds=("wall", "part", "clutter", "overhead")):
    return [world_quads(e).tobytes() for e in plan.elements if e.kind in kinds and e.pieces], plan.shots


def test_a_scene_depends_only_on_settings_seed_and_index():
    first, other, again = (plan_scene(Job(seed=seed, scenario="facade"), 4) for seed in (0, 1, 0))
    assert fingerprint(first) == fingerprint(again) != fingerprint(other)
    assert (first.materials, first.lamps) == (again.materials, again.lamps)


@pytest.mark.parametrize("change", ["surfaces.wear=0", "lighting.daylight=5", "clutter.density=3"])
def test_changing_one_group_leaves_the_building_and_cameras(change):
    before, after = (
        plan_scene(job, 1) for job in (Job(scenario="facade"), job_with(change, scenario="facade"))
    )
    assert fingerprint(before, ("wall", "part")) == fingerprint(after, ("wall", "part"))


@pytest.mark.parametrize(
    ("scenario", "changes", "advice"),
    [
        ("column_grid", ["columns.spacing=15", "layout.length=10"], "columns.spacing"),
        ("facade", ["layout.width=6", "layout.corridor_width=5"], "layout.corridor_width"),
        ("elevator_lobby", ["circulation.lifts=6", "layout.width=9"], "circulation.lifts"),
        ("stairwell", ["layout.length=6", "layout.width=6.5", "circulation.stair_width=2.5"], "layout"),
    ],
)
def test_settings_that_cannot_fit_name_what_to_change(scenario, changes, advice):
    with pytest.raises(UserError, match=advice):
        check_job(job_with(*changes, scenario=scenario))


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_a_walk_never_passes_through_a_solid(scenario):
    for seed in range(3):
        plan = plan_scene(
            job_with("walk.fps=10", "walk.frames=400", seed=seed, scenario=scenario, view="walk"), 0
        )
        path = np.array([shot.pose.position for shot in plan.shots])
        steps = np.linalg.norm(np.diff(path[:, :2], axis=0), axis=1)
        assert steps.max() < 0.14 and steps.sum() > 30
        for element in (
            e for e in plan.elements if e.pieces and e.kind in ("wall", "part", "clutter", "overhead")
        ):
            quads = world_quads(element)
            low, high = quads.min(axis=1), quads.max(axis=1)
            # Only what is square to the axes is as large as its bounds.
            body = (
                (high[:, 2] > 0.3)
                & (low[:, 2] < path[0, 2] + 0.05)
                & ((high - low)[:, :2].min(axis=1) < 0.15)
            )
            near = (path[:, None, :2] > low[body, :2] - 0.08) & (path[:, None, :2] < high[body, :2] + 0.08)
            assert not near.all(axis=2).any(), (seed, element.name)
