"""A run's page: curves, scores by class, the confusion matrix and the worst images."""

from collections import defaultdict
from pathlib import Path

import numpy as np

from ..core.images import read_image
from ..core.pages import data_uri, write_page
from ..core.preview import labelled_tile
from ..inference.detectors.network import Network
from ..inference.options import Layout
from .corpus import Corpus, Example
from .outcome import Result
from .validate import predict

REPORT = "index.html"
_WORST = 6
_TILE = 900


def write_report(folder: Path, result: Result, corpus: Corpus, network: Network, layout: Layout) -> None:
    history, scores = result.chosen.history, result.chosen.scores
    badness = scores.badness if scores else ()
    worst = sorted(
        (place for place, mistakes in enumerate(badness) if mistakes), key=lambda place: -badness[place]
    )
    write_page(
        folder / REPORT,
        Path(__file__).parent / "templates" / "report.html",
        card=network.card,
        result=result,
        corpus=corpus,
        losses=_curves(history.losses),
        validations=_curves(history.validations, map50="mAP50", map="mAP50-95"),
        worst=[
            (corpus.scored[k], badness[k], *_tiles(corpus.scored[k], network, layout)) for k in worst[:_WORST]
        ],
    )


def _curves(points: list[dict[str, float]], **titles: str) -> dict[str, list[tuple[float, float]]]:
    curves = defaultdict(list)
    for point in points:
        for name in point:
            if name != "epoch":
                curves[titles.get(name, name)].append((point["epoch"], point[name]))
    return dict(curves)


def _tiles(example: Example, network: Network, layout: Layout) -> list[str]:
    """The picture with its labels, and with what the model finds."""
    image, true = read_image(example.path), example.picture
    found = predict(network, example, layout, network.card.threshold)
    size = [max(1, round(side * _TILE / max(true.width, true.height))) for side in (true.width, true.height)]
    return [data_uri(np.asarray(labelled_tile(image, side.instances, *size))) for side in (true, found)]
