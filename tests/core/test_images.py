import struct
import zlib

import numpy as np
import pytest
from PIL import Image

from panosite.core.errors import UserError
from panosite.core.images import image_size, list_images, read_header, read_image, write_image

GREY = np.arange(0, 240, 10, dtype=np.uint8).reshape(4, 6)
RGB = np.dstack([GREY, GREY[::-1], GREY[:, ::-1]])


@pytest.mark.parametrize(
    ("name", "image", "expected"),
    [
        ("grey.png", Image.fromarray(GREY), np.dstack([GREY] * 3)),
        ("deep.png", Image.fromarray(GREY.astype(np.uint16) * 257), np.dstack([GREY] * 3)),
        ("deep.tif", Image.fromarray(GREY.astype(np.uint16) * 257), np.dstack([GREY] * 3)),
        ("float.tif", Image.fromarray(GREY / np.float32(255)), np.dstack([GREY] * 3)),
        ("alpha.png", Image.fromarray(np.dstack([RGB, GREY])), RGB),
        ("palette.png", Image.fromarray(RGB).quantize(24), RGB),
        ("print.tiff", Image.fromarray(RGB).convert("CMYK"), RGB),
        ("Étage 二.BMP", Image.fromarray(RGB), RGB),
    ],
)
def test_every_kind_of_image_reads_as_rgb(tmp_path, name, image, expected):
    image.save(tmp_path / name)
    np.testing.assert_array_equal(read_image(tmp_path / name), expected)


@pytest.mark.parametrize("height", [32, 33, 95])
def test_a_tall_image_is_read_to_its_last_row(tmp_path, height):
    pixels = np.random.default_rng(0).integers(0, 256, (height, 5, 3), np.uint8)
    write_image(tmp_path / "tall.png", pixels)
    np.testing.assert_array_equal(read_image(tmp_path / "tall.png"), pixels)


@pytest.mark.parametrize("suffix", [".png", ".tif", ".webp"])
@pytest.mark.parametrize(
    ("orientation", "stored"),
    [(1, RGB), (2, RGB[:, ::-1]), (3, RGB[::-1, ::-1]), (6, np.rot90(RGB)), (8, np.rot90(RGB, -1))],
)
def test_the_header_and_the_pixels_are_both_upright(tmp_path, suffix, orientation, stored):
    path, exif = tmp_path / f"phone{suffix}", Image.Exif()
    exif[274] = orientation
    Image.fromarray(np.ascontiguousarray(stored)).save(path, exif=exif, lossless=True)
    np.testing.assert_array_equal(read_image(path), RGB)
    assert image_size(path) == (6, 4)
    assert read_header(path).orientation == orientation


def test_a_turn_noted_after_a_pngs_pixels_is_ignored_by_both(tmp_path):
    exif = Image.Exif()
    exif[274] = 6
    write_image(tmp_path / "late.png", RGB)
    content = (tmp_path / "late.png").read_bytes()
    (tmp_path / "late.png").write_bytes(content[:-12] + chunk(b"eXIf" + exif.tobytes()[6:]) + content[-12:])
    assert read_image(tmp_path / "late.png").shape[1::-1] == image_size(tmp_path / "late.png") == (6, 4)


def chunk(content):
    return struct.pack(">I", len(content) - 4) + content + struct.pack(">I", zlib.crc32(content))


def png_that_claims(width, height):
    chunks = [b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0), b"IDAT"]
    return b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, chunks))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"<html>", "not a JPEG"),
        (png_that_claims(8, 8), "cannot be read"),
        (png_that_claims(18000, 9000), "over the limit"),
        (png_that_claims(90000, 90000), "over the limit"),
        (png_that_claims(40000, 10), "over the limit"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(tmp_path, content, cause):
    (tmp_path / "bad.png").write_bytes(content)
    with pytest.raises(UserError, match=f"bad.png.*{cause}"):
        read_image(tmp_path / "bad.png")


def test_written_images_read_back(tmp_path):
    write_image(tmp_path / "new" / "a.png", RGB)
    np.testing.assert_array_equal(read_image(tmp_path / "new" / "a.png"), RGB)
    assert [path.name for path in (tmp_path / "new").iterdir()] == ["a.png"]


def test_images_are_listed_as_people_count(tmp_path):
    for name in ("f10.JPG", "F2.png", "._f1.jpg", "notes.txt", "level 1/a.jpeg", ".trash/b.jpg"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert [path.name for path in list_images(tmp_path)] == ["F2.png", "f10.JPG", "a.jpeg"]
