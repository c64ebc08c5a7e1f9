"""Exact masks from the id and distance passes. They depend on geometry alone."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ..core.dataset import Instance
from ..core.masks import Mask
from ..core.sphere import Lens, Point, Pose, angles
from .passes import Passes
from .plan import Box, Plan
from .settings.capture import Labels

INSET = 0.003  # metres by which an aperture lies inside its wall, so that the wall's own face is not in it
REVEAL = 0.01  # a hit this near the side of a doorway is on its reveal
DOORWAYS = ("door", "door_frame")

Window = tuple[np.ndarray, np.ndarray]  # rows and columns; a panorama's columns may run past its edge


@dataclass(frozen=True, eq=False)
class Target:
    """Something to label: the pixels whose id is `track_id`, and those that look into its aperture."""

    track_id: int
    class_name: str
    position: Point
    placement: np.ndarray
    aperture: Box | None = None


def targets_of(plan: Plan) -> list[Target]:
    found = []
    for number, element in enumerate(plan.elements, 1):
        if element.class_name:
            box = element.aperture or element.bounds
            points = (
                np.array(box) if box else np.concatenate([piece.shape.vertices for piece in element.pieces])
            )
            x, y, z, _ = (element.placement @ (*(points.min(axis=0) + points.max(axis=0)) / 2, 1)).tolist()
            found.append(Target(number, element.class_name, (x, y, z), element.placement, element.aperture))
    return found


def label(
    passes: Passes, targets: Sequence[Target], pose: Pose, lens: Lens, settings: Labels
) -> Iterator[Instance]:
    """One instance for each target that shows more than a sliver."""
    least = max(1, settings.min_area * (lens.focal * math.pi / 180) ** 2)
    wanted = np.zeros(max([int(passes.ids.max()), *(target.track_id for target in targets)]) + 1, bool)
    wanted[[target.track_id for target in targets]] = True
    solid_pixels = np.flatnonzero(wanted[passes.ids])
    solid_ids = passes.ids.ravel()[solid_pixels]
    for target in targets:
        pixels = solid_pixels[solid_ids == target.track_id]
        if target.aperture:
            frame_alone = settings.doorways == "frame" and target.class_name in DOORWAYS
            pixels = np.concatenate([pixels, _into_aperture(passes, target, pose, lens, frame_alone)])
        if len(pixels) >= least:
            rows, columns = np.divmod(pixels, lens.width)
            top, left = int(rows.min()), int(columns.min())
            window = np.zeros((rows.max() - top + 1, columns.max() - left + 1), bool)
            window[rows - top, columns - left] = True
            if np.count_nonzero(window) >= least:
                mask = Mask.of_window(window, top, left, lens.height, lens.width)
                position = [round(value, 3) for value in target.position]
                yield Instance(target.class_name, mask, target.track_id, extra={"position": position})


def _into_aperture(passes: Passes, target: Target, pose: Pose, lens: Lens, frame_alone: bool) -> np.ndarray:
    """The flat indices of the pixels whose ray enters the aperture before it meets anything."""
    assert target.aperture is not None
    to_local = np.linalg.inv(target.placement)
    origin, turn = (to_local @ (*pose.position, 1))[:3], to_local[:3, :3] @ pose.matrix
    box = np.array(target.aperture) + np.array([[0, INSET, 0], [0, -INSET, 0]])
    # A walker in a doorway has it on all sides, and sees only its reveal as the doorway.
    frame_alone |= bool(((box[0] < origin) & (origin < box[1])).all())
    corners = (np.array(list(itertools.product(*box.T))) - origin) @ np.linalg.inv(turn).T
    rows, columns = _bounds(corners, lens)
    pixels = (rows[:, None] * lens.width + columns % lens.width).ravel()
    nearest = np.linalg.norm(target.placement[:3, :3] @ (np.clip(origin, *box) - origin))
    pixels = pixels[passes.distance.ravel()[pixels] >= nearest]
    rays = turn.astype(np.float32) @ lens.rays().reshape(-1, 3).take(pixels, axis=0).T
    distance = passes.distance.ravel()[pixels]
    low, high = (box - origin).astype(np.float32)[:, :, None]
    if frame_alone:
        x, y, z = rays * distance
        within = (x > low[0] - REVEAL) & (x < high[0] + REVEAL) & (y > low[1]) & (y < high[1])
        on_side = (x < low[0] + REVEAL) | (x > high[0] - REVEAL) | (z > high[2] - REVEAL)
        return pixels[within & on_side & (z < high[2] + REVEAL) & (z > low[2])]
    with np.errstate(divide="ignore", invalid="ignore"):
        first, second = low / rays, high / rays
    enter, leave = np.minimum(first, second).max(axis=0), np.maximum(first, second).min(axis=0)
    return pixels[(enter < leave) & (enter > 0) & (enter <= distance)]


def _bounds(corners: np.ndarray, lens: Lens) -> Window:
    """Rows and columns that hold a box, given its (8, 3) corners in the camera's frame."""
    steps = np.linspace(0, 1, 17)[:, None, None, None]
    outline = (corners[:, None] * steps + corners[None] * (1 - steps)).reshape(-1, 3)
    x, y = lens.project(outline)
    whole = np.arange(lens.height), np.arange(lens.width)
    if lens.projection == "equirectangular":
        x = (x - x[0] + lens.width / 2) % lens.width + x[0] - lens.width / 2
        if np.ptp(x) > lens.width * 0.45 or np.abs(angles(outline)[1]).max() > 1.3:
            return whole
        columns = np.arange(int(x.min()) - 2, int(x.max()) + 2)
    else:
        half = np.array([lens.width, lens.height]) / 2 / lens.focal
        sides = np.hstack([corners[:, [0, 2]], -corners[:, [0, 2]]]) > np.tile(half, 2) * corners[:, 1:2]
        if sides.all(axis=0).any() or (corners[:, 1] <= 0).all():
            return np.arange(0), np.arange(0)
        if np.isnan(x).any():
            return whole
        columns = np.arange(int(max(0, x.min() - 2)), int(min(lens.width, x.max() + 2)))
    margin = 2 + lens.height // 100
    return np.arange(int(max(0, y.min() - margin)), int(min(lens.height, y.max() + margin))), columns
