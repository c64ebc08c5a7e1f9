"""Seconds to sharpen a panorama's planes: the fast mode beside the published loop, with the same SAM.

    python benchmarks/sam.py --seed 1 [--sam NAME] [--dataset PANORAMAS]
    python benchmarks/sam.py --table --minutes 30 [--keep FOLDER]

The loop takes hours on a CPU. So by default only its first `--rounds` on one panorama are timed, and unless
they cover it, `ratio` is a lower bound and `baseline_iou` is that of an unfinished loop.

`--table` gives the published table over all the panoramas, and wants a GPU. Each loop gets an even share of
the minutes that are left, and `loops_finished` counts those that ended by themselves.
"""

import argparse
import json
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np
import psutil

from panosite.core.dataset import Dataset, read_dataset
from panosite.core.images import read_image
from panosite.core.sphere import Lens
from panosite.inference.planes.predictor import PlanePredictor, load_predictor
from panosite.inference.sam.loading import load_sam
from panosite.inference.sam.model import Sam
from panosite.inference.sam.published import ENOUGH, published_rounds
from panosite.inference.sam.segments import Segments, resized_labels
from panosite.inference.sam.sharpen import apply_segments, find_segments
from panosite.stats.plane_scores import object_iou, true_plane_maps

LENS = Lens.panorama(512)
"""The publication's size."""
KINDS = "horizontal", "vertical"
ROWS = {
    "target": "Target alone",
    "stock": "One stock round",
    "published": "Published loop",
    "fast": "Fast mode",
}


@dataclass(frozen=True)
class Case:
    name: str
    pixels: np.ndarray
    truth: list[np.ndarray]  # Horizontal, then vertical
    targets: dict[str, list[np.ndarray]]


@dataclass
class Tally:
    """One row of the table, with an entry for each panorama."""

    ious: list[dict[str, float | None]] = field(default_factory=list)
    seconds: list[float] = field(default_factory=list)
    coverage: list[float] = field(default_factory=list)

    def add(self, row: str, case: Case, segments: Segments | None = None, seconds: float = 0.0) -> None:
        ious, started = {}, time.perf_counter()
        voted = {
            name: apply_segments(segments, case.pixels, maps) if segments else maps
            for name, maps in case.targets.items()
        }
        seconds += (time.perf_counter() - started) / len(voted)  # A user pays for one target's vote.
        for name, maps in voted.items():
            ious |= {f"{name} {k}": object_iou(v, t) for k, v, t in zip(KINDS, maps, case.truth, strict=True)}
        self.ious.append(ious)
        self.seconds.append(seconds)
        self.coverage.append(segments.coverage if segments else 1.0)
        scores = " ".join("-" if iou is None else f"{iou:.3f}" for iou in ious.values())
        print(f"{case.name} {row:9} {scores}  {seconds:.1f} s, covers {self.coverage[-1]:.3f}", flush=True)

    def means(self, count: int | None = None) -> dict[str, float]:
        columns = {name: [ious[name] for ious in self.ious[:count]] for name in self.ious[0]}
        return {name: mean([iou for iou in ious if iou is not None]) for name, ious in columns.items()}


def mean(values: list[float]) -> float:
    return round(sum(values) / max(1, len(values)), 4)


def render(folder: Path, seed: int, scenes: int) -> Dataset:
    from panosite.batch.generate import generate
    from panosite.procgen.job import Job
    from panosite.procgen.settings.files import override
    from panosite.procgen.settings.schema import Settings

    settings = override(Settings(), ["cameras.count=1", "labels.planes=true"])
    generate(folder, Job(settings, seed=seed, view="panorama", size=LENS.height, quality="draft"), scenes)
    return read_dataset(folder)


def coarsened(maps: list[np.ndarray], rng: np.random.Generator) -> list[np.ndarray]:
    """True maps as a weak model might give them: bent by about 1.5°, and at a sixteenth of the size."""
    size, spread = (LENS.width, LENS.height), 1.5 / 360 * LENS.width
    x, y = np.meshgrid(*(np.arange(side, dtype=np.float32) for side in size))
    across, down = cv2.split(
        cv2.resize(rng.normal(0, spread, (8, 16, 2)).astype(np.float32), size, interpolation=cv2.INTER_CUBIC)
    )
    rows, columns = (
        (y + down).round().astype(int).clip(0, LENS.height - 1),
        (x + across).round().astype(int) % LENS.width,
    )
    coarse = []
    for bent in (true[rows, columns] for true in maps):
        labels = np.unique(bent)
        shares = [
            cv2.resize(np.float32(bent == k), None, fx=1 / 16, fy=1 / 16, interpolation=cv2.INTER_AREA)
            for k in labels
        ]
        coarse.append(labels[np.argmax([cv2.resize(share, size) for share in shares], axis=0)])
    return coarse


def cases(dataset: Dataset, count: int, seed: int, predictor: PlanePredictor | None) -> Iterator[Case]:
    for place, picture in enumerate(dataset.pictures[:count]):
        pixels = cv2.resize(
            read_image(dataset.path(picture)), (LENS.width, LENS.height), interpolation=cv2.INTER_AREA
        )
        truth = [resized_labels(true, pixels.shape) for true in true_plane_maps(dataset, picture)]
        targets = {"coarsened": coarsened(truth, np.random.default_rng([seed, place]))}
        if predictor:
            predicted = predictor.predict(pixels, LENS)
            targets["predictor"] = [predicted.horizontal, predicted.vertical]
        yield Case(Path(picture.file_name).stem, pixels, truth, targets)


