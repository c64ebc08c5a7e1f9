import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from panosite.core.sphere import Lens, rotation
from panosite.procgen.grime import begrime


def shade(distance, lens, amount=1.0):
    return begrime(np.ones((*distance.shape, 3), np.float32), distance.astype(np.float32), lens, amount)[
        ..., 0
    ]


def in_cube(lens, turn=0.0):
    """Distances from the middle of a cube of 4 m."""
    return 2 / np.abs(lens.rays() @ rotation(turn).T).max(axis=-1)


@settings(max_examples=20, derandomize=True, deadline=None)
@given(st.floats(-0.4, 0.4), st.floats(-0.4, 0.4), st.integers(200, 333))
def test_a_flat_wall_stays_clean_up_to_the_border(across, up, size):
    lens = Lens.face(size)
    assert shade(3 / (lens.rays() @ (across, 1, up)), lens).min() > 0.98


def test_a_corner_darkens_and_a_ridge_does_not():
    lens = Lens.face(400)
    x, y, _ = np.moveaxis(lens.rays(), -1, 0)
    corner = shade(3 / (y + np.abs(x)), lens)[200]
    ridge = shade(3 / np.maximum(y - np.abs(x), 0.1), lens)[200]
    assert corner[200] < 0.5 < corner[210] < 1 and corner[240] > 0.98
    assert ridge[180:220].min() > 0.98


@pytest.mark.parametrize(("gap", "shaded"), [(0.05, True), (3, False)])
def test_only_what_is_near_a_wall_shades_it(gap, shaded):
    lens = Lens.face(400)
    depth = np.full((400, 400), 5.0)
    depth[:, 150:200] -= gap
    assert (shade(depth / lens.rays()[..., 1], lens)[200, 200] < 0.9) == shaded


def test_a_panorama_has_no_seam():
    lens = Lens.panorama(256)
    distance = in_cube(lens, np.pi / 4)
    whole = shade(distance, lens)
    assert whole[128, 0] < 0.7
    np.testing.assert_allclose(shade(np.roll(distance, 64, 1), lens), np.roll(whole, 64, 1), atol=1e-4)


def test_the_shade_is_alike_at_any_size():
    small, large = (-np.log(shade(in_cube(lens), lens)).mean() for lens in map(Lens.panorama, (400, 1600)))
    assert small == pytest.approx(large, rel=0.2)


@pytest.mark.parametrize("lens", [Lens.face(32), Lens.face(33), Lens.panorama(35), Lens.panorama(401)])
def test_any_distances_only_darken(lens):
    distance = 10 ** np.random.default_rng(0).uniform(-3, 4, (lens.height, lens.width))
    found = shade(distance, lens, 2)
    assert ((found >= 0) & (found <= 1)).all() and (shade(distance, lens, 0) == 1).all()
