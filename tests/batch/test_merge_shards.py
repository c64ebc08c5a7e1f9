import os

import pytest

from panosite.batch.generate import choose_scenes, generate
from panosite.batch.merge import merge
from panosite.cli.main import main
from panosite.core.dataset import read_dataset
from panosite.core.errors import UserError
from panosite.procgen.identity import identity_of
from panosite.procgen.job import Job
from panosite.procgen.store import RECORDS, open_store


@pytest.fixture
def shard(tmp_path, add_scene):
    def make(place, shards=3, scenes=7, seed=0):
        folder = tmp_path / f"shard {seed} {place}"
        with open_store(folder, identity_of(Job(seed=seed)), scenes) as store:
            for index in choose_scenes(scenes, (place, shards), None):
                add_scene(store, index)
        return folder

    return make


def test_three_merged_shards_equal_one_run(tmp_path, small_run, capsys):
    shards = [tmp_path / f"shard{place}" for place in range(3)]
    for place, folder in enumerate(shards):
        assert main(["generate", str(folder), *small_run.words, "--workers=1", f"--shard={place}/3"]) == 0
    assert main(["merge", str(tmp_path / "all"), *map(str, reversed(shards))]) == 0
    assert "holds 12 images of 6 scenes" in capsys.readouterr().out
    small_run.assert_same(tmp_path / "all")
    assert generate(tmp_path / "all", small_run.job, small_run.scenes).rendered == 0


def test_a_missing_shard_is_refused_or_added_later(tmp_path, shard):
    out, shards = tmp_path / "all", [shard(0), shard(2)]
    with pytest.raises(UserError, match=r"lack 2 of the run's 7 scenes \(1, 4\)"):
        merge(out, shards)
    assert not out.exists()
    assert merge(out, shards, partial=True).scenes == 5
    assert merge(out, [shard(1)]).scenes == 7


def test_repeated_and_empty_shards_add_nothing(tmp_path, shard):
    shards = [shard(place, scenes=2) for place in (0, 1, 2, 1)]
    assert merge(tmp_path / "all", shards).pictures == 4


def test_files_are_copied_where_they_cannot_be_linked(tmp_path, shard, monkeypatch):
    def across_disks(*_):
        raise OSError("another disk")

    monkeypatch.setattr(os, "link", across_disks)
    source = shard(0, shards=1)
    merge(tmp_path / "all", [source])
    for picture in read_dataset(tmp_path / "all").pictures:
        assert (tmp_path / "all" / picture.file_name).read_text() == picture.file_name
        assert (source / picture.file_name).stat().st_nlink == 1


def test_what_is_no_shard_of_the_run_is_refused(tmp_path, shard):
    with pytest.raises(UserError, match="seed is 5 there and 0 here"):
        merge(tmp_path / "all", [shard(0), shard(1, seed=5)])
    with pytest.raises(UserError, match="typo is not a shard"):
        merge(tmp_path / "all", [shard(0), tmp_path / "typo"])
    assert not (tmp_path / "all").exists()


def test_a_record_cannot_name_a_file_outside_its_shard(tmp_path, shard):
    source = shard(0, shards=1)
    (tmp_path / "private.txt").write_text("mine")
    (source / RECORDS / "scenes/000000.jsonl").write_text('["../private.txt"]')
    with pytest.raises(UserError, match="outside"):
        merge(tmp_path / "all", [source])
