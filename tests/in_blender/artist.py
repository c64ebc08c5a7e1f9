"""What an artist does with mouse and keys, and ways to look at the result."""

import importlib
import json
from contextlib import contextmanager

import bpy

PACKAGE = "bl_ext.user_default.panosite"
STORES = (
    "objects",
    "meshes",
    "materials",
    "images",
    "lights",
    "cameras",
    "worlds",
    "node_groups",
    "collections",
)

ops = bpy.ops.panosite


def install(archive):
    bpy.ops.extensions.package_install_files(filepath=archive, repo="user_default", enable_on_install=True)


def start_afresh():
    bpy.ops.wm.read_homefile(use_factory_startup=True)


def module(name):
    return importlib.import_module(f"{PACKAGE}.{name}")


def state():
    return bpy.context.scene.panosite


def build(**values):
    for name, value in ({"scenario": "door_corridor", "size": 64, "quality": "draft"} | values).items():
        setattr(state(), name, value)
    assert ops.build() == {"FINISHED"}


def record():
    return module("blender_addon.site_record").SiteRecord.of(bpy.context.scene)


def labelled(class_name):
    return [made for made in record().remaining if made.get("panosite_class") == class_name]


def geometry():
    shape_stamp = module("blender_addon.edits").shape_stamp
    meshes = [made for made in record().remaining if made.type == "MESH"]
    return [(made.name, *made.location, shape_stamp(made.data)) for made in meshes]


def select(*objects):
    bpy.context.view_layer.update()
    for made in bpy.context.selected_objects:
        made.select_set(False)
    for made in objects:
        made.select_set(True)
    bpy.context.view_layer.objects.active = objects[0]


def add_box(name, location, size):
    bpy.ops.mesh.primitive_cube_add(size=1, location=location, scale=size)
    bpy.context.object.name = name
    return bpy.context.object


def census():
    return {store: len(getattr(bpy.data, store)) for store in (*STORES, "scenes", "libraries")}


def orphans():
    unused = {block.name for store in STORES for block in getattr(bpy.data, store) if block.users == 0}
    return unused - {"Dots Stroke", "Viewer Node"}  # of the start-up file


def coco(folder):
    return json.loads((folder / "annotations.json").read_text())


@contextmanager
def refused(*words):
    """Blender raises an operator's error report in the script that called it."""
    try:
        yield
    except RuntimeError as error:
        assert all(word in str(error) for word in words), error
        assert "Traceback" not in str(error) and "Please report" not in str(error), error
    else:
        raise AssertionError(f"No error with {words} was reported.")
