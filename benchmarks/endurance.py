"""Whether a long batch slows down or grows, and whether merging is linear in time and small in memory.

The batch is `generate` as users run it, at a small size. Every tenth of it is reported, since scenes differ
in cost and the first tenth includes the start of the workers.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import psutil

from panosite.batch.generate import generate
from panosite.core.dataset import Picture, read_dataset
from panosite.procgen.identity import identity_of
from panosite.procgen.job import Job
from panosite.procgen.store import RECORDS, open_store

SHARDS = 4


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=2027)
    parser.add_argument("--scenes", type=int, default=1000, help="0 skips the long batch")
    parser.add_argument("--size", type=int, default=64)
    parser.add_argument("--workers", type=int)
    parser.add_argument("--images", type=int, default=100_000, help="images to merge; 0 skips merging")
    arguments = parser.parse_args()
    result: dict[str, Any] = {"seed": arguments.seed}
    with tempfile.TemporaryDirectory() as scratch:
        if arguments.scenes:
            job = Job(seed=arguments.seed, size=arguments.size, quality="draft")
            result |= long_batch(Path(scratch) / "long", job, arguments.scenes, arguments.workers)
        if arguments.images:
            result |= merging(Path(scratch), Job(seed=arguments.seed, quality="draft"), arguments.images)
    print(json.dumps(result))


def long_batch(folder: Path, job: Job, scenes: int, workers: int | None) -> dict[str, Any]:
    """Compares the first and the last tenth, by wall time and peak memory of all processes."""
    with sampling(psutil.Process()) as samples:
        started = time.time()
        generate(folder, job, scenes, workers=workers)
    ends = sorted(path.stat().st_mtime for path in (folder / RECORDS / "scenes").iterdir())
    tenth = scenes // 10
    marks = [started, *ends[tenth - 1 :: tenth]]
    spans = list(pairwise(marks))
    seconds = [round(end - start, 1) for start, end in spans]
    peaks = [max(rss for when, rss in samples if start <= when <= end) >> 20 for start, end in spans]
    return {
        "scenes": scenes,
        "seconds_by_tenth": seconds,
        "peak_mb_by_tenth": peaks,
        "time_last_over_first": round(seconds[-1] / seconds[0], 3),
        "memory_last_over_first": round(peaks[-1] / peaks[0], 3),
    }


def merging(scratch: Path, job: Job, images: int) -> dict[str, Any]:
    """Times `panosite merge` on a tenth of the images and on all. Their masks are those of real renders."""
    generate(scratch / "real", job, 8)
    real = read_dataset(scratch / "real").pictures
    result: dict[str, Any] = {
        "instances_per_image": round(statistics.fmean(len(p.instances) for p in real), 1)
    }
    for name, count in (("tenth", images // 10), ("all", images)):
        shards = [make_shard(scratch / f"{name}{k}", job, k, count // 4, real) for k in range(SHARDS)]
        command = [sys.executable, "-m", "panosite", "merge", scratch / name, *shards]
        started = time.perf_counter()
        with psutil.Popen(command, stdout=subprocess.DEVNULL) as process, sampling(process) as samples:
            if process.wait():
                raise SystemExit("The merge failed.")
        result[f"merge_{name}"] = {
            "images": count // 4 * 4,
            "seconds": round(time.perf_counter() - started, 1),
            "peak_mb": max(rss for _, rss in samples) >> 20,
            "annotations_mb": (scratch / name / "annotations.json").stat().st_size >> 20,
        }
    per_image = [result[key]["seconds"] / result[key]["images"] for key in ("merge_tenth", "merge_all")]
    return result | {"merge_time_per_image_all_over_tenth": round(per_image[1] / per_image[0], 3)}


def make_shard(folder: Path, job: Job, place: int, scenes: int, real: tuple[Picture, ...]) -> Path:
    """Scenes of four images, in files of one byte, since merging links them and never reads them."""
    with open_store(folder, identity_of(job), scenes) as store:
        for index in range(place, scenes, SHARDS):
            numbers = range(4 * index, 4 * index + 4)
            pictures = [replace(real[n % len(real)], file_name=f"images/{n}.jpg") for n in numbers]
            with store.staging() as stage:
                (stage / "images").mkdir()
                for picture in pictures:
                    (stage / picture.file_name).write_bytes(b"x")
                store.commit(index, stage, pictures)
    return folder


@contextmanager
def sampling(process: psutil.Process) -> Iterator[list[tuple[float, int]]]:
    """The time and the resident bytes of a process with its children, five times a second."""
    samples, done = [], threading.Event()

    def sample() -> None:
        while not done.wait(0.2):
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                samples.append((time.time(), sum(member.memory_info().rss for member in family)))

    thread = threading.Thread(target=sample)
    thread.start()
    try:
        yield samples
    finally:
        done.set()
        thread.join()


if __name__ == "__main__":
    main()
