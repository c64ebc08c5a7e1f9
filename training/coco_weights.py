"""Each architecture's published COCO weights, fetched by its own library and put under our names."""

from argparse import Namespace
from pathlib import Path
from types import SimpleNamespace

import torch

from ..core.errors import UserError
from ..core.files import cache_folder
from ..inference.detectors.card import ModelCard
from ..inference.detectors.network import Weights
from ..inference.detectors.weights import quiet

MASK2FORMER = "facebook/mask2former-swin-small-coco-instance"


def coco_weights(card: ModelCard) -> Weights:
    fetch = {"rfdetr": _rf_detr, "mask2former": _mask2former, "yolo": _yolo}[card.family]
    try:
        with quiet():
            return fetch(card.architecture)
    except ModuleNotFoundError:
        raise
    except Exception as error:  # Each library passes on the errors of its own HTTP client.
        raise UserError(
            f"The COCO weights of {card.architecture} could not be fetched ({type(error).__name__}). "
            "To start from them, connect to the internet."
        ) from error


def _rf_detr(architecture: str) -> Weights:
    from rfdetr.assets.model_weights import download_pretrain_weights

    path = cache_folder("coco") / f"{architecture.replace('rfdetr', 'rf-detr').replace('2x', 'xx')}.pt"
    download_pretrain_weights(str(path))
    return read_rf_detr(path)


def read_rf_detr(path: Path) -> Weights:
    """The tensors of one of the `rfdetr` package's checkpoints. Nothing in the file is run."""
    with torch.serialization.safe_globals([Namespace, SimpleNamespace]):
        theirs = torch.load(path, "cpu", weights_only=True)["model"]
    return {f"model.{name}": tensor for name, tensor in theirs.items()}


def _mask2former(architecture: str) -> Weights:
    from transformers import Mask2FormerForUniversalSegmentation

    model = Mask2FormerForUniversalSegmentation.from_pretrained(MASK2FORMER, use_safetensors=True)
    return model.state_dict(prefix="model.")


def _yolo(architecture: str) -> Weights:
    from ..inference.detectors.yolo import ultralytics

    checkpoint, _ = ultralytics("nn.tasks").torch_safe_load(
        str(cache_folder("coco") / f"{architecture}.pt"), safe_only=True
    )
    return checkpoint["model"].float().state_dict(prefix="model.")
