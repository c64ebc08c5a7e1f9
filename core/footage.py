"""One stream of frames from a video, an image, a folder of images or a dataset."""

import math
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Literal

import numpy as np
from tqdm import tqdm

from . import coverage as cameras
from .coverage import AnyLens, Coverage
from .dataset import ANNOTATIONS, Dataset, Instance, Picture, is_dataset, is_full_sphere, read_dataset
from .errors import UserError
from .images import IMAGE_SUFFIXES, image_size, list_files, read_header, read_image
from .sphere import Projection
from .video import VIDEO_SUFFIXES, read_video, read_video_header

Note = Callable[[str], None]
PROGRESS = ".progress"
"""Where an unfinished run keeps its state, inside its output folder."""


def print_note(text: str) -> None:
    """Say something on standard error without breaking a progress bar."""
    tqdm.write(text, file=sys.stderr)


@dataclass(frozen=True)
class Frame:
    index: int  # Grows through the footage. `frames(start=index + 1)` goes on after this frame.
    name: str  # A still's path within the input, or STEM_000012.jpg for a video's frame
    pixels: np.ndarray  # Upright uint8 RGB (height, width, 3)
    projection: Projection
    sequence: str | None = None
    time: float | None = None
    coverage: Coverage | None = None  # Only for a cropped or tilted panorama
    path: Path | None = None  # A still's file

    @property
    def lens(self) -> AnyLens:
        return cameras.lens_of(self.projection, self.pixels.shape[1], self.pixels.shape[0], self.coverage)

    def picture(self, instances: Iterable[Instance] = (), file_name: str | None = None) -> Picture:
        """This frame's record in a dataset."""
        height, width = self.pixels.shape[:2]
        extra = {"coverage": asdict(self.coverage)} if self.coverage else {}
        found, name = tuple(instances), file_name or self.name
        return Picture(name, width, height, self.projection, found, self.sequence, self.time, extra=extra)


def lens_of_picture(picture: Picture) -> AnyLens:
    """The lens of a picture that `Frame.picture` made, or of any other."""
    return cameras.lens_of(picture.projection, picture.width, picture.height, _coverage_of(picture))


def _coverage_of(picture: Picture) -> Coverage | None:
    return Coverage(**picture.extra["coverage"]) if "coverage" in picture.extra else None


@dataclass(frozen=True)
class Still:
    """An image that has not been opened yet. `record` is its entry, if a dataset lists it."""

    name: str
    path: Path
    record: Picture | None = None
    sequence: str | None = None
    time: float | None = None


@dataclass(frozen=True)
class Footage:
    path: Path
    kind: Literal["video", "image", "folder", "dataset"]
    count: int | None  # Exact for stills; for a video, what its declared length promises
    stills: tuple[Still, ...]  # Empty for a video
    fps: float
    projection: Projection | None  # Set where the caller or a video's tags have settled it
    note: Note

    @cached_property
    def walks(self) -> frozenset[str]:
        """The sequences whose frames follow one another in time, as against unrelated stills."""
        if self.kind == "video":
            return frozenset([self.path.stem])
        sequences = defaultdict(list)
        for still in self.stills:
            sequences[still.sequence].append(still)
        return frozenset(name for name, stills in sequences.items() if name and _is_walk(stills))

    @cached_property
    def lies_in_images(self) -> bool:
        """Whether this is a dataset with all its pictures under `images/`, whose names a result can keep."""
        return self.kind == "dataset" and all(still.name.startswith("images/") for still in self.stills)

    def as_walk(self) -> "Footage":
        """The same stills as the frames of one walk, taken `fps` times a second."""
        sizes: dict[tuple[int, int], Path] = {}
        for still in self.stills:
            with suppress(UserError):  # It is named when its turn comes.
                sizes.setdefault(image_size(still.path), still.path)
        if len(sizes) > 1:
            first, second, *_ = sizes.values()
            raise UserError(
                f"{first} and {second} differ in size, so they are not one walk. Leave out --walk."
            )
        name = self.path.resolve().stem
        timed = (replace(still, sequence=name, time=k / self.fps) for k, still in enumerate(self.stills))
        return replace(self, stills=tuple(timed))

    def frames(self, start: int = 0, skip_unreadable: bool = False) -> Iterator[Frame]:
        """Decode one frame at a time. A bad image raises UserError, or is named to `note` and skipped."""
        if self.kind == "video":
            yield from self._video_frames(start)
        for index in range(start, len(self.stills)):
            try:
                frame = self.read_still(index)
            except UserError as error:
                if not skip_unreadable or self.kind == "image":
                    raise
                self.note(f"Skipped: {error}")
            else:
                yield frame

    def read_still(self, index: int) -> Frame:
        still = self.stills[index]
        pixels, record = read_image(still.path), still.record
        stated = self.projection or (record.projection if record else None)
        projection, coverage = self._geometry(still.path, pixels, stated, read_header(still.path).xmp)
        if record and self.projection is None:
            coverage = _coverage_of(record) or coverage
        return Frame(index, still.name, pixels, projection, still.sequence, still.time, coverage, still.path)

    def _video_frames(self, start: int) -> Iterator[Frame]:
        geometry = None
        for frame in read_video(self.path, self.fps, start, self.note):
            projection, coverage = geometry = geometry or self._geometry(
                self.path, frame.pixels, self.projection
            )
            name = f"{self.path.stem}_{frame.tick:06d}.jpg"
            yield Frame(frame.tick, name, frame.pixels, projection, self.path.stem, frame.time, coverage)

    def _geometry(
        self, path: Path, pixels: np.ndarray, stated: Projection | None, xmp: bytes = b""
    ) -> tuple[Projection, Coverage | None]:
        height, width = pixels.shape[:2]
        if stated == "perspective":
            return stated, None
        if tagged := cameras.tagged_coverage(xmp, width, height):
            return "equirectangular", None if tagged == Coverage() else tagged
        if stated is None:
            cameras.refuse_unstitched(path, pixels)
        if strip := cameras.strip_coverage(width, height):
            self.note(
                f"{path} is a {width / height:.1f}:1 strip without tags, read as a full turn around the "
                "horizon. If it is an ordinary photograph, give --projection perspective."
            )
            return "equirectangular", strip
        return stated or ("equirectangular" if is_full_sphere(width, height) else "perspective"), None


