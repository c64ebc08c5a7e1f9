"""The generator's settings that close each gap. Add a setting here when the generator gains one."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

Direction = Literal["raise", "lower", "add"]


@dataclass(frozen=True)
class Lever:
    """Where a setting is headed when the synthetic value is too low and too high. None leaves it alone.

    These aims lie inside the setting's limits, at values that still give a believable site.
    """

    setting: str
    when_low: float | None
    when_high: float | None
    inverse: bool = False  # Raising the setting lowers the measure.


@dataclass(frozen=True)
class Change:
    """`present` and `suggested` are known where the synthetic side is a dataset that `generate` made."""

    setting: str
    direction: Direction
    present: Any = None
    suggested: Any = None

    @property
    def option(self) -> str | None:
        if self.suggested is None:
            return None
        return f"{self.setting}={json.dumps(self.suggested, separators=(',', ':'))}"


def _scenario(name: str) -> Lever:
    return Lever(f"scenarios.{name}", 4, 0.3)


LEVERS: dict[str, tuple[Lever, ...]] = {
    "brightness": (Lever("effects.exposure", 1.2, -1.5), Lever("surfaces.brightness", 1.1, 0.8)),
    "saturation": (
        Lever("surfaces.colourfulness", 2.2, 0.4),
        Lever("surfaces.neutral_share", 0, 0.6, inverse=True),
        Lever("effects.white_balance", 0.1, 0.9, inverse=True),
    ),
    "edge_density": (
        Lever("surfaces.contrast", 1, 0.1),
        Lever("clutter.density", 2.5, 0.2),
        Lever("clutter.overhead", 2.5, 0.2),
        Lever("clutter.wall_dressing", 2.5, 0.2),
        Lever("clutter.litter", 2.5, 0.1),
        Lever("surfaces.wear", 1, 0.1),
    ),
    "sharpness": (
        Lever("effects.blurred_share", 0, 0.7, inverse=True),
        Lever("effects.motion_blur", 0.1, None, inverse=True),
        Lever("surfaces.contrast", 1, 0.1),
        Lever("effects.sharpening", None, 0),
        Lever("effects.noise", None, 0),
    ),
    "contrast": (
        Lever("effects.contrast", 0.9, 0),
        Lever("effects.shadow_lift", 0, 0.7, inverse=True),
        Lever("lighting.fill", 0.01, 0.4, inverse=True),
        Lever("surfaces.grime", 1.1, 0.1),
    ),
    "highlights": (Lever("lighting.daylight", 5, 0.3), Lever("lighting.sun_share", 0.9, 0.1)),
    "lab_a": (Lever("effects.white_balance", 0.9, 0.9),),
    "lab_b": (
        Lever("effects.warmth", 0.6, -0.4),
        Lever("lighting.lamp_temperature", 3000, 7000, inverse=True),
    ),
    "content": (Lever("surfaces.odd_wall_share", 0.5, None),),
    "sparse_content": (
        Lever("clutter.density", 2.5, None),
        Lever("surfaces.wear", 1, None),
        Lever("clutter.overhead", 2.5, None),
        Lever("clutter.litter", 2.5, None),
    ),
}
OWN_FILES = ("surfaces.textures", "clutter.props")
"""What no slider gives: the user's own materials and objects."""

CLASS_LEVERS: dict[str, tuple[Lever, ...]] = {
    "column": (_scenario("column_grid"), Lever("columns.grid_share", 0.9, 0.1)),
    "wall_column": (_scenario("column_grid"), Lever("columns.grid_share", 0.9, 0.1)),
    "door": (_scenario("door_corridor"), Lever("doors.hung_share", 0.85, 0.15)),
    "dismounted_door": (_scenario("door_corridor"), Lever("doors.dismounted", 5, 0)),
    "door_frame": (_scenario("door_corridor"), Lever("doors.hung_share", 0.15, 0.85, inverse=True)),
    "inner_window": (_scenario("partitions"), Lever("windows.inner_share", 0.5, 0)),
    "outer_window": (_scenario("facade"), Lever("windows.pier_width", 0.4, 5, inverse=True)),
    "elevator": (_scenario("elevator_lobby"),),
    "staircase": (_scenario("stairwell"), Lever("circulation.stair_share", 0.6, 0)),
}

_HALFWAY_SIZE = 2.0  # A gap of this size moves a setting half of the way to its aim.
_LONGEST_STEP = 0.75


def changes(levers: tuple[Lever, ...], low: bool, size: float, settings: Mapping[str, Any]) -> list[Change]:
    """A step for each lever that is not yet at its aim. `settings` are those in the dataset's `info`."""
    step = min(size / (size + _HALFWAY_SIZE), _LONGEST_STEP)
    found = []
    for lever in levers:
        aim = lever.when_low if low else lever.when_high
        if aim is None:
            continue
        rising = low != lever.inverse or lever.when_low == lever.when_high
        present = _present(settings, lever.setting)
        if isinstance(present, list):
            suggested = [_stepped(end, aim, rising, step) for end in present]
        else:
            suggested = None if present is None else _stepped(present, aim, rising, step)
        if present is None or suggested != present:
            found.append(Change(lever.setting, "raise" if rising else "lower", present, suggested))
    return found


def _present(settings: Mapping[str, Any], setting: str) -> Any:
    """A number or a pair of them. Anything else in a dataset's `info` must not reach a command line."""
    group, name = setting.split(".")
    values = settings.get(group)
    value = values.get(name) if isinstance(values, dict) else None
    ends = value if isinstance(value, list) else [value]
    return value if all(isinstance(end, int | float) and abs(end) < 1e9 for end in ends) else None


def _stepped(value: float, aim: float, rising: bool, step: float) -> float:
    if (aim > value) != rising:
        return value
    moved = value + step * (aim - value)
    return round(moved) if isinstance(value, int) else float(f"{round(moved, 3):.3g}")
