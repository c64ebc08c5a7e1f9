"""What is known beforehand about each kind of building part. Unknown classes get no help and no harm."""

from collections.abc import Mapping
from dataclasses import dataclass

from ...core.classes import CONFUSABLE_PAIRS, class_key

DOOR_HEAD = 2.15  # metres from the floor to the top of a usual doorway, with its frame
DOORWAYS = ("door", "door_frame", "elevator")


@dataclass(frozen=True)
class Build:
    """In metres. `foot` and `head` are heights above the floor, each as (usual, standard deviation)."""

    foot: tuple[float, float] = (0.5, 1.0)
    head: tuple[float, float] = (2.2, 1.2)
    setback: float = 0.1  # from the face that is seen to the centre
    slack: float = 0.15  # how far the visible part's centre wanders as the view changes
    stacks: bool = False  # whether several may stand in one place


_ON_FLOOR = (0.0, 0.03)
_DOORWAY = Build(_ON_FLOOR, (DOOR_HEAD, 0.4), 0.1, 0.12)
_WINDOW = Build((0.85, 0.45), (2.3, 0.5), 0.1, 0.12)
_BUILDS = {
    "column": Build(_ON_FLOOR, (3.2, 1.2), 0.25, 0.06),
    "wall_column": Build(_ON_FLOOR, (3.2, 1.2), 0.2, 0.1),
    "door": _DOORWAY,
    "door_frame": _DOORWAY,
    "elevator": _DOORWAY,
    "dismounted_door": Build(_ON_FLOOR, (1.2, 1.0), 0.3, 0.2, stacks=True),
    "inner_window": _WINDOW,
    "outer_window": _WINDOW,
    "staircase": Build((0.0, 0.1), (3.2, 1.2), 0.6, 0.6),
}
_LOOKALIKES = {frozenset(pair) for pair in (*CONFUSABLE_PAIRS, ("door", "door_frame"), ("door", "elevator"))}


def build_of(name: str) -> Build:
    return _BUILDS.get(class_key(name), Build())


def winner(votes: Mapping[str, float]) -> str:
    return max(votes, key=votes.__getitem__)


def class_agreement(votes: Mapping[str, float], name: str) -> float:
    """How likely a detector is to call an object with these votes `name`, from 0.02 to 1."""
    return sum(weight * _agreement(voted, name) for voted, weight in votes.items()) / sum(votes.values())


def _agreement(first: str, second: str) -> float:
    return 1.0 if first == second else 0.2 if frozenset((first, second)) in _LOOKALIKES else 0.02
