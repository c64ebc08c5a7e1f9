"""The built-in predictor's network: DINOv2-small with adapters, and a small decoder that wraps around."""

import math
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils import parametrize

from ...core.errors import UserError
from ...core.sphere import Lens, angles, direction
from ..detectors.adapters import LowRank
from ..detectors.weights import dinov2_file, halved, quiet, read_weights, write_weights

KINDS = ("none", "floor", "ceiling", "wall")
WEIGHTS = "predictor.safetensors"
_FREE_FEATURES = 6
_PATCH = 14
_HORIZON_SHARE = 0.7  # of an even spacing's step in latitude


class SqueezedLens(Lens):
    """A panorama whose rows crowd at the horizon, where far walls are small, and thin out at the poles."""

    def unproject(self, x: ArrayLike, y: ArrayLike) -> np.ndarray:
        longitude, _ = angles(super().unproject(x, self.height / 2))
        return direction(longitude, self._latitude(y)).astype(np.float32)

    def project(self, directions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        rows = np.arange(self.height + 1)
        return super().project(directions)[0], np.interp(-angles(directions)[1], -self._latitude(rows), rows)

    def _latitude(self, y: ArrayLike) -> np.ndarray:
        up = 1 - np.divide(y, self.height / 2)
        return math.pi / 2 * (_HORIZON_SHARE * up + (1 - _HORIZON_SHARE) * up**3)


INPUT = SqueezedLens("equirectangular", 80 * _PATCH, 28 * _PATCH)
OUTPUT = SqueezedLens("equirectangular", INPUT.width // 2, INPUT.height // 2)
_COLUMNS = OUTPUT.unproject(np.arange(OUTPUT.width) + 0.5, OUTPUT.height / 2).T


class Fields(NamedTuple):
    """What the network says of each pixel of `OUTPUT`. Every tensor is (batch, channels, height, width)."""

    kinds: Tensor  # Logits of KINDS
    normal: Tensor  # A wall's x and y, facing the camera
    distance: Tensor  # Logarithm of the plane's distance from the camera, in camera heights
    free: Tensor  # Whatever else tells two walls apart
    centrality: Tensor  # Logit of how near the pixel's signature is to the mean of its wall

    @property
    def signature(self) -> Tensor:
        """Pixels of one wall lie within 1 of their mean, and those of other walls do not."""
        return torch.cat([3 * self.normal, 3 * self.distance, self.free], 1)


class _Wrapped(nn.Sequential):
    """A convolution for which the picture's right edge meets its left."""

    def __init__(self, inputs: int, outputs: int, stride: int = 1, reach: int = 1) -> None:
        size = 2 + stride
        layer = nn.Conv2d(inputs, outputs, size, stride, (1, 0), (1, reach), bias=False)
        super().__init__(layer, nn.BatchNorm2d(outputs), nn.ReLU())
        self.reach = reach

    def forward(self, input: Tensor) -> Tensor:
        return super().forward(torch.cat([input[..., -self.reach :], input, input[..., : self.reach]], -1))


class _Decoder(nn.Module):
    def __init__(self, features: int) -> None:
        super().__init__()
        self.gather = nn.Conv2d(features, 160, 1)
        self.rows = nn.Parameter(torch.zeros(1, 160, INPUT.height // _PATCH, 1))
        self.context = nn.ModuleList(_Wrapped(160, 160, reach=reach) for reach in (1, 3, 6, 1))
        self.narrow = nn.Conv2d(160, 80, 1)
        self.half_size = _Wrapped(3, 24, stride=2)
        self.quarter_size = nn.Sequential(_Wrapped(24, 48, stride=2), _Wrapped(48, 48))
        self.middle = nn.Sequential(_Wrapped(128, 80), _Wrapped(80, 64, reach=2), _Wrapped(64, 40))
        self.fine = _Wrapped(64, 32)
        self.answer = nn.Conv2d(72, len(KINDS) + 4 + _FREE_FEATURES, 1)

    def forward(self, image: Tensor, features: Tensor) -> Tensor:
        coarse = self.gather(features) + self.rows
        for layer in self.context:
            coarse = coarse + layer(coarse)
        half = self.half_size(image)
        quarter = self.quarter_size(half)
        middle = _enlarge(self.middle(torch.cat([_enlarge(self.narrow(coarse), quarter), quarter], 1)), half)
        return self.answer(torch.cat([middle, self.fine(torch.cat([middle, half], 1))], 1))


def _enlarge(small: Tensor, like: Tensor) -> Tensor:
    return functional.interpolate(small, like.shape[-2:], mode="bilinear").to(like.dtype)


class PlaneNetwork(nn.Module):
    """RGB (batch, 3, height, width) from 0 to 1, through `INPUT`, to `Fields`. Only `learnt` is saved."""

    def __init__(self) -> None:
        super().__init__()
        from transformers import Dinov2Backbone, Dinov2Config
        from transformers.utils.logging import disable_progress_bar

        disable_progress_bar()
        shape = {"hidden_size": 384, "num_attention_heads": 6, "image_size": 518, "patch_size": _PATCH}
        config = Dinov2Config.from_dict({**shape, "out_indices": [3, 6, 9, 12]})
        with quiet():
            self.backbone = Dinov2Backbone.from_pretrained(
                None, config=config, state_dict=read_weights(dinov2_file())
            )
        self.backbone.float().requires_grad_(False)
        # Adapters are known by their order, since the layers' names change between releases of transformers.
        self.adapters = nn.ModuleList()
        for layer in list(self.backbone.modules()):
            if isinstance(layer, nn.Linear) and layer.in_features == layer.out_features:
                self.adapters.append(LowRank(layer))
                parametrize.register_parametrization(layer, "weight", self.adapters[-1], unsafe=True)
        self.decoder = _Decoder(4 * shape["hidden_size"])
        self.learnt = nn.ModuleDict({"adapters": self.adapters, "decoder": self.decoder})

    def forward(self, image: Tensor) -> Fields:
        return self.decode(image, self.encode(image))

    def encode(self, image: Tensor) -> Tensor:
        return torch.cat(self.backbone(self._centred(image)).feature_maps, 1)

    def _centred(self, image: Tensor) -> Tensor:
        return (image - self._constant([0.485, 0.456, 0.406], image)[:, None, None]) / 0.226

    def decode(self, image: Tensor, features: Tensor) -> Fields:
        inputs = (
            part.contiguous(memory_format=torch.channels_last) for part in (self._centred(image), features)
        )
        answer = self.decoder(*inputs).float()
        kinds, facing, distance, free, centrality = answer.split([len(KINDS), 2, 1, _FREE_FEATURES, 1], 1)
        # A convolution cannot know its longitude, so it gives a normal as seen along its own column.
        x, y, _ = self._constant(_COLUMNS, image)
        towards, aside = facing[:, 0], facing[:, 1]
        normal = torch.stack([aside * y - towards * x, -aside * x - towards * y], 1)
        return Fields(kinds, normal, distance, free, centrality)

    @staticmethod
    def _constant(values: list[float] | np.ndarray, like: Tensor) -> Tensor:
        return torch.tensor(values, dtype=torch.float32).to(like.device, non_blocking=True)

    def save(self, path: Path) -> None:
        write_weights(path, halved(self.learnt.state_dict()))

    def load(self, path: Path) -> None:
        fix = f"Name a {WEIGHTS} that panosite.training.planes wrote."
        if not path.is_file():
            raise UserError(f"{path} is not a file. {fix}")
        try:
            self.learnt.load_state_dict(read_weights(path))
        except RuntimeError as error:
            raise UserError(f"{path} does not hold a plane predictor. {fix}") from error
