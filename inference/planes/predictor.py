"""The built-in coarse predictor: a picture in, its floor, ceiling and walls out."""

from pathlib import Path

import numpy as np
import torch

from ...core.coverage import AnyLens
from ...core.reproject import reproject, shrink
from ..detectors.loading import best_device
from .network import INPUT, KINDS, OUTPUT, WEIGHTS, Fields, PlaneNetwork
from .surfaces import PlaneMaps

_LEAST_WALL = 6  # pixels of the network's output
_STRAY = 2.5  # A pixel whose signature is farther than this from every wall's belongs to none.
_MOST_WALLS = 40


class PlanePredictor:
    def __init__(self, network: PlaneNetwork) -> None:
        self.network = network.eval()

    def predict(self, pixels: np.ndarray, lens: AnyLens) -> PlaneMaps:
        """The planes of a uint8 RGB picture, as maps of its own size."""
        small = shrink(pixels, lens.focal, INPUT.width / (2 * np.pi))
        seen = reproject(small, _resized(lens, small), INPUT, np.eye(3))  # pyright: ignore
        device = next(self.network.parameters()).device
        with torch.inference_mode():
            fields = self.network(torch.from_numpy(seen).to(device).permute(2, 0, 1)[None] / 255)
        return maps_of(fields, lens)


def _resized(lens, small):
    from dataclasses import replace

    return replace(lens, width=small.shape[1], height=small.shape[0])


def load_predictor(weights: Path | str | None = None, device: str | None = None) -> PlanePredictor:
    network = PlaneNetwork()
    network.load(Path(weights or Path(__file__).with_name(WEIGHTS)))
    return PlanePredictor(network.to(best_device(device)))


def maps_of(fields: Fields, lens: AnyLens) -> PlaneMaps:
    kinds, signature, centrality = (
        field[0].permute(1, 2, 0).contiguous().cpu().numpy()
        for field in (fields.kinds.softmax(1), fields.signature, fields.centrality.sigmoid())
    )
    is_wall = kinds.argmax(-1) == KINDS.index("wall")
    centres = _modes(signature[is_wall], (centrality[..., 0] * kinds[..., -1])[is_wall])
    walls = np.zeros(is_wall.shape, np.uint8)
    if len(centres):
        apart = np.linalg.norm(signature[:, :, None] - centres, axis=-1)
        walls = np.where(apart.min(-1) < _STRAY, apart.argmin(-1) + 1, 0).astype(np.uint8)
    kind = reproject(kinds, OUTPUT, lens, np.eye(3)).argmax(-1)  # pyright: ignore
    vertical = reproject(walls, OUTPUT, lens, np.eye(3), nearest=True) * (kind == 3)  # pyright: ignore
    return PlaneMaps((kind * (kind < 3)).astype(np.uint8), vertical)


def _modes(signatures: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The centres (walls, features) of the crowds among (pixels, features), surest first."""
    centres = []
    for _ in range(5 * _MOST_WALLS):
        if len(centres) == _MOST_WALLS or not len(weights) or weights.max() < 0.3:
            break
        centre = signatures[weights.argmax()]
        taken = np.linalg.norm(signatures - centre, axis=1) < 1
        centre = np.average(signatures[taken], 0, weights[taken] + 1e-6)
        taken |= np.linalg.norm(signatures - centre, axis=1) < 1.3
        if taken.sum() >= _LEAST_WALL:
            centres.append(centre)
        signatures, weights = signatures[~taken], weights[~taken]
    return np.array(centres)
