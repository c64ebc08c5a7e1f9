import json
import subprocess
import sys
import time
from contextlib import suppress

import numpy as np
import psutil
import pytest

from panosite.batch.generate import generate
from panosite.core.dataset import Instance, Picture
from panosite.core.masks import Mask
from panosite.procgen.job import Job
from panosite.procgen.settings.files import override
from panosite.procgen.settings.schema import Settings


class SmallRun:
    """One small job, as Python objects and as command-line words, with the labels of an undisturbed run."""

    scenes = 6
    changes = ("cameras.count=2", "clutter.density=0.2")
    job = Job(override(Settings(), changes), seed=4, size=48, quality="draft")
    words = ("--scenes=6", "--seed=4", "--size=48", "--quality=draft", *(f"--set={c}" for c in changes))

    def __init__(self, folder):
        self.folder = folder
        generate(folder, self.job, self.scenes, workers=1, progress=False)
        assert json.loads((folder / "annotations.json").read_bytes())["annotations"]

    def assert_same(self, other):
        assert (other / "annotations.json").read_text() == (self.folder / "annotations.json").read_text()
        ours, theirs = ({p.relative_to(f) for p in f.rglob("*.jpg")} for f in (self.folder, other))
        assert ours == theirs


@pytest.fixture(scope="session")
def small_run(tmp_path_factory):
    return SmallRun(tmp_path_factory.mktemp("undisturbed"))


@pytest.fixture(scope="session")
def wait_for():
    def wait(condition, seconds=240):
        deadline = time.monotonic() + seconds
        while not (found := condition()):
            assert time.monotonic() < deadline, "it never happened"
            time.sleep(0.02)
        return found

    return wait


class Process(subprocess.Popen):
    def descendants(self):
        return psutil.Process(self.pid).children(recursive=True)

    def blenders(self):
        return [child for child in self.descendants() if "LokyProcess" in " ".join(child.cmdline())]

    @staticmethod
    def gone(processes):
        with suppress(psutil.NoSuchProcess):
            return not any(p.is_running() and p.status() != psutil.STATUS_ZOMBIE for p in processes)


@pytest.fixture
def python(tmp_path):
    """Starts Python with these arguments, and ends whatever is left of it after the test."""
    started = []

    def start(*arguments, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "cwd": tmp_path, **options}
        started.append(Process([sys.executable, *map(str, arguments)], text=True, **options))
        return started[-1]

    yield start
    for process in started:
        if process.poll() is None:
            for each in [*process.descendants(), process]:
                with suppress(psutil.NoSuchProcess):
                    each.kill()
            process.communicate()


@pytest.fixture(scope="session")
def add_scene():
    """Commits a made-up scene of two pictures, for tests of what follows rendering."""

    def add(store, index):
        names = [f"images/{index}_{number}.jpg" for number in range(2)]
        door = Instance("door", Mask.of(np.eye(8, k=index % 8)), track_id=index)
        with store.staging() as stage:
            (stage / "images").mkdir()
            for name in names:
                (stage / name).write_text(name)
            store.commit(index, stage, [Picture(name, 8, 8, "perspective", (door,)) for name in names])

    return add
