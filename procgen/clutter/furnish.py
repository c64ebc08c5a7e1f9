"""Filling a room with what its stage of the build leaves in it."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np

from ..chance import Dice, pick, weighted
from ..plan import Element, Kind
from ..rooms import Room
from ..settings.clutter import Clutter
from ..settings.schema import Settings
from ..settings.structure import STAGES
from ..shapes import placement
from ..user_files import MODEL_SUFFIXES, find_files
from . import catalogue, services, soffit
from .catalogue import Asset
from .kit import Kit, Rng
from .litter import strew
from .void import Void, before_openings

PROP_SIDE = 1.5  # metres of floor claimed for one of the user's objects
WALL_GAP = 0.003
CLEAR_OF_OPENINGS = 0.5
LEAST_VOID = 0.13  # metres that the shallowest service needs under the slab

# How much of each thing there is at each stage, in the order of STAGES.
_IDLE = (0.4, 0.4, 0.4, 1, 1)
_LITTER = (1, 0.8, 0.9, 0.3, 2.2)
_SERVICES = (0.2, 1.6, 1.4, 0.6, 0.7)
_WORKERS = (1, 1, 1, 0.7, 0.25)
_LIGHTS_FITTED = (0.2, 0.5, 0.6, 1, 0.5)
_TILES_LAID = (None, (0, 0.15), (0, 0.6), (0.6, 1.3), (0.1, 0.8))


def furnish(room: Room, settings: Settings, stage: str, dice: Dice, detail: float) -> list[Element]:
    """The unlabelled things in a room. `detail` is 1 where cameras stand, and less where they look in."""
    if room.kind == "shaft":
        return []
    # The copy shares the room's other lists, so what is claimed in it is claimed in the room.
    room = replace(room, reserved=[*room.reserved, *dict(before_openings(room, CLEAR_OF_OPENINGS))])
    clutter, when, site = settings.clutter, STAGES.index(stage), dice("clutter amounts")
    spans = clutter.look_alikes, clutter.density, clutter.wall_dressing, clutter.figures, clutter.litter
    alike, density, dressing, figures, litter = (span.sample(site) * detail for span in spans)
    left, swept, services_left = _left_standing(clutter, when, dice("idle"))
    rng = dice(f"litter {room.number}")
    area, perimeter = room.clear.area, 2 * sum(room.clear.size)

    floor = Kit()
    strew(floor, rng, room, stage, litter * swept * detail * _LITTER[when])
    overhead = _overhead(room, clutter, when, dice, detail, services_left)
    elements = [*_as_element("litter", "clutter", floor), *overhead]
    own = find_files(clutter.props, MODEL_SUFFIXES, "clutter.props")
    own_share = clutter.prop_share if own else 0
    things = density * left * 0.65 * area**0.68
    if own:
        elements += _own_props(room, dice(f"own props {room.number}"), own, things * own_share)
    for purpose, assets, expected in (
        (
            "look-alikes",
            catalogue.LOOK_ALIKES,
            alike * (math.sqrt(left) if detail > 1 else left) * 0.27 * perimeter,
        ),
        ("people", catalogue.PEOPLE, figures * (left == 1) * _WORKERS[when] * math.sqrt(area) / 10),
        ("floor things", catalogue.ON_FLOORS, things * (1 - own_share)),
        ("wall things", catalogue.ON_WALLS, dressing * math.sqrt(left) * 0.28 * perimeter),
    ):
        elements += _scatter(room, dice(f"{purpose} {room.number}"), assets, when, expected)
    return elements


def place(asset: Asset, room: Room, rng: Rng) -> Element | None:
    """Build an asset, and claim just the space that it turned out to fill."""
    kit = Kit()
    asset.build(kit, rng, room.height)
    pieces = kit.pieces()
    vertices = np.concatenate([piece.shape.vertices for piece in pieces]).T.copy()
    (left, back, bottom), (right, front, top) = vertices.min(axis=1).tolist(), vertices.max(axis=1).tolist()
    width, depth, origin = right - left, front - back, WALL_GAP - back
    if top > room.height:
        return None
    # Materials are stored along the walls, and always so where the way is narrow.
    stored = asset.place == "either" and (min(room.clear.size) < 3.2 or rng.random() < 0.35)
    spot = room.hang(rng, width, bottom, top) if asset.place == "hang" else None
    if stored or asset.place == "lean":
        spot = room.lean(rng, width, depth + WALL_GAP, top)
    if spot is None and asset.place in ("stand", "either"):
        spot, origin = room.stand(rng, width, depth), -(back + front) / 2
    if spot is None:
        return None
    return Element(asset.name, "clutter", pieces, spot @ placement(-(left + right) / 2, origin))


def _left_standing(clutter: Clutter, when: int, rng: Rng) -> tuple[float, float, float]:
    """The shares of its things, its litter and its services that a floor has kept."""
    idle, things, services_left = rng.random(3).tolist()
    if idle >= clutter.bare_share * _IDLE[when]:
        return 1, 1, 1
    left = 0.03 + 0.2 * things
    return left, 1 if STAGES[when] == "stripped" else left, services_left**2


def _scatter(room: Room, rng: Rng, assets: Sequence[Asset], when: int, expected: float) -> Iterator[Element]:
    if count := int(expected + rng.random()):
        narrowest = min(room.clear.size)
        weights = {asset: asset.weights[when] for asset in assets if asset.needs <= narrowest}
        # What finds no place gives way to another draw, or narrow rooms would stay nearly empty.
        draws = (place(weighted(rng, weights), room, rng) for _ in range(count + 3))
        yield from islice(filter(None, draws), count)


def _own_props(room: Room, rng: Rng, files: Sequence[str], expected: float) -> Iterator[Element]:
    for _ in range(int(expected + rng.random())):
        file, spot = pick(rng, files), room.stand(rng, PROP_SIDE, PROP_SIDE)
        if spot is not None:
            yield Element(Path(file).stem, "clutter", (), spot, source=file)


def _overhead(
    room: Room, clutter: Clutter, when: int, dice: Dice, detail: float, left: float
) -> list[Element]:
    kit, site, rng = Kit(), dice("ceiling"), dice(f"ceiling {room.number}")
    void = Void.of(room, kit)
    if void.gap < LEAST_VOID:
        return []
    amount = clutter.overhead.sample(site)
    beams, suspended, fitted, working, drop = site.random(5).tolist()
    if beams < clutter.beam_share:
        soffit.structure(void, dice("slab"))
    tiles = _TILES_LAID[when] if suspended < clutter.suspended_share and room.height < 5 else None
    tiled = rng.uniform(*tiles) if tiles else 0
    plenum = void
    if tiles:
        grid = max(void.low, void.top - 0.6 - 0.4 * drop)
        soffit.suspended_ceiling(void, rng, grid, tiled, detail)
        plenum = replace(void, low=grid + 0.035)
    if tiled < 1 and plenum.gap >= LEAST_VOID:
        services.install(plenum, rng, amount * left * _SERVICES[when] * math.sqrt(detail), detail)
    if amount and tiled < 0.4 and fitted < _LIGHTS_FITTED[when]:
        services.lights(void, dice("light fittings"), min(amount, 1), working < 0.7)
    return _as_element("ceiling services", "overhead", kit)


def _as_element(name: str, kind: Kind, kit: Kit) -> list[Element]:
    pieces = kit.pieces()
    return [Element(name, kind, pieces)] if pieces else []
