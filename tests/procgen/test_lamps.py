"""Favouring the lamps that reach the view, with real Cycles."""

import numpy as np
import pytest


@pytest.mark.parametrize("kind", ["AREA", "POINT", "SPOT"])
def test_the_light_is_the_same_with_less_noise_and_the_lamps_are_put_back(blender, kind):
    before, during, after = blender("lamps.before_during_and_after", kind)
    assert during.mean() == pytest.approx(before.mean(), rel=0.05)
    assert during.std() < 0.5 * before.std()
    np.testing.assert_allclose(after, before, rtol=1e-4)


def test_a_room_that_no_lamp_reaches_stays_dark(blender):
    assert not np.any(blender("lamps.before_during_and_after", "SUN"))


def test_a_lamp_with_a_shader_of_its_own_is_left_alone(blender):
    before, during, _ = blender("lamps.before_during_and_after", "AREA", True)
    np.testing.assert_array_equal(during, before)
