"""The measures and their intervals, on features whose answer is known."""

import os
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from painted_rooms import PANORAMA, paint_room

from panosite.core.classes import CLASSES
from panosite.core.coverage import strip_coverage
from panosite.core.footage import Frame
from panosite.core.sphere import Lens
from panosite.procgen.settings.files import override, settings_to_dict
from panosite.procgen.settings.schema import Settings, declarations
from panosite.stats.dashboard import distances
from panosite.stats.dashboard.advice import advise
from panosite.stats.dashboard.cache import Cache, Measured
from panosite.stats.dashboard.findings import measure
from panosite.stats.dashboard.framing import Framing, choose_framing, cut_views
from panosite.stats.dashboard.levers import CLASS_LEVERS, LEVERS, OWN_FILES, changes
from panosite.stats.dashboard.pixels import BINS, HISTOGRAMS, MEASURES, measure_pixels
from panosite.stats.dashboard.resampling import Resampler
from panosite.stats.dashboard.sides import Side

ALL_LEVERS = [*LEVERS.values(), *CLASS_LEVERS.values()]


def random_side(rng, captures, views=1, shift=0.0):
    """Views of one capture are much alike, as a panorama's faces are."""
    count = captures * views

    def table(width):
        return np.repeat(rng.normal(shift, 1, (captures, width)), views, 0) + rng.normal(
            0, 0.3, (count, width)
        )

    zeros, histograms = np.zeros(count, int), rng.dirichlet(np.ones(BINS), (count, len(HISTOGRAMS)))
    numbers, weights = np.arange(count) // views, np.full(count, 1 / count)
    return Side(
        [], zeros, 0.5 + table(len(MEASURES)) / 12, histograms, table(16), numbers, zeros, weights, {}
    )


@pytest.mark.parametrize("count", [30, 260])  # The larger has its captures pooled.
def test_kid_agrees_with_torchmetrics(count, monkeypatch):
    import torch
    from torchmetrics.image.kid import poly_mmd

    monkeypatch.setattr(distances, "_PAIRS_AT_ONCE", 1000)
    rng = np.random.default_rng(0)
    real, synthetic = random_side(rng, count), random_side(rng, count, shift=0.4)
    expected = poly_mmd(torch.tensor(real.features), torch.tensor(synthetic.features))
    assert measure(real, synthetic).kid.value == pytest.approx(float(expected), rel=1e-9)


def test_feature_distances_agree_with_scipy():
    from scipy.spatial.distance import cdist, cosine

    rng = np.random.default_rng(0)
    real, synthetic = random_side(rng, 9, 3, 0.3), random_side(rng, 7, 2, 0.6)
    found, table = measure(real, synthetic), cdist(synthetic.features, real.features, "cosine")
    assert found.centroid_cosine.value == pytest.approx(
        cosine(real.features.mean(0), synthetic.features.mean(0))
    )
    assert found.nearest_real.value == pytest.approx(table.min(axis=1).mean())
    assert found.neighbours.real_view[27:].tolist() == table.argmin(axis=1).tolist()
    assert found.neighbours.synthetic_view.tolist() == table.argmin(axis=0).tolist()


def test_bhattacharyya_by_hand():
    rng = np.random.default_rng(0)
    resampler = Resampler(random_side(rng, 1), random_side(rng, 1))
    statistic = distances.bhattacharyya([np.array([[1, 0], [0.25, 0.75]])] * 2, resampler)
    assert resampler.estimate(statistic).value == pytest.approx(2 * np.log(2))


def test_intervals_hold_the_truth_and_false_advice_is_rare_although_views_come_in_captures():
    rng = np.random.default_rng(0)
    runs = [measure(random_side(rng, 8, 6), random_side(rng, 12, 3)) for _ in range(30)]
    differences = [found.difference for run in runs for found in run.pixels.values()]
    assert 0.92 < np.mean([d.low < 0 < d.high for d in differences]) < 0.98
    assert sum(run.kid.low < 0 < run.kid.high for run in runs) >= 28
    assert sum(any(gap.clear for gap in advise(run, {})) for run in runs) <= 3


def scaled(side, **factors):
    return replace(side, values=side.values * [factors.get(name, 1) for name in MEASURES])


def test_one_colourful_room_does_not_hide_a_loss_of_colour():
    real = scaled(random_side(np.random.default_rng(0), 8, 6), saturation=0.25)
    real.values[:6, list(MEASURES).index("saturation")] = 0.5
    copies = scaled(real, saturation=0.5)
    others = replace(copies, features=random_side(np.random.default_rng(1), 8, 6).features)
    for batch, clear in ((copies, True), (others, False)):
        assert [(gap.measure, gap.clear) for gap in advise(measure(real, batch), {})] == [
            ("saturation", clear)
        ]


