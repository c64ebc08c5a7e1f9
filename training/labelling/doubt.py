"""How likely a frame's labels are to need correcting, and why."""

from collections.abc import Sequence
from dataclasses import dataclass

from ...core.dataset import Instance
from ...inference.sam.choices import AGREEMENT
from ...inference.sam.outline import LEAST_AGREEMENT

_UNSURE = 0.5  # An object with at least this much doubt is named among the reasons.


@dataclass(frozen=True)
class Doubt:
    amount: float  # About how many objects may be wrong or missing
    reasons: tuple[str, ...]


def doubt_of(labelled: Sequence[Instance], left_out: Sequence[Instance], threshold: float) -> Doubt:
    """`left_out` are the detections under `threshold`. Doubt is 1 at that score, and 0 at either end."""

    def unsureness(instance: Instance) -> float:
        score = instance.score or 0.0
        return (score / threshold if score < threshold else (1 - score) / max(1 - threshold, 1e-6)) ** 2

    disputed = [i for i in labelled if i.extra.get(AGREEMENT, 1) < LEAST_AGREEMENT]
    groups = {
        "unsure of": [i for i in labelled if unsureness(i) >= _UNSURE],
        "may have missed": [i for i in left_out if unsureness(i) >= _UNSURE],
        "SAM disputes the outline of": disputed,
    }
    reasons = [
        f"{text} {', '.join(dict.fromkeys(i.class_name for i in group))}"
        for text, group in groups.items()
        if group
    ]
    # On a site that a model does not know, an empty frame is as likely to be a failure as a bare room.
    amount = sum(map(unsureness, (*labelled, *left_out))) + len(disputed) / 2 + (not labelled)
    return Doubt(round(amount, 2), tuple(["nothing found"] * (not labelled) + reasons))
