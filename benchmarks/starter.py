"""The scores on a model's card, from `segment` and `evaluate` as users run them.

    python benchmarks/starter.py --panoramas PANORAMAS --walks WALKS --real PHOTOGRAPHS [--model DIR]

`reproduce.py` renders the first two. PHOTOGRAPHS holds `images/` and the `boxes.json` that `box_scores.py`
describes. Each part is left out if its folder is.
"""

import argparse
import json
import statistics
import tempfile
from pathlib import Path
from typing import Any

from box_scores import score_boxes
from object_counts import count_errors, walks_of

from panosite import evaluate, read_dataset, segment
from panosite.inference.detectors.card import read_card
from panosite.stats.evaluate import match_pictures

FULL_CURVE = 0.05


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--panoramas", type=Path, help="a dataset of rendered panoramas")
    parser.add_argument("--walks", type=Path, help="a dataset of rendered walks")
    parser.add_argument("--real", type=Path, help="a folder with images/ and boxes.json")
    parser.add_argument("--model", type=Path, help="default: the starter")
    arguments = parser.parse_args()
    if not (arguments.panoramas or arguments.walks or arguments.real):
        parser.error("name at least one of --panoramas, --walks and --real")
    threshold = read_card(arguments.model).threshold
    result: dict[str, Any] = {"threshold": threshold}
    with tempfile.TemporaryDirectory() as scratch:

        def predict(source: Path, name: str, lowest: float) -> Path:
            out = Path(scratch, name)
            return segment(source, out, overlays=False, model=arguments.model, threshold=lowest).folder

        if arguments.real:
            found = read_dataset(predict(arguments.real / "images", "real", FULL_CURVE))
            result["real"] = score_boxes(found.pictures, arguments.real / "boxes.json", threshold)
        if arguments.panoramas:
            found = predict(arguments.panoramas, "panoramas", FULL_CURVE)
            result["renders"] = evaluate(found, arguments.panoramas).summary()
            result["false_objects_per_empty_panorama"] = false_objects(found, arguments.panoramas, threshold)
        if arguments.walks:
            result["walks"] = walk_scores(predict(arguments.walks, "walks", threshold), arguments.walks)
    print(json.dumps(result))


def walk_scores(predicted: Path, truth: Path) -> dict[str, Any]:
    scores = evaluate(predicted, truth).summary()
    found, true = (walks_of(read_dataset(folder).pictures) for folder in (predicted, truth))
    counts = count_errors([found[name] for name in true], list(true.values()))
    return {key: scores.get(key) for key in ("hota", "idf1", "deta", "assa", "images")} | counts


def false_objects(predicted: Path, truth: Path, threshold: float) -> float | None:
    found, true = read_dataset(predicted).pictures, read_dataset(truth).pictures
    counts = [
        sum((instance.score or 0) >= threshold for instance in found[match].instances)
        for place, match in match_pictures(found, true).items()
        if true[place].scenario == "empty_structure"
    ]
    return round(statistics.fmean(counts), 2) if counts else None


if __name__ == "__main__":
    main()
