"""The quickest back end that agrees with float32 on the user's own footage."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from ...core.errors import UserError
from ...core.footage import Note, print_note
from ..detector import Detections, Detector
from ..detectors import load_detector
from ..detectors.card import read_card
from ..detectors.loading import best_device
from ..detectors.precision import has_bfloat16
from ..options import Backend
from .exported import OpenVinoDetector, export, export_folder, has_openvino, proof_file
from .half import HalfDetector
from .parity import CLEAR, FAINT, disagreement

VIEWS_WORTH_AN_EXPORT = 60
"""An export takes about as long as it saves on this many views."""


@dataclass(frozen=True)
class Candidate:
    name: str
    start: Callable[[], Detector]
    proof: Path | None = None  # Where a check that was passed is remembered for later runs


class CheckedDetector:
    """Runs the first candidate that starts and agrees with the exact detector, and else that one.

    The check is made on the first views, and again on the first in which there is something clear to compare.
    """

    def __init__(self, exact: Callable[[], Detector], candidates: Sequence[Candidate], note: Note) -> None:
        self._exact, self._waiting, self._note = exact, list(candidates), note
        self._start_next()
        self.classes, self.size = self._running.classes, self._running.size

    def detect(self, views: np.ndarray, threshold: float) -> list[Detections]:
        while not self._proven and len(views):
            found = self._running.detect(views, min(threshold, FAINT))
            fault = self._check(views, found)
            if fault is None:
                return [detections.at_least(threshold) for detections in found]
            self._note(f"The {self.backend} back end disagrees with float32 ({fault}), so it is not used.")
            self._start_next()
        return self._running.detect(views, threshold)

    def _check(self, views: np.ndarray, found: list[Detections]) -> str | None:
        clear = [detections.at_least(CLEAR).class_scores.sum() for detections in found]
        if self._tried and not any(clear):
            return None
        richest = int(np.argmax(clear))
        fault = disagreement(found[richest], self._exact().detect(views[richest : richest + 1], FAINT)[0])
        self._tried, self._proven = True, any(clear) and fault is None
        if self._proven and self._proof and self._proof.parent.exists():
            self._proof.touch()
        return fault

    def _start_next(self) -> None:
        while self._waiting:
            candidate = self._waiting.pop(0)
            try:
                self._running = candidate.start()
            except (UserError, ModuleNotFoundError):
                raise
            except Exception as error:  # Exporters raise errors of every kind for a layer that they lack.
                reason = str(error).strip().partition("\n")[0] or type(error).__name__
                self._note(f"The {candidate.name} back end did not start ({reason}), so it is not used.")
            else:
                self.backend, self._proof = candidate.name, candidate.proof
                self._tried, self._proven = False, bool(candidate.proof and candidate.proof.exists())
                return
        self.backend, self._running, self._proven = "float32", self._exact(), True


def fastest_detector(
    model: Path | str | None = None,
    backend: Backend = "auto",
    device: str | None = None,
    views: int | None = None,
    note: Note = print_note,
) -> CheckedDetector:
    """A model folder's detector, as quick as this machine allows. `views` is how many it will be shown."""
    card, place = read_card(model), best_device(device)
    exact = cache(lambda: load_detector(model, device))
    exportable = place.type == "cpu" and has_openvino()
    if backend == "openvino" and not exportable:
        raise UserError("--backend openvino needs `pip install openvino` and --device cpu.")
    candidates = []
    if exportable and backend in ("auto", "openvino"):
        folder = export_folder(model)

        def start_exported() -> Detector:
            if not folder.exists():
                network = exact().network
                note("Exporting the model to OpenVINO, which is done once and takes some seconds.")
                export(network, folder)
            return OpenVinoDetector(folder, card)

        if backend == "openvino" or views is None or views >= VIEWS_WORTH_AN_EXPORT or folder.exists():
            candidates.append(Candidate("openvino", start_exported, proof_file(folder)))
    half_is_quicker = has_bfloat16() if place.type == "cpu" else place.type == "cuda"
    if backend == "half" or (backend == "auto" and half_is_quicker):
        candidates.append(Candidate("half", lambda: HalfDetector(exact(), place)))
    return CheckedDetector(exact, candidates, note)
