"""True masks, spoilt as a detector spoils them: misses, false alarms, sloppy edges and wrong classes."""

import math
from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from panosite.core.classes import CLASSES, CONFUSABLE_PAIRS
from panosite.core.dataset import Instance, Picture
from panosite.core.masks import Mask
from panosite.core.sphere import Lens, direction
from panosite.inference.options import THRESHOLD

ONE_OFF_ALARMS = 0.8  # a frame
LOOKALIKES = 0.15  # a frame: boards and patches that stand still, and fool the detector now and then
_TWINS = (
    dict(CONFUSABLE_PAIRS) | {b: a for a, b in CONFUSABLE_PAIRS} | {"door_frame": "door", "elevator": "door"}
)


def spoil(walk: Sequence[Picture], rng: np.random.Generator) -> list[Picture]:
    """Each detection keeps the true id as `extra["truth"]`, which no tracker reads."""
    # Some objects are hard in every frame, so misses and wrong classes come in runs.
    hardness = {
        track: rng.normal(0, 0.6) for track in sorted({i.track_id or 0 for p in walk for i in p.instances})
    }
    found = [[d for i in p.instances for d in _detect(i, hardness[i.track_id or 0], rng)] for p in walk]
    for frame in range(len(walk)):
        for _ in range(rng.poisson(ONE_OFF_ALARMS)):
            _add_alarm(walk, found, frame, [frame], rng)
        for _ in range(rng.poisson(LOOKALIKES)):
            near = [k for k in range(frame - 3, frame + 4) if 0 <= k < len(walk) and rng.random() < 0.4]
            _add_alarm(walk, found, frame, near, rng)
    return [
        replace(picture, pose=None, instances=tuple(own[k] for k in rng.permutation(len(own))))
        for picture, own in zip(walk, found, strict=True)
    ]


def _detect(true: Instance, hardness: float, rng: np.random.Generator) -> list[Instance]:
    """Half of the objects of 3 deg² are missed, a fifth of those of 30, and a tenth of those of 150."""
    mask, per_degree = true.mask, true.mask.width / 360
    ease = 0.6 * math.log(mask.area / per_degree**2 / 3) - hardness
    if rng.random() > 1 / (1 + math.exp(-ease)):
        return []
    name, chance = true.class_name, rng.random()
    if chance < 0.1 * math.exp(hardness):
        name = _TWINS.get(name, name)
    elif chance > 0.98:
        name = str(rng.choice(CLASSES))
    window, top, left = mask.window()
    margin = math.ceil(2 * per_degree)
    window = np.pad(window, margin).astype(np.float32)
    if rng.random() < 0.1 and window.shape[1] < mask.width:
        side = np.rot90(window, rng.integers(4))
        side[: margin + int((len(side) - 2 * margin) * rng.uniform(0.1, 0.4))] = 0
    # The edge swells and shrinks by about 0.3°, and the whole mask slips by as much.
    level = cv2.resize(rng.uniform(0.2, 0.75, (4, 4)), window.shape[::-1])
    window = cv2.GaussianBlur(window, (0, 0), 0.5 * per_degree) > level
    down, across = np.round(rng.normal(0, 0.25 * per_degree, 2)).astype(int)
    bitmap = np.zeros((mask.height, mask.width), bool)
    rows, columns = np.nonzero(window)
    bitmap[
        (rows + top - margin + down).clip(0, mask.height - 1), (columns + left - margin + across) % mask.width
    ] = True
    score = float(np.clip(rng.normal(0.55 + 0.08 * ease, 0.1), THRESHOLD, 0.98))
    return [Instance(name, Mask.of(bitmap), score=score, extra={"truth": true.track_id})] if len(rows) else []


def _add_alarm(
    walk: Sequence[Picture],
    found: list[list[Instance]],
    frame: int,
    frames: list[int],
    rng: np.random.Generator,
) -> None:
    """An upright board near the camera of `frame`, reported in each of `frames`."""
    poses = [picture.pose for picture in walk if picture.pose]
    bearing, name = rng.uniform(0, math.tau), str(rng.choice(CLASSES))
    foot = (poses[frame].position + rng.uniform(2, 9) * direction(bearing, 0.0)) * [1, 1, 0]
    along = direction(bearing + math.pi / 2, 0.0) * rng.uniform(0.2, 0.7)
    low = rng.choice([0, rng.uniform(0.3, 1.3)])
    high = low + rng.uniform(0.7, 2.1)
    corners = np.array(
        [foot + side * along + [0, 0, z] for side, z in ((-1, low), (1, low), (1, high), (-1, high))]
    )
    for k in frames:
        lens = Lens("equirectangular", walk[k].width, walk[k].height)
        x, y = lens.project((corners - poses[k].position) @ poses[k].matrix)
        x = np.unwrap(x, period=lens.width)
        left, top = int(x.min()), int(y.min())
        window = np.zeros((min(int(y.max()) + 1, lens.height) - top, int(x.max()) + 1 - left), np.uint8)
        cv2.fillPoly(window, [np.column_stack([x - left, y - top]).astype(np.int32)], (1,))
        score = min(THRESHOLD + rng.exponential(0.08), 0.95)
        found[k].append(
            Instance(name, Mask.of_window(window, top, left, lens.height, lens.width), score=score)
        )
