"""One entry for each physical object, gathered from pictures as they stream by."""

import csv
import math
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from ...core.dataset import Instance, Picture
from ...core.files import atomic
from ...core.footage import lens_of_picture
from ..tracking.sightings import extent, score_of
from ..tracking.survey import UNCONFIRMED

COLUMNS = (
    *("object", "class", "confidence", "first_time", "last_time", "sightings", "best_frame", "bearing"),
    *("x", "y", "z", "leg", "sequence", "track_id"),
)


@dataclass(frozen=True)
class View:
    """An object in one picture. Angles are from the middle of the picture."""

    frame: int  # the picture's place in the report
    picture: Picture  # without its instances
    instance: Instance
    longitude: float
    latitude: float
    width: float
    height: float

    @property
    def merit(self) -> float:
        """A sure, large view with a place on the plan is best, but not one from inside a doorway."""
        size = min(math.sqrt(abs(self.width * self.height)), 0.6) / max(1, self.width, self.height / 1.3) ** 2
        return score_of(self.instance) * size + ("position" in self.instance.extra)


@dataclass
class Item:
    number: int
    best: View
    total_score: float = 0.0
    sightings: int = 0
    spells: list[list[float]] = field(default_factory=list)  # first and last time of each spell in view
    last_frame: int = -2

    @property
    def class_name(self) -> str:
        return self.best.instance.class_name

    @property
    def confidence(self) -> float:
        return self.total_score / self.sightings

    @property
    def position(self) -> list[float] | None:
        return self.best.instance.extra.get("position")

    @property
    def bearing(self) -> float | None:
        """Degrees to the right of the best frame's middle. An ordinary photograph does not tell its angle."""
        return None if self.best.picture.projection == "perspective" else math.degrees(self.best.longitude)

    def add(self, view: View) -> None:
        self.total_score += score_of(view.instance)
        self.sightings += 1
        self.best = max(self.best, view, key=lambda view: view.merit)
        if (time := view.picture.time) is not None:
            if view.frame > self.last_frame + 1 or not self.spells:
                self.spells.append([time, time])
            self.spells[-1][1] = time
        self.last_frame = view.frame


class Inventory:
    """A tracked object is one item. So is each instance that was never tracked, as in a still."""

    def __init__(self) -> None:
        self.items: list[Item] = []
        self.unconfirmed = 0
        self._tracked: dict[tuple[str | None, int | None], Item] = {}

    def add(self, frame: int, picture: Picture) -> list[tuple[Item | None, View]]:
        """Each instance's item, or None if it does not count, and its view."""
        bare, lens, found = replace(picture, instances=()), lens_of_picture(picture), []
        for instance in picture.instances:
            longitude, foot, head, width = extent(instance.mask, lens, np.eye(3))
            view = View(frame, bare, instance, longitude, (foot + head) / 2, width, head - foot)
            if instance.extra.get(UNCONFIRMED):
                self.unconfirmed += 1
                found.append((None, view))
                continue
            key = picture.sequence, instance.track_id
            if instance.track_id is None or key not in self._tracked:
                self._tracked[key] = Item(len(self.items) + 1, view)
                self.items.append(self._tracked[key])
            self._tracked[key].add(view)
            found.append((self._tracked[key], view))
        return found


def leg_of(picture: Picture) -> int:
    return picture.extra.get("leg", 1)


def write_csv(path: Path, items: list[Item]) -> None:
    # Excel reads accents only after a byte order mark.
    with (
        atomic(path) as scratch,
        scratch.open("w", encoding="utf-8-sig", errors="replace", newline="") as out,
    ):
        writer = csv.writer(out)
        writer.writerow(COLUMNS)
        writer.writerows(map(_row, items))


def _row(item: Item) -> list[object]:
    picture = item.best.picture
    times = [round(item.spells[0][0], 3), round(item.spells[-1][1], 3)] if item.spells else [None, None]
    place = (
        [*(f"{metres:z.2f}" for metres in item.position), leg_of(picture)] if item.position else [None] * 4
    )
    return [
        *(item.number, _text(item.class_name), f"{item.confidence:.3f}", *times, item.sightings),
        *(_text(picture.file_name), None if item.bearing is None else f"{item.bearing:z.1f}", *place),
        *(_text(picture.sequence or ""), item.best.instance.track_id),
    ]


def _text(name: str) -> str:
    """An apostrophe keeps a spreadsheet from running a name as a formula."""
    return (
        f"'{name}"
        if name.lstrip().startswith(("=", "+", "-", "@")) or name.startswith(("\t", "\r"))
        else name
    )
