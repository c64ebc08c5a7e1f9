import json
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pycocotools import mask as coco_mask

from panosite.cli.main import main
from panosite.core.classes import CLASSES
from panosite.core.dataset import Instance, Picture, read_dataset, write_dataset
from panosite.core.errors import UserError
from panosite.core.images import write_image
from panosite.core.masks import Mask
from panosite.core.sphere import Pose, rotation
from panosite.training.exporting import export_dataset
from panosite.training.importing.convert import import_labels
from panosite.training.outlines import outline

FRAME = np.ones((12, 10), bool)
FRAME[2:-2, 2:-2] = False
INSTANCES = (
    Instance("door_frame", Mask.of_window(FRAME, 4, 20, 32, 64), 1),
    Instance("column", Mask.of_window(np.ones((9, 8)), 10, -3, 32, 64), 2),  # Across the panorama's edge
)


@pytest.fixture
def dataset(tmp_path):
    rng, folder, pose = np.random.default_rng(0), tmp_path / "site", Pose.of((1, 2, 3), rotation(1))
    pictures = [
        Picture(
            f"images/étage_{k:06}.jpg",
            64,
            32,
            "equirectangular",
            INSTANCES[: k % 3],
            "étage",
            k / 2,
            None,
            pose,
        )
        for k in range(24)
    ]
    for picture in pictures:
        write_image(folder / picture.file_name, rng.integers(0, 256, (32, 64, 3), np.uint8))
    write_dataset(folder, CLASSES, pictures, "test")
    return read_dataset(folder)


def labels(pictures):
    return {p.file_name.split("/")[-1]: [(i.class_name, i.mask) for i in p.instances] for p in pictures}


@pytest.mark.parametrize("format_name", ["cvat", "yolo", "roboflow"])
@pytest.mark.parametrize("out", ["folder", "file.zip"])
def test_every_mask_survives_the_round_trip(dataset, tmp_path, format_name, out):
    assert main(["export", str(dataset.folder), str(tmp_path / out), "--format", format_name]) == 0
    back = import_labels(tmp_path / out, tmp_path / "back")
    assert labels(back.pictures) == labels(dataset.pictures)
    assert {(p.projection, p.sequence) for p in back.pictures} == {("equirectangular", "étage")}
    assert not back.split.leaks
    with pytest.raises(UserError, match="already"):
        export_dataset(dataset.folder, tmp_path / out, format_name)


@pytest.mark.parametrize("how", ["untouched", "inferred", "like"])
def test_times_come_back_from_cvat(dataset, tmp_path, how):
    export_dataset(dataset.folder, tmp_path / "task.zip", "cvat")
    zipfile.ZipFile(tmp_path / "task.zip").extractall(tmp_path / "task")
    file = tmp_path / "task/annotations/instances_default.json"
    coco = json.loads(file.read_text())
    assert all((tmp_path / "task/images/default" / image["file_name"]).is_file() for image in coco["images"])
    if how != "untouched":
        coco["images"] = [
            {key: i[key] for key in ("id", "file_name", "width", "height")} for i in coco["images"]
        ]
        file.write_text(json.dumps(coco))
    options = {"untouched": {}, "inferred": {"fps": 2}, "like": {"like": dataset.folder}}[how]
    back = import_labels(tmp_path / "task", tmp_path / "back", **options).pictures
    expected = [replace(p, pose=None) if how == "inferred" else p for p in dataset.pictures]
    assert [replace(picture, extra={}) for picture in back] == expected


@given(st.integers(0, 10_000))
def test_one_polygon_holds_every_piece_and_hole(seed):
    rng = np.random.default_rng(seed)
    bitmap = np.kron(rng.random((6, 9)) < 0.5, np.ones(rng.integers(1, 9, 2), bool))
    polygon = outline(Mask.of(bitmap)).ravel().tolist()
    assert Mask.of_coco(coco_mask.frPyObjects([polygon], *bitmap.shape)[0]) == Mask.of(bitmap)


def test_a_fault_leaves_no_output(dataset, tmp_path):
    with pytest.raises(UserError, match="Did you mean 'yolo'"):
        export_dataset(dataset.folder, tmp_path / "out", "yolov8")
    write_image(dataset.path(dataset.pictures[1]), np.zeros((4, 4, 3), np.uint8))
    with pytest.raises(UserError, match=r"000001\.jpg is 4×4"):
        export_dataset(dataset.folder, tmp_path / "out", "yolo")
    assert not (tmp_path / "out").exists()


def test_supervision_counts_the_same_instances(dataset, tmp_path):
    supervision = pytest.importorskip("supervision")
    export_dataset(dataset.folder, tmp_path / "yolo", "yolo")
    opened = supervision.DetectionDataset.from_coco(
        str(dataset.folder), str(dataset.folder / "annotations.json"), True
    )
    found = [
        [(opened.classes[c], Mask.of(m)) for _, m, _, c, *_ in detections] for _, _, detections in opened
    ]
    assert found == list(labels(dataset.pictures).values())
    sides = [
        supervision.DetectionDataset.from_yolo(
            *(
                str(tmp_path / "yolo" / part)
                for part in (f"images/{side.name}", f"labels/{side.name}", "data.yaml")
            ),
            True,
        )
        for side in (tmp_path / "yolo/images").iterdir()
    ]
    assert sum(len(detections) for side in sides for _, _, detections in side) == 24


def test_rfdetr_counts_the_same_instances(dataset):
    loader = pytest.importorskip("rfdetr.datasets.coco").CocoDetection
    opened = loader(dataset.folder, dataset.folder / "annotations.json", None, include_masks=True)
    targets = [opened[k][1] for k in range(len(opened))]
    found = [
        [(CLASSES[c - 1], Mask.of(m.numpy())) for c, m in zip(t["labels"], t["masks"], strict=True)]
        for t in targets
    ]
    assert found == list(labels(dataset.pictures).values())


def test_rfdetrs_trainer_finds_every_side_of_the_roboflow_layout(dataset, tmp_path):
    coco = pytest.importorskip("rfdetr.datasets.coco")
    report = export_dataset(dataset.folder, tmp_path / "out", "roboflow")
    assert coco.is_valid_coco_dataset(str(tmp_path / "out"))
    sides = [
        coco.CocoDetection(side, side / "_annotations.coco.json", None, True, remap_category_ids=True)
        for side in (tmp_path / "out").iterdir()
    ]
    labels = [label for side in sides for k in range(len(side)) for label in side[k][1]["labels"].tolist()]
    assert len(labels) == report.instances == 24
    assert {CLASSES[label] for label in labels} == {"door_frame", "column"}
