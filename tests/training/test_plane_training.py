"""Training the predictor of planes."""

import numpy as np
import pytest
import torch
from torch.nn import functional

from panosite.core.dataset import read_dataset
from panosite.core.errors import UserError
from panosite.inference.detectors.weights import read_weights
from panosite.inference.planes.network import KINDS, OUTPUT, WEIGHTS, Fields
from panosite.training.plane_batches import PlaneBatches
from panosite.training.planes import losses, train_predictor


@pytest.fixture(scope="module")
def batch(rendered_panoramas):
    dataset = read_dataset(rendered_panoramas)
    batches = PlaneBatches([(dataset, picture) for picture in dataset.pictures], torch.device("cpu"), 0)
    bend = batches._bend
    batches._bend = lambda place: (np.eye(3), *bend(place)[1:])  # A level camera, so that rays are known
    return batches.draw(6)


def test_bent_rooms_have_odd_corners_and_walls_that_still_stand_on_the_floor(batch):
    rays, skews = OUTPUT.rays(), []
    for kind, normal, distance in zip(
        batch.kind.numpy(), batch.normal.numpy(), batch.distance.numpy(), strict=True
    ):
        foot = np.nonzero((kind[:-1] == KINDS.index("wall")) & (kind[1:] == KINDS.index("floor")))
        nearness = -(normal[foot] * rays[foot][:, :2]).sum(1) / np.exp(distance[foot])
        assert np.median(np.abs(rays[foot][:, 2] + nearness)) < 0.02
        normals = np.unique(normal[foot], axis=0)
        skews.append(np.abs(np.sin(2 * np.arccos((normals @ normals.T).clip(-1, 1)))).max())
    assert max(skews) > 0.4


def test_the_truth_has_a_far_lower_loss_than_one_wall_for_all(batch):
    batch = type(batch)(*(part[:1] for part in batch))
    kinds = 20.0 * functional.one_hot(batch.kind, len(KINDS)).permute(0, 3, 1, 2)
    free = 3.0 * batch.plane[:, None].expand(-1, 6, -1, -1)
    true = Fields(kinds, batch.normal.permute(0, 3, 1, 2), batch.distance[:, None], free, kinds[:, -1:] - 10)
    merged = Fields(kinds, *(0 * field for field in true[1:]))
    right, wrong = losses(true, batch), losses(merged, batch)
    for name in ("normal", "distance", "choice", "overlap", "centrality"):
        assert right[name] < 0.15 * wrong[name], name


def test_a_short_run_writes_weights_and_scores_a_scene_that_it_held_out(rendered_panoramas, tmp_path):
    result = train_predictor(tmp_path, [rendered_panoramas], minutes=1e-6, batch_size=1, device="cpu")
    assert (result["panoramas"], result["steps"]) == (2, 1)
    assert 0 <= result["horizontal_iou"] < 0.5 and 0 <= result["vertical_iou"] < 0.5
    weights = read_weights(tmp_path / WEIGHTS)
    assert weights["decoder.rows"].any() and all(tensor.isfinite().all() for tensor in weights.values())


def test_a_dataset_without_planes_is_refused(rendered_faces, tmp_path):
    with pytest.raises(UserError, match=r"labels\.planes=true"):
        train_predictor(tmp_path / "out", [rendered_faces])
    assert not (tmp_path / "out").exists()
