import itertools
import math
from dataclasses import replace

import numpy as np
import pytest
from toy_walk import STOPS, walk

from panosite.core.coverage import Coverage
from panosite.core.dataset import Instance, picture_from_json, picture_to_json
from panosite.core.errors import UserError
from panosite.core.masks import Mask
from panosite.core.sphere import Lens
from panosite.inference.tracking.choose import TRACKERS, make_tracker
from panosite.inference.tracking.odometry import Odometer


@pytest.fixture(scope="module")
def shots():
    return walk(height=1.5)


def track(shots, name="sphere", tracker=None, **options):
    """The revised pictures and the notes. True ids travel in `extra`."""
    tracker, pictures = tracker or make_tracker(name, shots[0].picture.projection, **options), []
    for shot in shots:
        found = tuple(replace(i, track_id=None, extra={"truth": i.track_id}) for i in shot.picture.instances)
        tracker.update(shot.pixels, shot.picture.time, found)
        pictures.append(replace(shot.picture, instances=found, pose=None))
    survey = tracker.finish()
    return [survey.revise(k, picture) for k, picture in enumerate(pictures)], " ".join(survey.notes)


def edited(shot, instances=None, pixels=None):
    picture = shot.picture if instances is None else replace(shot.picture, instances=tuple(instances))
    return replace(shot, picture=picture, pixels=shot.pixels if pixels is None else pixels)


def assert_one_id_each(pictures, objects=8):
    pairs = {(i.extra["truth"], i.track_id) for p in pictures for i in p.instances if i.extra["truth"]}
    assert (
        len(pairs) == len({true for true, _ in pairs}) == len({own for _, own in pairs} - {None}) == objects
    )


def worst_place(pictures, shots):
    both = (zip(p.instances, s.picture.instances, strict=True) for p, s in zip(pictures, shots, strict=True))
    return max(math.dist(a.extra["position"], b.extra["position"]) for pairs in both for a, b in pairs)


def test_tracking_again_forgets_what_was_found_before(shots):
    tracker, picture = make_tracker("published", "equirectangular"), shots[0].picture
    stale = replace(picture.instances[0], extra={"unconfirmed": True, "position": [1, 2, 3], "storey": 2})
    tracker.update(shots[0].pixels, 0, [stale])
    revised = tracker.finish().revise(0, replace(picture, instances=(stale,), extra={"leg": 2}))
    assert (revised.extra, revised.instances[0].extra) == ({}, {"storey": 2})


def test_a_walk_with_sharp_turns_gives_ids_path_and_places(shots):
    pictures, notes = track(shots, camera_height=1.5)
    assert_one_id_each(pictures)
    for picture, shot in zip(pictures, shots, strict=True):
        assert picture.pose.position == pytest.approx(shot.picture.pose.position, abs=0.15)
        assert picture.pose.matrix == pytest.approx(shot.picture.pose.matrix, abs=0.02)
        assert picture_from_json(picture_to_json(picture)) == picture
    assert worst_place(pictures, shots) < 0.4
    assert notes == ""


def test_the_doorways_give_the_height_and_the_note_says_so(shots):
    pictures, notes = track(shots)
    assert pictures[0].pose.position[2] == pytest.approx(1.5, abs=0.05)
    assert worst_place(pictures, shots) < 0.5
    assert "3 doorways" in notes


def test_a_hidden_door_gets_its_own_id_back_and_not_its_neighbours(shots):
    hidden = [edited(s, (i for i in s.picture.instances if i.track_id not in (4, 5))) for s in shots[2:9]]
    assert_one_id_each(track([*shots[:2], *hidden, shots[9]])[0])


def test_the_class_is_voted_and_a_false_alarm_is_kept_but_not_counted(shots):
    first, *others = shots[0].picture.instances
    alarm = Instance("elevator", Mask.of_window(np.ones((60, 20)), 140, 90, 320, 640), score=0.5)
    pictures, _ = track(
        [edited(shots[0], [replace(first, class_name="wall_column"), *others, alarm]), *shots[1:4]]
    )
    assert_one_id_each(pictures)
    assert pictures[0].instances[0].class_name == "column"
    kept = pictures[0].instances[-1]
    assert (kept.mask, kept.track_id, kept.extra["unconfirmed"]) == (alarm.mask, None, True)


