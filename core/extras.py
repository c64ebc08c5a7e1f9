"""Which optional install brings which module, and the command that adds it to this installation."""

import json
import sys

EXTRAS = {
    "render": ("bpy",),
    "blenderproc": ("blenderproc",),
    "cluster": ("dask", "distributed"),
    "models": (
        "torch",
        "torchvision",
        "transformers",
        "huggingface_hub",
        "safetensors",
        "rfdetr",
        "openvino",
    ),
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
    python = f"{sys.version_info.major}.{sys.version_info.minor}"
    if python not in _PYTHONS.get(extra, (python,)):
        return (
            f"{package} does not exist for Python {python}. Activate an environment with Python "
            f"{' or '.join(_PYTHONS[extra])}; `uv venv --seed --python 3.11` makes one. "
            f"{install_advice(extra)}"
        )
    return f"{package} is not installed. {install_advice(extra)}"


def install_advice(extra: str | None, options: str = "") -> str:
    """A sentence that ends in the command. panosite is in no index, so it names this copy's source."""
    origin, installer = _record("direct_url.json"), _record("INSTALLER")
    source, extras = json.loads(origin or "{}"), f"[{extra}]" if extra else ""
    command = f"{'uv ' * (installer == 'uv')}pip install {options}".strip()
    if "vcs_info" in source:
        kept = source["vcs_info"]
        return f'Run: {command} "panosite{extras} @ {kept["vcs"]}+{source["url"]}@{kept["commit_id"]}"'
    if "archive_info" in source:
        return f'Run: {command} "panosite{extras} @ {source["url"]}"'
    return f'In the panosite folder, run: {command} ".{extras}"'


def _record(name: str) -> str:
    """A file that the installer left beside the package, or nothing where it runs uninstalled."""
    from importlib import metadata  # Slow to import, and `--help` has no need of it.

    try:
        return (metadata.distribution("panosite").read_text(name) or "").strip()
    except metadata.PackageNotFoundError:
        return ""
