"""A real disk that is soon full."""

import shutil
import subprocess

import pytest


def run_on_small_disk(script, folder):
    """Runs a shell script in `folder`, where for that script alone `disk/` holds 52 KB."""
    private = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    mount = "mkdir -p disk && mount -t tmpfs -o size=52k tmpfs disk"
    if not shutil.which("unshare") or subprocess.run([*private, mount], cwd=folder).returncode:
        pytest.skip("needs a small private file system")
    return subprocess.run([*private, f"{mount}; {script}"], cwd=folder, capture_output=True, text=True)
