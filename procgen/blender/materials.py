"""Shaders for the plan's materials.

What differs from scene to scene (tint, scale, wear, fill) is held by the mesh, so surfaces share shaders,
and a texture's image is made once in a process.
"""

import struct
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal

import bpy
import numpy as np

from ...core.errors import UserError
from ..plan import Material, Texture
from ..surfaces.textures import PATTERNS, texture_image

UV = "UVMap"
WEAR_UV = "wear"  # x and y place the wear; z is its amount
TINT = "tint"  # alpha is the light that the face has of its own, as a multiple of its albedo
MADE = "panosite_made"  # marks data that the generator made
WIRING = "panosite_wiring"  # on shaders whose nodes are as they were made
SWITCH = "panosite stage"
GLOSS_STEP = 0.06
SHEEN = 2.0  # about one over a typical albedo
ROUGHNESS = 0.35


def texture_aspect(texture: Texture | None) -> float:
    """Width over height."""
    if texture and Path(texture.pattern).suffix:
        width, height = load_image(texture.pattern).size
    else:
        height, width = PATTERNS[texture.pattern].shape if texture else (1, 1)
    return width / height


def shader_for(material: Material) -> bpy.types.Material:
    gloss, clear = round(material.gloss / GLOSS_STEP) * GLOSS_STEP, round(material.clear, 1)
    recipe = repr((material.texture, material.wear, gloss, clear))
    stem = Path(material.texture.pattern).stem.encode()[:30].decode(errors="ignore")  # Names hold 63 bytes.
    name = f"{stem} {zlib.crc32(recipe.encode()):08x}"
    shader = bpy.data.materials.get(name)
    if shader is not None:
        return shader
    textures = [material.texture] * (material.texture.pattern != "plain")
    wiring = repr((len(textures), bool(material.wear), gloss, clear))
    images = [_image(texture) for texture in (*textures, material.wear) if texture]
    # Copying a shader takes a fraction of the time of wiring one.
    like = next((other for other in bpy.data.materials if other.get(WIRING) == wiring), None)
    if like is None:
        shader = bpy.data.materials.new(name)
        shader.cycles.emission_sampling = "NONE"
        _wire(shader, material, gloss, clear)
    else:
        shader = like.copy()
        shader.name = name
    for slot, image in zip(("texture", "wear")[1 - len(textures) :], images, strict=False):
        shader.node_tree.nodes[slot].image = image
    shader[MADE], shader[WIRING] = recipe, wiring
    return shader


def stage_switch() -> bpy.types.NodeTree:
    """The group through which every shader learns which half of a split render is under way, if either is."""
    group = bpy.data.node_groups.get(SWITCH)
    if group is None:
        group = bpy.data.node_groups.new(SWITCH, "ShaderNodeTree")
        group[MADE] = SWITCH
        for name in ("detail", "light"):
            group.interface.new_socket(name, in_out="OUTPUT", socket_type="NodeSocketFloat")
        group.nodes.new("NodeGroupOutput")
    return group


def set_stage(stage: Literal["detail", "light", "whole"]) -> None:
    for socket in stage_switch().nodes[0].inputs[:2]:
        if socket.default_value != (socket.name == stage):  # Each assignment has Blender check every shader.
            socket.default_value = socket.name == stage


def set_blank(shaders: Iterable[bpy.types.Material], albedo: float) -> None:
    """Sets the grey that surfaces show to the camera in the light stage."""
    for shader in shaders:
        for node in shader.node_tree.nodes:
            if node.type in ("BSDF_DIFFUSE", "BSDF_GLOSSY"):
                colour = node.inputs["Color"]
                if not colour.is_linked and colour.default_value[0] != albedo:
                    colour.default_value = (albedo, albedo, albedo, 1)


def splits(shader: bpy.types.Material | None) -> bool:
    """Whether a shader follows the stage switch."""
    return shader is not None and WIRING in shader


class Nodes:
    """Adds nodes to a tree, wiring or setting their inputs in order or by name."""

    def __init__(self, owner: Any) -> None:
        if owner.node_tree is None:
            owner.use_nodes = True
        self.tree: Any = owner.node_tree
        self.tree.nodes.clear()

    def add(self, kind: str, *inputs: Any, **properties: Any) -> Any:
        """Returns the node's outputs. An input of None keeps its default."""
        node = self.tree.nodes.new(f"ShaderNode{kind}")
        node.location = (220 * len(self.tree.nodes), 0)
        for name, value in properties.items():
            setattr(node, name, value)
        for socket, value in zip(node.inputs, inputs, strict=False):
            if isinstance(value, bpy.types.NodeSocket):
                self.tree.links.new(value, socket)
            elif value is not None:
                socket.default_value = value
        return node.outputs


