"""The one background Blender that renders for the panel: starting it, following it and stopping it."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import bpy

from ..core.errors import UserError
from ..procgen.job import Job
from ..procgen.settings.files import settings_to_dict

ORDER, STATUS, SCENE, PICTURE, LOG = "order.json", "status.json", "scene.blend", "test.png", "blender.log"

Kind = Literal["test", "export", "batch"]
Outcome = Literal["running", "finished", "cancelled", "failed"]

# The second Blender has factory settings, so it imports the package from where this one found it.
_START = """
import importlib, importlib.util, sys
root, scratch = sys.argv[-2:]
spec = importlib.util.spec_from_file_location("panosite", root + "/__init__.py")
sys.modules["panosite"] = importlib.util.module_from_spec(spec)
importlib.import_module("panosite.blender_addon.worker").main(scratch)
"""


@dataclass(frozen=True)
class Status:
    """What the worker last wrote. `rendered` counts only what this one process has added."""

    outcome: Outcome = "running"
    done: int = 0
    total: int = 0
    rendered: int = 0
    message: str = ""


class Task:
    """Closing the worker's standard input asks it to stop, so it also stops if this Blender dies."""

    def __init__(self, kind: Kind, job: Job, **order: object) -> None:
        self.kind, self.status, self.stopping = kind, Status(), False
        self.picture = b""  # a test render, as PNG
        self._first_seen: tuple[float, int] | None = None
        self._scratch = Path(tempfile.mkdtemp(prefix="panosite-task-"))
        try:
            plain = vars(job) | {"settings": settings_to_dict(job.settings)}
            (self._scratch / ORDER).write_text(json.dumps({"kind": kind, "job": plain, **order}), "ascii")
            if kind != "batch":
                _save_copy(self._scratch / SCENE)
            self._process = self._launch()
        except BaseException:
            shutil.rmtree(self._scratch, ignore_errors=True)
            raise

    @property
    def running(self) -> bool:
        return self.status.outcome == "running"

    @property
    def seconds_left(self) -> float | None:
        if self._first_seen is None or self.status.done <= self._first_seen[1]:
            return None
        since, done = self._first_seen
        return (time.monotonic() - since) / (self.status.done - done) * (self.status.total - self.status.done)

    def poll(self) -> None:
        if not self.running:
            return
        ended, status = self._process.poll() is not None, self._read_status()
        if status.total and self._first_seen is None:
            self._first_seen = time.monotonic(), status.done
        if not ended:
            self.status = replace(status, outcome="running")
        elif status.outcome != "running":
            self._end(status)
        elif self.stopping:
            self._end(replace(status, outcome="cancelled", message="Cancelled."))
        elif self.kind == "batch" and status.rendered:  # The worker has grown old, or has crashed.
            self.status = replace(status, rendered=0)
            self._close_input()
            (self._scratch / STATUS).unlink()
            self._process = self._launch()
        else:
            last_words = " ".join((self._scratch / LOG).read_text("utf-8", "replace").splitlines()[-2:])
            message = f"The background Blender crashed or ran out of memory. It said: {last_words[-300:]}"
            self._end(replace(status, outcome="failed", message=message))

    def wait(self) -> Status:
        while self.running:
            self._process.wait()
            self.poll()
        return self.status

    def cancel(self) -> None:
        """A batch may finish its picture and close its dataset, unless this is called a second time."""
        if self.stopping or self.kind != "batch":
            self._process.kill()
        self.stopping = True
        self._close_input()

    def _launch(self) -> subprocess.Popen:
        if bpy.app.binary_path:
            command = [
                bpy.app.binary_path,
                "--background",
                "--factory-startup",
                "--python-expr",
                _START,
                "--",
            ]
        else:  # Blender as a Python module
            command = [sys.executable, "-P", "-c", _START]
        with (self._scratch / LOG).open("wb") as log:
            return subprocess.Popen(
                [*command, str(Path(__file__).parents[1]), str(self._scratch)],
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                # A killed Blender cannot tidy up, so its temporary files go with the task's.
                env=os.environ | dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(self._scratch)),
            )

    def _read_status(self) -> Status:
        try:
            return Status(**json.loads((self._scratch / STATUS).read_bytes()))
        except (FileNotFoundError, ValueError):  # It is being written.
            return self.status

    def _close_input(self) -> None:
        assert self._process.stdin is not None
        self._process.stdin.close()

    def _end(self, status: Status) -> None:
        self.status = status
        self._close_input()
        if (self._scratch / PICTURE).is_file():
            self.picture = (self._scratch / PICTURE).read_bytes()
        shutil.rmtree(self._scratch, ignore_errors=True)


_latest: list[Task] = []


def latest() -> Task | None:
    return _latest[0] if _latest else None


def busy() -> bool:
    return any(task.running for task in _latest)


def start(kind: Kind, job: Job, **order: object) -> Task:
    if busy():
        raise UserError("A render is under way. Wait for it, or cancel it.")
    _latest[:] = [Task(kind, job, **order)]
    return _latest[0]


def abandon(patience: float = 10) -> None:
    """Ends what is running, since the add-on or Blender is closing."""
    for task in _latest:
        deadline = time.monotonic() + patience
        while task.running:
            if not task.stopping or time.monotonic() > deadline:
                task.cancel()
            time.sleep(0.05)
            task.poll()
    _latest.clear()


def _save_copy(file: Path) -> None:
    """The scene alone, with all that it uses. The user's file and its unsaved state are not touched."""
    bpy.context.view_layer.update()
    bpy.data.libraries.write(str(file), {bpy.context.scene}, path_remap="ABSOLUTE")
