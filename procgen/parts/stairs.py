"""Straight, L and U stairs, standing against a wall at y = 0 and centred on x = 0."""

import math
from dataclasses import dataclass

import numpy as np

from ..chance import pick, weighted
from ..plan import Piece
from ..rooms import Rect
from ..settings.structure import Circulation
from ..shapes import Shape, boxes, joined, placement, rods

TALLEST_STOREY = 3.7  # metres to the ceiling that 20 steps can climb; in a higher room they end at a gallery
APPROACH = 0.9  # clear floor before the first step
HANDRAIL = 1.0


@dataclass(frozen=True, eq=False)
class Staircase:
    steps: tuple[Piece, ...]
    railing: tuple[Piece, ...]
    count: int
    footprint: Rect
    foot: np.ndarray  # (4, 4): the middle of the first riser, with the flight rising along +x
    through_ceiling: bool


def staircase(rng: np.random.Generator, settings: Circulation, ceiling: float, slab: float) -> Staircase:
    width, going = settings.stair_width.sample(rng), settings.going.sample(rng)
    drawn = pick(rng, ("straight", "l", "u"))
    shape = drawn if settings.stair_shape == "any" else settings.stair_shape
    through_ceiling = ceiling <= TALLEST_STOREY
    climb = ceiling + slab if through_ceiling else min(3.4, max(1.9, ceiling - 2.2))
    count = min(20, max(12, round(climb / rng.uniform(0.165, 0.195))))
    riser, hand = climb / count, pick(rng, (1, -1))
    first = count if shape == "straight" else count // 2 if shape == "u" else int(rng.integers(5, 9))
    run, half, level = first * going, width / 2, first * riser

    # Worked out with the first flight rising along +x from the origin, then turned to the wall.
    flights = [(placement(), first)]
    landings = []
    if shape == "l":
        flights.append((placement(run + half, hand * half, level, hand * math.pi / 2), count - first))
        landings.append((Rect(run, -half, run + width, half), level))
    elif shape == "u":
        flights.append((placement(run, hand * (width + 0.12), level, math.pi), count - first))
        landings.append(
            (
                Rect(
                    run,
                    -half + min(0, hand) * (width + 0.12),
                    run + width,
                    half + max(0, hand) * (width + 0.12),
                ),
                level,
            )
        )
    if not through_ceiling:
        top, last = flights[-1]
        landings.append((Rect.under(top, last * going, -half, last * going + 1.2, half), climb))
    outlines = [Rect.under(at, 0, -half, steps * going, half) for at, steps in flights] + [
        r for r, _ in landings
    ]
    corners = np.array(outlines)
    bounds = Rect(*corners[:, :2].min(axis=0), *corners[:, 2:].max(axis=0))
    end_on = shape == "l" or rng.random() < (0.7 if shape == "u" else 0.3)
    turn = placement(turn=-math.pi / 2 if end_on else math.pi if hand > 0 else 0)
    turned = Rect.under(turn, *bounds)
    to_wall = placement(-turned.centre[0], -turned.y0) @ turn

    build = weighted(rng, {"waist": 5.0, "solid": 2.0, "open": 2.0})
    body = "concrete" if build != "open" else pick(rng, ("column_paint#0", "timber"))
    treads = build == "open" or rng.random() < 0.35
    guard = weighted(rng, {"": 2.0, "timber": 3.0, "railing": 3.0})
    steps, railing = [], []
    for at, number in flights:
        spot = to_wall @ at
        steps.append(Piece(_flight(number, going, riser, half, build, at[2, 3]).moved(spot), body))
        steps += [Piece(_treads(number, going, riser, half).moved(spot), "tread")] * treads
        railing += [Piece(_railing(number, going, riser, half, guard).moved(spot), guard)] if guard else []
    for (x0, y0, x1, y1), z in landings:
        steps.append(
            Piece(boxes((x0, y0, 0 if build == "solid" else z - 0.2), (x1, y1, z)).moved(to_wall), body)
        )
    return Staircase(
        tuple(steps), tuple(railing), count, Rect.under(to_wall, *bounds), to_wall, through_ceiling
    )


def _flight(count: int, going: float, riser: float, half: float, build: str, level: float) -> Shape:
    slope, length = math.atan2(riser, going), count * math.hypot(going, riser)
    pitched = placement(roll=-slope)
    if build == "open":
        low = [(0, y, -0.08) for y in (-half, half - 0.04)]
        return boxes(low, [(length, y, 0.18) for y in (0.04 - half, half)]).moved(pitched)
    low = [(k * going, -half, -level if build == "solid" else k * riser) for k in range(count)]
    blocks = boxes(low, [((k + 1) * going, half, (k + 1) * riser) for k in range(count)])
    waist = boxes((0, 0.003 - half, -0.15), (length - 0.1, half - 0.003, 0)).moved(pitched)
    return blocks if build == "solid" else joined([blocks, waist])


def _treads(count: int, going: float, riser: float, half: float) -> Shape:
    low = [(k * going - 0.025, 0.006 - half, (k + 1) * riser - 0.035) for k in range(count)]
    return boxes(
        low, [((k + 1) * going - 0.003, half - 0.006, (k + 1) * riser + 0.008) for k in range(count)]
    )


def _railing(count: int, going: float, riser: float, half: float, guard: str) -> Shape:
    """Site timber with a post every few steps, or a finished balustrade."""
    timber = guard == "timber"
    places = np.linspace(0, count - 1, max(2, count // 4) if timber else count).round()
    shapes = []
    for y in (0.04 - half, half - 0.04):
        feet = np.stack([(places + 0.5) * going, np.full_like(places, y), (places + 1) * riser], axis=1)
        shapes.append(rods(feet, feet + np.array([0, 0, HANDRAIL]), 0.03 if timber else 0.012, 4))
        rails = np.array([(0, 0, HANDRAIL * share) for share in ((0.5, 1) if timber else (1,))])
        shapes.append(rods(feet[0] + rails, feet[-1] + rails, 0.04 if timber else 0.025, 4))
    return joined(shapes)
