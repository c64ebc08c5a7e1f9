"""The pipeline around the model, with a detector that finds objects by their paint."""

import csv
import gc
import json
from dataclasses import replace

import cv2
import filelock
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from pycocotools.coco import COCO

from panosite.cli.main import main
from panosite.core.coverage import lens_of, strip_coverage
from panosite.core.dataset import read_dataset
from panosite.core.errors import UserError
from panosite.core.footage import Frame, open_footage
from panosite.core.images import read_image, write_image
from panosite.core.video import write_video
from panosite.inference import streaming
from panosite.inference.detector import Detections
from panosite.inference.detectors.card import WEIGHTS, ModelCard, write_card
from panosite.inference.segment import segment
from panosite.inference.segmenter import Segmenter


class PaintDetector:
    """What is red is a door, and what is blue is a column."""

    classes, size = ("door", "column"), 64

    def __init__(self):
        self.calls = 0

    def detect(self, views, threshold):
        self.calls += 1
        found = []
        for view in views.astype(np.float32):
            logits = np.stack([view[..., 0] - view[..., 1], view[..., 2] - view[..., 1]]) / 20 - 5
            seen = logits.max(axis=(1, 2)) > 0
            found.append(Detections(np.diag([0.9, 0.8])[seen], logits[seen]))
        return found


@pytest.fixture
def detector(monkeypatch):
    painted = PaintDetector()
    monkeypatch.setattr(streaming, "fastest_detector", lambda *arguments: painted)
    return painted


@pytest.fixture
def model(tmp_path, detector):
    (folder := tmp_path / "model").mkdir()
    write_card(folder, ModelCard("rfdetr-seg-nano", 96, detector.classes))
    (folder / WEIGHTS).write_bytes(b"unused")
    return folder


def room(turn=0):
    grey = cv2.resize(np.random.default_rng(0).integers(60, 200, (32, 64), np.uint8), (256, 128))
    pixels = np.dstack([grey] * 3)
    pixels[48:88, 100:124], pixels[40:92, 200:216] = (230, 30, 30), (30, 30, 230)
    return np.roll(pixels, turn, axis=1)


@pytest.fixture
def video(tmp_path):
    write_video(tmp_path / "étage 1.mp4", (room(3 * k) for k in range(16)), 2, crf=10)
    return tmp_path / "étage 1.mp4"


