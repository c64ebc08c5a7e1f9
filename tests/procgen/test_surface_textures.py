import numpy as np
import pytest

from panosite.procgen.plan import Texture
from panosite.procgen.surfaces.canvas import Canvas
from panosite.procgen.surfaces.textures import PATTERNS, texture_image

WALL_OVERLAYS = {"site_marks", "streaks", "spalling", "graffiti"}  # They have a foot, so only tile sideways.
OVERLAYS = WALL_OVERLAYS | {"peeling", "soot", "damp", "dust", "debris", "traffic"}


def draw(pattern, variant):
    return texture_image.__wrapped__(Texture(pattern, variant))


def over_grey(pixels):
    alpha = pixels[..., 3].astype(np.float32) / 255
    return pixels[..., 1] * alpha + 180 * (1 - alpha)


@pytest.mark.parametrize("name", PATTERNS)
def test_every_variant_repeats_exactly_and_tiles(name):
    seen = set()
    for variant in range(PATTERNS[name].variants):
        pixels = draw(name, variant)
        assert pixels.dtype == np.uint8 and pixels.shape == (*PATTERNS[name].shape, 4)
        assert (pixels[..., 3].min() < 255) == (name in OVERLAYS)
        for lines in [over_grey(pixels).T, over_grey(pixels)][: 1 if name in WALL_OVERLAYS else 2]:
            inner_steps = np.abs(np.diff(lines, axis=0)).mean(axis=1)
            assert np.abs(lines[0] - lines[-1]).mean() <= 1.5 * inner_steps.max() + 0.5
        seen.add(pixels.tobytes())
    assert len(seen) == PATTERNS[name].variants
    assert np.array_equal(pixels, draw(name, variant))


def test_plain_is_white_and_cannot_be_changed():
    pixels = texture_image(Texture("plain"))
    assert (pixels == 255).all() and not pixels.flags.writeable


def test_the_bank_fits_in_200_megabytes():
    assert sum(4 * np.prod(p.shape) * p.variants for p in PATTERNS.values()) < 200e6


@pytest.mark.parametrize("name", sorted(WALL_OVERLAYS - {"spalling", "streaks"}))
def test_dirt_gathers_at_the_foot_of_a_wall(name):
    alpha = draw(name, PATTERNS[name].variants - 1)[..., 3]
    assert alpha[:20].mean() > 2 * alpha[-20:].mean()


def test_marks_wrap_around_the_canvas():
    canvas = Canvas(np.random.default_rng(0), 1.0, 10, 10)
    canvas.box((0.8, 0.9), (0.3, 0.2), (1, 0, 0))
    rows, columns = np.nonzero(canvas.pixels()[..., 3])
    assert (set(rows), set(columns)) == ({9, 0}, {8, 9, 0})


def test_thin_paint_keeps_its_colour_in_straight_alpha():
    canvas = Canvas(np.random.default_rng(0), 1.0, 2, 2)
    canvas.paint(np.full((2, 2), 0.4), (1, 0.2, 0))
    assert canvas.pixels()[0, 0].tolist() == [255, 51, 0, 102]
