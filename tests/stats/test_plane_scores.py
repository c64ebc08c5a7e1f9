import numpy as np
import pytest

from panosite.core.dataset import read_dataset
from panosite.core.errors import UserError
from panosite.stats.plane_scores import mean_object_iou, object_iou, true_plane_maps


@pytest.mark.parametrize(
    ("predicted", "true", "score"),
    [
        ([7, 7, 3, 3], [1, 1, 2, 2], 1),
        ([1, 1, 0, 0], [1, 1, 2, 2], 0.5),
        ([1, 1, 1, 1], [1, 1, 1, 2], 0.375),
        ([1, 2, 3, 3], [1, 1, 0, 0], 0.5),
        ([0, 0, 0, 0], [1, 1, 1, 1], 0),
        ([1, 1, 1, 1], [0, 0, 0, 0], None),
    ],
    ids=["any numbering", "one missed", "two taken for one", "one taken for two", "none found", "none there"],
)
def test_objects_are_matched_one_to_one(predicted, true, score):
    assert object_iou(np.array([predicted]), np.array([true])) == score


def test_images_count_alike_however_many_objects_they_hold():
    three, one, none = np.array([[1, 2, 3]]), np.array([[1, 1, 1]]), np.zeros((1, 3), int)
    assert mean_object_iou([(three, three), (none, one), (one, none)]) == 0.5


def test_true_planes_are_parted_by_kind(rendered_panoramas, rendered_faces):
    dataset = read_dataset(rendered_panoramas)
    picture = dataset.pictures[0]
    horizontal, vertical = true_plane_maps(dataset, picture)
    kinds = np.array([None, *(plane["kind"] for plane in picture.extra["plane_list"])])
    assert set(kinds[vertical[vertical > 0]]) == {"wall"}
    assert "floor" in set(kinds[horizontal[horizontal > 0]]) <= {"floor", "ceiling"}
    without = read_dataset(rendered_faces)
    with pytest.raises(UserError, match=r"labels\.planes=true"):
        true_plane_maps(without, without.pictures[0])
