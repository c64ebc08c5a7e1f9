"""A user's own `.pth` file, through Meta's segment-anything package."""

import pickle
from pathlib import Path
from typing import Any

import torch
from segment_anything import sam_model_registry

from ...core.errors import UserError
from .choices import DEFAULT_SAM
from .model import Encoding, Sam, with_positions

_BY_WIDTH = {768: "vit_b", 1024: "vit_l", 1280: "vit_h"}


class CheckpointSam(Sam):
    stretches = False

    def _features(self, square: torch.Tensor) -> tuple[torch.Tensor, ...]:
        vit = self._encoder
        tokens = with_positions(vit.patch_embed(square), vit.pos_embed)
        for block in vit.blocks:
            tokens = block(tokens)
        return (vit.neck(tokens.permute(0, 3, 1, 2)),)

    def _positions(self, cells: int) -> torch.Tensor:
        return self._prompter.pe_layer((cells, cells))[None]

    def _embed_points(self, points: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
        return self._prompter((points, labels), None, None)[0]

    def _embed_boxes(self, boxes: torch.Tensor) -> torch.Tensor:
        return self._prompter(None, boxes, None)[0]

    def _decode(
        self, encoding: Encoding, sparse: torch.Tensor, bar: float
    ) -> tuple[torch.Tensor, torch.Tensor]:
        # This decoder stays in float32: in bfloat16 its predicted IoUs are off by as much as 0.2.
        cells, positions = encoding.features[-1].float(), encoding.positions.float()
        return self._decoder(cells, positions, sparse.float(), 0, True)


def load_checkpoint(path: Path, device: torch.device, dtype: torch.dtype) -> Sam:
    """The size of the model is read from its weights, whatever the file is called."""
    weights = _read_tensors(path)
    other = (
        f"{path} is not a checkpoint of SAM ViT-B, ViT-L or ViT-H. "
        f"For SAM 2, give --sam its name on the hub, such as {DEFAULT_SAM}."
    )
    try:
        build = sam_model_registry[_BY_WIDTH[weights["image_encoder.pos_embed"].shape[-1]]]
        with torch.device("meta"):
            model = build().eval()
        model.load_state_dict(weights, assign=True)
    except (AttributeError, IndexError, KeyError, RuntimeError, TypeError) as error:
        raise UserError(other) from error
    return CheckpointSam(model.image_encoder, model.prompt_encoder, model.mask_decoder.float(), device, dtype)


def _read_tensors(path: Path) -> Any:
    try:
        return torch.load(path, map_location="cpu", weights_only=True)
    except pickle.UnpicklingError as error:
        raise UserError(
            f"{path} holds something other than tensors, which could run code, so it is not loaded. "
            "Use Meta's own file, or save the model's state_dict() alone."
        ) from error
    except (EOFError, IndexError, KeyError, OSError, RuntimeError, ValueError) as error:
        raise UserError(f"{path} is damaged or is not a PyTorch checkpoint. Download it again.") from error
