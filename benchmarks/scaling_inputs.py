"""Inputs of any size for `scaling.py`, all made from one rendered walk."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import cv2
from endurance import SHARDS, make_shard

from panosite import Job, export_dataset, generate, read_dataset, segment
from panosite.core.dataset import Dataset, Picture, write_dataset
from panosite.core.images import read_image, write_image
from panosite.core.video import write_video
from panosite.procgen.settings.files import override
from panosite.procgen.settings.schema import Settings


class Inputs:
    def __init__(self, folder: Path, seed: int, walk: Path | None) -> None:
        self.folder, self._seed, self._ready_walk = folder, seed, walk
        self._made: dict[tuple[str, int], Path] = {}
        self._exported = False

    def get(self, kind: str, size: int) -> Path:
        """The input that the method `kind` makes, made once."""
        if (kind, size) not in self._made:
            self._made[kind, size] = getattr(self, kind)(self.folder / f"{kind}{size}", size)
        return self._made[kind, size]

    def dataset(self, path: Path, frames: int, sequence: str | None = "walk") -> Path:
        """One long walk. Each lap meets objects with new identities, so the tracks grow with the frames."""
        (path / "images").mkdir(parents=True)
        pictures = []
        for number, picture in enumerate(self._there_and_back(frames)):
            name, lap = f"images/{number:06d}.jpg", number // len(self._walk.pictures)
            # Bytes after a JPEG's end are ignored, and keep the copies from being taken for one file.
            (path / name).write_bytes(self._walk.path(picture).read_bytes() + name.encode())
            instances = tuple(
                replace(i, track_id=(i.track_id or 0) + 10_000 * lap) for i in picture.instances
            )
            size, time = (picture.width, picture.height), number if sequence else None
            pictures.append(Picture(name, *size, picture.projection, instances, sequence, time))
        write_dataset(path, self._walk.classes, pictures, "benchmark")
        return path

    def stills(self, path: Path, images: int) -> Path:
        return self.dataset(path, images, sequence=None)

    def cvat_zip(self, path: Path, images: int) -> Path:
        return export_dataset(self.get("dataset", images), path.with_suffix(".zip"), "cvat").out

    def shards(self, path: Path, images: int) -> Path:
        for place in range(SHARDS):
            make_shard(path / str(place), Job(), place, images // 4, self._walk.pictures)
        return path

    def video(self, path: Path, frames: int) -> Path:
        video = path.with_suffix(".mp4")
        write_video(video, (read_image(self._walk.path(p)) for p in self._there_and_back(frames)), 1)
        return self._after_export(video)

    def photo(self, path: Path, megapixels: int) -> Path:
        height, photo = round(math.sqrt(megapixels * 1e6 / 2)), path.with_suffix(".jpg")
        write_image(
            photo, cv2.resize(read_image(self._walk.path(self._walk.pictures[0])), (2 * height, height))
        )
        return self._after_export(photo)

    def _after_export(self, footage: Path) -> Path:
        """The model is exported once on a machine, which must not count against the first long input."""
        if not self._exported:
            segment(self._walk.path(self._walk.pictures[0]), self.folder / "first", backend="openvino")
            self._exported = True
        return footage

    def _there_and_back(self, frames: int) -> Iterator[Picture]:
        pictures = self._walk.pictures
        return itertools.islice(itertools.cycle(pictures + pictures[-2:0:-1]), frames)

    @cached_property
    def _walk(self) -> Dataset:
        if self._ready_walk is None:
            settings = override(Settings(), ["walk.frames=12"])
            generate(
                self.folder / "walk", Job(settings, self._seed, "door_corridor", "walk", 384, "draft"), 1
            )
        dataset = read_dataset(self._ready_walk or self.folder / "walk")
        first = tuple(p for p in dataset.pictures if p.sequence == dataset.pictures[0].sequence)
        return replace(dataset, pictures=first)
