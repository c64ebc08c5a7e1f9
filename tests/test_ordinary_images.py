"""One scene saved in every ordinary way gives the same labels on the same pixels, from command to command."""

import json

import numpy as np
import pytest
from PIL import Image

from panosite import evaluate, export_dataset, import_labels, preview, read_dataset
from panosite.core.images import read_image

GREY = np.full((48, 64), 60, np.uint8)
GREY[8:40, 16:32] = 200
TURNED = Image.Exif()
TURNED[274] = 6
FILES = {
    "grey.png": (GREY, {}),
    "deep.png": (GREY.astype(np.uint16) * 257, {}),
    "deep grey.TIF": (GREY.astype(np.uint16) * 257, {}),
    "alpha.png": (np.dstack([GREY, GREY, GREY, np.full_like(GREY, 254)]), {}),
    "телефон 1.JPG": (np.ascontiguousarray(np.rot90(GREY)), {"exif": TURNED}),
    "門 é.JPEG": (np.dstack([GREY] * 3), {}),
}


@pytest.fixture
def site(tmp_path):
    source = tmp_path / "мои метки"
    source.mkdir()
    for name, (pixels, options) in FILES.items():
        Image.fromarray(pixels).save(source / name, **options)
    door = {"category_id": 1, "segmentation": [[16, 8, 32, 8, 32, 40, 16, 40]]}
    coco = {
        "categories": [{"id": 1, "name": "Ｄｏｏｒ"}],
        "images": [{"id": k, "file_name": name, "width": 64, "height": 48} for k, name in enumerate(FILES)],
        "annotations": [{"id": k, "image_id": k, **door} for k in range(len(FILES))],
    }
    text = json.dumps(coco, indent=1, ensure_ascii=False)
    (source / "Labels.JSON").write_text(text, "utf-8-sig", newline="\r\n")
    return import_labels(source, tmp_path / "现场 一").folder


@pytest.mark.parametrize("format_name", ["cvat", "yolo", "roboflow"])
def test_the_mask_stays_on_its_door(site, tmp_path, format_name):
    export_dataset(site, tmp_path / "для других.zip", format_name)
    back = read_dataset(import_labels(tmp_path / "для других.zip", tmp_path / "retour é").folder)
    assert {picture.file_name.split("/")[-1] for picture in back.pictures} == set(FILES)
    for picture in back.pictures:
        (door,) = picture.instances
        assert door.class_name == "door"
        np.testing.assert_array_equal(door.mask.bitmap(), GREY == 200)
        np.testing.assert_allclose(read_image(back.path(picture)), np.dstack([GREY] * 3), atol=3)
    assert evaluate(back.folder, site).scores.map == pytest.approx(1)


def test_the_sheet_shows_them_all(site, tmp_path):
    assert len(preview(site, tmp_path / "лист 1.PNG", width=600)) == len(FILES)