def test_a_slight_but_certain_change_of_brightness_is_no_advice():
    real = random_side(np.random.default_rng(0), 40)
    real.values[:, 0] = np.linspace(0.49, 0.51, 40)
    gaps = advise(measure(real, scaled(real, brightness=1.06, saturation=0.6)), {})
    assert [gap.measure for gap in gaps] == ["saturation"]


@pytest.mark.parametrize(
    ("left", "right", "expected"),
    [
        ((255, 0, 0), (255, 0, 0), {"brightness": 0.299, "saturation": 1, "edge_density": 0, "lab_a": 80.09}),
        ((0, 0, 0), (255, 255, 255), {"edge_density": 1 / 64, "contrast": 1, "highlights": 0.5, "lab_l": 50}),
        ((0, 0, 0), (0, 0, 0), {"saturation": 0, "sharpness": 0, "contrast": 0}),
    ],
)
def test_pixel_measures_by_hand(left, right, expected):
    values, histograms = measure_pixels(np.tile(np.repeat(np.uint8([left, right]), 32, 0), (64, 1, 1)))
    found = dict(zip(MEASURES, values, strict=True))
    assert {name: found[name] for name in expected} == pytest.approx(expected, rel=0.005, abs=1e-4)
    np.testing.assert_allclose(histograms.sum(axis=1), 1, rtol=1e-5)


@pytest.mark.parametrize(
    ("other", "side", "degrees"),
    [
        (Lens.face(800), 224, 90),
        (Lens.face(100), 96, 90),
        (Lens.panorama(256), 128, 90),
        (Lens("perspective", 4000, 3000), 224, 55),  # 2 atan(0.75 tan 35°)
        (Lens("perspective", 120, 160), 112, 55),
    ],
)
def test_the_framing_is_what_both_sides_can_fill(other, side, degrees):
    assert choose_framing([[Lens.panorama(1440)], [other]], 224, 70) == Framing(side, degrees, 70)


def test_a_phone_strip_gives_only_its_level_faces():
    whole, framing = paint_room(0, PANORAMA)[0], Framing(64, 90, 70)
    strip = Frame(0, "strip", whole[74:-74], "equirectangular", coverage=strip_coverage(896, 300))
    views, faces = cut_views(strip, framing), cut_views(Frame(0, "whole", whole, "equirectangular"), framing)
    assert list(views) == [0, 1, 2, 3]
    assert all(np.abs(views[face].astype(int) - faces[face]).mean() < 1 for face in views)


def test_the_cache_drops_damaged_and_long_unused_entries(tmp_path):
    cache = Cache(tmp_path, "model")
    keys = [cache.key(np.full(4, number)) for number in range(3)]
    assert Cache(tmp_path, "other model").key(np.full(4, 0)) not in keys
    for age, key in enumerate(keys):
        cache.put(key, Measured(*np.ones((4, 1))), ["data:"])
        os.utime(tmp_path / f"{key}.npz", (age, age))
    assert cache.get(keys[0])
    cache.trim(2 * (tmp_path / f"{keys[0]}.npz").stat().st_size)
    assert [cache.get(key) is not None for key in keys] == [True, False, True]
    (tmp_path / f"{keys[0]}.npz").write_bytes(b"PK\3\4")
    assert cache.get(keys[0]) is None


def test_advice_names_only_settings_that_exist_and_covers_every_class():
    declared = {f"{group}.{name}" for group, name, _ in declarations()}
    assert {lever.setting for levers in ALL_LEVERS for lever in levers} | set(OWN_FILES) <= declared
    assert tuple(CLASS_LEVERS) == CLASSES


@given(st.booleans(), st.floats(0.2, 50))
def test_every_suggestion_is_valid_and_goes_the_way_it_says(low, size):
    defaults = settings_to_dict(Settings())
    for change in (change for levers in ALL_LEVERS for change in changes(levers, low, size, defaults)):
        override(Settings(), [change.option])
        assert (np.sum(change.suggested) > np.sum(change.present)) == (change.direction == "raise")


def test_text_among_a_datasets_settings_reaches_no_command_line():
    found = changes(LEVERS["brightness"], True, 2, {"effects": {"exposure": ["$(ls)", 1]}, "surfaces": 3})
    assert [change.option for change in found] == [None, None]
