"""Labels and pictures from real Cycles renders."""

import itertools

import numpy as np
import pytest
from PIL import Image

from panosite.core.dataset import read_dataset
from panosite.core.sphere import CUBE_FACES, Lens, Pose, rotation
from panosite.procgen.chance import Dice
from panosite.procgen.develop import exposure_of, tone
from panosite.procgen.job import Job
from panosite.procgen.rooms import Rect
from panosite.procgen.sampler import plan_scene, plan_site
from panosite.procgen.settings.files import override
from panosite.procgen.settings.schema import SCENARIOS, Settings
from panosite.procgen.viewpoints import GUARANTEES


def job_with(*changes, **job):
    return Job(override(Settings(), ["cameras.operator_share=0", "cameras.tripod_share=0", *changes]), **job)


def iou(a, b):
    return (a & b).sum() / (a | b).sum()


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_20_scenes_show_what_their_scenario_guarantees(blender, scenario):
    job = Job(scenario=scenario, size=96, seed=11)
    for index in range(20):
        [(passes, instances)] = blender("generator.shoot", job, index)
        names = {instance.class_name for instance in instances}
        assert set(GUARANTEES[scenario]) <= names, index
        assert scenario != "empty_structure" or not any(e.class_name for e in plan_scene(job, index).elements)
        # What is labelled can be seen: neither it nor what lies round it is lost in the dark.
        picture = tone(passes.colour, exposure_of(passes.colour, job.lens)).max(axis=2)
        for instance in instances:
            left, top, width, height = instance.mask.box
            patch = picture[max(0, top - 2) : top + height + 2, max(0, left - 2) : left + width + 2]
            assert patch.max() > 40 and np.ptp(patch) > 8, (index, instance.class_name)


@pytest.mark.parametrize("scenario", SCENARIOS[:-1])
def test_masks_agree_with_an_independent_ray_cast(blender, scenario):
    job = job_with("labels.min_area=0", scenario=scenario, size=96, seed=12)
    [(_, instances)] = blender("generator.shoot", job, 0)
    cast = blender("generator.cast_rays", job, 0)
    ours = {instance.track_id: instance.mask.bitmap() for instance in instances}
    pairs = np.array([(ours.get(number, np.zeros_like(mask)), mask) for number, mask in cast.items()])
    assert iou(pairs[:, 0], pairs[:, 1]) >= 0.99


def view_through_a_doorway(job):
    """A scene, and a pose that looks through a bare doorway at a column in the room behind it."""
    for index in range(50):
        site, _ = plan_site(job, Dice(job.seed, index), job.scenario, "shell")
        parts = list(enumerate(site.elements, 1))
        for (way, doorway), (post, column) in itertools.product(parts, parts):
            if (doorway.class_name, column.class_name) != ("door_frame", "column"):
                continue
            x, y, _, _ = np.linalg.inv(doorway.placement) @ column.placement[:, 3]
            within = [(doorway.placement @ (0, 0.1, 0, 1))[:2], column.placement[:2, 3]]
            in_one_room = all(site.focus.clear.meets(Rect(*at, *at).grown(0.01)) for at in within)
            if in_one_room and 2 < y < 6 and abs(x) < 0.1 * y:
                eye = (doorway.placement @ (-x / y * 1.3, -1.3, 1.5, 1))[:3]
                aim = column.placement[:3, 3] - eye
                return index, Pose.of(eye, rotation(np.arctan2(aim[0], aim[1]))), way, post
    raise AssertionError("no such scene")


def test_a_column_seen_through_a_doorway_keeps_its_own_mask(blender):
    empty = ["layout.stage=shell", "clutter.density=0", "clutter.look_alikes=0", "clutter.figures=0"]
    job, frames = (
        job_with(*empty, f"labels.doorways={mode}", scenario="column_grid") for mode in ("opening", "frame")
    )
    index, pose, way, post = view_through_a_doorway(job)
    whole, alone = (
        {
            i.track_id: i.mask.bitmap()
            for i in blender("generator.shoot", j, index, [(pose, Lens.face(128))])[0][1]
        }
        for j in (job, frames)
    )
    assert whole[post].sum() > 50 and whole[way][whole[post]].all()
    assert np.array_equal(alone[post], whole[post]) and not alone[way][alone[post]].any()
    assert whole[way][alone[way]].all() and 0 < alone[way].sum() < whole[way].sum() / 2


