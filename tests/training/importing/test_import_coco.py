import json

import numpy as np
import pytest
from PIL import Image

from panosite.cli.main import main
from panosite.core.classes import CLASSES
from panosite.core.errors import UserError
from panosite.core.images import read_image
from panosite.core.masks import Mask

BOX = (2, 3, 10, 5)
MASK = Mask.of_window(np.ones((5, 10)), 3, 2, 30, 40)


def test_cvat(export):
    brush = {"segmentation": {"size": [30, 40], "counts": MASK.runs().tolist()}, "iscrowd": 1}
    pieces = {"segmentation": export.box()["segmentation"] + export.box(20)["segmentation"], "category_id": 2}
    tracked = {"segmentation": MASK.coco(), "attributes": {"occluded": False, "track_id": 0}}
    names = ("Wall Column", "Fire-Hose", "unused")
    export.coco("annotations/instances_Train.json", {"a.PNG": [brush, pieces, tracked]}, names)
    export.coco("annotations/instances_Validation.json", {"a.PNG": []}, ("fire hose",))
    original = export.picture("images/Train/a.PNG")
    export.picture("images/Validation/a.PNG", (80, 60))
    export.picture("images/Train/stray.jpg")
    assert export.run() == {
        "Train/a.PNG": [("wall_column", BOX), ("Fire-Hose", (2, 3, 28, 5)), ("wall_column", BOX)],
        "Validation/a.PNG": [],
    }
    train, validation = export.pictures.values()
    assert export.dataset.classes == (*CLASSES, "Fire-Hose", "unused")
    assert [(i.mask.area, i.track_id) for i in train.instances] == [(50, None), (100, None), (50, 0)]
    assert (train.extra["split"], validation.extra["split"], validation.width) == ("train", "validation", 80)
    assert export.dataset.path(train).read_bytes() == original.read_bytes()
    assert "a.PNG is 80×60, not 40×30" in export.report and "left out: 1 (stray.jpg)" in export.report
    assert sorted(path.name for path in export.out.iterdir()) == ["annotations.json", "images"]


def test_roboflow_has_a_parent_category_and_ids_that_differ_by_side(export):
    for side, order in (("train", ("facade", "window")), ("valid", ("window", "facade"))):
        categories = [{"id": 0, "name": "facade", "supercategory": "none"}]
        categories += [{"id": k, "name": name, "supercategory": "facade"} for k, name in enumerate(order, 1)]
        export.coco(f"{side}/_annotations.coco.json", {f"{side}_jpg.rf.0a.jpg": [export.box()]}, categories)
        export.picture(f"{side}/{side}_jpg.rf.0a.jpg")
    assert list(export.run().values()) == [[("facade", BOX)], [("window", BOX)]]
    assert export.dataset.classes == ("facade", "window")


@pytest.mark.parametrize(
    "name",
    [
        "images\\1\\1a2b3c4d-tür 1.jpg",
        "C:\\Users\\x\\label-studio\\media\\upload\\1\\1a2b3c4d-tür 1.jpg",
        "../../label-studio/data/media/upload/1/1A2B3C4D-TÜR 1.JPG",
        "/data/local-files/?d=1a2b3c4d-t%C3%BCr%201.jpg",
        "1a2b3c4d-tu\u0308r 1.jpg",
    ],
)
def test_label_studio_paths(export, name):
    export.coco("result.json", {name: [export.box()]})
    export.picture("images/1a2b3c4d-tür 1.jpg")
    assert export.run() == {"1a2b3c4d-tür 1.jpg": [("door", BOX)]}


def test_missing_pictures_are_named_and_can_be_added(export, tmp_path, capsys):
    export.coco("annotations/instances_default.json", {"a.jpg": [export.box()], "b.jpg": []})
    assert main(["import", str(export.folder), str(export.out)]) == 1
    assert "'a.jpg', which is missing" in capsys.readouterr().err and not any(export.out.iterdir())
    export.picture("../elsewhere/a.jpg")
    with pytest.raises(UserError, match=r"(?s)--skip-broken.*'b\.jpg'"):
        export.run(images=tmp_path / "elsewhere")
    assert export.run(images=tmp_path / "elsewhere", skip_broken=True) == {"a.jpg": [("door", BOX)]}
    assert "Skipped" in export.report and "b.jpg" in export.report


def test_a_picture_outside_the_export_is_never_read(export):
    outside = export.picture("../secret.jpg")
    export.coco("a.json", {"../secret.jpg": [], str(outside): [], "link.jpg": []})
    (export.folder / "link.jpg").symlink_to(outside)
    with pytest.raises(UserError, match=r"(?s)fault: 3.*outside the export"):
        export.run()


def test_a_namesake_does_not_stand_in_for_a_missing_picture(export):
    export.coco("annotations/instances_val.json", {"a.jpg": [export.box()]})
    export.picture("images/train/a.jpg")
    with pytest.raises(UserError, match="missing"):
        export.run()
    export.coco("annotations/instances_val.json", {"one/b.jpg": [export.box()], "two/b.jpg": []})
    export.picture("images/one/b.jpg")
    with pytest.raises(UserError, match="labelled twice"):
        export.run()


