"""What passes between the stages: which pixel shows which plane, and what is known of each."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class PlaneMaps:
    horizontal: np.ndarray
    vertical: np.ndarray
