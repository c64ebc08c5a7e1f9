"""What a release wrote must open whole in every later one. `stored/` is never edited or written again.

A model's weights are too large to keep, so `tensors.json` lists their names and shapes.
"""

import json
import shutil
import tomllib
from dataclasses import asdict
from pathlib import Path

import pytest

from panosite import load_settings, merge, read_dataset
from panosite.core.dataset import write_dataset
from panosite.core.images import image_size
from panosite.procgen.settings.files import settings_to_dict

pytestmark = pytest.mark.parametrize(
    "release", sorted(Path(__file__).with_name("stored").glob("[0-9]*")), ids=lambda folder: folder.name
)


def content(folder):
    coco = json.loads((folder / "annotations.json").read_text("utf-8"))
    return {key: coco[key] for key in ("categories", "images", "annotations")}


def test_a_dataset_loses_nothing(release, tmp_path):
    dataset = read_dataset(release / "dataset")
    (picture,) = dataset.pictures
    assert image_size(dataset.path(picture)) == (picture.width, picture.height)
    assert picture.instances and picture.pose and picture.extra["plane_list"]
    write_dataset(tmp_path, dataset.classes, dataset.pictures, "test")
    assert content(tmp_path) == content(release / "dataset")


def test_a_shard_still_merges(release, tmp_path):
    merge(tmp_path / "merged", [shutil.copytree(release / "dataset", tmp_path / "shard")], progress=False)
    assert content(tmp_path / "merged") == content(release / "dataset")


def test_every_setting_keeps_its_value(release):
    written = tomllib.loads((release / "settings.toml").read_text("utf-8"))
    del written["format_version"]
    read = settings_to_dict(load_settings(release / "settings.toml"))
    assert {
        group: {name: read[group][name] for name in values} for group, values in written.items()
    } == written


def test_a_model_loads(release, tmp_path):
    torch = pytest.importorskip("torch")
    from safetensors.torch import save_file

    from panosite.inference.detectors.loading import load_network

    folder = shutil.copytree(release / "model", tmp_path / "model")
    shapes, card = (json.loads((folder / name).read_text("utf-8")) for name in ("tensors.json", "model.json"))
    save_file(
        {name: torch.ones(shape).half() for name, shape in shapes.items()}, folder / "weights.safetensors"
    )
    network = load_network(folder)
    del card["format_version"]
    assert json.loads(json.dumps(asdict(network.card))).items() >= card.items()
    assert all((network.own_weights()[name] == 1).all() for name in shapes)
