"""The whole comparison, with the real model."""

import json
import shutil
import tracemalloc
from dataclasses import replace

import cv2
import numpy as np
import pytest
from painted_rooms import PANORAMA, paint_room, write_rooms

from panosite.cli.main import main
from panosite.core.dataset import read_dataset, write_dataset
from panosite.core.errors import UserError
from panosite.core.images import write_image
from panosite.core.sphere import CUBE_FACES, Lens, rotation
from panosite.core.video import write_video
from panosite.procgen.settings.files import override, settings_to_dict
from panosite.procgen.settings.schema import Settings
from panosite.stats.dashboard.compare import compare
from panosite.stats.dashboard.dinov2 import Dinov2
from panosite.stats.dashboard.options import Options

SMALL = Options(model="facebook/dinov2-small")
OTHERS = range(100, 114)


def scrambled(pixels):
    tiles = pixels.reshape(14, 16, 14, 16, 3).swapaxes(1, 2).reshape(-1, 16, 16, 3)
    tiles = np.random.default_rng(0).permutation(tiles)
    return tiles.reshape(14, 14, 16, 16, 3).swapaxes(1, 2).reshape(pixels.shape)


@pytest.fixture(scope="module")
def real(tmp_path_factory):
    return write_rooms(tmp_path_factory.mktemp("real"), range(14))


@pytest.fixture(scope="module")
def panoramas(tmp_path_factory):
    return write_rooms(tmp_path_factory.mktemp("panoramas"), range(4), PANORAMA)


@pytest.fixture
def embedded(monkeypatch):
    """The number of views in each call of the model."""
    counts, embed = [], Dinov2.embed
    monkeypatch.setattr(Dinov2, "embed", lambda self, views: counts.append(len(views)) or embed(self, views))
    return counts


def test_two_halves_of_one_set_show_no_gap(real, tmp_path):
    summary = compare(str(real), write_rooms(tmp_path / "other", OTHERS), tmp_path / "out", SMALL)
    assert summary == json.loads((tmp_path / "out" / "summary.json").read_text())
    assert summary["advice"] == []
    for kid in summary["kid"], summary["kid"]["real_vs_real"]:
        assert kid["low"] < 0 < kid["high"]


def test_a_set_against_itself_is_at_no_distance(real, tmp_path):
    summary = compare(real, real, tmp_path, SMALL)
    for name in ("kid", "centroid_cosine", "nearest_real", "bhattacharyya"):
        assert summary[name]["value"] == pytest.approx(0, abs=1e-3)


@pytest.mark.parametrize(
    ("fault", "measure", "setting", "direction"),
    [
        ({"fault": lambda p: p * 0.55}, "brightness", "effects.exposure", "raise"),
        (
            {"fault": lambda p: cv2.GaussianBlur(p, (0, 0), 1.5)},
            "sharpness",
            "effects.blurred_share",
            "lower",
        ),
        (
            {"fault": lambda p: 0.3 * p + 0.7 * p.mean(2, keepdims=True)},
            "saturation",
            "surfaces.colourfulness",
            "raise",
        ),
        ({"without": "door"}, "class:door", "scenarios.door_corridor", "raise"),
        ({"fault": scrambled}, "content", "surfaces.odd_wall_share", "raise"),
    ],
)
def test_a_planted_fault_is_ranked_first(real, tmp_path, fault, measure, setting, direction):
    batch = write_rooms(tmp_path / "batch", OTHERS, settings=settings_to_dict(Settings()), **fault)
    summary = compare(real, batch, tmp_path / "out", SMALL)
    first = summary["advice"][0]
    change = next(change for change in first["changes"] if change["setting"] == setting)
    assert (first["measure"], change["direction"]) == (measure, direction)
    group, name = setting.split(".")
    assert (
        settings_to_dict(override(Settings(), summary["next_settings"]))[group][name] == change["suggested"]
    )


@pytest.mark.parametrize("posed", [True, False])
def test_faces_of_another_size_and_mix_match_their_panoramas(panoramas, tmp_path, posed):
    turns = (*CUBE_FACES, CUBE_FACES[5], CUBE_FACES[5])
    faces = write_rooms(tmp_path / "faces", range(4), Lens.face(256), turns=turns, posed=posed)
    summary = compare(panoramas, faces, tmp_path / "out", SMALL)
    assert summary["synthetic"]["views"] == {"level": 16, "up": 4, "down": 12}
    assert summary["advice"] == summary["hints"] == []
    for found in (summary["brightness"], summary["saturation"], summary["class_areas"]["door"]):
        assert found["synthetic"] == pytest.approx(found["real"], rel=0.02)


def test_labels_follow_a_projection_that_corrects_their_dataset(panoramas, tmp_path):
    dataset = read_dataset(shutil.copytree(panoramas, tmp_path / "mistaken"))
    mistaken = [replace(picture, projection="perspective") for picture in dataset.pictures]
    write_dataset(dataset.folder, dataset.classes, mistaken, "import")
    options = replace(SMALL, projection="equirectangular")
    doors = compare(panoramas, dataset.folder, tmp_path / "out", options)["class_areas"]["door"]
    assert doors["synthetic"] == pytest.approx(doors["real"]) and doors["real"] > 0


