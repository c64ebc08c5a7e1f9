"""A run on a Dask cluster. Users' assets go out and finished scenes come back over Dask's connections."""

import logging
import multiprocessing
import os
import queue
import shutil
import sys
import tempfile
import threading
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from distributed import Client, Future, KilledWorker, Reschedule, WorkerPlugin, get_worker
from distributed.utils import silence_logging_cmgr

from ..core.errors import UserError
from ..core.files import inside
from ..core.version import VERSION
from ..procgen.identity import asset_files, path_settings
from ..procgen.settings.schema import Settings
from ..procgen.store import DISK_FULL, Store
from .crew import Crew, Result
from .engines import check_installed
from .inside_worker import Drawn
from .worker import Failure, Order

MAX_ASSET_BYTES = 2 << 30
_CONNECT_SECONDS = 10

Files = Mapping[str, bytes]  # by relative name


def run_on_cluster(order: Order, indices: Sequence[int], store: Store, address: str) -> Iterator[Result]:
    """Render scenes into the store. Dask places them, and runs again those of a worker that is lost."""
    outpost = Outpost(order)
    # Dask logs a traceback for each lost connection, where one sentence serves.
    with silence_logging_cmgr(logging.CRITICAL), _connect(address) as client:
        try:
            client.register_plugin(outpost)
            yield from _collect(client, outpost.name, iter(indices), store)
        except ImportError as error:
            raise UserError(
                f"The cluster at {address} cannot run panosite ({error}). "
                "Install this version on the scheduler and on every worker."
            ) from error
        finally:
            if client.status == "running":
                with suppress(OSError, ValueError, ImportError):  # The scheduler is gone, or has no plugin.
                    client.unregister_worker_plugin(outpost.name)


def _connect(address: str) -> Client:
    try:
        return Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UserError(
            f"There is no Dask scheduler at {address} ({error}). "
            "Give the address that `dask scheduler` prints, such as tcp://127.0.0.1:8786."
        ) from error


def _collect(client: Client, run: str, waiting: Iterator[int], store: Store) -> Iterator[Result]:
    running: dict[Future, int] = {}
    ended: queue.SimpleQueue[Future] = queue.SimpleQueue()
    threads = None
    while True:
        try:
            before, threads = threads, sum(client.nthreads().values())  # pyright: ignore
        except OSError as error:
            raise _lost() from error
        if not threads and before != 0:
            print("The cluster has no workers. Waiting for one to join.", file=sys.stderr)
        # Few scenes are out at a time, so finished ones never pile up in the cluster's memory.
        for index in islice(waiting, max(0, 2 * threads + 1 - len(running))):
            future = client.submit(_render, run, index, key=f"{run}-{index}")
            running[future] = index
            future.add_done_callback(ended.put)
        if not running:
            return
        try:
            future = ended.get(timeout=1)
        except queue.Empty:
            continue
        yield _bring_home(future, running.pop(future), store, threads)
        future.release()


def _bring_home(future: Future, index: int, store: Store, threads: int) -> Result:
    try:
        drawn, files = future.result()
    except KilledWorker as error:
        return Result(index, failure=Failure("every Dask worker that took it died", str(error)))
    except CancelledError as error:
        raise _lost() from error
    if isinstance(drawn, Failure):
        return Result(index, failure=drawn)
    with store.staging() as stage:
        _unpack(files, stage)
        store.commit(index, stage, drawn.pictures)
    return Result(index, drawn.seconds, max(threads, 1))


def _lost() -> UserError:
    return UserError("The Dask scheduler has gone. The finished scenes are safe: run the same command again.")


def _render(run: str, index: int) -> tuple[Drawn | Failure, Files]:
    outpost = get_worker().plugins[run]
    assert isinstance(outpost, Outpost)
    return outpost.render(index)


class Outpost(WorkerPlugin):
    """One run's assets and Blender processes on a Dask worker, including one that joins later."""

    def __init__(self, order: Order) -> None:
        self.name = f"panosite-{uuid.uuid4().hex[:12]}"
        # Relative paths mean something on this machine alone, so they are settled here.
        settings = _with_paths(order.job.settings, lambda entry: _travel_name(Path(entry)))
        self._order = replace(order, job=replace(order.job, settings=settings))
        self._version = VERSION
        self._assets = _pack_assets(order.job.settings)

    def setup(self, worker: Any) -> None:
        self._home = Path(worker.local_directory).absolute() / self.name
        self._threads: int = worker.state.nthreads
        job = self._order.job
        settings = _with_paths(job.settings, lambda name: str(self._home / "assets" / name))
        self._crew = Crew(replace(self._order, job=replace(job, settings=settings)))
        self._hired = False
        self._guard = threading.Lock()

    def teardown(self, worker: Any) -> None:
        self._crew.close()
        shutil.rmtree(self._home, ignore_errors=True)

    def render(self, index: int) -> tuple[Drawn | Failure, Files]:
        try:
            self._hire()
            with tempfile.TemporaryDirectory(dir=self._home) as folder:
                stage = Path(folder)
                drawn = self._crew.draw(index, stage)
                files = (path for path in stage.rglob("*") if path.is_file())
                return drawn, {path.relative_to(stage).as_posix(): path.read_bytes() for path in files}
        except CancelledError:
            raise Reschedule from None  # This Dask worker is closing, or the run is over.
        except (UserError, OSError) as error:
            if isinstance(error, OSError) and error.errno not in DISK_FULL:
                raise
            raise UserError(f"On the Dask worker {get_worker().address}: {error}") from error

    def _hire(self) -> None:
        with self._guard:
            if self._hired:
                return
            if self._version != VERSION:
                raise UserError(f"panosite is {VERSION} there and {self._version} here. Install the same.")
            check_installed(self._order.renderer.needs)
            self._home.mkdir(parents=True, exist_ok=True)
            _unpack(self._assets, self._home / "assets")
            self._assets = {}
            # Dask's nanny starts its worker as a daemon, which may have no children. Ours die with it.
            multiprocessing.current_process().daemon = False
            self._crew.hire(cores=self._threads, at_most=self._threads)
            self._hired = True


def _pack_assets(settings: Settings) -> Files:
    """The users' files that the settings name, by names that keep their places relative to each other."""
    entries = [entry for group, name in path_settings() for entry in getattr(getattr(settings, group), name)]
    paths = {_travel_name(path): path for entry in entries for path in asset_files(Path(entry))}
    size = sum(path.stat().st_size for path in paths.values())
    if size > MAX_ASSET_BYTES:
        raise UserError(
            f"The settings name {size / 2**30:.1f} GB of files, and at most {MAX_ASSET_BYTES >> 30} GB are "
            "sent to a cluster. Name fewer, or copy them to each machine and use --shard."
        )
    return {name: path.read_bytes() for name, path in paths.items()}


def _with_paths(settings: Settings, move: Callable[[str], str]) -> Settings:
    for group, name in path_settings():
        values = getattr(settings, group)
        moved = tuple(map(move, getattr(values, name)))
        settings = replace(settings, **{group: replace(values, **{name: moved})})
    return settings


def _travel_name(path: Path) -> str:
    return Path(os.path.abspath(path)).as_posix().replace(":", "").lstrip("/")  # noqa: PTH100


def _unpack(files: Files, folder: Path) -> None:
    for name, content in files.items():
        path = inside(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
