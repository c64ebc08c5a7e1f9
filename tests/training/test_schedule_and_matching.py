import math

import numpy as np
import pytest
import torch
from torchvision.ops import box_convert, box_iou, generalized_box_iou

from panosite.training.history import History, Schedule
from panosite.training.objectives.rf_detr import match, overlaps


@pytest.mark.parametrize(
    ("epochs", "seconds", "history", "progress", "share"),
    [
        (100, math.inf, History(99, 5), 0.0099, 0.5),
        (100, math.inf, History(3000, 5), 0.3, 1),
        (100, math.inf, History(7000, 5), 0.7, 0.51),
        (math.inf, 60, History(7000, 42), 0.7, 0.51),
        (100, 60, History(300, 90), 1, 0.01),
    ],
)
def test_the_rate_follows_the_steps_or_the_clock(epochs, seconds, history, progress, share):
    schedule = Schedule(2.0, 100, epochs, seconds)
    assert (schedule.progress(history), schedule.rate(history)) == pytest.approx((progress, 2 * share))


@pytest.mark.parametrize(
    ("scores", "best", "since"),
    [([0, 0, 0], 2, 0), ([0.1, 0.5, 0.4, 0.3], 1, 2), ([0.5, 0.5, 0.5], 2, 2), ([0.3, 0.2, 0.4], 2, 0)],
)
def test_the_best_validation_and_the_wait_since_the_last_gain(scores, best, since):
    history = History(validations=[{"epoch": k, "map50": score, "map": 0} for k, score in enumerate(scores)])
    assert (history.best["epoch"], history.validations_since_gain) == (best, since)


def test_matching_is_one_to_one_within_each_view_and_span():
    costs = np.array([[1, 2, 5, 0], [1, 9, 0, 5], [0, 9, 9, 0.0]])
    rows, columns = match(costs, [2, 0, 1], [0, 2, 4])
    assert sorted(zip(rows, columns, strict=True)) == [(0, 1), (0, 3), (1, 0), (1, 2), (2, 0), (2, 3)]


def test_overlaps_equal_torchvisions():
    boxes = torch.rand(20, 4, generator=torch.Generator().manual_seed(0)) * torch.tensor([1, 1, 0.5, 0.5])
    corners = box_convert(boxes, "cxcywh", "xyxy")
    expected = box_iou(corners, corners), generalized_box_iou(corners, corners)
    torch.testing.assert_close(overlaps(boxes[:, None], boxes[None]), expected, atol=1e-4, rtol=0)
