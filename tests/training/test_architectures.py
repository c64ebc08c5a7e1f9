import json
import subprocess
import sys
from importlib.util import find_spec

import numpy as np
import pytest
import torch
from toy_sites import toy_dataset, toy_picture

from panosite.inference.detectors.loading import load_network
from panosite.training.learner import Learner
from panosite.training.loader import collate
from panosite.training.options import Options
from panosite.training.run import train
from panosite.training.samples import Sample
from panosite.training.team import Team

RECIPES = {
    "rfdetr-seg-nano": {"start": "dinov2", "size": 84, "epochs": 50, "learning_rate": 5e-4},
    "mask2former": {"start": "dinov2", "size": 56, "epochs": 40, "learning_rate": 2e-4},
    "yolo11n-seg": {"start": "random", "size": 64, "epochs": 500, "learning_rate": 2e-3},
}
if not find_spec("ultralytics"):
    del RECIPES["yolo11n-seg"]

FIND = """
import json, sys
from panosite.core.images import read_image
from panosite.core.sphere import Lens
from panosite.inference.detectors import load_detector
from panosite.inference.segmenter import Segmenter

for folder in sys.argv[2:]:
    found = Segmenter(load_detector(folder), threshold=0.02).instances(read_image(sys.argv[1]), Lens.face(64))
    best = {instance.class_name: instance.mask.box for instance in reversed(found)}
    print(json.dumps(best))
"""


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    """The folder of each architecture's model, overfitted to two pictures."""
    folder = tmp_path_factory.mktemp("architectures")
    data = toy_dataset(folder / "data", 2, classes=("unused", "window", "door"))
    for arch, recipe in RECIPES.items():
        train(
            folder / arch,
            data,
            arch=arch,
            batch_size=2,
            held_back=0,
            augment=False,
            validate_every=999,
            **recipe,
        )
    return folder


@pytest.fixture(scope="module")
def found_elsewhere(models):
    folders = [models / arch for arch in RECIPES]
    command = [sys.executable, "-c", FIND, models / "data/images/data_0.png", *folders]
    lines = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout.splitlines()
    return dict(zip(RECIPES, map(json.loads, lines), strict=True))


@pytest.mark.parametrize("arch", RECIPES)
def test_a_model_learns_and_names_its_classes_in_a_new_process(found_elsewhere, arch):
    for instance in toy_picture(0)[1]:
        assert found_elsewhere[arch][instance.class_name] == pytest.approx(instance.mask.box, abs=5)


@pytest.mark.parametrize("arch", RECIPES)
def test_a_batch_without_objects_teaches_that_there_are_none(models, arch):
    network = load_network(models / arch)
    size = network.card.size
    views = [toy_picture(number, size)[0] for number in range(2)]
    batch = collate(
        [Sample(view, np.zeros((0, size, size), np.uint8), np.zeros(0, int)) for view in views],
        network.mask_size,
    )
    learner = Learner(network, Options(), Team(torch.device("cpu")))
    before, after = (sum(learner.step(batch, 1e-4, steps).values()) for steps in range(2))
    assert 0 < after < before
