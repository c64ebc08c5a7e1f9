"""What stitching costs or gains: the published method beside ours, in mask mAP50 on rendered panoramas.

    python benchmarks/stitching.py --seed 1 [--model DIR] [--dataset PANORAMAS]

With a ready dataset it needs neither Blender nor a video library, and uses a GPU if there is one.
"""

import argparse
import hashlib
import io
import json
import math
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from tqdm import tqdm

from panosite.core.dataset import Dataset, Instance, Picture, read_dataset
from panosite.core.images import read_image
from panosite.core.masks import Mask
from panosite.core.sphere import Lens
from panosite.inference.backends.choose import fastest_detector
from panosite.inference.detector import Detections, Detector
from panosite.inference.options import Layout, Stitch
from panosite.inference.rolling import rolled
from panosite.inference.segmenter import Segmenter
from panosite.inference.views import Glance, View
from panosite.stats.scores import Scorer, score_pictures

LOWEST = 0.05
SLIVER = 4 * math.radians(1) ** 2  # The generator labels nothing smaller in a face.

# Weak detections make the published stitch merge more, so it is given the best of several thresholds.
METHODS: dict[str, tuple[Layout, Stitch, tuple[float, ...]]] = {
    "published": ("cube", "published", (LOWEST, 0.15, 0.3, 0.45)),
    "ours, cube": ("cube", "overlap", (LOWEST,)),
    "ours, fast": ("fast", "overlap", (LOWEST,)),
    "ours, thorough": ("thorough", "overlap", (LOWEST,)),
    "whole panorama": ("panorama", "overlap", (LOWEST,)),
}
ROLLED = ("published", "ours, fast", "ours, thorough")


def render(folder: Path, seed: int, scenes: int, size: int) -> Dataset:
    from panosite.batch.generate import generate
    from panosite.procgen.job import Job

    generate(folder, Job(seed=seed, view="panorama", size=size, quality="draft"), scenes)
    return read_dataset(folder)


def turned(picture: Picture, columns: int) -> Picture:
    return replace(picture, instances=tuple(rolled(instance, columns) for instance in picture.instances))


class Remembering:
    """A detector that is run only on the views that it has not yet seen, pixel for pixel."""

    def __init__(self, detector: Detector) -> None:
        self._detector, self.classes, self.size = detector, detector.classes, detector.size
        self._seen: dict[bytes, Detections] = {}

    def detect(self, views: np.ndarray, threshold: float) -> list[Detections]:
        keys = [hashlib.sha256(view.tobytes()).digest() for view in views]
        if new := [k for k, key in enumerate(keys) if key not in self._seen]:
            self._seen |= zip([keys[k] for k in new], self._detector.detect(views[new], LOWEST), strict=True)
        return [self._seen[key].at_least(threshold) for key in keys]


def truth_in_views(
    picture: Picture, lens: Lens, views: Sequence[View], classes: Sequence[str], size: int
) -> list[Detections]:
    """The true masks as each view's detections, all equally sure."""
    bitmaps = [
        np.ascontiguousarray(instance.mask.bitmap()).view(np.uint8) * 255 for instance in picture.instances
    ]
    scores = np.eye(len(classes), dtype=np.float32)[[classes.index(i.class_name) for i in picture.instances]]
    found = []
    for view in views:
        covered = np.array([view.cut(bitmap, lens, size) for bitmap in bitmaps], np.uint8).reshape(
            -1, size, size
        )
        seen = covered.max(axis=(1, 2), initial=0) > 127
        found.append(Detections(scores[seen], (covered[seen] - np.float32(127.5)) / 25))
    return found


def as_picture(
    detections: Detections, classes: Sequence[str], size: int, fewest_pixels: float = 1
) -> Picture:
    masks = (Mask.of(cv2.resize(logits, (size, size)) > 0) for logits in detections.mask_logits)
    instances = (
        Instance(classes[scores.argmax()], mask, score=float(scores.max()))
        for scores, mask in zip(detections.class_scores, masks, strict=True)
        if mask.area >= fewest_pixels
    )
    return Picture("view", size, size, "perspective", tuple(instances))


