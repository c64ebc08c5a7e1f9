"""Cycles in a process of its own, which it takes over whole."""

import bpy

from ...core.sphere import Lens, Pose
from ..passes import Passes
from ..plan import Plan
from .build import aim_camera, carry_rig, replace_site
from .devices import use_gpus
from .materials import hold_textures
from .render import configure, render


class CyclesEngine:
    """`threads` of 0 uses every core. `gpu` picks one of `devices.gpus()`; None uses all that there are."""

    def __init__(self, quality: str = "standard", threads: int = 0, gpu: int | None = None) -> None:
        bpy.ops.wm.read_factory_settings(use_empty=True)
        self.quality, self.scene = quality, bpy.context.scene
        self.objects: list[bpy.types.Object] = []
        configure(self.scene)
        use_gpus(self.scene, gpu)
        if threads:
            self.scene.render.threads_mode, self.scene.render.threads = "FIXED", threads
        self.scene.camera = bpy.data.objects.new("camera", bpy.data.cameras.new("camera"))
        self.scene.collection.objects.link(self.scene.camera)

    def load(self, plan: Plan) -> None:
        hold_textures(plan.materials.values())
        self.objects = replace_site(plan, self.scene)

    def render(self, pose: Pose, lens: Lens) -> Passes:
        aim_camera(self.scene.camera, pose, lens)
        carry_rig(self.objects, pose)
        return render(self.scene, lens, self.quality)
