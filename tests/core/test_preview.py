import numpy as np
import pytest
from PIL import Image, ImageFont

from panosite.cli.main import main
from panosite.core.classes import CLASSES, class_colour
from panosite.core.dataset import Instance, Picture, write_dataset
from panosite.core.errors import UserError
from panosite.core.images import write_image
from panosite.core.masks import Mask
from panosite.core.preview import labelled_tile, pick_pictures, preview

DOOR = Instance("door", Mask.of_window(np.ones((20, 20)), 10, 10, 40, 40))


def test_picks_cover_every_scenario_and_prefer_labels():
    pictures = [
        Picture(
            f"{k}.jpg",
            40,
            40,
            "perspective",
            (DOOR,) * (k % 10 == 9),
            scenario="ab"[k // 50 % 2] if k < 100 else "c",
        )
        for k in range(101)
    ]
    assert [p.file_name for p in pick_pictures(pictures, 5)] == [
        "9.jpg",
        "29.jpg",
        "59.jpg",
        "79.jpg",
        "100.jpg",
    ]
    assert len(pick_pictures(pictures[:3], 16)) == 3


def test_picks_are_spread_over_more_sequences_than_fit():
    pictures = [Picture(f"{k}.jpg", 40, 40, "perspective", sequence=str(k)) for k in range(100)]
    assert [p.sequence for p in pick_pictures(pictures, 4)] == ["0", "25", "50", "75"]


def test_a_mask_is_drawn_on_its_object_at_any_size():
    tile = np.array(labelled_tile(np.zeros((40, 40, 3), np.uint8), [DOOR], 200, 200))
    assert Mask.of(tile[70:].any(axis=2)).box == (50, 0, 100, 80)
    assert tuple(tile[100, 50]) == class_colour("door")


def test_a_name_is_drawn_in_the_font_that_has_its_letters(monkeypatch):
    try:
        wide = ImageFont.truetype("DejaVuSans.ttf", 11)
    except OSError:
        pytest.skip("DejaVu Sans is not installed")

    def drawn(*fonts):
        monkeypatch.setattr("panosite.core.preview._system_fonts", lambda size: fonts)
        return labelled_tile(np.zeros((40, 40, 3), np.uint8), [Instance("дверь", DOOR.mask)], 200, 200)

    latin = ImageFont.load_default(11)
    assert drawn(latin, wide) == drawn(wide) != drawn(latin)


def test_mixed_shapes_fit_undistorted_and_nothing_is_overwritten(tmp_path):
    sizes = {"a.png": (80, 40), "b.png": (40, 40), "c.png": (20, 60), "d.png": (300, 30), "e.png": (40, 40)}
    for k, (name, (width, height)) in enumerate(sizes.items()):
        write_image(tmp_path / name, np.full((height, width, 3), (k, 200, 0), np.uint8))
    write_dataset(
        tmp_path, CLASSES, [Picture(name, *size, "perspective") for name, size in sizes.items()], "test"
    )
    out = tmp_path / "new/sheet.png"
    assert main(["preview", str(tmp_path), str(out), "--width", "800"]) == 0
    sheet = np.array(Image.open(out))
    for k, (width, height) in enumerate(sizes.values()):
        *_, across, down = Mask.of((sheet == (k, 200, 0)).all(axis=2)).box
        assert across / down == pytest.approx(width / height, rel=0.03)
    with pytest.raises(UserError, match="already exists"):
        preview(tmp_path, out)


def test_an_image_that_disagrees_with_its_masks_is_named(tmp_path):
    write_image(tmp_path / "a.png", np.zeros((8, 8, 3), np.uint8))
    write_dataset(tmp_path, CLASSES, [Picture("a.png", 40, 40, "perspective", (DOOR,))], "test")
    with pytest.raises(UserError, match=r"a\.png is 8×8"):
        preview(tmp_path, tmp_path / "sheet.png")
