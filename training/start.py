"""Where training begins: COCO's weights, a model folder, or the hub's DINOv2."""

from dataclasses import dataclass, replace

import torch

from ..core.classes import class_key
from ..core.errors import UserError
from ..core.footage import print_note
from ..inference.detectors.architectures import USUAL_SIZES
from ..inference.detectors.card import DINOV2, ModelCard, model_folder, read_card
from ..inference.detectors.loading import build_network, load_network
from ..inference.detectors.network import Network, Weights
from .coco_weights import coco_weights
from .options import DEFAULT_ARCHITECTURE, Options


@dataclass(frozen=True)
class Start:
    """A card for the new model, and the tensors that it takes over. `known` names their class rows."""

    option: str  # The value of --start that leads here without a choice.
    card: ModelCard
    weights: Weights
    known: tuple[str, ...] = ()

    def network(self, seed: int) -> Network:
        torch.manual_seed(seed)
        network = build_network(self.card)
        if self.weights:
            network.adopt(self.weights | self._class_rows(network))
        return network

    def _class_rows(self, network: Network) -> Weights:
        """Rows are matched by name. A new class begins as the average of the old: as "some object"."""
        places = {class_key(name): place for place, name in enumerate(self.known)}
        rows = {}
        for name in network.class_tensors():
            old = self.weights[name].float()
            count = len(old) - network.extra_class_rows
            table = torch.cat([old[:count], old[:count].mean(0, keepdim=True)])
            rows[name] = torch.cat(
                [table[[places.get(class_key(c), -1) for c in self.card.classes]], old[count:]]
            )
        return rows

    def usual_rate(self, views_per_step: int) -> float:
        if self.weights:
            return 1e-3 if self.card.family == "yolo" else 1e-4
        peak = {"rfdetr": 4e-4, "mask2former": 2e-4, "yolo": 2e-3}[self.card.family]
        return peak * min(max(views_per_step / 32, 0.25), 2) ** 0.5


def choose_start(options: Options, classes: tuple[str, ...]) -> Start:
    if options.start not in ("auto", "coco", "dinov2", "random"):
        return _from_folder(options, classes)
    architecture = options.arch or DEFAULT_ARCHITECTURE
    card = ModelCard(architecture, USUAL_SIZES[architecture], classes, start="COCO weights")
    if options.start in ("auto", "coco"):
        try:
            weights = coco_weights(card)
        except UserError as error:
            if options.start == "coco":
                raise
            print_note(str(error))
        else:
            return Start("coco", _sized(card, options.size), weights)
    if card.family == "yolo":
        if options.start == "dinov2":
            raise UserError("YOLO has a backbone of its own and cannot start from DINOv2. Leave out --start.")
        return Start("random", _sized(replace(card, start="random weights"), options.size), {})
    if options.start == "random":
        raise UserError(f"Only YOLO starts from random weights. For {architecture}, use --start dinov2.")
    # The same number of patches as the COCO model has, in DINOv2's larger ones.
    size = card.size // 12 * 14 if card.family == "rfdetr" else 448
    return Start(
        "dinov2",
        _sized(replace(card, size=size, backbone=DINOV2, start=f"{DINOV2} with a new head"), options.size),
        {},
    )


def _from_folder(options: Options, classes: tuple[str, ...]) -> Start:
    old = read_card(options.start)
    if options.arch not in (None, old.architecture):
        raise UserError(f"{options.start} is {old.architecture}, not {options.arch}. Leave out --arch.")
    words = f"the model '{model_folder(options.start).resolve().name}', which started from {old.start}"
    card = _sized(replace(old, classes=classes, start=words), options.size)
    return Start(str(options.start), card, load_network(options.start).own_weights(), old.classes)


def _sized(card: ModelCard, size: int | None) -> ModelCard:
    card = replace(card, size=size or card.size)
    try:
        card.check()
    except ValueError as error:
        raise UserError(f"{card.architecture} cannot start from {card.start} as asked. {error}") from error
    return card
