"""The background Blender, and the add-on's own coming and going."""

import time
import warnings
from pathlib import Path

import addon_utils
import bpy
from artist import PACKAGE, build, coco, labelled, module, ops, refused, select, state


def export_and_batch(folder):
    ops.load_preset(filepath=str(folder / "preset.toml"))
    build(seed=7, scenes=1, size=128)
    bpy.data.batch_remove([bpy.data.objects[name] for name in ("Cube", "Light")])
    ops.export(filepath=str(folder / "export"))
    ops.render_batch(filepath=str(folder / "batch"))


def export_and_batch_a_walk(folder):
    state().settings.walk.frames, state().settings.walk.fps = 3, 0.4
    build(view="walk", scenes=1, size=49)
    with refused("even"):
        ops.render_batch(filepath=str(folder / "batch"))
    state().size = 48
    ops.export(filepath=str(folder / "export"))
    ops.render_batch(filepath=str(folder / "batch"))


def check_slowly_edits_reach_the_export_and_the_test_render(folder):
    state().settings.cameras.count = 1
    build(view="panorama")
    select(*labelled("door"))
    bpy.ops.object.delete()
    select(*labelled("dismounted_door"))
    ops.set_class(class_name="elevator")
    ops.export(filepath=str(folder / "out"))
    classes = {mask["category_id"] for mask in coco(folder / "out")["annotations"]}
    assert {5, 8} <= classes and not {3, 4} & classes and coco(folder / "out")["images"][0]["width"] == 128
    ops.test_render()
    assert "elevator" in module("blender_addon.tasks").latest().status.message
    assert bpy.data.images["panosite test render"].size[:] == (128, 64)


def check_slowly_a_batch_survives_a_crash_is_cancelled_and_goes_on(folder):
    def until(scenes):
        while task.running and task.status.done < scenes:
            time.sleep(0.05)
            task.poll()

    state().settings.cameras.count = 1
    state().scenario, state().size, state().quality, state().scenes = "empty_structure", 32, "draft", 500
    ops.render_batch(filepath=str(folder / "out"), wait=False)
    task = module("blender_addon.tasks").latest()
    assert task.running and not ops.render_batch.poll()
    until(1)
    task._process.kill()
    until(3)
    ops.cancel()
    done = task.wait().done
    assert task.status.outcome == "cancelled" and 3 <= done == len(coco(folder / "out")["images"]) < 500
    state().scenes = done + 1
    ops.render_batch(filepath=str(folder / "out"))
    assert module("blender_addon.tasks").latest().status.rendered == 1
    state().seed = 1
    with refused("seed is 0 there and 1 here"):
        ops.render_batch(filepath=str(folder / "out"))


def disable_and_enable(folder):
    def fail(error):
        raise error

    assert Path(module("blender_addon").__file__).is_relative_to(bpy.utils.resource_path("USER"))
    build()
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        addon_utils.disable(PACKAGE, default_set=True, handle_error=fail)
        assert not hasattr(bpy.context.scene, "panosite") and not dir(bpy.ops.panosite)
        handlers = [
            h
            for name in dir(bpy.app.handlers)
            if name.endswith("_post")
            for h in getattr(bpy.app.handlers, name)
        ]
        assert not [handler for handler in handlers if handler.__module__.startswith(PACKAGE)]
        addon_utils.enable(PACKAGE, default_set=True, handle_error=fail)
    assert state().scenario == "door_corridor"
    assert not addon_utils._extensions_warnings_get()  # Blender's own list of breaches of its policy
