"""The built-in coarse predictor: a panorama in, its floor, ceiling and walls out."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from scipy import ndimage
from scipy.spatial.distance import cdist

from ...core.coverage import AnyLens
from ...core.reproject import reproject
from ..detectors.loading import best_device
from ..resizing import shrunk
from .network import INPUT, KINDS, OUTPUT, WEIGHTS, Fields, PlaneNetwork
from .surfaces import LONGEST_SIDE, Plane, PlaneMaps

_FLOOR, _CEILING, _WALL = (KINDS.index(kind) for kind in ("floor", "ceiling", "wall"))
_MOST_WALLS = 40
_LEAST_WALL = 30  # pixels of the network's output
_SLIVER = 5  # pixels across
_LEAST_SURE = 0.3  # No wall starts from a pixel of less weight.
_REACH = 2.0  # Signatures this near to a wall's start no other wall.
_STRAY = 4.0  # A pixel whose signature is this far from every wall's belongs to none.


class PlanePredictor:
    def __init__(self, network: PlaneNetwork) -> None:
        self.network = network.eval()

    def predict(self, pixels: np.ndarray, lens: AnyLens) -> PlaneMaps:
        """The planes of a uint8 RGB panorama, on a map of its own size, with a guess at where each stands."""
        return maps_of(self.fields(pixels, lens), lens)

    def fields(self, pixels: np.ndarray, lens: AnyLens) -> Fields:
        seen = reproject(*shrunk(pixels, lens, 3 * INPUT.width // 2), INPUT, np.eye(3))
        device = next(self.network.parameters()).device
        with torch.inference_mode():
            return self.network(torch.from_numpy(seen).to(device).permute(2, 0, 1)[None] / 255)


def load_predictor(weights: Path | str | None = None, device: str | None = None) -> PlanePredictor:
    """By default the weights that ship with panosite, on a GPU if there is one."""
    place, network = best_device(device), PlaneNetwork()
    network.load(Path(weights or Path(__file__).with_name(WEIGHTS)))
    return PlanePredictor(network.to(place))


def maps_of(fields: Fields, lens: AnyLens) -> PlaneMaps:
    """Group the pixels of the first picture into planes. The floor is 1, the ceiling 2, and walls follow."""
    tensors = (
        fields.kinds.softmax(1),
        fields.signature,
        fields.normal,
        fields.distance,
        fields.centrality.sigmoid(),
    )
    kinds, signature, normal, distance, centrality = (
        np.ascontiguousarray(tensor[0].permute(1, 2, 0).cpu().numpy()) for tensor in tensors
    )
    kind, weight = kinds.argmax(-1), centrality[..., 0] * kinds[..., _WALL]
    centres = _crowds(signature[kind == _WALL], weight[kind == _WALL])
    nearest = _nearest(signature, centres)
    # Signatures blend where two walls meet, and the blend would pass for a sliver of a third wall.
    is_inner = ndimage.minimum_filter(nearest, _SLIVER) == ndimage.maximum_filter(nearest, _SLIVER)
    inner = np.bincount(nearest[is_inner & (kind == _WALL)], minlength=len(centres) + 1)[1:]
    nearest = _nearest(signature, centres[inner >= _LEAST_WALL])
    walls = np.where(nearest > 0, nearest + _CEILING, 0).astype(np.uint8)

    planes = {_FLOOR: Plane("floor", 1.0)}
    if (kind == _CEILING).any():
        planes[_CEILING] = Plane("ceiling", float(np.exp(np.median(distance[kind == _CEILING]))))
    for number in np.unique(walls[(kind == _WALL) & (walls > 0)]).tolist():
        own = (walls == number) & (kind == _WALL)
        x, y, log_distance = np.average(
            np.hstack([normal[own], distance[own]]), 0, weight[own] + 1e-6
        ).tolist()
        length = float(np.hypot(x, y))
        planes[number] = Plane("wall", float(np.exp(log_distance)), (x / length, y / length))

    # Enlarging the probabilities, and not their verdict, places each edge to a fraction of a pixel.
    scale = min(1, LONGEST_SIDE / lens.width)
    small = replace(lens, width=round(lens.width * scale), height=max(1, round(lens.height * scale)))
    kind = reproject(kinds, OUTPUT, small, np.eye(3)).argmax(-1)
    numbers = np.where(kind == _WALL, reproject(walls, OUTPUT, small, np.eye(3), nearest=True), kind)
    numbers = numbers * np.isin(numbers, list(planes))
    return PlaneMaps(numbers.astype(np.uint8), planes).resized(lens.height, lens.width)


def _nearest(signature: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """Each pixel's centre, counted from 1, or 0 where none is near."""
    apart = cdist(signature.reshape(-1, signature.shape[-1]), centres)
    return np.column_stack([np.full(len(apart), _STRAY), apart]).argmin(1).reshape(signature.shape[:2])


def _crowds(signatures: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The centres (walls, features) of the crowds among (pixels, features), surest first."""
    centres = []
    for _ in range(5 * _MOST_WALLS):
        if len(centres) == _MOST_WALLS or weights.max(initial=0) < _LEAST_SURE:
            break
        taken = np.linalg.norm(signatures - signatures[weights.argmax()], axis=1) < 1
        centre = np.average(signatures[taken], 0, weights[taken])
        taken |= np.linalg.norm(signatures - centre, axis=1) < _REACH
        if taken.sum() >= _LEAST_WALL:
            centres.append(centre)
        signatures, weights = signatures[~taken], weights[~taken]
    return np.reshape(centres, (len(centres), signatures.shape[1]))
