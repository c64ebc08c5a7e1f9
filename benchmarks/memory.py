"""The peak memory of `panosite segment` on a short video and on one ten times as long.

    python benchmarks/memory.py --seed 1 [--model DIR] [--dataset WALK]

Both videos are one rendered walk, played forwards and backwards for as long as it takes.
"""

import argparse
import itertools
import json
import math
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from panosite.core.dataset import read_dataset
from panosite.core.images import read_image
from panosite.core.video import write_video
from panosite.inference.backends.choose import VIEWS_WORTH_AN_EXPORT
from panosite.inference.views import LAYOUTS


def run_segment(video: Path, layout: str, model: Path | None) -> dict[str, int]:
    command = [sys.executable, "-m", "panosite", "segment", str(video), str(video.with_suffix(""))]
    command += ["--layout", layout]
    started, peak = time.perf_counter(), 0
    process = psutil.Popen(command + (["--model", str(model)] if model else []), stdout=sys.stderr)
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, process.memory_info().rss)
        time.sleep(0.05)
    if process.returncode:
        raise SystemExit(process.returncode)
    return {"peak_mb": peak >> 20, "seconds": round(time.perf_counter() - started)}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--model", type=Path, help="default: the starter")
    parser.add_argument("--dataset", type=Path, help="a rendered walk to use instead of rendering one")
    parser.add_argument("--size", type=int, default=640, help="height at which the walk is rendered")
    parser.add_argument("--seconds", type=int, default=60, help="length of the short video")
    parser.add_argument(
        "--layout",
        default="fast",
        choices=LAYOUTS,
        help="`panorama` has one view, and takes a third of the time",
    )
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        if arguments.dataset is None:
            from panosite.batch.generate import generate
            from panosite.procgen.job import Job

            job = Job(seed=arguments.seed, view="walk", size=arguments.size, quality="draft")
            generate(Path(scratch, "walk"), job, 1)
        dataset = read_dataset(arguments.dataset or Path(scratch, "walk"))
        files = [dataset.path(p) for p in dataset.pictures if p.sequence == dataset.pictures[0].sequence]
        results = {}
        # The first run may export the model, which would hide any growth under its own peak.
        runs = [("first", math.ceil(VIEWS_WORTH_AN_EXPORT / len(LAYOUTS["fast"])), "fast")]
        runs += [
            ("short", arguments.seconds, arguments.layout),
            ("long", 10 * arguments.seconds, arguments.layout),
        ]
        for name, seconds, layout in runs:
            video = Path(scratch, f"{name}.mp4")
            there_and_back = itertools.cycle(files + files[-2:0:-1])
            write_video(video, map(read_image, itertools.islice(there_and_back, seconds)), 1)
            results[name] = {"frames": seconds, **run_segment(video, layout, arguments.model)}
    print(
        json.dumps({**results, "growth": round(results["long"]["peak_mb"] / results["short"]["peak_mb"], 3)})
    )


if __name__ == "__main__":
    main()
