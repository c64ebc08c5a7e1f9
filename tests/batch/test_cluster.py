"""A real Dask scheduler and workers, each a process of its own on loopback."""

import json
import shutil
import socket
import subprocess
from dataclasses import replace

import numpy as np
import pytest
from distributed import Client
from PIL import Image

from panosite.batch import cluster
from panosite.batch.generate import generate
from panosite.core.dataset import read_dataset
from panosite.core.errors import UserError
from panosite.core.images import read_image
from panosite.procgen.settings.files import override
from panosite.procgen.store import Records


@pytest.fixture
def start_cluster(tmp_path, python, wait_for, monkeypatch):
    def start(workers, *options):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        common = ("--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0")
        card = tmp_path / "scheduler.json"
        scheduler = python(
            "-m", "dask", "scheduler", *common, "--port=0", f"--scheduler-file={card}", **quiet
        )
        wait_for(lambda: card.exists() and card.read_text().endswith("}"))
        address = json.loads(card.read_text())["address"]
        words = ("worker", address, *common, "--nthreads=1", f"--local-directory={tmp_path}/dask", *options)
        started = [python("-m", "dask", *words, **quiet) for _ in range(workers)]
        with Client(address) as client:
            wait_for(lambda: len(client.nthreads()) == workers)
        return address, scheduler, started

    return start


def test_a_cluster_that_loses_a_worker(tmp_path, small_run, start_cluster, python, wait_for):
    address, _, (doomed, survivor) = start_cluster(2, "--no-nanny")
    run = python("-m", "panosite", "generate", "out", *small_run.words, "--scheduler", address)
    wait_for(lambda: Records(tmp_path / "out").finished() and doomed.blenders())
    blenders = doomed.blenders() + survivor.blenders()
    doomed.kill()
    assert len(Records(tmp_path / "out").finished()) < small_run.scenes
    _, said = run.communicate()
    assert run.returncode == 0, said
    small_run.assert_same(tmp_path / "out")
    wait_for(lambda: run.gone(blenders))


def test_users_files_reach_a_worker_that_cannot_see_them(tmp_path, small_run, start_cluster, monkeypatch):
    skies = tmp_path / "my skies"
    skies.mkdir()
    Image.new("RGB", (16, 16), (255, 0, 255)).save(skies / "magenta.png")
    settings = override(small_run.job.settings, [f"surfaces.textures={skies}", "effects.enabled=false"])
    job = replace(small_run.job, settings=settings)
    generate(tmp_path / "here", job, 2, workers=1, progress=False)
    address, *_ = start_cluster(1)
    connect = cluster._connect
    monkeypatch.setattr(cluster, "_connect", lambda address: (shutil.rmtree(skies), connect(address))[1])
    generate(tmp_path / "there", job, 2, scheduler=address, progress=False)
    here, there = (read_dataset(tmp_path / name) for name in ("here", "there"))
    assert here.pictures == there.pictures
    for picture in here.pictures:
        assert np.abs(read_image(here.path(picture)).astype(int) - read_image(there.path(picture))).mean() < 1
    assert not list(tmp_path.glob("dask/**/panosite-*"))


def test_a_scheduler_that_dies_ends_the_run(tmp_path, small_run, start_cluster, python):
    address, scheduler, _ = start_cluster(0)
    run = python("-m", "panosite", "generate", "out", *small_run.words, "--scheduler", address)
    assert any("no workers" in line for line in run.stderr)
    scheduler.kill()
    said = run.stderr.read()
    assert run.wait() == 1 and "scheduler has gone" in said and "Traceback" not in said


def test_an_address_without_a_scheduler_is_named(tmp_path, small_run, monkeypatch):
    monkeypatch.setattr(cluster, "_CONNECT_SECONDS", 0.3)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        with pytest.raises(UserError, match=f"no Dask scheduler at {address}"):
            generate(tmp_path, small_run.job, 1, scheduler=address, progress=False)
