import math

import numpy as np
import py360convert
import pytest
from hypothesis import given
from hypothesis import strategies as st

from panosite.core.sphere import CUBE_FACES, Lens, angles, rotation


@pytest.mark.parametrize(
    ("pixel", "expected"),
    [((100, 50), (0, 1, 0)), ((150, 50), (1, 0, 0)), ((0, 50), (0, -1, 0)), ((100, 0), (0, 0, 1))],
)
def test_panorama_directions(pixel, expected):
    assert Lens.panorama(100).unproject(*pixel) == pytest.approx(expected, abs=1e-9)


def test_a_face_spans_exactly_90_degrees():
    assert angles(Lens.face(800).unproject(800, 400))[0] == pytest.approx(math.pi / 4)


@given(st.floats(-3, 3), st.floats(-1.5, 1.5), st.floats(-3, 3))
def test_a_camera_looks_along_its_yaw_and_pitch(yaw, pitch, roll):
    assert angles(rotation(yaw, pitch, roll)[:, 1]) == pytest.approx((yaw, pitch), abs=1e-6)


@pytest.mark.parametrize("lens", [Lens.panorama(32), Lens("perspective", 48, 32, 1.2)])
def test_projecting_undoes_unprojecting(lens):
    x, y = lens.project(lens.rays())
    assert np.allclose(np.stack([y, x]), np.indices(x.shape) + 0.5, atol=1e-3)


def test_cube_faces_are_those_of_py360convert():
    theirs = py360convert.e2c(np.array(Lens.panorama(256).rays()), 64, cube_format="list")
    for face, turn in zip(theirs, CUBE_FACES, strict=True):
        assert np.abs(face - Lens.face(64).rays() @ turn.T).max() < 0.03
