"""`label` and `segment --refine`, with a detector that finds what is red and a SAM that follows paint."""

import json
import zipfile

import cv2
import numpy as np
import pytest
from paint_sam import PaintSam

from panosite.cli.main import main
from panosite.core.dataset import Instance, read_dataset
from panosite.core.errors import UserError
from panosite.core.images import write_image
from panosite.core.masks import Mask
from panosite.core.video import write_video
from panosite.inference import streaming
from panosite.inference.detector import Detections
from panosite.inference.detectors.card import WEIGHTS, ModelCard, write_card
from panosite.inference.sam import loading
from panosite.training.importing.convert import import_labels
from panosite.training.labelling import label as labelling
from panosite.training.labelling.doubt import doubt_of
from panosite.training.labelling.label import label
from panosite.training.labelling.picking import Look, pick_varied


class RedDetector:
    """The redder a door, the higher its score."""

    classes, size = ("door",), 64

    def detect(self, views, threshold):
        found = []
        for view in views.astype(np.float32):
            redness = view[..., 0] - view[..., 1]
            seen = np.array([redness.max() > 40])
            found.append(
                Detections(
                    np.array([[redness.max() / 255]])[seen],
                    (cv2.blur(redness, (9, 9)) - redness.max() / 2)[None][seen],
                )
            )
        return found


@pytest.fixture
def model(tmp_path, monkeypatch):
    monkeypatch.setattr(streaming, "fastest_detector", lambda *arguments: RedDetector())
    monkeypatch.setattr(loading, "load_sam", lambda *arguments: PaintSam(cells=512))
    (folder := tmp_path / "model").mkdir()
    write_card(folder, ModelCard("rfdetr-seg-nano", 96, ("door",), threshold=0.4))
    (folder / WEIGHTS).write_bytes(b"unused")
    return folder


def room(seed, score=0.0):
    grey = cv2.resize(
        np.random.default_rng(seed).integers(60, 200, (8, 16), np.uint8), (256, 128), interpolation=0
    )
    pixels = np.dstack([grey] * 3)
    if score:
        pixels[48:88, 100:124] = round(255 * score), 0, 0
    return pixels


@pytest.fixture
def photos(tmp_path):
    for seed, (name, score) in enumerate([("sure", 0.98), ("étage 1/close & call", 0.45), ("faint", 0.35)]):
        write_image(tmp_path / "photos" / f"{name}.PNG", room(seed, score))
    return tmp_path / "photos"


def picked(frames, count):
    return pick_varied([Look.of(k, pixels) for k, pixels in enumerate(frames)], count)


def test_one_frame_of_each_room_is_picked_however_long_the_camera_stayed_and_turned():
    frames = [np.roll(room(0), 8 * k, axis=1) for k in range(10)] + [room(1), room(2), room(2)]
    for count in (3, 8):
        first, second, third = picked(frames, count)
        assert first < 10 and second == 10 and third > 10


def test_blurred_and_blank_frames_are_passed_over():
    frames = [
        cv2.blur(room(0), (9, 1)),
        room(0),
        np.zeros((128, 256, 3), np.uint8),
        room(1),
        cv2.blur(room(1), (9, 9)),
    ]
    assert picked(frames, 2) == [1, 3]
    assert picked(frames[2:3] * 3, 2) == [0]


@pytest.mark.parametrize(
    ("labelled", "left_out", "agreement", "amount", "reasons"),
    [
        ([1.0], [], 0.9, 0, ()),
        ([0.4, 0.7], [], 0.9, 1.25, ("unsure of door",)),
        ([1.0], [0.2, 0.36], 0.9, 1.06, ("may have missed door",)),
        ([1.0], [], 0.3, 0.5, ("SAM disputes the outline of door",)),
        ([], [], 0.9, 1, ("nothing found",)),
    ],
)
def test_doubt(labelled, left_out, agreement, amount, reasons):
    def doors(scores):
        return [
            Instance("door", Mask.of(np.ones((1, 1))), score=s, extra={"sam_iou": agreement}) for s in scores
        ]

    doubt = doubt_of(doors(labelled), doors(left_out), 0.4)
    assert (doubt.amount, doubt.reasons) == (amount, reasons)


