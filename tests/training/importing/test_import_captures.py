from collections import defaultdict
from itertools import combinations

import pytest

from panosite.core.dataset import Picture
from panosite.training.importing.captures import infer_captures
from panosite.training.importing.labels import Notes
from panosite.training.split import split_pictures


def inferred(names, projection="perspective", digests=None, fps=1.0):
    pictures = [Picture(f"images/{name}.jpg", 8, 4, projection) for name in names]
    return infer_captures(pictures, digests or [name.encode() for name in names], "site", fps, Notes())


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["frame_000010", "frame_000002"], [("site", 10), ("site", 2)]),
        (["a/frame1", "a/frame2", "b/frame1", "b/frame2"], [("a", 1), ("a", 2), ("b", 1), ("b", 2)]),
        (["train/walk2_7", "val/walk2_8", "val/walk3_8"], [("walk2", 7), ("walk2", 8), (None, None)]),
        (
            ["train/frame1", "train/frame2", "val/frame1", "val/frame2"],
            [("train", 1), ("train", 2), ("val", 1), ("val", 2)],
        ),
        (
            ["A_mp4-3_jpg.rf.0a", "A_mp4-3_jpg.rf.0b", "A_mp4-4_jpg.rf.0c"],
            [("A_mp4", 3), ("A_mp4", 3), ("A_mp4", 4)],
        ),
        (["1a2b3c4d-clip_1", "ffeeddcc-clip_2"], [("clip", 1), ("clip", 2)]),
        (["frame_5_front", "frame_5_U", "frame_6_face3"], [("site", 5), ("site", 5), ("site", 6)]),
        ([f"level2_{30 * k}" for k in range(8)], [("level2", 30 * k) for k in range(8)]),
        ([f"IMG_{k * k}" for k in range(9)], [(None, None)] * 9),
        (["Slide3", "Slide4", "Slide5"], [(None, None)] * 3),
    ],
)
def test_sequences(names, expected):
    assert [(picture.sequence, picture.time) for picture in inferred(names)] == expected


def test_numbered_panoramas_are_a_sequence():
    pictures = inferred(["R0010", "R0040"], "equirectangular", fps=10)
    assert [(p.sequence, p.time, p.extra["frame"]) for p in pictures] == [("R", 1, 10), ("R", 4, 40)]


@pytest.mark.parametrize(
    ("names", "digests", "groups"),
    [
        (["train/hall_png_jpg.rf.0a", "valid/hall_png_jpg.rf.0b", "test/yard_jpg.rf.0c"], None, [0, 0, 2]),
        (["hall", "hall_aug2", "hall - Copy", "hall_left", "hallway"], None, [0, 0, 0, 0, 4]),
        (["train/hall", "val/hall"], None, [0, 1]),
        (["hall", "yard", "roof"], [b"1", b"2", b"1"], [0, 1, 0]),
        (["best", "frame1", "frame2"], [b"1", b"2", b"1"], [0, 0, 0]),
    ],
)
def test_copies_share_a_capture(names, digests, groups):
    captures = [picture.capture for picture in inferred(names, digests=digests)]
    assert [captures.index(capture) for capture in captures] == groups


def test_frames_and_copies_dealt_at_random_end_up_on_one_side(export):
    sides = defaultdict(dict)
    for frame in range(30):
        for copy in range(2):
            side = ("train", "valid", "train", "test")[(frame + copy) % 4]
            name = f"walk_mp4-{frame:04}_jpg.rf.{copy}f.jpg"
            sides[side][name] = [export.box()]
            export.picture(f"{side}/{name}", (60, 30))
    for side, images in sides.items():
        export.coco(f"{side}/_annotations.coco.json", images, size=(60, 30))
    export.run()
    assert "split afresh" in export.report
    pictures = export.dataset.pictures
    split = split_pictures(pictures, seed=5)
    assert split.sides() == [picture.extra["split"] for picture in pictures] and not split.leaks
    frames = [
        {int(pictures[k].file_name.split("-")[1][:4]) for k in side}
        for side in (split.train, split.validation, split.test)
    ]
    assert [len(side) for side in frames] == [18, 4, 4]
    assert all(abs(a - b) >= 3 for one, other in combinations(frames, 2) for a in one for b in other)


@pytest.mark.parametrize(
    ("subsets", "kept", "dropped"),
    [
        (["Train", "Test"], True, False),
        (["Train"], False, True),
        (["Test"], False, True),
        (["default"], False, False),
    ],
)
def test_the_report_says_whether_the_exports_own_split_was_kept(export, subsets, kept, dropped):
    for subset in subsets:
        export.coco(f"annotations/instances_{subset}.json", {f"{subset}.jpg": [export.box()]})
        export.picture(f"images/{subset}/{subset}.jpg")
    export.run()
    assert ("does not leak" in export.report, "is not kept" in export.report) == (kept, dropped)