def inventory(out):
    with (out / "inventory.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_a_video_gives_tracks_an_inventory_an_overlay_and_a_report(tmp_path, video, model, capsys):
    out = tmp_path / "out"
    assert main(["segment", str(video), str(out), "--model", str(model)]) == 0
    assert capsys.readouterr().out.startswith("2 objects in 8 frames")
    assert {p.name for p in out.iterdir()} == {
        "annotations.json",
        "images",
        "index.html",
        "inventory.csv",
        "overlay.mp4",
    }
    dataset = read_dataset(out)
    assert [(p.sequence, p.time) for p in dataset.pictures] == [("étage 1", time) for time in range(8)]
    assert len({(i.class_name, i.track_id) for p in dataset.pictures for i in p.instances}) == 2
    assert dataset.pictures[1].instances[0].mask.box == pytest.approx((106, 48, 24, 40), abs=2)
    assert all(dataset.path(picture).is_file() for picture in dataset.pictures)
    assert len(COCO(out / "annotations.json").anns) == 16
    assert len(inventory(out)) == 2
    assert len(list(open_footage(out / "overlay.mp4").frames())) == 8


def test_stills_keep_their_names_and_their_pixel_grids_and_are_not_tracked(tmp_path, model):
    photos, exif = tmp_path / "photos", Image.Exif()
    exif[274] = 6
    write_image(photos / "hall.JPG", room())
    write_image(photos / "hall.png", room()[:, 64:224])
    write_image(photos / "level 2" / "strip.png", room()[22:106])
    Image.fromarray(np.rot90(room()).copy()).save(photos / "turned.png", exif=exif)
    (photos / "torn.jpg").write_bytes(b"torn")
    summary = segment(photos, photos / "out", model=model)

    dataset = read_dataset(photos / "out")
    doors = {p.file_name: p.instances[0].mask.box for p in dataset.pictures}
    assert doors == {
        "images/hall.JPG": pytest.approx((100, 48, 24, 40), abs=2),
        "images/hall.png": pytest.approx((36, 48, 24, 40), abs=2),
        "images/level 2/strip.png": pytest.approx((100, 26, 24, 40), abs=2),
        "images/turned.png": pytest.approx((100, 48, 24, 40), abs=2),
    }
    assert {i.track_id for p in dataset.pictures for i in p.instances} == {None}
    assert summary.objects == {"door": 4, "column": 4}
    assert sum("torn.jpg" in note for note in summary.notes) == 1
    assert (photos / "out/images/hall.JPG").read_bytes() == (photos / "hall.JPG").read_bytes()
    with Image.open(photos / "out/images/turned.png") as upright:
        assert upright.size == (256, 128)
    assert len(list((photos / "out/overlays").rglob("*.*"))) == 4
    assert read_image(photos / "out/overlays/hall.JPG")[75, 112, 1] > 60  # Tinted with a door's green

    segment(photos / "out", tmp_path / "again", model=model, overlays=False)
    assert read_dataset(tmp_path / "again").pictures == dataset.pictures


class FussyDetector(PaintDetector):
    """Like a real model, it is the surer of an object the nearer that is to the middle of a view."""

    def detect(self, views, threshold):
        found = super().detect(views, threshold)
        for seen in found:
            for scores, logits in zip(seen.class_scores, seen.mask_logits, strict=True):
                scores *= 1 - abs(np.nonzero(logits > 0)[1].mean() / self.size - 0.5)
        return found


@settings(max_examples=8)
@given(st.integers(1, 255), st.sampled_from([0, 22]))
def test_rolling_a_panorama_rolls_its_objects_and_changes_nothing_else(columns, cropped):
    lens = lens_of("equirectangular", 256, 128 - 2 * cropped, strip_coverage(256, 128 - 2 * cropped))
    still, turned = (
        Segmenter(FussyDetector()).instances(room(turn)[cropped : 128 - cropped], lens)
        for turn in (0, columns)
    )
    assert len(still) == 2
    for first, second in zip(still, turned, strict=True):
        assert (first.class_name, first.score) == (second.class_name, second.score)
        assert np.array_equal(np.roll(first.mask.bitmap(), columns, axis=1), second.mask.bitmap())


def test_a_walk_reports_a_faint_mask_only_of_an_object_that_is_clear_elsewhere(tmp_path, video, model):
    def dim_one_door(frame, instances):
        return [replace(i, score=0.8) if (frame.time, i.class_name) == (3, "door") else i for i in instances]

    # The column always scores 0.8, and the door 0.9.
    summary = segment(video, tmp_path / "out", model=model, threshold=0.84, adjust=dim_one_door)
    assert summary.objects == {"door": 1, "column": 0}
    scores = [i.score for picture in read_dataset(tmp_path / "out").pictures for i in picture.instances]
    assert scores == [0.9, 0.9, 0.9, 0.85, 0.9, 0.9, 0.9, 0.9]


def test_an_object_that_is_faint_at_first_has_one_number_everywhere(tmp_path, video, model):
    def start_with_a_faint_column(frame, instances):
        door, column = instances
        return [door, column] if frame.time else [replace(column, score=0.3)]

    segment(video, tmp_path / "out", model=model, adjust=start_with_a_faint_column)
    numbers = [(row["class"], row["object"], row["track_id"]) for row in inventory(tmp_path / "out")]
    assert numbers == [("column", "1", "1"), ("door", "2", "2")]


def test_a_folder_is_tracked_when_it_is_said_to_be_a_walk(tmp_path, model):
    for k in range(8, 12):
        write_image(tmp_path / "frames" / f"{k}.png", room(3 * k))
    summary = segment(tmp_path / "frames", tmp_path / "out", model=model, walk=True, fps=2)
    assert summary.objects == {"door": 1, "column": 1}
    assert [picture.time for picture in read_dataset(tmp_path / "out").pictures] == [0, 0.5, 1, 1.5]


def test_the_published_method_runs_by_option(tmp_path, video, model):
    summary = segment(video, tmp_path / "out", model=model, stitch="published", tracker="published")
    assert summary.objects == {"door": 1, "column": 1}
    assert read_dataset(tmp_path / "out").info["layout"] == "cube"


def stop_at(time):
    def adjust(frame, instances):
        if frame.time == time:
            raise KeyboardInterrupt
        return instances

    return adjust


@pytest.fixture
def interrupted(tmp_path, video, model):
    with pytest.raises(KeyboardInterrupt):
        segment(video, tmp_path / "out", model=model, adjust=stop_at(5))
    return tmp_path / "out"


def test_a_resumed_run_does_only_the_rest_and_ends_the_same(tmp_path, video, model, detector, interrupted):
    with (interrupted / ".progress" / "frames.jsonl").open("a") as journal:
        journal.write('17 [{"file_na')
    segment(video, tmp_path / "whole", model=model, adjust=stop_at(None))
    detector.calls = 0
    segment(video, interrupted, model=model, adjust=stop_at(None))
    assert detector.calls == 3
    for name in ("annotations.json", "inventory.csv"):
        assert (interrupted / name).read_bytes() == (tmp_path / "whole" / name).read_bytes()
    with pytest.raises(UserError, match="already holds files"):
        segment(video, interrupted, model=model)


def test_a_run_is_not_resumed_with_anything_else(video, model, interrupted):
    def resume(**options):
        segment(video, interrupted, model=model, adjust=stop_at(None), **options)

    journal = (interrupted / ".progress" / "frames.jsonl").read_bytes()
    with pytest.raises(UserError, match=r"whose fps was 1\.0, not 2"):
        resume(fps=2)
    with filelock.FileLock(interrupted / ".progress" / "lock"), pytest.raises(UserError, match="Another run"):
        resume()
    write_video(video, [room(90)] * 8, 1)
    with pytest.raises(UserError, match="other footage"):
        resume()
    (model / WEIGHTS).write_bytes(b"trained again")
    with pytest.raises(UserError, match="whose model"):
        resume()
    assert (interrupted / ".progress" / "frames.jsonl").read_bytes() == journal


def test_a_truncated_video_says_so_in_every_output(tmp_path, video, model, capsys):
    video.write_bytes(video.read_bytes()[:-1500])
    assert main(["segment", str(video), str(tmp_path / "out"), "--model", str(model)]) == 0
    assert 0 < len(read_dataset(tmp_path / "out").pictures) < 8
    assert "truncated" in capsys.readouterr().err
    assert "truncated" in json.loads((tmp_path / "out/annotations.json").read_text())["info"]["notes"][0]
    assert "truncated" in (tmp_path / "out/index.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("fault", "options", "cause"),
    [
        (lambda video, model: video.write_bytes(b""), [], "is empty"),
        (lambda video, model: video.unlink(), [], "does not exist"),
        (lambda video, model: (model / WEIGHTS).unlink(), [], f"no {WEIGHTS}"),
        (lambda video, model: write_video(video, [np.vstack([room()] * 2)], 1), [], "stereo"),
        (lambda video, model: None, ["--threshold", "40"], "from 0 to 1"),
        (lambda video, model: None, ["--camera-height", "170"], "metres"),
    ],
)
def test_a_mistake_gets_one_message_and_writes_nothing(tmp_path, video, model, capsys, fault, options, cause):
    fault(video, model)
    assert main(["segment", str(video), str(tmp_path / "out"), "--model", str(model), *options]) == 1
    (message,) = capsys.readouterr().err.splitlines()
    assert cause in message
    assert not (tmp_path / "out").exists()


def test_results_are_streamed_and_frames_are_not_kept(video, model, detector):
    results = streaming.stream(video, model=model, fps=2, threshold=0.85)
    first = next(results)
    assert detector.calls <= 2
    assert [(i.class_name, i.track_id) for i in first.instances] == [("door", 1)]
    for result in results:
        assert [i.track_id for i in result.instances] == [1]
        if result.frame.index == 12:
            gc.collect()
            assert sum(type(thing) is Frame for thing in gc.get_objects()) <= 6
