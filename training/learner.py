"""A network in training: its optimiser, its running average, and the checkpoint that holds all three."""

import copy
import json
import warnings
from collections import defaultdict
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open
from torch import Tensor
from torch.nn.parallel import DistributedDataParallel
from torch.optim.swa_utils import get_ema_multi_avg_fn

from ..inference.detectors.network import Network
from ..inference.detectors.precision import has_bfloat16, mixed_precision
from ..inference.detectors.weights import read_weights, write_weights
from .loader import Batch
from .objectives import objective_for
from .objectives.base import block_of
from .optimiser import Optimiser
from .options import Options
from .team import Team


class Learner:
    def __init__(self, network: Network, options: Options, team: Team) -> None:
        self.device = team.device
        self.network = network.to(self.device).train()
        self.average = copy.deepcopy(self.network).eval()
        """What is validated and saved: it smooths out the noise of the latest steps."""
        self._objective = self._model = objective_for(self.network)
        shares = {
            name: self._objective.backbone_share(name)
            for name, tensor in self.network.named_parameters()
            if tensor.requires_grad
        }
        self._frozen = [
            self.network.get_parameter(name)
            for name, share in shares.items()
            if share is not None
            and (not options.backbone_rate or max(block_of(name), 0) < options.frozen_blocks)
        ]
        if team.size > 1:
            # A depthwise kernel's gradient differs only in the stride of an axis of length 1.
            warnings.filterwarnings("ignore", "Grad strides do not match bucket view strides")
            unused = self._objective.has_unused_parameters or bool(self._frozen)
            self._model = DistributedDataParallel(self._objective, find_unused_parameters=unused)
        self._trained, self._averaged = _trainable(self.network), _trainable(self.average)
        rates = [1.0 if share is None else share * options.backbone_rate for share in shares.values()]
        self._optimiser = Optimiser(zip(self._trained, rates, strict=True), options.optimiser == "muon")
        self._precision = _precision(options.precision, self.device)
        # On a T4 or a P100, cuDNN can find no kernel for RF-DETR's depthwise convolutions, and raises.
        self._shuns_cudnn = network.card.family == "rfdetr" and _is_before_ampere(self.device)
        # Only float16 needs its gradients scaled, but the scaler also skips a step that is not finite.
        self._scaler = torch.GradScaler(
            self.device.type, 2.0**10 if self._precision == torch.float16 else 1.0
        )

    def step(self, batch: Batch, rate: float, steps_done: int) -> dict[str, Tensor]:
        """Learn from one batch. The losses stay on the device, since reading them would stall it."""
        # Frozen blocks need no backward pass. Between steps they count as trainable, so that they are saved.
        for tensor in self._frozen:
            tensor.requires_grad_(False)
        with torch.backends.cudnn.flags(enabled=False) if self._shuns_cudnn else nullcontext():
            with mixed_precision(self.device, self._precision):
                losses = self._model(batch.to(self.device))
            for tensor in self._frozen:
                tensor.requires_grad_(True)
            self._scaler.scale(torch.stack(list(losses.values())).sum()).backward()
        self._optimiser.step(rate, self._scaler, self._objective.max_gradient_norm)
        # The average reaches back over about a twentieth of the steps so far, and at most a thousand.
        get_ema_multi_avg_fn(min(steps_done / (steps_done + 20), 0.999))(self._averaged, self._trained, None)
        return {name: loss.detach() for name, loss in losses.items()}

    def averaged(self) -> Network:
        for ours, theirs in zip(self.average.buffers(), self.network.buffers(), strict=True):
            ours.copy_(theirs)
        return self.average

    def save(self, path: Path, notes: Any) -> None:
        """Write a checkpoint, with any JSON value beside the tensors."""
        parts = {"network": self.network.own_weights(), "average": self.average.own_weights()}
        parts |= self._optimiser.state()
        tensors = {
            f"{part}/{name}": tensor for part, named in parts.items() for name, tensor in named.items()
        }
        write_weights(path, tensors, {"notes": json.dumps(notes)})

    def restore(self, path: Path) -> Any:
        """Go back to a checkpoint, and return its notes."""
        parts: dict[str, dict[str, Tensor]] = defaultdict(dict)
        for key, tensor in read_weights(path).items():
            part, _, name = key.partition("/")
            # The file is about to be replaced, so it must not stay mapped.
            parts[part][name] = tensor.clone()
        self.network.load_state_dict(parts.pop("network"), strict=False)
        self.average.load_state_dict(parts.pop("average"), strict=False)
        self._optimiser.restore(parts)
        with safe_open(path, "pt") as file:
            return json.loads(file.metadata()["notes"])


def _trainable(network: Network) -> list[Tensor]:
    return [tensor for tensor in network.parameters() if tensor.requires_grad]


def _is_before_ampere(device: torch.device) -> bool:
    return device.type == "cuda" and not torch.cuda.is_bf16_supported(including_emulation=False)


def _precision(name: str, device: torch.device) -> torch.dtype | None:
    """The type of mixed precision, or None for plain float32."""
    if name == "auto" and device.type == "cuda":
        return torch.float16 if _is_before_ampere(device) else torch.bfloat16
    if name == "auto" and device.type == "cpu" and has_bfloat16():
        return torch.bfloat16
    return {"bfloat16": torch.bfloat16, "float16": torch.float16}.get(name)
