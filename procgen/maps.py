"""Ground truth beyond masks: depth, normals, and the planes of walls, floor and ceiling."""

from typing import Any

import numpy as np

from ..core.sphere import Lens, Pose
from .passes import Passes
from .plan import Plan

ON_PLANE = 0.02  # metres; takes in a skirting board, and leaves out a reveal
_NORMAL_AXIS = {"wall": (1, 1), "floor": (2, 1), "ceiling": (2, -1)}  # of the element's frame, and its sign


def depth_map(passes: Passes) -> np.ndarray:
    """uint16 millimetres along the ray; 0 for the sky and past 65 m."""
    return np.where(passes.distance < 65.5, passes.distance * 1000 + 0.5, 0).astype(np.uint16)


def normal_map(normals: np.ndarray) -> np.ndarray:
    """uint8, with -1 as 0 and 1 as 255."""
    return (normals.clip(-1, 1) * 127.5 + 128).astype(np.uint8)


def plane_map(passes: Passes, plan: Plan, pose: Pose, lens: Lens) -> tuple[np.ndarray, list[dict[str, Any]]]:
    """A uint16 map in which k means entry k - 1 of the list, and 0 none. Coplanar elements share one."""
    planes: dict[tuple[str, float, float, float, float], int] = {}
    number_of = np.zeros(len(plan.elements) + 1, np.int32)
    for number, element in enumerate(plan.elements, 1):
        if element.kind in _NORMAL_AXIS:
            axis, sign = _NORMAL_AXIS[element.kind]
            normal = element.placement[:3, axis] * sign
            x, y, z, offset = (np.round([*normal, normal @ element.placement[:3, 3]], 4) + 0.0).tolist()
            number_of[number] = planes.setdefault((element.kind, x, y, z, offset), len(planes) + 1)
    equations = np.array([(0, 0, 0, 0), *(key[1:] for key in planes)])
    heights = equations[:, :3] @ pose.position - equations[:, 3]
    numbers = number_of[passes.ids]
    approach = np.einsum(
        "hwc,hwc->hw", (equations[:, :3] @ pose.matrix).astype(np.float32)[numbers], lens.rays()
    )
    numbers[np.abs(heights[numbers] + approach * passes.distance) > ON_PLANE] = 0
    seen = np.bincount(numbers.ravel(), minlength=len(equations)) > 0
    seen[0] = False
    entries = [
        {"kind": key[0], "normal": list(key[1:4]), "offset": key[4]} for key, k in planes.items() if seen[k]
    ]
    return np.cumsum(seen).astype(np.uint16)[numbers], entries
