"""Installs the zip, then runs each function that standard input names, on Blender's start-up file."""

import importlib
import json
import os
import sys
import traceback
from pathlib import Path

answers = os.fdopen(os.dup(1), "w")
os.dup2(2, 1)

import bpy  # noqa: E402

bpy.ops.extensions.package_install_files(filepath=sys.argv[1], repo="user_default", enable_on_install=True)
print("installed", file=answers, flush=True)
for line in sys.stdin:
    name, folder = json.loads(line)
    module, function = name.split(".")
    try:
        bpy.ops.wm.read_homefile(use_factory_startup=True)
        getattr(importlib.import_module(module), function)(Path(folder))
        failure = None
    except Exception:
        failure = traceback.format_exc()
    print(json.dumps(failure), file=answers, flush=True)
