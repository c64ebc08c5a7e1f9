import json
from dataclasses import replace

import numpy as np
import pytest

from panosite.cli.main import main
from panosite.core.dataset import Instance, Picture, write_dataset
from panosite.core.errors import UserError
from panosite.core.footage import open_footage
from panosite.core.masks import Mask
from panosite.core.video import write_video
from panosite.stats.evaluate import evaluate


def still(name, left=0, kind="door", track_id=None, **more):
    instance = Instance(kind, Mask.of_window(np.ones((4, 4)), 0, left, 16, 32), track_id)
    return Picture(name, 32, 16, "equirectangular", (instance,), **more)


@pytest.fixture
def sides(tmp_path):
    def write(*both):
        for name, pictures in zip(("predicted", "truth"), both, strict=True):
            (tmp_path / name).mkdir()
            classes = sorted({i.class_name for picture in pictures for i in picture.instances})
            write_dataset(tmp_path / name, classes, pictures, "test")
        return str(tmp_path / "predicted"), str(tmp_path / "truth")

    return write


def test_images_and_classes_match_by_name_in_any_order(sides, capsys):
    true = [
        still("images/train/a.jpg"),
        still("images/val/a.jpg", 8),
        still("images/b.jpg", 16, "wall_column"),
    ]
    found = [still("x/B.JPG", 17, "Wall Column"), still("val/a.jpg", 8), still("train\\a.jpg")]
    folders = sides(found, true)
    assert main(["evaluate", *folders, "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    # An overlap of 3/5 passes three of the ten thresholds.
    assert result["per_class"] == {
        "door": {"map50": 1, "map": 1},
        "wall_column": {"map50": 1, "map": pytest.approx(0.3)},
    }
    assert (result["map50"], result["map"], "hota" in result) == (1, pytest.approx(0.65), False)
    assert main(["evaluate", *folders]) == 0
    assert "mean over classes 3 1.000 0.650" in " ".join(capsys.readouterr().out.split())


def walk(step, name, count, **more):
    return [
        still(name.format(k), round(8 * k * step), track_id=4, sequence="walk", time=k * step, **more)
        for k in range(count)
    ]


def test_a_videos_frames_match_by_time(sides):
    found = [replace(p, time=p.time + 0.001) for p in walk(0.5, "images/walk_{:06}.jpg", 6)]
    summary = evaluate(*sides(found, walk(0.5, "images/scene_{}.jpg", 6))).summary()
    assert (summary["map"], summary["hota"], summary["idf1"], summary["images"]) == (1, 1, 1, 6)


def test_a_real_video_is_scored_against_its_own_walk_alone(sides, tmp_path):
    true = walk(1 / 3, "scene_{}.jpg", 7, extra={"video": "videos/walk.mp4"})
    other = still("other.jpg", sequence="other", time=0, extra={"video": "videos/other.mp4"})
    predicted, truth = sides([], [*true, other])
    write_video(tmp_path / "walk.mp4", [np.full((16, 32, 3), 99, np.uint8)] * 7, 3)
    frames = open_footage(tmp_path / "walk.mp4", fps=3).frames()
    found = [frame.picture(picture.instances) for frame, picture in zip(frames, true, strict=True)]
    write_dataset(tmp_path / "predicted", ["door"], found, "segment", source="walk.mp4", threshold=0.4)
    result = evaluate(predicted, truth)
    assert (result.scores.map, result.tracks.hota, result.images) == (1, 1, 7)
    assert "--threshold 0.05" in result.notes[0]


def test_frames_sampled_at_another_rate_are_not_matched_by_their_names(sides):
    folders = sides(
        walk(1, "walk_{}.jpg", 3), walk(0.5, "walk_{}.jpg", 6, extra={"video": "videos/walk.mp4"})
    )
    with pytest.raises(UserError, match=r"3 images .*walk\.mp4 with --fps 2,"):
        evaluate(*folders)
    result = evaluate(*folders, common=True)
    assert (result.scores.map, result.images) == (1, 3)


def test_one_side_of_the_split(sides):
    true = [still("a.jpg", extra={"split": "train"}), still("b.jpg", extra={"split": "test"})]
    folders = sides([still("a.jpg"), still("b.jpg", 9)], true)
    assert [evaluate(*folders, split=side).scores.map for side in ("train", "test")] == [1, 0]
    with pytest.raises(UserError, match="no image as 'validation'"):
        evaluate(*folders, split="validation")


@pytest.mark.parametrize(
    ("found", "true", "cause"),
    [
        ([still("a.jpg")], [still("a.jpg"), still("b.jpg")], r"truth, such as b\.jpg"),
        ([still("a.jpg"), still("b.jpg")], [still("a.jpg")], r"predicted, such as b\.jpg"),
        ([still("a.jpg")], [still("x/a.jpg"), still("y/a.jpg")], "no single match"),
        ([still("a.jpg", kind="tür")], [still("a.jpg")], "none of the classes"),
        ([still("a.jpg")], [replace(still("a.jpg"), instances=())], "nothing to score"),
        (
            [Picture("a.jpg", 2, 2, "perspective", (Instance("door", Mask.of(np.ones((2, 2)))),))],
            [still("a.jpg")],
            "32×16 .* 2×2",
        ),
    ],
)
def test_a_mismatch_is_an_error(sides, found, true, cause):
    with pytest.raises(UserError, match=cause):
        evaluate(*sides(found, true))
