"""What a rebuild may touch, and what it may not."""

import bpy
import numpy as np
from artist import (
    add_box,
    build,
    census,
    geometry,
    labelled,
    module,
    ops,
    orphans,
    record,
    refused,
    select,
    state,
)


def _values(owner):
    plain = [p.identifier for p in owner.bl_rna.properties if p.type not in ("POINTER", "COLLECTION")]
    return {name: repr(getattr(owner, name)) for name in plain}


def check_the_users_scene_is_left_as_it_was(folder):
    def look():
        scene = bpy.context.scene
        owners = (scene.render, scene.render.image_settings, scene.cycles, scene.view_settings, scene.world)
        return [*map(_values, (*owners, bpy.context.view_layer)), scene.camera]

    before, held = look(), census()
    build()
    ops.look_through(camera="view 01")
    assert look() == before
    ops.remove()
    assert look() == before and census() == held
    bpy.context.scene.world = None
    build()
    assert bpy.context.scene.world is None


def check_copies_of_the_scene_keep_their_sites(folder):
    build()
    first, before = bpy.context.scene, geometry()
    for kind in ("LINK_COPY", "FULL_COPY", "EMPTY"):
        with bpy.context.temp_override(scene=first):
            known = set(bpy.data.scenes)
            bpy.ops.scene.new(type=kind)
        (copy,) = set(bpy.data.scenes) - known
        with bpy.context.temp_override(scene=copy, view_layer=copy.view_layers[0]):
            ops.build(step=1)
            assert len(copy.objects) == len(record().objects) + 3 * (kind != "EMPTY"), kind
        with bpy.context.temp_override(scene=first):
            assert geometry() == before and len(first.objects) == len(record().objects) + 3, kind


def check_what_the_artist_added_outlasts_a_rebuild(folder):
    build()
    select(labelled("door")[0])
    bpy.ops.object.duplicate(linked=True)
    twin, box = bpy.context.object, add_box("mine", (3, 3, 1), (1, 1, 2))
    ops.set_class(class_name="column")
    ops.add_camera()
    own = [twin, box, bpy.context.object]

    def look():
        bpy.context.view_layer.update()
        return [(made.name, made.data, made.matrix_world.copy(), made.get("panosite_class")) for made in own]

    before, shaders = look(), twin.data.materials[:]
    state().seed = 3
    assert record().name == "s3_000000"
    assert look() == before and twin.data.materials[:] == shaders and all(made.visible_get() for made in own)
    ops.remove()
    assert look() == before and not orphans()


def _reshape(door):
    door.data.vertices[0].co.z += 0.1


def _repaint(door):
    door.data.materials[0].node_tree.nodes["Diffuse BSDF"].inputs["Roughness"].default_value = 0.5


def check_every_kind_of_edit_stops_a_rebuild_until_it_is_confirmed(folder):
    edits = [
        lambda door: setattr(door.location, "x", 1),
        lambda door: door.modifiers.new("bevel", "BEVEL"),
        lambda door: bpy.ops.object.delete(),
        lambda door: ops.set_class(class_name="elevator"),
        lambda door: setattr(bpy.data.objects["Cube"], "parent", door),
        lambda door: setattr(bpy.data.objects["lamp"].data, "energy", 1),
        lambda door: setattr(bpy.data.objects["view 00"].data, "lens", 30),
        _reshape,
        _repaint,
    ]
    build()
    clean = geometry()
    for number, edit in enumerate(edits):
        select(labelled("door")[0])
        edit(labelled("door")[0])
        state().seed = 1
        assert record().name == "s0_000000" and "discard" in state().problem, number
        with refused("discard"):
            ops.build()
        state().seed = 0
        bpy.context.view_layer.update()
        cube = bpy.data.objects["Cube"].matrix_world.copy()
        ops.build(edits="DISCARD")
        bpy.context.view_layer.update()
        assert geometry() == clean and not orphans(), number
        assert np.allclose(bpy.data.objects["Cube"].matrix_world, cube, atol=1e-5)


def check_looking_is_no_edit_and_an_edit_can_be_kept(folder):
    build()
    door = labelled("door")[0]
    select(*(made for made in record().remaining if made.type == "MESH" and made.visible_get()))
    bpy.ops.object.mode_set(mode="EDIT")
    state().seed = 1
    assert "Object Mode" in state().problem
    bpy.ops.object.mode_set(mode="OBJECT")
    door.name, state().hide_ceiling = "favourite", False
    assert not module("blender_addon.edits").find_edits(record())
    door.location.x = 1
    ops.build(edits="KEEP")
    ops.build(step=1)
    assert bpy.context.scene.objects["favourite"].location.x == 1


def _textures_are_whole():
    textures, plan = module("procgen.surfaces.textures"), module("procgen.plan")
    images = [image for image in bpy.data.images if "panosite_made" in image]
    for image in images[::8]:
        _, pattern, variant = image.name.split()
        pixels = np.empty(len(image.pixels), np.float32)
        image.pixels.foreach_get(pixels)
        if not np.array_equal(
            (pixels * 255).round(), textures.texture_image(plan.Texture(pattern, int(variant))).ravel()
        ):
            return False
    return len(images) > 10


def check_undo_and_reopening_bring_back_site_settings_and_textures(folder):
    bpy.ops.ed.undo_push()
    build()
    bpy.ops.ed.undo_push()
    first = geometry()
    state().seed = 4
    bpy.ops.ed.undo_push()
    second = geometry()
    bpy.ops.ed.undo()
    assert state().seed == 0 and geometry() == first != second and _textures_are_whole()
    bpy.ops.ed.redo()
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "site.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(folder / "site.blend"))
    assert state().seed == 4 and geometry() == second and _textures_are_whole()
    state().seed = 0
    assert geometry() == first


def check_slowly_200_rebuilds_leave_no_orphans(folder):
    state().settings.scenarios.empty_structure = 40  # They are quick. The benchmark has the default mix.
    build(scenario="mixed")
    held = census()
    for index in (*range(1, 200), 0):
        state().index = index
        assert record().index == index and not orphans(), (state().problem, orphans())
    assert census() == held
