"""A copy of the artist's scene, set up in the background Blender for the generator's own renderer."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ..core.errors import UserError
from ..core.sphere import Lens
from ..procgen.blender.build import CLASS, KIND
from ..procgen.blender.engine import CyclesEngine
from ..procgen.chance import Dice
from ..procgen.job import Job
from ..procgen.labels import DOORWAYS, targets_of
from ..procgen.passes import Passes
from ..procgen.plan import Daylight, Element, Plan, Shot
from .cameras import cameras_of, lens_of, shot_of
from .edits import OPENING, PART_OF, release_edited_shaders
from .instances import SOLIDS, Part, class_of, extent_of, matrix_of, parts_of, rendered_objects, triangles_of
from .site_record import SiteRecord

MAX_ID = 32767  # Blender's limit on `pass_index`
NO_CAMERA = "The scene has no camera to render. Build a site, or add a camera."

_PLANES = ("wall", "floor", "ceiling")
_UNLABELLED = Element("", "clutter", ())


@dataclass(frozen=True)
class View:
    camera: str
    name: str  # of the picture
    shot: Shot
    lens: Lens
    carried: bool  # whether the site's helmet or tripod stands under it


class Stage:
    """Only objects and the world are taken over, so the user's render settings cannot bend the labels.

    `plan` lists the objects by id as they stand now. Generated ones keep their ids, and so their track ids.
    """

    def __init__(
        self, engine: CyclesEngine, file: Path, job: Job, name: str, layer: str, own_world: bool
    ) -> None:
        with bpy.data.libraries.load(str(file)) as (_, target):
            target.scenes = [name]
        copy: Any = target.scenes[0]  # Blender has put the scene in place of its name.
        record = SiteRecord.of(copy)
        generated = set(record.remaining) if record else set()
        objects = rendered_objects(copy.view_layers[layer].layer_collection)
        self._engine, scene = engine, engine.scene
        scene.world = record.sky if record and not own_world else copy.world
        for made in objects:
            made.hide_viewport = made.hide_select = False
            scene.collection.objects.link(made)
        scene.frame_set(copy.frame_current)
        release_edited_shaders()
        name = record.name if record else "scene"
        self.views = [
            View(c.name, f"{name}_{number:04d}", shot_of(c, c in generated), lens_of(c, job), c in generated)
            for number, c in enumerate(cameras_of(objects, record))
        ]
        if not self.views:
            raise UserError(NO_CAMERA)
        engine.objects = [made for made in objects if made in generated and made.get(KIND) == "rig"]
        elements = _number([*objects, *_make_instances_real(objects)], record, job)
        about = (record.scenario, record.stage) if record else ("", "")
        unlit = Daylight((0, 0, 0), (0, 0, 0), (0, 0, 1), 0)
        self.plan = Plan(name, *about, elements, {}, (), unlit, 0, tuple(view.shot for view in self.views))
        self.targets = targets_of(self.plan)
        self.dice = Dice(record.seed, record.index) if record else Dice(job.seed, 0)

    def render(self, view: View) -> Passes:
        for rig in self._engine.objects:
            rig.hide_render = not view.carried
        return self._engine.render(view.shot.pose, view.lens)


def _make_instances_real(objects: list[bpy.types.Object]) -> list[bpy.types.Object]:
    """An instanced collection has the ids of its source, which all its copies would share."""
    scene, real = bpy.context.scene, []
    for instancer in (made for made in objects if made.instance_collection):
        before = set(scene.objects)
        for made in before:
            made.select_set(made == instancer)
        bpy.ops.object.duplicates_make_real()
        added = sorted(set(scene.objects) - before, key=lambda made: made.name)
        for made in added if class_of(instancer) else []:
            made[CLASS], made[PART_OF] = instancer[CLASS], instancer.get(PART_OF) or instancer
            if OPENING in instancer:
                made[OPENING] = instancer[OPENING]
        real += added
    return real


def _number(objects: list[bpy.types.Object], record: SiteRecord | None, job: Job) -> tuple[Element, ...]:
    """Gives every object its id, and returns what each id stands for."""
    depsgraph = bpy.context.evaluated_depsgraph_get()
    ids = {made: number for number, made in enumerate(record.objects, 1)} if record else {}
    elements = [_UNLABELLED] * (len(record.objects) if record else 0)

    def enter(element: Element, members: tuple[bpy.types.Object, ...]) -> None:
        if members[0] not in ids:
            elements.append(element)
        number = ids.get(members[0], len(elements))
        if number > MAX_ID:
            raise UserError(
                f"The scene has over {MAX_ID:,} instances, which is Blender's limit. Remove some."
            )
        elements[number - 1] = element
        for made in members:
            made.pass_index = number

    for made in bpy.data.objects:
        made.pass_index = 0
    for part in parts_of(objects):
        if element := _labelled(part, depsgraph, job):
            enter(element, part.objects)
    for made in objects:
        if made.type in SOLIDS and made.get(KIND) in _PLANES and not class_of(made):
            frame = matrix_of(made)
            frame[:3, :3] /= np.maximum(np.linalg.norm(frame[:3, :3], axis=0), 1e-12)
            enter(Element(made.name, made[KIND], (), frame), (made,))
    return tuple(elements)


def _labelled(part: Part, depsgraph: bpy.types.Depsgraph, job: Job) -> Element | None:
    extent = extent_of(part, triangles_of(part, depsgraph))
    if extent is None:
        return None
    element = Element(part.objects[0].name, "part", (), extent[0], part.class_name, bounds=extent[1])
    # A doorway of the artist's is its own frame: it has no reveal in a wall to add.
    frame_alone = job.settings.labels.doorways == "frame" and part.class_name in DOORWAYS
    if part.has_opening and (KIND in part.objects[0] or not frame_alone):
        return replace(element, aperture=extent[1])
    return element
