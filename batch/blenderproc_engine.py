"""panosite's sites in BlenderProc 2.8, and every workaround that BlenderProc needs on the bpy module.

This imports bpy, so it belongs in a worker or in a user's own BlenderProc script.
"""

import atexit
import importlib
import os
import shutil
import tempfile
from functools import cache
from typing import Any

import bpy
import numpy as np

from ..core.classes import CLASSES
from ..core.sphere import Lens, Pose
from ..procgen.blender.build import CLASS, KIND, aim_camera, carry_rig, replace_site
from ..procgen.blender.devices import use_gpus
from ..procgen.blender.materials import hold_textures
from ..procgen.blender.render import BOUNCES, FAR, configure
from ..procgen.job import Job, Quality
from ..procgen.passes import Passes
from ..procgen.plan import Plan
from ..procgen.sampler import plan_scene

SAMPLES = {"draft": 1, "standard": 4, "high": 32}


class _Api:
    """`bproc.renderer`, `bproc.writer` and the rest, which BlenderProc offers only under its own launcher."""

    def __getattr__(self, name: str) -> Any:
        if name == "clean_up":
            return _internal("utility.Initializer").clean_up
        try:
            return importlib.import_module(f"blenderproc.api.{name}")
        except ModuleNotFoundError as error:
            raise AttributeError(f"bproc.{name}: {error}") from error


@cache
def start_blenderproc() -> Any:
    """Stands for `import blenderproc as bproc; bproc.init()` in a plain Python, and returns `bproc`.

    BlenderProc's own launcher would download a second Blender, and its `init` fails on the bpy module.
    """
    os.environ["OUTSIDE_OF_THE_INTERNAL_BLENDER_PYTHON_ENVIRONMENT_BUT_IN_RUN_SCRIPT"] = "1"
    os.environ.setdefault("GIT_PYTHON_REFRESH", "quiet")  # It imports GitPython, which insists on git.
    scratch = tempfile.mkdtemp(prefix="blenderproc-")
    atexit.register(shutil.rmtree, scratch, ignore_errors=True)
    _internal("utility.SetupUtility").SetupUtility.setup_utility_paths(scratch)
    bproc = _Api()
    bproc.clean_up(clean_up_camera=True)
    bpy.context.scene.render.engine = "CYCLES"
    _internal("utility.Initializer")._Initializer.set_default_parameters()
    use_gpus(bpy.context.scene, None)
    return bproc


def load_site(job: Job | None = None, index: int = 0) -> list[Any]:
    """Put scene `index` of a job into BlenderProc, in place of the site and the camera poses before it.

    Returns its `MeshObject`s. Each has a `category_id`: its class's id, or 0 for the background.
    The lights, the sky, the lens and one camera pose for each of the scene's shots are set too.
    """
    job = job or Job()
    plan = plan_scene(job, index)
    objects = _labelled_site(plan)
    _set_shots([shot.pose for shot in plan.shots], job.lens, objects)
    return [_internal("types.MeshObjectUtility").MeshObject(made) for made in objects if made.type == "MESH"]


def match_cycles_engine(samples: int, threads: int = 0) -> None:
    """Have BlenderProc trace the same light paths as the `cycles` engine, and return linear colours."""
    renderer = start_blenderproc().renderer
    configure(bpy.context.scene)
    bpy.context.scene.render.use_compositing = True  # BlenderProc's denoiser and outputs live there.
    renderer.set_max_amount_of_samples(samples)
    renderer.set_cpu_threads(threads)
    renderer.set_output_format("OPEN_EXR", 32, view_transform="Standard")
    renderer.set_light_bounces(
        glossy_bounces=BOUNCES, transmission_bounces=BOUNCES, max_bounces=BOUNCES, ao_bounces_render=0
    )


class BlenderProcEngine:
    """Renders with BlenderProc's own renderer, denoiser, segmentation output and depth output."""

    def __init__(self, quality: Quality = "standard", threads: int = 0, gpu: int | None = None) -> None:
        self._renderer = start_blenderproc().renderer
        self._objects: list[bpy.types.Object] = []
        match_cycles_engine(SAMPLES[quality], threads)
        use_gpus(bpy.context.scene, gpu)
        # This numbers the objects that exist, so it comes before any: ours bring their ids with them.
        through_glass = bpy.context.view_layer.pass_alpha_threshold
        self._renderer.enable_segmentation_output(map_by=["instance"], pass_alpha_threshold=through_glass)
        self._renderer.enable_depth_output(activate_antialiasing=False)
        _enable_world_normals()

    def load(self, plan: Plan) -> None:
        hold_textures(plan.materials.values())
        self._objects = _labelled_site(plan)

    def render(self, pose: Pose, lens: Lens) -> Passes:
        _set_shots([pose], lens, self._objects)
        data = self._renderer.render(verbose=True)  # Its progress bar is a thread and a pipe for each call.
        normals = data["normals"][0]
        normals /= np.maximum(np.linalg.norm(normals, axis=-1, keepdims=True), 1e-6)
        along_axis = lens.rays()[..., 1] if lens.projection == "perspective" else 1
        distance = np.minimum(data["depth"][0], FAR) / along_axis
        return Passes(data["colors"][0], data["instance_segmaps"][0].astype(np.int32), distance, normals)


def _internal(name: str) -> Any:
    return importlib.import_module(f"blenderproc.python.{name}")


def _labelled_site(plan: Plan) -> list[bpy.types.Object]:
    scene = bpy.context.scene
    objects = replace_site(plan, scene)
    ids = {name: number for number, name in enumerate(CLASSES, 1)}
    for made in (*objects, scene.world):
        made["category_id"] = ids.get(made.get(CLASS), 0)
    return objects


def _set_shots(poses: list[Pose], lens: Lens, objects: list[bpy.types.Object]) -> None:
    scene, camera = bpy.context.scene, _internal("camera.CameraUtility")
    _internal("utility.Utility").reset_keyframes()
    camera.set_resolution(lens.width, lens.height)
    for pose in poses:
        aim_camera(scene.camera, pose, lens)
        frame = camera.add_camera_pose(scene.camera.matrix_world.copy())
        carry_rig(objects, pose)
        for rig in (made for made in objects if made.get(KIND) == "rig"):
            rig.keyframe_insert("location", frame=frame)
            rig.keyframe_insert("rotation_euler", frame=frame)


def _enable_world_normals() -> None:
    """BlenderProc's own normals are in the frame of the cameras that existed when it was asked for them."""
    utility, tree = _internal("utility.Utility").Utility, bpy.context.scene.node_tree
    output = tree.nodes.new("CompositorNodeOutputFile")
    output.base_path, output.format.file_format = utility.get_temporary_directory(), "OPEN_EXR"
    output.file_slots[0].path = "normals_"
    # A vector would be saved as X, Y and Z, and BlenderProc reads only R, G and B.
    apart, colour = tree.nodes.new("CompositorNodeSeparateXYZ"), tree.nodes.new("CompositorNodeCombineColor")
    tree.links.new(tree.nodes["Render Layers"].outputs["Normal"], apart.inputs[0])
    for axis in range(3):
        tree.links.new(apart.outputs[axis], colour.inputs[axis])
    tree.links.new(colour.outputs[0], output.inputs[0])
    utility.add_output_entry(
        {"key": "normals", "path": f"{output.base_path}/normals_%04d.exr", "version": "2.0.0"}
    )
