"""Seconds to sharpen a panorama's planes: the fast mode beside the published loop, with the same SAM.

    python benchmarks/sam.py --seed 1 [--sam NAME] [--dataset PANORAMAS]

The loop can take an hour on a CPU. So only its first `--rounds` on the first panorama are timed, and unless
they cover it, `ratio` is a lower bound. The target is coarsened truth; sam_table.py has the full scores.
"""

import argparse
import itertools
import json
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
from plane_cases import LENS, Case, cases, render

from panosite.core.dataset import read_dataset
from panosite.inference.sam.loading import load_sam
from panosite.inference.sam.published import ENOUGH, published_rounds
from panosite.inference.sam.segments import Segments
from panosite.inference.sam.sharpen import apply_segments, find_segments
from panosite.stats.plane_scores import mean_object_iou


def finish(title: str, case: Case, segments: Segments, started: float) -> tuple[float, float]:
    """Label the pieces. Returns the seconds since `started`, and the IoU over both kinds of plane."""
    voted = apply_segments(segments, case.pixels, case.targets["coarsened"])
    seconds, iou = time.perf_counter() - started, mean_object_iou(zip(voted, case.truth, strict=True))
    print(f"{case.name} {title}: {seconds:.1f} s, covers {segments.coverage:.3f}, IoU {iou:.3f}", flush=True)
    return seconds, iou


def peak_gigabytes() -> float:
    if sys.platform == "win32":
        return psutil.Process().memory_info().peak_wset / 1e9
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--sam", help="a name on the hub, a folder or a .pth file")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--dataset", type=Path, help="panoramas with true planes, instead of rendering some")
    parser.add_argument("--panoramas", type=int, default=4, help="for the fast mode")
    parser.add_argument("--rounds", type=int, default=6, help="of the loop")
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        ready = arguments.dataset
        dataset = read_dataset(ready) if ready else render(Path(scratch), arguments.seed, arguments.panoramas)
        chosen = list(cases(dataset, arguments.panoramas, arguments.seed, None))
    sam = load_sam(arguments.sam, arguments.device)
    for side in (512, 1024):  # The first call at a size pays for choosing kernels.
        sam.at_points(sam.encode(chosen[0].pixels, side), np.full((4, 2), 0.5))

    fast, coverage = [], []
    for case in chosen:
        started = time.perf_counter()
        segments = find_segments(sam, case.pixels, LENS)
        fast.append(finish("fast", case, segments, started))
        coverage.append(segments.coverage)
    peak = peak_gigabytes()

    started = time.perf_counter()
    rounds = list(itertools.islice(published_rounds(sam, chosen[0].pixels), arguments.rounds))
    loop_seconds, loop_iou = finish(f"loop, {len(rounds)} rounds", chosen[0], rounds[-1], started)
    seconds, iou = fast[0]
    result = {
        "device": sam.device.type,
        "panoramas": len(chosen),
        "mean_seconds": round(float(np.mean(fast, axis=0)[0]), 2),
        "least_coverage": round(min(coverage), 4),
        "peak_gigabytes": round(peak, 2),
        "baseline_rounds": len(rounds),
        "baseline_coverage": round(rounds[-1].coverage, 4),
        "seconds": round(seconds, 2),
        "baseline_seconds": round(loop_seconds, 2),
        "iou": round(iou, 4),
        "baseline_iou": round(loop_iou, 4),
        "ratio_is_lower_bound": len(rounds) == arguments.rounds and rounds[-1].coverage <= ENOUGH,
        "ratio": round(loop_seconds / seconds, 1),
    }
    print(json.dumps(result))


if __name__ == "__main__":
    main()
