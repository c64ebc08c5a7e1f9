"""What hangs from a ceiling: ducts, pipes, trays, cables and lights."""

import math

from ..chance import pick
from .kit import Rng, spread
from .void import Void


def install(void: Void, rng: Rng, amount: float, detail: float) -> None:
    """Runs of services side by side, most of them the long way. Rooms seen from afar get no hangers."""
    for direction, share in ((void, 1), (void.crosswise(), 0.3)):
        lanes = direction.lines(0.42)
        count = int(amount * share * (3 + 0.35 * min(direction.plan.size[1], 14)) + rng.random())
        for lane in rng.permutation(len(lanes))[:count].tolist():
            run = pick(rng, _RUNS)
            run(direction, rng, lanes[lane], 1.8 if detail >= 1 else math.inf)


def _level(void: Void, rng: Rng, depth: float) -> float:
    """The underside of something that hangs a little below the slab."""
    return max(void.low, void.top - depth - rng.uniform(0.05, 0.5 + 0.12 * void.top * (void.top > 4.5)))


def _stations(start: float, end: float, pitch: float) -> list[float]:
    """Places for hangers and joints. Very long runs get fewer."""
    return spread(start + 0.12, end - 0.12, max(pitch, (end - start) / 12)) if pitch < math.inf else []


def _trapeze(void: Void, along: float, across: float, z: float, width: float) -> None:
    void.box("steel", along, across, z, (0.04, width, 0.025))
    for side in (across - width / 2 + 0.01, across + width / 2 - 0.01):
        void.kit.tube("steel", void.at(along, side, z + 0.01), void.at(along, side, void.top), 0.008)


def _duct(void: Void, rng: Rng, across: float, pitch: float) -> None:
    width, depth = rng.uniform(0.3, 0.8), min(rng.uniform(0.2, 0.45), void.gap - 0.05)
    z, metal = _level(void, rng, depth + 0.05), pick(rng, ("galvanised", "galvanised", "aluminium", "grey"))
    for start, end in void.runs(across, width + 0.1, z):
        void.box(metal, (start + end) / 2, across, z + 0.025, (end - start, width, depth))
        for k, along in enumerate(_stations(start, end, pitch * 0.7)):
            void.box("steel", along, across, z + 0.005, (0.035, width + 0.04, depth + 0.04))
            if k % 2:
                _trapeze(void, along - 0.08, across, z, width + 0.1)
            elif along + 0.8 < end:
                void.box("black", along + 0.5, across, z + 0.012, (0.35, width * 0.5, 0.02))


def _round_duct(void: Void, rng: Rng, across: float, pitch: float) -> None:
    radius = min(rng.uniform(0.1, 0.28), void.gap / 2 - 0.015)
    z = _level(void, rng, 2 * radius + 0.03)
    axis = z + radius + 0.012
    for start, end in void.runs(across, 2 * radius + 0.03, z):
        void.kit.cylinder("galvanised", void.at(start, across, axis), void.at(end, across, axis), radius)
        for along in _stations(start, end, pitch):
            centre = void.at(along, across, axis)
            void.kit.cylinder("steel", centre, void.at(along + 0.05, across, axis), radius + 0.01)
            void.kit.tube("steel", centre, void.at(along, across, void.top), 0.008)


