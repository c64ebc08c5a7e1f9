"""Every measured figure in the manual, from one command.

    python benchmarks/reproduce.py [NAME...] [--real PHOTOGRAPHS] [--out FOLDER]

It renders the shared inputs that the chosen measures need, runs each, and keeps its JSON line as NAME.json
and all that it printed as NAME.txt. A kept result of the same command is not measured again: delete it to
repeat it. Timings need a machine with nothing else to do.
"""

import argparse
import json
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

HERE = Path(__file__).parent

INPUTS = {
    "panoramas": "--scenes 48 --seed 911 --view panorama --size 768 --quality draft "
    "--set cameras.count=1 --set labels.planes=true",
    "walks": "--scenes 4 --seed 912 --view walk --size 640 --quality draft --set scenarios.empty_structure=0",
}
"""The options of `panosite generate` for the renders that several measures share."""

MEASURES = {
    "render": "render.py --defaults-size 64",
    "merge": "endurance.py --scenes 0",
    "endurance": "endurance.py --images 0",
    "rebuild": "rebuild.py --seed 1",
    "compare": "compare.py --seed 1 --scenes 4",
    "compare-memory": "compare.py --images 5000 --ours-only",
    "realism": "realism.py --real {real}/images --dataset {panoramas}",
    "loader": "loader.py",
    "mixing": "mixing.py --seed 1",
    "segment": "segment.py --dataset {panoramas} --frames 48 --threshold 0.2",
    "stitching": "stitching.py --dataset {panoramas} --most 24",
    "tracking": "tracking.py --seed 1 --dataset {walks}",
    "memory": "memory.py --dataset {walks} --layout panorama",
    "starter": "starter.py --panoramas {panoramas} --walks {walks}",
    "starter-real": "starter.py --real {real}",
    "sam": "sam.py --seed 1 --dataset {panoramas}",
    "sam-table": "sam_table.py --dataset {panoramas}",
    "sam-loop": "sam_table.py --dataset {looped} --keep {looped}/pieces --loops 0 1",
    "planes": "planes.py --dataset {panoramas}",
    "refine": "refine.py --dataset {panoramas}",
    "scaling": "scaling.py --seed 1",
}


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help=f"of {', '.join(MEASURES)} (default: all)")
    add("--out", type=Path, default=Path("out/benchmarks"), help="default: %(default)s")
    add("--real", type=Path, help="real panoramas in images/, with their boxes.json; see box_scores.py")
    for name in INPUTS:
        add(f"--{name}", type=Path, help="a ready dataset to use instead of rendering one")
    add("--list", action="store_true", help="print the commands and run nothing")
    arguments = parser.parse_args()
    if unknown := sorted(set(arguments.names) - set(MEASURES)):
        parser.error(f"there is no measure {unknown[0]}; choose from {', '.join(MEASURES)}")
    folders = {name: getattr(arguments, name) or arguments.out / name for name in INPUTS}
    unrendered = [name for name in INPUTS if getattr(arguments, name) is None]
    results, failed = {}, []
    for name in arguments.names or MEASURES:
        places = folders | {"real": arguments.real or "REAL", "looped": HERE / "looped"}
        words = [word.format(**places) for word in MEASURES[name].split()]
        file = arguments.out / f"{name}.json"
        if arguments.list:
            print(f"{name:16} python benchmarks/{' '.join(words)}")
        elif "{real}" in MEASURES[name] and arguments.real is None:
            print(f"{name} is left out: it needs --real.", file=sys.stderr)
        elif (result := kept_result(file, words)) is not None:
            results[name] = result
        else:
            try:
                for needed in [key for key in unrendered if f"{{{key}}}" in MEASURES[name]]:
                    render(folders[needed], INPUTS[needed])
                    unrendered.remove(needed)
                results[name] = measure(file, words)
            except subprocess.CalledProcessError:
                failed.append(name)
    if not arguments.list:
        print(json.dumps({**results, "failed": failed}))
    return int(bool(failed))


def kept_result(file: Path, words: list[str]) -> Any:
    kept = json.loads(file.read_text("utf-8")) if file.is_file() else {}
    return kept["result"] if kept.get("command") == words else None


def render(folder: Path, options: str) -> None:
    """`generate` renders only the scenes that the folder lacks."""
    command = [sys.executable, "-m", "panosite", "generate", str(folder), *options.split()]
    subprocess.run(command, stdout=sys.stderr, check=True)


def measure(file: Path, words: list[str]) -> Any:
    print(f"== {file.stem}: {' '.join(words)}", file=sys.stderr)
    file.parent.mkdir(parents=True, exist_ok=True)
    started, printed = time.perf_counter(), file.with_suffix(".txt")
    with printed.open("wb") as out:
        subprocess.run([sys.executable, "-X", "utf8", HERE / words[0], *words[1:]], stdout=out, check=True)
    result = json.loads(printed.read_text("utf-8").splitlines()[-1])
    record = {"command": words, "minutes": round((time.perf_counter() - started) / 60, 1), "result": result}
    file.write_text(json.dumps(record, indent=1), "utf-8")
    return result


if __name__ == "__main__":
    raise SystemExit(main())
