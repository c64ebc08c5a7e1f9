"""Seconds for a training view of a 2880×1440 panorama: ours, and py360convert on the image and each mask.

    python benchmarks/loader.py --seed 1

Both run on one core, read each JPEG once, and cut it into 90° views at a fresh yaw. py360convert is timed
in both of its ways, a whole cube at once and one view at a time, and the quicker is the baseline. It only
cuts, so `ratio` is for our loader cutting and making batches; `ratio_augmenting` adds all our augmentation to
our side alone. Quality is the mean IoU of the masks with those of one exact ray for each pixel. py360convert
puts its outer pixels' centres on the view's border, which costs it a little there.
"""

import argparse
import json
import math
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import cv2
import numpy as np
import py360convert
from pycocotools import mask as coco_mask

from panosite.batch.generate import generate
from panosite.core.images import read_image
from panosite.core.sphere import Lens, rotation
from panosite.procgen.job import Job
from panosite.procgen.settings.files import override
from panosite.procgen.settings.schema import Settings
from panosite.training.corpus import VIEWS_PER_PANORAMA, Corpus, Example, read_corpus
from panosite.training.loader import Batches
from panosite.training.options import Options
from panosite.training.samples import Sheet

BATCH = 8
Views = Iterator[tuple[np.ndarray, list[np.ndarray]]]


def decode(example: Example) -> tuple[np.ndarray, list[np.ndarray]]:
    masks = [np.ascontiguousarray(coco_mask.decode(i.mask.coco())) for i in example.picture.instances]
    return read_image(example.path), masks


def whole_cubes(example: Example, size: int, chance: np.random.Generator) -> Views:
    image, masks = decode(example)
    turn = chance.integers(image.shape[1])
    faces = py360convert.e2c(np.roll(image, turn, 1), size, cube_format="list")
    cut = [py360convert.e2c(np.roll(mask, turn, 1), size, "nearest", "list") for mask in masks]
    for side, face in enumerate(faces):
        yield face, [sides[side] for sides in cut]


def single_views(example: Example, size: int, chance: np.random.Generator) -> Views:
    image, masks = decode(example)
    for yaw in chance.uniform(-180, 180, VIEWS_PER_PANORAMA):
        view = py360convert.e2p(image, 90, yaw, 0, (size, size))
        yield view, [py360convert.e2p(mask, 90, yaw, 0, (size, size), mode="nearest") for mask in masks]


def their_seconds(way: Callable[..., Views], corpus: Corpus, size: int, rounds: int, seed: int) -> float:
    """For each view."""
    chance, started = np.random.default_rng(seed), time.process_time()
    views = sum(1 for example in corpus.synthetic * rounds for _ in way(example, size, chance))
    return (time.process_time() - started) / views


def our_seconds(corpus: Corpus, size: int, rounds: int, seed: int, augment: bool) -> float:
    """For each view, in the steady state in which one panorama is read for each that is used up."""
    batches = iter(
        Batches(corpus, Options(batch_size=BATCH, layout="cube", augment=augment), size, size // 4, (seed,))
    )
    for _ in range(2 * VIEWS_PER_PANORAMA):
        next(batches)
    started = time.process_time()
    views = sum(len(next(batches).views) for _ in range(rounds * corpus.views_per_epoch // BATCH))
    return (time.process_time() - started) / views


def qualities(corpus: Corpus, size: int, seed: int) -> tuple[float, float]:
    chance, lens, ious = np.random.default_rng(seed), Lens.face(size), []
    for example in corpus.synthetic:
        sheet, yaw = Sheet.read(example, corpus.classes, size), chance.uniform(-180, 180)
        turn, masks = rotation(math.radians(yaw)), decode(example)[1]
        x, y = Lens.panorama(example.picture.height).project(lens.rays() @ turn.T)
        sample = sheet.glance(lens, turn)
        for mask, instance in zip(masks, example.picture.instances, strict=True):
            exact = mask[y.astype(int), x.astype(int) % mask.shape[1]]
            if exact.sum() >= 100:
                ours = sample.masks[sample.labels == corpus.classes.index(instance.class_name)]
                theirs = py360convert.e2p(mask, 90, yaw, 0, (size, size), mode="nearest")
                ious.append([max((iou(own, exact) for own in ours), default=0), iou(theirs, exact)])
    ours, theirs = np.mean(ious, axis=0).tolist()
    return ours, theirs


def iou(first: np.ndarray, second: np.ndarray) -> float:
    return np.count_nonzero(first & second) / np.count_nonzero(first | second)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--scenes", type=int, default=8)
    parser.add_argument("--size", type=int, default=1440, help="height of the panoramas")
    parser.add_argument("--view-size", type=int, default=448)
    parser.add_argument("--rounds", type=int, default=6, help="passes over the panoramas")
    parser.add_argument("--dataset", type=Path, help="ready panoramas, to use in place of rendered ones")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if not arguments.dataset:
            settings = override(Settings(), ["cameras.count=1"])
            generate(
                scratch,
                Job(settings, arguments.seed, view="panorama", size=arguments.size, quality="draft"),
                arguments.scenes,
            )
        corpus = read_corpus([], [arguments.dataset or scratch], 0, arguments.seed)
        cv2.setNumThreads(1)
        job = corpus, arguments.view_size, arguments.rounds, arguments.seed
        ways = {way.__name__: their_seconds(way, *job) for way in (whole_cubes, single_views)}
        ours, augmenting = (our_seconds(*job, augment) for augment in (False, True))
        baseline = min(ways.values())
        our_iou, their_iou = qualities(corpus, arguments.view_size, arguments.seed)
    summary = {
        "objects_per_panorama": corpus.counts().total() / len(corpus.synthetic),
        "ours_seconds": ours,
        "baseline_seconds": baseline,
        "baseline_ways": ways,
        "ours_iou": our_iou,
        "baseline_iou": their_iou,
        "ratio_augmenting": baseline / augmenting,
        "ratio": baseline / ours,
    }
    print(json.dumps(summary))


if __name__ == "__main__":
    main()
