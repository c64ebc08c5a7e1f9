import numpy as np
import pytest
import torch
from toy_sites import toy_picture

from panosite.inference.detectors.card import DINOV2, ModelCard
from panosite.inference.detectors.loading import build_network
from panosite.training.learner import Learner
from panosite.training.loader import collate
from panosite.training.options import Options
from panosite.training.samples import Sample
from panosite.training.team import Team


def learner(**choices):
    torch.manual_seed(0)
    network = build_network(ModelCard("rfdetr-seg-nano", 56, ("door", "window"), backbone=DINOV2))
    return Learner(network, Options(**choices), Team(torch.device("cpu")))


def take_step(learner):
    pixels, instances = toy_picture(0, 56)
    sample = Sample(pixels, np.array([i.mask.bitmap() for i in instances], np.uint8), np.arange(2))
    torch.manual_seed(1)
    learner.step(collate([sample], learner.network.mask_size), 1e-3, 0)
    return {name: tensor.clone() for name, tensor in learner.network.own_weights().items()}


def test_frozen_blocks_stay_as_they_are_while_the_rest_learns():
    ours = learner(frozen_blocks=10, optimiser="muon")
    before = {name: tensor.clone() for name, tensor in ours.network.own_weights().items()}
    changed = [name for name, tensor in take_step(ours).items() if not torch.equal(tensor, before[name])]
    assert {name.split(".layer.")[1].split(".")[0] for name in changed if ".layer." in name} == {"10", "11"}
    assert any(name.endswith("m.0.cv1.conv.weight") for name in changed)


@pytest.mark.parametrize("optimiser", ["adamw", "muon"])
def test_a_restored_learner_takes_the_step_that_it_would_have_taken(tmp_path, optimiser):
    first, second = (learner(optimiser=optimiser, backbone_rate=0) for _ in range(2))
    take_step(first)
    first.save(tmp_path / "checkpoint", {"steps": 1})
    assert second.restore(tmp_path / "checkpoint") == {"steps": 1}
    torch.testing.assert_close(take_step(second), take_step(first))
