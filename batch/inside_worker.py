"""What runs inside a worker process: the only place where a batch imports bpy."""

import importlib
import os
import shutil
import signal
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from ..core.dataset import Picture
from ..procgen.job import Job
from ..procgen.passes import Engine
from .engines import Renderer

LOG = "worker.log"
PID = "worker.pid"

_engine: Engine | None = None


@dataclass(frozen=True)
class Drawn:
    """A scene whose files lie in a staging folder. `seconds` leaves out the start of the worker."""

    pictures: list[Picture]
    seconds: float


def settle_in(parent: int, scratch: Path) -> None:
    """Send Blender's chatter to a log, leave Ctrl-C to the parent, and never outlive it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    with (scratch / LOG).open("wb") as log:
        os.dup2(log.fileno(), 1)
        os.dup2(log.fileno(), 2)
    (scratch / PID).write_text(str(os.getpid()), encoding="ascii")
    threading.Thread(target=_die_with, args=(parent, scratch), daemon=True).start()


def _die_with(pid: int, scratch: Path) -> None:
    try:
        parent = psutil.Process(pid)
        while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.25)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
        os._exit(1)


def import_blender(threads: int) -> None:
    """Has Blender's thread pool count only this worker's share of the cores.

    Its spare threads would spin, and Linux then often gives two renders one core and two spinners the next.
    """
    if sys.platform != "linux" or "bpy" in sys.modules:
        return
    cores, process = os.sched_getaffinity(0), psutil.Process()
    here = process.cpu_num()
    os.sched_setaffinity(0, sorted(cores, key=lambda core: abs(core - here))[:threads])
    try:
        importlib.import_module("bpy")
    finally:
        for thread in process.threads():
            with suppress(ProcessLookupError):
                os.sched_setaffinity(thread.id, cores)


def count_gpus() -> int:
    from ..procgen.blender.devices import gpus

    return len(gpus())


def draw(renderer: Renderer, job: Job, index: int, stage: Path, threads: int, gpu: int | None) -> Drawn:
    """Render one scene into `stage`. A process serves one run, so it keeps its first engine."""
    import_blender(threads)
    from ..procgen.produce import produce_scene, with_video

    global _engine
    if _engine is None:
        _engine = renderer.start(job.quality, threads, gpu)
    started = time.perf_counter()
    pictures = produce_scene(job, index, stage, _engine)
    pictures = with_video(stage, pictures, job.settings.walk.fps, _encode_video)
    return Drawn(pictures, time.perf_counter() - started)


def _encode_video(path: Path, frames: list[Path], fps: float) -> None:
    from ..core.images import read_image
    from ..core.video import write_video

    write_video(path, map(read_image, frames), fps, crf=18)
