"""Our tracker beside the published one, ByteTrack and OC-SORT, on rendered walks at one frame a second.

All get the same spoilt ground-truth masks. Each baseline is scored with the best of several settings.
The last line is JSON; `ratio` is the published tracker's time over ours.
"""

import argparse
import json
import math
import os
import subprocess
import sys
import tempfile
import time
import venv
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from noisy_detections import spoil
from object_counts import Walk, count_errors, walks_of

from panosite.batch.generate import generate
from panosite.core.dataset import Dataset, Picture, read_dataset
from panosite.core.files import cache_folder
from panosite.core.images import read_image
from panosite.core.sphere import Lens
from panosite.inference.tracking.choose import Tracker, make_tracker
from panosite.inference.tracking.sightings import extent
from panosite.procgen.job import Job
from panosite.procgen.settings.files import override
from panosite.procgen.settings.schema import Settings
from panosite.stats.track_scores import score_tracks

TRACKERS_PACKAGE = "trackers==2.6.1"


def render(folder: Path, seed: int, walks: int, frames: int, size: int) -> Dataset:
    settings = override(Settings(), [f"walk.frames={frames}", "scenarios.empty_structure=0"])
    generate(folder, Job(settings, seed, view="walk", size=size, quality="draft"), walks)
    return read_dataset(folder)


def follow(dataset: Dataset, walks: list[Walk], make: Callable[[int], Tracker]) -> tuple[list[Walk], float]:
    """The tracked walks, and the CPU seconds taken without reading the images."""
    tracked, seconds = [], 0.0
    for number, walk in enumerate(walks):
        tracker = make(number)
        for picture in walk:
            pixels = read_image(dataset.path(picture))
            start = time.process_time()
            tracker.update(pixels, picture.time or 0.0, picture.instances)
            seconds += time.process_time() - start
        start = time.process_time()
        survey = tracker.finish()
        tracked.append([survey.revise(k, picture) for k, picture in enumerate(walk)])
        seconds += time.process_time() - start
    return tracked, seconds


def box_trackers(python: Path | None, found: list[Walk], truth: list[Walk]) -> dict[str, dict[str, Any]]:
    """The best row of ByteTrack and of OC-SORT. Their package needs numpy 2, so it lives apart."""
    if python is None:
        home = cache_folder("trackers-environment")
        python = home / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
        if not python.exists():
            venv.create(home, with_pip=True)
        subprocess.run(
            [python, "-m", "pip", "install", "-q", TRACKERS_PACKAGE], check=True, stdout=sys.stderr
        )
    boxes = json.dumps([[_boxes(picture) for picture in walk] for walk in found])
    script = Path(__file__).with_name("box_trackers.py")
    output = subprocess.run([python, script], input=boxes, stdout=subprocess.PIPE, text=True, check=True)
    rows = defaultdict(list)
    for run in json.loads(output.stdout):
        tracked = [list(map(_with_ids, walk, ids)) for walk, ids in zip(found, run["ids"], strict=True)]
        # Boxes that got no id are scored both ways: as tracks of one frame, and left out.
        for version in (tracked, [[_identified(picture) for picture in walk] for walk in tracked]):
            rows[run["name"]].append(judge(version, truth, run["seconds"]) | {"settings": run["settings"]})
    return {name: max(own, key=lambda row: row["hota"]) for name, own in rows.items()}


def _boxes(picture: Picture) -> list[list[float]]:
    """In degrees. An object across the panorama's edge gets its true, narrow box."""
    lens, boxes = Lens("equirectangular", picture.width, picture.height), []
    for instance in picture.instances:
        middle, _, _, width = np.degrees(extent(instance.mask, lens, np.eye(3)))
        _, top, _, height = np.multiply(instance.mask.box, 180 / picture.height)
        boxes.append([middle - width / 2, top, middle + width / 2, top + height, instance.score])
    return boxes


def _with_ids(picture: Picture, ids: list[int]) -> Picture:
    pairs = zip(picture.instances, ids, strict=True)
    return replace(picture, instances=tuple(replace(i, track_id=None if k < 0 else k) for i, k in pairs))


def _identified(picture: Picture) -> Picture:
    return replace(picture, instances=tuple(i for i in picture.instances if i.track_id is not None))


