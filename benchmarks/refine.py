"""Mask mAP with and without `segment --refine`, from the same detections.

    python benchmarks/refine.py --seed 1 [--model DIR] [--sam NAME] [--dataset PANORAMAS]

`ratio` is under 1: refining is paid for in time.
"""

import argparse
import json
import tempfile
import time
from pathlib import Path

from plane_cases import render

from panosite.core.dataset import read_dataset
from panosite.core.footage import open_footage, print_note
from panosite.inference.options import Options
from panosite.inference.sam.loading import load_sam
from panosite.inference.sam.refine import refine
from panosite.inference.streaming import load_segmenter
from panosite.stats.scores import Scorer


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--model", type=Path, help="a model folder (default: the starter)")
    parser.add_argument("--sam", help="a name on the hub, a folder or a .pth file")
    parser.add_argument("--device", help="default: a GPU if there is one")
    parser.add_argument("--dataset", type=Path, help="labelled pictures to use instead of rendering some")
    parser.add_argument("--panoramas", type=int, default=24)
    parser.add_argument("--threshold", type=float, help="default: the model's own")
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        ready = arguments.dataset
        dataset = read_dataset(ready) if ready else render(Path(scratch), arguments.seed, arguments.panoramas)
        footage = open_footage(dataset.folder)
        options = Options(arguments.model, threshold=arguments.threshold, device=arguments.device)
        segmenter, sam = (
            load_segmenter(footage, options, print_note),
            load_sam(arguments.sam, arguments.device),
        )
        plain, refined = Scorer(dataset.classes), Scorer(dataset.classes)
        detecting = refining = 0.0
        stills = footage.stills[: arguments.panoramas]
        for index, still in enumerate(stills):
            frame, truth = footage.read_still(index), still.record
            assert truth
            started = time.perf_counter()
            found = segmenter.instances(frame.pixels, frame.lens)
            detected = time.perf_counter()
            sharper = refine(sam, frame.pixels, frame.lens, found)
            detecting, refining = detecting + detected - started, refining + time.perf_counter() - detected
            plain.add(frame.picture(found), truth)
            refined.add(frame.picture(sharper), truth)
            before, after = plain.result(0), refined.result(0)
            print(
                f"After {index + 1:3d}: mAP50 {before.map50:.4f} -> {after.map50:.4f}, "
                f"mAP50-95 {before.map:.4f} -> {after.map:.4f}",
                flush=True,
            )

    before, after = plain.result(0), refined.result(0)
    for name, score in before.per_class.items():
        print(
            f"{name:16} {score.instances:4d} true, AP50-95 {score.ap:.3f} -> {after.per_class[name].ap:.3f}"
        )
    result = {
        "panoramas": len(stills),
        "seconds": round(detecting + refining, 1),
        "baseline_seconds": round(detecting, 1),
        "map50": round(after.map50, 4),
        "baseline_map50": round(before.map50, 4),
        "map": round(after.map, 4),
        "baseline_map": round(before.map, 4),
        "ratio": round(detecting / (detecting + refining), 2),
    }
    print(json.dumps(result))


if __name__ == "__main__":
    main()
