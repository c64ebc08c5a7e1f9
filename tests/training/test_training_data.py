import itertools
import json
import math
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from toy_sites import COLOURS, toy_dataset, toy_picture

from panosite.core.errors import UserError
from panosite.core.images import write_image
from panosite.core.masks import Mask
from panosite.core.reproject import cut_view
from panosite.core.sphere import Lens, rotation
from panosite.training import augment, loader
from panosite.training.corpus import read_corpus
from panosite.training.loader import Batches, collate, start_loading
from panosite.training.options import Options
from panosite.training.regions import Regions
from panosite.training.samples import Sample, Sheet


def toy_sample(number=0):
    pixels, instances = toy_picture(number)
    return Sample(pixels, np.array([i.mask.bitmap() for i in instances], np.uint8), np.arange(2))


def painted(sample, label):
    return (np.abs(sample.image.astype(int) - list(COLOURS.values())[label]) < 40).all(-1)


@given(arrays(bool, st.tuples(st.integers(0, 12), st.integers(1, 9), st.integers(1, 9))))
def test_regions_give_back_every_mask_however_they_overlap(bitmaps):
    regions = Regions.of([Mask.of(bitmap) for bitmap in bitmaps], *bitmaps.shape[1:])
    shown, masks = regions.masks(regions.numbers)
    assert shown.tolist() == np.flatnonzero(bitmaps.any((1, 2))).tolist()
    assert (masks == bitmaps[shown]).all()


@pytest.mark.parametrize(("count", "side"), [(70, 40), (20, 300)])
def test_regions_hold_more_sets_than_one_or_two_bytes_can_number(count, side):
    bitmaps = np.random.default_rng(0).random((count, side, side)) < 0.5
    regions = Regions.of([Mask.of(bitmap) for bitmap in bitmaps], side, side)
    assert (regions.masks(regions.numbers)[1] == bitmaps).all()


@pytest.mark.parametrize(("yaw", "pitch"), [(-120, 0), (180, 5), (50, -20), (0, 90), (30, -60)])
def test_a_training_view_is_the_view_that_inference_cuts(tmp_path, yaw, pitch):
    corpus = read_corpus([toy_dataset(tmp_path, 1, size=128, panorama=True)], [], 0, 0)
    sheet = Sheet.read(corpus.real[0], corpus.classes, 100)
    lens, turn = Lens.face(100, math.radians(105)), rotation(math.radians(yaw), math.radians(pitch))
    sample = sheet.glance(lens, turn)
    assert np.abs(sample.image.astype(int) - cut_view(sheet.pixels, lens, turn)).mean() < 0.3
    bitmaps = [np.ascontiguousarray(i.mask.bitmap()) for i in corpus.real[0].picture.instances]
    exact = np.array([cut_view(bitmap, lens, turn, nearest=True) for bitmap in bitmaps])
    assert sample.labels.tolist() == np.flatnonzero(exact.any((1, 2))).tolist()
    assert (sample.masks != exact[sample.labels]).mean() < 0.003


@pytest.mark.parametrize(
    ("looks", "layout"),
    [
        ({}, "fast"),
        ({"panorama": True}, "fast"),
        ({"panorama": True, "size": 512}, "cube"),
        ({"panorama": True}, "panorama"),
    ],
)
def test_drawn_views_differ_and_their_masks_lie_on_their_objects(tmp_path, looks, layout):
    corpus = read_corpus([toy_dataset(tmp_path, 1, **{"size": 128} | looks)], [], 0, 0)
    sheet, chance = Sheet.read(corpus.real[0], corpus.classes, 56), np.random.default_rng(0)
    samples = [sheet.draw(layout, 56, chance) for _ in range(20)]
    assert len({sample.image.tobytes() for sample in samples}) > 8
    for sample, label in itertools.product(samples, range(2)):
        assert (sample.masks[sample.labels == label].any(0) != painted(sample, label)).mean() < 0.03


@pytest.mark.parametrize("label", range(2))
def test_an_aimed_view_shows_an_object_of_the_rare_class(tmp_path, label):
    corpus = read_corpus([toy_dataset(tmp_path, 1, size=128, panorama=True)], [], 0, 0)
    sheet, chance = Sheet.read(corpus.real[0], corpus.classes, 56), np.random.default_rng(0)
    for _ in range(10):
        yaw = sheet.aim(np.eye(2)[label], chance)
        assert sheet.draw("fast", 56, chance, shake=False, yaw=yaw).labels.tolist() == [label]


@pytest.mark.parametrize("seed", range(8))
def test_masks_follow_flipping_pasting_erasing_and_stacking(seed):
    chance, rare = np.random.default_rng(seed), augment.RareObjects([0])
    rare.collect(toy_sample(1))
    pasted = rare.paste(toy_sample(), chance)
    assert pasted.labels.tolist() == [0, 1, 0]
    assert pasted.masks.sum(0).max() == 1
    erased = augment.erase(pasted, chance)
    assert (erased.image != pasted.image).any()
    stacked = augment.stack(toy_sample(1), erased, chance)
    assert stacked.labels.tolist() == [0, 1, 0, 1, 0]
    for sample, label in itertools.product((pasted, erased, augment.flip(erased), stacked), range(2)):
        assert (sample.masks[sample.labels == label].any(0) == painted(sample, label)).all()


