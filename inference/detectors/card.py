"""A model folder is `weights.safetensors` and `model.json`, the card that says how to use the weights."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from ...core.dataset import read_json
from ...core.errors import UserError, suggest
from ...core.files import atomic
from ..options import THRESHOLD
from .architectures import USUAL_SIZES

CARD = "model.json"
WEIGHTS = "weights.safetensors"
STARTER = Path(__file__).parent.parent / "starter"
DINOV2 = "facebook/dinov2-small"
FORMAT_VERSION = 1
MAX_SIZE = 2048
MAX_CLASSES = 2000


@dataclass(frozen=True)
class ModelCard:
    architecture: str
    size: int
    classes: tuple[str, ...]
    threshold: float = THRESHOLD
    """The score from which a detection is reported by default."""
    start: str = ""
    """Where training began, in words."""
    backbone: str | None = None
    """The hub model that the network was built on, where it did not start from COCO weights."""

    @property
    def family(self) -> str:
        return "yolo" if self.architecture.startswith("yolo") else self.architecture.partition("-")[0]

    @property
    def stride(self) -> int:
        """What `size` must be a multiple of."""
        if self.family == "rfdetr":
            return 14 if self.backbone else 12 if self.architecture.endswith("nano") else 24
        return 28 if self.backbone else 32

    def check(self) -> None:
        """Raise ValueError unless a network can be built from this card."""
        if self.architecture not in USUAL_SIZES:
            raise ValueError(
                f"'{self.architecture}' is no architecture. {suggest(self.architecture, USUAL_SIZES)}"
            )
        if self.backbone not in (None, DINOV2):
            raise ValueError(f"The backbone must be {DINOV2} or null.")
        if not (isinstance(self.size, int) and 0 < self.size <= MAX_SIZE and self.size % self.stride == 0):
            raise ValueError(
                f"The size must be a multiple of {self.stride} up to {MAX_SIZE}, not {self.size}."
            )
        names = {name for name in self.classes if isinstance(name, str)}
        if not 0 < len(names) == len(self.classes) <= MAX_CLASSES:
            raise ValueError(f"There must be from 1 to {MAX_CLASSES} class names, all different.")
        if not (isinstance(self.threshold, int | float) and 0 <= self.threshold <= 1):
            raise ValueError("The threshold must be a number from 0 to 1, with no quotes.")


def model_folder(folder: Path | str | None) -> Path:
    """None, and the word `starter` where no such folder exists, stand for the bundled model."""
    return (
        STARTER
        if folder is None or (str(folder) == "starter" and not Path(folder).exists())
        else Path(folder)
    )


def read_card(folder: Path | str | None = None) -> ModelCard:
    folder = model_folder(folder)
    for name in (CARD, WEIGHTS):
        if not (folder / name).is_file():
            raise UserError(
                f"{folder} is not a model folder: it has no {name}. Name one that `panosite train` wrote."
            )
    record = read_json(folder / CARD)
    try:
        if record.pop("format_version", FORMAT_VERSION) > FORMAT_VERSION:
            raise UserError(f"{folder / CARD} is in a newer format. Upgrade panosite to read it.")
        card = ModelCard(**record | {"classes": tuple(record["classes"])})
        card.check()
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise UserError(
            f"{folder / CARD} is not a valid model card ({error}). Mend it, or restore it from a copy."
        ) from error
    return card


def write_card(folder: Path, card: ModelCard) -> None:
    with atomic(folder / CARD) as scratch:
        record = {"format_version": FORMAT_VERSION, **asdict(card)}
        scratch.write_text(json.dumps(record, indent=2) + "\n", encoding="utf-8")
