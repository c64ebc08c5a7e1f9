"""All settings, in groups."""

from collections.abc import Iterator
from dataclasses import dataclass, field, fields

from .capture import Cameras, Labels, Lighting, Walk
from .clutter import Clutter
from .declare import Declaration
from .look import Effects, Surfaces
from .structure import Circulation, Columns, Doors, Layout, OwnParts, Scenarios, Windows

SCENARIOS = tuple(scenario.name for scenario in fields(Scenarios))


@dataclass(frozen=True)
class Settings:
    """A kind of site. A scene depends only on these, the seed and its index."""

    scenarios: Scenarios = field(default_factory=Scenarios)
    layout: Layout = field(default_factory=Layout)
    columns: Columns = field(default_factory=Columns)
    doors: Doors = field(default_factory=Doors)
    windows: Windows = field(default_factory=Windows)
    circulation: Circulation = field(default_factory=Circulation)
    own_parts: OwnParts = field(default_factory=OwnParts)
    surfaces: Surfaces = field(default_factory=Surfaces)
    clutter: Clutter = field(default_factory=Clutter)
    lighting: Lighting = field(default_factory=Lighting)
    cameras: Cameras = field(default_factory=Cameras)
    walk: Walk = field(default_factory=Walk)
    effects: Effects = field(default_factory=Effects)
    labels: Labels = field(default_factory=Labels)


def declarations() -> Iterator[tuple[str, str, Declaration]]:
    """Every setting's group, name and declaration, in the order in which users see them."""
    for group, values in vars(Settings()).items():
        for setting in fields(values):
            yield group, setting.name, setting.metadata["declaration"]
