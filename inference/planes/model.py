"""The room as a GLB file: an object for each panel, with the panorama projected on it."""

import io
from collections import Counter
from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
import trimesh
from PIL import Image
from trimesh.exchange.gltf import export_glb
from trimesh.visual import TextureVisuals
from trimesh.visual.material import PBRMaterial

from ...core.coverage import AnyLens, wraps
from ..resizing import shrunk, within
from .room import Panel
from .surfaces import PlaneMaps

_LONGEST_TEXTURE = 2048
_TO_GLTF = np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]])  # Its y is up, and a camera looks along its -z.
_CLAMP_TO_EDGE = 33071
_FILL_SIDE = 256
_LITTER = 0.2  # camera heights; what is narrower stays in the floor's texture
_UNSEEN = 128  # The grey of what a cropped panorama does not show


def room_glb(
    panels: Sequence[Panel],
    maps: PlaneMaps,
    pixels: np.ndarray,
    lens: AnyLens,
    level: np.ndarray,
    camera_height: float,
) -> bytes:
    """In metres, with the origin on the floor under the camera. Panels show their inner side only."""
    pixels, lens = shrunk(pixels, lens, 2 * _LONGEST_TEXTURE)
    scene, pieces, floor = trimesh.Scene(base_frame="room"), Counter(), maps.largest("floor")
    for panel in panels:
        pieces[panel.number] += 1
        name = maps.name(panel.number) + (f".{pieces[panel.number]}" if pieces[panel.number] > 1 else "")
        flat, faces = np.unique(panel.triangles.reshape(-1, 2), axis=0, return_inverse=True)
        low, high = panel.bounds
        texture = _texture(panel, pixels, lens, level)
        if panel.number == floor:
            own = (maps.resized(lens.height, lens.width).numbers == floor).astype(np.uint8)
            texture = _cleared(texture, _texture(panel, own, lens, level) == 1, (high - low).max())
        material = PBRMaterial(
            name, baseColorTexture=_as_jpeg(texture), metallicFactor=0.0, roughnessFactor=1.0
        )
        vertices = (panel.origin + flat @ panel.axes + [0, 0, 1]) * camera_height @ _TO_GLTF.T
        look = TextureVisuals((flat - low) / (high - low), material)
        mesh = trimesh.Trimesh(vertices, faces.reshape(-1, 3), visual=look, process=False)
        scene.add_geometry(mesh, node_name=name, geom_name=name)
    return export_glb(scene, include_normals=False, tree_postprocessor=_as_photographs)


def _texture(panel: Panel, pixels: np.ndarray, lens: AnyLens, level: np.ndarray) -> np.ndarray:
    """The panel seen square on, as sharp as the panorama shows its nearest part."""
    low, high = panel.bounds
    nearest = np.linalg.norm(panel.raster(16, 16), axis=-1).min()
    sides = (high - low) * min(lens.focal / nearest, _LONGEST_TEXTURE / (high - low).max())
    x, y = lens.project(panel.raster(*sides.round().clip(4).astype(int).tolist()) @ level.astype(np.float32))
    x, y = (np.asarray(values - 0.5, np.float32) for values in (x, y))
    texture = cv2.remap(pixels, x, y.clip(0, lens.height - 1), cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)
    texture[(y < -1) | (y > lens.height) | ((x > lens.width) & (not wraps(lens)))] = _UNSEEN
    return texture


def _cleared(texture: np.ndarray, in_view: np.ndarray, longest: float) -> np.ndarray:
    """Plain colour where the floor is hidden. What hides it would otherwise be smeared out to the walls.

    `longest` is the texture's longer side in camera heights.
    """
    small, known = (
        within(texture, _FILL_SIDE).astype(np.float32),
        within(in_view.astype(np.float32), _FILL_SIDE),
    )
    side = max(3, round(_LITTER * max(known.shape) / longest)) | 1
    hidden = cv2.morphologyEx((known < 0.5).astype(np.float32), cv2.MORPH_OPEN, np.ones((side, side)))
    total, weight = np.float32(1e-9 * _UNSEEN), np.float32(1e-9)
    for reach, share in ((5, 1), (20, 0.1), (80, 0.01)):
        total = total + share * cv2.GaussianBlur(small * known[..., None], (0, 0), reach)
        weight = weight + share * cv2.GaussianBlur(known, (0, 0), reach)[..., None]
    size = texture.shape[1::-1]
    cover = cv2.resize(cv2.blur(cv2.dilate(hidden, np.ones((5, 5))), (3, 3)), size)
    return cv2.blendLinear(texture, cv2.resize((total / weight).astype(np.uint8), size), 1 - cover, cover)


def _as_jpeg(texture: np.ndarray) -> Image.Image:
    """trimesh writes a PNG, ten times the size, unless the image comes from a JPEG."""
    packed = io.BytesIO()
    Image.fromarray(texture).save(packed, "JPEG", quality=95)
    return Image.open(packed)


def _as_photographs(tree: dict[str, Any]) -> None:
    """The light is in the textures already, and they do not repeat."""
    tree["extensionsUsed"] = ["KHR_materials_unlit"]
    tree["samplers"] = [{"wrapS": _CLAMP_TO_EDGE, "wrapT": _CLAMP_TO_EDGE}]
    for material in tree["materials"]:
        material["extensions"] = {"KHR_materials_unlit": {}}
    for texture in tree["textures"]:
        texture["sampler"] = 0
