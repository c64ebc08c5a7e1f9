"""The one interface that hides which SAM is run, and by which library."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
import torch

NATIVE_SIDE = 1024
"""The input that every SAM was trained on. Half this side costs a quarter, to encode and for each prompt."""

LOGIT_STRIDE = 4
_MEAN = np.array([123.675, 116.28, 103.53], np.float32)
_DEVIATION = np.array([58.395, 57.12, 57.375], np.float32)


@dataclass(frozen=True)
class Encoding:
    """A picture as the image encoder left it, with the prompt for "no mask" added."""

    features: tuple[torch.Tensor, ...]  # The last is the coarsest, (1, 256, side / 16, side / 16).
    positions: torch.Tensor  # The positional code of that last one's cells
    filled: tuple[float, float]  # The shares of the input's width and height that the picture fills


@dataclass(frozen=True)
class Guesses:
    """SAM's three readings of each of N prompts, on its device."""

    logits: torch.Tensor  # float32 (N, 3, h, w) over the whole picture, positive on the object
    quality: torch.Tensor  # float32 (N, 3): the IoU that SAM predicts for each


class Sam(ABC):
    """Encode a picture once, then prompt it. Coordinates are x and y in shares of the picture's sides."""

    stretches: bool
    """Whether a picture is stretched to the square input, as for SAM 2, or padded, as for SAM."""

    def __init__(
        self, encoder: Any, prompter: Any, decoder: Any, device: torch.device, dtype: torch.dtype
    ) -> None:
        self.device, self.dtype = device, dtype
        self._encoder, self._decoder = encoder.to(device, dtype), decoder.to(device)
        self._prompter = prompter.to(device, torch.float32)  # Sixteen bits would misplace a point by pixels.

    @torch.inference_mode()
    def encode(self, pixels: np.ndarray, side: int = NATIVE_SIDE) -> Encoding:
        """`pixels` is uint8 RGB of any size, and `side` a multiple of 128."""
        longest = max(pixels.shape[:2])
        height, width = (
            side if self.stretches else max(1, round(side * length / longest / LOGIT_STRIDE)) * LOGIT_STRIDE
            for length in pixels.shape[:2]
        )
        shrinks = width <= pixels.shape[1] and height <= pixels.shape[0]
        resized = cv2.resize(
            pixels, (width, height), interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR
        )
        square = np.zeros((1, side, side, 3), np.float32)
        square[0, :height, :width] = (resized - _MEAN) / _DEVIATION
        batch = torch.from_numpy(square).to(self.device, self.dtype).permute(0, 3, 1, 2)
        *fine, coarse = self._features(batch)
        coarse = coarse + self._prompter.no_mask_embed.weight.reshape(1, -1, 1, 1).to(self.dtype)
        positions = self._positions(coarse.shape[-1]).to(self.dtype)
        return Encoding((*fine, coarse), positions, (width / side, height / side))

    @torch.inference_mode()
    def at_points(
        self,
        encoding: Encoding,
        points: np.ndarray,
        positive: np.ndarray | None = None,
        bar: float = -math.inf,
    ) -> Guesses:
        """One prompt for each of `points` (N, 2). Where `positive` (N,) is false, it has the label 0.

        Prompts that have no reading with a quality over `bar` may be left out, which saves drawing them.
        """
        labels = torch.tensor(np.ones(len(points)) if positive is None else positive, device=self.device)
        sparse = self._embed_points(self._placed(encoding, points[:, None]), labels[:, None].long())
        return self._guesses(encoding, sparse, bar)

    @torch.inference_mode()
    def in_boxes(self, encoding: Encoding, boxes: np.ndarray) -> Guesses:
        """One prompt for each of `boxes` (N, 4): left, top, right and bottom."""
        corners = self._placed(encoding, boxes.reshape(-1, 2, 2))
        return self._guesses(encoding, self._embed_boxes(corners.flatten(1)), -math.inf)

    def _placed(self, encoding: Encoding, shares: np.ndarray) -> torch.Tensor:
        # The prompt encoder counts in pixels of the native input, with a pixel's centre on the whole number.
        return torch.tensor(
            shares * encoding.filled * NATIVE_SIDE - 0.5, dtype=torch.float32, device=self.device
        )

    def _guesses(self, encoding: Encoding, sparse: torch.Tensor, bar: float) -> Guesses:
        logits, quality = self._decode(encoding, sparse.to(self.dtype), bar)
        width, height = (round(share * logits.shape[-1]) for share in encoding.filled)
        return Guesses(logits[..., :height, :width].float(), quality.float())

    @abstractmethod
    def _features(self, square: torch.Tensor) -> tuple[torch.Tensor, ...]: ...

    @abstractmethod
    def _positions(self, cells: int) -> torch.Tensor: ...

    @abstractmethod
    def _embed_points(self, points: torch.Tensor, labels: torch.Tensor) -> torch.Tensor: ...

    @abstractmethod
    def _embed_boxes(self, boxes: torch.Tensor) -> torch.Tensor: ...

    @abstractmethod
    def _decode(
        self, encoding: Encoding, sparse: torch.Tensor, bar: float
    ) -> tuple[torch.Tensor, torch.Tensor]: ...


def with_positions(tokens: torch.Tensor, table: torch.Tensor) -> torch.Tensor:
    """A plain ViT's tokens (1, h, w, C) plus its table of positions, scaled to an input of any size."""
    scaled = torch.nn.functional.interpolate(
        table.permute(0, 3, 1, 2).float(), tokens.shape[1:3], mode="bilinear"
    )
    return tokens + scaled.permute(0, 2, 3, 1).to(tokens.dtype)


def stability(logits: torch.Tensor) -> torch.Tensor:
    """SAM's stability score of masks (..., h, w): the IoU between their cuts at +1 and at -1."""
    # Summing in narrow types spares a 64-bit copy of every mask.
    tight, loose = ((logits > cut).sum(-1, dtype=torch.int16).sum(-1, dtype=torch.int32) for cut in (1, -1))
    return tight / loose.clamp(min=1)