def trials(
    picture: Picture, pixels: np.ndarray, segmenter: Segmenter, thresholds: Sequence[float]
) -> Iterator[tuple[float | str, Picture, Picture]]:
    """The prediction and the truth at each threshold, with true masks as detections, and in each view."""
    lens = Lens("equirectangular", picture.width, picture.height)
    classes, size = segmenter.detector.classes, segmenter.detector.size
    cut, views = segmenter.cut(pixels, lens), segmenter.views(lens)
    found = segmenter.detect(cut.views)
    for threshold in thresholds:
        instances = replace(segmenter, threshold=threshold).join(found, lens, cut.roll)
        yield threshold, replace(picture, instances=instances), picture
    if segmenter.layout == "panorama":
        return
    truths = truth_in_views(turned(picture, cut.roll), lens, views, classes, size)
    yield "truth", replace(picture, instances=segmenter.join(truths, lens, cut.roll)), picture
    for view, detections, truth in zip(views, found, truths, strict=True):
        assert isinstance(view, Glance)
        in_view = as_picture(truth, classes, size, SLIVER * view.lens(size).focal ** 2)
        yield "views", as_picture(detections, classes, size), in_view


def at_yaw(
    picture: Picture, pixels: np.ndarray, segmenter: Segmenter, yaw: float, jpeg: int | None
) -> tuple[Picture, Picture]:
    """The prediction and the truth for a panorama that is rolled, and perhaps compressed again."""
    columns = round(yaw / 360 * picture.width)
    true, image = turned(picture, columns), np.roll(pixels, columns, axis=1)
    if jpeg:
        Image.fromarray(image).save(saved := io.BytesIO(), "JPEG", quality=jpeg)
        image = np.asarray(Image.open(saved))
    lens = Lens("equirectangular", picture.width, picture.height)
    return replace(true, instances=segmenter.instances(image, lens)), true


def row_of(
    name: str, dataset: Dataset, detector: Detector, yaws: Sequence[float], jpeg: int | None
) -> dict[str, float | None]:
    layout, stitch, thresholds = METHODS[name]
    segmenter = Segmenter(Remembering(detector), layout, LOWEST, stitch)
    scorers: dict[float | str, Scorer] = defaultdict(Scorer)
    for picture in tqdm(dataset.pictures, name, unit="panorama", disable=None):
        for key, predicted, true in trials(picture, read_image(dataset.path(picture)), segmenter, thresholds):
            scorers[key].add(predicted, true)
    scores = {key: scorer.result(resamples=0).map50 for key, scorer in scorers.items()}
    best = max(thresholds, key=scores.__getitem__)
    segmenter, by_yaw = replace(segmenter, threshold=best), [scores[best]]
    for yaw in yaws if name in ROLLED else ():
        pairs = (at_yaw(p, read_image(dataset.path(p)), segmenter, yaw, jpeg) for p in dataset.pictures)
        by_yaw.append(score_pictures(pairs, resamples=0).map50)
    row = {
        "truth_as_detections": scores.get("truth"),
        "model_on_views": scores.get("views"),
        "model_on_panorama": by_yaw[0],
        "spread_over_yaws": max(by_yaw) - min(by_yaw) if len(by_yaw) > 1 else None,
        "threshold": best,
    }
    return {column: value and round(value, 3) for column, value in row.items()}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--model", type=Path, help="default: the starter")
    parser.add_argument("--dataset", type=Path, help="labelled panoramas to use instead of rendering some")
    parser.add_argument("--most", type=int, help="use only this many of the panoramas")
    parser.add_argument("--scenes", type=int, default=20, help="scenes to render, each with three panoramas")
    parser.add_argument("--size", type=int, default=720, help="height of the rendered panoramas")
    parser.add_argument(
        "--rolls", type=int, default=2, help="random yaws by which each panorama is also rolled"
    )
    parser.add_argument(
        "--jpeg", type=int, metavar="QUALITY", help="save each rolled panorama again, as a JPEG"
    )
    arguments = parser.parse_args()

    started = time.perf_counter()
    yaws = np.random.default_rng(arguments.seed).uniform(1, 359, arguments.rolls).round().tolist()
    detector = fastest_detector(arguments.model)
    with tempfile.TemporaryDirectory() as scratch:
        if arguments.dataset:
            dataset = read_dataset(arguments.dataset)
        else:
            dataset = render(Path(scratch), arguments.seed, arguments.scenes, arguments.size)
        dataset = replace(dataset, pictures=dataset.pictures[: arguments.most])
        rows = {name: row_of(name, dataset, detector, yaws, arguments.jpeg) for name in METHODS}

    columns = list(rows["published"])
    print("| Mask mAP50 | " + " | ".join(column.replace("_", " ") for column in columns) + " |")
    print("|---" * (len(columns) + 1) + "|")
    for name, row in rows.items():
        print(
            f"| {name} | "
            + " | ".join("" if value is None else f"{value:.3f}" for value in row.values())
            + " |"
        )
    pictures = dataset.pictures
    sizes = {"panoramas": len(pictures), "objects": sum(len(picture.instances) for picture in pictures)}
    print(json.dumps({**sizes, "yaws": yaws, "seconds": round(time.perf_counter() - started), **rows}))


if __name__ == "__main__":
    main()
