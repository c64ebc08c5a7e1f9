"""Frames a second from a 2880×1440 video to annotations, beside the plain pipeline with the same weights.

    python benchmarks/segment.py --seed 1 [--model DIR] [--dataset PANORAMAS]

The plain pipeline is py360convert's cube, rfdetr's `predict` on each face, full-size masks painted back
and the published stitch. Both sides are timed once they have seen a frame, so loading is left out of
`ratio`. `command_seconds` is a whole `segment` run but for overlays: loading, tracking and the report too.
"""

import argparse
import json
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import py360convert
from stitching import render

from panosite.core.dataset import Picture, read_dataset, write_dataset
from panosite.core.footage import Frame, open_footage
from panosite.core.images import read_image
from panosite.core.video import write_video
from panosite.inference.detectors import load_detector
from panosite.inference.options import Options
from panosite.inference.segment import segment
from panosite.inference.stitching.published import Fragment, merge_touching
from panosite.inference.streaming import load_segmenter, segment_frames
from panosite.inference.walks import Walks
from panosite.stats.scores import score_pictures

WIDTH, HEIGHT = 2880, 1440

Pipeline = Callable[[Iterable[Frame]], Iterator[Picture]]


def plain_pipeline(model: Path | None, threshold: float) -> Pipeline:
    detector = load_detector(model)
    rfdetr: Any = detector.network.as_rfdetr()
    side = WIDTH // 4
    empty = np.zeros((side, side), np.uint8)

    def fragments(pixels: np.ndarray) -> Iterator[Fragment]:
        for face, image in enumerate(py360convert.e2c(pixels, side, cube_format="list")):
            found = rfdetr.predict(np.ascontiguousarray(image), threshold=threshold)
            for k in np.flatnonzero(found.class_id < len(detector.classes)):
                mask = found.mask[k].astype(np.uint8)
                faces = [mask if place == face else empty for place in range(6)]
                painted = py360convert.c2e(faces, HEIGHT, WIDTH, mode="nearest", cube_format="list")
                if painted.any():
                    name = detector.classes[found.class_id[k]]
                    yield Fragment.of(face, name, float(found.confidence[k]), mask, painted, wrap=True)

    return lambda frames: (frame.picture(merge_touching(list(fragments(frame.pixels)))) for frame in frames)


def timed(
    pipeline: Pipeline, video: Path, out: Path, truth: list[Picture], classes: tuple[str, ...]
) -> tuple[float, float]:
    """Seconds from the file to its annotations, and their mask mAP50."""
    list(pipeline([next(open_footage(video).frames())]))
    out.mkdir()
    started = time.perf_counter()
    write_dataset(out, classes, pipeline(open_footage(video).frames()), "benchmark")
    seconds = time.perf_counter() - started
    return seconds, score_pictures(zip(read_dataset(out).pictures, truth, strict=True), resamples=0).map50


def at_full_size(picture: Picture) -> Picture:
    instances = tuple(replace(i, mask=i.mask.resized(HEIGHT, WIDTH)) for i in picture.instances)
    return replace(picture, width=WIDTH, height=HEIGHT, instances=instances)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--model", type=Path, help="an RF-DETR model folder (default: the starter)")
    parser.add_argument("--dataset", type=Path, help="labelled panoramas to use instead of rendering some")
    parser.add_argument("--frames", type=int, default=30)
    parser.add_argument("--size", type=int, default=720, help="height at which frames are rendered")
    parser.add_argument("--threshold", type=float, default=0.3, help="for both sides")
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as name:
        scratch, video = Path(name), Path(name, "frames.mp4")
        if arguments.dataset:
            dataset = read_dataset(arguments.dataset)
        else:
            dataset = render(scratch / "truth", arguments.seed, -(-arguments.frames // 3), arguments.size)
        pictures = dataset.pictures[: arguments.frames]
        images = (read_image(dataset.path(picture)) for picture in pictures)
        write_video(
            video,
            (cv2.resize(image, (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC) for image in images),
            1,
            crf=16,
        )
        truth = [at_full_size(picture) for picture in pictures]

        options = Options(arguments.model, threshold=arguments.threshold)
        footage = open_footage(video)
        # As `segment` does for the tracker's sake, weaker objects are stitched too. They are not scored.
        segmenter = load_segmenter(
            footage, options, print, Walks(footage, options, arguments.threshold).faintest
        )
        classes = segmenter.detector.classes

        def ours(frames: Iterable[Frame]) -> Iterator[Picture]:
            for result in segment_frames(frames, segmenter):
                yield result.frame.picture(
                    i for i in result.instances if (i.score or 0) >= arguments.threshold
                )

        seconds, quality = timed(ours, video, scratch / "ours", truth, classes)
        started = time.perf_counter()
        segment(video, scratch / "command", overlays=False, model=options.model, threshold=options.threshold)
        command_seconds = time.perf_counter() - started
        plain = plain_pipeline(arguments.model, arguments.threshold)
        plain_seconds, plain_quality = timed(plain, video, scratch / "plain", truth, classes)

    result = {
        "frames": len(truth),
        "backend": getattr(segmenter.detector, "backend", None),
        "command_seconds": round(command_seconds, 2),
        "seconds": round(seconds, 2),
        "baseline_seconds": round(plain_seconds, 2),
        "map50": round(quality, 3),
        "baseline_map50": round(plain_quality, 3),
        "ratio": round(plain_seconds / seconds, 2),
    }
    print(json.dumps(result))


if __name__ == "__main__":
    main()
