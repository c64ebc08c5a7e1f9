"""Inputs past the real limits are refused by a process that has too little memory to read them."""

import io
import struct
import subprocess
import sys
import zipfile

import pytest
from PIL import Image

from panosite.core.classes import CLASSES
from panosite.core.dataset import MAX_ANNOTATION_BYTES, Picture, write_dataset
from panosite.training.importing.archive import MAX_MEMBERS

CAPPED = """
import psutil, resource, sys
import panosite.core.preview, panosite.stats.evaluate, panosite.training.importing.convert
from panosite.cli.main import main
room = psutil.Process().memory_info().vms + (200 << 20)
resource.setrlimit(resource.RLIMIT_AS, (room, room))
for line in sys.argv[1:]:
    print(main(line.split()))
"""


def sparse(path, size):
    path.parent.mkdir()
    with path.open("wb") as file:
        file.truncate(size)


def huge_image(path):
    encoded = io.BytesIO()
    Image.new("RGB", (8, 8)).save(encoded, "BMP")
    header = encoded.getvalue()
    path.parent.mkdir()
    path.write_bytes(header[:18] + struct.pack("<ii", 18_000, 9_000) + header[26:])


def zip_that_declares(path, size=0, count=1):
    with zipfile.ZipFile(path, "w") as opened:
        opened.writestr("a.json", "")
        opened.filelist[0].file_size = size
    if count > 1:  # A count past 65,535 is in a record of its own, with a pointer to it.
        content = path.read_bytes()
        body, end = content[:-22], content[-22:]
        listing = struct.unpack("<II", end[12:20])
        record = struct.pack("<4sQ2H2I4Q", b"PK\6\6", 44, 45, 45, 0, 0, count, count, *listing)
        path.write_bytes(body + record + struct.pack("<4sIQI", b"PK\6\7", 0, len(body), 1) + end)


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces a cap on memory.")
def test_each_limit_holds_under_a_memory_cap(tmp_path):
    sparse(tmp_path / "long/annotations.json", MAX_ANNOTATION_BYTES + 1)
    sparse(tmp_path / "allowed/annotations.json", 1 << 30)
    sparse(tmp_path / "text/classes.toml", 1 << 30)
    huge_image(tmp_path / "wide/a.bmp")
    write_dataset(tmp_path / "wide", CLASSES, [Picture("a.bmp", 18_000, 9_000, "equirectangular")], "test")
    zip_that_declares(tmp_path / "bomb.zip", size=1 << 30)
    zip_that_declares(tmp_path / "many.zip", count=MAX_MEMBERS + 1)
    cases = {
        "evaluate long long": "annotations.json is over the limit of 2 GB",
        "import long a": "annotations.json is over the limit of 2 GB",
        "evaluate allowed allowed": "annotations.json does not fit in this machine's memory",
        "import wide b --classes text/classes.toml": "classes.toml is over the limit of 64 MB",
        "preview wide c.png": "a.bmp is over the limit of 150 megapixels",
        "import wide d": "a.bmp is over the limit of 150 megapixels",
        "import bomb.zip e": "bomb.zip would expand to 1,024 MB",
        "import many.zip f": "many.zip holds more than the limit of 1,000,000 files",
    }
    done = subprocess.run(
        [sys.executable, "-c", CAPPED, *cases], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.stdout.split() == ["1"] * len(cases), done.stderr
    for message, cause in zip(done.stderr.split("panosite: ")[1:], cases.values(), strict=True):
        assert cause in message
