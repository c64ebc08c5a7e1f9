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
