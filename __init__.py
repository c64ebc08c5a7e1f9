"""panosite finds and tracks the parts of a building in 360° footage of construction sites.

Each command's function can be imported from here. This folder is also the Blender extension, so none is
loaded until it is asked for.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .batch.generate import generate as generate
    from .batch.merge import merge as merge
    from .core.dataset import read_dataset as read_dataset
    from .core.doctor import diagnose as diagnose
    from .core.errors import UserError as UserError
    from .core.preview import preview as preview
    from .inference.planes.find import find_planes as find_planes
    from .inference.segment import segment as segment
    from .inference.streaming import stream as stream
    from .procgen.job import Job as Job
    from .procgen.settings.files import load_settings as load_settings
    from .stats.dashboard.compare import compare as compare
    from .stats.evaluate import evaluate as evaluate
    from .training.exporting import export_dataset as export_dataset
    from .training.importing.convert import import_labels as import_labels
    from .training.labelling.label import label as label
    from .training.run import train as train

_HOMES = {
    "generate": ".batch.generate",
    "merge": ".batch.merge",
    "read_dataset": ".core.dataset",
    "diagnose": ".core.doctor",
    "UserError": ".core.errors",
    "preview": ".core.preview",
    "find_planes": ".inference.planes.find",
    "segment": ".inference.segment",
    "stream": ".inference.streaming",
    "Job": ".procgen.job",
    "load_settings": ".procgen.settings.files",
    "compare": ".stats.dashboard.compare",
    "evaluate": ".stats.evaluate",
    "export_dataset": ".training.exporting",
    "import_labels": ".training.importing.convert",
    "label": ".training.labelling.label",
    "train": ".training.run",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name], __name__), name)


def register() -> None:
    """Called by Blender when the extension is enabled."""
    from . import blender_addon

    blender_addon.register()


def unregister() -> None:
    """Called by Blender when the extension is disabled."""
    from . import blender_addon

    blender_addon.unregister()