def run_loop(
    sam: Sam, case: Case, rounds: int | None, seconds: float, keep: Path | None
) -> tuple[Segments, float, bool]:
    """The loop's pieces, its time, and whether it ended by itself. It begins no round that would overrun."""
    started = last = time.perf_counter()
    segments, finished = Segments(np.zeros(0), 0), True
    for number, segments in enumerate(published_rounds(sam, case.pixels), 1):
        now = time.perf_counter()
        print(
            f"  round {number}: covers {segments.coverage:.3f} at {now - started:.1f} s",
            file=sys.stderr,
            flush=True,
        )
        if segments.coverage <= ENOUGH and (number == rounds or 2 * now - last - started > seconds):
            finished = False
            break
        last = now
    spent = time.perf_counter() - started
    if keep:
        keep.mkdir(parents=True, exist_ok=True)
        np.savez_compressed(keep / case.name, ids=segments.ids, seconds=spent, finished=finished)
    return segments, spent, finished


def peak_gigabytes() -> float:
    if sys.platform == "win32":
        return psutil.Process().memory_info().peak_wset / 1e9
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)


def print_table(tallies: dict[str, Tally], count: int) -> None:
    columns = list(tallies["target"].means())
    print(
        f"\n| {count} panoramas | {' | '.join(columns)} | Covered | Seconds |\n{'|---' * (len(columns) + 3)}|"
    )
    for row, title in ROWS.items():
        if len((tally := tallies[row]).ious) >= count:
            cells = [*tally.means(count).values(), mean(tally.coverage[:count]), mean(tally.seconds[:count])]
            print(f"| {title} | {' | '.join(f'{cell:.3f}' for cell in cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--sam", help="a name on the hub, a folder or a .pth file")
    parser.add_argument("--device", help="default: cpu, or with --table a GPU if there is one")
    parser.add_argument("--dataset", type=Path, help="panoramas with true planes, instead of rendering some")
    parser.add_argument("--panoramas", type=int, default=12)
    parser.add_argument("--rounds", type=int, default=3, help="of the loop, without --table")
    parser.add_argument("--table", action="store_true")
    parser.add_argument("--minutes", type=float, default=10, help="for all of the loops together")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="save the loop's pieces there")
    parser.add_argument("--predictor", type=Path, help="its weights (default: those that ship)")
    parser.add_argument("--no-predictor", action="store_true", help="take coarsened truth as the only target")
    arguments = parser.parse_args()
    predictor = None if arguments.no_predictor else load_predictor(arguments.predictor, arguments.device)

    with tempfile.TemporaryDirectory() as scratch:
        ready = arguments.dataset
        dataset = read_dataset(ready) if ready else render(Path(scratch), arguments.seed, arguments.panoramas)
        chosen = list(cases(dataset, arguments.panoramas, arguments.seed, predictor))
    sam = load_sam(arguments.sam, arguments.device or (None if arguments.table else "cpu"))
    for side in (512, 1024):  # The first call at a size pays for choosing kernels.
        sam.at_points(sam.encode(chosen[0].pixels, side), np.full((4, 2), 0.5))

    tallies: dict[str, Tally] = defaultdict(Tally)
    for case in chosen:
        tallies["target"].add("target", case)
        for mode in ("fast", "stock") if arguments.table else ("fast",):
            started = time.perf_counter()
            segments = find_segments(sam, case.pixels, LENS, mode)
            tallies[mode].add(mode, case, segments, time.perf_counter() - started)
    print_table(tallies, len(chosen))
    peak = peak_gigabytes()

    looped, finished = chosen if arguments.table else chosen[:1], 0
    deadline = time.perf_counter() + 60 * arguments.minutes
    for place, case in enumerate(looped):
        allowed = (deadline - time.perf_counter()) / (len(looped) - place)
        segments, seconds, ended = run_loop(
            sam, case, None if arguments.table else arguments.rounds, allowed, arguments.keep
        )
        tallies["published"].add("published", case, segments, seconds)
        finished += ended
    print_table(tallies, len(looped))

    fast, loop, count = tallies["fast"], tallies["published"], len(looped)
    result = {
        "device": sam.device.type,
        "panoramas": len(chosen),
        "table": {row: tally.means() for row, tally in tallies.items() if len(tally.ious) == len(chosen)},
        "least_coverage": round(min(fast.coverage), 4),
        "peak_gigabytes": round(peak, 2),
        "peak_gigabytes_with_loop": round(peak_gigabytes(), 2),
        "loops": count,
        "loops_finished": finished,
        "baseline_coverage": mean(loop.coverage),
        "seconds": mean(fast.seconds[:count]),
        "baseline_seconds": mean(loop.seconds),
        "iou": mean(list(fast.means(count).values())),
        "baseline_iou": mean(list(loop.means().values())),
        "ratio_is_lower_bound": finished < count,
        "ratio": round(sum(loop.seconds) / sum(fast.seconds[:count]), 1),
    }
    print(json.dumps(result))


if __name__ == "__main__":
    main()
