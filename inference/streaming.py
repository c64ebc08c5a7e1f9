"""Footage in, and each frame's objects out as soon as they are found."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from ..core.dataset import Instance
from ..core.footage import Footage, Frame, Note, open_footage, print_note
from .backends.choose import fastest_detector
from .detectors.card import read_card
from .options import Layout, Options
from .segmenter import Segmenter
from .views import LAYOUTS
from .walks import Walks

Adjust = Callable[[Frame, tuple[Instance, ...]], Iterable[Instance]]
"""A step between stitching and tracking that may change, drop or add a frame's instances."""

Item = TypeVar("Item")


@dataclass(frozen=True)
class Result:
    frame: Frame
    instances: tuple[Instance, ...]


def stream(
    source: Path | str, *, adjust: Adjust | None = None, note: Note = print_note, **keywords: Any
) -> Iterator[Result]:
    """Yield the objects in each frame of a video, an image, a folder or a dataset, writing nothing.

    The keywords are the fields of `Options`. Track ids are those known at the time: `segment`, which has
    seen the whole walk, also joins tracks and places them.
    """
    options = Options(**keywords)
    footage = open_source(source, options, note)
    segmenter = load_segmenter(footage, options, note)
    walks = Walks(footage, options, segmenter.threshold)
    results = segment_frames(footage.frames(skip_unreadable=True), segmenter, with_refining(options, adjust))
    return (Result(result.frame, walks.follow(result.frame, result.instances)) for result in results)


def open_source(source: Path | str, options: Options, note: Note) -> Footage:
    footage = open_footage(source, options.fps, options.projection, note)
    return footage.as_walk() if options.walk else footage


def choose_layout(footage: Footage, options: Options) -> Layout:
    """A walk sees each object in many frames, but a photograph has one chance and can afford more views."""
    if options.layout:
        return options.layout
    if options.stitch == "published":
        return "cube"
    return "fast" if footage.walks else "thorough"


def threshold_of(options: Options) -> float:
    """Reads the model's card either way, so that a broken model folder is refused before any work."""
    card = read_card(options.model)
    return card.threshold if options.threshold is None else options.threshold


def load_segmenter(footage: Footage, options: Options, note: Note, lowest: float | None = None) -> Segmenter:
    """It finds what scores `lowest` or more, for a caller that needs detections under the threshold too."""
    layout = choose_layout(footage, options)
    views = footage.count and footage.count * len(LAYOUTS[layout])
    detector = fastest_detector(options.model, options.backend, options.device, views, note)
    return Segmenter(detector, layout, threshold_of(options) if lowest is None else lowest, options.stitch)


def with_refining(options: Options, adjust: Adjust | None = None) -> Adjust | None:
    """The steps that follow stitching: SAM, if the options ask for it, and then `adjust`."""
    if not options.refine:
        return adjust
    from .sam.loading import load_sam
    from .sam.refine import refine

    sam = load_sam(options.sam, options.device)

    def steps(frame: Frame, instances: tuple[Instance, ...]) -> Iterable[Instance]:
        refined = refine(sam, frame.pixels, frame.lens, instances)
        return adjust(frame, refined) if adjust else refined

    return steps


def segment_frames(
    frames: Iterable[Frame], segmenter: Segmenter, adjust: Adjust | None = None
) -> Iterator[Result]:
    """Decoding, the model and stitching each work on a frame of their own, so the model never waits."""
    cuts = _ahead((frame, segmenter.cut(frame.pixels, frame.lens)) for frame in frames)
    for frame, roll, detections in _ahead((frame, c.roll, segmenter.detect(c.views)) for frame, c in cuts):
        instances = segmenter.join(detections, frame.lens, roll)
        yield Result(frame, tuple(adjust(frame, instances)) if adjust else instances)


def _ahead(items: Iterator[Item]) -> Iterator[Item]:
    """The same items, with the next one made in a thread while the caller uses this one."""
    with ThreadPoolExecutor(1) as thread:
        coming = thread.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = thread.submit(next, items, None)
            yield item
