"""Where things go on the plan and on the timeline."""

from dataclasses import dataclass, field

import numpy as np

from ...core.pages import ticks
from .inventory import Item


@dataclass
class Plan:
    """One leg of one walk, in metres."""

    title: str
    path: list[tuple[float, float]] = field(default_factory=list)
    frames: list[int] = field(default_factory=list)  # of each point of the path
    dots: set[tuple[float, float]] = field(default_factory=set)  # on walls, to the nearest 5 cm
    items: list[Item] = field(default_factory=list)

    @property
    def window(self) -> tuple[float, float, float]:
        """Left, top and side of a square that holds everything, with y down as in SVG."""
        places = [item.position[:2] for item in self.items if item.position]
        points = np.array([*self.path, *places]) * [1, -1]
        side = max(float(np.ptp(points, axis=0).max()), 6.0) * 1.16
        left, top = ((points.min(axis=0) + points.max(axis=0) - side) / 2).tolist()
        return left, top, side

    @property
    def grid(self) -> float:
        """Metres between grid lines."""
        return ticks(0, self.window[2], 16)[1]


@dataclass(frozen=True)
class Timeline:
    """One walk. Each class has as many lanes as it needs for its objects not to overlap."""

    sequence: str | None
    start: float
    end: float
    frame_time: float
    lanes: dict[str, list[list[Item]]]

    @property
    def ticks(self) -> list[float]:
        return [time for time in ticks(self.start, self.end, 10) if self.start <= time <= self.end]

    def share(self, seconds: float) -> str:
        """A length of time as a CSS share of the whole."""
        return f"{100 * seconds / (self.end - self.start):.3f}%"


def timeline_of(sequence: str | None, times: list[float], items: list[Item]) -> Timeline:
    """`items` are the walk's own, in the order of their classes and then of their first sightings."""
    frame_time = float(np.ptp(times)) / max(len(times) - 1, 1) or 1.0
    by_class: dict[str, list[list[Item]]] = {}
    for item in items:
        lanes = by_class.setdefault(item.class_name, [])
        free = next(
            (lane for lane in lanes if lane[-1].spells[-1][1] + 1.5 * frame_time < item.spells[0][0]), None
        )
        if free is None:
            lanes.append([item])
        else:
            free.append(item)
    return Timeline(sequence, min(times), max(times) + frame_time, frame_time, by_class)
