import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from toy_walk import shoot

from panosite.core.masks import Mask
from panosite.core.sphere import Lens, direction, rotation
from panosite.inference.tracking.features import shrink
from panosite.inference.tracking.level import find_level
from panosite.inference.tracking.motion import find_motion, triangulate
from panosite.inference.tracking.odometry import Odometer
from panosite.inference.tracking.sightings import extent, mean_colour
from panosite.inference.tracking.stride import LENGTHS


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def painted(*boxes):
    """A mask at one pixel a degree, from (top, bottom, left, right) boxes."""
    bitmap = np.zeros((180, 360), bool)
    for top, bottom, left, right in boxes:
        bitmap[top:bottom, left:right] = True
    return Mask.of(bitmap)


@pytest.mark.parametrize(
    ("boxes", "expected"),
    [
        ([(80, 120, 200, 220)], (30, -30, 10, 20)),
        ([(80, 120, 350, 360), (80, 120, 0, 30)], (-170, -30, 10, 40)),
        ([(80, 120, 200, 203), (80, 120, 217, 220), (80, 83, 200, 220)], (30, -30, 10, 20)),
        ([(80, 120, 200, 203), (80, 120, 217, 220)], (30, -30, 10, 20)),
        ([(80, 120, 200, 214), (80, 100, 214, 220)], (30, -30, 10, 20)),
    ],
    ids=["plain", "across the edge", "frame alone", "in two pieces", "foot partly hidden"],
)
def test_a_mask_gives_its_middle_foot_head_and_width(boxes, expected):
    assert np.degrees(extent(painted(*boxes), Lens.panorama(180), np.eye(3))) == pytest.approx(expected)


def test_the_colour_is_read_under_the_mask_whatever_the_size():
    pixels = np.zeros((90, 180, 3), np.uint8)
    pixels[40:60, 100:105], pixels[40:60, 105:110] = (200, 0, 40), (100, 0, 40)
    assert mean_colour(painted((80, 120, 200, 220)), pixels) == pytest.approx([150, 0, 40])


@settings(max_examples=25)
@given(yaw=st.floats(-3.1, 3.1), way=st.floats(-3.1, 3.1), climb=st.sampled_from([0, 0.55, -0.55]))
def test_any_turn_and_way_are_found_among_wrong_matches(yaw, way, climb):
    rng = np.random.default_rng(0)
    points = unit(rng.normal(size=(150, 3)) * [1, 1, 0.4]) * rng.uniform(2.5, 12, (150, 1))
    travel, turn = direction(way, climb), rotation(yaw, 0.01, -0.01)
    after = unit((points - travel) @ turn)
    after[:50] = rng.permutation(after[:50])
    motion = find_motion(unit(points), after, square=False)
    assert motion.turn == pytest.approx(turn, abs=0.004)
    assert motion.travel == pytest.approx(travel, abs=0.02)


def test_a_shuffle_of_a_few_centimetres_is_no_turn():
    points = (
        unit(np.random.default_rng(0).normal(size=(300, 3)) * [1, 1, 0.4]) * np.linspace(2, 9, 300)[:, None]
    )
    motion = find_motion(unit(points), unit(points - [0.09, 0, 0]), square=True)
    assert motion.turn == pytest.approx(np.eye(3), abs=0.003)
    assert motion.travel == pytest.approx([1, 0, 0], abs=0.03)


def test_chance_matches_give_no_motion():
    before, after = unit(np.random.default_rng(0).normal(size=(2, 200, 3)) * [1, 1, 0.3])
    assert find_motion(before, after, square=True) is None


def test_a_corner_is_placed_by_its_two_rays():
    before, after = unit(np.array([[[3.0, 4, 0], [0, 9, 0]], [[3, 3, 0], [0, 8, 0]]]))
    behind, ahead = triangulate(before, after, np.array([0.0, 1, 0]))
    assert (behind[0], ahead[0]) == pytest.approx((5, math.hypot(3, 3)))
    assert np.isnan(behind[1])


def test_edges_show_the_lean_and_the_walls():
    shot = shoot(0, 3, yaw=120, time=0.3)
    level = find_level(shrink(shot.pixels))
    assert level.upright
    assert level.square
    assert shot.picture.pose.matrix @ level.matrix.T == pytest.approx(rotation(math.pi / 2), abs=0.015)


@pytest.mark.parametrize("part", [np.s_[-110:], np.s_[60:, 400:500]], ids=["tall helmet", "the operator"])
def test_what_moves_with_the_camera_is_not_taken_for_standing_still(part):
    pattern = np.random.default_rng(0).integers(0, 255, (80, 160, 3), np.uint8).repeat(4, 0).repeat(4, 1)
    odometer = Odometer("equirectangular")
    for y in (1, 2.2):
        pixels = shoot(0, y, yaw=0).pixels
        pixels[part] = pattern[part]
        step = odometer.step(pixels)
    assert step.travel == pytest.approx([0, 1, 0], abs=0.04)
    assert LENGTHS[step.odds.argmax()] * 1.7 == pytest.approx(1.2, abs=0.12)
