"""Replacing a scene's generated site, and nothing else in the file."""

import json
from collections.abc import Iterator
from contextlib import contextmanager

import bpy

from ..core.errors import UserError
from ..procgen.blender.build import KIND, build_objects, remove_unused, set_sky
from ..procgen.blender.materials import load_image, shader_for
from ..procgen.blender.models import TEMPLATE, model_template
from ..procgen.job import Job
from ..procgen.plan import Plan, Texture
from ..procgen.sampler import plan_scene
from ..procgen.settings.files import settings_to_dict
from ..procgen.surfaces.textures import PATTERNS, texture_image
from .cameras import add_cameras
from .edits import SHAPE, find_edits, release_edited_shaders, shape_stamp, stamp, stamp_new_shaders
from .instances import PLACEMENT
from .site_record import SITE, SiteRecord
from .viewport import cameras_followed

COLLECTION = "panosite"

_AFTER_THE_RENDER = ("effects", "labels")  # groups of settings that leave the site as it is
_IN_THE_WAY = ("ceiling", "overhead", "outside", "lamp")
_undrawn = [Texture(name, number) for name, pattern in PATTERNS.items() for number in range(pattern.variants)]


def recipe_of(job: Job, index: int) -> str:
    settings = settings_to_dict(job.settings)
    for group in (*_AFTER_THE_RENDER, *["walk"] * (job.view != "walk")):
        del settings[group]
    del settings["surfaces"]["grime"]  # It too comes after the render.
    return json.dumps([job.seed, index, job.scenario, job.view, settings])


def rebuild(scene: bpy.types.Scene, job: Job, index: int, keep_edits: bool = False) -> None:
    """Edited objects are discarded with the rest, or with `keep_edits` become the artist's own."""
    if not hasattr(scene, "cycles"):
        raise UserError("Cycles is switched off. Tick it under Edit > Preferences > Add-ons.")
    plan = plan_scene(job, index)
    try:
        kept = _prepare(plan, scene, keep_edits)
        with cameras_followed():
            collection = _clear(scene, kept)
            objects = build_objects(plan, collection)
            objects += add_cameras(plan, job, collection)
        for made, element in zip(objects, plan.elements, strict=False):
            made[PLACEMENT], made[SHAPE] = element.placement.ravel().tolist(), shape_stamp(made.data)
            made.hide_viewport = element.kind == "rig"  # It stands under a camera only during a render.
        with _world_kept(scene):
            set_sky(scene, plan.daylight, plan.name)
            sky = scene.world
        about = (recipe_of(job, index), plan.name, plan.scenario, plan.stage, job.seed, index)
        SiteRecord(*about, tuple(objects), tuple(map(stamp, objects)), collection, sky).store(scene)
    finally:
        _sweep()
    if _undrawn and not bpy.app.background and not bpy.app.timers.is_registered(draw_ahead):
        bpy.app.timers.register(draw_ahead, first_interval=0.5)


def remove(scene: bpy.types.Scene, keep_edits: bool = False) -> None:
    record = SiteRecord.of(scene)
    collection = _clear(scene, find_edits(record).changed if record and keep_edits else [])
    if not (collection.objects or collection.children):
        bpy.data.collections.remove(collection)
    _sweep()


def show_ceiling(scene: bpy.types.Scene, shown: bool) -> None:
    record = SiteRecord.of(scene)
    for made in record.remaining if record else []:
        if made.get(KIND) in _IN_THE_WAY and made.hide_viewport == shown:
            made.hide_viewport = not shown


def draw_ahead() -> float | None:
    """A timer that draws the texture bank while Blender idles, so that no later rebuild waits for it."""
    if _undrawn:
        texture_image(_undrawn.pop())
    return 0.03 if _undrawn else None


def _prepare(plan: Plan, scene: bpy.types.Scene, keep_edits: bool) -> list[bpy.types.Object]:
    """Reads the user's files while the old site still stands, so that a bad one costs nothing.

    Returns the generated objects that are to stay.
    """
    if plan.daylight.hdri:
        load_image(plan.daylight.hdri)
    for file in {element.source for element in plan.elements if element.source}:
        model_template(file)
    record = SiteRecord.of(scene)
    kept = find_edits(record).changed if record and keep_edits else []
    release_edited_shaders()
    stamp_new_shaders(map(shader_for, plan.materials.values()))
    return kept


def _clear(scene: bpy.types.Scene, kept: list[bpy.types.Object]) -> bpy.types.Collection:
    """Takes the generated objects out of the scene, and returns the collection for the next ones."""
    stored = scene[SITE].to_dict() if SITE in scene else {"objects": {}, "collection": None}
    scene.pop(SITE, None)
    others = [other for other in bpy.data.scenes if other != scene]
    collection = _own_collection(scene, stored["collection"], others)
    generated = set(stored["objects"].values()) - {None, *kept}
    elsewhere = generated & {made for other in others for made in other.objects}
    for holder in (scene.collection, collection):
        for made in elsewhere.intersection(holder.objects):
            holder.objects.unlink(made)
    generated -= elsewhere
    for own in bpy.data.objects:
        if own.parent in generated and own not in generated:
            place = own.matrix_world.copy()
            own.parent, own.matrix_world = None, place
    bpy.data.batch_remove(generated)
    remove_unused(bpy.data.meshes, bpy.data.lights, bpy.data.cameras)
    return collection


def _own_collection(
    scene: bpy.types.Scene, last: bpy.types.Collection | None, others: list[bpy.types.Scene]
) -> bpy.types.Collection:
    """The last one, unless it is gone or a linked copy of the scene shares it."""
    if last and last in scene.collection.children_recursive:
        shared = any(last in other.collection.children_recursive for other in others)
        if not (shared and last in scene.collection.children.values()):
            return last
        scene.collection.children.unlink(last)
        collection = last.copy()
    else:
        collection = bpy.data.collections.new(COLLECTION)
    scene.collection.children.link(collection)
    return collection


@contextmanager
def _world_kept(scene: bpy.types.Scene) -> Iterator[None]:
    world = scene.world
    try:
        yield
    finally:
        scene.world = world


def _sweep() -> None:
    """Removes unused generated data, and the templates of the user's models that no site holds a copy of."""
    models = [mesh for mesh in bpy.data.meshes if TEMPLATE in mesh]
    placed = {mesh[TEMPLATE] for mesh in models if mesh.users > mesh.use_fake_user}
    for mesh in models:
        if mesh[TEMPLATE] not in placed:
            mesh.use_fake_user = False
    stores = ("meshes", "lights", "cameras", "worlds", "materials", "images", "node_groups")
    remove_unused(*(getattr(bpy.data, store) for store in stores))
