"""Where the columns and the stairs go."""

import numpy as np

from ..parts import columns, stairs
from ..plan import Element, Piece
from ..rooms import Rect, Room
from ..shapes import placement
from .site import SLAB, NoRoom, Site
from .walls import wall_surface


def add_staircase(site: Site) -> None:
    rng, room = site.dice("stairs"), site.focus
    stair = stairs.staircase(rng, site.settings.circulation, room.height, SLAB)
    for side, share in rng.random((24, 2)).tolist():
        face, width = room.faces[int(side * 4)], stair.footprint.size[0]
        along = width / 2 + min(1, max(0, share * 1.6 - 0.3)) * (face.length - width)  # Often in a corner.
        spot, patch = face.at(along), Rect(along - width / 2, 0, along + width / 2, room.height)
        footprint, foot = Rect.under(spot, *stair.footprint), spot @ stair.foot
        approach = Rect.under(foot, -stairs.APPROACH, -0.35, 0, 0.35)
        if face.is_blank(patch) and room.fits(footprint) and room.fits(approach):
            break
    else:
        if site.scenario == "stairwell":
            raise NoRoom(
                "the staircase does not fit. Raise layout.length and layout.width, "
                "or lower circulation.stair_width"
            )
        return
    for wall in room.faces:
        reach = Rect.under(np.linalg.inv(wall.frame), *footprint)
        if reach.y0 < 0.3:
            wall.taken.append(Rect(reach.x0, 0, reach.x1, room.height))
    room.solids.append(footprint)
    room.shafts.append(footprint)
    room.reserved.append(approach)
    site.stairwells += [footprint] * stair.through_ceiling
    element = Element("staircase", "part", stair.steps, spot, "staircase")
    site.add(element, room, foot[:2, 3] + 0.05 * foot[:2, 0], -foot[:2, 0])
    site.elements += [Element("railing", "clutter", stair.railing, spot)] * bool(stair.railing)


class Grid:
    """The column grid. Wall columns go in before the openings, and free ones after the doors' swings."""

    def __init__(self, site: Site) -> None:
        rng, settings = site.dice("columns"), site.settings.columns
        self.site, self.required = site, site.scenario == "column_grid"
        self.style = columns.sample_style(rng, settings)
        self.spacing = (settings.spacing.sample(rng), settings.spacing.sample(rng))
        present = rng.random() < settings.grid_share
        self.clear_span = rng.random() < 0.4 and not self.required
        rooms = [
            room for room in site.rooms if room.kind != "shaft" and (rng.random() < 0.6 or room is site.focus)
        ]
        self.rooms = rooms if present or self.required else []

    def lines(self, room: Room, axis: int) -> list[float]:
        size = room.clear.size[axis]
        bays = round(size / self.spacing[axis])
        return [room.clear[axis] + size * k / bays for k in range(1, bays)]

    def add_wall_columns(self) -> None:
        style, half = self.style, self.style.width / 2 + columns.FLARE
        for room in self.rooms:
            for side, face in enumerate(room.faces):
                if self.site.dice(f"wall columns {room.number} {side}").random() > (
                    0.9 if face.outer else 0.6
                ):
                    continue
                for line in self.lines(room, side % 2):
                    along = abs(line - face.frame[side % 2, 3])
                    spot, patch = face.at(along), Rect(along - half, 0, along + half, room.height)
                    footprint = Rect.under(spot, -half, 0, half, style.projection + columns.FLARE)
                    if face.is_blank(patch) and room.fits(footprint):
                        face.taken.append(patch)
                        pieces = columns.column(
                            style, room.height, wall_surface(room, face.outer), engaged=True
                        )
                        self._stand(room, "wall_column", pieces, spot, footprint, spot[:2, 1])

    def add_free_columns(self) -> None:
        half_x, half_y = (side / 2 + columns.FLARE for side in (self.style.width, self.style.depth))
        for room in self.rooms:
            pieces = columns.column(self.style, room.height, wall_surface(room, False), engaged=False)
            for x in [] if self.clear_span else self.lines(room, 0):
                for y in self.lines(room, 1):
                    footprint = Rect(x - half_x, y - half_y, x + half_x, y + half_y)
                    if room.fits(footprint):
                        self._stand(room, "column", pieces, placement(x, y), footprint, None)
        present = {mark.class_name for mark in self.site.landmarks if mark.room is self.site.focus}
        if self.required and not {"column", "wall_column"} <= present:
            raise NoRoom(
                "the column grid does not fit. Lower columns.spacing, or raise layout.length and layout.width"
            )

    def _stand(
        self,
        room: Room,
        name: str,
        pieces: list[Piece],
        spot: np.ndarray,
        footprint: Rect,
        facing: np.ndarray | None,
    ) -> None:
        room.solids.append(footprint)
        room.shafts.append(footprint)
        self.site.add(
            Element(name, "part", tuple(pieces), spot, name), room, np.array(footprint.centre), facing
        )
