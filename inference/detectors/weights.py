"""Reading and writing tensors. Only safetensors are read, so loading a model never runs code from it."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save

from ...core.errors import UserError
from ...core.files import atomic, cache_folder
from .card import DINOV2
from .network import Weights


@contextmanager
def quiet() -> Iterator[None]:
    """While they build a network, the libraries warn that it has no weights, which follow a moment later."""
    before = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(before)


def read_weights(path: Path) -> Weights:
    try:
        return load_file(path)
    except SafetensorError as error:
        raise UserError(f"{path} is damaged ({error}). Copy or download it again.") from error


def write_weights(path: Path, weights: Weights, metadata: dict[str, str] | None = None) -> None:
    plain = {name: tensor.detach().cpu().contiguous().clone() for name, tensor in weights.items()}
    with atomic(path) as scratch:
        scratch.write_bytes(save(plain, metadata))


def halved(weights: Weights) -> Weights:
    """Matrices in half precision. Vectors are few, and running variances can be beyond its range."""
    return {
        name: tensor.half() if tensor.dtype == torch.float32 and tensor.ndim > 1 else tensor
        for name, tensor in weights.items()
    }


def dinov2_file() -> Path:
    """DINOv2-small's weights: a copy placed by hand, else the hub's, which is fetched on first use."""
    placed = cache_folder("backbones") / "dinov2-small.safetensors"
    if placed.is_file():
        return placed
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    cached = try_to_load_from_cache(DINOV2, "model.safetensors")
    if isinstance(cached, str):
        return Path(cached)
    try:
        return Path(hf_hub_download(DINOV2, "model.safetensors"))
    except Exception as error:  # The hub's client passes on the errors of whichever HTTP library it uses.
        raise UserError(
            f"The backbone {DINOV2} is not cached and could not be fetched ({type(error).__name__}). "
            f"Download https://huggingface.co/{DINOV2}/resolve/main/model.safetensors (88 MB) "
            f"and save it as {placed}."
        ) from error
