import base64
import shutil
import zipfile

import pytest
from PIL import Image

from panosite.core.errors import UserError
from panosite.training.importing import archive

SQUARE = "0.25 0.1 0.5 0.1 0.5 0.5 0.25 0.5"
BOX = (10, 3, 10, 12)


@pytest.mark.parametrize(
    ("name", "names"),
    [
        ("data.yaml", "path: /gone\nval: valid/images\nnames:\n  0: no\n  1: Door Frame"),
        ("Data.YML", "\ufeffnames: ['no', door-frame]\r\n"),
        ("classes.txt", "no\r\n\r\ndoor_frame\r\n"),
    ],
)
def test_yolo(export, name, names):
    export.file(name, names)
    export.file("train/labels/a.b.txt", f"\ufeff1 {SQUARE}\r\n\r\n0\t{SQUARE} 0.9")
    export.file("valid/labels/a.b.TXT", "")
    for picture in ("train/images/a.b.JPG", "train/images/empty.png", "valid/images/a.b.jpg", "results.png"):
        export.picture(picture)
    assert export.run() == {
        "train/a.b.JPG": [("door_frame", BOX), ("no", BOX)],
        "valid/a.b.jpg": [],
        "train/empty.png": [],
    }
    assert [p.extra["split"] for p in export.pictures.values()] == ["train", "validation", "train"]
    assert export.pictures["train/a.b.JPG"].instances[1].score == 0.9


def test_yolo_with_lists_of_pictures_and_a_folder_of_them(export, tmp_path):
    export.file("data.yaml", "names: [door]")
    for stem, side in (("a", "val"), ("b", "train")):
        export.file(f"{side}.txt", f"./images/{stem}.jpg\n")
        export.file(f"labels/{stem}.txt", f"0 {SQUARE}")
        export.picture(f"../photos/day/{stem}.jpg")
    with pytest.raises(UserError, match="missing"):
        export.run()
    assert export.run(images=tmp_path / "photos") == {
        "day/a.jpg": [("door", BOX)],
        "day/b.jpg": [("door", BOX)],
    }
    assert [p.extra["split"] for p in export.pictures.values()] == ["validation", "train"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (f"3 {SQUARE}", "line 2: class 3 is not among"),
        ("0 10 3 20 3 20 15", "line 2: .* from 0 to 1"),
        ("0 0,25 0,1 0,5 0,1 0,5 0,5", "line 2: .*'0,25'"),
        ("0 0.5 0.5 0.2 0.2", "boxes and no masks"),
    ],
)
def test_a_bad_yolo_line_is_named(export, line, cause):
    export.file("data.yaml", "names: [door]")
    export.file("labels/a.txt", f"\n{line}")
    export.picture("images/a.jpg")
    with pytest.raises(UserError, match=cause):
        export.run()


def test_labelme(export, tmp_path):
    def shape(label, kind, *points, **more):
        return {"label": label, "shape_type": kind, "points": points, "group_id": None, **more}

    Image.new("L", (4, 3), 1).save(tmp_path / "mask.png")
    shapes = [
        shape("door", "polygon", (0, 0), (4, 0), (4, 4), (0, 4), group_id=1),
        shape("Door", "rectangle", (12, 8), (10, 6), group_id=1),
        shape("column", "circle", (20, 20), (25, 20), group_id=1),
        shape(
            "elevator",
            "mask",
            (38, 5),
            (41, 7),
            mask=base64.b64encode((tmp_path / "mask.png").read_bytes()).decode(),
        ),
        shape("door", "linestrip", (0, 0), (9, 0), (9, 9)),
    ]
    size = {"imageWidth": 40, "imageHeight": 30}
    export.file("labels/a.json", {"shapes": shapes, "imagePath": "..\\photos\\a.jpg", **size})
    export.picture("photos/a.jpg")
    inner = base64.b64encode(export.picture("../b.png").read_bytes()).decode()
    export.file("b.json", {"shapes": [], "imagePath": "b.png", "imageData": inner, **size})
    export.file("renamed.json", {"shapes": [], "imagePath": "a.jpg", **size})
    export.picture("renamed.jpg")
    assert export.run() == {
        "b.png": [],
        "photos/a.jpg": [("door", (0, 0, 12, 8)), ("column", (15, 15, 10, 10)), ("elevator", (38, 5, 2, 3))],
        "renamed.jpg": [],
    }
    assert "cover no pixel, left out: 1" in export.report


def test_an_unknown_format_says_what_to_export(export):
    export.file("annotations.xml", "<annotations/>")
    export.file("tasks.json", [{"data": {}}])
    with pytest.raises(UserError, match="Export it again as COCO"):
        export.run()


def test_a_zip_reads_like_its_folder_and_errors_name_it(export, tmp_path):
    export.coco("task/a.json", {"ü.jpg": [export.box()]})
    export.file("__MACOSX/task/a.json", "litter")
    with pytest.raises(UserError, match=r"labels\.zip.task.a\.json labels"):
        export.run(shutil.make_archive(tmp_path / "labels", "zip", export.folder))
    export.picture("task/ü.jpg")
    zipped = shutil.make_archive(tmp_path / "labels", "zip", export.folder)
    assert export.run(zipped) == {"task/ü.jpg": [("door", (2, 3, 10, 5))]}


@pytest.mark.parametrize(
    "name", ["../escaped.txt", "a/../../../../escaped.txt", "..\\escaped.txt", "{}/escaped.txt"]
)
def test_a_zip_cannot_write_outside(export, tmp_path, name):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as opened:
        opened.writestr(name.format(tmp_path), "x")
    with pytest.raises(UserError, match="outside"):
        export.run(tmp_path / "a.zip")
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["a.zip", "out"]


@pytest.mark.parametrize(("limit", "cause"), [("ANY_RATIO_BYTES", "would expand"), ("MAX_MEMBERS", "files")])
def test_a_zip_past_a_limit_is_refused_unopened(tmp_path, monkeypatch, limit, cause):
    monkeypatch.setattr(archive, limit, 0)
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as opened:
        opened.writestr("a.json", bytes(1 << 20))
    with pytest.raises(UserError, match=cause):
        archive.unpack(tmp_path / "a.zip", tmp_path)
    assert not (tmp_path / "a.json").exists()


def test_a_damaged_zip_is_named(export):
    with pytest.raises(UserError, match=r"a\.zip is a damaged zip"):
        export.run(export.file("a.zip", "PK"))


@pytest.mark.parametrize(
    ("shape", "cause"),
    [
        ({"label": None}, "None is not usable"),
        ({"label": " "}, "is not usable"),
        ({"label": "\x1b[32mdoor"}, "is not usable"),
        ({"shape_type": "blob"}, "'blob' is unknown"),
    ],
)
def test_a_bad_labelme_shape_is_named(export, shape, cause):
    sound = {"label": "door", "points": [[0, 0], [9, 0], [9, 9]], "shape_type": " Polygon"}
    export.file("a.json", {"shapes": [sound, sound | shape], "imagePath": "a.jpg"})
    with pytest.raises(UserError, match=f"a.json: .*{cause}"):
        export.run()
