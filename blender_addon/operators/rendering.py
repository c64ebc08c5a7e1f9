"""Test renders, exports and batches. In a window they return at once; without one they wait."""

import itertools
from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty

from ...core.errors import UserError
from ...core.files import claim_folder
from ...procgen.identity import identity_of
from ...procgen.job import Job
from ...procgen.store import RECORDS, Records
from .. import tasks
from ..cameras import cameras_of, lens_of
from ..instances import rendered_objects
from ..reports import Reporting, explain, tell
from ..site_record import SiteRecord
from ..stage import NO_CAMERA
from ..viewport import redraw, show_image
from .presets import file_properties, work_folder

TEST_IMAGE = "panosite test render"
TEST_SIZE = 640  # pixels, at most

_LEVELS = {"finished": "INFO", "cancelled": "WARNING", "failed": "ERROR"}


class _Rendering(Reporting):
    __annotations__ = {"wait": BoolProperty(default=bpy.app.background, options={"HIDDEN", "SKIP_SAVE"})}

    @classmethod
    def poll(cls, context: Any) -> bool:
        cls.poll_message_set("A render is under way" if tasks.busy() else "Go back to Object Mode first")
        return not tasks.busy() and context.mode == "OBJECT"

    def follow(self, task: tasks.Task) -> None:
        if not self.wait:
            bpy.app.timers.register(watch, persistent=True)
        elif task.wait().outcome == "failed":
            raise UserError(task.status.message)
        else:
            _show(task)
            self.report({"INFO"}, task.status.message)

    def scene_order(self, context: Any, job: Job) -> dict[str, Any]:
        """What the worker needs to know of the open scene, once that is fit to render."""
        cameras = cameras_of(rendered_objects(context.view_layer.layer_collection), None)
        if not [lens_of(camera, job) for camera in cameras]:
            raise UserError(NO_CAMERA)
        scene = context.scene
        return {"scene": scene.name, "layer": context.view_layer.name, "own_world": scene.panosite.own_world}


class TestRender(_Rendering):
    """Render the chosen camera quickly, and draw its masks on the picture"""

    bl_idname, bl_label = "panosite.test_render", "Test Render"

    def run(self, context: Any) -> None:
        state = context.scene.panosite
        job = replace(state.job(), size=min(state.size, TEST_SIZE), quality="draft")
        self.follow(tasks.start("test", job, camera=state.camera, **self.scene_order(context, job)))


class Export(_Rendering):
    """Render this scene as it stands, with your edits, through every camera, as a labelled dataset"""

    bl_idname, bl_label = "panosite.export", "Export This Scene"
    __annotations__ = file_properties("*.json")

    def ask(self, context: Any) -> set[str]:
        self.scene_order(context, context.scene.panosite.job())
        record = SiteRecord.of(context.scene)
        return self.browse(context, _unused(record.name if record else "scene"))

    def run(self, context: Any) -> None:
        job, folder = context.scene.panosite.job(), self.chosen_path()
        order = self.scene_order(context, job)
        job.check_video()
        claim_folder(folder)
        self.follow(tasks.start("export", job, folder=str(folder), **order))


class RenderBatch(_Rendering):
    """Render many scenes from the settings, as `panosite generate` does. Edits to this scene are not used"""

    bl_idname, bl_label = "panosite.render_batch", "Render Batch"
    __annotations__ = file_properties("*.json")

    def ask(self, context: Any) -> set[str]:
        """Offers the last folder if this batch can go on in it."""
        state = context.scene.panosite
        goes_on = state.batch_folder and Records(Path(state.batch_folder)).identity == identity_of(
            state.job()
        )
        return self.browse(context, state.batch_folder if goes_on else _unused("sites"))

    def run(self, context: Any) -> None:
        state, folder = context.scene.panosite, self.chosen_path()
        job = state.job()
        job.check_video()
        Records(folder).check(identity_of(job))
        claim_folder(folder, resumable_by=RECORDS)
        state.batch_folder = str(folder)
        self.follow(tasks.start("batch", job, folder=str(folder), scenes=state.scenes))


class Cancel(Reporting):
    """Stop rendering. A batch ends its picture and keeps its scenes; click again to stop it at once"""

    bl_idname, bl_label = "panosite.cancel", "Cancel"

    def run(self, context: Any) -> None:
        if (task := tasks.latest()) and task.running:
            task.cancel()


def watch() -> float | None:
    """A timer, since a modal operator would hold back Blender's autosave for as long as a batch lasts."""
    task = tasks.latest()
    if task is None:
        return None
    try:
        before = task.status
        task.poll()
        if task.status != before:
            redraw()
        if task.running:
            return 0.25
        tell(_LEVELS[task.status.outcome], task.status.message)
        _show(task)
    except Exception as error:
        tell("ERROR", explain(error))
    return None


def _unused(name: str) -> Path:
    names = itertools.chain([name], (f"{name}-{number}" for number in itertools.count(2)))
    return next(path for name in names if not (path := work_folder() / name).exists())


def _show(task: tasks.Task) -> None:
    if not task.picture:
        return
    last, image = bpy.data.images.get(TEST_IMAGE), bpy.data.images.new(TEST_IMAGE, 1, 1)
    image.pack(data=task.picture, data_len=len(task.picture))
    image.source = "FILE"
    if last:  # An editor would go on showing the old pixels of an image that was only packed anew.
        last.user_remap(image)
        bpy.data.images.remove(last)
        image.name = TEST_IMAGE
    if not bpy.app.background:
        show_image(image)


OPERATORS = (TestRender, Export, RenderBatch, Cancel)
