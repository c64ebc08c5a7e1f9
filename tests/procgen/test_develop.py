from dataclasses import fields, replace

import numpy as np
import pytest

from panosite.core.sphere import Lens
from panosite.procgen.develop import develop, exposure_of, tone
from panosite.procgen.settings.declare import Span
from panosite.procgen.settings.look import Effects

FACE, PANORAMA = Lens.face(240), Lens.panorama(160)
QUIET = Effects(noise=Span(0, 0), blurred_share=0)


def shoot(colour, lens=FACE, effects=QUIET, frame=0, **pinned):
    changes = {name: Span(value, value) for name, value in pinned.items()}
    rngs = np.random.default_rng(1), np.random.default_rng(frame)
    return develop(colour, lens, replace(effects, **changes), *rngs)


def grey(lens=FACE, level=0.1):
    return np.full((lens.height, lens.width, 3), level, np.float32)


def room():
    """A tiled, amber wall with a dim side and a window."""
    colour = grey() * np.float32([1.3, 1, 0.7])
    colour[::8] *= 0.4
    colour[:, ::8] *= 0.4
    colour[:, :60] *= 0.1
    colour[80:140, 140:200] = 30
    return colour


@pytest.mark.parametrize("level", [0.005, 0.1, 40])
def test_any_light_is_exposed_to_mid_grey(level):
    colour = grey(level=level)
    assert np.abs(tone(colour, exposure_of(colour, FACE)) - 128.0).max() < 5


def test_a_window_blows_out_and_leaves_the_room_legible():
    pixels = tone(room(), exposure_of(room(), FACE))
    assert (pixels[80:140, 140:200] == 255).all()
    assert 120 < pixels[200:, 100:].mean() < 190 and pixels[:, :60].mean() > 40


def test_without_effects_nothing_is_random():
    pixels = shoot(room(), effects=Effects(enabled=False), frame=5).pixels
    assert np.array_equal(pixels, tone(room(), exposure_of(room(), FACE)))


def test_frames_share_the_camera_but_not_the_noise():
    first, again, second = (shoot(grey(), frame=frame, noise=4) for frame in (0, 0, 1))
    assert np.array_equal(first.pixels, again.pixels)
    assert (first.pixels - second.pixels.astype(float)).std() == pytest.approx(4 * 2**0.5, rel=0.2)
    assert first.pixels.mean() == pytest.approx(second.pixels.mean(), abs=0.2)
    assert first.jpeg_quality == second.jpeg_quality


def test_every_setting_changes_the_result():
    effects = replace(QUIET, blurred_share=1)
    for setting in fields(Effects):
        declaration = setting.metadata["declaration"]
        if declaration.kind == "span":
            chosen = effects if setting.name == "motion_blur" else QUIET
            low, high = (shoot(room(), effects=chosen, **{setting.name: end}) for end in declaration.limits)
            changed = np.abs(low.pixels - high.pixels.astype(float)).mean() > 0.5
            assert changed or low.jpeg_quality != high.jpeg_quality, setting.name


@pytest.mark.parametrize("frame", range(8))
def test_nothing_moves(frame):
    colour = grey()
    colour[102:138, 102:138] = 0.8
    effects = replace(QUIET, blurred_share=0.7)
    pixels = shoot(colour, effects=effects, frame=frame, motion_blur=1.5, glare=0.3, sharpening=1).pixels
    assert np.abs(pixels - pixels[::-1, ::-1].astype(int)).max() <= 1


@pytest.mark.parametrize("blurred_share", [0, 1])
def test_a_panorama_has_no_seam(blurred_share):
    colour = grey(PANORAMA)
    colour[60:100, :20] = 30
    effects = replace(QUIET, blurred_share=blurred_share)
    at_edge, in_middle = (
        shoot(np.roll(colour, turn, axis=1), PANORAMA, effects, 1, motion_blur=1.5, glare=0.3).pixels
        for turn in (0, 160)
    )
    assert np.abs(np.roll(at_edge, 160, axis=1) - in_middle.astype(int)).max() <= 1
    assert at_edge[80, -3, 1] > at_edge[80, 160, 1] + 20


@pytest.mark.parametrize("value", [np.nan, np.inf, -1])
def test_a_broken_sample_stays_a_speck(value):
    colour = grey()
    colour[2, 2] = colour[1, 1] = value
    assert np.array_equal(shoot(colour).pixels[120:], shoot(grey()).pixels[120:])


@pytest.mark.parametrize("lens", [Lens.face(1), Lens.face(17), Lens.panorama(5), Lens("perspective", 50, 33)])
def test_odd_sizes_and_darkness(lens):
    pixels = shoot(grey(lens, 0), lens).pixels
    assert pixels.shape == (lens.height, lens.width, 3) and pixels.dtype == np.uint8 and not pixels.any()
