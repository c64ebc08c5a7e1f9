"""Two datasets in, one honest score out: pictures are paired first, and a mismatch is an error."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from ..core.classes import class_key
from ..core.dataset import Dataset, Picture, read_dataset
from ..core.errors import UserError
from ..core.names import NameIndex
from .scores import Scores, score_pictures
from .track_scores import TrackScores, score_tracks

_SAME_MOMENT = 0.008  # Seconds: more than a container's rounding, and under half a frame at 60 a second.
_FULL_CURVE = 0.05  # Predictions that score less add next to nothing to AP.

Pair = tuple[Picture, Picture]


@dataclass(frozen=True)
class Evaluation:
    scores: Scores
    tracks: TrackScores | None  # Where both sides have `track_id`
    images: int
    notes: tuple[str, ...]

    def summary(self) -> dict[str, Any]:
        """What `panosite evaluate --json` prints."""
        scores, tracks = self.scores, self.tracks
        return {
            "map50": scores.map50,
            "map": scores.map,
            "per_class": {name: {"map50": s.ap50, "map": s.ap} for name, s in scores.per_class.items()},
            "map50_interval": scores.map50_interval,
            "map_interval": scores.map_interval,
            **({"hota": tracks.hota, "idf1": tracks.idf1} if tracks else {}),
            **({"deta": tracks.detection, "assa": tracks.association} if tracks else {}),
            "images": self.images,
            "instances": {name: score.instances for name, score in scores.per_class.items()},
        }

    def __str__(self) -> str:
        scores = self.scores
        rows = [(name, s.instances, s.ap50, s.ap) for name, s in scores.per_class.items()]
        rows.append(("mean over classes", sum(row[1] for row in rows), scores.map50, scores.map))
        width = max(len(row[0]) for row in rows)
        lines = [f"{'class':{width}}  instances        mAP50     mAP50-95"]
        lines += [f"{name:{width}}  {count:9}  {ap50:11.3f}  {ap:11.3f}" for name, count, ap50, ap in rows]
        if scores.map50_interval and scores.map_interval:
            spans = (f"{low:.3f}-{high:.3f}" for low, high in (scores.map50_interval, scores.map_interval))
            lines.append(f"{'95% interval':{width + 11}}  {'  '.join(spans)}")
        if tracks := self.tracks:
            parts = f"detection {tracks.detection:.3f}, association {tracks.association:.3f}"
            lines.append(f"\nHOTA {tracks.hota:.3f} ({parts})  IDF1 {tracks.idf1:.3f}")
        return "\n".join([*lines, f"\nImages scored: {self.images}"])


def evaluate(
    predicted: Path | str, truth: Path | str, split: str | None = None, common: bool = False
) -> Evaluation:
    """Score one dataset against another. Only their annotation files are read.

    `split` scores one side of the truth alone. `common` scores the images that both sides have, where a
    mismatch would otherwise be an error.
    """
    found, true = read_dataset(predicted), read_dataset(truth)
    pairs, notes = _checked_pairs(found, true, split, common)
    labelled = {instance.class_name for _, picture in pairs for instance in picture.instances}
    if not labelled:
        raise UserError(f"{truth} has no labelled object in these images, so there is nothing to score.")
    known = {class_key(name) for name in found.classes}
    unknown = sorted(name for name in labelled if class_key(name) not in known)
    if len(unknown) == len(labelled):
        raise UserError(
            f"{predicted} lists none of the classes labelled in {truth} ({', '.join(unknown)}). "
            "Rename them with `panosite import --classes`."
        )
    if unknown:
        notes.append(f"{predicted} does not list these classes, so they score 0: {', '.join(unknown)}.")
    if isinstance(threshold := found.info.get("threshold"), float) and threshold > _FULL_CURVE:
        notes.append(
            f"These predictions stop at a score of {threshold:g}, which lowers mAP. For a figure to compare "
            f"with others, run `panosite segment` with --threshold {_FULL_CURVE}."
        )
    scores = score_pictures(pairs, true.classes)
    if scores.map50_interval is None:
        notes.append("There is no interval, because all the images are of one capture.")
    tracked = {picture.sequence for _, picture in pairs if _has_tracks(picture)}
    frames = [pair for pair in pairs if pair[1].sequence in tracked]
    tracks = score_tracks(frames) if any(_has_tracks(picture) for picture, _ in frames) else None
    return Evaluation(scores, tracks, len(pairs), tuple(notes))


def match_pictures(found: Sequence[Picture], true: Sequence[Picture]) -> dict[int, int]:
    """The place in `found` for each place in `true` that has one: by name, or else by sequence and time."""
    found_names, true_names = (NameIndex(picture.file_name for picture in side) for side in (found, true))
    matches = {}
    for place, picture in enumerate(true):
        named = found_names.find(picture.file_name)
        mutual = len(named) == 1 and true_names.find(found[named[0]].file_name) == [place]
        if mutual and not _are_other_moments(found[named[0]], picture):
            matches[place] = named[0]
    taken = set(matches.values())
    moments = defaultdict(list)
    for place, picture in enumerate(found):
        if place not in taken and picture.sequence and picture.time is not None:
            moments[picture.sequence].append((picture.time, place))
    for frames in moments.values():
        frames.sort()
    for place, picture in enumerate(true):
        if place not in matches and picture.time is not None and "frame" not in picture.extra:
            frames = moments[picture.sequence]
            first, last = (bisect_left(frames, (picture.time + s * _SAME_MOMENT,)) for s in (-1, 1))
            if last == first + 1 and frames[first][1] not in taken:
                matches[place] = frames[first][1]
                taken.add(matches[place])
    return matches


def _are_other_moments(found: Picture, true: Picture) -> bool:
    """Frames sampled at two rates get the same names. A time inferred from a `frame` proves nothing."""
    if found.time is None or true.time is None or "frame" in true.extra or "frame" in found.extra:
        return False
    return found.sequence == true.sequence and abs(found.time - true.time) > _SAME_MOMENT


def _checked_pairs(
    found: Dataset, true: Dataset, split: str | None, common: bool
) -> tuple[list[Pair], list[str]]:
    matches = match_pictures(found.pictures, true.pictures)
    wanted = [k for k, picture in enumerate(true.pictures) if split in (None, picture.extra.get("split"))]
    # A dataset of rendered walks holds several videos, and `segment` takes one at a time.
    video = PurePosixPath(str(found.info.get("source"))).name
    walk = [k for k in wanted if PurePosixPath(true.pictures[k].extra.get("video", "")).name == video]
    wanted = walk or wanted
    if split and not wanted:
        raise UserError(f"{true.folder} marks no image as '{split}'. Leave out --split to score them all.")
    missing = [true.pictures[place] for place in wanted if place not in matches]
    taken = set(matches.values())
    spare = [picture for place, picture in enumerate(found.pictures) if place not in taken]
    notes = [
        f"{len(pictures)} images of {here.folder}, such as {pictures[0].file_name}, have no single match "
        f"in {there.folder}."
        for pictures, here, there in ((missing, true, found), (spare, found, true))
        if pictures
    ]
    pairs = [(found.pictures[matches[place]], true.pictures[place]) for place in wanted if place in matches]
    if notes and not (common and pairs):
        choice = ", or give --common to score only the images in both" if pairs else ""
        raise UserError(f"{' '.join(notes)} Run `panosite segment` on {_footage_of(true)}{choice}.")
    for first, second in pairs:
        if (
            first.instances
            and second.instances
            and (first.width, first.height) != (second.width, second.height)
        ):
            raise UserError(
                f"{second.file_name} is {second.width}×{second.height} in {true.folder} and "
                f"{first.width}×{first.height} in {found.folder}. Predict on the images that were labelled."
            )
    return pairs, notes


def _footage_of(true: Dataset) -> str:
    """What to segment so that every true picture gets a prediction."""
    video = next((picture.extra["video"] for picture in true.pictures if "video" in picture.extra), None)
    times = sorted({p.time for p in true.pictures if p.time is not None and p.extra.get("video") == video})
    if video is None or len(times) < 2:
        return str(true.folder)
    return f"{true.folder} or on {true.folder / video} with --fps {1 / np.median(np.diff(times)):.4g}"


def _has_tracks(picture: Picture) -> bool:
    return any(instance.track_id is not None for instance in picture.instances)
