"""`panosite planes --labels`, on the files that users have."""

import json
import shutil

import numpy as np
import pytest
from PIL import Image
from polygon_rooms import FIRST_WALL, PLANS, Room, colour, read_model, write_exr, write_exr_pair

from panosite.cli.main import main
from panosite.core.dataset import read_dataset
from panosite.core.errors import UserError
from panosite.core.images import write_image
from panosite.core.sphere import Lens
from panosite.core.video import write_video
from panosite.inference.planes.find import find_planes
from panosite.inference.planes.label_files import LabelFiles
from panosite.stats.plane_scores import object_iou, true_plane_maps

ROOM = Room(PLANS["pentagon"])
PIXELS, NUMBERS = ROOM.shoot()
LENS = Lens.panorama(256)
DISTANCES = sorted(distance for *_, distance in ROOM.walls())


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    folder = tmp_path_factory.mktemp("originals")
    write_image(folder / "hall.jpg", PIXELS)
    write_image(folder / "map.png", NUMBERS)
    write_exr_pair(folder / "hall", ROOM)
    return folder


@pytest.fixture
def site(originals, tmp_path, monkeypatch):
    """The working folder holds hall.jpg, its EXR pair and map.png."""
    monkeypatch.chdir(shutil.copytree(originals, tmp_path / "étage 2"))
    return tmp_path / "étage 2"


def wall_distances(path):
    walls = [mesh for name, mesh in read_model(path).items() if name.startswith("wall")]
    return sorted(-wall.vertices[0] @ wall.face_normals[0] for wall in walls)


def run(source, labels, *more, out="out"):
    return main(["planes", source, out, "--labels", labels, "--sharpen", "none", *more])


def test_a_png_gives_masks_an_overlay_positions_and_a_model(site, capsys):
    assert run("hall.jpg", "map.png", "--camera-height", "1.5") == 0
    assert capsys.readouterr().out.startswith("hall.jpg: 2 horizontal and 5 vertical planes")
    assert np.array_equal(Image.open("out/hall.horizontal.png"), NUMBERS * (NUMBERS < FIRST_WALL))
    assert np.array_equal(Image.open("out/hall.vertical.png"), NUMBERS * (NUMBERS >= FIRST_WALL))
    assert Image.open("out/hall.overlay.jpg").size == (512, 256)
    assert wall_distances("out/hall.glb") == pytest.approx(DISTANCES, rel=0.02)
    floor, ceiling, *walls = json.loads((site / "out/hall.json").read_text())["planes"]
    assert floor == {"number": 1, "kind": "floor", "normal": [0, 0, 1], "distance": 1.5}
    assert ceiling["distance"] == pytest.approx(1.5, rel=0.02)
    assert sorted(wall["distance"] for wall in walls) == pytest.approx(DISTANCES, rel=0.02)


def test_a_height_that_is_only_assumed_is_said_to_be(site, capsys):
    run("hall.jpg", "map.png")
    assert "--camera-height" in capsys.readouterr().err
    assert wall_distances("out/hall.glb") == pytest.approx(np.multiply(DISTANCES, 1.7 / 1.5), rel=0.02)


@pytest.mark.parametrize("labels", ["hall.h_planes.exr", "hall.v_planes.exr", "hall", "."])
def test_an_exr_pair_is_found_and_gives_its_own_scale(site, labels):
    assert run("hall.jpg", labels) == 0
    assert wall_distances("out/hall.glb") == pytest.approx(DISTANCES, rel=0.002)
    assert (
        object_iou(np.asarray(Image.open("out/hall.vertical.png")), NUMBERS * (NUMBERS >= FIRST_WALL)) > 0.97
    )


@pytest.mark.parametrize("frame", [((-1, 0), (0, -1)), ((0, 1), (1, 0)), ((1, 0), (0, -1))])
def test_exr_walls_are_rescaled_and_never_contradict_their_own_pixels(site, frame):
    write_exr_pair("hall", ROOM, scale=1.3, frame=frame)
    run("hall.jpg", "hall.h_planes.exr", "--camera-height", "1.5")
    meshes = read_model("out/hall.glb")
    for _, _, normal, distance in ROOM.walls():
        assert any(
            np.allclose(-mesh.vertices[:, :2] @ normal, distance, rtol=0.02) for mesh in meshes.values()
        )