def test_a_second_batch_pays_only_for_itself(real, tmp_path, embedded):
    first = compare(real, real, tmp_path / "first", SMALL)
    moved = shutil.copytree(real, tmp_path / "moved")
    embedded.clear()
    second = compare(moved, write_rooms(tmp_path / "batch", [900, 901]), tmp_path / "second", SMALL)
    assert sum(embedded) == 2
    assert second["kid"]["low"] is None and second["brightness"]["difference"]["low"] is not None
    assert second["edge_density"]["real"] == pytest.approx(first["edge_density"]["real"])
    write_image(moved / "images" / "0_0.jpg", paint_room(902)[0])
    compare(moved, tmp_path / "batch", tmp_path / "third", SMALL)
    assert sum(embedded) == 3


def test_frames_of_a_walk_count_as_few_captures_in_a_video_or_as_files(real, tmp_path):
    frames = [paint_room(k // 6, turn=rotation(k % 6 / 100))[0] for k in range(18)]
    write_video(tmp_path / "walk.mp4", frames, 1)
    for number, frame in enumerate(frames):
        write_image(tmp_path / "frames" / f"{number}.jpg", frame)
    summary = compare(tmp_path / "walk.mp4", tmp_path / "frames", tmp_path / "out", SMALL)
    for side in summary["real"], summary["synthetic"]:
        assert (side["pictures"], side["captures"]) == (18, 6)
    limited = compare(tmp_path / "walk.mp4", real, tmp_path / "few", replace(SMALL, limit=6))
    assert limited["real"]["pictures"] == limited["synthetic"]["pictures"] == 6


def test_imported_copies_of_one_image_are_one_capture(real, tmp_path):
    dataset = read_dataset(shutil.copytree(real, tmp_path / "copies"))
    paired = [
        replace(picture, sequence=None, extra={"capture": f"photo{place % 7}"})
        for place, picture in enumerate(dataset.pictures)
    ]
    write_dataset(dataset.folder, dataset.classes, paired, "import")
    assert compare(dataset.folder, real, tmp_path / "out", SMALL)["real"]["captures"] == 7


def test_pictures_are_not_held_in_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(Dinov2, "embed", lambda self, views: np.float32([view[0, :8, 0] for view in views]))
    for number in range(100):
        write_image(tmp_path / "many" / f"{number}.jpg", np.full((800, 800, 3), 2 * number, np.uint8))
    one = write_rooms(tmp_path / "one", [0])
    tracemalloc.start()
    try:
        compare(one, tmp_path / "many", tmp_path / "out", replace(SMALL, cache=False))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 100 * 800 * 800 * 3 / 4


def test_one_image_is_too_few_and_says_so(real, tmp_path, capsys):
    image = real / "images" / "0_0.jpg"
    assert main(["compare", str(image), str(real), str(tmp_path), "--model", SMALL.model]) == 0
    assert "Too few images" in capsys.readouterr().out
    kid = json.loads((tmp_path / "summary.json").read_text())["kid"]
    assert kid["low"] is kid["real_vs_real"]["value"] is None


def test_the_page_works_offline_and_keeps_names_as_text(real, tmp_path, browser_page):
    batch, markup = tmp_path / "batch", "&lt;b&gt; é '{{7+7}}"
    for seed in OTHERS[:8]:
        write_image(batch / f"{markup}{seed}.JPG", np.uint8(paint_room(seed)[0] * 0.4))
    (batch / "cut short.jpg").write_bytes((real / "images" / "0_0.jpg").read_bytes()[:900])
    # Not every file system takes angle brackets, and a dataset can name a file that does not exist.
    labelled = shutil.copytree(real, tmp_path / "real")
    coco = (labelled / "annotations.json").read_text()
    attack = "<img src=x onerror=alert(1)>"
    (labelled / "annotations.json").write_text(coco.replace("/0_0", f"/{attack}").replace("door", attack))
    summary = compare(labelled, batch, tmp_path / "out", SMALL)
    assert (summary["real"]["pictures"], summary["synthetic"]["pictures"]) == (13, 8)

    page = browser_page
    page.goto((tmp_path / "out" / "index.html").as_uri())
    assert attack in page.inner_text("#skipped") and "cut short.jpg" in page.inner_text("#skipped")
    assert "Too dark" in page.inner_text("#advice > li")
    assert markup in page.inner_text("#least-real figcaption")
    assert page.locator("#unmatched figure").count() == 12
    assert page.evaluate("[...document.images].every(image => image.naturalWidth == 160)")
    assert page.locator("#map circle").count() == 21
    page.locator("#map circle.synthetic").last.hover(force=True)
    assert page.inner_text("#picked figcaption").startswith(f"synthetic: {markup}")
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_bad_input_is_refused_and_nothing_is_overwritten(real, tmp_path):
    (tmp_path / "broken.jpg").write_text("no image")
    with pytest.raises(UserError, match=r"Nothing in .* can be read.*broken\.jpg"):
        compare(real, tmp_path, tmp_path / "out", SMALL)
    assert not (tmp_path / "out").exists()
    with pytest.raises(UserError, match="already holds files"):
        compare(real, real, tmp_path, SMALL)
    with pytest.raises(UserError, match="--limit is 0"):
        Options(limit=0)
    (tmp_path / "config.json").write_text('{"model_type": "bert"}')
    with pytest.raises(UserError, match="not a DINOv2 model"):
        compare(real, real, tmp_path / "out", Options(model=str(tmp_path)))
