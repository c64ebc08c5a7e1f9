import contextlib
import io
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from panosite.core.dataset import Instance, Picture, write_dataset
from panosite.core.masks import Mask
from panosite.stats.scores import BACKGROUND, Scorer, score_pictures

NAMES = ("column", "door", "elevator")


def block(name, left, width=10, score=None, top=0, height=10):
    return Instance(name, Mask.of_window(np.ones((height, width)), top, left, 32, 64), score=score)


def picture(*instances, name="a.jpg", **more):
    return Picture(name, 64, 32, "equirectangular", instances, **more)


def random_pairs(seed):
    """Coarse positions and scores, so that ties in both overlap and score are common."""
    rng = np.random.default_rng(seed)

    def some(most, scored):
        return [
            block(
                NAMES[rng.integers(3)],
                int(rng.integers(8)),
                int(rng.integers(6, 12)),
                int(rng.integers(1, 9)) / 8 if scored else None,
            )
            for _ in range(rng.integers(1 - (most < 10), most))
        ]

    crowded = 400 if seed % 5 == 0 else 12
    return [
        (picture(*some(crowded, True), name=f"{k}.jpg"), picture(*some(6, False), name=f"{k}.jpg"))
        for k in range(5)
    ]


@settings(max_examples=20)
@given(st.integers(0, 1000))
def test_equals_pycocotools(tmp_path_factory, seed):
    pairs = random_pairs(seed)
    with contextlib.redirect_stdout(io.StringIO()):
        files = []
        for pictures in zip(*pairs, strict=True):
            folder = tmp_path_factory.mktemp("side")
            write_dataset(folder, NAMES, pictures, "test")
            files.append(COCO(folder / "annotations.json"))
        reference = COCOeval(files[1], files[0], "segm")
        reference.evaluate()
        reference.accumulate()
        reference.summarize()
    scores = score_pictures(pairs, NAMES, resamples=0)
    assert (scores.map, scores.map50) == pytest.approx(tuple(reference.stats[:2]), abs=1e-12)
    for name, score in scores.per_class.items():
        precision = reference.eval["precision"][:, :, NAMES.index(name), 0, -1]
        assert (score.ap50, score.ap) == pytest.approx((precision[0].mean(), precision.mean()), abs=1e-12)


def test_confusion_and_badness():
    scorer = Scorer(NAMES)
    true = picture(block("column", 0), block("door", 20), block("door", 40))
    found = [block("Column", 0, score=0.9), block("elevator", 20, score=0.8), block("door", 52, score=0.7)]
    assert scorer.add(picture(*found, block("door", 40, score=0.1)), true) == 3
    assert scorer.add(true, true) == 0
    scores = scorer.result()
    assert scores.labels == (*NAMES, BACKGROUND)
    assert scores.confusion.tolist() == [[2, 0, 0, 0], [0, 2, 1, 1], [0, 0, 0, 0], [0, 1, 0, 0]]
    assert (scores.badness, list(scores.per_class)) == ((3, 0), ["column", "door"])


def test_a_class_that_is_never_predicted_scores_zero():
    scores = score_pictures([(picture(block("door", 0)), picture(block("door", 0), block("column", 20)))])
    assert (scores.map50, scores.per_class["column"].ap50, scores.map50_interval) == (0.5, 0, None)


def test_copies_of_a_capture_do_not_narrow_the_interval():
    def pairs(copies):
        for scene in range(12):
            for copy in range(copies):
                true = picture(block("door", 0), name=f"{scene}_{copy}.jpg", sequence=f"scene{scene}")
                yield (true if scene % 2 else replace(true, instances=())), true

    once, often = score_pictures(pairs(1)), score_pictures(pairs(6))
    assert once.map50_interval[0] < 0.3 < once.map50 < 0.7 < once.map50_interval[1]
    assert often.map50_interval == pytest.approx(once.map50_interval)


def test_masks_of_two_sizes_are_refused():
    other = Picture("a.jpg", 4, 4, "perspective", (Instance("door", Mask.of(np.ones((4, 4)))),))
    with pytest.raises(ValueError, match="different sizes"):
        Scorer().add(other, picture(block("door", 0)))