def _pipes(void: Void, rng: Rng, across: float, pitch: float) -> None:
    count, radius = int(rng.integers(1, 5)), min(rng.uniform(0.02, 0.06), void.gap / 2 - 0.02)
    colours = [
        pick(rng, ("black", "grey", "aluminium", "copper", "white", "orange", "rust", "green", "blue"))
        for _ in "ab"
    ]
    z, step = _level(void, rng, 2 * radius + 0.03), 2 * radius + 0.05
    for start, end in void.runs(across, count * step + 0.04, z):
        for k in range(count):
            side, axis = across + (k - (count - 1) / 2) * step, z + 0.025 + radius
            void.kit.cylinder(colours[k // 2], void.at(start, side, axis), void.at(end, side, axis), radius)
        for along in _stations(start, end, pitch * 1.2):
            _trapeze(void, along, across, z, count * step + 0.04)


def _sprinklers(void: Void, rng: Rng, across: float, pitch: float) -> None:
    z, pipe = _level(void, rng, 0.12), pick(rng, ("red", "red", "black"))
    for start, end in void.runs(across, 0.08, z):
        void.kit.cylinder(pipe, void.at(start, across, z + 0.08), void.at(end, across, z + 0.08), 0.032)
        for along in _stations(start, end, pitch * 1.3):
            void.kit.tube(pipe, void.at(along, across, z), void.at(along, across, void.top), 0.012)
    cross = void.crosswise()
    for along in cross.lines(rng.uniform(2.8, 3.6)) if pitch < math.inf else ():
        for start, end in cross.runs(along, 0.05, z):
            void.kit.tube(pipe, cross.at(start, along, z + 0.08), cross.at(end, along, z + 0.08), 0.018)


def _tray(void: Void, rng: Rng, across: float, pitch: float) -> None:
    width, z, ladder = rng.uniform(0.2, 0.5), _level(void, rng, 0.1), rng.random() < 0.55 and pitch < math.inf
    for start, end in void.runs(across, width + 0.08, z):
        middle, length = (start + end) / 2, end - start
        for side in (-width / 2, width / 2):
            void.box("galvanised", middle, across + side, z + 0.025, (length, 0.018, 0.06))
        if ladder:
            for along in spread(start + 0.05, end - 0.05, max(0.3, length / 40)):
                void.box("galvanised", along, across, z + 0.03, (0.04, width, 0.015))
        else:
            void.box("galvanised", middle, across, z + 0.03, (length, width, 0.01))
        for side in (-0.25, 0, 0.2):
            ends = (void.at(along, across + side * width, z + 0.065) for along in (start, end))
            void.kit.bent(pick(rng, ("cable", "cable", "grey", "red")), ends, 0.02)
        for along in _stations(start, end, pitch):
            _trapeze(void, along, across, z, width + 0.08)


def _cables(void: Void, rng: Rng, across: float, _pitch: float) -> None:
    """Temporary wiring, looped from hook to hook."""
    cable, most = pick(rng, ("cable", "cable", "yellow", "grey", "orange")), min(void.gap - 0.03, 0.7)
    for start, end in void.runs(across, 0.4, void.low):
        hooks = spread(start + 0.02, end - 0.02, max(1.6, (end - start) / 7))
        points = [void.at(hooks[0], across, void.top - 0.012)]
        for along in hooks[1:]:
            sag, sway, span = most * rng.uniform(0.15, 1), rng.uniform(-0.18, 0.18), hooks[1] - hooks[0]
            for t in (0.15, 0.38, 0.62, 0.85, 1):
                droop = 4 * t * (1 - t)
                points.append(
                    void.at(along - span * (1 - t), across + sway * droop, void.top - 0.012 - sag * droop)
                )
        void.kit.bent(cable, points, 0.01)


_RUNS = (_duct, _duct, _round_duct, _round_duct, _pipes, _pipes, _sprinklers, _tray, _tray, _cables, _cables)


def lights(void: Void, rng: Rng, amount: float, working: bool) -> None:
    """Rows of battens, panels or pendants; the same generator gives the same fitting."""
    length, width = pick(rng, ((1.25, 0.09), (1.5, 0.16), (1.25, 0.3), (0.6, 0.6), (0.26, 0.26)))
    z = max(void.low, void.top - pick(rng, (0.09, 0.09, 0.35, 0.6)))
    pitch = max(rng.uniform(2.4, 4), math.sqrt(void.plan.area / 24)) / math.sqrt(amount)
    glow = "lamp" if working else "white#1"
    for across in void.lines(pitch) or [void.plan.centre[1]]:
        for start, end in void.runs(across, width, z):
            count = round((end - start) / max(pitch, length + 0.3)) if end - start > length else 0
            for along in (start + (end - start) * (k + 0.5) / count for k in range(count)):
                void.box("white", along, across, z + 0.03, (length, width, 0.055))
                void.box(glow, along, across, z, (length - 0.05, width - 0.03, 0.035))
                for hook in (along - length / 3, along + length / 3) * (void.top - z > 0.1):
                    void.kit.tube(
                        "steel", void.at(hook, across, z + 0.08), void.at(hook, across, void.top), 0.007
                    )
