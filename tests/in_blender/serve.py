"""The far end of `blender_process.Blender`: calls the functions of this folder that standard input names."""

import importlib
import os
import pickle
import sys
import traceback

answers = os.fdopen(os.dup(1), "wb")
os.dup2(2, 1)

while sys.stdin.buffer.peek(1):
    name, arguments = pickle.load(sys.stdin.buffer)
    module, function = name.split(".")
    try:
        answer = None, getattr(importlib.import_module(module), function)(*arguments)
    except Exception:
        answer = traceback.format_exc(), None
    pickle.dump(answer, answers)
    answers.flush()
os._exit(0)  # bpy can crash or hang in an orderly exit.
