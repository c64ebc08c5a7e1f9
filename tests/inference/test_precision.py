import pytest
import torch
from torch.nn import functional

from panosite.inference.detectors.precision import mixed_precision
from panosite.training.optimiser import Optimiser


@pytest.mark.parametrize(
    "more", [{}, {"scale": 0.3}, {"is_causal": True}, {"attn_mask": torch.eye(20, dtype=torch.bool)}]
)
def test_attention_in_bfloat16_is_that_of_float32(more):
    parts = torch.randn(3, 2, 4, 20, 16, generator=torch.Generator().manual_seed(0))
    with mixed_precision(torch.device("cpu"), torch.bfloat16):
        halved = functional.scaled_dot_product_attention(*parts, **more)
    assert halved.dtype == torch.bfloat16
    exact = functional.scaled_dot_product_attention(*parts, **more)
    torch.testing.assert_close(halved.float(), exact, atol=0.03, rtol=0.02)


def test_muon_takes_the_same_step_on_a_cpu_without_bfloat16(monkeypatch):
    def step(has_bfloat16):
        monkeypatch.setattr("panosite.inference.detectors.precision.has_bfloat16", lambda: has_bfloat16)
        tensors = [torch.zeros(shape, requires_grad=True) for shape in ((64, 96), (64,))]
        for tensor in tensors:
            tensor.grad = torch.randn(tensor.shape, generator=torch.Generator().manual_seed(0))
        Optimiser([(tensor, 1.0) for tensor in tensors], True).step(1, torch.GradScaler(enabled=False), 1e3)
        return tensors[0].detach()

    halved, whole = step(True), step(False)
    assert 0 < (whole - halved).norm() < 0.05 * halved.norm()
