import pytest
import torch
from torch.nn import functional

from panosite.inference.detectors.precision import mixed_precision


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
