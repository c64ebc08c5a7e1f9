import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from panosite.procgen.polish import mended, shaded
from panosite.procgen.relight import Geometry, spread_light


def wall(distance):
    normals = np.zeros((3, *distance.shape), np.float32)
    normals[1] = -1
    return Geometry(normals, distance.astype(np.float32))


def grey(values):
    return np.stack([np.float32(values)] * 3)


def test_light_that_leaked_onto_a_nearer_surface_is_taken_back():
    distance, true = np.full((64, 64), 4.0), np.ones((64, 64))
    distance[:, 30:34], true[:, 30:34] = 2, 0.1
    leaked = np.maximum(true, 0.4)
    found = mended(grey(leaked), grey(true), wall(distance), wraps=False)[0]
    assert found[32, 32] < 0.2 and found[32, 28] == pytest.approx(1, abs=0.02)


@pytest.mark.parametrize("wraps", [False, True])
def test_only_a_panoramas_sides_are_neighbours(wraps):
    noisy = np.ones((64, 64))
    noisy[:, :4] = noisy[:4, 24:40] = 3
    found = mended(grey(np.ones((64, 64))), grey(noisy), wall(np.ones((64, 64))), wraps)[0]
    assert (found[32, -1] > 1.05) == wraps and found[-1, 32] == pytest.approx(1, abs=1e-3)


@settings(max_examples=20, derandomize=True, deadline=None)
@given(st.integers(1, 40), st.integers(1, 40), st.booleans(), st.integers(0, 99))
def test_light_that_agrees_with_its_samples_stays(height, width, wraps, seed):
    rng = np.random.default_rng(seed)
    light = rng.uniform(0.1, 100, (3, height, width)).astype(np.float32)
    geometry = wall(10 ** rng.uniform(-3, 4, (height, width)))
    np.testing.assert_allclose(mended(light, light, geometry, wraps), light, rtol=1e-3)
    assert (mended(0 * light, 0 * light, geometry, wraps) == 0).all()


def test_ribs_finer_than_the_light_are_shaded_by_their_normals():
    def ribs(size):
        turn = np.tile(0.6 * np.sin((np.arange(size) + 0.5) / size * 2 * np.pi * 29), (size, 1))
        normals = np.float32([np.sin(turn), -np.cos(turn), 0 * turn])
        return Geometry(normals, np.ones((size, size), np.float32)), grey(np.exp(normals[0]))

    (coarse, light), (fine, true) = ribs(40), ribs(96)
    plain, ours = (np.abs(way(light, coarse, fine, True) - true).mean() for way in (spread_light, shaded))
    assert ours < 0.4 * plain


def test_a_flat_wall_is_not_shaded():
    light = np.random.default_rng(0).uniform(0.1, 2, (3, 20, 20)).astype(np.float32)
    sides = wall(np.ones((20, 20))), wall(np.ones((45, 45)))
    np.testing.assert_allclose(shaded(light, *sides, False), spread_light(light, *sides, False), rtol=1e-3)
