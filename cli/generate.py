"""`panosite generate`"""

import argparse
import signal
from pathlib import Path
from typing import TYPE_CHECKING

from ..core.errors import UserError
from ..procgen.job import QUALITIES, VIEWS, Job
from ..procgen.settings.schema import SCENARIOS, Settings

if TYPE_CHECKING:
    from ..batch.estimate import Estimate
    from ..procgen.store import Tally


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "out", metavar="OUT", type=Path, help="a new folder, or a dataset to finish or extend"
    )
    add = parser.add_argument_group("what to render").add_argument
    add("--config", metavar="FILE.toml", type=Path, help="settings, as the Blender add-on saves them")
    add("--set", metavar="GROUP.NAME=VALUE", action="append", default=[], help="change a setting; repeatable")
    add("--scenes", metavar="N", type=int, default=10, help="scenes in the dataset (default: %(default)s)")
    add("--seed", metavar="S", type=int, default=Job.seed, help="default: %(default)s")
    add("--scenario", metavar="NAME", help=f"one of {', '.join(SCENARIOS)} (default: a mix)")
    add(
        "--more",
        metavar="CLASS[=FACTOR]",
        type=_more,
        action="append",
        default=[],
        help="give the scenario with this class 3, or FACTOR, times its weight; repeatable",
    )
    add("--view", choices=VIEWS, default=Job.view, help="default: %(default)s")
    add(
        "--size",
        metavar="PX",
        type=int,
        default=Job.size,
        help="side of a face, or height of a panorama (default: %(default)s)",
    )
    add("--quality", choices=QUALITIES, default=Job.quality, help="default: %(default)s")
    add = parser.add_argument_group("how to render it").add_argument
    add("--engine", choices=("cycles", "blenderproc"), default="cycles", help="default: %(default)s")
    add("--workers", metavar="N", type=int, help="Blender processes (default: one per GPU, or else per core)")
    add("--shard", metavar="I/N", type=_shard, default=(0, 1), help="render part I of N, counted from 0")
    add("--scheduler", metavar="ADDRESS", help="render on the Dask cluster at this address")
    add("--only", metavar="INDEX", type=int, help="render this one scene, counted from 0")
    add("--timeout", metavar="SECONDS", type=float, help="when a scene counts as hung (default: adaptive)")
    add("--dry-run", action="store_true", help="show the scenario mix, time and disk space; write nothing")


def run(arguments: argparse.Namespace) -> None:
    from ..batch.balance import with_more
    from ..batch.estimate import estimate
    from ..batch.generate import ScenesFailed, generate
    from ..procgen.settings.files import load_settings, override

    settings = override(load_settings(arguments.config) if arguments.config else Settings(), arguments.set)
    job = Job(settings, arguments.seed, arguments.scenario, arguments.view, arguments.size, arguments.quality)
    job = with_more(job, dict(arguments.more))
    names = ("engine", "workers", "shard", "scheduler", "only", "timeout")
    options = {name: getattr(arguments, name) for name in names}
    if arguments.dry_run:
        print(_estimate_table(estimate(arguments.out, job, arguments.scenes, **options)))
        return
    # SLURM and most farms send SIGTERM before they kill a job.
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        outcome = generate(arguments.out, job, arguments.scenes, **options)
    except ScenesFailed as failed:
        print(tally_table(arguments.out, failed.outcome.tally))
        raise
    finally:
        signal.signal(signal.SIGTERM, previous)
    print(tally_table(arguments.out, outcome.tally))
    if outcome.rendered:
        print(f"Rendered {_count(outcome.rendered, 'scene')} in {_duration(outcome.seconds)}.")
    else:
        print("Nothing was left to render.")


def tally_table(folder: Path, tally: "Tally") -> str:
    rows = [f"{name:<18}{count:>10,}" for name, count in tally.instances.items()]
    total = f"{folder} holds {_count(tally.pictures, 'image')} of {_count(tally.scenes, 'scene')}."
    return "\n".join([f"{'class':<18}{'instances':>10}", *rows, "", total])


def _estimate_table(estimate: "Estimate") -> str:
    scenes = estimate.scenarios.total()
    if not scenes:
        return "Nothing is left to render."
    rows = [
        f"{name:<18}{estimate.scenarios[name]:>10,}{estimate.scenarios[name] / scenes:>8.0%}"
        for name in SCENARIOS
    ]
    done = f" ({estimate.finished:,} more are finished)" if estimate.finished else ""
    fits = ": it will not fit" if estimate.disk_bytes > estimate.free_bytes else ""
    return "\n".join(
        [
            f"{'scenario':<18}{'scenes':>10}{'share':>8}",
            *rows,
            "",
            f"To render: {_count(estimate.pictures, 'image')} of {_count(scenes, 'scene')}{done}",
            f"Time: about {_duration(estimate.seconds)} with {_count(estimate.at_once, 'worker')}",
            f"Disk space: about {_size(estimate.disk_bytes)}, of {_size(estimate.free_bytes)} free{fits}",
        ]
    )


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _duration(seconds: float) -> str:
    if seconds < 120:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:,.1f} h"


def _size(count: int) -> str:
    return f"{count / 1e9:,.1f} GB" if count >= 1e9 else f"{max(count / 1e6, 0.1):.1f} MB"


def _shard(text: str) -> tuple[int, int]:
    place, _, shards = text.partition("/")
    try:
        return int(place), int(shards)
    except ValueError:
        raise UserError(f"--shard is '{text}'. Write I/N, such as 0/4 for the first of four.") from None


def _more(text: str) -> tuple[str, float]:
    name, _, factor = text.partition("=")
    try:
        return name, float(factor or 3)
    except ValueError:
        raise UserError(f"--more is '{text}'. Write a class, or CLASS=FACTOR as in elevator=2.5.") from None
