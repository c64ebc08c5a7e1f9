"""The pictures of a run: checked, under one list of classes, and split."""

from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import psutil
from tqdm import tqdm

from ..core.classes import class_key
from ..core.dataset import ANNOTATIONS, Dataset, Picture, read_dataset
from ..core.errors import UserError
from ..core.footage import print_note
from ..core.images import read_image
from .split import split_pictures

VIEWS_PER_PANORAMA = 8
_MOST_LISTED = 10


@dataclass(frozen=True, slots=True)
class Example:
    path: Path
    picture: Picture

    @property
    def is_panorama(self) -> bool:
        return self.picture.projection == "equirectangular"

    @property
    def views_per_epoch(self) -> int:
        return VIEWS_PER_PANORAMA if self.is_panorama else 1


Examples = tuple[Example, ...]


@dataclass(frozen=True)
class Corpus:
    """`real` and `synthetic` are trained on. The held-back pictures are real wherever any are."""

    classes: tuple[str, ...]
    real: Examples
    synthetic: Examples
    validation: Examples = ()
    test: Examples = ()

    @property
    def scored(self) -> Examples:
        """The pictures of the final score."""
        return self.test or self.validation

    @property
    def views_per_epoch(self) -> int:
        return sum(example.views_per_epoch for example in self.real + self.synthetic)

    def counts(self) -> Counter[str]:
        """The objects of each class that are trained on."""
        return Counter(
            i.class_name for example in self.real + self.synthetic for i in example.picture.instances
        )

    def rarity(self) -> np.ndarray:
        """For each class, a weight that is the greater the fewer objects it has."""
        counts = self.counts()
        return 1 / np.array([max(counts[name], 1) for name in self.classes])

    def rare_labels(self) -> list[int]:
        """The classes with under half as many objects as the average class."""
        counts = self.counts()
        return [
            self.classes.index(name)
            for name in sorted(counts)
            if 2 * counts[name] * len(counts) < counts.total()
        ]


def read_corpus(
    real: Sequence[Path | str], synthetic: Sequence[Path | str], held_back: float, seed: int
) -> Corpus:
    """Open and check every dataset, so that no fault is found hours into a run."""
    if not real and not synthetic:
        raise UserError("There is nothing to train on. Name a dataset with --real or --synthetic.")
    datasets = [read_dataset(path) for path in (*real, *synthetic)]
    names: dict[str, str] = {}
    for place, dataset in enumerate(datasets):
        if not dataset.pictures:
            raise UserError(f"{dataset.folder} lists no images. Leave it out.")
        if any(dataset.folder.samefile(other.folder) for other in datasets[:place]):
            raise UserError(
                f"{dataset.folder} is named twice, which would leak it into the test. Name it once."
            )
        for name in dataset.classes:
            names.setdefault(class_key(name), name)
    if not names:
        raise UserError(f"{datasets[0].folder / ANNOTATIONS} lists no classes. Label some objects first.")
    for dataset in datasets:
        lacking = [name for key, name in names.items() if key not in map(class_key, dataset.classes)]
        if lacking:
            print_note(
                f"{dataset.folder} has no class {', '.join(lacking)}: any in its images count as background."
            )
    examples = [_checked(dataset, names) for dataset in datasets]
    real_ones, synthetic_ones = sum(examples[: len(real)], ()), sum(examples[len(real) :], ())
    judged = real_ones or synthetic_ones
    split = split_pictures(
        [example.picture for example in judged], seed, (1 - 2 * held_back, held_back, held_back)
    )
    print_note(f"{'Real' if real else 'Synthetic'} data: {split}")
    train, validation, test = (
        tuple(judged[k] for k in side) for side in (split.train, split.validation, split.test)
    )
    corpus = Corpus(
        tuple(names.values()), train if real else (), synthetic_ones if real else train, validation, test
    )
    counts = corpus.counts()
    unseen = [name for name in corpus.classes if not counts[name]]
    if unseen:
        print_note(f"No training image shows {', '.join(unseen)}, so the model will not learn to find any.")
    return corpus


def _checked(dataset: Dataset, names: dict[str, str]) -> Examples:
    def attempt(picture: Picture) -> Example | str:
        try:
            return _example(dataset, picture, names)
        except UserError as error:
            return str(error)

    with ThreadPoolExecutor(min(psutil.cpu_count() or 1, 16)) as threads:
        attempts = threads.map(attempt, dataset.pictures)
        results = list(
            tqdm(attempts, f"Checking {dataset.folder}", len(dataset.pictures), leave=False, disable=None)
        )
    faults = [result for result in results if isinstance(result, str)]
    if faults:
        more = [f"... and {len(faults) - _MOST_LISTED} more."] if len(faults) > _MOST_LISTED else []
        heading = f"{len(faults)} of the images in {dataset.folder} cannot be trained on:"
        raise UserError("\n  ".join([heading, *faults[:_MOST_LISTED], *more]))
    return tuple(result for result in results if isinstance(result, Example))


def _example(dataset: Dataset, picture: Picture, names: dict[str, str]) -> Example:
    path = dataset.path(picture)
    height, width = read_image(path).shape[:2]  # Only decoding shows that a file was cut short.
    if (width, height) != (picture.width, picture.height):
        stated = f"{picture.width}×{picture.height}"
        if picture.instances:
            raise UserError(
                f"{path} is {width}×{height}, but its masks are {stated}. Put back the labelled image."
            )
        print_note(
            f"Warning: {path} is {width}×{height}, not {stated} as listed. Having no masks, it is kept."
        )
    instances = tuple(
        replace(i, class_name=names[class_key(i.class_name)], extra={}) for i in picture.instances
    )
    return Example(path, replace(picture, width=width, height=height, instances=instances))