@pytest.mark.parametrize(("name", "objects"), [("column", 8), ("dismounted_door", 9)])
def test_two_masks_in_one_place_are_one_object_unless_such_things_are_stacked(shots, name, objects):
    def with_a_piece(shot):
        column, *others = shot.picture.instances
        upper = column.mask.bitmap() & (np.arange(320)[:, None] < 175)
        piece = Instance(name, Mask.of(upper), score=0.7)
        return edited(shot, [replace(column, class_name=name), *others, piece])

    pictures, _ = track([with_a_piece(shot) for shot in shots[:5]])
    assert_one_id_each(pictures)
    assert len({i.track_id for p in pictures for i in p.instances} - {None}) == objects


def test_a_faint_detection_continues_an_object_but_starts_none(shots):
    first, *others = shots[2].picture.instances
    alarm = Instance("elevator", Mask.of_window(np.ones((60, 20)), 140, 90, 320, 640), score=0.29)
    frames = [edited(shot, [alarm, *shot.picture.instances]) for shot in shots[:5]]
    frames[2] = edited(shots[2], [alarm, *others[:3], replace(first, score=0.2), *others[3:]])
    pictures, _ = track(frames, threshold=0.3)
    assert_one_id_each(pictures)
    assert pictures[2].instances[4].score == 0.55  # Midway to its best, 0.9
    assert {(p.instances[0].track_id, p.instances[0].score) for p in pictures} == {(None, 0.29)}


@pytest.mark.parametrize(("threshold", "counted"), [(None, False), (0.25, True)])
def test_the_evidence_that_an_object_needs_goes_with_the_threshold(shots, threshold, counted):
    frames = [edited(s, [replace(s.picture.instances[0], score=0.37)] * (k < 4)) for k, s in enumerate(shots)]
    pictures, _ = track(frames, threshold=threshold)
    assert (pictures[0].instances[0].track_id is not None) == counted


def misjudge_a_turn(monkeypatch, degrees, belief):
    """The pixels give a wrong turn into the sixth frame. `belief` scales the floor's support for the step."""
    measure, frames = Odometer.step, itertools.count()

    def step(odometer, pixels):
        true = measure(odometer, pixels)
        if next(frames) != 5:
            return true
        return replace(true, yaw=true.yaw + math.radians(degrees), odds=true.odds * belief / true.odds.max())

    monkeypatch.setattr(Odometer, "step", step)


@pytest.mark.parametrize(("degrees", "belief"), [(90, 50), (180, 50), (-35, 5)])
def test_a_wrong_turn_is_mended_by_the_objects(shots, monkeypatch, degrees, belief):
    misjudge_a_turn(monkeypatch, degrees, belief)
    pictures, notes = track(shots, camera_height=1.5)
    assert_one_id_each(pictures)
    assert pictures[-1].pose.position == pytest.approx(shots[-1].picture.pose.position, abs=0.2)
    assert notes == ""


def test_a_wrong_turn_that_no_objects_can_mend_breaks_the_path_and_says_so(shots, monkeypatch):
    misjudge_a_turn(monkeypatch, 40, 5)
    halves = [(1, 4)] * 5 + [(6, 7)] * 5
    frames = [
        edited(shot, (i for i in shot.picture.instances if i.track_id in seen))
        for shot, seen in zip(shots, halves, strict=True)
    ]
    pictures, notes = track(frames, camera_height=1.5)
    assert [picture.extra["leg"] for picture in pictures] == [1] * 5 + [2] * 5
    assert "2 legs" in notes


def test_an_about_turn_that_the_objects_do_not_bear_out_is_not_believed(shots, monkeypatch):
    misjudge_a_turn(monkeypatch, 90, 5)  # On top of a true turn of 90°
    frames = [edited(shot, (i for i in shot.picture.instances if i.track_id == 1)) for shot in shots]
    pictures, notes = track(frames, camera_height=1.5)
    assert [picture.extra["leg"] for picture in pictures] == [1] * 5 + [2] * 5
    assert "2 legs" in notes


def test_a_dark_frame_has_no_pose_and_does_not_break_the_path(shots):
    dark = edited(shots[2], [], np.zeros_like(shots[2].pixels))
    pictures, notes = track([*shots[:2], dark, *shots[3:5]], camera_height=1.5)
    assert [picture.pose is None for picture in pictures] == [False, False, True, False, False]
    assert pictures[4].pose.position == pytest.approx((0.3, 4.5, 1.5), abs=0.25)
    assert "1 of 5 frames, first at 2 s" in notes


def test_a_long_gap_starts_a_leg_with_its_own_origin(shots):
    dark = [edited(shot, [], np.zeros_like(shot.pixels)) for shot in shots[2:7]]
    pictures, notes = track([*shots[:2], *dark, *shots[7:]], camera_height=1.5)
    assert [p.extra.get("leg") for p in pictures] == [1, 1, None, None, None, None, None, 2, 2, 2]
    assert pictures[7].pose.position == (0, 0, 1.5)
    assert "2 legs" in notes


