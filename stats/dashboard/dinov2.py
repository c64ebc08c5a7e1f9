"""DINOv2's class token for each view, in the cheapest arithmetic that the machine really runs faster."""

import time
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from transformers import AttentionInterface, Dinov2Config, Dinov2Model
from transformers.utils import logging

from ...core.errors import UserError
from .framing import resized

_SIDE = 224
_MEAN = torch.tensor([0.485, 0.456, 0.406])
_DEVIATION = torch.tensor([0.229, 0.224, 0.225])
_CPU_BATCH, _GPU_BATCH = 4, 64  # More than four images fall out of a CPU's cache.
_PLAIN_ATTENTION = "panosite_plain"


class Dinov2:
    """`name` is a model on the Hugging Face hub or a folder. `exact` keeps to float32."""

    def __init__(self, name: str, exact: bool = False) -> None:
        self.device = torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
        on_cpu = self.device.type == "cpu"
        self.batch = _CPU_BATCH if on_cpu else _GPU_BATCH
        self.dtype = torch.float32 if exact else _quickest_cpu_type() if on_cpu else torch.float16
        attention = _PLAIN_ATTENTION if self.dtype == torch.bfloat16 else "sdpa"
        self.model = _load(name, dtype=self.dtype, attn_implementation=attention).to(self.device)
        # Only the class token is read, so the last layer's MLP need not see the patches.
        self.model.encoder.layer[-1].norm2.register_forward_pre_hook(lambda _, given: given[0][:, :1])

    @torch.inference_mode()
    def embed(self, views: Sequence[np.ndarray]) -> np.ndarray:
        """float32 (views, width) for square uint8 RGB views. Nothing is cropped."""
        found = []
        for start in range(0, len(views), self.batch):
            pixels = np.stack([resized(view, _SIDE) for view in views[start : start + self.batch]])
            scaled = ((torch.from_numpy(pixels) / 255 - _MEAN) / _DEVIATION).permute(0, 3, 1, 2)
            found.append(self.model(scaled.to(self.device, self.dtype)).pooler_output.float().cpu())
        return torch.cat(found).numpy()


def _load(name: str, **options: Any) -> Any:
    logging.disable_progress_bar()
    advice = "Give --model a DINOv2 model's name on the hub, or a folder with its safetensors weights."
    try:
        if Dinov2Config.get_config_dict(name)[0].get("model_type") != "dinov2":
            raise UserError(f"{name} is not a DINOv2 model. {advice}")
        return Dinov2Model.from_pretrained(name, use_safetensors=True, **options)
    except (OSError, ValueError) as error:
        raise UserError(f"{name} cannot be loaded ({str(error).splitlines()[0]}). {advice}") from error


def _quickest_cpu_type() -> torch.dtype:
    """Timed, because a CPU without bfloat16 instructions emulates them at a fraction of float32's speed."""

    def seconds(dtype: torch.dtype) -> float:
        tokens, weights = torch.ones(512, 768, dtype=dtype), torch.ones(768, 768, dtype=dtype)
        times = []
        for _ in range(6):
            start = time.perf_counter()
            torch.nn.functional.linear(tokens, weights)
            times.append(time.perf_counter() - start)
        return min(times)

    return torch.bfloat16 if 1.3 * seconds(torch.bfloat16) < seconds(torch.float32) else torch.float32


def _plain_attention(
    module: Any,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    mask: Any,
    scaling: float,
    **_: Any,
) -> tuple[torch.Tensor, None]:
    """For 257 tokens in bfloat16, two plain products take under half the time of PyTorch's fused kernel."""
    # The softmax ignores what all keys share. Without it the logits are small, and round far less.
    key = key - key.mean(dim=2, keepdim=True)
    images = zip(query * scaling, key, value, strict=True)
    return torch.stack([((q @ k.mT).softmax(-1) @ v).transpose(0, 1) for q, k, v in images]), None


AttentionInterface.register(_PLAIN_ATTENTION, _plain_attention)