def judge(tracked: list[Walk], truth: list[Walk], seconds: float) -> dict[str, Any]:
    scores = score_tracks(
        pair for walks in zip(tracked, truth, strict=True) for pair in zip(*walks, strict=True)
    )
    errors = [error for walks in zip(tracked, truth, strict=True) for error in position_errors(*walks)]
    return {
        "hota": round(100 * scores.hota, 1),
        "detection": round(100 * scores.detection, 1),
        "association": round(100 * scores.association, 1),
        "idf1": round(100 * scores.idf1, 1),
        **count_errors(tracked, truth),
        "placed": len(errors),
        "median_metres": round(float(np.median(errors)), 2) if errors else None,
        "p90_metres": round(float(np.quantile(errors, 0.9)), 2) if errors else None,
        "ms_a_frame": round(1000 * seconds / sum(map(len, truth)), 1),
    }


def position_errors(tracked: Walk, truth: Walk) -> list[float]:
    """Metres on the plan, for each placed object. Only a leg's first camera is laid onto the true one."""
    true_places = {i.track_id: i.extra["position"] for picture in truth for i in picture.instances}
    starts, places, sources = {}, {}, defaultdict(Counter)
    for picture, true in zip(tracked, truth, strict=True):
        if picture.pose and true.pose:
            start, true_start = starts.setdefault(picture.extra.get("leg"), (picture.pose, true.pose))
            turn = true_start.matrix @ start.matrix.T
            for i in (i for i in picture.instances if "position" in i.extra):
                places[i.track_id] = (
                    turn @ np.subtract(i.extra["position"], start.position) + true_start.position
                )
                sources[i.track_id][i.extra.get("truth")] += 1
    objects = {track: own.most_common(1)[0][0] for track, own in sources.items()}
    return [math.dist(places[track][:2], true_places[true][:2]) for track, true in objects.items() if true]


def compare(dataset: Dataset, seed: int, python: Path | None) -> dict[str, Any]:
    truth = [
        walk for walk in walks_of(dataset.pictures).values() if any(picture.instances for picture in walk)
    ]
    found = [spoil(walk, np.random.default_rng([seed, k])) for k, walk in enumerate(truth)]
    heights = [float(np.mean([p.pose.position[2] for p in walk if p.pose])) for walk in truth]
    makers = {
        "ours": lambda _: make_tracker("sphere", "equirectangular"),
        "ours_height_given": lambda k: make_tracker("sphere", "equirectangular", heights[k]),
        "published": lambda _: make_tracker("published", "equirectangular"),
    }
    rows = {}
    for name, make in makers.items():
        tracked, seconds = follow(dataset, found, make)
        rows[name] = judge(tracked, truth, seconds)
    rows |= box_trackers(python, found, truth)
    true_ids = [
        [_with_ids(p, [i.extra.get("truth", -1) for i in p.instances]) for p in walk] for walk in found
    ]
    rows["true_ids"] = judge(true_ids, truth, 0)
    for name, row in rows.items():
        print(f"{name:18}", "  ".join(f"{key} {value}" for key, value in row.items() if value is not None))
    detections = [i for walk in found for picture in walk for i in picture.instances]
    hits = sum("truth" in i.extra for i in detections)
    best = max(rows[name]["hota"] for name in ("published", "bytetrack", "ocsort"))
    return rows | {
        "frames": sum(map(len, truth)),
        "recall": round(hits / sum(len(picture.instances) for walk in truth for picture in walk), 3),
        "precision": round(hits / len(detections), 3),
        "hota_lead": round(rows["ours"]["hota"] - best, 1),
        "ratio": round(rows["published"]["ms_a_frame"] / rows["ours"]["ms_a_frame"], 2),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--walks", type=int, default=4)
    parser.add_argument("--frames", type=int, default=30, help="in each walk")
    parser.add_argument("--size", type=int, default=512, help="height of the panoramas")
    parser.add_argument(
        "--dataset", type=Path, help="walks from `panosite generate --view walk`, in place of new ones"
    )
    parser.add_argument("--python", type=Path, help=f"of an environment that has {TRACKERS_PACKAGE} already")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        sizes = arguments.seed, arguments.walks, arguments.frames, arguments.size
        dataset = read_dataset(arguments.dataset) if arguments.dataset else render(Path(scratch), *sizes)
        print(json.dumps(compare(dataset, arguments.seed, arguments.python)))


if __name__ == "__main__":
    main()
