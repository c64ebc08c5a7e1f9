"""What can be checked of training on a GPU without having one."""

import numpy as np
import pytest
import torch
from torch._subclasses.fake_tensor import FakeTensor, FakeTensorMode
from toy_sites import toy_picture

from panosite.core.errors import UserError
from panosite.inference.detectors.card import ModelCard
from panosite.inference.detectors.loading import build_network
from panosite.training import learner, team
from panosite.training.loader import Batch, collate
from panosite.training.objectives import objective_for
from panosite.training.optimiser import Optimiser
from panosite.training.options import Options
from panosite.training.samples import Sample

CPU = torch.device("cpu")


@pytest.fixture
def network():
    return build_network(ModelCard("rfdetr-seg-nano", 48, ("door", "window")))


def toy_batch(network):
    pixels, instances = toy_picture(0, network.card.size)
    masks = np.array([instance.mask.bitmap() for instance in instances], np.uint8)
    return collate([Sample(pixels, masks[:count], np.arange(count)) for count in (0, 2)], network.mask_size)


def test_the_losses_mix_no_devices_and_no_types_under_cudas_autocast(network, monkeypatch):
    """PyTorch's fake tensors have no values, but refuse whatever a GPU would refuse of devices and types."""

    def on_gpu(tensor):
        return None if tensor is None else torch.empty(tensor.shape, dtype=tensor.dtype, device="cuda")

    monkeypatch.setattr(FakeTensor, "numpy", lambda costs: np.zeros(costs.shape), raising=False)
    *tensors, counts = toy_batch(network).to(CPU)
    with FakeTensorMode(allow_non_fake_inputs=True):
        for module in network.modules():
            for held in module._parameters, module._buffers:
                held.update({name: on_gpu(tensor) for name, tensor in held.items()})
        torch.set_autocast_enabled("cuda", True)  # torch.autocast would first look for a GPU.
        try:
            batch = Batch(*map(on_gpu, tensors), counts)
            assert (batch.boxes @ batch.boxes.T).dtype == torch.float16
            losses = objective_for(network)(batch)
        finally:
            torch.set_autocast_enabled("cuda", False)
    assert {(loss.device.type, loss.dtype) for loss in losses.values()} == {("cuda", torch.float32)}


def test_an_older_gpu_takes_the_backward_pass_without_cudnn(network, monkeypatch):
    monkeypatch.setattr(learner, "_is_before_ampere", lambda device: True)
    enabled, depthwise = [], network.model.segmentation_head.blocks[0].dwconv
    depthwise.weight.register_hook(lambda _: enabled.append(torch.backends.cudnn.enabled))
    learner.Learner(network, Options(), team.Team(CPU)).step(toy_batch(network), 1e-4, 0)
    assert enabled == [False] and torch.backends.cudnn.enabled


@pytest.mark.parametrize("muon", [False, True])
@pytest.mark.parametrize("spoilt", range(2))
def test_an_overflow_in_one_gradient_changes_no_weight(muon, spoilt):
    tensors = [torch.ones(shape, requires_grad=True) for shape in ((64, 64), (64,))]
    optimiser, scaler = Optimiser([(tensor, 1.0) for tensor in tensors], muon), torch.GradScaler("cpu", 8)
    for overflows in True, False:
        assert all((tensor == 1).all() for tensor in tensors)
        scaler.scale(sum(tensor.sum() for tensor in tensors)).backward()
        tensors[spoilt].grad[0] = torch.nan if overflows else 8
        optimiser.step(0.1, scaler, 1.0)
    assert all((tensor < 1).all() for tensor in tensors) and scaler.get_scale() == 4


def test_more_processes_than_gpus_are_refused(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setenv("WORLD_SIZE", "2")
    monkeypatch.setenv("LOCAL_RANK", "1")
    with pytest.raises(UserError, match="--nproc-per-node 1"), team.join_team(None):
        pass