def _wire(shader: bpy.types.Material, material: Material, gloss: float, clear: float) -> None:
    nodes = Nodes(shader)
    tint = nodes.add("Attribute", attribute_name=TINT)
    albedo = tint["Color"]
    if material.texture.pattern != "plain":
        texture = nodes.add("TexImage", name="texture")
        albedo = nodes.add("VectorMath", albedo, texture["Color"], operation="MULTIPLY")[0]
    if material.wear:
        place = nodes.add("Attribute", attribute_name=WEAR_UV)["Vector"]
        wear = nodes.add("TexImage", place, name="wear")
        amount = nodes.add("Math", wear["Alpha"], nodes.add("SeparateXYZ", place)["Z"], operation="MULTIPLY")[
            0
        ]
        albedo = nodes.add("MixRGB", amount, albedo, wear["Color"])[0]
    stage, from_camera = nodes.add("Group", node_tree=stage_switch()), nodes.add("LightPath")["Is Camera Ray"]
    surface = nodes.add("Emission", albedo, tint["Alpha"])[0]
    if clear:
        # Glass and foil scatter nothing, so one sample sees through them without noise.
        blank = nodes.add("BsdfTransparent")[0]
        surface = nodes.add("MixShader", clear, surface, blank)[0]
    else:
        # A surface that faces away reports its albedo, and then ends the path with no further ray.
        facing = nodes.add("Math", stage["detail"], -2, 1, operation="MULTIPLY_ADD")[0]
        normal = nodes.add("VectorMath", nodes.add("NewGeometry")["Normal"], facing, operation="MULTIPLY")[0]
        surface = nodes.add("AddShader", surface, nodes.add("BsdfDiffuse", albedo, 0, normal)[0])[0]
        blank = nodes.add("BsdfDiffuse", (1, 1, 1, 1))[0]
    if gloss and not clear:
        # The sheen takes the albedo's colour, so that the picture stays albedo times light.
        shown = nodes.add("Math", from_camera, stage["detail"], operation="SUBTRACT", use_clamp=True)[0]
        amount = nodes.add("Math", shown, min(1, gloss * SHEEN), operation="MULTIPLY")[0]
        sheens = [
            nodes.add("BsdfAnisotropic", colour, ROUGHNESS, distribution="GGX")[0]
            for colour in (albedo, (1, 1, 1, 1))
        ]
        surface, blank = (
            nodes.add("AddShader", base, nodes.add("MixShader", amount, None, sheen)[0])[0]
            for base, sheen in zip((surface, blank), sheens, strict=True)
        )
    lighting = nodes.add("Math", from_camera, stage["light"], operation="MULTIPLY")[0]
    surface = nodes.add("MixShader", lighting, surface, blank)[0]
    nodes.add("OutputMaterial", surface)
    shader.diffuse_color = (0.6, 0.6, 0.6, 1 - clear)


def load_image(file: str) -> bpy.types.Image:
    known = len(bpy.data.images)
    try:
        image = bpy.data.images.load(file, check_existing=True)
    except RuntimeError as error:
        raise UserError(f"{file} cannot be opened. Replace or remove it.") from error
    if len(bpy.data.images) > known:
        image[MADE] = file
    if not image.size[0]:
        raise UserError(f"{file} cannot be read as an image. Replace or remove it.")
    return image


def hold_textures(materials: Iterable[Material]) -> None:
    """For a Blender that is never saved: makes the materials' images as bare pixels, and keeps no other copy.

    A packed image takes twice the memory once it is decoded.
    """
    textures = {texture for material in materials for texture in (material.texture, material.wear) if texture}
    for texture in textures:
        if texture.pattern in PATTERNS and _image_name(texture) not in bpy.data.images:
            pixels = texture_image(texture)
            image = bpy.data.images.new(_image_name(texture), pixels.shape[1], pixels.shape[0], alpha=True)
            image[MADE], image.alpha_mode = repr(texture), "CHANNEL_PACKED"
            image.pixels.foreach_set(pixels.ravel() / np.float32(255))
    texture_image.cache_clear()


def _image_name(texture: Texture) -> str:
    return f"panosite {texture.pattern} {texture.variant}"


def _image(texture: Texture) -> bpy.types.Image:
    if Path(texture.pattern).suffix:
        return load_image(texture.pattern)
    image = bpy.data.images.get(_image_name(texture))
    if image is None:
        pixels = texture_image(texture)
        # Pixels set in memory are lost by saving and by undo. A packed Targa file lasts, and is only a header
        # on the raw bytes, which Blender does not read until it shows them.
        header = struct.pack("<2xB9x2H2B", 2, pixels.shape[1], pixels.shape[0], 32, 8)
        swapped = pixels.copy()
        swapped[..., 0], swapped[..., 2] = pixels[..., 2], pixels[..., 0]
        file = header + swapped.tobytes()
        image = bpy.data.images.new(_image_name(texture), 1, 1, alpha=True)
        image[MADE] = repr(texture)
        image.pack(data=file, data_len=len(file))
        image.source, image.alpha_mode = "FILE", "CHANNEL_PACKED"
    return image
