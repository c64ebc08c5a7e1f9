"""Shallow things fixed to or painted on a wall. The wall is the plane y = 0, and the floor is z = 0."""

import math

import numpy as np

from ..chance import pick
from ..shapes import sheet
from .kit import Kit, Rng, shade, spread


def sockets(kit: Kit, rng: Rng, height: float) -> None:
    z, fitted = pick(rng, (0.3, 0.3, 1.05, 1.3)), rng.random() < 0.5
    box = "white" if fitted else pick(rng, ("black", "orange", "blue"))
    for x in (k * 0.09 for k in range(rng.integers(1, 6))):
        if fitted:
            kit.plate(box, x, z, 0.085, 0.085, 0.014)
        kit.cylinder(
            "grey" if fitted else box,
            (x, 0.002, z + 0.042),
            (x, 0.017, z + 0.042),
            0.022 if fitted else 0.036,
        )
    if rng.random() < 0.35:
        kit.tube(
            pick(rng, ("grey", "galvanised", "cable")), (0, 0.014, z + 0.08), (0, 0.014, height - 0.01), 0.012
        )
    elif rng.random() < 0.4:
        kit.plate(pick(rng, ("concrete", "white", "rubble")), 0, z + 0.09, 0.07, height - z - 0.1, 0.006)
    elif not fitted:
        kit.bent("cable", [(0, 0.01, z + 0.04), (0.03, 0.08, z), (0.08, 0.05, z - 0.2)], 0.008)


def switchboard(kit: Kit, rng: Rng, height: float) -> None:
    width, tall, z = rng.uniform(0.3, 0.8), rng.uniform(0.35, 0.9), rng.uniform(0.9, 1.3)
    kit.plate(shade(rng, "grey", "white", "orange"), 0, z, width, tall, 0.12)
    if rng.random() < 0.5:
        for row in spread(z + 0.08, z + tall - 0.12, 0.15):
            kit.plate("black", 0, row, width * 0.75, 0.05, 0.13)
    else:
        kit.plate("yellow", 0, z + tall * 0.55, 0.11, 0.1, 0.127)
    for x in spread(-width / 3, width / 3, 0.09):
        top = x + rng.uniform(-0.06, 0.06), 0.02, height - 0.02
        kit.tube(pick(rng, ("cable", "grey")), (x, 0.04, z + tall), top, 0.011)


def radiator(kit: Kit, rng: Rng, _height: float) -> None:
    half, tall, paint = (
        rng.uniform(0.3, 0.8),
        rng.uniform(0.4, 0.65),
        pick(rng, ("white", "white", "grey", "rust")),
    )
    for x in spread(-half, half, 0.075):
        kit.box(paint, (x, 0.08, 0.15), (0.05, 0.09, tall))
    for z in (0.19, 0.11 + tall):
        kit.tube(paint, (-half, 0.08, z), (half + 0.1, 0.08, z), 0.022)
    kit.tube("copper", (half + 0.1, 0.08, 0), (half + 0.1, 0.08, 0.11 + tall), 0.011)


def wall_pipes(kit: Kit, rng: Rng, height: float) -> None:
    """Pipes that come out of the floor, run along the wall and go up."""
    half, z, radius = rng.uniform(0.5, 2), pick(rng, (0.15, 0.5, height - 0.7)), rng.uniform(0.012, 0.03)
    pipes = pick(
        rng, (("red", "blue"), ("copper",) * 2, ("grey",) * 3, ("rust",) * 2, ("black",), ("white",) * 2)
    )
    for k, pipe in enumerate(pipes):
        step = k * radius * 3.5
        route = [
            (-half - step, 0.01),
            (-half - step, z + step),
            (half - step, z + step),
            (half - step, height - 0.01),
        ]
        kit.bent(pipe, [(x, 0.05, up) for x, up in route], radius)
    for x in spread(0.15 - half, half - 0.3, 0.9):
        kit.plate("steel", x, z - 0.05, 0.03, len(pipes) * radius * 3.5 + 0.06, 0.04)


def slung_cable(kit: Kit, rng: Rng, _height: float) -> None:
    half, z, cable = (
        rng.uniform(0.6, 1.8),
        rng.uniform(1.7, 2.25),
        pick(rng, ("cable", "cable", "yellow", "blue")),
    )
    for y in (0.015, 0.04)[: rng.integers(1, 3)]:
        sag, bays = rng.uniform(0.1, 0.5), int(rng.integers(1, 4))
        droop = [
            (half * (k / 3 / bays - 1), y, z - sag * abs(math.sin(k * math.pi / 6)))
            for k in range(6 * bays + 1)
        ]
        kit.bent(cable, droop, 0.009)


