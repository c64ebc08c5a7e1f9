"""The one interface that hides the trackers."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from ...core.coverage import Coverage
from ...core.dataset import Instance
from ...core.errors import UserError, suggest
from ...core.sphere import Projection
from ..options import CHOICES, check_height
from .published import PublishedTracker
from .sphere_tracker import SphereTracker
from .survey import Survey

TRACKERS = CHOICES["tracker"]


class Tracker(Protocol):
    """Follows one walk. The same frames give the same result, so replaying the detections resumes a run."""

    def update(self, pixels: np.ndarray, time: float, instances: Sequence[Instance]) -> tuple[Instance, ...]:
        """The instances in the same order, each with a provisional `track_id` and the class voted so far.

        `pixels` is uint8 RGB (height, width, 3), and `time` is in seconds.
        """
        ...

    def finish(self) -> Survey:
        """The final ids and classes in all frames so far, with poses and positions."""
        ...

    def reset(self) -> None:
        """Forget the walk."""
        ...


def make_tracker(
    name: str,
    projection: Projection,
    camera_height: float | None = None,
    coverage: Coverage | None = None,
    threshold: float | None = None,
) -> Tracker:
    """`camera_height` is in metres above the floor. Without it, the height is judged from the doorways.

    `coverage` is for a cropped panorama. For the sphere tracker, a detection that scores under `threshold`
    can continue an object but not start one, and has no id until `finish`.
    """
    if name not in TRACKERS:
        raise UserError(f"There is no tracker '{name}'. {suggest(name, TRACKERS)}")
    check_height(camera_height)
    if name == "published":
        return PublishedTracker(projection, coverage)
    return SphereTracker(projection, camera_height, coverage, threshold)
