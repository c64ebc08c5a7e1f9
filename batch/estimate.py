"""A dry run: what `generate` would make, and its cost, from a few trial scenes that are thrown away."""

import math
import shutil
import statistics
import tempfile
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

import loky

from ..core.errors import UserError
from ..core.files import claim_folder
from ..procgen.identity import identity_of
from ..procgen.job import Job
from ..procgen.sampler import scenario_of
from ..procgen.store import RECORDS, Records, open_store
from .generate import choose_scenes, place_order, run
from .worker import pictures_per_scene

_TRIAL_SCENES = 3
_TRIAL_FRAMES = 4


@dataclass(frozen=True)
class Estimate:
    """`scenarios` counts the scenes still to render, which the time and the size are for."""

    finished: int
    scenarios: Counter[str]
    pictures: int
    seconds: float
    at_once: int
    disk_bytes: int
    free_bytes: int


def estimate(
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
) -> Estimate:
    """Takes the arguments of `generate`, refuses what it would refuse, and leaves `out` untouched."""
    folder, job = Path(out), job or Job()
    indices = choose_scenes(scenes, shard, only)
    order = place_order(job, engine, workers, scheduler, timeout)
    identity, records = identity_of(job, engine), Records(folder)
    if folder.exists():
        claim_folder(folder, resumable_by=RECORDS)
    records.check(identity)
    missing = records.missing(indices)
    free = shutil.disk_usage(
        next(path for path in (folder, *folder.absolute().parents) if path.exists())
    ).free
    if not missing:
        return Estimate(len(indices), Counter(), 0, 0.0, 0, 0, free)

    walk = replace(job.settings.walk, frames=min(job.settings.walk.frames, _TRIAL_FRAMES))
    trial = replace(job, settings=replace(job.settings, walk=walk))
    # Every worker gets a scene, since they slow each other down.
    tried = missing[: max(_TRIAL_SCENES, workers or loky.cpu_count())]
    with tempfile.TemporaryDirectory() as scratch, open_store(Path(scratch), identity) as store:
        results = list(run(replace(order, job=trial), tried, store, workers, scheduler))
        done = [result for result in results if result.failure is None]
        if not done and (failure := results[0].failure):
            raise UserError(f"Every trial scene failed: {failure.cause}. Run without --dry-run for details.")
        store.merge()
        size = sum(path.stat().st_size for path in store.folder.rglob("*") if path.is_file())

    scale = pictures_per_scene(job) / pictures_per_scene(trial)
    at_once = max(result.at_once for result in done)
    return Estimate(
        len(indices) - len(missing),
        Counter(scenario_of(job, index) for index in missing),
        len(missing) * pictures_per_scene(job),
        statistics.fmean(result.seconds for result in done) * scale * math.ceil(len(missing) / at_once),
        at_once,
        round(size / len(done) * scale * len(missing)),
        free,
    )
