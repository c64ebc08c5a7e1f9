"""What a training run can be told. Nothing heavy is imported here, so that `--help` is quick."""

from dataclasses import dataclass, field, fields
from typing import Any, get_args

from ..core.errors import UserError, suggest
from ..inference.detectors.architectures import USUAL_SIZES
from ..inference.options import Layout

DEFAULT_ARCHITECTURE = "rfdetr-seg-small"
DEFAULT_EPOCHS = 50
PRECISIONS = ("auto", "float32", "bfloat16", "float16")


def _option(
    default: Any, kind: type, text: str, within: tuple | None = None, choices: tuple | None = None
) -> Any:
    return field(default=default, metadata={"kind": kind, "help": text, "within": within, "choices": choices})


@dataclass(frozen=True)
class Options:
    """Each field is the command's option of the same name. None leaves the choice to the run."""

    arch: str | None = _option(
        None, str, f"the architecture (default: {DEFAULT_ARCHITECTURE})", choices=tuple(USUAL_SIZES)
    )
    start: str = _option(
        "auto",
        str,
        "'coco', 'dinov2', 'starter' or a model folder; 'auto' is COCO's weights if they can be had",
    )
    size: int | None = _option(
        None, int, "side of the views in pixels (default: the architecture's)", (56, 2048)
    )
    layout: Layout = _option("fast", str, "how panoramas are cut", choices=get_args(Layout))  # noqa: RUF009
    epochs: float | None = _option(
        None,
        float,
        f"passes over the data (default: {DEFAULT_EPOCHS}, or no limit with --minutes)",
        (0.001, 10**6),
    )
    minutes: float | None = _option(None, float, "fit the whole schedule into this time", (0.001, 10**6))
    batch_size: int = _option(8, int, "views in a step, for each process", (1, 4096))
    learning_rate: float | None = _option(
        None, float, "the peak rate (default: 1e-4 from trained weights, more for a new head)", (1e-8, 0.1)
    )
    backbone_rate: float = _option(0.3, float, "the backbone's share of the rate; 0 freezes it", (0, 10))
    frozen_blocks: int = _option(
        0, int, "how many of DINOv2's twelve blocks, from the first, do not learn", (0, 12)
    )
    optimiser: str = _option("adamw", str, "what steps the hidden layers", choices=("adamw", "muon"))
    real_share: float = _option(0.5, float, "share of real views where there are both kinds", (0.001, 0.999))
    held_back: float = _option(0.15, float, "share for validation, and as much again for the test", (0, 0.4))
    augment: bool = _option(True, bool, "shake, flip, recolour, paste and erase")
    copy_paste: float = _option(
        0.2, float, "share of views that get an object of a rare class pasted in", (0, 1)
    )
    stacked: float = _option(
        0.0, float, "share of views made of the middle halves of two, which holds twice the objects", (0, 1)
    )
    validate_every: int = _option(
        1, int, "epochs between validations; the last is always validated", (1, 10**6)
    )
    patience: int = _option(10, int, "stop after this many validations without a gain", (1, 10**6))
    seed: int = _option(0, int, "seed of the split, the order and the augmentation", (0, 2**32 - 1))
    precision: str = _option(
        "auto", str, "'auto' is mixed precision where that is faster", choices=PRECISIONS
    )
    device: str | None = _option(None, str, "such as 'cpu' or 'cuda:1' (default: a GPU if there is one)")
    workers: int | None = _option(None, int, "processes that load data (default: the spare cores)", (0, 256))
    pause_after: float | None = _option(
        None,
        float,
        "minutes of training after which to save and stop; the same command goes on",
        (0, 10**6),
    )

    def __post_init__(self) -> None:
        for option in fields(self):
            value = getattr(self, option.name)
            within, choices = option.metadata["within"], option.metadata["choices"]
            if value is not None and within and not within[0] <= value <= within[1]:
                raise UserError(
                    f"{flag(option.name)} must be from {within[0]:g} to {within[1]:g}, not {value}."
                )
            if value is not None and choices and value not in choices:
                raise UserError(f"{flag(option.name)} cannot be '{value}'. {suggest(str(value), choices)}")


FREE_ON_RESUME = ("precision", "device", "workers", "pause_after")
"""The options that may differ when a run goes on, perhaps on another machine."""


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")
