"""Chooses a scene's materials from the catalogue of finishes."""

import colorsys
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import TypeVar

import numpy as np

from ..chance import Dice, pick, weighted
from ..plan import Material, Rgb, Texture
from ..settings.look import Surfaces
from ..settings.schema import Settings
from ..settings.structure import STAGES
from ..user_files import find_files
from .finishes import BUILDING, LOOSE, MATCHES, WEAR, Finish, Range, Weights
from .textures import PATTERNS

T = TypeVar("T")

_IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png", ".tif", ".tiff", ".webp", ".bmp")
_WALLS = ("wall", "outer_wall")
_ODD_SHARES = {"door_leaf": 0.4, "door_trim": 0.4, "floor": 0.2, "dado": 0.2, "foil": 0.4}
_USUAL_ODD_SHARE = 0.1
_MAX_ALBEDO = 0.92
_DUST_ALBEDO = 0.55
_ON_BRICKWORK = ("paint", "plaster", "raw_concrete", "wall_tiles")  # what can fall off to show bricks
_FILM = (0.34, 0.3, 0.24)
_KEPT_CLEAN = ("helmet", "ceiling_tile", "ground", "foliage", "facade")


def choose_materials(
    surfaces: Iterable[str], settings: Settings, stage: str, dice: Dice
) -> dict[str, Material]:
    """The material of each `role` or `role#key`. None depends on which others are asked for."""
    palette = _Palette(settings.surfaces, stage, dice)
    return {surface: palette.material(surface) for surface in surfaces}


class _Palette:
    """What all surfaces of one scene share."""

    def __init__(self, settings: Surfaces, stage: str, dice: Dice) -> None:
        rng = dice("palette")
        self._settings, self._stage, self._dice = settings, STAGES.index(stage), dice
        self._stripped = stage == "stripped"
        # The same range of wear goes further in a derelict building than in a nearly finished one.
        self._wear = settings.wear.sample(rng) ** {"stripped": 0.6, "finishing": 1.6}.get(stage, 1)
        self._contrast = settings.contrast.sample(rng)
        self._colourfulness = settings.colourfulness.sample(rng)
        self._brightness = settings.brightness.sample(rng)
        self._neutral = rng.random() < settings.neutral_share
        # One film of dust and age lies on everything, so a real site's colours are dull and belong together.
        aged = 0.02 if self._neutral else 0.2 if self._stripped else 0.12
        self._patina = _linear(rng.uniform(24, 58), aged * rng.random() * self._colourfulness, 1)
        self._dustiness = 0.04 + 0.12 * self._wear
        self._own = find_files(settings.textures, _IMAGE_SUFFIXES, "surfaces.textures")
        self._chosen: dict[str, Material] = {}

    def material(self, surface: str) -> Material:
        if surface not in self._chosen:
            self._chosen[surface] = self._choose(surface)
        return self._chosen[surface]

    def _choose(self, surface: str) -> Material:
        role, keyed, key = surface.partition("#")
        rng = self._dice(f"surface {surface}")
        if role not in BUILDING:
            material = self._mix(pick(rng, LOOSE[role]), False, rng)
            return material if material.glow or role in _KEPT_CLEAN else self._handled(material, rng)
        odd, matching = rng.random(2)
        leader, match_share = MATCHES.get(role, (role, 0))
        odd_share = (
            self._settings.odd_wall_share if role in _WALLS else _ODD_SHARES.get(role, _USUAL_ODD_SHARE)
        )
        if keyed and odd >= odd_share:
            return self.material(role)
        if matching < match_share:
            return self.material(leader + keyed + key)
        material = self._mix(self._at_stage(BUILDING[role], rng), self._neutral, rng)
        if role in WEAR:
            material = self._worn(material, role, rng)
        if (
            self._own
            and role in (*_WALLS, "floor", "ceiling")
            and rng.random() < self._settings.texture_share
        ):
            width = self._settings.texture_width.sample(rng)
            return replace(material, texture=Texture(pick(rng, self._own)), tint=(1.0, 1.0, 1.0), tile=width)
        return material

    def _mix(self, finish: Finish, neutral: bool, rng: np.random.Generator) -> Material:
        colours = pick(rng, finish.colours)
        ranges = (*colours, finish.gloss, finish.glow, finish.clear, (0.85, 1.2), (-0.3, 0.3))
        hue, saturation, value, gloss, glow, clear, scale, jitter = map(
            _between, ranges, rng.random(len(ranges)).tolist()
        )
        saturation = 1 - (1 - saturation) ** self._colourfulness
        saturation = min(saturation, colours.saturation[1] + 0.08 * self._colourfulness, 0.92)
        if neutral:
            saturation, value = min(saturation, 0.05), max(value, 0.6)
        return Material(
            _variant(finish.pattern, self._contrast + jitter),
            self._tint(hue, saturation, value),
            PATTERNS[finish.pattern].width * scale,
            gloss=gloss,
            glow=glow,
            clear=clear,
        )

    def _tint(self, hue: float, saturation: float, value: float) -> Rgb:
        paint = _linear(hue, saturation, min(value * self._brightness, 1))
        red, green, blue = (
            _MAX_ALBEDO * stain * _between((own, _DUST_ALBEDO * max(paint) ** 0.5), self._dustiness)
            for own, stain in zip(paint, self._patina, strict=True)
        )
        return red, green, blue

    def _handled(self, material: Material, rng: np.random.Generator) -> Material:
        """What is carried about a site is duller and darker than the day it was made."""
        dust, kept = 0.25 * self._wear, rng.uniform(0.55, 0.95)
        red, green, blue = (
            kept * _between((own, film * max(material.tint) ** 0.5), dust)
            for own, film in zip(material.tint, _FILM, strict=True)
        )
        return replace(material, tint=(red, green, blue))

    def _worn(self, material: Material, role: str, rng: np.random.Generator) -> Material:
        overlay = self._at_stage(WEAR[role], rng)
        sprayed, jitter, scale = rng.random(3).tolist()
        if self._stripped and role in (*_WALLS, "concrete") and sprayed < self._settings.graffiti_share:
            overlay = "graffiti"
        if overlay == "spalling" and material.texture.pattern not in _ON_BRICKWORK:
            overlay = "peeling"
        if overlay == "none" or self._wear == 0:
            return material
        return replace(
            material,
            wear=_variant(overlay, self._wear + _between((-0.35, 0.25), jitter)),
            wear_tile=PATTERNS[overlay].width * _between((0.9, 1.3), scale),
            # Pale dust at full strength turns a dark floor into camouflage.
            wear_amount=min(1.0, 2 * self._wear, 0.2 + 1.3 * min(material.tint) if overlay == "dust" else 1),
        )

    def _at_stage(self, options: Mapping[T, Weights], rng: np.random.Generator) -> T:
        return weighted(rng, {option: weights[self._stage] for option, weights in options.items()})


def _variant(pattern: str, boldness: float) -> Texture:
    count = PATTERNS[pattern].variants
    return Texture(pattern, min(max(int(boldness * count), 0), count - 1))


def _linear(hue: float, saturation: float, value: float) -> list[float]:
    return [max(channel, 0.08) ** 2.2 for channel in colorsys.hsv_to_rgb(hue / 360 % 1, saturation, value)]


def _between(ends: Range, fraction: float) -> float:
    return ends[0] + (ends[1] - ends[0]) * fraction
