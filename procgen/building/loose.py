"""Where the leaves that are off their hinges lean or lie."""

import math

import numpy as np

from ..chance import weighted
from ..parts import doors
from ..plan import Element
from ..rooms import Room
from .site import NoRoom, Site


def add_dismounted_doors(site: Site) -> None:
    rng, settings = site.dice("dismounted doors"), site.settings.doors
    required = site.scenario == "door_corridor"
    drawn, lucky = settings.dismounted.count(rng), rng.random() < settings.dismounted_share
    wanted = max(1, drawn) if required else drawn * lucky
    placed = 0
    for _ in range(4 * wanted):
        if placed < wanted:
            placed += _add_pile(site, site.focus, rng, wanted - placed)
    if required and not placed:
        raise NoRoom("there is no space for a dismounted door. Raise layout.corridor_width or layout.length")


def _add_pile(site: Site, room: Room, rng: np.random.Generator, most: int) -> int:
    settings = site.settings.doors
    width, height = (
        settings.width.sample(rng) - 0.07,
        min(settings.height.sample(rng) - 0.04, room.height - 0.3),
    )
    count = min(most, weighted(rng, {1: 6.0, 2: 2.0, 3: 1.0}))
    pose, slope = weighted(rng, {"upright": 6.5, "on edge": 1.5, "lying": 2.0}), rng.uniform(0.1, 0.26)
    stagger = 0.3
    if pose == "lying":
        spot = room.stand(rng, width + 0.5, height + 0.3)
        layers = [doors.lying(width, height, k, rng.uniform(-0.2, 0.2)) for k in range(count)]
    else:
        across, up = (height, width) if pose == "on edge" else (width, height)
        spot = room.lean(rng, across + stagger * (count - 1), up * math.sin(slope) + 0.1 * count + 0.07, up)
        layers = [doors.leaning(width, height, slope, k, pose == "on edge") for k in range(count)]
        for k, layer in enumerate(layers):
            layer[0, 3] += stagger * (k - (count - 1) / 2)
    if spot is None:
        return 0
    for layer in layers:
        pieces = doors.leaf(rng, width, height, rng.random() < settings.glazed_share, int(rng.random() * 3))
        element = Element("dismounted_door", "part", tuple(pieces), spot @ layer, "dismounted_door")
        flat = pose == "lying"
        site.add(
            element, room, spot[:2, 3] + (0 if flat else 0.1) * spot[:2, 1], None if flat else spot[:2, 1]
        )
    return count
