"""The rules of the layout: imports run one way, and what goes into Blender needs nothing that it lacks."""

import ast
import graphlib
import importlib.util
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from panosite.cli.main import COMMANDS

ROOT = Path(__file__).parents[1]
MAY_IMPORT = {
    "core": set(),
    "procgen": {"core"},
    "stats": {"core"},
    "inference": {"core"},
    "batch": {"core", "procgen"},
    "training": {"core", "stats", "inference"},
    "blender_addon": {"core", "procgen"},
    "cli": {"core", "procgen", "stats", "inference", "batch", "training"},
}
IN_BLENDER = {
    "numpy",
    "bpy",
    "bpy_extras",
    "bmesh",
    "mathutils",
    "OpenImageIO",
    "gpu",
    "gpu_extras",
    "blf",
    "addon_utils",
}

FILES = {
    ".".join(("panosite", *file.relative_to(ROOT).with_suffix("").parts)): file
    for layer in MAY_IMPORT
    for file in (ROOT / layer).rglob("*.py")
}


def imports(module):
    found = set()
    for node in ast.walk(ast.parse(FILES[module].read_text("utf-8"))):
        if isinstance(node, ast.Import):
            found |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            assert node.level or not node.module.startswith("panosite"), f"{module} has an absolute import"
            base = importlib.util.resolve_name(
                "." * node.level + (node.module or ""), module.rpartition(".")[0]
            )
            found |= {
                f"{base}.{alias.name}" if f"{base}.{alias.name}" in FILES else base for alias in node.names
            }
    return found


IMPORTS = {module: imports(module) for module in FILES}


def test_imports_run_one_way():
    for module, used in IMPORTS.items():
        layer = module.split(".")[1]
        layers = {name.split(".")[1] for name in used if name.startswith("panosite.")}
        assert layers <= MAY_IMPORT[layer] | {layer}, module


def test_no_modules_import_each_other():
    assert set(graphlib.TopologicalSorter(IMPORTS).static_order()) >= set(FILES)


def test_the_extension_needs_only_what_blender_has():
    reached = [module for module in FILES if module.split(".")[1] in ("procgen", "blender_addon")]
    for module in reached:
        reached += [name for name in IMPORTS[module] if name in FILES and name not in reached]
        outside = {name.split(".")[0] for name in IMPORTS[module]} - {"panosite"}
        assert outside <= sys.stdlib_module_names | IN_BLENDER, module


def test_the_wheel_lists_every_package():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["setuptools"]["packages"]
    assert {"panosite", *(module.rpartition(".")[0] for module in FILES)} <= set(listed)


@pytest.mark.parametrize("command", COMMANDS)
def test_help_imports_nothing_heavy(command):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "panosite", command, "--help"],
        capture_output=True,
        text=True,
    )
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.stdout.startswith(f"usage: panosite {command}")
    assert not loaded & {"torch", "bpy", "transformers", "scipy", "distributed", "av"}
