"""From what a user names to a SAM that is ready to run."""

from pathlib import Path

import torch

from ...core.errors import UserError
from ..detectors.loading import best_device
from ..detectors.precision import has_bfloat16
from .choices import DEFAULT_SAM
from .model import Sam


def load_sam(name: Path | str | None = None, device: str | None = None, exact: bool = False) -> Sam:
    """`name` is a model on the Hugging Face hub, a folder that holds one, or a segment-anything checkpoint.

    It runs in bfloat16 where the hardware has that, unless `exact` keeps it to float32.
    """
    name, place = name or DEFAULT_SAM, best_device(device)
    dtype = torch.bfloat16 if not exact and _has_bfloat16(place) else torch.float32
    path = Path(name)
    if path.is_file():
        from .checkpoint import load_checkpoint

        return load_checkpoint(path, place, dtype)
    if not path.exists() and (path.is_absolute() or path.suffix.lower() in (".pth", ".pt")):
        raise UserError(f"{path} does not exist. Check the name given to --sam.")
    from .hub import load_from_hub

    return load_from_hub(str(name), place, dtype)


def _has_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and has_bfloat16()
