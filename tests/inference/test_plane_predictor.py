"""The shipped predictor, and the grouping of its answers into planes."""

import json
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image
from polygon_rooms import CEILING, FIRST_WALL, FLOOR, PLANS, Room, khronos_issues, read_model

from panosite.cli.main import main
from panosite.core.dataset import read_dataset
from panosite.core.errors import UserError
from panosite.core.images import read_image, write_image
from panosite.core.reproject import reproject
from panosite.core.sphere import Lens
from panosite.inference.planes import network
from panosite.inference.planes.network import INPUT, OUTPUT, Fields
from panosite.inference.planes.predictor import load_predictor, maps_of
from panosite.stats.plane_scores import object_iou, true_plane_maps


@pytest.fixture(scope="module")
def predictor():
    return load_predictor(device="cpu")


def test_the_weights_ship_in_under_10_mb():
    assert Path(network.__file__).with_name(network.WEIGHTS).stat().st_size < 10e6


def test_the_networks_lens_projects_its_own_rays_to_their_pixels():
    x, y = INPUT.project(INPUT.rays())
    rows, columns = np.mgrid[: INPUT.height, : INPUT.width] + 0.5
    assert np.abs(x - columns).max() < 0.01 and np.abs(y - rows).max() < 0.01


def test_noisy_answers_are_grouped_into_the_rooms_planes():
    room, lens = Room(PLANS["pentagon"]), Lens.panorama(256)
    numbers = room.shoot()[1]
    table = np.zeros((8, 14), np.float32)
    table[FLOOR, 1] = table[CEILING, 2] = table[FIRST_WALL:, 3] = table[:, -1] = 9
    table[FIRST_WALL:, 4:7] = [(*normal, np.log(away / room.camera)) for *_, normal, away in room.walls()]
    answers = table[reproject(numbers, lens, OUTPUT, np.eye(3), nearest=True)]
    answers += np.random.default_rng(0).normal(0, 0.04, answers.shape)
    maps = maps_of(Fields(*torch.from_numpy(answers).permute(2, 0, 1)[None].split([4, 2, 1, 6, 1], 1)), lens)
    assert len(maps.planes) == 7 and object_iou(maps.numbers, numbers) > 0.96
    found = sorted(plane.distance * room.camera for plane in maps.planes.values() if plane.kind == "wall")
    assert found == pytest.approx(sorted(away for *_, away in room.walls()), rel=0.01)


def test_it_finds_the_large_planes_of_a_rendered_corridor(predictor, rendered_panoramas):
    dataset = read_dataset(rendered_panoramas)
    picture = dataset.pictures[0]
    maps = predictor.predict(read_image(dataset.path(picture)), Lens.panorama(picture.height))
    for found, true in zip((maps.horizontal, maps.vertical), true_plane_maps(dataset, picture), strict=True):
        large = np.bincount(true.ravel())[true] > 0.02 * true.size
        assert object_iou(found, true * large) > 0.5


def test_a_file_of_other_weights_is_refused(predictor, tmp_path):
    network.write_weights(tmp_path / "other.safetensors", {"weight": torch.zeros(3)})
    (tmp_path / "empty.safetensors").touch()
    for name, message in (("other", "does not hold a plane"), ("empty", "damaged"), ("gone", "not a file")):
        with pytest.raises(UserError, match=message):
            predictor.network.load(tmp_path / f"{name}.safetensors")


def test_the_command_needs_nothing_but_a_panorama(rendered_panoramas, tmp_path, capsys):
    dataset = read_dataset(rendered_panoramas)
    picture = dataset.pictures[0]
    write_image(tmp_path / "corridor.png", read_image(dataset.path(picture)))
    height = str(picture.pose.position[2])
    assert (
        main(["planes", str(tmp_path / "corridor.png"), str(tmp_path / "out"), "--camera-height", height])
        == 0
    )
    assert "corridor.glb" in capsys.readouterr().out
    assert khronos_issues(tmp_path / "out/corridor.glb") == []

    found, true = (
        np.asarray(Image.open(tmp_path / "out/corridor.vertical.png")),
        true_plane_maps(dataset, picture)[1],
    )
    # The corridor's far side: the foot of the near one is behind the operator's helmet.
    far_side = np.bincount(true[true > 0]).argsort()[-2]
    number, plane = np.bincount(found[true == far_side]).argmax(), picture.extra["plane_list"][far_side - 1]
    [entry] = [
        e for e in json.loads((tmp_path / "out/corridor.json").read_text())["planes"] if e["number"] == number
    ]
    assert entry["distance"] == pytest.approx(
        np.dot(plane["normal"], picture.pose.position) - plane["offset"], rel=0.15
    )
    assert f"wall_{number}" in read_model(tmp_path / "out/corridor.glb")
