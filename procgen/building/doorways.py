"""Where the doorways and lifts go, so that every room can be reached, and what stands in them."""

import math
from typing import Literal

import numpy as np

from ..chance import pick
from ..parts import doors, lifts
from ..plan import Element
from ..rooms import GANGWAY, Rect
from .openings import TRIM, aprons, centred, cut, highest_head, is_clear
from .site import Boundary, NoRoom, Opening, Site

WIDE_OPEN = math.radians(85)

# How the stage of the build scales the odds that a doorway has its leaf.
_HUNG = {"shell": 0.45, "services": 0.7, "drywall": 0.9, "finishing": 2.0, "stripped": 1.2}

Need = Literal["any", "hung", "bare", "passable"]


def add_lifts(site: Site) -> None:
    rng, settings = site.dice("lifts"), site.settings.circulation
    style = lifts.sample_style(rng, settings.open_shaft_share)
    half, height = settings.lift_width.sample(rng) / 2, rng.uniform(2.0, 2.3)
    for boundary in site.boundaries:
        if boundary.room is site.focus and boundary.behind and boundary.behind.kind == "shaft":
            middle = (boundary.start + boundary.end) / 2
            hole = Rect(middle - half, 0, middle + half, min(height, highest_head(boundary) - style.surround))
            opening = Opening("lift", boundary, hole)
            cut(
                site, opening, "elevator", lifts.lift(rng, centred(hole), boundary.thickness, style), trim=0.3
            )
            site.focus.reserved.append(aprons(boundary, hole, 1.2)[0][1])
            if not style.open_shaft:
                station = tuple(lifts.call_station(centred(hole), style))
                site.elements.append(Element("call station", "clutter", station, opening.frame))


def add_doorways(site: Site) -> None:
    """Join the rooms outwards from the focus, by the corridor if there is a choice; then add a few more."""
    rng = site.dice("doorways")
    inner = [b for b in site.boundaries if b.behind and "shaft" not in (b.room.kind, b.behind.kind)]
    order = {boundary: rng.random() for boundary in inner}
    scenario_needs: dict[str, list[Need]] = {
        "door_corridor": ["bare", "hung"],
        "elevator_lobby": ["passable", "hung"],
    }
    needs = list(scenario_needs.get(site.scenario, ["passable"]))

    def attempt(boundary: Boundary) -> bool:
        required = bool(needs) and boundary.room is site.focus
        done = _add_doorway(site, boundary, needs[0] if required else "any")
        if done and required:
            needs.pop(0)
        return done

    reached = {site.focus}
    while frontier := [b for b in order if b.room in reached and b.behind not in reached]:
        boundary = min(
            frontier, key=lambda b: order[b] - (b.room.kind == "corridor") * 0.6 - 2 * (b.room is site.focus)
        )
        del order[boundary]
        if attempt(boundary):
            reached.add(boundary.behind or boundary.room)
    if any(room not in reached and room.kind != "shaft" for room in site.rooms):
        raise NoRoom(
            "a room has no wall with space for its door. Lower doors.width, or raise layout.room_length"
        )
    for boundary in (b for b in site.boundaries if b.room is site.focus and (b.face.outer or b in inner)):
        wanted = rng.random() < (
            0.2 if boundary.face.outer else min(0.7, (boundary.end - boundary.start) / 14)
        )
        if wanted or (needs and boundary in inner):
            attempt(boundary)
    if needs:
        raise NoRoom(
            "the doorways that the scenario needs do not fit. Lower doors.width, or raise layout.length"
        )


