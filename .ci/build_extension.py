"""Builds and validates the add-on's zip with the extension tool that comes with bpy.

python .ci/build_extension.py [FOLDER]
"""

import importlib.util
import subprocess
import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]


def main() -> None:
    bpy = importlib.util.find_spec("bpy")
    if bpy is None or bpy.origin is None:
        sys.exit("The extension tool comes with bpy, which is missing. Run `make setup`.")
    tool = [sys.executable, next(Path(bpy.origin).parent.glob("*/scripts/*/bl_pkg/cli/blender_ext.py"))]
    manifest = tomllib.loads((ROOT / "blender_manifest.toml").read_text("utf-8"))
    folder = Path(sys.argv[1]) if sys.argv[1:] else ROOT / "dist"
    folder.mkdir(parents=True, exist_ok=True)
    archive = folder / f"{manifest['id']}-{manifest['version']}.zip"
    subprocess.run([*tool, "build", "--source-dir", ROOT, "--output-filepath", archive], check=True)
    subprocess.run([*tool, "validate", archive], check=True)


if __name__ == "__main__":
    main()
