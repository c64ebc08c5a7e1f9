"""Train the predictor behind `panosite planes`: python -m panosite.training.planes OUT DATASET..."""

import argparse
import itertools
import json
import math
import sys
import time
import zlib
from collections import deque
from collections.abc import Iterator, Sequence
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional

from ..core.dataset import Dataset, Picture, read_dataset
from ..core.errors import UserError
from ..core.files import claim_folder
from ..core.footage import lens_of_picture, print_note
from ..core.images import read_image
from ..inference.detectors.loading import best_device
from ..inference.detectors.precision import has_bfloat16
from ..inference.planes.network import KINDS, WEIGHTS, Fields, PlaneNetwork
from ..inference.planes.predictor import PlanePredictor
from ..stats.plane_scores import mean_object_iou, true_plane_maps
from .plane_batches import PLANE_NUMBERS, Batch, PlaneBatches

_HELD_OUT = 16  # scenes at most, and a tenth of them at most
_KEPT = 150  # panoramas whose features a CPU keeps, at 16 MB each
_USES = 7
Sample = tuple[Dataset, Picture]


def train_predictor(
    out: Path | str,
    datasets: Sequence[Path | str],
    minutes: float = 5.0,
    start: Path | str | None = None,
    batch_size: int = 8,
    seed: int = 0,
    device: str | None = None,
) -> dict[str, float | None]:
    """Write OUT/predictor.safetensors, and return its per-object IoU on scenes that it did not see."""
    if not (0 < minutes < math.inf and batch_size > 0):
        raise UserError("--minutes and --batch-size must be above zero.")
    training, held_out = _split([sample for path in datasets for sample in _samples(path)])
    claim_folder(Path(out))
    torch.manual_seed(seed)
    network, place = PlaneNetwork(), best_device(device)
    if start:
        network.load(Path(start))
    print_note(f"Training on {len(training)} panoramas, with {len(held_out)} held out, on {place}.")
    steps = _fit(network.to(place), PlaneBatches(training, place, seed), 60 * minutes, batch_size)
    network.save(Path(out) / WEIGHTS)
    return {"panoramas": len(training), "steps": steps, **_score(PlanePredictor(network), held_out)}


def _samples(path: Path | str) -> list[Sample]:
    dataset = read_dataset(path)
    usable = [
        p for p in dataset.pictures if p.projection == "equirectangular" and p.pose and "planes" in p.extra
    ]
    if not usable:
        raise UserError(
            f"{path} has no panoramas with true planes. "
            "Make some with `panosite generate OUT --view panorama --set labels.planes=true`."
        )
    return [(dataset, picture) for picture in usable]


def _split(samples: list[Sample]) -> tuple[list[Sample], list[Sample]]:
    scenes = sorted({picture.capture for _, picture in samples}, key=lambda name: zlib.crc32(name.encode()))
    if len(scenes) < 2:
        raise UserError("The datasets hold one scene, so none is left to score on. Generate more scenes.")
    held = set(scenes[: min(_HELD_OUT, math.ceil(len(scenes) / 10))])
    return [s for s in samples if s[1].capture not in held], [s for s in samples if s[1].capture in held]


def _fit(network: PlaneNetwork, batches: PlaneBatches, seconds: float, batch_size: int) -> int:
    """The learning rate follows the clock, so that a run ends annealed on any machine. Returns its steps."""
    rates, on_gpu = (5e-4, 2e-3), batches.device.type == "cuda"
    groups = [{"params": part.parameters()} for part in (network.adapters, network.decoder)]
    optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=0.05, fused=on_gpu)
    answers = (_tuned if on_gpu else _frozen)(network, batches, batch_size)
    network.decoder.train()
    began, done, step = time.monotonic(), 0.0, 0
    while done < 1:
        for group, rate in zip(optimiser.param_groups, rates, strict=True):
            group["lr"] = rate * min((step + 1) / 20, 1, 1.5 * (1.01 - done))
        batch, fields = next(answers)
        parts = losses(fields, batch)
        optimiser.zero_grad()
        torch.stack(list(parts.values())).sum().backward()
        torch.nn.utils.clip_grad_norm_(network.learnt.parameters(), 1.0)
        optimiser.step()
        if step % 200 == 0:
            print_note(
                f"{done:4.0%} step {step}: " + ", ".join(f"{k} {v.item():.3f}" for k, v in parts.items())
            )
        step, done = step + 1, (time.monotonic() - began) / seconds
    return step


def _tuned(network: PlaneNetwork, batches: PlaneBatches, batch_size: int) -> Iterator[tuple[Batch, Fields]]:
    while True:
        batch = batches.draw(batch_size)
        with torch.autocast(batches.device.type, torch.bfloat16):
            fields = network(batch.image)
        yield batch, fields