def _add_doorway(site: Site, boundary: Boundary, need: Need) -> bool:
    settings = site.settings.doors
    rng = site.dice(f"doorway {len(site.openings)} {site.boundaries.index(boundary)}")
    single, height = settings.width.sample(rng), settings.height.sample(rng)
    double, hung_draw, fanlight = rng.random() < settings.double_share, rng.random(), rng.random() < 0.12
    odds = settings.hung_share * _HUNG[site.stage] * (3 if boundary.face.outer else 1)
    hung = need == "hung" or (need != "bare" and hung_draw * (odds + 1 - settings.hung_share) < odds)
    width = single * (rng.uniform(1.5, 2.0 if hung else 2.8) if double else 1)
    height = min(height + 0.55 * fanlight, highest_head(boundary))
    for attempt in range(12):
        if attempt == 6:
            width, double = single, False
        left = boundary.start + TRIM + rng.random() * (boundary.end - boundary.start - width - 2 * TRIM)
        hole = Rect(left, 0, left + width, height)
        floors = aprons(boundary, hole, GANGWAY + 0.2)
        if is_clear(boundary, hole) and not any(map(any, (map(f.meets, room.solids) for room, f in floors))):
            break
    else:
        return False
    swing = _swing(site, boundary, hole, 1 + double, need == "passable", rng) if hung else None
    if need == "passable" and swing and swing.angle < WIDE_OPEN:
        swing = None
    for room, floor in floors:
        room.reserved.append(floor)
        room.headroom = max(room.headroom, min(height + 0.05, room.height - 0.15))
    _fit(site, Opening("doorway", boundary, hole, swing is None or swing.angle >= WIDE_OPEN), swing, rng)
    return True


def _swing(
    site: Site, boundary: Boundary, hole: Rect, leaves: int, wide: bool, rng: np.random.Generator
) -> doors.Swing:
    """Opens the door into a room that has space for its leaves, and leaves it shut if neither has."""
    settings = site.settings.doors
    hand, first_side = pick(rng, (1, -1)), pick(rng, (1, -1))
    angle = math.radians(settings.open_angle.sample(rng)) * (rng.random() < settings.open_share)
    angle = max(angle, WIDE_OPEN) if wide and settings.open_share else angle
    frame = boundary.face.at(hole.centre[0])
    for side in (first_side, -first_side) if angle else ():
        swing = doors.Swing(angle, side, hand, leaves)
        room = boundary.room if side > 0 else boundary.behind
        if room is None:
            return swing
        width, spots = doors.hinges(hole, boundary.thickness, swing)
        swept = [Rect.under(frame @ spot, 0, -0.04, width, 0.04) for spot in spots]
        if all(room.fits(_within(leaf, room.clear)) for leaf in swept) and all(
            _within(leaf, room.clear).area > 0.6 * leaf.area for leaf in swept
        ):
            room.solids += [_within(leaf, room.clear) for leaf in swept]
            # Nothing may hang on the wall that a leaf folds back towards.
            face, patch = (boundary.face, hole) if side > 0 else (boundary.back, boundary.from_behind(hole))
            if face and angle > math.pi / 2:
                face.taken.append(patch.grown(-width * math.cos(angle)))
            return swing
    return doors.Swing(0, first_side, hand, leaves)


def _within(rect: Rect, bounds: Rect) -> Rect:
    return Rect(
        max(rect.x0, bounds.x0), max(rect.y0, bounds.y0), min(rect.x1, bounds.x1), min(rect.y1, bounds.y1)
    )


def _fit(site: Site, opening: Opening, swing: doors.Swing | None, rng: np.random.Generator) -> None:
    settings, boundary = site.settings.doors, opening.boundary
    hole, thickness, key = centred(opening.hole), boundary.thickness, int(rng.random() * 3)
    if swing:
        glazed = rng.random() < 1 - (1 - settings.glazed_share) ** (2.5 if boundary.face.outer else 1)
        pieces = doors.lining(rng, hole, thickness, key) + doors.hung_leaves(
            rng, hole, thickness, swing, glazed, key
        )
    elif rng.random() < settings.raw_share:
        pieces = doors.raw_reveal(rng, hole, thickness)
    else:
        pieces = doors.lining(rng, hole, thickness, key)
    cut(site, opening, "door" if swing else "door_frame", pieces)
