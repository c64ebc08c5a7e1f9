"""Rendering a scene with Cycles.

A picture is made in two renders. `detail` traces one ray a pixel and no light, and gives albedo, glow, ids,
distance and normals. `light` is small, and path-traces the light on blank surfaces. `relight` joins them.
"""

import importlib
import tempfile
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

import bpy
import numpy as np

from ...core.sphere import Lens
from ..passes import Passes
from ..polish import mended, shaded
from ..relight import Geometry, soften, spread_light
from .imaging import read_layers
from .lamps import favouring_seen_lamps
from .materials import set_blank, set_stage, splits

BOUNCES = 2
UNDENOISED = 16  # times the samples, in a Blender that was built without the denoiser, as Debian's is
FAR = 1e4  # metres, for the sky


@dataclass(frozen=True)
class Effort:
    shrink: float  # how many times smaller the light is traced; 0 traces the whole picture in one render
    light_samples: int
    whole_samples: int  # for a scene with the user's own materials, which cannot be split
    smallest_light: int = 0  # pixels of height; in fewer, thin props and the edges of sun patches are lost
    blank: float = 1  # the surfaces' grey in the light render; Cycles ends more paths early on a dark one
    careful: bool = False  # whether to favour the lamps in view, and to polish the light


EFFORTS = {
    "draft": Effort(3, 1, 1, 48),
    "standard": Effort(2.18, 4, 3, 128, blank=0.125, careful=True),
    "high": Effort(0, 0, 16),
    "reference": Effort(0, 0, 128),
}


def configure(scene: bpy.types.Scene) -> None:
    """Sets a scene up for `render`. It changes the render settings, so do not pass a user's own scene."""
    output, cycles, layer = scene.render, scene.cycles, scene.view_layers[0]
    output.engine, output.use_persistent_data, output.resolution_percentage = "CYCLES", True, 100
    output.use_compositing = output.use_sequencer = False
    if hasattr(output.image_settings, "media_type"):  # Blender 5
        output.image_settings.media_type = "MULTI_LAYER_IMAGE"
    output.image_settings.file_format = "OPEN_EXR_MULTILAYER"
    output.image_settings.exr_codec, output.image_settings.color_depth = "NONE", "32"
    cycles.use_adaptive_sampling = cycles.use_auto_tile = False
    cycles.caustics_reflective = cycles.caustics_refractive = False
    cycles.diffuse_bounces, cycles.transparent_max_bounces, cycles.sample_clamp_indirect = BOUNCES, 16, 4
    cycles.denoising_prefilter, cycles.denoising_quality = "NONE", "BALANCED"
    layer.use_pass_z = layer.use_pass_normal = layer.use_pass_object_index = layer.use_pass_diffuse_color = (
        True
    )
    layer.pass_alpha_threshold = 0.5  # Ids and distances are those behind clear glass.


def render(scene: bpy.types.Scene, lens: Lens, quality: str) -> Passes:
    """Renders a configured scene through its camera, which `lens` describes."""
    effort = EFFORTS[quality]
    meshes = [made for made in scene.objects if made.type not in ("LIGHT", "CAMERA", "EMPTY")]
    if not effort.shrink or not all(map(_splits, meshes)):
        layers = _trace(scene, lens, effort.whole_samples, BOUNCES, filtered=True, denoised=True)
        return _passes(layers["Combined"][..., :3], layers, _geometry(layers, lens, 1))
    lamps = [made for made in scene.objects if made.type == "LIGHT" and not made.hide_render]
    height = min(lens.height, max(effort.smallest_light, round(lens.height / effort.shrink)))
    small = Lens(lens.projection, round(height * lens.width / lens.height), height, lens.fov)
    try:
        set_stage("detail")
        for lamp in lamps:
            lamp.hide_render = True
        detail = _trace(scene, lens, 1, 0, filtered=False, denoised=False)
        geometry = _geometry(detail, lens, -1)
        for lamp in lamps:
            lamp.hide_render = False
        set_stage("light")
        set_blank({slot.material for made in meshes for slot in made.material_slots}, effort.blank)
        scene.render.film_transparent = True
        with favouring_seen_lamps(scene, lamps, geometry, lens) if effort.careful else nullcontext():
            layers = _trace(scene, small, effort.light_samples, BOUNCES, filtered=False, denoised=True)
    finally:
        set_stage("whole")
        scene.render.film_transparent = False
        for lamp in lamps:
            lamp.hide_render = False
    wraps, coarse = lens.projection == "equirectangular", _geometry(layers, small, 1)
    light = _planes(layers["Combined"])
    if effort.careful and "Noisy Image" in layers:
        light = mended(light, _planes(layers["Noisy Image"]), coarse, wraps)
    enlarged = shaded if effort.careful else spread_light
    colour = enlarged(light / np.float32(effort.blank), coarse, geometry, wraps)
    colour *= _planes(detail["DiffCol"] if "DiffCol" in detail else detail["Diffuse Color"])
    colour += _planes(detail["Combined"])
    return _passes(np.stack(list(soften(colour, wraps)), axis=-1), detail, geometry)


def _splits(made: bpy.types.Object) -> bool:
    shaders = [slot.material for slot in made.material_slots]
    return all(map(splits, shaders)) if shaders else made.type == "MESH" and not made.data.polygons


def _trace(
    scene: bpy.types.Scene, lens: Lens, samples: int, bounces: int, filtered: bool, denoised: bool
) -> dict[str, np.ndarray]:
    """Ids and distances come from the first sample, which Cycles puts at the pixel's centre."""
    scene.render.resolution_x, scene.render.resolution_y = lens.width, lens.height
    cycles = scene.cycles
    if denoised and not importlib.import_module("_cycles").with_openimagedenoise:
        samples, denoised = samples * UNDENOISED, False
    cycles.samples, cycles.max_bounces, cycles.use_denoising = samples, bounces, denoised
    cycles.filter_width = 1.5 if filtered else 0.01
    with tempfile.TemporaryDirectory(prefix="panosite-") as folder:
        scene.render.filepath = str(Path(folder) / "passes.exr")
        bpy.ops.render.render(write_still=True, scene=scene.name)
        return read_layers(Path(scene.render.filepath))


def _planes(layer: np.ndarray) -> np.ndarray:
    return layer[..., :3].transpose(2, 0, 1)


def _geometry(layers: dict[str, np.ndarray], lens: Lens, sign: int) -> Geometry:
    distance = np.clip(layers["Depth"][..., 0], 1e-3, FAR)
    if lens.projection == "perspective":  # Cycles gives the depth along the axis.
        distance /= lens.rays()[..., 1]
    return Geometry(np.multiply(_planes(layers["Normal"]), sign, order="C"), distance)


def _passes(colour: np.ndarray, layers: dict[str, np.ndarray], geometry: Geometry) -> Passes:
    ids = (layers["IndexOB"] if "IndexOB" in layers else layers["Object Index"])[..., 0]
    return Passes(colour, ids.astype(np.int32), geometry.distance, geometry.normals.transpose(1, 2, 0))
