"""`panosite doctor`: what is installed, what is missing or broken, and how to fix it."""

import os
import platform
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

from .extras import EXTRAS, install_advice, install_hint
from .files import cache_folder
from .version import VERSION

_USES = {
    "render": "generate",
    "blenderproc": "generate --engine blenderproc",
    "cluster": "generate --scheduler",
    "models": "segment, label, train and compare",
    "sam": "planes, and SAM from a .pth file",
    "yolo": "train --arch yolo11n-seg",
}
# Compiled libraries can be installed and still not load. Each probe prints one line, in a process of its own.
_CORE_PROBE = "import av, cv2, numpy, pycocotools.mask, PIL.Image, scipy; print('numpy', numpy.__version__)"
_PROBES = {
    "render": "import bpy; print('Blender', bpy.app.version_string)",
    "models": (
        "import torch, torchvision; cuda = torch.cuda;"
        "gpu = cuda.get_device_name() if cuda.is_available() else torch.mps.is_available() and 'Apple GPU';"
        "print('torch', torch.__version__, 'on', gpu or 'the CPU (it finds no GPU)')"
    ),
}
_PROBE_SECONDS = 120
_SYSTEM_LIBRARIES = (
    "libegl1 libgl1 libglib2.0-0 libsm6 libxfixes3 libxi6 libxkbcommon0 libxrender1 libxxf86vm1"
)


@dataclass(frozen=True)
class Finding:
    """`missing` is an optional part that was never installed. `broken` is a fault."""

    subject: str
    state: Literal["ok", "missing", "broken"]
    detail: str

    def __str__(self) -> str:
        return f"{self.state:8} {self.subject:14} {self.detail}"


def diagnose() -> list[Finding]:
    """Check this installation. Nothing heavy is imported into the calling process."""
    python = f"Python {platform.python_version()} at {sys.executable}"
    findings = [
        Finding("panosite", "ok", f"{VERSION} on {python}"),
        Finding("machine", "ok", f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores"),
    ]
    with ThreadPoolExecutor(2) as pool:
        core = pool.submit(probe, _CORE_PROBE)
        extras = list(pool.map(check_extra, EXTRAS))
    return [*findings, core.result(), *extras, _check_starter(), _check_cache()]


def check_extra(name: str) -> Finding:
    use = f"For {_USES.get(name, name)}"
    absent = next((module for module in EXTRAS[name] if find_spec(module) is None), None)
    if absent:
        return Finding(name, "missing", f"{use}: {install_hint(absent)}")
    if name in _PROBES:
        finding = probe(_PROBES[name], name)
        return Finding(name, finding.state, f"{use}: {finding.detail}")
    return Finding(name, "ok", f"{use}: {', '.join(map(_with_version, EXTRAS[name]))}")


def probe(code: str, extra: str | None = None) -> Finding:
    """Run Python code that loads an extra's libraries, and report its last line or why it failed."""
    subject = extra or "core"
    # bpy can crash as it exits, which says nothing about whether it renders.
    command = [sys.executable, "-P", "-u", "-c", f"{code}\nimport os; os._exit(0)"]
    try:
        done = subprocess.run(
            command, capture_output=True, text=True, errors="replace", timeout=_PROBE_SECONDS
        )
    except subprocess.TimeoutExpired:
        return Finding(
            subject, "broken", f"It did not load in {_PROBE_SECONDS} s. Try again on a quiet machine."
        )
    if done.returncode == 0:
        return Finding(subject, "ok", done.stdout.strip().rpartition("\n")[2])
    cause = done.stderr.strip().rpartition("\n")[2] or f"It crashed with status {done.returncode}"
    if re.search(r"lib(?:X|x|E?GL|SM|ICE|glib|gthread)\S*\.so", cause):
        fix = f"Install the system's libraries. On Debian or Ubuntu: apt install {_SYSTEM_LIBRARIES}"
    else:
        fix = install_advice(extra, "--force-reinstall")
    return Finding(subject, "broken", f"{cause}. {fix}")


def _with_version(module: str) -> str:
    try:
        return f"{module} {metadata.version(module)}"
    except metadata.PackageNotFoundError:
        return module


def _check_starter() -> Finding:
    """By its place alone, because the code that reads models needs the libraries that may be broken."""
    folder = Path(__file__).parent.parent / "inference" / "starter"
    if any(folder.glob("*.safetensors")):
        return Finding("starter model", "ok", str(folder))
    return Finding("starter model", "missing", f"{folder} has no weights. Give `segment` a --model.")


def _check_cache() -> Finding:
    fix = "Set PANOSITE_CACHE to a folder that you can write to."
    try:
        folder = cache_folder("")
    except OSError as error:
        return Finding("cache", "broken", f"{error.filename}: {error.strerror}. {fix}")
    if not os.access(folder, os.W_OK):
        return Finding("cache", "broken", f"{folder} is read-only. {fix}")
    return Finding("cache", "ok", str(folder))
