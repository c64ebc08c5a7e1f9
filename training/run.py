"""`train`: from datasets to a model folder and its report."""

import math
import shutil
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import torch

from ..core.errors import UserError
from ..core.files import claim_folder
from ..inference.detectors.card import CARD, WEIGHTS, write_card
from ..inference.detectors.loading import load_network
from .corpus import Corpus, read_corpus
from .fit import CHECKPOINT, Fit
from .history import History, Schedule
from .options import DEFAULT_EPOCHS, FREE_ON_RESUME, Options
from .outcome import METRICS, Outcome, Result
from .record import RUN, describe_data, holding, recorded
from .report import write_report
from .start import Start, choose_start
from .team import Team, join_team
from .validate import best_threshold, deciding, score


def train(
    out: Path | str,
    real: Path | str | Sequence[Path | str] = (),
    synthetic: Path | str | Sequence[Path | str] = (),
    sweep: Sequence[float] = (),
    compare_real_only: bool = False,
    **choices: Any,
) -> Result | None:
    """Train into the folder `out`, or go on with the run that is there. `choices` are fields of `Options`.

    `real` and `synthetic` are each one dataset or several, and `sweep` lists learning rates to try.
    Returns None after a pause, and in all of a team but its leader.
    """
    real, synthetic = ([side] if isinstance(side, Path | str) else side for side in (real, synthetic))
    out, options = Path(out), Options(**choices)
    _check_plan(real, synthetic, sweep, compare_real_only, options)
    asked = {name: value for name, value in asdict(options).items() if name not in FREE_ON_RESUME}
    asked |= {"start": str(options.start), "sweep": list(sweep), "compare_real_only": compare_real_only}
    with join_team(options.device) as team:
        claim_folder(out, resumable_by=RUN)
        earlier = recorded(out, asked)
        corpus = read_corpus(real, synthetic, options.held_back, options.seed)
        if (sweep or compare_real_only) and not corpus.validation:
            raise UserError(
                "There are no validation images to compare runs on. Add captures, or raise --held-back."
            )
        data = describe_data(corpus)
        if earlier and earlier["data"] != data:
            raise UserError(
                f"{out} holds a run on other data. Name a new folder, with --start {out} to build on it."
            )
        # A run that began without COCO's weights must go on without them, though they can be had now.
        start = choose_start(replace(options, start=earlier["start"]) if earlier else options, corpus.classes)
        card = start.card
        if options.frozen_blocks and not (card.backbone or card.family == "rfdetr"):
            raise UserError(f"This {card.architecture} has no DINOv2 backbone. Leave out --frozen-blocks.")
        team.say(f"Training {card.architecture} at {card.size} px on {team.device}, from {card.start}.")
        team.leaders(None)  # Every process has looked at the folder before the leader writes to it.
        record = {"options": asked, "start": start.option, "data": data}
        with holding(out, record) if team.leads else nullcontext():
            try:
                return _Trainer(out, corpus, start, options, team).run(sweep, compare_real_only)
            except _Paused:
                team.say(f"Paused. {out} is saved, and the same command goes on from here.")
                return None
            except torch.OutOfMemoryError as error:
                raise UserError("The GPU ran out of memory. Lower --batch-size or --size.") from error


def _check_plan(
    real: Sequence, synthetic: Sequence, sweep: Sequence[float], compare: bool, options: Options
) -> None:
    if compare and not (real and synthetic):
        raise UserError("--compare-real-only needs both --real and --synthetic data.")
    if sweep and options.learning_rate:
        raise UserError("--sweep chooses the learning rate. Leave out --learning-rate.")
    for rate in sweep:
        replace(options, learning_rate=rate)


class _Paused(Exception):
    pass


@dataclass(frozen=True)
class _Trainer:
    out: Path
    corpus: Corpus
    start: Start
    options: Options
    team: Team

    def run(self, sweep: Sequence[float], compare_real_only: bool) -> Result | None:
        usual = self.options.learning_rate or self.start.usual_rate(self.options.batch_size * self.team.size)
        folders = {rate: self.out / "runs" / f"rate-{rate:g}" for rate in sweep} or {usual: self.out}
        trials = tuple(self._trial(folder, rate, self.corpus) for rate, folder in folders.items())
        chosen = max(trials, key=lambda trial: trial.history.best_scores)
        if sweep and self.team.leads:
            for name in (WEIGHTS, CARD, METRICS):
                shutil.copyfile(folders[chosen.learning_rate] / name, self.out / name)
        real_only = None
        if compare_real_only:
            folder = self.out / "runs" / "real-only"
            real_only = self._trial(folder, chosen.learning_rate, replace(self.corpus, synthetic=()))
        if not self.team.leads:
            return None
        result = Result(chosen, trials, real_only)
        network = load_network(self.out).for_inference().to(self.team.device)
        write_report(self.out, result, self.corpus, network, self.options.layout)
        return result

    def _trial(self, folder: Path, rate: float, corpus: Corpus) -> Outcome:
        """Train and score one model, unless that has been done."""
        if self.team.leaders((folder / METRICS).is_file()):
            self.team.say(f"{folder} is already trained.")
            return Outcome.read(folder)
        options = self.options
        # An epoch has the same steps without the synthetic data, so that only the data differs.
        steps = math.ceil(self.corpus.views_per_epoch / (options.batch_size * self.team.size))
        epochs = options.epochs or (math.inf if options.minutes else DEFAULT_EPOCHS)
        schedule = Schedule(rate, steps, epochs, 60 * (options.minutes or math.inf))
        self.team.say(f"{folder}: learning rate {rate:.2g}, {steps} steps an epoch.")
        fit = Fit(folder, self.start.network(options.seed), corpus, schedule, options, self.team)
        fit.run()
        if not fit.finished:
            raise _Paused
        outcome = self._scored(folder, rate, fit.history) if self.team.leads else Outcome(rate, fit.history)
        self.team.leaders(None)
        return outcome

    def _scored(self, folder: Path, rate: float, history: History) -> Outcome:
        """Set the saved model's threshold, score it, and close its run."""
        outcome = Outcome(rate, history)
        if self.corpus.scored:
            network = load_network(folder).for_inference().to(self.team.device)
            threshold = best_threshold(network, deciding(self.corpus.validation), self.options.layout)
            network.card = replace(network.card, threshold=threshold)
            write_card(folder, network.card)
            scores = score(network, self.corpus.scored, self.options.layout, resamples=500)
            outcome = Outcome(rate, history, "test" if self.corpus.test else "validation", scores)
        outcome.write(folder)
        (folder / CHECKPOINT).unlink()
        return outcome
