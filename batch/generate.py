"""Render a dataset, or whatever is still missing from it."""

import sys
import time
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from tqdm import tqdm

from ..core.errors import UserError
from ..procgen.identity import identity_of
from ..procgen.job import Job
from ..procgen.sampler import check_job
from ..procgen.settings.files import settings_to_toml
from ..procgen.store import DISK_FULL, MAX_SCENES, RECORDS, Store, Tally, open_store
from .crew import Result, run_here
from .engines import check_installed, renderer_named
from .progress import scene_bar
from .worker import Failure, Order

MAX_WORKERS = 1024
_HOPELESS = 5  # So many failures without one finished scene mean that the installation is at fault.
_FAILURES_SHOWN = 10


@dataclass(frozen=True)
class Outcome:
    """`tally` is of the whole dataset; the rest is of this call alone."""

    folder: Path
    tally: Tally
    rendered: int
    seconds: float
    failures: dict[int, Failure]


class ScenesFailed(UserError):
    """Some scenes failed every attempt. The others are in the dataset."""

    def __init__(self, message: str, outcome: Outcome) -> None:
        super().__init__(message)
        self.outcome = outcome


def generate(
    out: Path | str,
    job: Job | None = None,
    scenes: int = 10,
    *,
    engine: str = "cycles",
    workers: int | None = None,
    shard: tuple[int, int] = (0, 1),
    scheduler: str | None = None,
    only: int | None = None,
    timeout: float | None = None,
    progress: bool = True,
) -> Outcome:
    """Make `out` a dataset with the job's first `scenes` scenes, rendering those that it lacks.

    `shard=(i, n)` takes every n-th scene from scene i, and `only` takes that one scene. `scheduler` is the
    address of a Dask cluster. A scene that takes over `timeout` seconds counts as hung.
    """
    started = time.perf_counter()
    folder, job = Path(out), job or Job()
    indices = choose_scenes(scenes, shard, only)
    order = place_order(job, engine, workers, scheduler, timeout)
    failures: dict[int, Failure] = {}
    with open_store(folder, identity_of(job, engine), scenes if only is None else 0) as store:
        missing = store.missing(indices)
        bar = scene_bar("Rendering", len(indices), len(indices) - len(missing), progress)
        try:
            with bar, closing(run(order, missing, store, workers, scheduler)) as results:
                rendered = _follow(results, store, bar, failures)
            tally = store.merge()
        except OSError as error:
            if error.errno not in DISK_FULL:
                raise
            full = Path(error.filename2 or error.filename or folder)
            place = folder if full.absolute().is_relative_to(folder.absolute()) else full
            raise UserError(
                f"There is no room left in {place} ({error.strerror}). The finished scenes are safe. "
                "Free some space, then run the same command again."
            ) from error
        outcome = Outcome(folder, tally, rendered, time.perf_counter() - started, failures)
        if failures:
            raise ScenesFailed(_report(outcome, job, engine), outcome)
    return outcome


def choose_scenes(scenes: int, shard: tuple[int, int], only: int | None) -> range:
    place, shards = shard
    if not 1 <= scenes <= MAX_SCENES:
        raise UserError(f"{scenes} scenes were asked for. Choose 1 to {MAX_SCENES:,}.")
    if not 0 <= place < shards:
        raise UserError(
            f"There is no shard {place}/{shards}. Shards count from 0: of 4, they are 0/4 to 3/4."
        )
    if only is not None and not 0 <= only < MAX_SCENES:
        raise UserError(f"There is no scene {only}. Choose 0 to {MAX_SCENES - 1:,}.")
    return range(place, scenes, shards) if only is None else range(only, only + 1)


def place_order(
    job: Job, engine: str, workers: int | None, scheduler: str | None, timeout: float | None
) -> Order:
    """Refuse whatever can be refused before a file is written."""
    renderer = renderer_named(engine)
    if workers is not None and not 1 <= workers <= MAX_WORKERS:
        raise UserError(f"{workers} workers were asked for. Choose 1 to {MAX_WORKERS}.")
    if workers is not None and scheduler is not None:
        raise UserError("A cluster has its own workers. Leave out --workers or --scheduler.")
    if timeout is not None and not 0 < timeout <= 1e6:
        raise UserError(f"The timeout is {timeout:g} s. Choose more than 0, up to 1,000,000.")
    job.check_video()
    check_job(job)
    check_installed(renderer.needs if scheduler is None else ("distributed",))
    return Order(job, renderer, timeout)


def run(
    order: Order, indices: Sequence[int], store: Store, workers: int | None, scheduler: str | None
) -> Generator[Result, None, None]:
    """Render scenes into the store, here or on a cluster, and yield each as it ends."""
    if not indices:
        return
    if scheduler is None:
        yield from run_here(order, indices, store, workers)
    else:
        from .cluster import run_on_cluster

        yield from run_on_cluster(order, indices, store, scheduler)


def _follow(
    results: Generator[Result, None, None], store: Store, bar: tqdm, failures: dict[int, Failure]
) -> int:
    rendered = 0
    try:
        for result in results:
            bar.update()
            if result.failure is None:
                rendered += 1
                continue
            failures[result.index] = result.failure
            bar.set_postfix(failed=len(failures))
            if len(failures) == _HOPELESS and not store.finished():
                break
    except (KeyboardInterrupt, UserError):
        results.close()
        bar.close()
        print("Stopping, and listing the finished scenes. The same command goes on.", file=sys.stderr)
        store.merge()
        raise
    return rendered


def _report(outcome: Outcome, job: Job, engine: str) -> str:
    """Write the failures' details beside the records, and say how to reproduce each."""
    settings, log = (outcome.folder / RECORDS / name for name in ("settings.toml", "failures.log"))
    settings.write_text(settings_to_toml(job.settings), encoding="utf-8")
    entries = {
        f"Scene {index}: {failure.cause}.\n  "
        + job.command(outcome.folder, settings, engine=engine, only=index): failure
        for index, failure in sorted(outcome.failures.items())
    }
    log.write_text("".join(f"{head}\n{failure.detail}\n\n" for head, failure in entries.items()), "utf-8")
    count = len(entries)
    rest = "the others are in the dataset" if outcome.tally.scenes else "none succeeded"
    summary = f"{count} scene{'s' * (count > 1)} failed, and {rest}. The details are in {log}."
    return "\n".join([summary, *list(entries)[:_FAILURES_SHOWN]])
