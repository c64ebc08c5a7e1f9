from collections import Counter, defaultdict
from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from panosite.core.dataset import Picture
from panosite.training.split import SIDES, split_pictures


def still(name, **extra):
    return Picture(name, 8, 8, "perspective", extra=extra)


def video(name, sides, step=1.0):
    named = {"t": {"split": "train"}, "v": {"split": "validation"}, "x": {"split": "test"}, "-": {}}
    return [
        Picture(f"{name}{k}.jpg", 8, 4, "equirectangular", (), name, k * step, extra=named[side])
        for k, side in enumerate(sides)
    ]


def scene(number, scenario="facade", timed=False):
    return [
        Picture(
            f"{number}_{k}.jpg", 8, 8, "perspective", (), f"scene{number}", k if timed else None, scenario
        )
        for k in range(12)
    ]


def letters(pictures, **options):
    split = split_pictures(pictures, **options)
    marks = {k: m for m, side in zip("tvx.", (*SIDES, "gap"), strict=True) for k in getattr(split, side)}
    return "".join(marks[k] for k in range(len(pictures)))


@pytest.mark.parametrize(
    ("stated", "expected"),
    [
        ("-" * 24, "t" * 14 + "..vvv..xxx"),
        ("t" * 24, "t" * 14 + "..vvv..xxx"),
        ("ttvtx" * 4 + "tttt", "t" * 14 + "..vvv..xxx"),
        ("vvvtttttttttttxxx", "vvv...ttttt...xxx"),
        ("-----", "ttttt"),
        ("tvx", "ttt"),
        ("tvt", "ttt"),
    ],
)
def test_a_video_is_cut_into_blocks_with_gaps(stated, expected):
    assert letters(video("walk", stated)) == expected


def test_the_gap_lasts_three_seconds_at_a_high_frame_rate():
    assert letters(video("walk", "-" * 258, step=0.125)).count(".") == 2 * 23


def test_an_own_split_is_kept_except_where_it_leaks():
    pictures = [still(f"{k}.jpg", split=SIDES[k % 3]) for k in range(6)]
    pictures += [still("a.jpg", split="train", capture="a"), still("b.jpg", split="test", capture="a")]
    assert letters(pictures) == "tvxtvxtt"
    assert split_pictures(pictures).leaks == ("a",)


def test_validation_comes_out_of_train_when_only_test_is_stated():
    marks = letters([still(f"{k}.jpg", split="test" if k < 5 else "train") for k in range(25)])
    assert (marks[:5], Counter(marks[5:])) == ("xxxxx", {"t": 17, "v": 3})


def test_every_side_gets_its_share_of_each_scenario():
    pictures = [p for k in range(40) for p in scene(k, ("facade", "stairwell")[k % 2], timed=k % 3 == 0)]
    split = split_pictures(pictures)
    for side, scenes in zip(SIDES, (14, 3, 3), strict=True):
        found = Counter(pictures[k].scenario for k in getattr(split, side))
        assert found == {"facade": 12 * scenes, "stairwell": 12 * scenes}
    assert split == split_pictures(pictures) != split_pictures(pictures, seed=1)


@pytest.mark.parametrize(("scenes", "sides"), [(1, "t"), (2, "tv"), (3, "tvx")])
def test_few_scenes_still_give_a_validation_set(scenes, sides):
    assert set(letters([p for k in range(scenes) for p in scene(k)])) == set(sides)


@given(
    st.lists(
        st.text("tvx-", max_size=40) | st.from_regex(r"v{0,9}t{0,30}x{0,9}", fullmatch=True), max_size=3
    ),
    st.lists(st.tuples(st.integers(0, 5), st.sampled_from([*SIDES, None])), max_size=12),
    st.integers(0, 4),
)
def test_no_capture_is_on_two_sides(videos, copies, scenes):
    pictures = [p for k, sides in enumerate(videos) for p in video(f"walk{k}", sides)]
    pictures += [still(f"{k}.jpg", capture=f"photo{c}", split=side) for k, (c, side) in enumerate(copies)]
    pictures += [p for k in range(scenes) for p in scene(k, timed=k % 2)]
    captures = defaultdict(list)
    for picture, mark in zip(pictures, letters(pictures), strict=True):
        if mark != ".":
            captures[picture.capture].append((picture, mark))
    for members in captures.values():
        for (first, one), (second, other) in combinations(members, 2):
            if one != other:
                assert first.sequence.startswith("walk") and abs(first.time - second.time) >= 3
