import math

import numpy as np
import py360convert
import pytest

from panosite.core.coverage import Coverage, PartialLens
from panosite.core.reproject import cut_view, paint_back, reproject, shrink
from panosite.core.sphere import CUBE_FACES, Lens, rotation

PANORAMA, FACE = Lens.panorama(128), Lens.face(64)


@pytest.mark.parametrize("turn", [*CUBE_FACES, rotation(2.5, 0.4, 0.2)])
def test_each_pixel_of_a_view_shows_its_own_direction(turn):
    seen = cut_view(np.array(PANORAMA.rays()), FACE, turn)
    np.testing.assert_allclose(seen, FACE.rays() @ turn.T, atol=0.01)


def test_the_faces_are_those_of_py360convert():
    panorama = (PANORAMA.rays() * 127 + 128).astype(np.uint8)
    for turn, face in zip(CUBE_FACES, py360convert.e2c(panorama, 64, cube_format="list"), strict=True):
        assert np.abs(cut_view(panorama, FACE, turn).astype(int) - face).max() <= 4


def test_six_faces_painted_back_tile_the_sphere():
    painted = [paint_back(np.ones((64, 64), bool), FACE, turn, PANORAMA, nearest=True) for turn in CUBE_FACES]
    assert (np.sum(painted, axis=0) == 1).all()
    assert painted[2][64, [0, -1]].all()


def test_a_view_is_black_where_a_cropped_panorama_ends():
    band = PartialLens(256, 32, Coverage(top=0.375, height=0.25))
    seen = reproject(np.full((32, 256), 9, np.uint8), band, FACE, rotation(math.pi))
    rows = np.flatnonzero(seen[:, 32])
    assert (rows[0], rows[-1]) == (19, 44)  # 32 tan 22.5° is 13.3 pixels either side of the middle.


def test_fine_stripes_do_not_alias():
    stripes = np.tile(np.array([0, 200], np.uint8), (1024, 1024))
    seen = cut_view(shrink(stripes, Lens.panorama(1024).focal, FACE.focal), FACE, rotation(0))
    assert np.abs(seen.astype(int) - 100).max() <= 15