def test_without_texture_there_are_ids_but_no_positions(shots):
    pictures, notes = track([edited(s, pixels=np.full_like(s.pixels, 128)) for s in shots[:4]])
    # The camera nods by 5°, which nothing reveals, so a window may start anew. No two objects may mix.
    pairs = {(i.extra["truth"], i.track_id) for p in pictures for i in p.instances}
    assert len(pairs) == len({own for _, own in pairs} - {None}) <= 9
    assert not any(p.pose or "position" in i.extra for p in pictures for i in p.instances)
    assert "could not be estimated" in notes


@pytest.mark.parametrize("name", TRACKERS)
def test_turning_on_the_spot_keeps_every_id(name):
    pictures, _ = track(walk([(0, 3, yaw) for yaw in (0, 80, 175, 290)]), name)
    assert_one_id_each(pictures)
    assert all(math.hypot(*p.pose.position[:2]) < 0.1 for p in pictures if p.pose)
    assert not any("position" in i.extra for i in pictures[0].instances if i.class_name == "outer_window")


def test_the_published_tracker_forgets_after_five_frames(shots):
    seen, unseen = shots[0], edited(shots[0], [])
    for gap, objects in ((4, 8), (5, 16)):
        pictures, _ = track([seen, *[unseen] * gap, seen], "published")
        assert len({i.track_id for picture in pictures for i in picture.instances}) == objects


def test_ten_frames_a_second_add_up_to_the_same_path():
    shots = walk([(0, 0.12 * k, 2 * k) for k in range(13)])
    shots = [replace(s, picture=replace(s.picture, time=s.picture.time / 10)) for s in shots]
    pictures, _ = track(shots, camera_height=1.7)
    assert_one_id_each(pictures)
    assert pictures[-1].pose.position == pytest.approx((0, 1.44, 1.7), abs=0.12)


@pytest.mark.parametrize("name", TRACKERS)
def test_an_ordinary_video_is_tracked_but_not_placed(name):
    stops = [(-1, 0.2 * k, 70 + 7 * k) for k in range(5)]
    pictures, notes = track(walk(stops, lens=Lens("perspective", 480, 320, 1.3)), name)
    assert_one_id_each(pictures, objects=3)
    assert not any(p.pose or "position" in i.extra for p in pictures for i in p.instances)
    assert "not placed" in notes or "no positions" in notes


def test_a_band_around_the_horizon_is_placed_too(shots):
    def band(shot):
        masks = [replace(i, mask=Mask.of(i.mask.bitmap()[60:260])) for i in shot.picture.instances]
        return edited(shot, masks, shot.pixels[60:260])

    coverage = Coverage(top=60 / 320, height=200 / 320)
    pictures, _ = track([band(shot) for shot in shots[:4]], camera_height=1.5, coverage=coverage)
    assert pictures[3].pose.position[:2] == pytest.approx(STOPS[3][:2], abs=0.2)


@pytest.mark.parametrize("name", TRACKERS)
def test_a_replay_after_reset_gives_the_same_result(shots, name):
    tracker = make_tracker(name, "equirectangular")
    assert tracker.finish().stops == ()
    first = track(shots[:3], tracker=tracker)
    tracker.reset()
    assert track(shots[:3], tracker=tracker) == first


@pytest.mark.parametrize("name", TRACKERS)
@pytest.mark.parametrize("frames", [1, 3])
def test_a_walk_may_be_one_frame_or_hold_nothing(shots, name, frames):
    assert not any(p.instances for p in track([edited(s, []) for s in shots[:frames]], name)[0])
    odd = [Instance("Tür", Mask.of(np.full((320, 640), filled)), score=0.4) for filled in (True, False)]
    pictures, _ = track([edited(s, odd) for s in shots[:frames]], name)
    assert all(len({i.track_id for i in p.instances}) == 2 for p in pictures)


def test_frames_of_a_few_pixels_are_tracked_without_a_path(shots):
    pictures, notes = track([edited(shots[0], pixels=np.zeros((1, 2, 3), np.uint8))] * 2)
    assert_one_id_each(pictures)
    assert "could not be estimated" in notes


@pytest.mark.parametrize(
    ("name", "height", "message"),
    [
        ("spere", None, "Did you mean 'sphere'"),
        ("sphere", 170, "in metres"),
        ("sphere", math.nan, "in metres"),
    ],
)
def test_bad_options_are_refused(name, height, message):
    with pytest.raises(UserError, match=message):
        make_tracker(name, "equirectangular", height)
