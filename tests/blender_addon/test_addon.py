import ast
import json
import shlex
import sys
import tomllib
import zipfile

import av
import numpy as np
import pytest
from blender_process import IN_BLENDER
from small_disk import run_on_small_disk

from panosite.batch.generate import generate
from panosite.core.dataset import read_dataset
from panosite.core.images import read_image
from panosite.core.version import VERSION
from panosite.procgen.job import Job
from panosite.procgen.settings.files import load_settings

CHECKS = [
    f"{file.stem}.{node.name}"
    for file in sorted(IN_BLENDER.glob("*.py"))
    for node in ast.parse(file.read_text("utf-8")).body
    if isinstance(node, ast.FunctionDef) and node.name.startswith("check_")
]
PRESET = """
[doors]
width = [0.8123456789, 1.1]
[cameras]
count = 2
operator_share = 1
[labels]
planes = true
"""
BATCH_ONTO_DISK = """
import os, bpy, panosite
panosite.register()
state = bpy.context.scene.panosite
state.scenario, state.size, state.quality = "empty_structure", 384, "draft"
try:
    bpy.ops.panosite.render_batch(filepath="disk/out")
except RuntimeError as error:
    print(error, flush=True)
os._exit(0)
"""


@pytest.fixture(scope="session")
def generated(tmp_path_factory):
    folder = tmp_path_factory.mktemp("generated")
    (folder / "preset.toml").write_text(PRESET)
    job = Job(load_settings(folder / "preset.toml"), 7, "door_corridor", size=128, quality="draft")
    return generate(folder / "out", job, 1, workers=1, progress=False).folder


def test_the_zip_holds_the_extension_and_nothing_else(archive):
    with zipfile.ZipFile(archive) as opened:
        names = opened.namelist()
        assert tomllib.loads(opened.read("blender_manifest.toml").decode())["version"] == VERSION
    top = {"__init__.py", "blender_manifest.toml", "LICENSE", "core", "procgen", "blender_addon"}
    assert {name.split("/")[0] for name in names} == top
    assert "core/video.py" not in names and not [name for name in names if "__pycache__" in name]


def test_export_and_batch_give_the_labels_of_generate(blender, generated, tmp_path):
    (tmp_path / "preset.toml").write_text(PRESET)
    blender("renders.export_and_batch", tmp_path)
    theirs = json.loads((generated / "annotations.json").read_text())
    assert len(theirs["annotations"]) > 3
    for name in ("export", "batch"):
        ours = json.loads((tmp_path / name / "annotations.json").read_text())
        assert ours["annotations"] == theirs["annotations"] and ours["images"] == theirs["images"]
        for image in theirs["images"]:
            first, second = (read_image(root / image["file_name"]) for root in (generated, tmp_path / name))
            assert np.abs(first.astype(int) - second).mean() < 3


def test_a_walk_from_the_panel_has_its_video(blender, tmp_path):
    folder = tmp_path / "take #1 {é}"
    blender("renders.export_and_batch_a_walk", folder)
    for dataset in map(read_dataset, (folder / "export", folder / "batch")):
        [video] = {picture.extra["video"] for picture in dataset.pictures}
        with av.open(dataset.folder / video) as container:
            frames = list(container.decode(video=0))
        assert [frame.time for frame in frames] == pytest.approx([0, 2.5, 5], abs=0.01)
        for frame, picture in zip(frames, dataset.pictures, strict=True):
            error = frame.to_ndarray(format="rgb24").astype(int) - read_image(dataset.path(picture))
            assert np.abs(error).mean() < 6 and np.abs(error.mean(axis=(0, 1))).max() < 2.5


@pytest.mark.parametrize("before", ["", "TMPDIR=$PWD/disk"], ids=["the output's", "the temporary files'"])
def test_a_full_disk_ends_a_render_with_a_message(tmp_path, before):
    run = run_on_small_disk(f"{before} {shlex.join([sys.executable, '-c', BATCH_ONTO_DISK])}", tmp_path)
    assert f"no room left on the disk of {tmp_path / 'disk'}" in run.stdout, run.stdout + run.stderr


@pytest.mark.parametrize("check", CHECKS)
def test_in_blender(blender, check, tmp_path):
    if "slowly" in check and blender.version != "bpy":
        pytest.skip("The slow checks run on one Blender.")
    blender(check, tmp_path)


def test_it_is_installed_and_disabled_without_a_warning(blender, tmp_path):
    printed = blender.log.stat().st_size
    blender("renders.disable_and_enable", tmp_path)
    lines = (blender.installation + blender.output(printed)).lower().splitlines()
    assert not [line for line in lines if "warning" in line and "cycles" not in line]
    assert not list(blender.home.glob("panosite-task-*"))
