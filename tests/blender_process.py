"""Running test code in Blender. That code lies in `in_blender/`, and needs no pytest."""

import os
import pickle
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

IN_BLENDER = Path(__file__).with_name("in_blender")


class Blender:
    def __init__(self, process, home):
        self.process, self.home, self.log = process, home, home / "blender.log"

    def __call__(self, name, *arguments):
        """Returns `module.function(*arguments)`, and fails if that does or if Blender prints a traceback."""
        printed = self.log.stat().st_size
        pickle.dump((name, arguments), self.process.stdin)
        self.process.stdin.flush()
        assert self.process.stdout.peek(1), f"Blender crashed:\n{self.output()[-3000:]}"
        failure, result = pickle.load(self.process.stdout)
        output = self.output(printed)
        if failure or "Traceback" in output:
            pytest.fail(f"{failure}\n{output[-3000:]}", pytrace=False)
        return result

    def output(self, start=0):
        with self.log.open("rb") as log:
            log.seek(start)
            return log.read().decode(errors="replace")


@contextmanager
def started_blender(home, python=sys.executable):
    """A process of a Python that has bpy, with a clean profile in the folder `home`."""
    folders = dict.fromkeys(("BLENDER_USER_RESOURCES", "TMPDIR"), str(home))
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    command = [python, "-u", IN_BLENDER / "serve.py"]
    with (
        (home / "blender.log").open("wb") as log,
        subprocess.Popen(command, **pipes, stderr=log, cwd=home, env=os.environ | folders) as process,
    ):
        try:
            yield Blender(process, home)
        finally:
            process.kill()
