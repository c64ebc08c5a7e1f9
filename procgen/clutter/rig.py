"""What carries the camera. The camera is at the origin and looks along +y; the floor is at z = -height."""

import math

import numpy as np

from ..chance import pick
from ..plan import Element
from ..shapes import lathe
from .kit import Kit, Rng, shade

HELMET = (0.112, 0.135, 0.125)  # half width, half length and height of the shell, in metres
_PROFILE = [
    (1.13, -0.05),
    (1, 0.04),
    *((math.cos(a), math.sin(a)) for a in np.linspace(0.25, math.pi / 2, 7)),
]
_SHELL = lathe(_PROFILE, 28)
_SMOOTH_BALL = lathe([(math.sin(a), -math.cos(a)) for a in np.linspace(0, math.pi, 9)], 16)


def operator(rng: Rng, height: float) -> Element:
    """A hard hat under the camera, with its wearer's shoulders below."""
    kit, plastic, vest = Kit(), shade(rng, "helmet"), shade(rng, "hi_vis")
    width, length, dome = HELMET
    mount = 0.068 + 0.13 * rng.random() ** 3
    y, brim = rng.uniform(-0.018, 0.018), -mount - dome
    kit.put(plastic, _SHELL, (0, y, brim), HELMET)
    kit.put(plastic, _SMOOTH_BALL, (0, y + 0.075, brim), (0.1, 0.105, 0.012))
    for x in pick(rng, ((0,), (-0.035, 0, 0.035), (-0.025, 0.025))):
        scale = math.sqrt(1 - (x / width) ** 2)
        kit.put(plastic, _SMOOTH_BALL, (x, y, brim + 0.01), (0.016, length * scale, dome * scale - 0.006))
    kit.cylinder("black", (0, 0, -mount - 0.015), (0, 0, -mount + 0.004), rng.uniform(0.01, 0.022))
    if mount > 0.075:
        kit.cylinder("black", (0, 0, -mount), (0, 0, -0.065), 0.008)
    shoulders = brim - 0.27
    kit.put(vest, _SMOOTH_BALL, (0, y - 0.02, shoulders - 0.12), (0.24, 0.15, 0.2))
    for side in (-1, 1):
        sleeve = side * 0.21, y - 0.01, shoulders - 0.16
        kit.put("cloth", _SMOOTH_BALL, sleeve, (0.07, 0.08, 0.2))
        kit.cylinder("cloth#1", (side * 0.1, y, -height), (side * 0.1, y, shoulders - 0.2), 0.085)
    return Element("operator", "rig", kit.pieces())


def tripod(rng: Rng, height: float) -> Element:
    """A survey tripod, or a light stand with short legs."""
    kit, turn = Kit(), rng.random() * math.tau
    legs, hub, reach, radius = pick(
        rng,
        (
            ("black", -0.35, 0.34 * height, 0.013),
            ("aluminium", -0.3, 0.36 * height, 0.014),
            ("yellow", -0.3, 0.38 * height, 0.02),
            ("black", 0.3 - height, 0.3, 0.01),
        ),
    )
    kit.cylinder("black", (0, 0, hub - 0.05), (0, 0, -0.09), 0.008)
    kit.cylinder("black", (0, 0, hub - 0.04), (0, 0, hub + 0.01), 2 * radius)
    for angle in (turn, turn + math.tau / 3, turn - math.tau / 3):
        foot = reach * math.cos(angle), reach * math.sin(angle), 0.012 - height
        knee = foot[0] / 2, foot[1] / 2, (hub + foot[2]) / 2
        kit.cylinder(legs, (0, 0, hub), knee, radius)
        kit.cylinder("aluminium", knee, foot, radius * 0.7)
        for joint in (knee, foot):
            kit.ball("black", joint, (radius * 1.5,) * 3)
    return Element("tripod", "rig", kit.pieces())
