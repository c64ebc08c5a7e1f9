"""The accuracy of `planes` without SAM: the predictor's masks, and walls' distances from it and from truth.

    python benchmarks/planes.py --seed 1 [--dataset PANORAMAS]

True planes are given as a bare PNG, so that neither their kinds nor the camera's lean are known.
"""

import argparse
import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from plane_cases import render

from panosite.core.coverage import AnyLens
from panosite.core.dataset import read_dataset
from panosite.core.footage import lens_of_picture
from panosite.core.images import read_image
from panosite.inference.planes.label_files import LabelFiles
from panosite.inference.planes.level import level_of
from panosite.inference.planes.placing import place_planes
from panosite.inference.planes.predictor import load_predictor
from panosite.inference.planes.surfaces import PlaneMaps
from panosite.stats.plane_scores import mean_object_iou

LARGE = 0.01  # of the picture


def wall_errors(
    maps: PlaneMaps, true: PlaneMaps, lens: AnyLens, level: np.ndarray | None
) -> Iterator[tuple[float, float]]:
    """Each true wall's share of the picture, and the error of the wall that lies most on it: NaN if none."""
    placed, walls = place_planes(maps, lens, level).planes, maps.vertical
    for number, plane in true.planes.items():
        if plane.kind == "wall" and plane.distance:
            under = walls[true.numbers == number]
            found = placed.get(int(np.bincount(under[under > 0], minlength=1).argmax()))
            error = abs(found.distance / plane.distance - 1) if found and found.distance else np.nan
            yield len(under) / walls.size, error


def summary(walls: list[tuple[float, float]]) -> dict[str, float]:
    areas, errors = np.array(walls).T
    placed = np.isfinite(errors)
    median, ninetieth, worst = np.percentile(errors[placed], [50, 90, 100]).round(4).tolist()
    return {
        "walls": len(walls),
        "placed": int(placed.sum()),
        "area_left_out": round(areas[~placed].sum() / areas.sum(), 4),
        "within_2_percent": int((errors[placed] < 0.02).sum()),
        "median_error": median,
        "ninetieth_percentile_error": ninetieth,
        "worst_error": worst,
    }


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--dataset", type=Path, help="panoramas with true planes, instead of rendering some")
    parser.add_argument("--panoramas", type=int, default=48)
    parser.add_argument("--predictor", type=Path, help="its weights (default: those that ship)")
    parser.add_argument("--device", help="default: a GPU if there is one")
    arguments = parser.parse_args()
    predictor = load_predictor(arguments.predictor, arguments.device)

    pairs, from_predictor, from_truth = [], [], []
    with tempfile.TemporaryDirectory() as scratch:
        ready = arguments.dataset
        dataset = read_dataset(ready) if ready else render(Path(scratch), arguments.seed, arguments.panoramas)
        truths = LabelFiles(dataset.folder)
        for picture in dataset.pictures[: arguments.panoramas]:
            pixels, lens = read_image(dataset.path(picture)), lens_of_picture(picture)
            true, level = truths.read(picture.file_name, lens), level_of(pixels, lens)
            bare = LabelFiles(dataset.folder / picture.extra["planes"]).read(picture.file_name, lens)
            predicted = predictor.predict(pixels, lens)
            pairs.append((predicted, true))
            from_truth += wall_errors(bare, true, lens, level)
            from_predictor += [wall for wall in wall_errors(predicted, true, lens, level) if wall[0] > LARGE]
    result = {
        "panoramas": len(pairs),
        "horizontal_iou": round(mean_object_iou((p.horizontal, t.horizontal) for p, t in pairs), 4),
        "vertical_iou": round(mean_object_iou((p.vertical, t.vertical) for p, t in pairs), 4),
        "large_walls_from_the_predictor": summary(from_predictor),
        "walls_from_true_planes": summary(from_truth),
    }
    print(json.dumps(result))


if __name__ == "__main__":
    main()
