"""What no export states: which pictures are frames of one video, or copies or views of one image."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import PurePosixPath

from ...core.dataset import Picture
from .labels import Notes
from .source import UPLOAD_PREFIX, side_of

_ROBOFLOW = re.compile(r"(?:_(?:jpe?g|png|webp|bmp|tiff?))*\.rf\.[0-9a-z]+$", re.I)
_COPY = re.compile(r"[_ -]+(?:aug(?:mented)?|flip(?:ped)?|[hv]flip|copy|crop|tile|rot)[_ -]?\d*$", re.I)
_FACE = re.compile(
    r"[_ -]+(?:front|back|left|right|up|down|top|bottom|(?:pos|neg|[pn])[xyz]|(?-i:[FRBLUD])"
    r"|(?:face|view)[_ -]?\d\d?|yaw[_ -]?-?\d+)$",
    re.I,
)
_NUMBERED = re.compile(r"^(.*?)(\d{1,18})(\D*)$")
_VIDEO_WORD = re.compile(r"frame|video|walk|clip|seq|mp4|mov(?![a-z])|insv", re.I)
_PLAIN_WORD = re.compile(r"(?:frames?|images?|img)?", re.I)
_REGULAR_RUN = 8  # So many evenly numbered pictures are a video, whatever they are called.


@dataclass(frozen=True)
class _Name:
    folder: str
    plain_folder: str  # Without the folders that name a side of the split
    original: str  # The stem of the image that this one is a copy or a view of
    derived: bool

    @classmethod
    def of(cls, file_name: str) -> "_Name":
        path = PurePosixPath(file_name)
        stem, folders = UPLOAD_PREFIX.sub("", path.stem), path.parts[1:-1]
        original = stem
        while (shorter := _FACE.sub("", _COPY.sub("", _ROBOFLOW.sub("", original)))) not in (original, ""):
            original = shorter
        plain = (folder for folder in folders if not side_of([folder]))
        return cls("/".join(folders), "/".join(plain), original, original != stem)


def infer_captures(
    pictures: Sequence[Picture], digests: Sequence[bytes], export_name: str, fps: float, notes: Notes
) -> list[Picture]:
    """Give `sequence` and `time` to frames, and `extra["capture"]` to copies, where a picture states none."""
    result = list(pictures)
    names = {k: _Name.of(p.file_name) for k, p in enumerate(pictures) if p.capture == p.file_name}
    for sequence, numbers in _sequences(pictures, names, digests, export_name).items():
        notes.add(f"Sequences inferred from names, at {fps:g} frame numbers a second", sequence)
        for place, number in numbers.items():
            extra = {**pictures[place].extra, "frame": number}
            result[place] = replace(pictures[place], sequence=sequence, time=number / fps, extra=extra)
    originals = defaultdict(list)
    for place, name in names.items():
        if result[place].sequence is None:
            originals[f"{name.plain_folder}/{name.original}".lstrip("/")].append(place)
    for original, places in originals.items():
        # Two sides may hold different pictures of one name. Only a copy's or a view's suffix joins them.
        if len(places) > 1 and any(names[place].derived for place in places):
            notes.add("Images with several copies or views, each kept on one side", original)
            for place in places:
                result[place] = replace(result[place], extra={**result[place].extra, "capture": original})
    return _join_identical(result, digests, notes)


def _sequences(
    pictures: Sequence[Picture], names: dict[int, _Name], digests: Sequence[bytes], export_name: str
) -> dict[str, dict[int, int]]:
    """Each sequence's name, with the frame number at each of its places."""
    runs: dict[tuple, dict[int, int]] = defaultdict(dict)
    for place, name in names.items():
        if match := _NUMBERED.fullmatch(name.original):
            size = pictures[place].width, pictures[place].height
            runs[name.plain_folder, match[1].casefold(), match[3].casefold(), size][place] = int(match[2])
    sequences: dict[str, dict[int, int]] = {}
    for run in runs.values():
        # A number that stands for two different pictures shows that each folder holds a video of its own.
        plain = {(number, digests[place]) for place, number in run.items() if not names[place].derived}
        apart = len(plain) > len({number for number, _ in plain})
        videos = defaultdict(dict)
        for place, number in run.items():
            videos[names[place].folder if apart else names[place].plain_folder][place] = number
        for folder, numbers in videos.items():
            first = next(iter(numbers))
            prefix = _NUMBERED.split(names[first].original)[1].rstrip("_-. ")
            if _is_video(f"{folder}/{prefix}", sorted(set(numbers.values())), pictures[first]):
                named = (folder or export_name) if _PLAIN_WORD.fullmatch(prefix) else f"{folder}/{prefix}"
                named = named.lstrip("/")
                sequences[named if named not in sequences else f"{named} ({len(sequences) + 1})"] = numbers
    return sequences


def _is_video(name: str, numbers: list[int], picture: Picture) -> bool:
    if len(numbers) < 2:
        return False
    if picture.projection == "equirectangular" or _VIDEO_WORD.search(name):
        return True
    usual_steps = max(Counter(later - earlier for earlier, later in pairwise(numbers)).values())
    return len(numbers) >= _REGULAR_RUN and 2 * usual_steps >= len(numbers)


def _join_identical(pictures: list[Picture], digests: Sequence[bytes], notes: Notes) -> list[Picture]:
    """Files with the same bytes are one capture under any names. A frame's twin becomes that frame."""
    twins = defaultdict(list)
    for place, digest in enumerate(digests):
        twins[digest].append(place)
    moved: dict[str, Picture] = {}

    def leader(picture: Picture) -> Picture:
        while picture.capture in moved:
            picture = moved[picture.capture]
        return picture

    for places in twins.values():
        first, *others = sorted((leader(pictures[k]) for k in places), key=lambda p: p.sequence is None)
        for other in others:
            if other.sequence is None and other.capture != first.capture:
                notes.add("Identical files, kept on one side", f"{first.file_name} and {other.file_name}")
                moved[other.capture] = first
    return [_beside(p, leader(p)) if p.capture in moved else p for p in pictures]


def _beside(picture: Picture, twin: Picture) -> Picture:
    if twin.sequence is None:
        return replace(picture, extra={**picture.extra, "capture": twin.capture})
    return replace(picture, sequence=twin.sequence, time=twin.time)
