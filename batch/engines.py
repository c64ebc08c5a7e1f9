"""The renderers by name. They import bpy, so only a worker process makes one."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from importlib.util import find_spec

from ..core.errors import UserError, suggest
from ..core.extras import install_hint
from ..procgen.job import Quality
from ..procgen.passes import Engine


@dataclass(frozen=True)
class Renderer:
    """`start(quality, threads, gpu)` makes the engine; `needs` are the modules that it imports."""

    start: Callable[[Quality, int, int | None], Engine]
    needs: tuple[str, ...]


def check_installed(modules: Iterable[str]) -> None:
    for module in modules:
        if find_spec(module) is None:
            raise UserError(install_hint(module))


def _cycles(quality: Quality, threads: int, gpu: int | None) -> Engine:
    from ..procgen.blender.engine import CyclesEngine

    return CyclesEngine(quality, threads=threads, gpu=gpu)


def _blenderproc(quality: Quality, threads: int, gpu: int | None) -> Engine:
    from .blenderproc_engine import BlenderProcEngine

    return BlenderProcEngine(quality, threads=threads, gpu=gpu)


ENGINES = {
    "cycles": Renderer(_cycles, ("bpy",)),
    "blenderproc": Renderer(_blenderproc, ("blenderproc", "bpy")),
}


def renderer_named(name: str) -> Renderer:
    if name not in ENGINES:
        raise UserError(f"There is no engine '{name}'. {suggest(name, ENGINES)}")
    return ENGINES[name]
