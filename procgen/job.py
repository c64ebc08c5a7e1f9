"""What to render."""

import os
import shlex
import subprocess
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, get_args

from ..core.errors import UserError, suggest
from ..core.sphere import Lens
from .settings.schema import SCENARIOS, Settings

View = Literal["faces", "panorama", "walk"]
Quality = Literal["draft", "standard", "high"]

VIEWS: tuple[View, ...] = get_args(View)
QUALITIES: tuple[Quality, ...] = get_args(Quality)
SIZE_LIMITS = (32, 4096)


@dataclass(frozen=True)
class Job:
    """With a scene's index, this fixes every label of the scene.

    `size` is the side of a face or the height of a panorama. Without a `scenario`, they are mixed.
    """

    settings: Settings = field(default_factory=Settings)
    seed: int = 0
    scenario: str | None = None
    view: View = "faces"
    size: int = 800
    quality: Quality = "standard"

    def __post_init__(self) -> None:
        for name, known in (("scenario", SCENARIOS), ("view", VIEWS), ("quality", QUALITIES)):
            value = getattr(self, name)
            if value is not None and value not in known:
                raise UserError(f"There is no {name} '{value}'. {suggest(value, known)}")
        if not SIZE_LIMITS[0] <= self.size <= SIZE_LIMITS[1]:
            raise UserError(f"The size is {self.size}. Choose {SIZE_LIMITS[0]} to {SIZE_LIMITS[1]} pixels.")
        if self.seed < 0:
            raise UserError(f"The seed is {self.seed}. Choose 0 or more.")

    @property
    def lens(self) -> Lens:
        return Lens.face(self.size) if self.view == "faces" else Lens.panorama(self.size)

    def check_video(self) -> None:
        """Refuses a walk that cannot be filmed, as H.264 takes only even sides."""
        if self.view == "walk" and self.size % 2:
            raise UserError(
                f"The size is {self.size}, and a walk's video needs an even one. Choose {self.size + 1}."
            )

    def command(self, out: Path | str, config: Path | str, **options: object) -> str:
        """The line for this system's shell that renders the job, once its settings are saved as `config`."""
        options = {"config": config, **vars(self), "settings": None, **options}
        words = ["panosite", "generate", str(out)]
        words += [str(w) for key, value in options.items() if value is not None for w in (f"--{key}", value)]
        return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)
