"""Daylight and lamps.

Sky light comes in as one lamp per run of windows, which converges in a few samples where a path tracer
would need hundreds to find the windows by chance.
"""

import itertools
import math

import numpy as np

from ..core.sphere import Point, angles, direction
from .building.site import Opening, Site
from .building.walls import UPPER_STOREY
from .chance import pick
from .plan import Daylight, Lamp, Rgb
from .rooms import Rect, Room
from .user_files import find_files

SKY_RADIANCE = 2.2  # at a daylight setting of 1
LAMP_WATTS = 3.5  # per square metre of floor, at a lamp setting of 1
LONGEST_RUN = 7.0  # metres of windows that share one lamp


def light(site: Site, lit: set[Room]) -> tuple[Daylight, list[Lamp], float]:
    """The sky, the lamps and the fill. Rooms in `lit` hold a camera, so they get daylight or lamps."""
    rng, settings = site.dice("lighting"), site.settings.lighting
    sky = settings.daylight.sample(rng) * SKY_RADIANCE
    sunny, elevation = rng.random() < settings.sun_share, math.radians(settings.sun_elevation.sample(rng))
    # A sun on the side of some window of the main room throws patches where the cameras see them.
    windows = [o for o in site.openings if o.boundary.room is site.focus and o.boundary.face.outer]
    outwards = pick(rng, [float(angles(-o.frame[:3, 1])[0]) for o in windows] or [0.0])
    x, y, z = direction(outwards + rng.uniform(-1.7, 1.7), elevation).tolist()
    blue = rng.uniform(0.3, 1) if sunny else rng.uniform(0, 0.25)
    hdris = find_files(settings.hdris, (".hdr", ".exr"), "lighting.hdris")
    daylight = Daylight(
        zenith=_scaled((1 - 0.68 * blue, 1 - 0.42 * blue, 1.05), sky),
        horizon=_scaled((1 - 0.15 * blue, 1 - 0.06 * blue, 1), sky * 1.2),
        sun_direction=(x, y, z),
        sun_strength=sky * rng.uniform(1.5, 5) * sunny,
        hdri=pick(site.dice("hdri"), hdris) if hdris else None,
    )
    strength, colour = settings.lamps.sample(rng), _black_body(settings.lamp_temperature.sample(rng))
    fill, tint = (
        settings.fill.sample(rng),
        (rng.uniform(0.85, 1), rng.uniform(0.95, 1), rng.uniform(0.85, 1.1)),
    )
    lamps = []
    for room in site.rooms:
        daylit = _window_lamps(site, room, sky, tint)
        lamps += daylit + _room_lamps(site, room, strength, colour, room in lit, bool(daylit))
    for well in site.stairwells:
        position = (*well.centre, site.focus.height + UPPER_STOREY)
        lamps.append(Lamp(position, (0, 0, -1), (1, 1), well.area * LAMP_WATTS * (1 + sky), tint))
    return daylight, lamps, fill


def _window_lamps(site: Site, room: Room, sky: float, tint: Rgb) -> list[Lamp]:
    def run_of(opening: Opening) -> tuple[int, int]:
        return room.faces.index(opening.boundary.face), int(opening.hole.centre[0] / LONGEST_RUN)

    outer = [o for o in site.openings if o.boundary.room is room and o.boundary.face.outer]
    lamps = []
    for (side, _), run in itertools.groupby(
        sorted((o for o in outer if o.kind == "window" or o.passable), key=run_of), run_of
    ):
        holes = np.array([opening.hole for opening in run])
        extent = Rect(*holes[:, :2].min(axis=0), *holes[:, 2:].max(axis=0))
        glass = float(np.prod(holes[:, 2:] - holes[:, :2], axis=1).sum())
        frame = room.faces[side].frame
        # A single window is lit from within its reveal, which then catches the light as a real one does.
        depth = -0.02 if len(holes) == 1 else 0.06
        position = frame @ (extent.centre[0], depth, extent.centre[1], 1)
        lamps.append(Lamp(_point(position), _point(frame[:, 1]), extent.size, glass * sky * 3, tint))
    return lamps


def _room_lamps(site: Site, room: Room, strength: float, colour: Rgb, lit: bool, daylit: bool) -> list[Lamp]:
    rng = site.dice(f"lamps {room.number}")
    off = rng.random() < (0.75 if daylit else 0 if lit else 0.25)
    if room.kind == "shaft" or off or not strength:
        return []
    length, width = room.clear.size
    across, along = (max(1, round(side / (7 if lit else 14))) for side in (length, width))
    watts = strength * LAMP_WATTS * room.clear.area / (across * along)
    lamps = []
    for i, k in itertools.product(range(across), range(along)):
        x = room.clear.x0 + length * (i + rng.uniform(0.3, 0.7)) / across
        y = room.clear.y0 + width * (k + rng.uniform(0.3, 0.7)) / along
        side = rng.uniform(0.3, 0.9)
        lamps.append(
            Lamp(
                (x, y, room.headroom - 0.06), (0, 0, -1), (side, side), watts * rng.uniform(0.4, 1.3), colour
            )
        )
    if lit and rng.random() < 0.45:
        x, y = (room.clear[axis] + room.clear.size[axis] * rng.uniform(0.3, 0.7) for axis in (0, 1))
        aim = _point(direction(rng.uniform(0, math.tau), rng.uniform(0.2, 1.3)))
        lamps.append(Lamp((x, y, 1.0), aim, (0.3, 0.3), min(watts, 60 * strength), colour))
    return lamps


def _black_body(kelvin: float) -> Rgb:
    """Planck's law at three wavelengths, white at 6500 K."""
    nanometres = np.array([610, 550, 465])
    red, green, blue = (
        np.expm1(1.4388e7 / nanometres / 6500) / np.expm1(1.4388e7 / nanometres / kelvin)
    ).tolist()
    return red / green, 1, blue / green


def _scaled(colour: Rgb, factor: float) -> Rgb:
    return colour[0] * factor, colour[1] * factor, colour[2] * factor


def _point(vector: np.ndarray) -> Point:
    return float(vector[0]), float(vector[1]), float(vector[2])
