"""What every format's reader returns: labels as the tool drew them, not yet checked against any picture."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ...core.errors import UserError
from ...core.masks import Mask

MEND = "Mend it in the labelling tool and export again."
MAX_TEXT_BYTES = 64 << 20


@dataclass(frozen=True)
class Shape:
    """One object, or one piece of it. Shapes of one class that share a `group` or a `track_id` are one."""

    class_name: str
    polygons: tuple[np.ndarray, ...] = ()  # each (points, 2): x and y
    mask: Mask | None = None
    is_box: bool = False
    group: Any = None
    track_id: int | None = None
    score: float | None = None


@dataclass(frozen=True)
class LabelledImage:
    origin: Path  # The label file
    name: str  # The picture, as the label file names it
    shapes: tuple[Shape, ...]
    size: tuple[int, int] | None = None  # The stated width and height
    side: str | None = None
    relative: bool = False  # Coordinates run from 0 to 1, not in pixels.
    file: Path | None = None  # The picture, where the reader has found it already
    record: Mapping[str, Any] = field(default_factory=dict)  # COCO's image record


@dataclass(frozen=True)
class Export:
    format: str
    classes: tuple[str, ...]
    images: tuple[LabelledImage, ...]


class Notes:
    """What was inferred, changed or left out: one line for each kind of event, however often it happens."""

    def __init__(self) -> None:
        self._examples: dict[str, list[str]] = defaultdict(list)

    def add(self, event: str, example: object) -> None:
        self._examples[event].append(str(example))

    def extend(self, other: "Notes") -> None:
        for event, examples in other._examples.items():
            self._examples[event] += examples

    def lines(self) -> list[str]:
        lines = []
        for event, examples in self._examples.items():
            distinct = list(dict.fromkeys(examples))
            shown = ", ".join(distinct[:3]) + (", ..." if len(distinct) > 3 else "")
            lines.append(f"{event}: {len(examples)} ({shown}).")
        return lines


def read_text(file: Path) -> str:
    if file.stat().st_size > MAX_TEXT_BYTES:
        raise UserError(
            f"{file} is over the limit of {MAX_TEXT_BYTES >> 20} MB. Check that it is the right file."
        )
    try:
        return file.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise UserError(f"{file} is not UTF-8 text ({error}). Save it as UTF-8.") from error


def points_of(values: Any) -> np.ndarray:
    """Coordinates, flat or in pairs, as an array (points, 2)."""
    numbers = np.array(values, float)
    if numbers.size % 2 or not np.isfinite(numbers).all():
        raise ValueError("a polygon is not a list of x and y coordinates")
    return numbers.reshape(-1, 2)


def rectangle(left: float, top: float, width: float, height: float, degrees: float = 0.0) -> np.ndarray:
    """The corners (4, 2) of a box that is turned clockwise about its middle."""
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    corners = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * (width / 2, height / 2)
    return points_of(corners @ [[cos, sin], [-sin, cos]] + (left + width / 2, top + height / 2))
