"""Whether any command's time or memory grows faster than its job.

    python benchmarks/scaling.py --seed 1 [--only import evaluate] [--scale 10]

Each command runs on a small input and on one ten times as large, start-up included. Its Python call then
does both in one process, without the import. `growth` is the large time over the small: 10 is linear.
SAM is left out, since it costs the same for every picture and `sam.py` times it.
"""

import argparse
import itertools
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import psutil

import panosite

FACTOR = 10


@dataclass(frozen=True)
class Case:
    """`function` names one of `panosite`'s. `call` takes it, then the input, the output and the size."""

    small: int
    unit: str
    input_kind: str | None  # A method of `Inputs`
    command: str  # With {source}, {out} and {size}
    function: str
    call: Callable[[Any, Path, Path, int], object]
    options: dict[str, Any] = field(default_factory=dict)  # For both, as keywords and as options


def _source_and_out(function: Any, source: Path, out: Path, size: int) -> object:
    return function(source, out)


def _compare(function: Any, source: Path, out: Path, size: int) -> object:
    from panosite.stats.dashboard.options import Options

    return function(source, source, out, Options(model="facebook/dinov2-small", cache=False))


CASES = {
    "generate": Case(
        1,
        "scenes",
        None,
        "generate {out} --scenes {size} --size 96 --quality draft",
        "generate",
        lambda generate, _, out, size: generate(out, panosite.Job(size=96, quality="draft"), size),
    ),
    "merge": Case(
        160,
        "images",
        "shards",
        "merge {out} {source}/0 {source}/1 {source}/2 {source}/3",
        "merge",
        lambda merge, source, out, _: merge(out, source.iterdir()),
    ),
    "preview": Case(
        150,
        "images",
        "dataset",
        "preview {source} {out}.png",
        "preview",
        lambda preview, source, out, _: preview(source, f"{out}.png"),
    ),
    "export": Case(
        150,
        "images",
        "dataset",
        "export {source} {out} --format yolo",
        "export_dataset",
        lambda export, source, out, _: export(source, out, "yolo"),
    ),
    "import": Case(150, "images", "cvat_zip", "import {source} {out}", "import_labels", _source_and_out),
    "evaluate": Case(
        150,
        "frames",
        "dataset",
        "evaluate {source} {source}",
        "evaluate",
        lambda evaluate, source, *_: evaluate(source, source),
    ),
    "compare": Case(
        2,
        "panoramas a side",
        "dataset",
        "compare {source} {source} {out} --model facebook/dinov2-small --no-cache",
        "compare",
        _compare,
    ),
    "train": Case(
        2,
        "panoramas",
        "stills",
        "train {out} --synthetic {source}",
        "train",
        lambda train, source, out, _: train(out, synthetic=[source]),
        {"start": "starter", "epochs": 1, "size": 112},
    ),
    "segment": Case(2, "frames", "video", "segment {source} {out}", "segment", _source_and_out),
    "segment-photo": Case(2, "megapixels", "photo", "segment {source} {out}", "segment", _source_and_out),
    "label": Case(
        10,
        "frames",
        "video",
        "label {source} {out}",
        "label",
        _source_and_out,
        {"frames": 2, "refine": False},
    ),
    "planes": Case(
        1, "panoramas", "dataset", "planes {source} {out}", "find_planes", _source_and_out, {"sharpen": None}
    ),
}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("--seed", type=int, default=1)
    add("--only", nargs="+", choices=["help", "doctor", *CASES], metavar="NAME", help="default: all")
    add("--scale", type=int, default=1, help="multiplies both sizes")
    add("--dataset", type=Path, help="a rendered walk to use instead of rendering one")
    add("--no-calls", dest="calls", action="store_false", help="time the commands alone")
    add("--call", nargs="+", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.call:
        print(json.dumps(time_calls(CASES[arguments.call[0]], arguments.call[1:])))
        return
    from scaling_inputs import Inputs

    chosen, result = arguments.only or ["help", "doctor", *CASES], {}
    with tempfile.TemporaryDirectory() as scratch:
        inputs = Inputs(Path(scratch), arguments.seed, arguments.dataset)
        for name in chosen:
            if name == "help":
                result[name] = {words: time_help(words) for words in ("--help", "generate --help")}
            elif name == "doctor":
                result[name] = run([sys.executable, "-m", "panosite", name])[0]
            else:
                result[name] = measure(name, inputs, arguments.scale, arguments.calls)
            print(name, json.dumps(result[name]), file=sys.stderr)
    growths = {name: row["growth"] for name, row in result.items() if "growth" in row}
    print(json.dumps({**result, "worst_growth": max(growths.values(), default=None)}))


def measure(name: str, inputs: Any, scale: int, calls: bool) -> dict[str, Any]:
    case, commands, jobs = CASES[name], [], []
    sizes = [case.small * scale, case.small * scale * FACTOR]
    for size in sizes:
        source = inputs.get(case.input_kind, size) if case.input_kind else Path()
        out = inputs.folder / f"{name} of {size}"
        words = [word.format(source=source, out=out, size=size) for word in case.command.split()]
        commands.append(run([sys.executable, "-m", "panosite", *words, *_flags(case.options)])[0])
        jobs += [str(source), f"{out} by call", str(size)]
    row = {"unit": case.unit, "sizes": sizes, **{key: [c[key] for c in commands] for key in commands[0]}}
    if calls:
        whole, printed = run([sys.executable, __file__, "--call", name, *jobs])
        row |= {"call_seconds": json.loads(printed.splitlines()[-1]), "call_peak_mb": whole["peak_mb"]}
    return row | {"growth": round(row["seconds"][1] / row["seconds"][0], 1)}


def _flags(options: dict[str, Any]) -> list[str]:
    return [
        f"--no-{key}" if value is False else f"--{key}={str(value).lower()}" for key, value in options.items()
    ]


def time_calls(case: Case, jobs: Sequence[str]) -> list[float]:
    function, seconds = partial(getattr(panosite, case.function), **case.options), []
    for source, out, size in zip(*[iter(jobs)] * 3, strict=True):
        started = time.perf_counter()
        case.call(function, Path(source), Path(out), int(size))
        seconds.append(round(time.perf_counter() - started, 2))
    return seconds


def time_help(words: str) -> float:
    """The median of five runs. Sampling memory would disturb so short a time."""
    seconds = []
    for _ in range(5):
        started = time.perf_counter()
        subprocess.run([sys.executable, "-m", "panosite", *words.split()], capture_output=True, check=True)
        seconds.append(time.perf_counter() - started)
    return round(statistics.median(seconds), 3)


def run(command: Sequence[str]) -> tuple[dict[str, float], str]:
    """The time and the peak memory of a command with its children, and what it printed."""
    started, before, peak = time.perf_counter(), os.times(), 0
    with psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, errors="replace") as process:
        for tick in itertools.count():
            with suppress(psutil.Error):
                if tick % 10 == 0:  # Finding children reads the machine's whole list of processes.
                    family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
            with suppress(subprocess.TimeoutExpired):
                printed, errors = process.communicate(timeout=0.1)
                break
    if process.returncode:
        raise SystemExit(f"{' '.join(command)} failed:\n{errors}")
    after = os.times()
    cpu = after.children_user + after.children_system - before.children_user - before.children_system
    seconds = time.perf_counter() - started
    return {"seconds": round(seconds, 2), "cpu_seconds": round(cpu, 2), "peak_mb": peak >> 20}, printed


if __name__ == "__main__":
    main()
