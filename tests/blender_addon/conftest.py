"""The add-on's tests run inside Blender, on the installed zip. This file carries them there and back.

A test in `inside/` is a plain function of a scratch folder. `.venv-bpy5` (`make bpy5`) adds Blender 5.2.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PYTHONS = {"bpy": Path(sys.executable), "bpy5": ROOT / ".venv-bpy5" / "bin" / "python"}


class Blender:
    """A process with a clean profile, in which the zip is installed and enabled."""

    def __init__(self, python, archive, home):
        self.home, self.log = home, home / "blender.log"
        folders = dict.fromkeys(("BLENDER_USER_RESOURCES", "TMPDIR"), str(home))
        with self.log.open("wb") as log:
            self.process = subprocess.Popen(
                [python, "-u", Path(__file__).with_name("inside") / "serve.py", archive],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                cwd=home,
                env=os.environ | folders,
                text=True,
            )
        assert self.process.stdout.readline(), self.log.read_text(errors="replace")
        self.installation = self.log.read_text(errors="replace")

    def __call__(self, name, folder):
        """Runs `module.function(folder)` there, and fails if it does or if Blender prints a traceback."""
        printed = self.log.stat().st_size
        print(json.dumps([name, str(folder)]), file=self.process.stdin, flush=True)
        answer = self.process.stdout.readline()
        output = self.log.read_bytes()[printed:].decode(errors="replace")
        assert answer, f"Blender crashed:\n{self.log.read_text(errors='replace')[-3000:]}"
        if failure := json.loads(answer):
            pytest.fail(f"{failure}\n{output}", pytrace=False)
        assert "Traceback" not in output, output
        return output


@pytest.fixture(scope="session")
def archive(tmp_path_factory):
    """The zip, built and validated by Blender's own tool."""
    folder = tmp_path_factory.mktemp("dist")
    subprocess.run([sys.executable, ROOT / ".ci" / "build_extension.py", folder], check=True)
    return next(folder.glob("*.zip"))


@pytest.fixture(scope="module", params=PYTHONS)
def blender(request, archive, tmp_path_factory):
    if not PYTHONS[request.param].exists():
        pytest.skip("There is no environment with Blender 5.2. Run `make bpy5`.")
    running = Blender(PYTHONS[request.param], archive, tmp_path_factory.mktemp("profile"))
    running.version = request.param
    yield running
    with running.process:
        running.process.kill()
