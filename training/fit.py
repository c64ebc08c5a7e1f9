"""The training loop, which is the same for every architecture."""

import math
import time
from dataclasses import asdict
from pathlib import Path

import torch
from torch import Tensor

from ..core.errors import UserError
from ..inference.detectors.loading import save_network
from ..inference.detectors.network import Network
from .corpus import Corpus
from .history import History, Schedule
from .learner import Learner
from .loader import Batches, start_loading
from .options import Options
from .team import Team
from .validate import deciding, score

CHECKPOINT = "checkpoint.safetensors"
_LOG_SECONDS = 20
_CHECKPOINT_SECONDS = 120
_MOST_WORKERS = 16


class Fit:
    """Trains a network, from the checkpoint in `folder` if there is one, and keeps the best model there."""

    def __init__(
        self, folder: Path, network: Network, corpus: Corpus, schedule: Schedule, options: Options, team: Team
    ) -> None:
        self.folder, self.corpus, self.schedule = folder, corpus, schedule
        self.options, self.team = options, team
        self.learner = Learner(network, options, team)
        self.history = History()
        if (folder / CHECKPOINT).is_file():
            self.history = History(**self.learner.restore(folder / CHECKPOINT))
            self.team.say(
                f"Going on from step {self.history.steps}, {schedule.progress(self.history):.0%} of the way."
            )
        self._losses: list[dict[str, Tensor]] = []
        self._waited, self._watched_from = 0.0, time.monotonic()
        self._logged_at = self._saved_at = self.history.seconds

    @property
    def finished(self) -> bool:
        stalled = self.history.validations_since_gain >= self.options.patience
        return stalled or self.schedule.progress(self.history) >= 1

    @property
    def epoch(self) -> float:
        return self.history.steps / self.schedule.steps_per_epoch

    def run(self) -> None:
        """Train until the run is `finished`, or until it is time to pause."""
        history, options = self.history, self.options
        batches = start_loading(self._batches(), self._workers(), self.team.device)
        began = None
        pause_at = history.seconds + 60 * (options.pause_after or math.inf)
        while not self.finished and history.seconds < pause_at:
            asked = time.monotonic()
            batch = next(batches)
            self._waited += time.monotonic() - asked
            self._losses.append(self.learner.step(batch, self.schedule.rate(history), history.steps))
            history.steps += 1
            # The first step loads libraries and plans kernels, which would eat the schedule's warm-up.
            began = began or time.monotonic() - history.seconds
            history.seconds = self.team.leaders(time.monotonic() - began)
            validate = (
                self.finished or history.steps % (self.schedule.steps_per_epoch * options.validate_every) == 0
            )
            save = validate or history.seconds >= min(pause_at, self._saved_at + _CHECKPOINT_SECONDS)
            if save or history.seconds >= self._logged_at + _LOG_SECONDS:
                self._log()
            if save:
                if self.team.leads:
                    self._keep(validate)
                history.validations = self.team.leaders(history.validations)
                self._watched_from = time.monotonic()
                self._logged_at = self._saved_at = self.team.leaders(self._watched_from - began)
        if self.finished and self.schedule.progress(history) < 1:
            self.team.say(f"Stopped early: no gain in {options.patience} validations.")

    def _batches(self) -> Batches:
        network, seed = self.learner.network, (self.options.seed, self.history.steps)
        return Batches(
            self.corpus,
            self.options,
            network.card.size,
            network.mask_size,
            seed,
            self.team.rank,
            self.team.size,
        )

    def _workers(self) -> int:
        if self.options.workers is not None:
            return self.options.workers
        # On a CPU the network takes a hundred times as long as its data.
        return 0 if self.team.device.type == "cpu" else min(self.team.spare_cores(), _MOST_WORKERS)

    def _log(self) -> None:
        steps, seconds = len(self._losses), time.monotonic() - self._watched_from
        means = {
            name: torch.stack([losses[name] for losses in self._losses]).float().nanmean().item()
            for name in self._losses[0]
        }
        if math.isnan(sum(means.values())):
            raise UserError(
                f"Training diverged by step {self.history.steps}. Start again with a lower --learning-rate."
            )
        self.history.losses.append({"epoch": self.epoch, **means})
        progress = self.schedule.progress(self.history)
        left = self.history.seconds * (1 - progress) / max(progress, 1e-9)
        parts = ", ".join(f"{name} {mean:.2f}" for name, mean in means.items())
        self.team.say(
            f"{progress:4.0%} epoch {self.epoch:.1f}, step {self.history.steps}: "
            f"loss {sum(means.values()):.2f} ({parts}); {steps / seconds:.3g} steps/s, "
            f"{self._waited / seconds:.0%} of the time waiting for data, {left / 60:.0f} min left"
        )
        self._losses, self._waited, self._logged_at = [], 0.0, self.history.seconds
        self._watched_from = time.monotonic()

    def _keep(self, validate: bool) -> None:
        """Save the model and the checkpoint, so that even a validation that fails loses nothing."""
        network, history = self.learner.averaged(), self.history
        unrivalled = history.best is None
        if unrivalled:
            save_network(self.folder, network)
        try:
            if validate and self.corpus.validation:
                scores = score(network, deciding(self.corpus.validation), self.options.layout)
                history.validations.append({"epoch": self.epoch, "map50": scores.map50, "map": scores.map})
                best = history.best is history.validations[-1]
                if best and not unrivalled:
                    save_network(self.folder, network)
                self.team.say(
                    f"     validation mAP50 {scores.map50:.3f}, mAP50-95 {scores.map:.3f}" + best * " (best)"
                )
        finally:
            self.learner.save(self.folder / CHECKPOINT, asdict(history))
