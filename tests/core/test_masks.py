import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from pycocotools import mask as reference

from panosite.core.masks import Mask


@st.composite
def bitmaps(draw):
    rng = np.random.default_rng(draw(st.integers(0, 10_000)))
    coarse = rng.random(rng.integers(1, 9, 2)) < draw(st.sampled_from([0, 0.1, 0.5, 0.9, 1]))
    return np.kron(coarse, np.ones(rng.integers(1, 60, 2), bool))


@given(bitmaps())
def test_agrees_with_pycocotools(bitmap):
    theirs, ours = reference.encode(np.asfortranarray(bitmap, np.uint8)), Mask.of(bitmap)
    assert ours == Mask.of_coco(theirs)
    assert ours.area == reference.area(theirs)
    assert list(ours.box) == reference.toBbox(theirs).tolist()
    assert np.array_equal(ours.bitmap(), bitmap)


@given(bitmaps())
def test_a_window_holds_the_whole_mask(bitmap):
    mask = Mask.of(bitmap)
    assert Mask.of_window(*mask.window(), *bitmap.shape) == mask


@given(bitmaps(), st.integers(-500, 500))
def test_a_window_wraps_round_the_edge(bitmap, shift):
    assert Mask.of_window(bitmap, 0, shift, *bitmap.shape) == Mask.of(np.roll(bitmap, shift, axis=1))


@given(bitmaps(), st.integers(1, 90), st.integers(1, 90))
def test_resizing_takes_the_nearest_pixel(bitmap, height, width):
    rows, columns = (
        (2 * np.arange(new) + 1) * old // (2 * new)
        for new, old in zip((height, width), bitmap.shape, strict=True)
    )
    assert Mask.of(bitmap).resized(height, width) == Mask.of(bitmap[np.ix_(rows, columns)])


@given(st.text("0123456789:AO`PQo é", max_size=8) | st.lists(st.integers(-1, 4), max_size=7))
def test_counts_are_refused_or_mean_what_pycocotools_reads(counts):
    try:
        mask = Mask.of_coco({"size": [2, 3], "counts": counts})
    except ValueError:
        assert isinstance(counts, str) or sum(counts) != 6 or min(counts) < 0
    else:
        assert mask == Mask.of(reference.decode(mask.coco()))


def test_empty_runs_are_taken_out():
    assert Mask.of_coco({"size": [2, 3], "counts": [1, 2, 0, 1, 0, 0, 2, 0]}).runs().tolist() == [1, 3, 2]
