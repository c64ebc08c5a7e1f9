import sys

import numpy as np
import pytest
import torch

from panosite.inference.backends import choose
from panosite.inference.backends.choose import Candidate, CheckedDetector
from panosite.inference.backends.parity import disagreement
from panosite.inference.detector import Detections
from panosite.inference.detectors import load_detector
from panosite.inference.detectors.card import ModelCard
from panosite.inference.detectors.loading import build_network, save_network


def found(*objects):
    """Each object is its two class scores and the first of its ten columns."""
    logits = np.full((len(objects), 4, 40), -5, np.float32)
    for mask, (_, _, column) in zip(logits, objects, strict=True):
        mask[:, column : column + 10] = 5
    return Detections(np.array([scores for *scores, _ in objects], np.float32).reshape(-1, 2), logits)


EXACT = found((0.9, 0, 0), (0, 0.31, 20))


@pytest.mark.parametrize(
    ("quick", "fault"),
    [
        (found((0, 0.28, 20), (0.88, 0, 0), (0.06, 0, 30)), None),
        (found((0.6, 0, 0), (0, 0.31, 20)), "scores"),
        (found((0, 0.9, 0), (0.31, 0, 20)), "scores"),
        (found((0.9, 0, 3), (0, 0.31, 23)), "masks"),
        (found((0.9, 0, 0), (0, 0.31, 20), (0.9, 0, 30)), "masks"),
        (found((np.nan, 0, 0)), "not finite"),
        (found(), "scores"),
    ],
)
def test_only_rounding_passes_for_parity(quick, fault):
    said = disagreement(quick, EXACT)
    assert said is None if fault is None else fault in said


class Scripted:
    """Finds nothing in a black view."""

    classes, size = ("a", "b"), 4

    def __init__(self, answer):
        self.answer, self.views = answer, 0

    def detect(self, views, threshold):
        self.views += len(views)
        return [(self.answer if view.any() else found()).at_least(threshold) for view in views]


BLACK, LIT = np.zeros((2, 4, 4, 3), np.uint8), np.ones((2, 4, 4, 3), np.uint8)


def test_back_ends_that_fail_or_disagree_give_way_to_the_next():
    def unsupported():
        raise RuntimeError("no such layer")

    notes, wrong = [], Scripted(found((0.4, 0, 9)))
    candidates = [Candidate("broken", unsupported), Candidate("wrong", lambda: wrong)]
    detector = CheckedDetector(lambda: Scripted(EXACT), candidates, notes.append)
    detector.detect(BLACK, 0.5)
    assert detector.backend == "wrong"
    np.testing.assert_array_equal(detector.detect(LIT, 0.5)[0].class_scores, EXACT.class_scores[:1])
    assert detector.backend == "float32"
    assert "no such layer" in notes[0]
    assert "disagrees with float32" in notes[1]


def test_a_check_that_was_passed_on_something_clear_is_remembered(tmp_path):
    exact, candidates = Scripted(EXACT), [Candidate("quick", lambda: Scripted(EXACT), tmp_path / "proof")]
    detector = CheckedDetector(lambda: exact, candidates, print)
    for views, checks, proven in ((BLACK, 1, False), (BLACK, 1, False), (LIT, 2, True), (LIT, 2, True)):
        detector.detect(views, 0.5)
        assert (exact.views, (tmp_path / "proof").exists()) == (checks, proven)
    CheckedDetector(lambda: exact, candidates, print).detect(LIT, 0.5)
    assert exact.views == 2


def test_every_back_end_runs_a_real_network_alike_and_the_export_is_made_once(tmp_path, monkeypatch):
    torch.manual_seed(0)
    save_network(tmp_path, build_network(ModelCard("rfdetr-seg-nano", 96, ("door", "column"))))
    views, notes = np.random.default_rng(0).integers(0, 255, (3, 96, 96, 3), np.uint8), []
    exact = load_detector(tmp_path, "cpu")
    monkeypatch.setattr(choose, "load_detector", lambda *arguments: exact)

    def start(backend, count):
        return choose.fastest_detector(tmp_path, backend, "cpu", count, notes.append)

    assert start("auto", 14).backend != "openvino"  # One photograph is not worth the wait.
    for backend, count, expected in (
        ("half", 1, "half"),
        ("auto", 600, "openvino"),
        ("auto", 14, "openvino"),
    ):
        detector = start(backend, count)
        for quick, wanted in zip(detector.detect(views, 0), exact.detect(views, 0), strict=True):
            assert quick.mask_logits.shape == wanted.mask_logits.shape
            assert quick.class_scores.mean(axis=0) == pytest.approx(wanted.class_scores.mean(axis=0), rel=0.1)
        assert detector.backend == expected
    assert len(notes) == 1
    assert sys.modules["openvino.tools.ovc.telemetry_utils"].tm.__name__.endswith("telemetry_stub")
