"""What a renderer gives back."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ..core.sphere import Lens, Pose
from .plan import Plan


@dataclass(frozen=True)
class Passes:
    """All but `colour` are taken at pixel centres, and see through clear glass."""

    colour: np.ndarray  # float32 (H, W, 3), linear
    ids: np.ndarray  # int (H, W): an element's place in the plan, from 1; 0 is the sky
    distance: np.ndarray  # float32 (H, W), metres along the ray; very large for the sky
    normals: np.ndarray | None = None  # float32 (H, W, 3), in the world, facing the camera


class Engine(Protocol):
    def load(self, plan: Plan) -> None:
        """Replaces the scene."""
        ...

    def render(self, pose: Pose, lens: Lens) -> Passes: ...
