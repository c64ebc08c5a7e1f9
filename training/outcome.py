"""What one finished run scored, as `metrics.json` holds it."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from ..core.dataset import read_json
from ..core.files import atomic
from ..stats.scores import ClassScore, Scores
from .history import History

METRICS = "metrics.json"


@dataclass(frozen=True)
class Outcome:
    """`scored_on` is "test", or "validation" where there were too few captures for a test, or None."""

    learning_rate: float
    history: History
    scored_on: str | None = None
    scores: Scores | None = None

    def write(self, folder: Path) -> None:
        with atomic(folder / METRICS) as scratch:
            scratch.write_text(
                json.dumps(asdict(self), default=lambda array: array.tolist()), encoding="utf-8"
            )

    @classmethod
    def read(cls, folder: Path) -> "Outcome":
        record = read_json(folder / METRICS)
        scores = record["scores"]
        if scores:
            per_class = {name: ClassScore(**values) for name, values in scores["per_class"].items()}
            scores = Scores(**scores | {"per_class": per_class, "confusion": np.array(scores["confusion"])})
        return cls(record["learning_rate"], History(**record["history"]), record["scored_on"], scores)


@dataclass(frozen=True)
class Result:
    """All that `train` did. `trials` has one outcome for each learning rate, of which `chosen` won."""

    chosen: Outcome
    trials: tuple[Outcome, ...]
    real_only: Outcome | None = None

    def table(self) -> list[list[str]]:
        """The scores by class and their mean, with a heading, for the terminal and the report alike."""
        scores, alone = self.chosen.scores, self.real_only and self.real_only.scores
        if scores is None:
            return []
        rows = [
            [name, str(s.instances), f"{s.ap50:.3f}", f"{s.ap:.3f}"] for name, s in scores.per_class.items()
        ]
        objects = sum(score.instances for score in scores.per_class.values())
        rows.append(["mean", str(objects), f"{scores.map50:.3f}", f"{scores.map:.3f}"])
        heading = ["class", "objects", "AP50", "AP50-95"]
        if alone:
            heading += ["real only", "gain"]
            pairs = [(s.ap50, alone.per_class[name].ap50) for name, s in scores.per_class.items()]
            for row, (mixed, real) in zip(rows, [*pairs, (scores.map50, alone.map50)], strict=True):
                row += [f"{real:.3f}", f"{mixed - real:+.3f}"]
        return [heading, *rows]