def signs(kit: Kit, rng: Rng, _height: float) -> None:
    """Safety signs, notices and drawings, pinned up in a group."""
    x = 0.0
    for _ in range(rng.integers(1, 5)):
        width, tall = pick(rng, ((0.21, 0.3), (0.3, 0.42), (0.42, 0.3), (0.6, 0.42)))
        z = rng.uniform(1.25, 1.6)
        kit.plate("white", x + width / 2, z, width, tall, 0.006)
        face = pick(rng, ("sign", "sign#1", "poster", "yellow", "blue", "green", "red"))
        kit.plate(face, x + width / 2, z + tall * 0.3, width * 0.84, tall * 0.62, 0.012)
        x += width + rng.uniform(0.03, 0.2)


def fire_point(kit: Kit, rng: Rng, _height: float) -> None:
    z = rng.uniform(0.5, 0.9)
    kit.cylinder("red", (0, 0.072, z), (0, 0.072, z + 0.45), 0.068)
    kit.box("black", (0, 0.07, z + 0.45), (0.1, 0.04, 0.1))
    kit.plate("red", 0, z + 0.85, 0.2, 0.2, 0.008)
    if rng.random() < 0.5:
        kit.plate("red", 0.55, z + 0.1, 0.65, 0.7, 0.13)
        kit.cylinder("white", (0.55, 0.13, z + 0.45), (0.55, 0.136, z + 0.45), 0.17)


def _panel(kit: Kit, rng: Rng, face: str, frame: str | None) -> tuple[float, float, float]:
    """A rectangle where a window might be, but standing proud of the wall. Gives width, bottom and height."""
    width, tall, z = rng.uniform(0.5, 2), rng.uniform(0.6, 1.3), rng.uniform(0.8, 1.1)
    if frame:
        border = rng.uniform(0.015, 0.05)
        kit.plate(frame, 0, z - border, width + 2 * border, tall + 2 * border, 0.02)
    kit.plate(face, 0, z, width, tall, 0.026 if frame else 0.008)
    return width, z, tall


def poster(kit: Kit, rng: Rng, _height: float) -> None:
    _panel(
        kit, rng, shade(rng, "poster", "poster", "mural"), pick(rng, (None, None, "black", "timber", "white"))
    )


def notice_board(kit: Kit, rng: Rng, _height: float) -> None:
    face = pick(rng, ("white", "white", "bright_panel", "cardboard", "green"))
    width, z, tall = _panel(kit, rng, face, pick(rng, ("aluminium", "timber")))
    for k, (x, up) in enumerate(rng.random((rng.integers(2, 8), 2)).tolist()):
        paper = pick(rng, ("white#1", "sign", "poster", "yellow"))
        kit.plate(paper, (x - 0.5) * (width - 0.25), z + up * (tall - 0.32), 0.21, 0.3, 0.032 + k * 0.003)


def bright_panel(kit: Kit, rng: Rng, _height: float) -> None:
    width, z, tall = _panel(kit, rng, "bright_panel", pick(rng, (None, "aluminium", "black")))
    kit.plate(
        shade(rng, "sign", "poster"), 0, z + tall * rng.uniform(0.1, 0.7), width * 0.7, tall * 0.22, 0.033
    )


def grille(kit: Kit, rng: Rng, height: float) -> None:
    width, tall, metal = (
        rng.uniform(0.3, 1.1),
        rng.uniform(0.25, 0.7),
        pick(rng, ("white", "galvanised", "grey")),
    )
    z = pick(rng, (0.25, height - tall - 0.35))
    kit.plate(metal, 0, z - 0.03, width + 0.06, tall + 0.06, 0.02)
    kit.plate("black", 0, z, width, tall, 0.026)
    for up in spread(z + 0.02, z + tall - 0.05, 0.065):
        kit.plate(metal, 0, up, width, 0.035, 0.045)


def wall_patch(kit: Kit, rng: Rng, _height: float) -> None:
    """Boards or fresh plaster over part of a wall, often as large as a door."""
    surface = shade(rng, "plasterboard", "osb", "plywood", "insulation", "paint", "concrete")
    width, tall = rng.uniform(0.6, 1.25), rng.uniform(1.2, 2.3)
    for k in range(rng.integers(1, 4)):
        kit.plate(surface, k * (width + 0.012), 0.03, width, tall * pick(rng, (1, 1, 0.5)), 0.015)


def cross_bracing(kit: Kit, rng: Rng, height: float) -> None:
    half, top = rng.uniform(1, 2), height - 0.2
    steel = pick(rng, ("steel", "rust", "red", "grey"))
    for side, y in ((-1, 0.04), (1, 0.08)):
        kit.bar(steel, (side * half, y, 0.15), (-side * half, y, top), 0.04, 0.09)
        for z in (0.02, top - 0.14):
            kit.plate(steel, side * half, z, 0.3, 0.3, 0.02)


