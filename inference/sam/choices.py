"""What a user can choose about SAM. Nothing heavy is imported here, so that `--help` is quick."""

from typing import Literal, get_args

from ...core.errors import UserError, suggest

DEFAULT_SAM = "facebook/sam2.1-hiera-tiny"
SAM_HELP = f"a SAM or SAM 2 on the Hugging Face hub, its folder, or a .pth file (default: {DEFAULT_SAM})"

Mode = Literal["fast", "published", "stock"]
"""`published` is the whole published loop, and `stock` one round of SAM's own automatic generator."""

MODES: tuple[Mode, ...] = get_args(Mode)

AGREEMENT = "sam_iou"
"""The key in an instance's `extra` of the IoU between the detector's mask and SAM's nearest."""


def check_mode(mode: str) -> None:
    if mode not in MODES:
        raise UserError(f"There is no SAM mode '{mode}'. {suggest(mode, MODES)}")
