import json

import numpy as np
import pytest
from pycocotools.coco import COCO

from panosite.core.classes import CLASSES
from panosite.core.dataset import (
    Instance,
    Picture,
    picture_from_json,
    picture_to_json,
    read_dataset,
    write_dataset,
)
from panosite.core.errors import UserError
from panosite.core.masks import Mask
from panosite.core.sphere import Pose, rotation

DOOR = Instance("door", Mask.of_window(np.ones((3, 2)), 1, 4, 5, 10), 7, 0.5, {"note": "é"})
PICTURES = (
    Picture(
        "images/ä.jpg", 10, 5, "equirectangular", (DOOR,), "s", 0.0, "facade", Pose.of((1, 2, 3), rotation(1))
    ),
    Picture("images/empty.jpg", 4, 4, "perspective", extra={"split": "test"}),
)


def test_round_trip(tmp_path):
    assert write_dataset(tmp_path, CLASSES, iter(PICTURES), "test")["door"] == 1
    dataset = read_dataset(tmp_path)
    assert (dataset.pictures, dataset.classes) == (PICTURES, CLASSES)
    assert [picture_from_json(picture_to_json(picture)) for picture in PICTURES] == list(PICTURES)
    assert [path.name for path in tmp_path.iterdir()] == ["annotations.json"]


def test_pycocotools_reads_it(tmp_path):
    write_dataset(tmp_path, CLASSES, PICTURES, "test")
    coco = COCO(tmp_path / "annotations.json")
    assert (coco.anns[1]["bbox"], coco.anns[1]["area"], coco.anns[1]["category_id"]) == ([4, 1, 2, 3], 6, 3)
    assert coco.annToMask(coco.anns[1]).sum() == 6


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("{", "not valid JSON"),
        ("[]", "not in panosite's format"),
        ('{"info": {"format_version": 9}}', "Upgrade"),
        ('{"info": {"format_version": "1"}}', "format_version is '1', not a number"),
        ('{"categories": [{"id": 1, "name": null}]}', "None is not usable as the name of a class"),
    ],
)
def test_a_bad_file_is_named(tmp_path, content, cause):
    (tmp_path / "annotations.json").write_text(content)
    with pytest.raises(UserError, match=cause):
        read_dataset(tmp_path)


def test_a_file_saved_on_windows_reads_the_same(tmp_path):
    write_dataset(tmp_path, CLASSES, PICTURES, "test")
    file = tmp_path / "annotations.json"
    file.write_text(
        json.dumps(json.loads(file.read_text()), indent=1, ensure_ascii=False), "utf-8-sig", newline="\r\n"
    )
    assert read_dataset(tmp_path).pictures == PICTURES


@pytest.mark.parametrize("name", ["../x.jpg", "/etc/x.jpg", "images\\..\\..\\x.jpg"])
def test_a_path_cannot_leave_the_folder(tmp_path, name):
    write_dataset(tmp_path, CLASSES, [Picture(name, 1, 1, "perspective")], "test")
    dataset = read_dataset(tmp_path)
    with pytest.raises(UserError, match="outside"):
        dataset.path(dataset.pictures[0])


def edited(folder, image=(), annotation=()):
    write_dataset(folder, CLASSES, PICTURES, "test")
    coco = json.loads((folder / "annotations.json").read_text())
    coco["images"][0].update(image)
    coco["annotations"][0].update(annotation)
    (folder / "annotations.json").write_text(json.dumps(coco))
    return folder


@pytest.mark.parametrize(
    ("image", "annotation", "cause"),
    [
        ({"width": 20}, {}, "ä.jpg: its size is 20×5, but one of its masks is 10×5"),
        ({"projection": "fisheye"}, {}, "ä.jpg: its projection"),
        ({"time": "noon"}, {}, "ä.jpg: time is 'noon'"),
        ({"id": 2}, {}, "two images have the id 2"),
        ({}, {"segmentation": {"size": [5, 10], "counts": "99"}}, "ä.jpg: its mask's runs do not add up"),
        (
            {},
            {"segmentation": {"size": [5, 10], "counts": "ooooooooo1"}},
            "ä.jpg: its mask's counts are damaged",
        ),
        ({}, {"segmentation": [[0, 0, 1, 1, 0, 1]]}, "not run-length encoded.*panosite import"),
        ({}, {"score": float("nan")}, "score is nan"),
        ({}, {"image_id": 7}, "unlisted image_id 7"),
    ],
)
def test_a_bad_record_is_named(tmp_path, image, annotation, cause):
    with pytest.raises(UserError, match=cause):
        read_dataset(edited(tmp_path, image, annotation))


def test_a_panorama_without_a_projection_is_known_by_its_shape(tmp_path):
    assert read_dataset(edited(tmp_path, {"projection": None})).pictures == PICTURES


@pytest.mark.parametrize(("typed", "side"), [("Test ", "test"), ("val", "validation"), ("train", "train")])
def test_a_side_typed_by_hand_is_recognised(tmp_path, typed, side):
    assert read_dataset(edited(tmp_path, {"split": typed})).pictures[0].extra["split"] == side
