"""A network exported to OpenVINO, the quickest way on a CPU.

The export is made once and kept in the cache. Later runs need neither the network nor its libraries.
"""

import hashlib
import importlib.metadata
import importlib.util
import logging
import shutil
import tempfile
import warnings
from contextlib import suppress
from pathlib import Path

import numpy as np
import torch

from ...core.compiled import Compiled, import_openvino
from ...core.files import cache_folder
from .. import detectors
from ..detector import Detections
from ..detectors.card import CARD, WEIGHTS, ModelCard, model_folder
from ..detectors.network import Network
from ..detectors.precision import has_bfloat16

_KEPT_EXPORTS = 4
_MOST_STREAMS = 2
_GRAPH = "network.xml"


def has_openvino() -> bool:
    return importlib.util.find_spec("openvino") is not None


def model_digest(model: Path | str | None) -> str:
    """A name for a model's content, wherever its folder lies."""
    digest = hashlib.sha256()
    for name in (CARD, WEIGHTS):
        digest.update((model_folder(model) / name).read_bytes())
    return digest.hexdigest()[:16]


def export_folder(model: Path | str | None) -> Path:
    """Where a model's export lies, or would. It changes with the model, the code and OpenVINO."""
    digest = hashlib.sha256(f"{model_digest(model)} {importlib.metadata.version('openvino')}".encode())
    for source in sorted(Path(detectors.__file__).parent.glob("*.py")):
        digest.update(source.read_bytes())
    return cache_folder("exports") / digest.hexdigest()[:24]


def proof_file(folder: Path) -> Path:
    """Exists once the export has agreed with float32, at the precision that this CPU runs it in."""
    return folder / f"agrees-in-{'bfloat16' if has_bfloat16() else 'default'}"


def export(network: Network, folder: Path) -> None:
    openvino = import_openvino()
    shape = 1, network.card.size, network.card.size, 3
    example = torch.zeros(shape, dtype=torch.uint8)
    logging.getLogger("transformers").setLevel(logging.ERROR)  # Tracing sets off a remark on its loss.
    with warnings.catch_warnings(), torch.no_grad():
        warnings.simplefilter("ignore")  # The tracer warns that shapes become constants, which is the aim.
        traced = torch.jit.trace(network, example, check_trace=False)
        model = openvino.convert_model(traced, example_input=example, input=[shape])
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=folder.parent) as scratch:
        made = Path(scratch, "export")
        made.mkdir()
        openvino.save_model(model, made / _GRAPH)
        with suppress(OSError):  # Another run got there first, with the same export.
            made.rename(folder)
    for old in sorted(folder.parent.iterdir(), key=lambda path: -path.stat().st_mtime)[_KEPT_EXPORTS:]:
        shutil.rmtree(old, ignore_errors=True)


class OpenVinoDetector:
    def __init__(self, folder: Path, card: ModelCard) -> None:
        self.classes, self.size = card.classes, card.size
        precision = "bf16" if has_bfloat16() else None
        try:
            self._compiled = Compiled(folder / _GRAPH, precision, torch.get_num_threads(), _MOST_STREAMS)
        except RuntimeError:
            shutil.rmtree(folder, ignore_errors=True)  # The next run exports afresh.
            raise
        folder.touch()  # The exports that were used last are the ones kept.

    def detect(self, views: np.ndarray, threshold: float) -> list[Detections]:
        return self._compiled.run(views, lambda scores, masks: Detections(scores, masks).at_least(threshold))