def palette_image(numbers, colours):
    image = Image.fromarray(numbers)
    image.putpalette(np.uint8(colours).tobytes())
    return image


HOLED = np.where(np.arange(512) // 20 == 7, 0, NUMBERS).astype(np.uint8)
COLOURS = np.uint8([(0, 0, 0), *map(colour, range(1, 8))])
SAVED_AS = {
    "16 bits": Image.fromarray(HOLED.astype(np.uint16) * 1000),
    "colours": Image.fromarray(COLOURS[HOLED]),
    "transparent": Image.fromarray(np.dstack([COLOURS[NUMBERS], (HOLED > 0) * np.uint8(255)])),
    "palette": palette_image(HOLED, COLOURS),
    "palette without black": palette_image(HOLED, COLOURS + 9),
    "reordered palette": palette_image(7 - HOLED, COLOURS[::-1]),
    "twice the size": Image.fromarray(HOLED.repeat(2, 0).repeat(2, 1)),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_png_reads_the_same_however_it_was_saved(form, tmp_path):
    SAVED_AS[form].save(tmp_path / "Hall.PNG")
    maps = LabelFiles(tmp_path).read("hall.jpg", LENS)
    assert np.array_equal(maps.numbers > 0, HOLED > 0)
    assert object_iou(maps.vertical, HOLED * (HOLED >= FIRST_WALL)) == 1


def test_the_masks_can_be_corrected_and_given_back(site):
    run("hall.jpg", "map.png")
    assert run("hall.jpg", "out", "--camera-height", "1.5", out="again") == 0
    assert wall_distances("again/hall.glb") == pytest.approx(DISTANCES, rel=0.02)


def test_one_label_for_all_walls_gives_masks_and_a_note(site, capsys):
    write_image("map.png", np.minimum(NUMBERS, FIRST_WALL))
    assert run("hall.jpg", "map.png") == 0
    assert "a plane needs a label of its own" in capsys.readouterr().err
    assert np.array_equal(np.asarray(Image.open("out/hall.vertical.png")) > 0, NUMBERS >= FIRST_WALL)
    assert wall_distances("out/hall.glb") == []


def test_an_empty_map_gives_empty_masks_and_no_model(site):
    write_image("map.png", 0 * NUMBERS)
    [room] = find_planes("hall.jpg", "out", "map.png", sharpen=None)
    assert (room.horizontal, room.vertical, room.model) == (0, 0, None)


def test_a_folder_keeps_pictures_of_one_name_apart_and_skips_what_is_no_panorama(site, capsys):
    for name in ("in/a/hall.jpg", "in/b/hall.jpg", "in/b/hall.webp"):
        write_image(name, PIXELS)
    write_image("in/snap.jpg", PIXELS[:, :300])
    write_image("in/a/hall.planes.png", NUMBERS)
    write_image("in/b/hall.planes.png", np.minimum(NUMBERS, FIRST_WALL))
    rooms = find_planes("in", "out", "in", sharpen=None)
    found = {room.stem.relative_to("out").as_posix(): room.vertical for room in rooms}
    assert found == {"a/hall": 5, "b/hall.jpg": 1, "b/hall.webp": 1}
    assert "snap.jpg is not a 360° panorama" in capsys.readouterr().err


def test_a_videos_frames_find_their_labels(site):
    write_video(site / "walk.mp4", [PIXELS] * 3, 1)
    for tick in range(2):
        write_image(f"maps/walk_{tick:06d}.png", NUMBERS)
    rooms = find_planes("walk.mp4", "out", "maps", sharpen=None, fps=0.5)
    assert [room.model.name for room in rooms] == ["walk_000000.glb", "walk_000001.glb"]


def test_a_generated_datasets_true_planes_give_true_distances(rendered_panoramas, tmp_path):
    dataset = read_dataset(rendered_panoramas)
    rooms = find_planes(rendered_panoramas, tmp_path / "out", rendered_panoramas, sharpen=None)
    for room, picture in zip(rooms, dataset.pictures, strict=True):
        assert np.array_equal(Image.open(f"{room.stem}.vertical.png"), true_plane_maps(dataset, picture)[1])
        walls = {name: mesh for name, mesh in read_model(room.model).items() if name.startswith("wall")}
        assert len(walls) >= 2
        for name, mesh in walls.items():
            plane = picture.extra["plane_list"][int(float(name.split("_")[1])) - 1]
            true = np.dot(plane["normal"], picture.pose.position) - plane["offset"]
            assert -mesh.vertices @ mesh.face_normals[0] == pytest.approx(true, rel=0.002)


BAND = np.ones((352, 1024))
FAULTS = {
    "hall.v_planes.exr is missing": (lambda site: (site / "hall.v_planes.exr").unlink(), "hall.h_planes.exr"),
    "hall.h_planes.exr is missing": (lambda site: (site / "hall.h_planes.exr").unlink(), "."),
    "map.png is 300×256, which is not the shape": (
        lambda site: write_image("map.png", NUMBERS[:, :300]),
        "map.png",
    ),
    "is 500×352, which is not the shape": (
        lambda site: write_exr("hall.h_planes.exr", Y=BAND[:, :500]),
        "hall",
    ),
    "hall.v_planes.exr is 512×176": (
        lambda site: write_exr("hall.v_planes.exr", RGB=np.ones((176, 512, 3))),
        "hall",
    ),
    "should have R, G and B": (lambda site: write_exr("hall.v_planes.exr", Y=BAND), "hall"),
    "should have one": (lambda site: write_exr("hall.h_planes.exr", RGB=np.dstack([BAND] * 3)), "hall"),
    "is not an EXR file": (lambda site: shutil.copy("map.png", "hall.h_planes.exr"), "hall"),
    "v_planes.exr is damaged": (lambda site: cut_short(site / "hall.v_planes.exr"), "hall"),
    "map.png cannot be read": (lambda site: cut_short(site / "map.png"), "map.png"),
    "cannot be read as a PNG": (lambda site: shutil.copy("hall.jpg", "map.png"), "map.png"),
    "distinct values": (lambda site: Image.open("hall.jpg").save("map.png"), "map.png"),
    "not named as a map of planes": (lambda site: None, "hall.jpg"),
    "gone.png does not exist": (lambda site: None, "gone.png"),
    "has no labels for hall.jpg": (lambda site: write_image("maps/other.png", NUMBERS), "maps"),
    "holds no maps of planes": (lambda site: (site / "maps").mkdir(), "maps"),
    "could be the labels of": (
        lambda site: [write_image(f"maps/{k}/hall.png", NUMBERS) for k in "ab"],
        "maps",
    ),
}


def cut_short(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])


@pytest.mark.parametrize("message", FAULTS)
def test_faulty_labels_get_one_message_before_anything_is_written(site, capsys, message):
    spoil, labels = FAULTS[message]
    spoil(site)
    assert main(["planes", "hall.jpg", "out", "--labels", labels]) == 1
    assert message in capsys.readouterr().err
    assert not (site / "out").exists()


def test_other_mistakes_are_refused(site):
    write_image("snap.jpg", PIXELS[:, :300])
    for message, source, out, options in [
        ("no 360° panorama", "snap.jpg", "out", {}),
        ("labels one panorama", ".", "out", {"labels": "map.png"}),
        ("--camera-height is 170", "hall.jpg", "out", {"camera_height": 170}),
        ("no SAM mode 'quick'", "hall.jpg", "out", {"sharpen": "quick"}),
        ("Give one of them", "hall.jpg", "out", {"labels": "map.png", "predictor": "mine.safetensors"}),
        ("already holds files", "hall.jpg", ".", {}),
    ]:
        with pytest.raises(UserError, match=message):
            find_planes(source, out, **options)
