"""From footage to a folder of results: annotations, overlays, an inventory and a report."""

import itertools
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tqdm import tqdm

from ..core.dataset import Picture, write_dataset
from ..core.errors import UserError
from ..core.files import claim_folder
from ..core.footage import PROGRESS, Footage, Frame, Note, print_note
from ..core.images import copy_upright, write_image
from .backends.exported import model_digest
from .journal import Journal, open_journal
from .options import Options
from .overlays import write_overlay_images, write_overlay_video
from .report.write import write_report
from .sam.choices import DEFAULT_SAM
from .segmenter import Segmenter
from .streaming import (
    Adjust,
    Result,
    load_segmenter,
    open_source,
    segment_frames,
    threshold_of,
    with_refining,
)
from .walks import Walks


@dataclass(frozen=True)
class Summary:
    folder: Path
    frames: int
    objects: Counter[str]  # By class. An object that was tracked through many frames counts once.
    notes: tuple[str, ...]  # What the user should know, such as that the video was truncated


def segment(
    source: Path | str,
    out: Path | str,
    *,
    overlays: bool = True,
    adjust: Adjust | None = None,
    note: Note = print_note,
    **keywords: Any,
) -> Summary:
    """Find the building parts in a video, an image, a folder or a dataset, and write the results to `out`.

    The keywords are the fields of `Options`. The same call resumes a run that was interrupted.
    """
    out, options, notes = Path(out), Options(**keywords), []

    def remember(text: str) -> None:
        notes.append(text)
        note(text)

    footage = open_source(source, options, remember)
    threshold = threshold_of(options)
    walks, frames = Walks(footage, options, threshold), _readable_frames(footage)
    claim_folder(out, resumable_by=PROGRESS)
    steps = with_refining(options, adjust)
    segmenter = load_segmenter(footage, options, note, walks.faintest)
    classes = segmenter.detector.classes
    settings = run_settings(segmenter, options, adjust) | {"threshold": threshold}

    with open_journal(out, settings, note) as journal:
        seconds = None
        found = itertools.chain(
            journal.replay(frames), _new_pictures(frames, segmenter, steps, out, footage, journal)
        )
        for frame, picture in tqdm(found, "Segmenting", footage.count, unit="frame", disable=None):
            walks.follow(frame, picture.instances)
            seconds = frame.time
        for text in walks.finish():
            remember(text)

        def pictures(step: str) -> Iterator[Picture]:
            """Read again for each step, so that memory does not grow with the footage."""
            yield from tqdm(
                walks.revised(journal.pictures()), step, journal.length, False, unit="frame", disable=None
            )

        title = footage.path.resolve().name
        write_dataset(out, classes, pictures("Annotations"), "segment", source=title, notes=notes, **settings)
        objects = write_report(out, classes, pictures("Report"), title, notes)
        if overlays and footage.kind == "video":
            write_overlay_video(out, pictures("Overlay"), (journal.length - 1) / seconds if seconds else 1)
        elif overlays:
            write_overlay_images(out, pictures("Overlays"))
    return Summary(out, journal.length, objects, tuple(notes))


def _readable_frames(footage: Footage) -> Iterator[Frame]:
    """Reads the first frame at once, so that the wrong kind of footage is refused before any writing."""
    frames = footage.frames(skip_unreadable=True)
    first = next(frames, None)
    if first is None:
        raise UserError(f"No frame of {footage.path} could be used. Copy or export it again.")
    return itertools.chain([first], frames)


def run_settings(segmenter: Segmenter, options: Options, adjust: Adjust | None) -> dict[str, Any]:
    """All that decides a frame's instances, and so must stay the same when a run is resumed."""
    return {
        "model": model_digest(options.model),
        "fps": options.fps,
        "threshold": segmenter.threshold,
        "stitch": segmenter.stitch,
        "walk": options.walk,
        "tracker": options.tracker,
        "layout": segmenter.layout,
        "projection": options.projection or "automatic",
        "sam": Path(options.sam or DEFAULT_SAM).name if options.refine else "none",
        "adjusted": adjust is not None,
    }


def _new_pictures(
    frames: Iterator[Frame],
    segmenter: Segmenter,
    adjust: Adjust | None,
    out: Path,
    footage: Footage,
    journal: Journal,
) -> Iterator[tuple[Frame, Picture]]:
    for result in segment_frames(frames, segmenter, adjust):
        picture = keep_frame(result, footage, out)
        journal.add(result.frame, picture)
        yield result.frame, picture


def keep_frame(result: Result, footage: Footage, out: Path) -> Picture:
    """Write a frame's image under `out`, and return its record there."""
    frame = result.frame
    picture = frame.picture(
        result.instances, frame.name if footage.lies_in_images else f"images/{frame.name}"
    )
    if frame.path:
        copy_upright(frame.path, out / picture.file_name)
    else:
        write_image(out / picture.file_name, frame.pixels, quality=90)
    return picture