def open_footage(
    path: Path | str, fps: float = 1.0, projection: Projection | None = None, note: Note = print_note
) -> Footage:
    """List an input without decoding it. `fps` samples a video; `projection` overrides tags and shape."""
    path = Path(path)
    if not 0 < fps < math.inf:
        raise UserError(f"--fps is {fps}. Give the frames to take each second, such as 1 or 0.5.")
    if not path.exists():
        raise UserError(f"{path} does not exist. Name a video, an image, a folder of images or a dataset.")
    if is_dataset(path) or path.name == ANNOTATIONS:
        stills = _stills_of(read_dataset(path))
        if not stills:
            raise UserError(f"{path} lists no images. Name a dataset that has some.")
        return Footage(path, "dataset", len(stills), stills, fps, projection, note)
    if path.is_dir():
        stills = _stills_in(path, note)
        return Footage(path, "folder", len(stills), stills, fps, projection, note)
    cameras.refuse_raw_file(path)
    if path.suffix.lower() in IMAGE_SUFFIXES:
        read_header(path)
        return Footage(path, "image", 1, (Still(path.name, path),), fps, projection, note)
    if path.suffix.lower() in (".heic", ".heif", ".avif", ".dng"):
        raise UserError(f"{path} is in a format that panosite does not read. Export it as JPEG or PNG.")
    return _open_video(path, fps, projection, note)


def _open_video(path: Path, fps: float, projection: Projection | None, note: Note) -> Footage:
    header = read_video_header(path)
    if projection is None and header.stereo:
        raise cameras.stereo_error(path)
    if projection is None and header.tracks > 1:
        raise cameras.dual_fisheye_error(path)
    count = math.ceil(header.duration * min(fps, header.rate or fps) - 1e-6) if header.duration else None
    tagged = "equirectangular" if header.spherical else None
    return Footage(path, "video", count, (), fps, projection or tagged, note)


def _is_walk(stills: list[Still]) -> bool:
    """Whether one camera took them one after another. The faces of a panorama share a time."""
    times = {still.time for still in stills}
    lenses = {still.record and lens_of_picture(still.record) for still in stills}
    return None not in times and len(times) == len(stills) > 1 and len(lenses) == 1


def _stills_of(dataset: Dataset) -> tuple[Still, ...]:
    """In the dataset's order, but for timed pictures: each sequence's come together and in order of time."""
    starts: dict[str | None, int] = {}
    ordered = []
    for place, picture in enumerate(dataset.pictures):
        file = dataset.path(picture)
        name = file.relative_to(dataset.folder).as_posix()
        order = (
            (place, 0.0)
            if picture.time is None
            else (starts.setdefault(picture.sequence, place), picture.time)
        )
        ordered.append((order, Still(name, file, picture, picture.sequence, picture.time)))
    return tuple(still for _, still in sorted(ordered, key=lambda pair: pair[0]))


def _stills_in(folder: Path, note: Note) -> tuple[Still, ...]:
    # Results are often written inside the folder of photographs, and are not footage.
    files = list_files(folder, skip=lambda inner: is_dataset(inner) or (inner / PROGRESS).exists())
    images = [file for file in files if file.suffix.lower() in IMAGE_SUFFIXES]
    videos = [file for file in files if file.suffix.lower() in VIDEO_SUFFIXES]
    others = [f for f in files if cameras.is_raw_file(f) or f.suffix.lower() in (".heic", ".heif", ".avif")]
    if not images:
        if videos:
            raise UserError(f"{folder} holds videos and no images. Name one video, such as {videos[0]}.")
        for file in others:
            cameras.refuse_raw_file(file)
        raise UserError(f"{folder} holds no JPEG, PNG, WebP, TIFF or BMP images. Export some into it.")
    if left_out := videos + others:
        note(f"Only the images in {folder} are read, not {left_out[0].name} or other such files.")
    return tuple(Still(file.relative_to(folder).as_posix(), file) for file in images)
