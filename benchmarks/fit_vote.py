"""Fit the weights of the fast mode's vote, and print them as inference/sam/guarded.py holds them.

    python benchmarks/fit_vote.py --seed 1 [--dataset PANORAMAS]

Use other panoramas than those that sam_table.py scores.
"""

import argparse
import json
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

import cv2
import numpy as np
from plane_cases import LENS, Case, cases, coarsened, render
from scipy.optimize import linear_sum_assignment
from scipy.special import expit

from panosite.core.dataset import read_dataset
from panosite.inference.planes.predictor import load_predictor
from panosite.inference.resizing import resized_labels
from panosite.inference.sam.guarded import WEIGHTS, Poll, kind_of_change
from panosite.inference.sam.loading import load_sam
from panosite.inference.sam.segments import Segments, renumbered, shared_pixels
from panosite.inference.sam.sharpen import find_segments

_ASKED, _KEPT = 10_000, 2_000  # pixels of one map
_SMALLEST = 300  # pixels; a smaller plane counts as this large, or a few specks would decide the fit


def maps_of(case: Case) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Targets and their truth. One target is good already, so that the vote learns when to keep still."""
    good = [
        cv2.medianBlur(resized_labels(resized_labels(np.uint8(true), (128, 256)), true.shape), 11)
        for true in case.truth
    ]
    for targets in (*case.targets.values(), good):
        yield from zip(map(renumbered, targets), case.truth, strict=True)
    # A map of other things than planes has borders between two labels that are not corners.
    together = np.maximum(*case.truth)
    yield renumbered(coarsened([together], np.random.default_rng(0))[0]), together


def worth_of_pixels(target: np.ndarray, true: np.ndarray) -> np.ndarray:
    """What one more pixel with each label (rows) on each true plane (columns) adds to the planes' IoUs."""
    shared = shared_pixels(target, true).toarray()
    unions = np.maximum(_SMALLEST, shared.sum(axis=0) + shared.sum(axis=1, keepdims=True) - shared)
    ious, worth = shared / unions, np.zeros(shared.shape)
    for label, plane in np.transpose(linear_sum_assignment(-ious[1:, 1:])) + 1:
        if ious[label, plane]:
            worth[label] = -ious[label, plane] / unions[label, plane]
            worth[label, plane] = 1 / unions[label, plane]
    return worth


def examples(case: Case, segments: Segments, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """For each map, rows of a change's kind, whether it helps, and its evidence, drawn by their stakes."""
    for target, true in maps_of(case):
        poll, worth = Poll(segments, case.pixels, target), worth_of_pixels(target, true)
        places = np.sort(rng.permutation(poll.disputed)[:_ASKED])
        rivals, evidence = poll.ask(places)
        own, planes = target.flat[places], true.flat[places]
        gains = worth[rivals, planes] - worth[own, planes]
        if (stakes := np.abs(gains)).any():
            rows = np.column_stack([kind_of_change(own, rivals), gains > 0, *map(evidence.get, WEIGHTS)])
            yield rng.choice(rows, _KEPT, p=stakes / stakes.sum())


def fitted(maps: Iterable[np.ndarray]) -> dict[str, list[float]]:
    """A logistic regression for each kind of change, by Newton's method."""
    rows, columns = np.vstack(list(maps)), []
    for kind in range(3):
        helps, evidence = rows[rows[:, 0] == kind, 1], rows[rows[:, 0] == kind, 2:]
        weights = np.zeros(len(WEIGHTS))
        for _ in range(8):
            chance = expit(evidence @ weights)
            curvature = (evidence.T * chance * (1 - chance)) @ evidence + np.eye(len(weights))
            weights += np.linalg.solve(curvature, evidence.T @ (helps - chance) - weights)
        columns.append(weights)
    return dict(zip(WEIGHTS, np.transpose(columns).round(2).tolist(), strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--dataset", type=Path, help="panoramas with true planes, instead of rendering some")
    parser.add_argument("--panoramas", type=int, default=40)
    arguments = parser.parse_args()
    sam, rng, maps = load_sam(), np.random.default_rng(arguments.seed), []

    with tempfile.TemporaryDirectory() as scratch:
        ready = arguments.dataset
        dataset = read_dataset(ready) if ready else render(Path(scratch), arguments.seed, arguments.panoramas)
        for case in cases(dataset, arguments.panoramas, arguments.seed, load_predictor()):
            maps += examples(case, find_segments(sam, case.pixels, LENS), rng)
    print(json.dumps(fitted(maps)))


if __name__ == "__main__":
    main()
