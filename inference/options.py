"""The choices that `segment` offers. Nothing heavy is imported here, so that `--help` is quick."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal, get_args

from ..core.errors import UserError, suggest

Layout = Literal["fast", "thorough", "cube", "cubes", "panorama"]
Stitch = Literal["overlap", "published"]
Backend = Literal["auto", "openvino", "half", "float32"]

THRESHOLD = 0.4
"""The score from which a newly trained model reports an object. Its card can set another."""

CHOICES: dict[str, tuple[str, ...]] = {
    "layout": get_args(Layout),
    "stitch": get_args(Stitch),
    "backend": get_args(Backend),
    "projection": ("equirectangular", "perspective"),
    "tracker": ("sphere", "published"),
}
_HEIGHT_LIMITS = (0.2, 5.0)


def check_height(camera_height: float | None) -> None:
    low, high = _HEIGHT_LIMITS
    if camera_height is not None and not low <= camera_height <= high:
        raise UserError(
            f"--camera-height is {camera_height:g}. Give the lens's height above the floor in metres, "
            f"from {low:g} to {high:g}."
        )


@dataclass(frozen=True)
class Options:
    """The keywords of `segment` and `stream`. None leaves the choice to the model or to the footage."""

    model: Path | str | None = None
    """A folder that `panosite train` wrote. None is the starter."""
    fps: float = 1.0
    """The frames taken from each second of a video. Raising it costs time and steadies the tracks."""
    threshold: float | None = None
    """The lowest score that is reported. Raising it gives fewer false alarms and more misses."""
    refine: bool = False
    """Move each mask onto the edges that SAM sees. It takes several times as long as finding the objects."""
    sam: Path | str | None = None
    """The SAM that refines: a name on the hub, a folder or a .pth file. None is `DEFAULT_SAM`."""
    layout: Layout | None = None
    """The views of a panorama. None is `fast` for a walk and `thorough` for photographs."""
    stitch: Stitch = "overlap"
    backend: Backend = "auto"
    device: str | None = None
    projection: Literal["equirectangular", "perspective"] | None = None
    walk: bool = False
    """Take a folder's images, in the order of their names, as one walk at `fps` frames a second."""
    tracker: str = "sphere"
    camera_height: float | None = None
    """Metres from the floor to the lens, which scales the plan. None judges it from the doorways."""

    def __post_init__(self) -> None:
        if self.threshold is not None and not 0 <= self.threshold <= 1:
            raise UserError(f"--threshold is {self.threshold}. Give a score from 0 to 1, such as 0.4.")
        if self.sam is not None and not self.refine:
            raise UserError(
                f"--sam names {self.sam}, but nothing is to be refined. Refine, or leave out --sam."
            )
        check_height(self.camera_height)
        for name, known in CHOICES.items():
            value = getattr(self, name)
            if value is not None and value not in known:
                raise UserError(f"--{name} cannot be '{value}'. {suggest(str(value), known)}")
