"""An endless stream of batches, mixed from real and synthetic pictures."""

import gc
import itertools
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
import torch
from torch.utils.data import DataLoader, IterableDataset, get_worker_info

from . import augment, photometry
from .corpus import Corpus, Example
from .options import Options
from .samples import Sample, Sheet

_POOL_BYTES = 200 << 20
_POOL_PICTURES = 64
_PREFETCH = 2
_AIMED_SHARE = 0.5


class Batch(NamedTuple):
    """Views, and the objects of all of them in one list. Arrays become tensors on the way to the device."""

    views: Any  # uint8 (views, size, size, 3)
    masks: Any  # uint8 (objects, side, side): how much of each cell is covered, from 0 to 255
    boxes: Any  # float32 (objects, 4): centre and size, from 0 to 1
    labels: Any  # int64 (objects,)
    owners: Any  # int64 (objects,): each object's view
    counts: Sequence[int]  # objects in each view

    def to(self, device: torch.device) -> "Batch":
        return Batch._make(
            [*(torch.as_tensor(part).to(device, non_blocking=True) for part in self[:-1]), self.counts]
        )


def collate(samples: Sequence[Sample], mask_size: int) -> Batch:
    """Leaves out specks, and the slivers of objects that a view's border cuts off."""
    masks, boxes, labels, owners = [], [], [], []
    for owner, sample in enumerate(samples):
        size = len(sample.image)
        for mask, label in zip(sample.masks, sample.labels, strict=True):
            left, top, width, height = cv2.boundingRect(mask)
            sliver = any(
                extent < size / 64 and (start == 0 or start + extent == size)
                for start, extent in ((left, width), (top, height))
            )
            if not sliver and cv2.countNonZero(mask) > (size / 100) ** 2:
                masks.append(_coverage(mask, mask_size))
                boxes.append(np.array([left + width / 2, top + height / 2, width, height]) / size)
                labels.append(label)
                owners.append(owner)
    return Batch(
        np.stack([sample.image for sample in samples]),
        np.array(masks, np.uint8).reshape(-1, mask_size, mask_size),
        np.array(boxes, np.float32).reshape(-1, 4),
        np.array(labels, np.int64),
        np.array(owners, np.int64),
        np.bincount(np.array(owners, np.int64), minlength=len(samples)).tolist(),
    )


def _coverage(mask: np.ndarray, side: int) -> np.ndarray:
    # Averaging by exactly two is OpenCV's quick case.
    doubled = cv2.resize(mask * np.uint8(255), (2 * side, 2 * side))
    return cv2.resize(doubled, (side, side), interpolation=cv2.INTER_AREA)


@dataclass
class Batches(IterableDataset):
    """`seed` orders the pictures. Each worker of each of `ranks` processes takes its own share of them."""

    corpus: Corpus
    options: Options
    size: int
    mask_size: int
    seed: tuple[int, ...] = (0,)
    rank: int = 0
    ranks: int = 1

    def __iter__(self) -> Iterator[Batch]:
        worker = get_worker_info()
        place, workers = (worker.id, worker.num_workers) if worker else (0, 1)
        if worker and cv2.getNumThreads() > 1:
            cv2.setNumThreads(1)
        share = (self.rank * workers + place, None, self.ranks * workers)
        chance = np.random.default_rng([*self.seed, share[0], 1])
        real, synthetic = (
            self._views(itertools.islice(_shuffled(examples, self.seed), *share), chance)
            for examples in (self.corpus.real, self.corpus.synthetic)
        )
        real_share = (
            self.options.real_share if self.corpus.real and self.corpus.synthetic else len(self.corpus.real)
        )
        rare = augment.RareObjects(self.corpus.rare_labels() if self.options.copy_paste else ())

        def one(is_real: bool) -> Sample:
            return self._augmented(next(real if is_real else synthetic), is_real, rare, chance)

        while True:
            samples = []
            for is_real in chance.random(self.options.batch_size) < real_share:
                stacked = self.options.augment and chance.random() < self.options.stacked
                samples.append(augment.stack(one(is_real), one(is_real), chance) if stacked else one(is_real))
            yield collate(samples, self.mask_size)

    def _views(self, examples: Iterator[Example], chance: np.random.Generator) -> Iterator[Sample]:
        """Each picture is decoded once for all its views, and a pool of them keeps a batch varied."""
        pool: list[Sheet] = []
        turns: list[int] = []
        rarity = self.corpus.rarity()
        while True:
            while len(pool) < _POOL_PICTURES and sum(s.pixels.nbytes for s in pool) < _POOL_BYTES:
                example = next(examples)
                pool.append(Sheet.read(example, self.corpus.classes, self.size))
                turns.append(example.views_per_epoch)
            place = chance.integers(len(pool))
            sheet, shake = pool[place], self.options.augment
            yaw = sheet.aim(rarity, chance) if shake and chance.random() < _AIMED_SHARE else None
            yield sheet.draw(self.options.layout, self.size, chance, shake, yaw)
            turns[place] -= 1
            if not turns[place]:
                del pool[place], turns[place]

    def _augmented(
        self, sample: Sample, real: bool, rare: augment.RareObjects, chance: np.random.Generator
    ) -> Sample:
        if not self.options.augment:
            return sample
        rare.collect(sample)
        if chance.random() < self.options.copy_paste:
            sample = rare.paste(sample, chance)
        if chance.random() < 0.5:
            sample = augment.flip(sample)
        if chance.random() < 0.2:
            sample = augment.erase(sample, chance)
        image = photometry.jitter_colour(sample.image, 0.6 if real else 1.0, chance)
        if not real:
            image = photometry.degrade(photometry.weather(image, chance), chance)
        return Sample(image, sample.masks, sample.labels)


def _shuffled(examples: Sequence[Example], seed: tuple[int, ...]) -> Iterator[Example]:
    chance = np.random.default_rng(seed)
    while examples:
        yield from (examples[place] for place in chance.permutation(len(examples)))


def start_loading(batches: Batches, workers: int, device: torch.device) -> Iterator[Batch]:
    """Start the workers, which stop when the iterator is dropped."""
    if not workers:
        return iter(batches)
    # Tensors travel in shared memory, of which a container may have only 64 MB. Arrays take a slower pipe.
    shared = Path("/dev/shm")
    needed = 2 * (_PREFETCH * workers + 2) * batches.options.batch_size * 3 * batches.size**2
    roomy = not shared.is_dir() or shutil.disk_usage(shared).free > needed
    loader = DataLoader(
        batches,
        batch_size=None,
        num_workers=workers,
        collate_fn=_as_tensors if roomy else Batch._make,
        pin_memory=device.type == "cuda",
        prefetch_factor=_PREFETCH,
    )
    gc.collect()  # A forked worker would crash on freeing an earlier run's GPU tensors.
    threads = cv2.getNumThreads()
    cv2.setNumThreads(1)  # OpenCV's threads do not survive a fork.
    try:
        return iter(loader)
    finally:
        cv2.setNumThreads(threads)


def _as_tensors(batch: Any) -> Batch:
    return batch.to(torch.device("cpu"))
