import numpy as np
import pytest

from panosite.core.dataset import Instance, Picture
from panosite.core.errors import UserError
from panosite.core.masks import Mask
from panosite.stats.track_scores import score_tracks


def frame(*objects, sequence="walk"):
    """Each object is a track id and its left edge."""
    instances = tuple(
        Instance("door", Mask.of_window(np.ones((4, 10)), 0, left, 4, 64), track) for track, left in objects
    )
    return Picture("a.jpg", 64, 4, "equirectangular", instances, sequence)


@pytest.mark.parametrize(
    ("ids", "hota", "idf1"),
    [
        ([7, 7, 7, 7], 1, 1),
        ([7, 7, 8, 8], 0.5**0.5, 0.5),  # Each half holds half of the true track.
        ([None] * 4, 0.5, 0.25),
        ([7, 7], 0.5, 2 / 3),  # Then lost: detection and association are both a half.
    ],
)
def test_worked_by_hand(ids, hota, idf1):
    scores = score_tracks((frame(*((track, 0) for track in ids[k : k + 1])), frame((1, 0))) for k in range(4))
    assert (scores.hota, scores.idf1) == pytest.approx((hota, idf1))


def test_one_id_twice_in_a_frame_is_refused():
    with pytest.raises(UserError, match="one track_id"):
        score_tracks([(frame((1, 0), (1, 20)), frame())])


def crowded_walks(seed):
    """Overlapping objects with misses, false alarms and new ids, in two sequences that share ids."""
    rng = np.random.RandomState(seed)  # Its stream is frozen, so the reference values hold on any numpy.
    for sequence in ("a", "b"):
        ids = list(range(6))
        for time in range(25):
            true = [(k, 7 * k + time) for k in range(6) if rng.rand() < 0.8]
            if rng.rand() < 0.2:
                ids[rng.randint(6)] = 10 + time
            found = [(ids[k], left + rng.randint(-4, 5)) for k, left in true if rng.rand() < 0.85]
            found += [(99, rng.randint(64))] * (rng.rand() < 0.3)
            yield frame(*found, sequence=sequence), frame(*true, sequence=sequence)


# HOTA, IDF1, DetA and AssA as TrackEval 1.3.0 gives them. It needs numpy 2, which bpy 4.5 rules out.
TRACKEVAL = {
    0: (0.4774392967, 0.6177777778, 0.4952391885, 0.4621392812),
    1: (0.470081469, 0.6173913043, 0.4930904669, 0.4495130326),
    2: (0.4396456375, 0.5637860082, 0.4761394906, 0.4066572325),
    3: (0.4482610701, 0.5828092243, 0.4903137521, 0.4117294536),
}


@pytest.mark.parametrize("seed", TRACKEVAL)
def test_equals_trackeval(seed):
    scores = score_tracks(crowded_walks(seed))
    assert (scores.hota, scores.idf1, scores.detection, scores.association) == pytest.approx(
        TRACKEVAL[seed], abs=1e-9
    )
