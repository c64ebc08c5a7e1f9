"""The add-on's tests run inside Blender, on the installed zip. `.venv-bpy5` (`make bpy5`) adds Blender 5.2.

A `check_` function in `tests/in_blender/` is a test that takes a scratch folder.
"""

import subprocess
import sys
from pathlib import Path

import pytest
from blender_process import started_blender

ROOT = Path(__file__).parents[2]
PYTHONS = {"bpy": Path(sys.executable), "bpy5": ROOT / ".venv-bpy5" / "bin" / "python"}


@pytest.fixture(scope="session")
def archive(tmp_path_factory):
    """The zip, built and validated by Blender's own tool."""
    folder = tmp_path_factory.mktemp("dist")
    subprocess.run([sys.executable, ROOT / ".ci" / "build_extension.py", folder], check=True)
    return next(folder.glob("*.zip"))


@pytest.fixture(scope="module", params=PYTHONS)
def installed(request, archive, tmp_path_factory):
    if not PYTHONS[request.param].exists():
        pytest.skip("There is no environment with Blender 5.2. Run `make bpy5`.")
    with started_blender(tmp_path_factory.mktemp("profile"), PYTHONS[request.param]) as running:
        running("artist.install", str(archive))
        running.version, running.installation = request.param, running.output()
        yield running


@pytest.fixture
def blender(installed):
    """Blender on its start-up file, with the add-on enabled."""
    installed("artist.start_afresh")
    return installed
