import json
import re
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from panosite.batch.generate import generate
from panosite.core.classes import CLASSES
from panosite.core.dataset import read_dataset
from panosite.core.images import read_image
from panosite.procgen.job import Job
from panosite.procgen.settings.files import override
from panosite.procgen.settings.schema import Settings

pytestmark = pytest.mark.skipif(not find_spec("blenderproc"), reason="BlenderProc needs Python 3.11")

CHANGES = ["effects.enabled=false", "labels.depth=true", "labels.normals=true", "cameras.count=2"]
JOB = Job(override(Settings(), CHANGES), seed=2, scenario="door_corridor", size=128)


@pytest.mark.parametrize(("job", "scenes"), [(JOB, 2), (replace(JOB, view="panorama", size=96), 1)])
def test_both_engines_give_the_same_dataset(tmp_path, job, scenes):
    for engine in ("cycles", "blenderproc"):
        generate(tmp_path / engine, job, scenes, engine=engine, workers=1, progress=False)
    ours, theirs = read_dataset(tmp_path / "cycles"), read_dataset(tmp_path / "blenderproc")
    assert theirs.info["engine"] == "blenderproc"
    overlaps = []
    for a, b in zip(ours.pictures, theirs.pictures, strict=True):
        assert replace(a, instances=()) == replace(b, instances=())
        for first, second in zip(a.instances, b.instances, strict=True):
            assert (first.class_name, first.track_id) == (second.class_name, second.track_id)
            x, y = first.mask.bitmap(), second.mask.bitmap()
            overlaps.append((x & y).sum() / (x | y).sum())
        depths = [np.asarray(Image.open(d.folder / a.extra["depth"]), float) for d in (ours, theirs)]
        assert np.quantile(np.abs(depths[0] - depths[1]), 0.98) <= 2
        for name, limit in ((a.file_name, 8), (a.extra["normals"], 1)):
            x, y = (read_image(dataset.folder / name).astype(int) for dataset in (ours, theirs))
            assert np.median(np.abs(x - y)) <= limit
    assert len(overlaps) > 3 and min(overlaps) >= 0.98


def test_the_script_in_the_guide_runs(tmp_path, python):
    guide = (Path(__file__).parents[2] / "docs/blenderproc.md").read_text(encoding="utf-8")
    (script,) = re.findall(r"```python\n(.*?)```", guide, re.DOTALL)
    run = python("-c", script.replace("size=512", "size=64"))
    assert "Traceback" not in run.communicate()[1]
    coco = json.loads((tmp_path / "my_coco/coco_annotations.json").read_bytes())
    assert [(image["width"], image["height"]) for image in coco["images"]] == [(64, 64)] * 3
    assert "door" in {CLASSES[annotation["category_id"] - 1] for annotation in coco["annotations"]}
