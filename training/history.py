"""How far a run has come, and what it has scored."""

from dataclasses import dataclass, field


@dataclass
class History:
    steps: int = 0
    seconds: float = 0.0
    losses: list[dict[str, float]] = field(default_factory=list)  # "epoch", and the mean of each part
    validations: list[dict[str, float]] = field(default_factory=list)  # "epoch", "map50" and "map"

    @property
    def best(self) -> dict[str, float] | None:
        """By mAP50, then mAP50-95. A tie goes to the later one, which has learnt more."""
        return max(self.validations, key=lambda v: (v["map50"], v["map"], v["epoch"]), default=None)

    @property
    def best_scores(self) -> tuple[float, float]:
        return (self.best["map50"], self.best["map"]) if self.best else (0.0, 0.0)

    @property
    def validations_since_gain(self) -> int:
        """Zero until something has been found at all: a new head needs a while."""
        scores = [(validation["map50"], validation["map"]) for validation in self.validations]
        return len(scores) - 1 - scores.index(max(scores)) if any(map(any, scores)) else 0


@dataclass(frozen=True)
class Schedule:
    """A run ends after `epochs` or `seconds`, whichever comes first. Either may be infinite."""

    peak_rate: float
    steps_per_epoch: int
    epochs: float
    seconds: float

    def progress(self, history: History) -> float:
        """From 0 to 1."""
        return min(
            max(history.steps / (self.steps_per_epoch * self.epochs), history.seconds / self.seconds), 1.0
        )

    def rate(self, history: History) -> float:
        """A short climb, a plateau, and from 40% of the way a straight fall to nearly nothing."""
        progress = self.progress(history)
        climb = max((history.steps + 1) / 200, progress / 0.06)
        return self.peak_rate * min(climb, 1.0, 0.01 + (1 - progress) / 0.6)
