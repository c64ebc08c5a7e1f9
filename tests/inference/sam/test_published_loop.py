import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra.numpy import arrays
from paint_sam import PaintSam

from panosite.inference.sam import published
from panosite.inference.sam.published import Schedule, published_rounds, published_vote
from panosite.inference.sam.segments import add_pieces, cut_apart, distinct

RED, BLUE = (200, 0, 0), (0, 0, 200)


def span(start, stop, length=20):
    return ((start <= np.arange(length)) & (np.arange(length) < stop))[None]


def groups(ids):
    return sorted(np.flatnonzero(ids == k).tolist() for k in range(1, ids.max() + 1))


def test_the_schedule_is_the_published_one():
    first = Schedule()
    assert first == Schedule(32, 0.97, 0.85, 100)
    third = first.after(found_new=True).after(found_new=False)
    assert vars(third) == pytest.approx(vars(Schedule(40, 0.966, 0.84, 100)))


@pytest.mark.parametrize(
    ("stop", "stabilities", "kept"),
    [(18, [0.98, 0.99], [1]), (18, [0.99, 0.98], [0]), (17, [0.98, 0.99], [1, 0])],
    ids=["IoU 0.9", "the other way round", "IoU 0.85 is not above it"],
)
def test_the_less_stable_of_two_duplicates_goes(stop, stabilities, kept):
    assert distinct([span(0, 20), span(0, stop)], stabilities) == kept


def test_overlaps_become_intersections_and_differences():
    assert groups(cut_apart([span(0, 4, 7), span(2, 6, 7), span(3, 4, 7)], (1, 7))) == [
        [0, 1],
        [2],
        [3],
        [4, 5],
    ]


@given(arrays(bool, (4, 3, 5)))
def test_pixels_share_a_piece_only_if_they_share_all_masks(masks):
    ids, memberships = cut_apart(masks, (3, 5)).ravel(), masks.reshape(4, -1).T
    assert np.array_equal(ids > 0, memberships.any(axis=1))
    assert np.array_equal(ids[:, None] == ids, (memberships[:, None] == memberships).all(axis=2))


def test_a_new_piece_is_dropped_if_it_repeats_a_stored_one_and_else_cut():
    stored, new = span(0, 10) + 2 * span(12, 16), span(0, 11) + 2 * span(14, 18)
    assert groups(add_pieces(stored, new)) == [list(range(10)), [12, 13], [14, 15], [16, 17]]


@pytest.mark.parametrize(
    ("target", "label"),
    [([1, 1, 1, 2, 2, 0], 1), ([0, 0, 0, 0, 2, 2], 2), ([0, 0, 0, 1, 2, 3], 0), ([0] * 6, 0)],
    ids=["the commonest", "exactly a third", "under a third", "nothing"],
)
def test_a_piece_takes_a_label_that_covers_a_third_and_bare_ground_keeps_its_own(target, label):
    assert published_vote(np.array([[1] * 6 + [0]]), np.array([[*target, 1]])).tolist() == [[label] * 6 + [1]]


def test_pieces_of_one_label_merge():
    assert published_vote(np.array([[1, 1, 2, 2, 3]]), np.array([[1, 0, 1, 1, 2]])).tolist() == [
        [1, 1, 1, 1, 2]
    ]


def halves():
    return np.array([[RED] * 16 + [BLUE] * 16] * 32, np.uint8)


def test_the_loop_blacks_out_what_it_has_and_lowers_its_bar_until_it_covers():
    sam = PaintSam(lambda colour: 0.845 if colour == BLUE else 0.99, cells=32)
    rounds = list(published_rounds(sam, halves()))

    assert [segments.coverage for segments in rounds] == [0.5, 0.5, 1]
    assert [len(labels) for labels in sam.labels] == [32**2, 36**2, 40**2]
    assert all(sam.labels[0]) and sam.labels[1][:36] == [False] * 18 + [True] * 18
    assert not sam.views[1][:, :16].any() and (sam.views[1][:, 16:] == BLUE).all()
    assert rounds[-1].ids.max() == 2


def test_a_resumed_loop_goes_on_with_the_schedule_that_it_had_reached():
    first, second = (PaintSam(lambda colour: 0.845 if colour == BLUE else 0.99, cells=32) for _ in range(2))
    whole = [segments.ids for segments in published_rounds(first, halves(), Schedule(2))]
    resumed = [segments.ids for segments in published_rounds(second, halves(), Schedule(2), whole[:2])]
    assert np.array_equal(resumed, whole) and second.labels == first.labels[2:]


def test_a_loop_that_ended_idle_is_not_run_again():
    sam = PaintSam(cells=32)
    done = [np.tile(np.repeat([1, 0], 16), (32, 1))] * (1 + published.MOST_IDLE_ROUNDS)
    assert len(list(published_rounds(sam, halves(), done=done))) == len(done)
    assert not sam.views


def test_the_loop_ends_when_sam_finds_nothing():
    rounds = list(published_rounds(PaintSam(lambda colour: 0.1, cells=32), halves(), Schedule(2)))
    assert [segments.coverage for segments in rounds] == [0] * published.MOST_IDLE_ROUNDS


def test_the_loop_ends_when_noise_yields_a_little_in_every_round(monkeypatch):
    monkeypatch.setattr(published, "MOST_ROUNDS", 4)
    noise = np.random.default_rng(0).integers(0, 256, (32, 32, 3), np.uint8)
    coverage = [
        s.coverage for s in published_rounds(PaintSam(cells=32), noise, Schedule(2, min_mask_region_area=0))
    ]
    assert len(coverage) == 4 and coverage == sorted(set(coverage))