def _frozen(network: PlaneNetwork, batches: PlaneBatches, batch_size: int) -> Iterator[tuple[Batch, Fields]]:
    """A CPU has no time to tune the backbone. It trains the decoder, and uses each batch's features again."""
    kept: deque[tuple[Batch, Tensor]] = deque(maxlen=max(1, _KEPT // batch_size))
    halved = torch.autocast("cpu", torch.bfloat16, enabled=has_bfloat16())
    for step in itertools.count():
        if step % _USES == 0:
            batch = batches.draw(batch_size)
            with torch.no_grad(), halved:
                kept.append((batch, network.encode(batch.image).half()))
        batch, features = kept[batches.chance.integers(len(kept)) if step % _USES else -1]
        with halved:
            fields = network.decode(batch.image, features.float())
        # The losses would cost as much as the decoder, so they look at one pixel in four.
        few = [slice(start, None, 2) for start in batches.chance.integers(2, size=2)]
        truth = Batch(batch.image, *(part[:, few[0], few[1]] for part in batch[1:]))
        yield truth, Fields(*(field[..., few[0], few[1]] for field in fields))


def losses(fields: Fields, batch: Batch) -> dict[str, Tensor]:
    """A far wall counts as much as a near one in the score, so small planes are given extra weight."""
    kind, plane = batch.kind.flatten(1), batch.plane.flatten(1)
    is_wall = kind == KINDS.index("wall")
    owned = (plane[:, None] == torch.arange(PLANE_NUMBERS, device=plane.device)[:, None]).float()
    weight = (owned.sum(-1).gather(1, plane) + 300).rsqrt()
    owned = owned * is_wall[:, None]
    areas = owned.sum(-1)  # (batch, planes)

    def mean(values: Tensor, weights: Tensor) -> Tensor:
        return (values * weights).sum() / (weights.sum() + 1e-6)

    signature, logits = fields.signature.flatten(2), fields.kinds.flatten(2)
    centres = owned @ signature.mT / areas.clamp(min=1)[..., None]
    apart = (
        centres.square().sum(-1, keepdim=True) - 2 * centres @ signature + signature.square().sum(1)[:, None]
    )
    apart = apart.clamp(min=0) + 1e4 * (areas == 0)[..., None]  # Squared, (batch, planes, pixels)
    own = apart.gather(1, plane[:, None])[:, 0] * is_wall
    claimed = 0.5**apart * logits.softmax(1)[:, -1:]
    shared = (claimed * owned).sum(-1)
    normal_error = (fields.normal - batch.normal.permute(0, 3, 1, 2)).abs().sum(1).flatten(1)
    centrality = functional.binary_cross_entropy_with_logits(
        fields.centrality.flatten(1), 0.5 ** own.detach() * is_wall, reduction="none"
    )
    return {
        "kind": 2 * mean(functional.cross_entropy(logits, kind, reduction="none"), weight + 0.005),
        "normal": mean(normal_error, weight * is_wall),
        "distance": mean((fields.distance[:, 0] - batch.distance).abs().flatten(1), weight * (kind > 0)),
        "choice": 0.5 * mean((own + (-apart).logsumexp(1)).clamp(min=0).log1p(), weight * is_wall),
        "overlap": 2 * mean(1 - 2 * shared / (claimed.sum(-1) + areas + 1), areas / (areas + 15)),
        "centrality": 0.5 * mean(centrality, weight),
    }


def _score(predictor: PlanePredictor, samples: list[Sample]) -> dict[str, float | None]:
    horizontal, vertical = [], []
    for dataset, picture in samples:
        found = predictor.predict(read_image(dataset.path(picture)), lens_of_picture(picture))
        true = true_plane_maps(dataset, picture)
        horizontal.append((found.horizontal, true[0]))
        vertical.append((found.vertical, true[1]))
    return {"horizontal_iou": mean_object_iou(horizontal), "vertical_iou": mean_object_iou(vertical)}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m panosite.training.planes", description=__doc__)
    parser.add_argument("out", help="a new folder for the weights")
    parser.add_argument("datasets", nargs="+", help="generated panoramas with labels.planes=true")
    parser.add_argument("--minutes", type=float, default=5.0, help="how long to train (default: 5)")
    parser.add_argument("--start", help=f"a {WEIGHTS} to go on from")
    parser.add_argument("--batch-size", type=int, default=8)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--device", help="cuda or cpu (default: the best there is)")
    try:
        print(json.dumps(train_predictor(**vars(parser.parse_args()))))
    except UserError as error:
        sys.exit(f"panosite: {error}")


if __name__ == "__main__":
    main()
