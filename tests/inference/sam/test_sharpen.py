import numpy as np
import pytest
from paint_sam import PaintSam

from panosite.core.coverage import Coverage, PartialLens
from panosite.core.errors import UserError
from panosite.core.sphere import Lens
from panosite.inference.resizing import resized_labels
from panosite.inference.sam.sharpen import apply_segments, find_segments, sharpen
from panosite.stats.plane_scores import object_iou

LENS = Lens.panorama(256)
PAINT = np.array([(200, 200, 200), (60, 60, 60), (200, 60, 60), (60, 60, 200), (60, 200, 60)], np.uint8)


def room():
    """A ceiling, a floor and three walls, of which the first lies across the panorama's edge."""
    labels = np.tile(np.repeat([2, 3, 4, 2], [100, 150, 162, 100]), (256, 1))
    labels[:80], labels[180:] = 0, 1
    return labels


def shifted(labels, pixels=3):
    return np.roll(np.pad(labels, ((pixels, 0), (0, 0)), "edge")[:-pixels], pixels, axis=1)


@pytest.fixture(scope="module")
def segments():
    return find_segments(PaintSam(), PAINT[room()], LENS)


def test_each_view_is_encoded_once_and_only_uncovered_ground_is_prompted():
    sam = PaintSam()
    assert find_segments(sam, PAINT[room()], LENS).coverage > 0.98
    assert len(sam.views) == 6 and max(map(len, sam.labels)) <= 64


def test_neither_the_edge_nor_a_pole_cuts_a_piece(segments):
    assert np.mean(segments.ids[:, 0] == segments.ids[:, -1]) > 0.98
    assert len(set(segments.ids[0])) == len(set(segments.ids[-1])) == 1


def test_borders_move_onto_the_pictures_edges(segments):
    (voted,) = apply_segments(segments, PAINT[room()], [shifted(room())])
    assert object_iou(shifted(room()), room()) < 0.93
    assert object_iou(voted, room()) > 0.97


def test_a_border_moves_across_the_panoramas_edge():
    truth = np.roll(room(), -101, axis=1)
    (voted,) = sharpen(PaintSam(), PAINT[truth], LENS, [shifted(truth)])
    assert shifted(truth)[130, [-1, 0, 1]].tolist() == [2, 2, 2]
    assert voted[130, [-3, 0, 1]].tolist() == [2, 3, 3]


def test_an_exact_target_is_left_alone(segments):
    assert np.array_equal(apply_segments(segments, PAINT[room()], [room()])[0], room())


def test_two_walls_that_sam_takes_for_one_are_both_kept():
    pixels = PAINT[np.minimum(room(), 3)]
    (voted,) = sharpen(PaintSam(), pixels, LENS, [shifted(room())])
    assert object_iou(voted, room()) > 0.95
    assert np.abs(np.flatnonzero(voted[130] == 4)[0] - 253) <= 2


@pytest.mark.parametrize("stripe", [slice(243, 257), slice(249, 263)])
def test_a_corner_is_not_pulled_onto_a_stripe_of_the_walls_finish(stripe):
    pixels = PAINT[np.minimum(room(), 3)]
    pixels[80:180, stripe] += 15
    (voted,) = sharpen(PaintSam(), pixels, LENS, [shifted(room())])
    assert np.abs(np.argmax(voted[95:165] == 4, axis=1) - 253).max() <= 1


@pytest.mark.parametrize("values", [np.array([0, 7, 9, 200, 3], np.uint8), np.array([0, -5, 2**40, 1, 2])])
def test_labels_keep_their_values_type_and_size(segments, values):
    target = values[resized_labels(shifted(room()), (256, 512))]
    plain, voted = apply_segments(segments, PAINT[room()], [shifted(room()), target])
    assert voted.dtype == target.dtype and np.mean(voted == values[plain]) > 0.999


@pytest.mark.parametrize(
    "lens",
    [Lens("perspective", 512, 256), PartialLens(512, 256, Coverage(0.3, 0.3, 0.4, 0.4)), Lens.panorama(700)],
    ids=["photograph", "cropped panorama", "large panorama"],
)
def test_other_pictures_are_sharpened_too(lens):
    truth, target = (
        resized_labels(labels, (lens.height, lens.width)) for labels in (room(), shifted(room()))
    )
    (voted,) = sharpen(PaintSam(), PAINT[truth], lens, [target])
    assert object_iou(voted, truth) > 0.96


@pytest.mark.parametrize("fill", [0, 3])
def test_a_map_without_borders_stays(segments, fill):
    assert (apply_segments(segments, PAINT[room()], [np.full((256, 512), fill)])[0] == fill).all()


@pytest.mark.parametrize(
    ("target", "message"),
    [
        (np.zeros((128, 512), int), r"shape \(128, 512\)"),
        (np.zeros((256, 512)), "float64"),
        (np.arange(256 * 512).reshape(256, 512), "over 4096 values"),
    ],
)
def test_a_wrong_map_is_refused_before_sam_runs(target, message):
    sam = PaintSam()
    with pytest.raises(UserError, match=message):
        sharpen(sam, PAINT[room()], LENS, [target])
    assert not sam.views
