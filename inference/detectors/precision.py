"""Running a network in 16 bits."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.overrides import TorchFunctionMode


def has_bfloat16() -> bool:
    """A CPU without these instructions imitates them, which is slower than float32."""
    return torch.cpu._is_avx512_bf16_supported()


@contextmanager
def mixed_precision(device: torch.device, kind: torch.dtype | None) -> Iterator[None]:
    """PyTorch's autocast, or plain float32 for None, with the attention that is quickest on the device."""
    with ExitStack() as stack:
        stack.enter_context(torch.autocast(device.type, kind, enabled=kind is not None))
        if device.type == "cpu" and kind == torch.bfloat16:
            # The fused kernel takes over twice as long here. MultiheadAttention makes its call out of a
            # mode's sight, so that one is given PyTorch's own unfused kernel.
            stack.enter_context(sdpa_kernel(SDPBackend.MATH))
            stack.enter_context(_AttentionByImage())
        yield


class NoImitatedBfloat16(TorchFunctionMode):
    """Under this, a tensor that is asked for in bfloat16 comes in float32 on a CPU that lacks the type."""

    def __torch_function__(
        self, func: Callable, types: Any, args: Sequence = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        if func is Tensor.bfloat16 and args[0].is_cpu and not has_bfloat16():
            return args[0].to(torch.float32, copy=True)
        return func(*args, **kwargs or {})


class _AttentionByImage(TorchFunctionMode):
    """One image's table of weights fits in the cache, and a batch's does not."""

    def __torch_function__(
        self, func: Callable, types: Any, args: Sequence = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        if func is functional.scaled_dot_product_attention:
            return _attend(*args, **kwargs or {})
        return func(*args, **kwargs or {})


def _attend(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Tensor | None = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    scale: float | None = None,
    **more: Any,
) -> Tensor:
    if attn_mask is not None or dropout_p or is_causal or more:
        return functional.scaled_dot_product_attention(
            query, key, value, attn_mask, dropout_p, is_causal, scale=scale, **more
        )
    query = query * (scale or query.shape[-1] ** -0.5)
    return torch.stack([(q @ k.mT).softmax(-1) @ v for q, k, v in zip(query, key, value, strict=True)])
