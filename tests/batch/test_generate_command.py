import shutil
import sys
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pycocotools.coco import COCO

from panosite.batch import worker
from panosite.batch.balance import SCENARIO_WITH, with_more
from panosite.batch.crew import share_out
from panosite.batch.estimate import estimate
from panosite.batch.generate import choose_scenes, generate
from panosite.cli.main import main
from panosite.core.classes import CLASSES
from panosite.core.dataset import read_dataset
from panosite.core.footage import open_footage
from panosite.core.images import read_image
from panosite.procgen.job import Job


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--set doors.widht=1", "Did you mean 'doors.width'"),
        ("--set doors.width=40", "doors.width is 40"),
        ("--set layout.length=6 --set layout.width=6 --set columns.spacing=15", "do not fit"),
        ("--set surfaces.textures=nowhere", "nowhere, which does not exist"),
        ("--config nowhere.toml", "nowhere.toml"),
        ("--scenario stairwel", "Did you mean 'stairwell'"),
        ("--scenes 0", "Choose 1 to"),
        ("--scenes 2000000", "Choose 1 to"),
        ("--workers 0", "Choose 1 to"),
        ("--workers 2 --scheduler x", "its own workers"),
        ("--shard 3/3", "Shards count from 0"),
        ("--shard 1of3", "Write I/N"),
        ("--only -1", "no scene -1"),
        ("--timeout nan", "timeout"),
        ("--size 8", "Choose 32 to"),
        ("--view walk --size 65", "even"),
        ("--more stairs", "Did you mean 'staircase'"),
        ("--more door=lots", "CLASS=FACTOR"),
        ("--more door=0.5", "Choose 1 to 100"),
        ("--more door --scenario facade", "changes nothing"),
        ("--more elevator --set scenarios.elevator_lobby=0", "elevator_lobby is 0"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(tmp_path, capsys, words, message):
    assert main(["generate", str(tmp_path / "out"), *words.split()]) == 1
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("dry", [[], ["--dry-run"]])
def test_other_peoples_files_are_left_alone(tmp_path, capsys, dry):
    (tmp_path / "annotations.json").write_text("months of work")
    assert main(["generate", str(tmp_path), "--scenario=facade", *dry]) == 1
    assert "already holds files" in capsys.readouterr().err
    assert [path.read_text() for path in tmp_path.iterdir()] == ["months of work"]


def test_the_table_counts_what_pycocotools_finds(tmp_path, small_run, capsys):
    shutil.copytree(small_run.folder, tmp_path / "out")
    assert main(["generate", str(tmp_path / "out"), *small_run.words, "--scenes=2"]) == 0
    lines = capsys.readouterr().out.splitlines()
    coco = COCO(tmp_path / "out/annotations.json")
    found = {c["name"]: str(len(coco.getAnnIds(catIds=c["id"]))) for c in coco.cats.values()}
    assert dict(line.split() for line in lines[1:10]) == found
    assert lines[-1] == "Nothing was left to render."
    small_run.assert_same(tmp_path / "out")  # Asking for fewer scenes removes none.


def test_more_scenes_extend_the_dataset_on_fresh_processes(tmp_path, small_run, monkeypatch):
    shutil.copytree(small_run.folder, tmp_path / "out")
    monkeypatch.setattr(worker, "SCENES_PER_PROCESS", 1)
    outcome = generate(str(tmp_path / "out"), small_run.job, 8, workers=1)
    assert (outcome.rendered, outcome.tally.scenes) == (2, 8)
    assert read_dataset(tmp_path / "out").pictures[:12] == read_dataset(small_run.folder).pictures


def test_the_parent_never_imports_bpy(small_run, python):
    script = "import sys; from panosite.cli.main import main; main(sys.argv[1:]); print('bpy' in sys.modules)"
    run = python(
        "-c", script, "generate", "out", *small_run.words, "--scenes=800", "--workers=1", "--dry-run"
    )
    lines = run.communicate()[0].splitlines()
    assert lines[-1] == "False"
    assert lines[7].split() == ["empty_structure", "200", "25%"]
    assert "To render: 1,600 images of 800 scenes" in lines


def test_a_dry_run_foresees_the_size_and_writes_nothing(tmp_path, small_run):
    guess = estimate(tmp_path / "deep/out", small_run.job, small_run.scenes, workers=1)
    size = sum(path.stat().st_size for path in small_run.folder.rglob("*") if path.is_file())
    pictures = read_dataset(small_run.folder).pictures
    assert guess.scenarios == Counter(picture.scenario for picture in pictures[::2])
    assert size / 2 < guess.disk_bytes < size * 2 and guess.pictures == len(pictures)
    assert not list(tmp_path.iterdir())
    assert estimate(small_run.folder, small_run.job, small_run.scenes).finished == small_run.scenes


def test_a_walks_video_has_one_frame_per_picture(rendered_walk):
    dataset = read_dataset(rendered_walk)
    (video,) = {picture.extra["video"] for picture in dataset.pictures}
    frames = list(open_footage(rendered_walk / video).frames())
    assert [(f.sequence, f.time) for f in frames] == [(p.sequence, p.time) for p in dataset.pictures]
    stills = np.array([read_image(dataset.path(picture)) for picture in dataset.pictures], float)
    for number, frame in enumerate(frames):
        errors = np.abs(stills - frame.pixels).mean(axis=(1, 2, 3))
        assert errors.argmin() == number and errors[number] < 4


def test_more_of_a_class_keeps_a_quarter_of_scenes_empty():
    job = with_more(Job(), {"Elevator": 3, "door": 2, "door-frame": 5})
    assert list(vars(job.settings.scenarios).values()) == [1, 5, 1, 1, 3, 1, 4]
    assert max(vars(with_more(job, {"door": 100}).settings.scenarios).values()) == 100
    assert set(SCENARIO_WITH) == set(CLASSES)


@given(st.integers(1, 50), st.integers(1, 12))
def test_shards_take_every_scene_once(scenes, shards):
    taken = [index for place in range(shards) for index in choose_scenes(scenes, (place, shards), None)]
    assert sorted(taken) == list(range(scenes))


@pytest.mark.parametrize(
    ("cores", "gpus", "workers", "shares"),
    [
        (2, 0, 2, [(1, None), (1, None)]),
        (8, 0, 3, [(3, None), (3, None), (2, None)]),
        (1, 0, 2, [(1, None), (1, None)]),
        (16, 2, 2, [(8, 0), (8, 1)]),
        (16, 2, 4, [(4, 0), (4, 1), (4, 0), (4, 1)]),
    ],
)
def test_cores_and_gpus_are_shared_out(cores, gpus, workers, shares):
    assert share_out(cores, gpus, workers) == shares


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux's affinity is used")
def test_a_worker_has_no_spare_threads_and_is_tied_to_no_core(python):
    script = """
import ctypes, os, psutil
from panosite.batch.inside_worker import import_blender
cores = os.sched_getaffinity(0)
import_blender(1)
pool_size = ctypes.CDLL("libtbb.so.12")["_ZN3tbb6detail2r115max_concurrencyEPKNS0_2d115task_arena_baseE"]
print(pool_size(None), all(os.sched_getaffinity(t.id) == cores for t in psutil.Process().threads()))
"""
    assert python("-c", script).communicate()[0].splitlines()[0] == "1 True"


def test_a_missing_dask_is_named_before_anything_is_written(tmp_path, capsys, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert main(["generate", str(tmp_path / "out"), "--scheduler", "tcp://127.0.0.1:0"]) == 1
    assert "[cluster]" in capsys.readouterr().err and not (tmp_path / "out").exists()