def test_a_batch_holds_boxes_and_coverage_but_no_slivers_or_specks():
    masks = np.zeros((4, 200, 200), np.uint8)
    masks[0, 20:100, 40:62] = masks[1, 20:180, :2] = masks[2, 50, 50:53] = masks[3, 20:180, 99:101] = 1
    image = np.zeros((200, 200, 3), np.uint8)
    batch = collate([Sample(image, masks[:0], np.arange(0)), Sample(image, masks, np.arange(4))], 50)
    assert (batch.labels.tolist(), batch.owners.tolist(), batch.counts) == ([0, 3], [1, 1], [0, 2])
    assert batch.boxes[0] == pytest.approx([0.255, 0.3, 0.11, 0.4])
    assert batch.masks[0, 10, 9:17].tolist() == [0, 255, 255, 255, 255, 255, 128, 0]


def test_views_are_mixed_at_the_set_share_with_empty_images_kept(tmp_path):
    real, made = toy_dataset(tmp_path / "real", 2), toy_dataset(tmp_path / "made", 30, empty=True)
    options = Options(batch_size=400, real_share=0.25, augment=False)
    batch = next(iter(Batches(read_corpus([real], [made], 0, 0), options, 28, 7)))
    assert np.mean(np.array(batch.counts) > 0) == pytest.approx(0.25, abs=0.05)


def test_workers_draw_different_batches_and_a_seed_repeats_them(tmp_path):
    corpus = read_corpus([], [toy_dataset(tmp_path, 1, panorama=True)], 0, 0)
    batches = Batches(corpus, Options(), 56, 14)
    first, again = (
        [
            np.asarray(batch.views).tobytes()
            for batch in itertools.islice(start_loading(batches, 2, torch.device("cpu")), 4)
        ]
        for _ in range(2)
    )
    assert first == again
    assert len(set(first)) == 4


def test_spawned_workers_draw_what_the_parent_would(tmp_path, monkeypatch):
    """Windows and macOS spawn them, so all that they need must be pickled."""
    batches = Batches(read_corpus([], [toy_dataset(tmp_path, 1, panorama=True)], 0, 0), Options(), 56, 14)
    monkeypatch.setattr(loader, "DataLoader", partial(loader.DataLoader, multiprocessing_context="spawn"))
    spawned, own = (next(start_loading(batches, workers, torch.device("cpu"))) for workers in (1, 0))
    for theirs, ours in zip(spawned, own, strict=True):
        np.testing.assert_array_equal(np.asarray(theirs), ours)


def test_held_back_images_are_real_and_classes_are_joined_by_name(tmp_path):
    real = toy_dataset(tmp_path / "real", 20)
    made = toy_dataset(tmp_path / "made", 5, classes=("lift", "window", "door"))
    labels = made / "annotations.json"
    labels.write_text(labels.read_text().replace('"door"', '"Door"'))
    corpus = read_corpus([real], [made], 0.15, 0)
    assert corpus.classes == ("door", "window", "lift")
    assert corpus.counts() == {"door": 19, "window": 19}
    sides = corpus.real, corpus.validation, corpus.test
    assert [len(side) for side in (*sides, corpus.synthetic)] == [14, 3, 3, 5]
    assert {example.path for side in sides for example in side} == set(real.glob("images/*"))


def cut_short(path):
    path.write_bytes(path.read_bytes()[:-40])


def point_outside(path):
    labels = path.parent.parent / "annotations.json"
    labels.write_text(labels.read_text().replace(f"images/{path.name}", f"../{path.name}"))


def shrink(path):
    write_image(path, np.zeros((32, 48, 3), np.uint8))


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (cut_short, "cannot be read"),
        (Path.unlink, "does not exist"),
        (shrink, "48×32, but its masks are 64×64"),
        (point_outside, "outside"),
    ],
)
def test_a_faulty_image_is_named_before_training(tmp_path, damage, cause):
    data = toy_dataset(tmp_path / "site", 3)
    damage(data / "images/site_1.png")
    with pytest.raises(UserError, match=rf"site_1\.png.*{cause}"):
        read_corpus([data], [], 0.15, 0)


def test_a_wrong_size_without_masks_is_corrected_with_a_warning(tmp_path, capsys):
    data = toy_dataset(tmp_path / "site", 1, empty=True)
    shrink(data / "images/site_0.png")
    picture = read_corpus([data], [], 0, 0).real[0].picture
    assert (picture.width, picture.height) == (48, 32)
    assert "site_0.png is 48×32, not 64×64" in capsys.readouterr().err
    assert json.loads((data / "annotations.json").read_text())["images"][0]["width"] == 64


def test_one_dataset_cannot_be_both_real_and_synthetic(tmp_path):
    data = toy_dataset(tmp_path, 1)
    with pytest.raises(UserError, match="named twice"):
        read_corpus([data], [data / "images" / ".."], 0.15, 0)
