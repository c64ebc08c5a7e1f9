"""The bank of procedural textures. It is finite, so a worker draws each one once at most."""

import zlib
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from ..plan import Texture
from . import fabric, goods, wear
from .canvas import Canvas

_LARGE, _SMALL, _OVERLAY = (512, 512), (256, 256), (512, 1024)


class Pattern(NamedTuple):
    """A family of textures whose variants run from the faintest to the boldest."""

    draw: Callable[[Canvas, float], None]
    width: float  # metres
    variants: int
    shape: tuple[int, int]


PATTERNS = {
    pattern.draw.__name__: pattern
    for pattern in (
        Pattern(fabric.plain, 1, 1, (4, 4)),
        Pattern(fabric.paint, 4, 4, _SMALL),
        Pattern(fabric.plaster, 4.8, 4, _LARGE),
        Pattern(fabric.raw_concrete, 4, 4, _LARGE),
        Pattern(fabric.cast_concrete, 4.8, 6, _LARGE),
        Pattern(fabric.board_concrete, 4, 3, _LARGE),
        Pattern(fabric.soffit, 5, 5, _LARGE),
        Pattern(fabric.block, 3, 5, _LARGE),
        Pattern(fabric.brick, 2.5, 6, _LARGE),
        Pattern(fabric.grey_board, 4.8, 4, _LARGE),
        Pattern(fabric.coloured_board, 4.8, 6, _LARGE),
        Pattern(fabric.screed, 3.6, 5, _LARGE),
        Pattern(fabric.wall_tiles, 2.4, 4, _LARGE),
        Pattern(fabric.floor_tiles, 3, 5, _LARGE),
        Pattern(fabric.terrazzo, 3, 3, _LARGE),
        Pattern(fabric.dirt, 3.2, 4, _LARGE),
        Pattern(fabric.parquet, 2.4, 2, _LARGE),
        Pattern(fabric.ceiling_tiles, 4.8, 2, _LARGE),
        Pattern(goods.timber, 1.5, 3, _SMALL),
        Pattern(goods.plywood, 2, 3, _SMALL),
        Pattern(goods.veneer, 1.5, 3, _SMALL),
        Pattern(goods.osb, 1.5, 2, _SMALL),
        Pattern(goods.galvanised, 1.5, 2, _SMALL),
        Pattern(goods.brushed, 2, 3, _SMALL),
        Pattern(goods.rust, 1.5, 2, _SMALL),
        Pattern(goods.scuffed, 2, 4, _SMALL),
        Pattern(goods.corrugated, 2.7, 3, _SMALL),
        Pattern(goods.wool, 1.2, 2, _SMALL),
        Pattern(goods.creased, 2, 3, _SMALL),
        Pattern(goods.packaging, 1.2, 3, _SMALL),
        Pattern(goods.hazard, 1, 4, _SMALL),
        Pattern(goods.poster, 1.3, 6, _SMALL),
        Pattern(goods.sign, 1, 4, _SMALL),
        Pattern(goods.foliage, 4, 2, _SMALL),
        Pattern(goods.grass, 24, 2, _SMALL),
        Pattern(goods.yard, 30, 2, _SMALL),
        Pattern(goods.facade, 12, 4, _SMALL),
        Pattern(wear.mural, 4, 5, _SMALL),
        Pattern(wear.site_marks, 8, 7, _OVERLAY),
        Pattern(wear.streaks, 8, 5, _OVERLAY),
        Pattern(wear.peeling, 8, 6, _OVERLAY),
        Pattern(wear.spalling, 8, 3, _OVERLAY),
        Pattern(wear.soot, 8, 3, _OVERLAY),
        Pattern(wear.damp, 8, 4, _OVERLAY),
        Pattern(wear.graffiti, 8, 5, _OVERLAY),
        Pattern(wear.dust, 6, 5, _OVERLAY),
        Pattern(wear.debris, 6, 5, _OVERLAY),
        Pattern(wear.traffic, 8, 3, _OVERLAY),
    )
}


@cache
def texture_image(texture: Texture) -> np.ndarray:
    """Read-only uint8 (H, W, 4) sRGB and straight alpha, with row 0 at the bottom. It tiles."""
    pattern = PATTERNS[texture.pattern]
    rng = np.random.default_rng([zlib.crc32(texture.pattern.encode()), texture.variant])
    canvas = Canvas(rng, pattern.width, *pattern.shape)
    pattern.draw(canvas, texture.variant % pattern.variants / max(pattern.variants - 1, 1))
    pixels = canvas.pixels()
    pixels.flags.writeable = False
    return pixels
