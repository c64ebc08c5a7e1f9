"""Panoramas with true planes, and coarse maps of them to be sharpened, for the SAM benchmarks."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from panosite.core.dataset import Dataset, read_dataset
from panosite.core.images import read_image
from panosite.core.sphere import Lens
from panosite.inference.planes.predictor import PlanePredictor
from panosite.inference.resizing import resized_labels
from panosite.stats.plane_scores import true_plane_maps

LENS = Lens.panorama(512)
"""The publication's size."""


@dataclass(frozen=True)
class Case:
    name: str
    pixels: np.ndarray
    truth: list[np.ndarray]  # Horizontal, then vertical
    targets: dict[str, list[np.ndarray]]


def render(folder: Path, seed: int, scenes: int) -> Dataset:
    from panosite.batch.generate import generate
    from panosite.procgen.job import Job
    from panosite.procgen.settings.files import override
    from panosite.procgen.settings.schema import Settings

    settings = override(Settings(), ["cameras.count=1", "labels.planes=true"])
    generate(folder, Job(settings, seed=seed, view="panorama", size=LENS.height, quality="draft"), scenes)
    return read_dataset(folder)


def coarsened(maps: list[np.ndarray], rng: np.random.Generator) -> list[np.ndarray]:
    """True maps as a weak model might give them: bent by about 1.5°, and at a sixteenth of the size."""
    size, spread = (LENS.width, LENS.height), 1.5 / 360 * LENS.width
    x, y = np.meshgrid(*(np.arange(side, dtype=np.float32) for side in size))
    across, down = cv2.split(
        cv2.resize(rng.normal(0, spread, (8, 16, 2)).astype(np.float32), size, interpolation=cv2.INTER_CUBIC)
    )
    rows, columns = (
        (y + down).round().astype(int).clip(0, LENS.height - 1),
        (x + across).round().astype(int) % LENS.width,
    )
    coarse = []
    for bent in (true[rows, columns] for true in maps):
        labels = np.unique(bent)
        shares = [
            cv2.resize(np.float32(bent == k), None, fx=1 / 16, fy=1 / 16, interpolation=cv2.INTER_AREA)
            for k in labels
        ]
        coarse.append(labels[np.argmax([cv2.resize(share, size) for share in shares], axis=0)])
    return coarse


def cases(dataset: Dataset, count: int, seed: int, predictor: PlanePredictor | None) -> Iterator[Case]:
    for place, picture in enumerate(dataset.pictures[:count]):
        pixels = cv2.resize(
            read_image(dataset.path(picture)), (LENS.width, LENS.height), interpolation=cv2.INTER_AREA
        )
        truth = [resized_labels(true, pixels.shape) for true in true_plane_maps(dataset, picture)]
        targets = {"coarsened": coarsened(truth, np.random.default_rng([seed, place]))}
        if predictor:
            predicted = predictor.predict(pixels, LENS)
            targets["predictor"] = [predicted.horizontal, predicted.vertical]
        yield Case(Path(picture.file_name).stem, pixels, truth, targets)