@pytest.mark.parametrize(
    ("annotation", "cause"),
    [
        ({"segmentation": Mask.of(np.ones((8, 8))).coco()}, "40×30, but one of its masks is 8×8"),
        ({"segmentation": {"size": [30, 40], "counts": [5, 5]}}, "do not add up"),
        ({"segmentation": [[1, 2, 3, 4, 5]]}, "not a list of x and y"),
        ({"segmentation": [[0, 0, 1e9, 0, 5, 5]]}, "far outside"),
        ({"segmentation": [], "bbox": BOX}, "boxes and no masks"),
        ({"category_id": 9}, "unlisted category_id 9"),
        ({"image_id": 9}, "unlisted image_id 9"),
    ],
)
def test_a_bad_annotation_is_named(export, annotation, cause):
    export.coco("a.json", {"a.jpg": [annotation]})
    export.picture("a.jpg")
    with pytest.raises(UserError, match=f"(?s)my éxport.*{cause}"):
        export.run()


def test_a_resized_or_truncated_picture_is_named(export):
    export.coco("a.json", {"a.jpg": [export.box()], "b.png": []})
    export.picture("a.jpg", (80, 60))
    cut = export.picture("b.png")
    cut.write_bytes(cut.read_bytes()[:900])
    with pytest.raises(UserError, match=r"(?s)a\.jpg.*80×60, not 40×30.*b\.png cannot be read"):
        export.run()


def test_boxes_and_empty_shapes_are_reported(export):
    turned = {"bbox": [10, 10, 10, 4], "attributes": {"rotation": 90}}
    export.coco("a.json", {"a.jpg": [export.box(), turned, {"segmentation": [[1, 1, 5, 5]]}]})
    export.picture("a.jpg")
    assert export.run() == {"a.jpg": [("door", BOX), ("door", (13, 7, 4, 10))]}
    assert "filled as rectangles: 1" in export.report and "cover no pixel, left out: 1" in export.report


@pytest.mark.parametrize("orientation", [5, 6, 7, 8])
@pytest.mark.parametrize("drawn_upright", [False, True])
def test_masks_follow_the_exif_rotation(export, orientation, drawn_upright):
    exif = Image.Exif()
    exif[0x0112] = orientation
    file = export.file("a.png", "")
    Image.fromarray(MASK.bitmap()).convert("RGB").save(file, exif=exif)
    mask = Mask.of(read_image(file)[..., 0]) if drawn_upright else MASK
    export.coco("a.json", {"a.png": [{"segmentation": mask.coco()}]}, size=(mask.width, mask.height))
    export.run()
    with Image.open(export.out / "images/a.png") as ignoring_exif:
        assert export.pictures["a.png"].instances[0].mask == Mask.of(np.array(ignoring_exif)[..., 0])


def test_halves_across_a_panoramas_edge_become_one(export):
    halves = [export.box(0), export.box(50), export.box(0, 20), export.box(50, 20, category_id=2)]
    export.coco("a.json", {"a.jpg": halves}, ("door", "column"), (60, 30))
    export.picture("a.jpg", (60, 30))
    assert export.run()["a.jpg"] == [
        ("door", (0, 3, 60, 5)),
        ("door", (0, 20, 10, 5)),
        ("column", (50, 20, 10, 5)),
    ]
    assert export.pictures["a.jpg"].projection == "equirectangular"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("map.toml", '\ufeff"SÄULE" = "Column"\r\n\r\nperson = ""\r\nlift = "elevator"\r\n'),
        ("map.JSON", json.dumps({"säule": "column", "Person": None, "lift": "elevator"})),
    ],
)
def test_a_mapping_file_renames_and_drops(export, name, text):
    export.coco("a.json", {"a.jpg": [export.box(), export.box(category_id=2)]}, ("Säule", "person"))
    export.picture("a.jpg")
    assert export.run(classes=export.file(f"../{name}", text)) == {"a.jpg": [("column", BOX)]}
    assert export.dataset.classes == CLASSES
    assert "dropped by the mapping file: 1 (person)" in export.report and "lacks: 1 (lift)" in export.report


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('pilar = "column"', "export has 'pillar'"),
        ("", "names no class"),
        ("pillar: column", "line 1"),
        ("pillar = 1", "quotes"),
    ],
)
def test_a_bad_mapping_file(export, text, cause):
    export.coco("a.json", {"a.jpg": []}, ("pillar",))
    with pytest.raises(UserError, match=cause):
        export.run(classes=export.file("map.toml", text))


def test_an_output_inside_the_export_is_neither_replaced_nor_read_again(export):
    file = export.coco("annotations/a.json", {"a.jpg": [export.box()]})
    export.picture("images/a.jpg")
    export.out = export.folder / "first"
    first = export.run()
    with pytest.raises(UserError, match="already holds files"):
        export.run()
    export.out = export.folder / "second"
    assert export.run() == first
    export.out = export.folder / "third"
    assert export.run(file) == first
