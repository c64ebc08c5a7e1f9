"""From a model folder to a detector, and back."""

from pathlib import Path

import numpy as np
import torch

from ...core.errors import UserError
from ..detector import Detections
from .card import CARD, WEIGHTS, ModelCard, model_folder, read_card, write_card
from .network import Network
from .weights import halved, read_weights, write_weights


def best_device(name: str | None = None) -> torch.device:
    if name is None:
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    try:
        return torch.empty(0, device=name).device
    except (AssertionError, RuntimeError) as error:
        raise UserError(f"The device '{name}' cannot be used ({error}). Try 'cpu'.") from error


def build_network(card: ModelCard) -> Network:
    """An untrained network, but for the hub backbone that the card may name."""
    if card.family == "rfdetr":
        from .rf_detr import RFDETRSeg

        return RFDETRSeg(card)
    if card.family == "mask2former":
        from .mask2former import Mask2Former

        return Mask2Former(card)
    from .yolo import YoloSeg

    return YoloSeg(card)


def load_network(folder: Path | str | None = None) -> Network:
    """The network of a model folder, or the starter, on the CPU and ready to be trained further."""
    folder = model_folder(folder)
    network = build_network(read_card(folder))
    weights, wanted = read_weights(folder / WEIGHTS), network.own_weights()
    for name in sorted(weights.keys() | wanted.keys()):
        if name not in weights or name not in wanted or weights[name].shape != wanted[name].shape:
            raise UserError(
                f"{folder / WEIGHTS} does not fit the architecture, size and classes in {CARD} "
                f"(see the tensor {name}). Restore both files from the same run."
            )
    network.load_state_dict(weights, strict=False)
    return network


def save_network(folder: Path, network: Network) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    write_weights(folder / WEIGHTS, halved(network.own_weights()))
    write_card(folder, network.card)


class TorchDetector:
    """A network run by PyTorch, wherever its weights lie."""

    def __init__(self, network: Network) -> None:
        self.network = network
        self.card = network.card

    @property
    def classes(self) -> tuple[str, ...]:
        return self.card.classes

    @property
    def size(self) -> int:
        return self.card.size

    @torch.no_grad()
    def detect(self, views: np.ndarray, threshold: float) -> list[Detections]:
        device = self.network.mean.device
        found = []
        # Larger batches gain nothing on a CPU, and every candidate of a batch has a whole mask.
        for batch in torch.tensor(views).split(16 if device.type == "cuda" else 2) if len(views) else ():
            for scores, masks in zip(*self.network(batch.to(device)), strict=True):
                kept = scores.amax(-1) >= threshold
                found.append(
                    Detections(scores[kept].float().cpu().numpy(), masks[kept].float().cpu().numpy())
                )
        return found
