"""One disposable Blender process, which is replaced when it crashes, hangs or has grown old."""

import math
import os
import shutil
import tempfile
import threading
import time
import warnings
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, CancelledError, Future, wait
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import loky
import psutil

from ..core.errors import UserError
from ..procgen.job import Job
from ..procgen.store import DISK_FULL
from . import inside_worker
from .engines import Renderer
from .inside_worker import Drawn

ATTEMPTS = 3
SCENES_PER_PROCESS = 250
IDLE_SECONDS = 60

_START_SECONDS = 600  # A GPU's kernels are compiled on first use.
_SECONDS_PER_MEGAPIXEL = {"draft": 60, "standard": 120, "high": 1200}  # Far above one slow core's time.
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


@dataclass(frozen=True)
class Order:
    """What a run asks of its workers. Without a `timeout`, in seconds a scene, they set their own."""

    job: Job
    renderer: Renderer
    timeout: float | None = None


@dataclass(frozen=True)
class Failure:
    """A scene that failed every attempt: why in one line, and the traceback or Blender's last words."""

    cause: str
    detail: str = ""


def pictures_per_scene(job: Job) -> int:
    return job.settings.walk.frames if job.view == "walk" else job.settings.cameras.count


def memory_per_worker(job: Job) -> int:
    """Bytes, with room to spare."""
    return (1200 << 20) + 400 * job.lens.width * job.lens.height


class Worker:
    """Used by one thread at a time, though any thread may close it.

    Each has a loky executor of its own, since a crash breaks a whole executor. Unlike multiprocessing,
    loky does not run the caller's script again in the child, so no `__main__` guard is needed.
    """

    def __init__(self, order: Order) -> None:
        self.threads = 1
        self.gpu: int | None = None
        self._order = order
        self._executor: loky.ProcessPoolExecutor | None = None
        self._scratch = Path()
        self._served = 0
        self._slowest = 0.0
        self._closed = False
        self._guard = threading.Lock()

    def count_gpus(self) -> int:
        try:
            return self._submit(inside_worker.count_gpus).result(_START_SECONDS)
        except (BrokenExecutor, ImportError, TimeoutError) as error:
            cause = self._failure(error).cause
            raise UserError(f"Blender does not start: {cause}. Run `panosite doctor`.") from error

    def draw(self, index: int, stage: Path) -> Drawn | Failure:
        """Render a scene into the empty folder `stage`. Raises only what would fail every other scene too."""
        order, failure = self._order, Failure("")
        for attempt in range(ATTEMPTS):
            limit = order.timeout or self._patience() * 2**attempt
            started = time.monotonic()
            try:
                arguments = (order.renderer, order.job, index, stage, self.threads, self.gpu)
                drawn = self._watch(self._submit(inside_worker.draw, *arguments), limit, stage)
            except Exception as error:
                if self._closed:
                    raise CancelledError from error
                if isinstance(error, OSError) and error.errno in DISK_FULL:
                    raise
                self._check_disks(stage)
                failure = self._failure(error)
                self._retire()
                shutil.rmtree(stage)
                stage.mkdir()
                if isinstance(error, UserError):
                    break
            else:
                self._slowest = max(self._slowest, time.monotonic() - started)
                self._served += 1
                if self._served % SCENES_PER_PROCESS == 0:
                    self._retire()
                return drawn
        return failure

    def close(self) -> None:
        self._closed = True
        self._retire()

    def _patience(self) -> float:
        if self._slowest:
            return max(60, 20 * self._slowest)
        job = self._order.job
        megapixels = pictures_per_scene(job) * job.lens.width * job.lens.height / 1e6
        return _START_SECONDS + megapixels * _SECONDS_PER_MEGAPIXEL[job.quality]

    def _submit(self, function: Callable[..., Any], *arguments: Any) -> Future:
        with self._guard:
            if self._closed:
                raise CancelledError
            if self._executor is None:
                self._executor = self._start()
            return self._executor.submit(function, *arguments)

    def _watch(self, future: Future, limit: float, stage: Path) -> Drawn:
        """Seconds are counted, and not read from a clock, so that a suspended run does not seem hung."""
        busy_at, idle = 0.0, 0
        for _ in range(math.ceil(limit)):
            if wait([future], timeout=1).done:
                return future.result()
            used = self._cpu_seconds()
            busy_at, idle = (used, 0) if abs(used - busy_at) > 0.1 else (busy_at, idle + 1)
            if idle == 2:
                self._check_disks(stage)
            if idle >= IDLE_SECONDS and self.gpu is None:  # A GPU may be at work while its process waits.
                raise TimeoutError(f"Blender did nothing for {idle} s")
        raise TimeoutError(f"no result after {limit:.0f} s")

    def _cpu_seconds(self) -> float:
        try:
            return sum(psutil.Process(int((self._scratch / inside_worker.PID).read_bytes())).cpu_times()[:2])
        except (OSError, ValueError, psutil.Error):  # It is starting, or has just died.
            return time.monotonic()

    def _start(self) -> loky.ProcessPoolExecutor:
        # loky replaces a process that is idle or has grown too much, and warns of what is wanted here.
        warnings.filterwarnings("ignore", category=UserWarning, module="loky.process_executor")
        growth = {"LOKY_MAX_MEMORY_LEAK_SIZE": str(memory_per_worker(self._order.job))}
        # A killed Blender cannot tidy up, so it gets a temporary folder that goes with it.
        self._scratch = Path(tempfile.mkdtemp(prefix="panosite-worker-"))
        return loky.ProcessPoolExecutor(
            max_workers=1,
            timeout=300,
            initializer=inside_worker.settle_in,
            initargs=(os.getpid(), self._scratch),
            env=_ONE_THREAD | growth | dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(self._scratch)),
        )

    def _retire(self) -> None:
        with self._guard:
            if self._executor is not None:
                self._executor.shutdown(kill_workers=True)  # bpy can crash or hang in an orderly exit.
                self._executor = None
                shutil.rmtree(self._scratch, ignore_errors=True)

    def _check_disks(self, stage: Path) -> None:
        """Try a write of a picture's size: on a full disk Blender fails in many ways, and can even hang."""
        lens = self._order.job.lens
        for folder, bytes_per_pixel in ((stage, 2), (Path(tempfile.gettempdir()), 64)):
            try:
                with tempfile.TemporaryFile(dir=folder) as probe:
                    probe.write(bytes(bytes_per_pixel * lens.width * lens.height))
                    probe.flush()
                    os.fsync(probe.fileno())
            except OSError as error:
                raise OSError(error.errno, error.strerror, str(folder)) from error

    def _failure(self, error: Exception) -> Failure:
        log = self._scratch / inside_worker.LOG
        last_words = log.read_bytes()[-4000:].decode(errors="replace") if log.is_file() else ""
        if isinstance(error, TimeoutError):
            return Failure(str(error) or "no answer", last_words)
        if isinstance(error, BrokenExecutor):
            return Failure("Blender crashed, or was killed for want of memory", f"{error}\n{last_words}")
        cause = str(error) if isinstance(error, UserError) else f"{type(error).__name__}: {error}"
        return Failure(cause.strip().rstrip("."), str(error.__cause__ or ""))
