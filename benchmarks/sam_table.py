"""The published table: planes' per-object IoU alone, after a stock SAM round, the loop and the fast mode.

    python benchmarks/sam_table.py --seed 1 [--dataset PANORAMAS] [--keep FOLDER] [--loops PLACE...]

The loop can take an hour a panorama on a CPU. So its first round runs on every panorama, and it goes on, for
up to `--rounds`, only on those that `--loops` names. They get a second table.
"""

import argparse
import itertools
import json
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from plane_cases import LENS, Case, cases, render

from panosite.core.dataset import read_dataset
from panosite.core.files import atomic
from panosite.inference.planes.predictor import load_predictor
from panosite.inference.sam.loading import load_sam
from panosite.inference.sam.model import Sam
from panosite.inference.sam.published import ENOUGH, MOST_ROUNDS, PUBLISHED, STOCK, Schedule, published_rounds
from panosite.inference.sam.segments import Segments
from panosite.inference.sam.sharpen import apply_segments, find_segments
from panosite.stats.plane_scores import object_iou

ALONE, FAST, LOOP = "Target alone", "Fast mode", "Published loop"
Scores = dict[str, float]


def kept_rounds(sam: Sam, case: Case, schedule: Schedule, most: int, stem: Path) -> list[Segments]:
    """The pieces after each of at most `most` rounds. They are saved, and a later run goes on from them."""
    files = [Path(f"{stem}{number}.npz") for number in range(1, most + 1)]
    done = [np.load(file)["ids"] for file in itertools.takewhile(Path.exists, files)]
    rounds = []
    for file, segments in zip(files, published_rounds(sam, case.pixels, schedule, done), strict=False):
        rounds.append(segments)
        if len(rounds) > len(done):
            with atomic(file) as scratch:
                np.savez_compressed(scratch, ids=segments.ids)
    return rounds


def scores(case: Case, segments: Segments | None) -> Scores:
    """NaN stands for a kind of plane that the panorama lacks."""
    found = {"covered": segments.coverage if segments else np.nan}
    for name, maps in case.targets.items():
        voted = apply_segments(segments, case.pixels, maps) if segments else maps
        for kind, labels, true in zip(("horizontal", "vertical"), voted, case.truth, strict=True):
            found[f"{name} {kind}"] = np.nan if (iou := object_iou(labels, true)) is None else iou
    return found


def table(panoramas: Sequence[dict[str, Scores]]) -> dict[str, Scores]:
    """Print and return the means of the rows that all of the panoramas have."""
    means = {}
    columns = list(panoramas[0][ALONE])
    print(f"\n| {len(panoramas)} panoramas | {' | '.join(columns)} |\n{'|---' * (len(columns) + 1)}|")
    for row in (row for row in panoramas[0] if all(row in rows for rows in panoramas)):
        values = np.ma.masked_invalid([list(rows[row].values()) for rows in panoramas]).mean(axis=0)
        means[row] = {k: round(v, 4) for k, v in zip(columns, values.tolist(), strict=True) if v is not None}
        print(f"| {row} | {' | '.join(f'{means[row][k]:.3f}' if k in means[row] else '' for k in columns)} |")
    return means


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--sam", help="of the fast mode: a name on the hub, a folder or a .pth file")
    parser.add_argument("--loop-sam", default="facebook/sam-vit-base", help="of the stock round and the loop")
    parser.add_argument("--device", help="default: a GPU if there is one")
    parser.add_argument("--dataset", type=Path, help="panoramas with true planes, instead of rendering some")
    parser.add_argument("--panoramas", type=int, default=12)
    parser.add_argument("--loops", type=int, nargs="*", default=[], metavar="PLACE", help="counted from 0")
    parser.add_argument("--rounds", type=int, default=MOST_ROUNDS)
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="for the pieces of one --loop-sam")
    arguments = parser.parse_args()
    sam, loop_sam = (load_sam(name, arguments.device) for name in (arguments.sam, arguments.loop_sam))
    predictor, panoramas, loop_rounds = load_predictor(device=arguments.device), [], {}

    with tempfile.TemporaryDirectory() as scratch:
        ready, keep = arguments.dataset, arguments.keep or Path(scratch)
        dataset = read_dataset(ready) if ready else render(Path(scratch), arguments.seed, arguments.panoramas)
        keep.mkdir(parents=True, exist_ok=True)
        for place, case in enumerate(cases(dataset, arguments.panoramas, arguments.seed, predictor)):
            stock, loop = (keep / f"{case.name}.{kind}" for kind in ("stock", "round"))
            rows = {ALONE: None, "One stock round": kept_rounds(loop_sam, case, STOCK, 1, stock)[0]}
            most = arguments.rounds if place in arguments.loops else 1
            rounds = kept_rounds(loop_sam, case, PUBLISHED, most, loop)
            if place in arguments.loops:
                rows[LOOP], loop_rounds[case.name] = rounds[-1], len(rounds)
                print(f"{case.name}: the loop took {len(rounds)} rounds, of {most} allowed")
            rows["The loop's first round"] = rounds[0]
            rows[FAST] = find_segments(sam, case.pixels, LENS)
            panoramas.append({row: scores(case, segments) for row, segments in rows.items()})
            for row, found in panoramas[-1].items():
                print(f"{case.name} {row:23}", *(f"{value:.3f}" for value in found.values()), flush=True)

    looped = [rows for rows in panoramas if LOOP in rows]
    gains = [iou - rows[ALONE][column] for rows in panoramas for column, iou in rows[FAST].items()]
    result = {
        "panoramas": len(panoramas),
        "table": table(panoramas),
        "loop_rounds": loop_rounds,
        "loops_that_covered": sum(rows[LOOP]["covered"] > ENOUGH for rows in looped),
        "table_with_loop": table(looped) if looped else None,
        "least_coverage": round(min(rows[FAST]["covered"] for rows in panoramas), 4),
        "maps_lowered": sum(gain < 0 for gain in gains),
        "least_gain": round(float(np.nanmin(gains)), 4),
    }
    print(json.dumps(result))


if __name__ == "__main__":
    main()
