"""Settings for the building itself: the floor plan and the parts that get labels."""

from dataclasses import dataclass

from .declare import Span, choice, number, paths, share, span, whole_span

STAGES = ("shell", "services", "drywall", "finishing", "stripped")


@dataclass(frozen=True)
class Scenarios:
    """How often each scenario is drawn, relative to the others."""

    column_grid: float = number(1, (0, 100), "", "Weight of open floors with columns and wall columns")
    door_corridor: float = number(1, (0, 100), "", "Weight of corridors with doors, frames and loose leaves")
    facade: float = number(1, (0, 100), "", "Weight of rooms with rows of outer windows")
    partitions: float = number(1, (0, 100), "", "Weight of rooms with inner windows")
    elevator_lobby: float = number(1, (0, 100), "", "Weight of lift lobbies")
    stairwell: float = number(1, (0, 100), "", "Weight of rooms with a staircase")
    empty_structure: float = number(2, (0, 100), "", "Weight of closed spaces with nothing to label")


@dataclass(frozen=True)
class Layout:
    """The floor plan."""

    stage: str = choice("any", ("any", *STAGES), "How far the build has come")
    length: Span = span(12, 36, (6, 80), "m", "Length of the floor, along its corridor")
    width: Span = span(9, 23, (6, 60), "m", "Width of the floor")
    ceiling_height: Span = span(2.6, 4.2, (2.4, 10), "m", "Height from floor to slab")
    hall_share: float = share(0.4, "Share of open floors and facades that are halls, up to twice as high")
    room_length: Span = span(3, 7, (2.5, 40), "m", "Length of an ordinary room, along the corridor")
    corridor_width: Span = span(1.6, 3.0, (1.3, 6), "m", "Clear width of the corridor")
    partition_thickness: Span = span(0.1, 0.3, (0.07, 0.6), "m", "Thickness of the walls between rooms")
    outer_wall_thickness: Span = span(0.22, 0.5, (0.15, 1), "m", "Thickness of the outer walls")


@dataclass(frozen=True)
class Columns:
    """Columns, free-standing and engaged in walls."""

    spacing: Span = span(3.2, 6.5, (2.5, 15), "m", "Distance between the lines of the column grid")
    width: Span = span(0.25, 0.7, (0.15, 1.2), "m", "Side or diameter of a column")
    round_share: float = share(0.25, "Share of floors whose free columns are round")
    boarded_share: float = share(0.4, "Share of floors whose columns are finished like the walls")
    grid_share: float = share(
        0.45, "Share of floors that have columns where the scenario does not ask for them"
    )


@dataclass(frozen=True)
class Doors:
    """Doorways, and the leaves in them or lying about."""

    width: Span = span(0.75, 1.15, (0.6, 1.5), "m", "Width of a single doorway")
    height: Span = span(1.98, 2.35, (1.9, 3.2), "m", "Height of a doorway")
    hung_share: float = share(0.5, "Share of doorways with a leaf, at an average stage of the build")
    double_share: float = share(0.25, "Share of doorways of double width")
    open_share: float = share(0.45, "Share of hung doors that stand open")
    open_angle: Span = span(10, 110, (0, 120), "°", "How far an open door stands open")
    glazed_share: float = share(0.3, "Share of leaves with glass")
    raw_share: float = share(0.6, "Share of leafless doorways that have no lining")
    dismounted_share: float = share(
        0.3, "Share of floors with loose leaves, where the scenario does not ask for them"
    )
    dismounted: Span = whole_span(1, 3, (0, 12), "Leaves off their hinges, in the room with the cameras")


@dataclass(frozen=True)
class Windows:
    """Windows in outer walls and between rooms."""

    width: Span = span(0.6, 3.2, (0.3, 6), "m", "Width of a window")
    height: Span = span(0.9, 2.3, (0.3, 6), "m", "Height of an ordinary window; in halls they are taller")
    sill_height: Span = span(0.5, 1.2, (0.05, 2), "m", "Height of an ordinary sill")
    pier_width: Span = span(0.3, 2.0, (0.25, 10), "m", "Wall left between windows in a row")
    pane_width: Span = span(0.35, 1.3, (0.2, 4), "m", "Distance between mullions")
    glazed_share: float = share(0.75, "Share of rows of windows that have frames and glass")
    odd_share: float = share(0.3, "Share of rows of slits, high strips and full-height windows")
    arched_share: float = share(0.08, "Share of rows of windows with arched heads")
    foil_share: float = share(0.12, "Share of windows under foil")
    inner_share: float = share(
        0.12, "Share of partitions with a window, where the scenario does not ask for one"
    )


@dataclass(frozen=True)
class Circulation:
    """Stairs and lifts."""

    stair_shape: str = choice("any", ("any", "straight", "l", "u"), "Shape of a staircase in plan")
    stair_width: Span = span(0.9, 1.5, (0.7, 2.5), "m", "Width of a flight")
    going: Span = span(0.25, 0.3, (0.2, 0.4), "m", "Depth of a step")
    stair_share: float = share(
        0.15, "Share of floors with a staircase, where the scenario does not ask for one"
    )
    lifts: Span = whole_span(1, 3, (1, 6), "Lifts in a lobby")
    lift_width: Span = span(0.9, 1.4, (0.8, 2.2), "m", "Width of a lift's doorway")
    open_shaft_share: float = share(0.35, "Share of lobbies whose lifts have no doors yet")


@dataclass(frozen=True)
class OwnParts:
    """Your own doors, columns and other parts, placed and labelled among the generated ones."""

    files: tuple[str, ...] = paths(".blend or glTF files, or folders of them, named like door.oak.blend")
    share: float = share(0.5, "Share of the generated parts of a class that yours replace")
