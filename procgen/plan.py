"""A scene in plain nouns. Samplers write it; Blender and BlenderProc only read it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from ..core.sphere import Point, Pose
from .shapes import Shape

Rgb = tuple[float, float, float]  # linear
Kind = Literal["wall", "floor", "ceiling", "part", "overhead", "clutter", "outside", "rig"]


class Box(NamedTuple):
    low: Point
    high: Point


class Piece(NamedTuple):
    """A shape and what it is made of: a role such as `timber`, or `timber#3` for a choice of its own."""

    shape: Shape
    surface: str


@dataclass(frozen=True, eq=False)
class Element:
    """One thing on the site, and one Blender object. Its pieces and aperture are in its own frame."""

    name: str
    kind: Kind
    pieces: tuple[Piece, ...]
    placement: np.ndarray = field(default_factory=lambda: np.eye(4))
    class_name: str | None = None
    aperture: Box | None = None  # the hole in the wall, which belongs to the mask
    source: str | None = None  # a user's .blend or glTF file, which stands here in place of pieces
    bounds: Box | None = (
        None  # what the source is stretched to fill; without it, it only shrinks to a prop's size
    )


class Texture(NamedTuple):
    """A tiling image: a procedural pattern and which variant of it, or the path of a user's file."""

    pattern: str
    variant: int = 0


@dataclass(frozen=True)
class Material:
    """Albedo is `texture` × `tint`, with the RGBA `wear` laid over it by its alpha × `wear_amount`.

    Both images are box-mapped in world space; on walls, row 0 lies at the floor.
    """

    texture: Texture
    tint: Rgb
    tile: float = 1.0  # metres that the texture's width covers; its height follows from its shape
    wear: Texture | None = None
    wear_tile: float = 8.0
    wear_amount: float = 1.0
    gloss: float = 0.0  # share of the light that is mirrored, roughly
    glow: float = 0.0  # emission as a multiple of the albedo; it is seen, and lights little
    clear: float = 0.0  # share of the light that passes straight through, as in glass


@dataclass(frozen=True)
class Lamp:
    """A rectangle of light that faces along `direction`. The camera does not see it."""

    position: Point
    direction: Point
    size: tuple[float, float]
    watts: float
    colour: Rgb


@dataclass(frozen=True)
class Daylight:
    zenith: Rgb
    horizon: Rgb
    sun_direction: Point  # towards the sun
    sun_strength: float
    hdri: str | None = None


@dataclass(frozen=True)
class Shot:
    pose: Pose
    time: float | None = None  # seconds into a walk


@dataclass(frozen=True, eq=False)
class Plan:
    """One scene. A labelled element's track id is its place in `elements`, counted from 1."""

    name: str
    scenario: str
    stage: str
    elements: tuple[Element, ...]
    materials: Mapping[str, Material]
    lamps: tuple[Lamp, ...]
    daylight: Daylight
    fill: float
    shots: tuple[Shot, ...]
