"""DINOv2's class token for each view: through transformers on a GPU, and through OpenVINO on a CPU."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from huggingface_hub import hf_hub_download, try_to_load_from_cache
from safetensors import SafetensorError

from ...core.errors import UserError
from .framing import resized

_SIDE = 224
_MEAN = np.array([0.485, 0.456, 0.406], np.float32)
_DEVIATION = np.array([0.229, 0.224, 0.225], np.float32)
_ADVICE = "Give --model a DINOv2 model's name on the hub, or a folder with its safetensors weights."


class Dinov2:
    """`name` is a model on the Hugging Face hub or a folder. `exact` keeps to float32."""

    def __init__(self, name: str, exact: bool = False) -> None:
        device = torch.accelerator.current_accelerator(check_available=True)
        try:
            folder = _folder_of(name)
            self._run = _on_device(folder, device, exact) if device else _on_cpu(folder, exact)
        except (OSError, ValueError, SafetensorError) as error:
            raise UserError(f"{name} cannot be loaded ({str(error).splitlines()[0]}). {_ADVICE}") from error

    def embed(self, views: Sequence[np.ndarray]) -> np.ndarray:
        """float32 (views, width) for square uint8 RGB views. Nothing is cropped."""
        pixels = np.stack([resized(view, _SIDE) for view in views]).transpose(0, 3, 1, 2)
        scaled = pixels.astype(np.float32, order="C")
        scaled -= 255 * _MEAN[:, None, None]
        scaled /= 255 * _DEVIATION[:, None, None]
        return self._run(scaled)


def _folder_of(name: str) -> Path:
    """The kind of model is checked before its weights are downloaded."""
    if json.loads(_file(name, "config.json").read_bytes()).get("model_type") != "dinov2":
        raise UserError(f"{name} is not a DINOv2 model. {_ADVICE}")
    return _file(name, "model.safetensors").parent


def _file(name: str, file: str) -> Path:
    """The hub is asked only for what is not on this machine."""
    if Path(name).is_dir():
        return Path(name, file)
    try:
        cached = try_to_load_from_cache(name, file)
        return Path(cached if isinstance(cached, str) else hf_hub_download(name, file))
    except Exception as error:  # The hub's client passes on the errors of whichever HTTP library it uses.
        cause = f"{name} is no folder, and could not be fetched from the hub ({type(error).__name__})."
        raise UserError(f"{cause} {_ADVICE}") from error


def _on_cpu(folder: Path, exact: bool) -> Callable[[np.ndarray], np.ndarray]:
    from .dinov2_graph import CompiledDinov2

    return CompiledDinov2(folder, _SIDE, exact).run


def _on_device(folder: Path, device: torch.device, exact: bool) -> Callable[[np.ndarray], np.ndarray]:
    from transformers import Dinov2Model

    dtype = torch.float32 if exact else torch.float16
    loaded: Any = Dinov2Model.from_pretrained(
        folder, use_safetensors=True, dtype=dtype, output_loading_info=True
    )
    model, missing = loaded[0].to(device), loaded[1]["missing_keys"]
    if missing:  # transformers has filled these at random.
        raise ValueError(f"it lacks '{min(missing)}'")

    @torch.inference_mode()
    def run(pixels: np.ndarray) -> np.ndarray:
        return model(torch.from_numpy(pixels).to(device, dtype)).pooler_output.float().cpu().numpy()

    return run