def test_labels_ignore_light_and_quality_and_slivers_go_by_area(blender):
    def labels(quality, *changes):
        job = job_with(*changes, scenario="column_grid", size=64, seed=2)
        return blender("generator.shoot", job, 0, None, quality)[0][1]

    usual = labels("draft")
    assert usual == labels("high", "lighting.daylight=0", "lighting.lamps=0", "surfaces.brightness=0.3")
    large = labels("draft", "labels.min_area=100")
    assert large == [i for i in usual if i.mask.area >= 100 * (32 * np.pi / 180) ** 2]
    assert 0 < len(large) < len(labels("draft", "labels.min_area=0"))


def test_a_panorama_agrees_with_faces_from_the_same_spot(blender):
    job = job_with("labels.min_area=0", scenario="column_grid", seed=2)
    pose, panorama, face = plan_scene(job, 0).shots[0].pose, Lens.panorama(384), Lens.face(96)
    views = [(Pose.of(pose.position, pose.matrix @ turn), face) for turn in CUBE_FACES]
    (_, around), *faces = blender("generator.shoot", job, 0, [(pose, panorama), *views])
    pairs = []
    for turn, (_, instances) in zip(CUBE_FACES, faces, strict=True):
        x, y = panorama.project(face.rays() @ turn.T)
        seen = {instance.track_id: instance.mask.bitmap() for instance in instances}
        for instance in around:
            cut = instance.mask.bitmap()[y.astype(int), x.astype(int) % panorama.width]
            pairs.append((cut, seen.get(instance.track_id, np.zeros_like(cut))))
    assert iou(*np.array(pairs).swapaxes(0, 1)) > 0.95


def test_an_object_across_the_edge_is_one_annotation(blender):
    job = job_with(scenario="facade")
    pose = plan_scene(job, 0).shots[0].pose
    [(_, ahead)] = blender(
        "generator.shoot", job, 0, [(Pose.of(pose.position, rotation(0)), Lens.panorama(96))]
    )
    window = max((i for i in ahead if i.class_name == "outer_window"), key=lambda i: i.mask.area)
    column = int(window.mask.bitmap().sum(axis=0).argmax())
    turned = Pose.of(pose.position, rotation(column / 192 * 2 * np.pi))
    [(_, behind)] = blender("generator.shoot", job, 0, [(turned, Lens.panorama(96))])
    [split] = [i for i in behind if i.track_id == window.track_id]
    assert iou(split.mask.bitmap(), np.roll(window.mask.bitmap(), -column, axis=1)) > 0.97


def test_the_split_render_looks_like_a_plain_one(blender):
    job = job_with(scenario="facade", size=128, seed=3)
    plain, split = (
        blender("generator.shoot", job, 0, None, quality)[0][0].colour for quality in ("high", "standard")
    )
    assert split.mean(axis=(0, 1)) == pytest.approx(plain.mean(axis=(0, 1)), rel=0.05)
    gains = exposure_of(plain, job.lens)
    error = tone(split, gains).astype(int) - tone(plain, gains)
    # In blocks, because at this size a single ray a pixel cannot match the textures.
    assert np.abs(error.reshape(16, 8, 16, 8, 3).mean(axis=(1, 3))).mean() < 8


def test_depth_and_planes_describe_the_same_room(rendered_panoramas):
    dataset = read_dataset(rendered_panoramas)
    for picture in dataset.pictures:
        depth, numbers = (
            np.array(Image.open(dataset.folder / picture.extra[k])) for k in ("depth", "planes")
        )
        points = (
            picture.pose.position
            + Lens.panorama(128).rays() @ picture.pose.matrix.T * depth[..., None] / 1000
        )
        assert {plane["kind"] for plane in picture.extra["plane_list"]} >= {"wall", "floor"}
        for number, plane in enumerate(picture.extra["plane_list"], 1):
            assert np.abs(points[numbers == number] @ plane["normal"] - plane["offset"]).max() < 0.025


