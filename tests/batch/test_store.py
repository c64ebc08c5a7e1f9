import errno
import json
import os
import shutil
from contextlib import suppress
from pathlib import Path

import pytest

from panosite.core.dataset import read_dataset
from panosite.core.errors import UserError
from panosite.procgen.identity import asset_files, disagreement, identity_of
from panosite.procgen.job import Job
from panosite.procgen.settings.files import override
from panosite.procgen.settings.schema import Settings
from panosite.procgen.store import RECORDS, Records, open_store

RUN = identity_of(Job())


@pytest.fixture
def fill(add_scene):
    def fill(folder, indices, identity=RUN):
        with open_store(folder, identity) as store:
            for index in store.missing(indices):
                add_scene(store, index)
            return store.merge()

    return fill


def with_setting(word):
    return identity_of(Job(override(Settings(), [word])))


def test_scenes_are_listed_in_order_whenever_they_came(tmp_path, fill):
    tally = fill(tmp_path, [10, 2])
    dataset = read_dataset(tmp_path)
    assert [p.file_name[7:-4] for p in dataset.pictures] == ["2_0", "2_1", "10_0", "10_1"]
    assert (tally.scenes, tally.pictures, tally.instances["door"], tally.instances["column"]) == (2, 4, 4, 0)
    assert (dataset.info["seed"], dataset.info["scenes"], dataset.info["engine"]) == (0, 2, "cycles")
    assert dataset.info["settings"]["cameras"]["count"] == 3


@pytest.mark.parametrize("step", range(22))
def test_a_write_may_fail_at_any_step(tmp_path, fill, monkeypatch, step):
    fill(tmp_path / "whole", range(3))
    fill(tmp_path / "cut", range(1))
    calls = iter(range(100))

    def failing(real):
        def call(*arguments):
            if next(calls) == step:
                raise OSError(errno.ENOSPC, "full")
            return real(*arguments)

        return call

    with monkeypatch.context() as patch, suppress(OSError):
        patch.setattr(os, "fsync", failing(os.fsync))
        patch.setattr(Path, "replace", failing(Path.replace))
        fill(tmp_path / "cut", range(3))
    dataset = read_dataset(tmp_path / "cut")
    assert len(dataset.pictures) in (2, 6) and all(dataset.path(p).exists() for p in dataset.pictures)
    fill(tmp_path / "cut", range(3))
    assert read_dataset(tmp_path / "cut").pictures == read_dataset(tmp_path / "whole").pictures


@pytest.mark.parametrize("harm", [Path.unlink, lambda path: path.write_bytes(b"")])
@pytest.mark.parametrize("name", ["images/1_1.jpg", f"{RECORDS}/scenes/000001.jsonl"])
def test_a_scene_that_lost_a_file_is_missing(tmp_path, fill, harm, name):
    fill(tmp_path, range(3))
    harm(tmp_path / name)
    assert Records(tmp_path).missing(range(4)) == [1, 3]


def test_other_settings_are_refused_by_name(tmp_path, fill):
    fill(tmp_path, [0])
    before = (tmp_path / "annotations.json").read_bytes()
    other = identity_of(Job(override(Settings(), ["cameras.count=5"]), seed=7, scenario="facade"))
    with pytest.raises(UserError) as refusal:
        fill(tmp_path, [1], other)
    assert (
        'seed is 0 there and 7 here; scenario is not set there and "facade" here; '
        "cameras.count is 3 there and 5 here. "
    ) in str(refusal.value)
    assert (tmp_path / "annotations.json").read_bytes() == before


def test_a_folder_without_scenes_takes_any_settings(tmp_path, fill):
    fill(tmp_path, [])
    fill(tmp_path, [0], identity_of(Job(seed=7)))
    assert read_dataset(tmp_path).info["seed"] == 7


def test_a_second_run_is_refused_until_the_first_ends(tmp_path, fill):
    with open_store(tmp_path, RUN), pytest.raises(UserError, match="Another run is writing"):
        fill(tmp_path, [0])
    assert fill(tmp_path, [0]).scenes == 1


def test_edited_annotations_are_kept(tmp_path, fill):
    fill(tmp_path, [0])
    fill(tmp_path, [1])
    assert not list(tmp_path.glob("annotations-*"))
    (tmp_path / "annotations.json").write_text("my corrections")
    assert fill(tmp_path, [2]).scenes == 3
    assert [path.read_text() for path in tmp_path.glob("annotations-*")] == ["my corrections"]


def test_users_files_count_by_content_and_not_by_place(tmp_path):
    (tmp_path / "a/brick").mkdir(parents=True)
    (tmp_path / "a/brick/Red.PNG").write_bytes(b"red")
    shutil.copytree(tmp_path / "a", tmp_path / "b")
    (tmp_path / "b/brick/notes.txt").write_text("no scene reads this")
    first, second = (with_setting(f"surfaces.textures={tmp_path / name}/brick") for name in "ab")
    assert first == second and tmp_path.name not in json.dumps(first)
    (tmp_path / "b/brick/Red.PNG").write_bytes(b"blue")
    assert "surfaces.textures" in disagreement(first, with_setting(f"surfaces.textures={tmp_path}/b/brick"))


def test_a_gltf_file_brings_its_buffers_and_images(tmp_path):
    parts = {"buffers": [{"uri": "a%20b.bin"}, {"uri": "data:,x"}], "images": [{"uri": "skin.png"}, {}]}
    (tmp_path / "skip.gltf").write_text(json.dumps(parts))
    for name in ("a b.bin", "skin.png", "unrelated.png"):
        (tmp_path / name).touch()
    assert [path.name for path in asset_files(tmp_path / "skip.gltf")] == ["skip.gltf", "a b.bin", "skin.png"]
