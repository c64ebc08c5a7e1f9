"""A network exported to OpenVINO, the quickest way on a CPU.

The export is made once and kept in the cache. Later runs need neither the network nor its libraries.
"""

import hashlib
import importlib.metadata
import importlib.util
import logging
import shutil
import sys
import tempfile
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ...core.files import cache_folder
from .. import detectors
from ..detector import Detections
from ..detectors.card import CARD, WEIGHTS, ModelCard, model_folder
from ..detectors.network import Network
from ..detectors.precision import has_bfloat16

_KEPT_EXPORTS = 4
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
    openvino = _import_openvino()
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
        openvino, threads = _import_openvino(), torch.get_num_threads()
        settings: dict[str, Any] = {
            "INFERENCE_NUM_THREADS": threads,
            "NUM_STREAMS": min(threads, 2),  # Two views at once share cores better than one does.
            "ENABLE_CPU_PINNING": False,  # Decoding and stitching run beside it.
        }
        if has_bfloat16():
            settings["INFERENCE_PRECISION_HINT"] = "bf16"
        try:
            compiled = openvino.Core().compile_model(folder / _GRAPH, "CPU", settings)
        except RuntimeError:
            shutil.rmtree(folder, ignore_errors=True)  # The next run exports afresh.
            raise
        folder.touch()  # The exports that were used last are the ones kept.
        self._queue = openvino.AsyncInferQueue(compiled, settings["NUM_STREAMS"])

    def detect(self, views: np.ndarray, threshold: float) -> list[Detections]:
        found: dict[int, Detections] = {}

        def collect(request: Any, place: int) -> None:
            scores, masks = (request.get_output_tensor(output).data[0] for output in range(2))
            found[place] = Detections(scores, masks).at_least(threshold)

        self._queue.set_callback(collect)
        for place, view in enumerate(views):
            self._queue.start_async([view[None]], place)
        self._queue.wait_all()
        return [found[place] for place in range(len(views))]


def _import_openvino() -> Any:
    # Importing OpenVINO reports to Intel. Where this module cannot be imported, it uses a silent stand-in.
    sys.modules["openvino_telemetry"] = None  # pyright: ignore[reportArgumentType]
    import openvino

    return openvino