def test_an_object_keeps_its_track_id_and_place_through_a_walk(rendered_walk):
    seen = {}
    for instance in (i for picture in read_dataset(rendered_walk).pictures for i in picture.instances):
        seen.setdefault(instance.track_id, []).append((instance.class_name, *instance.extra["position"]))
    assert max(map(len, seen.values())) > 3 and all(len(set(rows)) == 1 for rows in seen.values())


def test_blender_does_not_grow_from_scene_to_scene(blender, tmp_path):
    for number in range(40):
        Image.new("RGB", (4, 4)).save(tmp_path / f"{number}.png")
    job = job_with(f"surfaces.textures='{tmp_path}'", "surfaces.texture_share=1")
    first, _, _, again = blender("generator.data_after", job, [0, 1, 2, 0])
    assert first == again and all(first)


@pytest.mark.parametrize(("quality", "other"), [("draft", "standard"), ("standard", "draft")])
def test_a_scenes_pixels_do_not_depend_on_the_scene_before(blender, quality, other):
    job, order = Job(seed=2027, size=64), [(3, quality), (2, quality), (3, quality), (6, other), (3, quality)]
    first, _, again, _, third = (blender("generator.shoot", job, k, None, q)[0][0].colour for k, q in order)
    assert np.array_equal(first, again) and np.array_equal(first, third)


@pytest.mark.parametrize(("name", "quality"), [("Ziegel grün.JPG", "draft"), ("煉瓦" * 15 + ".png", "high")])
def test_a_users_own_texture_covers_the_walls_the_right_way_up(blender, tmp_path, name, quality):
    stripes = np.zeros((64, 16, 3), np.uint8)
    stripes[:32, :, 0] = stripes[32:, :, 1] = 230
    Image.fromarray(stripes).save(tmp_path / name)
    # A metre wide is 4 m high, so a wall is green up to 2 m and red above.
    own = [f"surfaces.textures='{tmp_path}'", "surfaces.texture_share=1", "surfaces.texture_width=1"]
    job = job_with(*own, "surfaces.wear=0", "clutter.density=0", scenario="empty_structure", size=64)
    plan = plan_scene(job, 0)
    pose = plan.shots[0].pose
    [(passes, _)] = blender("generator.shoot", job, 0, None, quality)
    walls = np.isin(passes.ids, [k for k, element in enumerate(plan.elements, 1) if element.kind == "wall"])
    height = pose.position[2] + (job.lens.rays() @ pose.matrix.T)[..., 2] * passes.distance
    low, high = (np.median(passes.colour[walls & (abs(height - at) < 0.3)], axis=0) for at in (1.4, 2.4))
    assert low[1] > 5 * max(low[0], low[2]) and high[0] > 5 * max(high[1], high[2])


@pytest.mark.parametrize("name", ["Himmel blau.HDR", "sky.exr"])
def test_a_users_own_sky_is_seen_outside(blender, tmp_path, name):
    blender("generator.save_sky", tmp_path / name, (2, 0, 1))
    job = job_with(f"lighting.hdris='{tmp_path}'", scenario="facade")
    above_the_roof = (Pose.of((0, 0, 30), rotation(0)), Lens.panorama(32))
    [(passes, _)] = blender("generator.shoot", job, 0, [above_the_roof])
    strength = plan_scene(job, 0).daylight.horizon[1]
    assert np.median(passes.colour[passes.ids == 0], axis=0) / strength == pytest.approx((2, 0, 1), abs=0.02)


@pytest.mark.parametrize("suffix", [".blend", ".glb"])
def test_a_users_own_part_is_placed_and_labelled(blender, tmp_path, suffix):
    blender("generator.save_model", tmp_path / f"Column.cone{suffix}")
    own = [f"own_parts.files='{tmp_path}'", "own_parts.share=1"]
    ours, theirs = (
        {i.track_id: i.mask.bitmap() for i in instances if i.class_name == "column"}
        for changes in ([], own)
        for _, instances in blender("generator.shoot", job_with(*changes, scenario="column_grid", size=96), 0)
    )
    nearest = max(ours, key=lambda number: ours[number].sum())
    assert 0.15 < iou(ours[nearest], theirs[nearest]) < 0.9
