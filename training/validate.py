"""Scores as `segment` would earn them: on whole pictures, with their views stitched."""

from collections.abc import Sequence
from dataclasses import replace

from tqdm import tqdm

from ..core.dataset import Picture
from ..core.footage import lens_of_picture
from ..core.images import read_image
from ..inference.detectors.loading import TorchDetector
from ..inference.detectors.network import Network
from ..inference.options import Layout
from ..inference.segmenter import Segmenter
from ..stats.scores import Scorer, Scores
from .corpus import Example, Examples

_LOWEST_SCORE = 0.05
_THRESHOLDS = tuple(percent / 100 for percent in range(15, 75, 5))
_FEWEST_OBJECTS = 30


def deciding(examples: Examples) -> Examples:
    """The pictures that choose among models: the panoramas, if there are any."""
    return tuple(example for example in examples if example.is_panorama) or examples


def predict(network: Network, example: Example, layout: Layout, threshold: float = _LOWEST_SCORE) -> Picture:
    segmenter = Segmenter(TorchDetector(network), layout, threshold)
    instances = segmenter.instances(read_image(example.path), lens_of_picture(example.picture))
    return replace(example.picture, instances=instances)


def score(network: Network, examples: Sequence[Example], layout: Layout, resamples: int = 0) -> Scores:
    """One picture's masks are held at a time, so memory does not grow with the set."""
    scorer = Scorer(network.card.classes, network.card.threshold)
    for example in tqdm(examples, "Scoring", leave=False, disable=None):
        scorer.add(predict(network, example, layout), example.picture)
    return scorer.result(resamples)


def best_threshold(network: Network, examples: Sequence[Example], layout: Layout) -> float:
    """The score that best balances misses and false alarms (F1), given enough objects to tell."""
    usual = network.card.threshold
    if sum(len(example.picture.instances) for example in examples) < _FEWEST_OBJECTS:
        return usual
    scorers = {threshold: Scorer(network.card.classes, threshold) for threshold in (usual, *_THRESHOLDS)}
    for example in tqdm(examples, "Choosing the threshold", leave=False, disable=None):
        found = predict(network, example, layout, min(scorers))
        for scorer in scorers.values():
            scorer.add(found, example.picture)

    def f1(threshold: float) -> float:
        confusion = scorers[threshold].result(0).confusion
        return 2 * confusion[:-1, :-1].trace() / (confusion[:-1].sum() + confusion[:, :-1].sum())

    return max(scorers, key=lambda threshold: (f1(threshold), -abs(threshold - usual)))
