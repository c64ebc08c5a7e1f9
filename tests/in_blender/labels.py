"""The artist's own objects in the label view, in exports and in presets."""

import math

import bpy
import numpy as np
from artist import add_box, build, census, coco, labelled, module, ops, orphans, refused, select, state


def _parts():
    found = module("blender_addon.instances").parts_of(bpy.context.scene.objects)
    return sorted(sorted(made.name for made in part.objects) for part in found)


def _frame():
    """Two jambs and a head around a hole of 1 × 2 m, 4 m along y."""
    boxes = [("left", (-0.75, 4, 1.6), (0.5, 0.02, 2)), ("right", (0.75, 4, 1.6), (0.5, 0.02, 2))]
    boxes.append(("head", (0, 4, 2.85), (2, 0.02, 0.5)))
    made = [add_box(*box) for box in boxes]
    select(*made)
    ops.set_class(class_name="door_frame")
    ops.join_instance()
    return made


def check_joined_meshes_are_one_instance_and_their_duplicate_another(folder):
    left, _, _ = _frame()
    bpy.ops.object.duplicate()
    assert _parts() == [["head", "left", "right"], ["head.001", "left.001", "right.001"]]
    select(left)
    ops.separate_instance()
    assert _parts() == [["head", "right"], ["head.001", "left.001", "right.001"], ["left"]]
    select(bpy.data.objects["left.001"])
    bpy.ops.object.delete()
    assert ["head.001", "right.001"] in _parts()
    select(bpy.data.objects["Cube"])
    with refused("has a class"):
        ops.join_instance()


def check_the_label_view_colours_by_class_or_by_instance(folder):
    def colours(by_instance):
        layer, depsgraph = bpy.context.view_layer, bpy.context.evaluated_depsgraph_get()
        _, rgba = module("blender_addon.label_view").label_triangles(layer, depsgraph, by_instance)
        return np.unique((rgba[:, :3] / rgba[:, :3].max(axis=1, keepdims=True)).round(3), axis=0), rgba[:, 3]

    select(add_box("a", (0, 0, 0), (1, 1, 1)), add_box("b", (3, 0, 0), (1, 1, 1)))
    ops.set_class(class_name="column")
    assert np.allclose(colours(False)[0], [[1, 40 / 230, 60 / 230]], atol=1e-3) and len(colours(True)[0]) == 2
    _frame()
    assert colours(False)[1].tolist() == [1] * 60 + [0.3] * 4


def check_an_opening_stays_in_place_when_the_transform_is_applied(folder):
    def corners():
        instances, shapes = module("blender_addon.instances"), module("procgen.shapes")
        (part,) = instances.parts_of([door])
        frame, box = instances.extent_of(
            part, instances.triangles_of(part, bpy.context.evaluated_depsgraph_get())
        )
        points = shapes.boxes(*box).moved(frame).vertices
        return np.array([points.min(axis=0), points.max(axis=0)])

    state().settings.doors.open_share = 0
    build()
    door = labelled("door")[0]
    before = corners()
    door.location.x += 2
    assert np.allclose(corners() - before, (2, 0, 0), atol=1e-5)
    select(door)
    bpy.ops.object.transform_apply()
    assert np.allclose(corners() - before, (2, 0, 0), atol=0.15)


def check_a_scene_made_by_hand_has_the_masks_worked_out_by_hand(folder):
    """At 4 m, a 90° face of 64 pixels has 8 pixels to the metre."""
    bpy.data.objects["Cube"].location = (-3, 2, -9)
    with refused("no camera"):
        ops.export(filepath=str(folder / "out"))
    _frame()
    post = add_box("post", (0, 0, 0), (0.5, 0.02, 1))
    ops.set_class(class_name="column")
    asset = bpy.data.collections.new("asset")
    post.users_collection[0].objects.unlink(post)
    asset.objects.link(post)
    for x in (-3, 3):
        bpy.ops.object.collection_instance_add(collection="asset", location=(x, 4, 1.6))
    ops.set_class(class_name="wall_column")
    add_box("screen", (3, 4 - 0.03, 1.1), (1, 0.02, 1)).pass_index = 1
    hidden = add_box("hidden", (-2, 4, 1.6), (0.5, 0.5, 0.5))
    ops.set_class(class_name="elevator")
    hidden.hide_render = True
    ops.add_camera()
    bpy.context.object.location, bpy.context.object.rotation_euler = (0, 0, 1.6), (math.pi / 2, 0, 0)
    bpy.context.scene.render.use_border, bpy.context.scene.render.border_max_x = True, 0.2
    state().size, state().quality, held = 64, "draft", census()
    ops.export(filepath=str(folder / "out"))
    found = coco(folder / "out")
    names = {category["id"]: category["name"] for category in found["categories"]}
    masks = {names[mask["category_id"]]: (mask["bbox"], mask["area"]) for mask in found["annotations"]}
    assert len(found["images"]) == 1 and len({mask["track_id"] for mask in found["annotations"]}) == 3, masks
    assert masks == {
        "door_frame": ([24, 20, 16, 20], 320),
        "column": ([6, 28, 4, 8], 32),
        "wall_column": ([54, 28, 4, 4], 16),
    }, masks
    assert census() == held and bpy.data.objects["left"].pass_index == 0


def check_an_own_part_is_saved_and_placed_among_the_generated(folder):
    build()
    leaf = add_box("oak", (40, 0, 1), (1, 0.1, 2))
    leaf.data.materials.append(bpy.data.materials.new("oak"))
    leaf.rotation_euler.z = 0.7
    bpy.ops.object.transform_apply()
    ops.set_class(class_name="door")
    state().settings.own_parts.share = 1
    ops.add_part(filepath=str(folder / "oak"))
    assert state().job().settings.own_parts.files == (str(folder / "door.oak.blend"),), state().problem
    for door in labelled("door"):
        corners = np.array([vertex.co for vertex in door.data.vertices])
        hole = np.reshape(door["panosite_aperture"], (2, 3))
        assert len(corners) == 8 and np.abs(corners[:, None] - hole).min(axis=1).max() < 0.001, corners
    ops.remove_path(setting="own_parts.files", place=0)
    assert not orphans() and [name for name in bpy.data.materials.keys() if "oak" in name] == ["oak"]  # noqa: SIM118
    assert not bpy.data.libraries
