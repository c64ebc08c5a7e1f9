"""What turns gradients into steps: AdamW, with Muon for the hidden layers' matrices on request."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor
from torch.nn.utils import clip_grad_norm_

from ..inference.detectors.precision import NoImitatedBfloat16

_WEIGHT_DECAY = 0.02
_NARROWEST_HIDDEN = 64


class Optimiser:
    """`shares` pairs each tensor with its share of the learning rate."""

    def __init__(self, shares: Iterable[tuple[Tensor, float]], muon: bool) -> None:
        plain, hidden = defaultdict(list), defaultdict(list)
        self._flattened: list[tuple[Tensor, Tensor]] = []
        for tensor, share in shares:
            if muon and tensor.ndim > 1 and min(tensor.shape[:2]) >= _NARROWEST_HIDDEN:
                # Muon takes only matrices. A convolution's kernel is given as one that shares its memory.
                matrix = tensor.detach().view(len(tensor), -1)
                self._flattened.append((tensor, matrix))
                hidden[share, True].append(matrix)
            else:
                plain[share, tensor.ndim > 1].append(tensor)
        self._parts: list[torch.optim.Optimizer] = [
            torch.optim.AdamW(_groups(plain), betas=(0.9, 0.99), fused=True)
        ]
        if hidden:
            self._parts.append(torch.optim.Muon(_groups(hidden), adjust_lr_fn="match_rms_adamw"))

    def step(self, rate: float, scaler: torch.GradScaler, max_norm: float) -> None:
        """Take a step along the scaled gradients, and clear them."""
        for tensor, matrix in self._flattened:
            matrix.grad = None if tensor.grad is None else tensor.grad.reshape(matrix.shape)
            tensor.grad = None
        groups = [group for part in self._parts for group in part.param_groups]
        for group in groups:
            group["lr"] = rate * group["share"]
        for part in self._parts:
            scaler.unscale_(part)
        norm = clip_grad_norm_([tensor for group in groups for tensor in group["params"]], max_norm)
        # The scaler skips only the part that overflowed, but clipping has spread its NaN to the other.
        sound = len(self._parts) == 1 or bool(norm.isfinite())
        for part in self._parts:
            if sound:
                with NoImitatedBfloat16():  # Muon asks for it on any device.
                    scaler.step(part)
            part.zero_grad()
        scaler.update()

    def state(self) -> dict[str, dict[str, Tensor]]:
        """The running averages of each tensor, under its place among all the tensors."""
        return {
            str(place): part.state[tensor]
            for place, (part, tensor) in enumerate(self._tensors())
            if tensor in part.state
        }

    def restore(self, state: dict[str, dict[str, Tensor]]) -> None:
        for place, (part, tensor) in enumerate(self._tensors()):
            if str(place) in state:
                part.state[tensor] = {
                    name: kept.to(tensor.device) for name, kept in state[str(place)].items()
                }

    def _tensors(self) -> list[tuple[torch.optim.Optimizer, Tensor]]:
        return [(part, t) for part in self._parts for group in part.param_groups for t in group["params"]]


def _groups(tensors: dict[tuple[float, bool], list[Tensor]]) -> list[dict[str, Any]]:
    return [
        {"params": members, "share": share, "weight_decay": _WEIGHT_DECAY * is_matrix}
        for (share, is_matrix), members in tensors.items()
    ]