def panelling(kit: Kit, rng: Rng, _height: float) -> None:
    """Mouldings that frame blank wall, as an architrave frames a doorway."""
    trim, width, top = shade(rng, "white", "timber"), rng.uniform(0.6, 1.2), rng.uniform(1.7, 2.25)
    infill = pick(rng, (None, shade(rng, "paint", "mural")))
    for x in (k * (width + 0.2) for k in range(rng.integers(1, 4))):
        for low, high in ((0.2, 0.8), (0.95, top)):
            for z in (low, high):
                kit.plate(trim, x, z, width + 0.04, 0.04, 0.025)
            for side in (x - width / 2, x + width / 2):
                kit.plate(trim, side, low, 0.04, high - low, 0.025)
            if infill:
                kit.plate(infill, x, low, width, high - low, 0.008)


def foil_sheet(kit: Kit, rng: Rng, height: float) -> None:
    """A dust curtain. It hangs to the floor, or it could not be told from a window under foil."""
    half, top = rng.uniform(0.45, 1.4), min(rng.uniform(1.9, 3), height - 0.1)
    x, z = np.meshgrid(np.linspace(half, -half, 12), np.linspace(rng.uniform(0.07, 0.2), top, 5))
    slack = 1.1 - z / top
    y = 0.01 + slack * (rng.uniform(0, 0.08, 12) + rng.uniform(0, 0.04, z.shape))
    hem = rng.uniform(-0.06, 0.06, (2, *z.shape)) * slack
    kit.add(shade(rng, "foil", "tarp", "tarp"), sheet(np.stack([x + hem[0], y, z + hem[1]], axis=-1)))
    kit.plate(pick(rng, ("timber", "blue", "orange")), 0, top - 0.03, 2 * half, 0.05, 0.035)


def _blot(kit: Kit, surface: str, x: np.ndarray, low: np.ndarray, high: np.ndarray) -> None:
    edges = np.stack([np.column_stack([x, np.full(len(x), 0.003), z]) for z in (high, low)])
    kit.add(surface, sheet(edges, smooth=False))


def mural(kit: Kit, rng: Rng, height: float) -> None:
    half, low = rng.uniform(0.7, 2.2), rng.uniform(0.1, 0.8)
    ragged = rng.random((2, 14)) * pick(rng, (0, 0.25))
    high = min(low + rng.uniform(1.3, 2.6), height - 0.1)
    _blot(
        kit, shade(rng, "mural", "graffiti"), np.linspace(-half, half, 14), low + ragged[0], high - ragged[1]
    )


def fallen_plaster(kit: Kit, rng: Rng, height: float) -> None:
    half, reach = rng.uniform(0.3, 1.4), rng.uniform(0.25, 0.9)
    x, z = np.linspace(-1, 1, 18), rng.uniform(reach + 0.05, min(height, 3.2) - reach - 0.05)
    below, above = (
        reach * np.sqrt(1.01 - x**2) * (0.3 + 0.34 * (rng.random((2, 18)) + rng.random((2, 6)).repeat(3, 1)))
    )
    _blot(kit, pick(rng, ("brick", "brick", "concrete", "rubble", "block")), x * half, z - below, z + above)


def graffiti(kit: Kit, rng: Rng, _height: float) -> None:
    """A sprayed tag: a looping stroke, sometimes over a wider one of another colour."""
    size, z, t = rng.uniform(0.15, 0.55), rng.uniform(1, 1.6), np.linspace(0, rng.uniform(14, 36), 64)
    pace, phase = rng.uniform(0.5, 1.5, (4, 1)), rng.uniform(0, math.tau, (4, 1))
    waves = np.sin(pace * t + phase)
    line = size * (t * 0.14 + 0.35 * (waves[0] + waves[1]) + 0.55j * (waves[2] + waves[3]))
    normal = 1j * np.exp(1j * np.angle(np.gradient(line)))
    for layer, width in enumerate(pick(rng, ((0.04,), (0.06,), (0.24, 0.13)))):
        edges = line + normal * (size * width + 0.004) * np.array([[1], [-1]])
        # The stroke rises off the wall as it goes, so that it never lies in its own plane where it crosses.
        y = np.broadcast_to(0.003 + 0.007 * layer + np.linspace(0, 0.006, len(t)), edges.shape)
        paint = pick(rng, ("black", "black", "white", "red", "blue", "plastic#0", "plastic#1"))
        kit.add(paint, sheet(np.stack([edges.real, y, edges.imag + z], axis=-1), smooth=False))
