"""How long the add-on's live update takes at default settings, and what 200 rebuilds leave behind.

    python benchmarks/rebuild.py --seed 1 [--rebuilds 200]

A rebuild is timed from the change of a value until Blender has evaluated the new scene. `next_scene` goes
through the run's scenes, so every object and most materials are new; `slider` nudges one setting.
`first_seconds` includes drawing that site's textures. A window then draws the rest while it idles, and so
does this script. The baseline is the 0.2 s budget.
"""

import argparse
import json
import os
import time
from collections.abc import Callable

import bpy
import numpy as np

import panosite
from panosite.blender_addon.site import draw_ahead

BUDGET = 0.2  # seconds
STORES = ("objects", "meshes", "materials", "images", "lights", "cameras", "worlds", "node_groups")


def timed(change: Callable[[int], object], count: int, clock: Callable[[], float]) -> np.ndarray:
    seconds = []
    for number in range(1, count + 1):
        started = clock()
        change(number)
        bpy.context.view_layer.update()
        seconds.append(clock() - started)
        if bpy.context.scene.panosite.stale:
            raise RuntimeError(bpy.context.scene.panosite.problem)
    return np.array(seconds)


def blocks() -> list[bpy.types.ID]:
    return [block for store in STORES for block in getattr(bpy.data, store)]


def summary(seconds: np.ndarray) -> dict[str, float]:
    figures = np.percentile(seconds, (50, 95, 100)).round(3).tolist()
    return dict(zip(("median", "p95", "worst"), figures, strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--rebuilds", type=int, default=200)
    parser.add_argument("--cpu-time", action="store_true", help="count CPU time, on a busy machine")
    arguments = parser.parse_args()
    clock = time.process_time if arguments.cpu_time else time.perf_counter

    bpy.ops.wm.read_factory_settings(use_empty=True)
    panosite.register()
    state = bpy.context.scene.panosite
    state.seed = arguments.seed
    first = timed(lambda _: bpy.ops.panosite.build(), 1, clock)[0]
    held = len(blocks())
    while draw_ahead():
        pass
    scenes = timed(lambda number: setattr(state, "index", number), arguments.rebuilds, clock)
    state.index = 0
    grown, orphans = len(blocks()) - held, sum(block.users == 0 for block in blocks())
    doors = state.settings.doors
    slider = timed(lambda number: setattr(doors, "width_high", 1.15 + number / 100), 20, clock)

    seconds = float(np.median(scenes))
    result = {
        "rebuilds": arguments.rebuilds,
        "first_seconds": round(first, 2),
        "next_scene": summary(scenes),
        "slider": summary(slider),
        "orphans": orphans,
        "blocks_gained": grown,
        "seconds": round(seconds, 3),
        "baseline_seconds": BUDGET,
        "ratio": round(BUDGET / seconds, 2),
    }
    print(json.dumps(result), flush=True)
    os._exit(0)  # bpy can crash or hang in an orderly exit.


if __name__ == "__main__":
    main()
