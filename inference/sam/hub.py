"""SAM and SAM 2 through transformers. Their parts are called one by one, since the whole takes one size."""

from typing import Any

import torch
from transformers import PretrainedConfig, Sam2Model, SamModel
from transformers.utils import logging

from ...core.errors import UserError
from .choices import DEFAULT_SAM
from .decoder import decode
from .model import Encoding, Sam, with_positions

_ADVICE = (
    f"Give --sam a model's name on the hub, such as {DEFAULT_SAM}, a copy of its folder, or a .pth file."
)


class _HubSam(Sam):
    def __init__(self, model: Any, device: torch.device, dtype: torch.dtype) -> None:
        decoder = model.mask_decoder.to(dtype)
        super().__init__(model.vision_encoder, model.prompt_encoder, decoder, device, dtype)
        self._code = model.shared_image_embedding.to(device)

    def _positions(self, cells: int) -> torch.Tensor:
        middles = (torch.arange(cells, device=self.device) + 0.5) / cells
        grid = torch.stack(torch.meshgrid(middles, middles, indexing="xy"), -1)
        return self._code(grid).permute(2, 0, 1)[None]

    def _embed_points(self, points: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
        return self._prompter(points[None], labels[None], None, None)[0]

    def _embed_boxes(self, boxes: torch.Tensor) -> torch.Tensor:
        return self._prompter(None, None, boxes[None], None)[0]

    def _decode(
        self, encoding: Encoding, sparse: torch.Tensor, bar: float
    ) -> tuple[torch.Tensor, torch.Tensor]:
        return decode(self._decoder, encoding.features, encoding.positions, sparse[0], bar)


class HubSam1(_HubSam):
    stretches = False

    def _features(self, square: torch.Tensor) -> tuple[torch.Tensor, ...]:
        vit = self._encoder
        tokens = with_positions(vit.patch_embed.projection(square).permute(0, 2, 3, 1), vit.pos_embed)
        for layer in vit.layers:
            tokens = layer(tokens)
        return (vit.neck(tokens),)


class HubSam2(_HubSam):
    stretches = True

    def __init__(self, model: Any, device: torch.device, dtype: torch.dtype) -> None:
        super().__init__(model, device, dtype)
        self._no_memory = model.no_memory_embedding.detach().to(device, dtype).reshape(1, -1, 1, 1)

    def _features(self, square: torch.Tensor) -> tuple[torch.Tensor, ...]:
        finest, fine, coarse = self._encoder(square).fpn_hidden_states
        return self._decoder.conv_s0(finest), self._decoder.conv_s1(fine), coarse + self._no_memory


_FAMILIES = {"sam": (SamModel, HubSam1), "sam2": (Sam2Model, HubSam2), "sam2_video": (Sam2Model, HubSam2)}


def load_from_hub(name: str, device: torch.device, dtype: torch.dtype) -> Sam:
    """`name` is a model on the hub, or a folder. Only safetensors weights are read."""
    verbosity = logging.get_verbosity()
    logging.disable_progress_bar()
    logging.set_verbosity_error()  # SAM 2.1 comes with video parts, which would be listed as unused.
    try:
        kind = PretrainedConfig.get_config_dict(name)[0].get("model_type")
        if kind not in _FAMILIES:
            raise UserError(f"{name} is neither SAM nor SAM 2. {_ADVICE}")
        network, wrapper = _FAMILIES[kind]
        model, report = network.from_pretrained(
            name, use_safetensors=True, dtype=torch.float32, output_loading_info=True
        )
    except UserError:
        raise
    except Exception as error:  # The hub's client and safetensors each raise kinds of their own.
        reason = str(error).strip().partition("\n")[0]
        raise UserError(f"{name} cannot be loaded ({reason}). {_ADVICE}") from error
    finally:
        logging.set_verbosity(verbosity)
    if missing := sorted(report["missing_keys"]):
        raise UserError(f"{name} lacks weights, such as {missing[0]}. Download it again.")
    return wrapper(model, device, dtype)