def test_the_doubtful_come_first_in_the_dataset_the_list_and_the_page(
    photos, model, tmp_path, capsys, browser_page
):
    out = tmp_path / "out"
    assert main(["label", str(photos), str(out), "--model", str(model)]) == 0
    names = ["faint.PNG", "étage 1/close & call.PNG", "sure.PNG"]
    pictures = read_dataset(out).pictures
    assert [(p.file_name, len(p.instances)) for p in pictures] == [
        (f"images/{n}", k) for n, k in zip(names, (0, 1, 1), strict=True)
    ]
    assert pictures[2].instances[0].extra["sam_iou"] > 0.85
    listed = capsys.readouterr().out.splitlines()[2:5]
    assert all(name in line for name, line in zip(names, listed, strict=True))
    assert "may have missed door" in listed[0]
    browser_page.goto((out / "index.html").as_uri())
    assert browser_page.locator(".frames h2").all_inner_texts() == [
        f"{k}. {n}" for k, n in enumerate(names, 1)
    ]


def test_a_videos_labels_go_to_cvat_and_come_back_corrected(model, tmp_path):
    write_video(tmp_path / "walk.mp4", (room(k // 3, 0.9) for k in range(12)), 1, crf=10)
    labels = label(tmp_path / "walk.mp4", tmp_path / "out", frames=4, refine=False, model=model)
    assert labels.frames_seen == 12 and sorted(p.time // 3 for p in labels.pictures) == [0, 1, 2, 3]

    with zipfile.ZipFile(labels.archive) as sent, zipfile.ZipFile(tmp_path / "back.zip", "w") as back:
        coco = json.loads(sent.read("annotations/instances_default.json"))
        for image in coco["images"]:
            back.writestr(name := f"images/default/{image['file_name']}", sent.read(name))
        # CVAT drops the keys that it does not know, and marks brush masks as crowds.
        coco["images"] = [{k: i[k] for k in ("id", "file_name", "width", "height")} for i in coco["images"]]
        coco["annotations"] = [{**a, "iscrowd": 1} for a in coco["annotations"][1:]]
        back.writestr("annotations/instances_default.json", json.dumps(coco))
    import_labels(tmp_path / "back.zip", tmp_path / "corrected", like=labels.folder)

    returned = {p.time: p for p in read_dataset(tmp_path / "corrected").pictures}
    assert not returned[labels.pictures[0].time].instances
    for picture in labels.pictures[1:]:
        assert [i.mask for i in returned[picture.time].instances] == [i.mask for i in picture.instances] != []


def test_an_interrupted_run_resumes_and_a_finished_one_is_not_overwritten(
    photos, model, tmp_path, monkeypatch
):
    def second_fails(*arguments, done=[]):  # noqa: B006
        if done:
            raise KeyboardInterrupt
        done.append(True)
        return doubt_of(*arguments)

    options = {"model": model, "refine": False, "layout": "cube"}
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(labelling, "doubt_of", second_fails)
        label(photos, tmp_path / "out", **options)
    assert (
        label(photos, tmp_path / "out", **options).pictures
        == label(photos, tmp_path / "whole", **options).pictures
    )
    with pytest.raises(UserError, match="already holds files"):
        label(photos, tmp_path / "out", **options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"frames": 0}, "--frames is 0"),
        ({"refine": False, "sam": "x"}, "nothing is to be refined"),
        ({}, "one name to CVAT"),
    ],
)
def test_mistakes_are_refused_before_anything_is_written(photos, model, tmp_path, options, message):
    write_image(photos / "Sure.jpg", room(5))
    with pytest.raises(UserError, match=message):
        label(photos, tmp_path / "out", model=model, **options)
    assert not (tmp_path / "out").exists()


def test_segment_refines_only_when_asked(photos, model, tmp_path):
    # Large enough that PaintSam, which stops short of a blended edge, is finer than the detector.
    pixels = room(0, 0.98).repeat(4, axis=0).repeat(4, axis=1)
    write_image(photos / "sure.PNG", pixels)
    door = pixels[..., 1] == 0
    errors = []
    for out, more in (("plain", []), ("refined", ["--refine"])):
        assert (
            main(["segment", str(photos / "sure.PNG"), str(tmp_path / out), "--model", str(model), *more])
            == 0
        )
        (instance,) = read_dataset(tmp_path / out).pictures[0].instances
        assert ("sam_iou" in instance.extra) == bool(more)
        errors.append(np.count_nonzero(instance.mask.bitmap() != door))
    assert errors[1] < errors[0]
