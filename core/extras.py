"""Which optional install brings which module."""

import sys

EXTRAS = {
    "render": ("bpy",),
    "blenderproc": ("blenderproc",),
    "cluster": ("dask", "distributed"),
    "models": ("torch", "torchvision", "transformers", "safetensors", "rfdetr", "openvino"),
    "train": ("rfdetr",),
    "sam": ("segment_anything", "trimesh", "OpenEXR"),
    "yolo": ("ultralytics",),
}
_PYTHONS = {"render": ("3.11", "3.13"), "blenderproc": ("3.11",)}


def install_hint(module: str) -> str | None:
    """What to tell a user who lacks `module`, or None if no extra brings it."""
    package = module.partition(".")[0]
    extra = next((name for name, modules in EXTRAS.items() if package in modules), None)
    if extra is None:
        return None
    command = f'pip install ".[{extra}]"'
    python = f"{sys.version_info.major}.{sys.version_info.minor}"
    if python not in _PYTHONS.get(extra, (python,)):
        return (
            f"{package} does not exist for Python {python}. In the panosite folder, run `make setup`, "
            f"or `{command}` on Python {' or '.join(_PYTHONS[extra])}."
        )
    return f"{package} is not installed. In the panosite folder, run: {command}"
