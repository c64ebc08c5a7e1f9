"""From unlabelled footage to a dataset of first labels, a page that ranks them, and a zip for CVAT."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
from tqdm import tqdm

from ...core.dataset import Picture, write_dataset
from ...core.errors import UserError
from ...core.files import claim_folder
from ...core.footage import PROGRESS, Footage, Frame, Note, print_note
from ...core.images import read_image
from ...core.pages import data_uri, write_page
from ...core.preview import labelled_tile
from ...inference.detectors.card import read_card
from ...inference.journal import open_journal
from ...inference.options import Options
from ...inference.segment import keep_frame, run_settings
from ...inference.streaming import load_segmenter, open_source, segment_frames, with_refining
from ..exporting import export_dataset
from .doubt import doubt_of
from .limits import FRAMES, MOST_FRAMES
from .picking import Look, pick_varied

ARCHIVE = "cvat.zip"
_TEMPLATE = Path(__file__).parent / "templates" / "review.html"
_TILE = 960


@dataclass(frozen=True)
class FirstLabels:
    folder: Path
    frames_seen: int
    pictures: tuple[Picture, ...]  # The most doubtful first. Each has `doubt` and `reasons` in its `extra`.

    @property
    def archive(self) -> Path:
        return self.folder / ARCHIVE


def label(
    source: Path | str,
    out: Path | str,
    *,
    frames: int = FRAMES,
    refine: bool = True,
    note: Note = print_note,
    **keywords: Any,
) -> FirstLabels:
    """Label up to `frames` varied frames of a video, an image, a folder or a dataset, into `out`.

    The other keywords are fields of `Options`. The same call resumes a run that was interrupted.
    """
    if not 1 <= frames <= MOST_FRAMES:
        raise UserError(f"--frames is {frames}. Give a number from 1 to {MOST_FRAMES}.")
    out, options = Path(out), Options(**{"layout": "thorough", **keywords}, refine=refine)
    footage, card = open_source(source, options, note), read_card(options.model)
    threshold = card.threshold if options.threshold is None else options.threshold
    _refuse_namesakes(footage)
    claim_folder(out, resumable_by=PROGRESS)
    refiner = with_refining(options)

    everything = tqdm(
        footage.frames(skip_unreadable=True), "Choosing", footage.count, unit="frame", disable=None
    )
    looks = [Look.of(frame.index, frame.pixels) for frame in everything]
    if not looks:
        raise UserError(f"No frame of {footage.path} could be used. Copy or export it again.")
    picked = pick_varied(looks, frames)
    if len(picked) < min(frames, len(looks)):
        note(f"Only {len(picked)} of the {len(looks)} frames are labelled. The others are blank or repeats.")
    # What falls a little short of the threshold is not labelled, but makes its frame doubtful.
    segmenter = load_segmenter(
        replace(footage, count=len(picked)), replace(options, threshold=threshold / 2), note
    )
    settings = run_settings(segmenter, options, None) | {"threshold": threshold, "frames": frames}

    with open_journal(out, settings, note) as journal:
        chosen = _read_again(footage, picked)
        done = sum(1 for _ in journal.replay(chosen))
        results = segment_frames(chosen, segmenter)
        for result in tqdm(results, "Labelling", len(picked), unit="frame", initial=done, disable=None):
            kept = tuple(i for i in result.instances if (i.score or 0) >= threshold)
            left_out = [i for i in result.instances if (i.score or 0) < threshold]
            kept = tuple(refiner(result.frame, kept)) if refiner else kept
            picture, doubt = (
                keep_frame(replace(result, instances=kept), footage, out),
                doubt_of(kept, left_out, threshold),
            )
            extra = {**picture.extra, "doubt": doubt.amount, "reasons": doubt.reasons}
            journal.add(result.frame, replace(picture, extra=extra))
        ranked = tuple(sorted(journal.pictures(), key=lambda picture: -picture.extra["doubt"]))
        title = footage.path.resolve().name
        write_dataset(out, card.classes, ranked, "label", source=title, **settings)
        rows = ((picture, _drawn(out, picture)) for picture in ranked)
        write_page(
            out / "index.html",
            _TEMPLATE,
            title=title,
            rows=rows,
            count=len(ranked),
            seen=len(looks),
            archive=ARCHIVE,
        )
        (out / ARCHIVE).unlink(missing_ok=True)  # Only this run, before an interruption, can have left one.
        export_dataset(out, out / ARCHIVE, "cvat")
    return FirstLabels(out, len(looks), ranked)


def _refuse_namesakes(footage: Footage) -> None:
    """CVAT knows a picture by its name without the suffix. The export would refuse only after the work."""
    seen: dict[str, Path] = {}
    for still in footage.stills:
        first = seen.setdefault(str(PurePosixPath(still.name).with_suffix("")).casefold(), still.path)
        if first != still.path:
            raise UserError(f"{first} and {still.path} are one name to CVAT. Rename one of them.")


def _read_again(footage: Footage, picked: Sequence[int]) -> Iterator[Frame]:
    quiet, wanted = replace(footage, note=lambda said_already: None), set(picked)
    if footage.kind == "video":
        return (frame for frame in quiet.frames(picked[0]) if frame.index in wanted)
    return map(quiet.read_still, picked)


def _drawn(out: Path, picture: Picture) -> str:
    scale = _TILE / max(picture.width, picture.height)
    width, height = (max(1, round(side * scale)) for side in (picture.width, picture.height))
    return data_uri(
        np.asarray(labelled_tile(read_image(out / picture.file_name), picture.instances, width, height))
    )
