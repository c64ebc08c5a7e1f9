import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from panosite.core.coverage import Coverage, PartialLens
from panosite.core.sphere import Lens, angles
from panosite.inference.detector import Detections
from panosite.inference.stitching import overlap, published
from panosite.inference.views import LAYOUTS, Glance, layout_views, ring

CLASSES = ("door", "door_frame", "outer_window", "staircase")
LENS, SIZE = Lens.panorama(180), 112


def patch(west, east, south, north, lens=LENS):
    """The pixels between two longitudes and two latitudes, in degrees."""
    longitude, latitude = np.degrees(angles(lens.rays()))
    return ((longitude - west) % 360 < east - west) & (latitude > south) & (latitude < north)


def see(objects, view, lens=LENS):
    """What a faultless detector finds in a view, given each object's class, bitmap and perhaps score."""
    scores, logits = [], []
    for name, bitmap, *score in objects:
        seen = view.cut(bitmap.astype(np.float32), lens, SIZE) * 12 - 6
        if (seen > 0).any():
            scores.append(np.eye(len(CLASSES))[CLASSES.index(name)] * (score[0] if score else 0.9))
            logits.append(seen)
    return Detections(np.reshape(scores, (-1, len(CLASSES))), np.reshape(logits, (-1, SIZE, SIZE)))


def stitched(objects, layout="fast", lens=LENS):
    views = layout_views(layout, lens)
    return overlap.stitch([see(objects, view, lens) for view in views], views, lens, CLASSES, 0.05)


def iou(instance, bitmap):
    return (instance.mask.bitmap() & bitmap).sum() / (instance.mask.bitmap() | bitmap).sum()


def assert_found(instances, objects, least=0.9):
    assert sorted(instance.class_name for instance in instances) == sorted(name for name, _ in objects)
    for name, bitmap in objects:
        assert max(iou(i, bitmap) for i in instances if i.class_name == name) > least


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("middle", [0, 45, 180])
def test_an_object_across_views_or_the_edge_is_one(layout, middle):
    objects = [("door", patch(middle - 15, middle + 15, -30, 20))]
    (found,) = stitched(objects, layout)
    assert_found([found], objects, 0.85)
    assert found.score == pytest.approx(0.9, abs=0.01)


@settings(max_examples=25)
@given(st.integers(-180, 180), st.integers(8, 40), st.sampled_from(["fast", "thorough", "cube"]))
def test_neighbours_and_what_is_seen_through_a_doorway_stay_apart_at_any_yaw(yaw, width, layout):
    objects = [
        ("door", patch(yaw - width, yaw, -25, 15)),
        ("door", patch(yaw, yaw + width, -25, 15)),
        ("door_frame", patch(yaw + 90, yaw + 130, -30, 20)),
        ("outer_window", patch(yaw + 100, yaw + 125, -10, 15)),
    ]
    assert_found(stitched(objects, layout), objects, 0.8)


@pytest.mark.parametrize("layout", ["fast", "thorough", "cubes"])
def test_an_object_wider_than_any_view_and_one_in_pieces_are_each_one(layout):
    hidden_in_part = patch(-60, -20, -20, 20) & ~patch(-45, -35, -90, 90)
    objects = [("staircase", patch(60, 250, -35, 10)), ("door", hidden_in_part)]
    assert_found(stitched(objects, layout), objects)


def stitch_ring(objects_by_view):
    """Twelve views 30° apart, of which the last, the first and the second see straight ahead."""
    views = ring(12)
    detections = [see(objects_by_view.get(k, []), view) for k, view in enumerate(views)]
    return overlap.stitch(detections, views, LENS, CLASSES, 0.05)


AHEAD = patch(-5, 5, -15, 10)


def test_the_class_is_a_vote():
    (found,) = stitch_ring(
        {11: [("door", AHEAD, 0.7)], 0: [("door_frame", AHEAD, 0.8)], 1: [("door", AHEAD, 0.7)]}
    )
    assert found.class_name == "door"


def test_views_that_could_see_an_object_and_did_not_lower_its_score():
    (lonely,) = stitch_ring({0: [("door", AHEAD, 0.9)]})
    (agreed,) = stitch_ring({view: [("door", AHEAD, 0.6)] for view in (11, 0, 1)})
    assert lonely.score < 0.5 < agreed.score


def test_a_view_that_shows_an_object_finely_has_the_larger_say():
    views = Glance(0, fov=120), Glance(0, fov=60)  # The second has three times the pixels to a degree.
    detections = [see([], views[0]), see([("door", AHEAD, 0.8)], views[1])]
    (found,) = overlap.stitch(detections, views, LENS, CLASSES, 0.05)
    assert found.score == pytest.approx(0.6)


def test_one_object_under_two_classes_is_one():
    twice = [("door", AHEAD, 0.8), ("door_frame", AHEAD, 0.7)]
    assert [found.class_name for found in stitch_ring(dict.fromkeys((11, 0, 1), twice))] == ["door"]


def test_a_whole_mask_outweighs_one_that_a_border_cuts():
    door = patch(5, 25, -15, 10)
    (found,) = stitch_ring({0: [("door", door)], 11: [("door", patch(5, 25, -22, 10))]})
    assert iou(found, door) > 0.95


@pytest.mark.parametrize("layout", ["thorough", "cube", "panorama"])
def test_the_helmet_is_never_a_detection(layout):
    underfoot = ("staircase", patch(-40, 40, -70, -10))
    assert_found(stitched([("door", patch(-180, 180, -90, -45)), underfoot], layout), [underfoot], 0.85)


@pytest.mark.parametrize(
    "lens",
    [
        Lens("equirectangular", 2203, 1100),
        PartialLens(540, 180, Coverage(top=1 / 6, height=2 / 3)),
        PartialLens(200, 160, Coverage(0.8, 0.25, 0.4, 0.6, pitch=0.1, roll=0.2)),
    ],
)
def test_masks_lie_on_the_inputs_own_pixels(lens):
    objects = [("door", patch(165, 195, -25, 15, lens))]
    assert_found(stitched(objects, "fast", lens), objects, 0.95)


@pytest.mark.parametrize(("width", "height"), [(320, 180), (120, 300), (200, 200)])
def test_an_ordinary_photograph_has_no_edge_to_cross_and_no_helmet(width, height):
    left, right, low = np.zeros((3, height, width), bool)
    left[20:90, :40], right[20:90, -40:], low[-30:, 20:-20] = True, True, True
    objects = [("door", left), ("door", right), ("staircase", low)]
    assert_found(stitched(objects, lens=Lens("perspective", width, height)), objects)


def test_nothing_seen_is_nothing_found():
    assert stitched([]) == ()


def stitched_as_published(objects):
    views = LAYOUTS["cube"]
    return published.stitch([see(objects, view) for view in views], views, LENS, CLASSES, 0.3, SIZE)


def test_the_published_stitch_joins_an_object_across_faces_and_the_edge():
    objects = [("door", patch(30, 60, -30, 20)), ("outer_window", patch(165, 195, -10, 20))]
    assert_found(stitched_as_published(objects), objects)


def test_the_published_stitch_merges_neighbours_under_the_class_of_the_larger():
    door, window = patch(15, 45, -30, 20), patch(45, 55, -10, 20)
    assert_found(stitched_as_published([("door", door), ("outer_window", window)]), [("door", door | window)])
