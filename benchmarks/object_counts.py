"""How far an inventory's counts are from the truth. A true object counts however little of it shows."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from panosite.core.dataset import Picture

Walk = list[Picture]


def walks_of(pictures: Iterable[Picture]) -> dict[str | None, Walk]:
    walks = defaultdict(list)
    for picture in pictures:
        walks[picture.sequence].append(picture)
    return walks


def count_errors(tracked: Sequence[Walk], truth: Sequence[Walk]) -> dict[str, Any]:
    """As shares of the true objects. One walk's surplus does not make up for another's lack."""
    pairs = [(_objects(found), _objects(true)) for found, true in zip(tracked, truth, strict=True)]
    objects = max(sum(true.total() for _, true in pairs), 1)
    return {
        "counts": [found.total() for found, _ in pairs],
        "true_counts": [true.total() for _, true in pairs],
        "count_error": round(sum(abs(a.total() - b.total()) for a, b in pairs) / objects, 3),
        "class_count_error": round(sum(((a - b) + (b - a)).total() for a, b in pairs) / objects, 3),
    }


def _objects(walk: Walk) -> Counter[str]:
    names = {
        i.track_id: i.class_name for picture in walk for i in picture.instances if i.track_id is not None
    }
    return Counter(names.values())
