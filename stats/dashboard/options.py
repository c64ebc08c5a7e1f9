"""How a comparison is made."""

from dataclasses import dataclass

from ...core.errors import UserError
from ...core.sphere import Projection

_LIMITS = {"resolution": (32, 1024), "photo_fov": (10, 150), "limit": (1, 20_000), "seed": (0, 2**32)}


@dataclass(frozen=True)
class Options:
    model: str = "facebook/dinov2-base"
    resolution: int = 224  # The most pixels across a view. The model always sees 224.
    limit: int = 5000  # Pictures from each side
    fps: float = 1.0
    projection: Projection | None = None
    photo_fov: float = 70.0  # Degrees along the long side of a picture that is neither square nor a panorama
    exact: bool = False  # Run the model in float32 even where half precision is faster.
    cache: bool = True
    seed: int = 0

    def __post_init__(self) -> None:
        for name, (low, high) in _LIMITS.items():
            if not low <= (value := getattr(self, name)) <= high:
                raise UserError(f"--{name.replace('_', '-')} is {value}. Choose {low} to {high}.")
