import math

import cv2
import numpy as np
import pytest
from PIL import Image

from panosite.core.dataset import Picture, write_dataset
from panosite.core.errors import UserError
from panosite.core.footage import lens_of_picture, open_footage
from panosite.core.images import write_image
from panosite.core.sphere import angles


def scenery(width, height, seed=0):
    blobs = np.random.default_rng(seed).integers(40, 255, (8, 16, 3), np.uint8)
    return cv2.resize(blobs, (width, height))


def only_frame(path, **options):
    (frame,) = open_footage(path, **options).frames()
    return frame


def degrees_at(lens, x, y):
    return [math.degrees(angle) for angle in angles(lens.unproject(x, y))]


@pytest.mark.parametrize(
    ("width", "height", "projection"),
    [
        (400, 200, "equirectangular"),
        (402, 199, "equirectangular"),
        (320, 180, "perspective"),
        (400, 180, "perspective"),
        (200, 200, "perspective"),
        (100, 400, "perspective"),
    ],
)
def test_the_shape_tells_the_projection(tmp_path, width, height, projection):
    write_image(tmp_path / "a.png", scenery(width, height))
    frame = only_frame(tmp_path / "a.png")
    assert (frame.projection, frame.coverage, frame.sequence) == (projection, None, None)


def test_a_phone_strip_is_a_band_around_the_horizon(tmp_path):
    write_image(tmp_path / "a.png", scenery(600, 200))
    notes = []
    frame = only_frame(tmp_path / "a.png", note=notes.append)
    assert degrees_at(frame.lens, 450, 0) == pytest.approx([90, 60])
    assert "around the horizon" in notes[0]
    assert lens_of_picture(frame.picture()) == frame.lens
    assert only_frame(tmp_path / "a.png", projection="perspective").projection == "perspective"


CROP = {
    "FullPanoWidthPixels": 3600,
    "FullPanoHeightPixels": 1800,
    "CroppedAreaImageWidthPixels": 1200,
    "CroppedAreaImageHeightPixels": 900,
    "CroppedAreaLeftPixels": 1800,
    "CroppedAreaTopPixels": 600,
}


@pytest.mark.parametrize("form", [' GPano:{0}="{1}"', "<GPano:{0}>{1}</GPano:{0}>"])
@pytest.mark.parametrize(
    ("tags", "size", "pixel", "expected"),
    [
        (CROP, (120, 90), (0, 0), (0, 30)),
        (CROP, (120, 90), (120, 90), (120, -60)),
        ({"PosePitchDegrees": 10.0}, (200, 100), (100, 50), (0, 10)),
        ({"PoseRollDegrees": 10.0}, (200, 100), (150, 50), (90, -10)),
    ],
)
def test_photo_sphere_tags_give_the_crop_and_the_tilt(tmp_path, form, tags, size, pixel, expected):
    xmp = "".join(form.format(*tag) for tag in tags.items())
    Image.fromarray(scenery(*size)).save(tmp_path / "a.jpg", xmp=xmp.encode())
    lens = only_frame(tmp_path / "a.jpg").lens
    assert degrees_at(lens, *pixel) == pytest.approx(expected, abs=1e-6)
    assert lens.project(lens.unproject(30.0, 20.0)) == pytest.approx((30, 20))


def test_tags_that_an_editor_left_behind_are_ignored(tmp_path):
    xmp = "".join(f' GPano:{name}="{value}"' for name, value in CROP.items())
    Image.fromarray(scenery(90, 120)).save(tmp_path / "a.jpg", xmp=xmp.encode())
    assert only_frame(tmp_path / "a.jpg").projection == "perspective"


def dual_fisheye(height):
    discs = np.zeros((height, 400, 3), np.uint8)
    for middle in (100, 300):
        cv2.circle(discs, (middle, 100), 98, (1, 1, 1), -1)
    return scenery(400, height) * discs


@pytest.mark.parametrize(
    ("pixels", "cause"),
    [
        (dual_fisheye(200), "dual fisheye"),
        (dual_fisheye(225), "dual fisheye"),
        (np.vstack([scenery(400, 200), np.roll(scenery(400, 200), 2, axis=1)]), "stereo"),
        (np.hstack([scenery(400, 200), np.roll(scenery(400, 200), 2, axis=1)]), "stereo"),
    ],
)
def test_unstitched_pictures_are_refused_with_the_export_to_make(tmp_path, pixels, cause):
    write_image(tmp_path / "a.jpg", pixels)
    with pytest.raises(UserError, match=f"a.jpg is {cause}.*Export"):
        only_frame(tmp_path / "a.jpg")


@pytest.mark.parametrize("pixels", [scenery(400, 200) // 16, np.zeros((200, 400, 3), np.uint8)])
def test_a_dark_panorama_is_no_fisheye(tmp_path, pixels):
    write_image(tmp_path / "a.png", pixels)
    assert only_frame(tmp_path / "a.png").projection == "equirectangular"


@pytest.mark.parametrize(("name", "program"), [("a.INSV", "Insta360 Studio"), ("a.360", "GoPro Player")])
def test_raw_camera_files_name_the_program_that_exports_them(tmp_path, name, program):
    (tmp_path / name).write_bytes(b"raw")
    for source in (tmp_path / name, tmp_path):
        with pytest.raises(UserError, match=program):
            open_footage(source)


def test_a_corrupt_image_is_refused_or_named_and_skipped(tmp_path):
    for name in ("1.png", "3.PNG", "results/images/1.png"):
        write_image(tmp_path / name, scenery(40, 20))
    (tmp_path / "results" / "annotations.json").touch()
    (tmp_path / "2.png").write_bytes(b"torn")
    notes = []
    footage = open_footage(tmp_path, note=notes.append)
    assert footage.count == 3
    with pytest.raises(UserError, match=r"2\.png"):
        list(footage.frames())
    assert [(f.index, f.name) for f in footage.frames(skip_unreadable=True)] == [(0, "1.png"), (2, "3.PNG")]
    assert ["2.png" in note for note in notes] == [True]


def test_only_timed_sequences_of_a_dataset_are_walks(tmp_path):
    rows = [("walk", 1.0), ("scene", None), ("walk", 0.0), ("scene", None), ("faces", 0.0), ("faces", 0.0)]
    pictures = [Picture(f"{k}.png", 40, 20, "perspective", (), *row) for k, row in enumerate(rows)]
    write_dataset(tmp_path, ["door"], pictures, "test")
    write_image(tmp_path / "2.png", scenery(40, 20))
    footage = open_footage(tmp_path)
    assert footage.walks == {"walk"}
    assert [still.name[0] for still in footage.stills] == list("201345")
    assert footage.read_still(0).projection == "perspective"


def test_images_of_different_sizes_are_no_walk(tmp_path):
    write_image(tmp_path / "1.png", scenery(40, 20))
    write_image(tmp_path / "2.png", scenery(30, 20))
    with pytest.raises(UserError, match="differ in size"):
        open_footage(tmp_path).as_walk()


@pytest.mark.parametrize("fps", [0, -1, math.nan, math.inf])
def test_an_impossible_rate_is_refused(tmp_path, fps):
    with pytest.raises(UserError, match="--fps"):
        open_footage(tmp_path, fps)
