"""Running a network on the CPU through OpenVINO, which only the `models` extra installs."""

import sys
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

T = TypeVar("T")


def import_openvino() -> Any:
    # Importing OpenVINO reports to Intel. Where this module cannot be imported, it uses a silent stand-in.
    sys.modules["openvino_telemetry"] = None  # pyright: ignore[reportArgumentType]
    import openvino

    return openvino


class Compiled:
    """A graph, or its file, that takes one view. `precision` is "bf16", "f32" or None for the CPU's own.

    Up to `streams` views run side by side, which shares cores better than one view does.
    """

    def __init__(self, graph: Any, precision: str | None, threads: int, streams: int) -> None:
        openvino, streams = import_openvino(), min(threads, streams)
        settings: dict[str, Any] = {
            "INFERENCE_NUM_THREADS": threads,
            "NUM_STREAMS": streams,
            "ENABLE_CPU_PINNING": False,  # Pictures are decoded beside it.
        }
        if precision:
            settings["INFERENCE_PRECISION_HINT"] = precision
        self._queue = openvino.AsyncInferQueue(openvino.Core().compile_model(graph, "CPU", settings), streams)

    def run(self, views: np.ndarray, keep: Callable[..., T]) -> list[T]:
        """What `keep` makes of each view's outputs. It must copy, as their memory is used again."""
        kept: dict[int, T] = {}

        def collect(request: Any, place: int) -> None:
            kept[place] = keep(*(tensor.data[0] for tensor in request.output_tensors))

        self._queue.set_callback(collect)
        for place, view in enumerate(views):
            self._queue.start_async([view[None]], place)
        self._queue.wait_all()
        return [kept[place] for place in range(len(views))]
