"""Real processes meet real faults, and the labels come out as if nothing had happened."""

import functools
import os
import shlex
import shutil
import signal
import sys

import psutil
import pytest
from small_disk import run_on_small_disk

from panosite.batch import engines, worker
from panosite.batch.generate import ScenesFailed, generate
from panosite.cli.main import main
from panosite.core.dataset import read_dataset
from panosite.procgen.store import RECORDS, Records

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")

# A plain script with no `__main__` guard, which dies between the two images of its third scene.
KILLED_MID_WRITE = """
import os, pathlib, signal, sys, psutil
from panosite.cli.main import main
replace, moves = pathlib.Path.replace, []
def deadly(source, target):
    moves.extend([target] * (source.suffix == ".jpg"))
    if len(moves) == 6:
        print(*(child.pid for child in psutil.Process().children(recursive=True)), flush=True)
        os.kill(os.getpid(), signal.SIGKILL)
    return replace(source, target)
pathlib.Path.replace = deadly
main(sys.argv[1:])
"""


def finish(small_run, folder):
    """Resumes, and returns how many scenes that took."""
    outcome = generate(folder, small_run.job, small_run.scenes, workers=1, progress=False)
    small_run.assert_same(folder)
    assert not list(folder.rglob(".partial-*")) and not list((folder / RECORDS / "staging").iterdir())
    return outcome.rendered


def faulty_cycles(monkeypatch, fault):
    """Makes workers call `fault(plan)` before they load a scene."""
    cycles = engines.ENGINES["cycles"]

    def start(*arguments):
        engine = cycles.start(*arguments)
        load = engine.load
        engine.load = lambda plan: (fault(plan), load(plan))
        return engine

    monkeypatch.setitem(engines.ENGINES, "cycles", engines.Renderer(start, cycles.needs))


def test_two_workers_of_which_one_is_killed(tmp_path, small_run, python, wait_for):
    run = python("-m", "panosite", "generate", "out", *small_run.words, "--workers=2")
    wait_for(Records(tmp_path / "out").finished)
    first, _ = run.blenders()
    first.kill()
    out, _ = run.communicate()
    assert run.returncode == 0
    lines = out.splitlines()  # Blender adds nothing to the table.
    assert lines[0].split() == ["class", "instances"] and len(lines) == 13
    small_run.assert_same(tmp_path / "out")


@pytest.mark.parametrize("asleep", [True, False])
def test_a_hung_worker_is_replaced(tmp_path, small_run, monkeypatch, asleep):
    hung = tmp_path / "hung"

    def hang_once(plan):
        if plan.name.endswith("5") and not hung.exists():
            hung.write_text(str(os.getpid()))
            while True:
                os.kill(os.getpid(), signal.SIGSTOP if asleep else 0)

    def patience(self):
        """Short only while the worker is meant to hang, so that a busy machine cannot fail the test."""
        return 3 if self._served and not hung.exists() and not asleep else 1000

    faulty_cycles(monkeypatch, hang_once)
    monkeypatch.setattr(worker, "IDLE_SECONDS", 5)
    monkeypatch.setattr(worker.Worker, "_patience", patience)
    shutil.copytree(small_run.folder, tmp_path / "out")
    for index in (4, 5):
        (tmp_path / "out" / RECORDS / f"scenes/00000{index}.jsonl").unlink()
    assert finish(small_run, tmp_path / "out") == 2
    assert not psutil.pid_exists(int(hung.read_text()))


def test_the_parent_is_killed_mid_write(tmp_path, small_run, python, wait_for):
    (tmp_path / "script.py").write_text(KILLED_MID_WRITE)
    run = python("script.py", "generate", "out", *small_run.words, "--workers=1")
    children = [int(pid) for pid in run.stdout.readline().split()]
    assert run.wait() == -signal.SIGKILL and children
    wait_for(lambda: run.gone(psutil.Process(pid) for pid in children if psutil.pid_exists(pid)))
    assert len(list(tmp_path.glob("out/images/*"))) == 5
    assert read_dataset(tmp_path / "out").pictures == ()
    assert finish(small_run, tmp_path / "out") == 4


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_leaves_a_dataset_and_no_processes(tmp_path, small_run, python, wait_for, stop):
    words = ("generate", "out", *small_run.words, "--scenes=500", "--workers=1")
    # A shell makes its background jobs ignore Ctrl-C, and the command would inherit that from this test.
    listen = functools.partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    run = python("-m", "panosite", *words, start_new_session=True, preexec_fn=listen)
    wait_for(Records(tmp_path / "out").finished)
    children = run.descendants()
    os.killpg(run.pid, stop)  # As a terminal or SLURM does.
    _, said = run.communicate()
    assert run.returncode == 130 and "Traceback" not in said
    wait_for(lambda: run.gone(children))
    pictures = read_dataset(tmp_path / "out").pictures
    assert pictures and pictures[:2] == read_dataset(small_run.folder).pictures[:2]


def test_a_full_disk_stops_the_run_and_loses_nothing(tmp_path, small_run):
    command = shlex.join([sys.executable, "-m", "panosite", "generate", "disk/out", *small_run.words])
    run = run_on_small_disk(f"{command} --workers=1; status=$?; cp -r disk/out out; exit $status", tmp_path)
    assert run.returncode == 1 and "no room" in run.stderr and "Traceback" not in run.stderr
    read_dataset(tmp_path / "out")
    assert 0 < finish(small_run, tmp_path / "out") < small_run.scenes


def test_a_scene_that_keeps_failing_is_reported_with_its_command(tmp_path, small_run, monkeypatch):
    out, attempts = tmp_path / "my site", tmp_path / "attempts"

    def crash(plan):
        if plan.name.endswith("1"):
            with attempts.open("a") as log:
                log.write("x")
            print("last words", flush=True)
            os._exit(11)

    with monkeypatch.context() as patch, pytest.raises(ScenesFailed) as failed:
        faulty_cycles(patch, crash)
        generate(out, small_run.job, small_run.scenes, workers=1, progress=False)
    assert attempts.read_text() == "x" * worker.ATTEMPTS
    assert list(failed.value.outcome.failures) == [1] and len(read_dataset(out).pictures) == 10
    assert "last words" in (out / RECORDS / "failures.log").read_text()
    program, *words = shlex.split(str(failed.value).splitlines()[-1])
    assert program == "panosite" and main(words) == 0
    small_run.assert_same(out)


def test_a_broken_installation_is_given_up_early(tmp_path, monkeypatch, capsys):
    def broken(*_):
        raise RuntimeError("no licence for the denoiser")

    monkeypatch.setitem(engines.ENGINES, "cycles", engines.Renderer(broken, ()))
    monkeypatch.setattr(worker, "ATTEMPTS", 1)
    assert main(["generate", str(tmp_path), "--scenes=1000", "--scenario=facade", "--workers=1"]) == 1
    said = capsys.readouterr().err
    assert "5 scenes failed, and none succeeded" in said and "RuntimeError: no licence" in said
