"""The catalogue: which finishes and colours each role can have, and how often, at each stage of a build."""

from collections.abc import Mapping
from typing import NamedTuple

from ..settings.structure import STAGES

Range = tuple[float, float]


class Colours(NamedTuple):
    """A box of sRGB colours in hue (degrees), saturation and value."""

    hue: Range
    saturation: Range
    value: Range


class Finish(NamedTuple):
    pattern: str
    colours: tuple[Colours, ...]  # equally likely
    gloss: Range = (0, 0)
    glow: Range = (0, 0)
    clear: Range = (0, 0)


AS_DRAWN = Colours((30, 45), (0, 0.05), (0.88, 1))
WHITE = Colours((25, 70), (0, 0.08), (0.86, 0.97))
CREAM = Colours((28, 55), (0.12, 0.36), (0.78, 0.96))
PASTEL = Colours((-20, 225), (0.12, 0.4), (0.68, 0.93))
STRONG = Colours((-30, 235), (0.45, 0.85), (0.45, 0.88))
DEEP = Colours((-10, 230), (0.25, 0.6), (0.28, 0.55))
DRAB = Colours((50, 215), (0.1, 0.26), (0.48, 0.7))
GREY = Colours((190, 230), (0, 0.08), (0.45, 0.78))
DARK = Colours((190, 240), (0, 0.15), (0.18, 0.36))
BLACK = Colours((20, 240), (0, 0.08), (0.13, 0.21))
CEMENT = Colours((30, 60), (0.02, 0.13), (0.6, 0.86))
SANDY = Colours((26, 48), (0.13, 0.32), (0.6, 0.88))
TRODDEN = Colours((24, 55), (0.04, 0.2), (0.5, 0.7))
EARTH = Colours((20, 40), (0.22, 0.48), (0.45, 0.78))
PINE = Colours((32, 42), (0.3, 0.52), (0.72, 0.96))
OAK = Colours((22, 35), (0.42, 0.68), (0.5, 0.8))
WALNUT = Colours((8, 26), (0.42, 0.7), (0.24, 0.48))
ZINC = Colours((195, 220), (0.01, 0.07), (0.68, 0.9))
RED = Colours((-4, 8), (0.75, 0.9), (0.6, 0.85))
OXIDE = Colours((4, 16), (0.5, 0.7), (0.38, 0.6))
ORANGE = Colours((18, 28), (0.8, 0.95), (0.85, 1))
YELLOW = Colours((42, 52), (0.75, 0.95), (0.82, 0.98))
LIME = Colours((62, 76), (0.8, 0.95), (0.9, 1))
GREEN = Colours((110, 160), (0.55, 0.8), (0.38, 0.65))
LEAF = Colours((62, 105), (0.45, 0.75), (0.5, 0.8))
BLUE = Colours((202, 222), (0.6, 0.9), (0.5, 0.85))
SKY = Colours((195, 215), (0.2, 0.55), (0.82, 0.98))
SKIN = Colours((16, 26), (0.28, 0.55), (0.35, 0.92))
COPPER = Colours((16, 24), (0.55, 0.68), (0.62, 0.8))
WOOL = Colours((40, 54), (0.35, 0.65), (0.65, 0.92))
PINK = Colours((-15, 12), (0.18, 0.35), (0.82, 0.96))

_SATIN, _SHINY = (0.01, 0.07), (0.08, 0.22)
_SITE_COLOURS = (RED, ORANGE, YELLOW, GREEN, BLUE, BLUE)
_CEMENTS = (CEMENT, CEMENT, SANDY)

CAST = Finish("cast_concrete", _CEMENTS)
BOARDED = Finish("board_concrete", _CEMENTS)
RAW = Finish("raw_concrete", _CEMENTS)
SOFFIT = Finish("soffit", (*_CEMENTS, TRODDEN))
BLOCK = Finish("block", (CEMENT, CEMENT, WHITE, SANDY))
PAINTED_BLOCK = Finish("block", (WHITE, CREAM, PASTEL))
BRICK = Finish("brick", (AS_DRAWN,))
GREY_BOARD = Finish("grey_board", (AS_DRAWN,))
COLOURED_BOARD = Finish("coloured_board", (AS_DRAWN,))
PLASTER = Finish("plaster", (WHITE, WHITE, CEMENT, SANDY, CREAM, PINK))
WHITEWASH = Finish("paint", (WHITE,))
EMULSION = Finish("paint", (CREAM, CREAM, CREAM, PASTEL, PASTEL, PASTEL, GREY, STRONG))
OIL_PAINT = Finish("paint", (PASTEL, STRONG, DEEP, DRAB, GREY, OXIDE, CREAM), _SATIN)
WALL_TILES = Finish("wall_tiles", (WHITE, CREAM, CREAM, PASTEL), _SATIN)
SHEETING = Finish("corrugated", (ZINC, ZINC, ZINC, CREAM, SANDY, DEEP), _SATIN)
SCREED = Finish("screed", (CEMENT, TRODDEN, TRODDEN, SANDY), (0, 0.18))
RESIN = Finish("screed", (GREY, GREY, GREY, DRAB, DRAB, OXIDE, EARTH), (0.04, 0.2))
FLOOR_TILES = Finish("floor_tiles", (CREAM, CEMENT, GREY, SANDY, EARTH, OXIDE), (0.04, 0.2))
TERRAZZO = Finish("terrazzo", _CEMENTS, _SATIN)
DIRT = Finish("dirt", (EARTH, SANDY, CEMENT))
PARQUET = Finish("parquet", (PINE, OAK, OAK, WALNUT, EARTH), (0.04, 0.18))
CEILING_TILES = Finish("ceiling_tiles", (WHITE,))
TIMBER = Finish("timber", (PINE, PINE, PINE, SANDY, OAK))
PLYWOOD = Finish("plywood", (PINE, PINE, OAK))
OSB = Finish("osb", (PINE,))
VENEER = Finish("veneer", (PINE, OAK, OAK, WALNUT, WALNUT), _SATIN)
GALVANISED = Finish("galvanised", (ZINC,), _SHINY)
BRUSHED = Finish("brushed", (ZINC, ZINC, GREY, CEMENT), _SHINY)
RUST = Finish("rust", (AS_DRAWN,))
HAZARD = Finish("hazard", (AS_DRAWN,))
MURAL = Finish("mural", (AS_DRAWN,))


def _coat(*colours: Colours) -> Finish:
    return Finish("scuffed", colours, _SATIN)


WHITE_COAT = _coat(WHITE)
GREY_COAT = _coat(GREY, GREY, DARK)
COLOUR_COAT = _coat(CREAM, CREAM, PASTEL, STRONG, DEEP, DEEP, OXIDE, BLUE)

Weights = tuple[float, ...]  # at the stages shell, services, drywall, finishing and stripped
_ALWAYS: Weights = (1,) * len(STAGES)

_WALLS: Mapping[Finish, Weights] = {
    CAST: (8, 5, 1.5, 0.6, 1),
    BOARDED: (1, 0.6, 0.1, 0.1, 0.6),
    RAW: (1.5, 1, 0.3, 0, 1),
    BLOCK: (4, 3, 0.8, 0, 0.5),
    BRICK: (2.5, 1.5, 0.4, 0.3, 2.5),
    PLASTER: (0.6, 4, 3, 2.5, 3),
    GREY_BOARD: (0, 1.5, 7, 1.2, 0.1),
    COLOURED_BOARD: (0, 0.6, 3.5, 0.4, 0),
    WHITEWASH: (0, 0.6, 1.5, 7, 3.5),
    EMULSION: (0, 0.2, 0.3, 5, 5),
    PAINTED_BLOCK: (0, 0.4, 0.2, 0.6, 0.8),
    WALL_TILES: (0, 0, 0.1, 0.6, 1.3),
    SHEETING: (0.3, 0.2, 0.1, 0.1, 0.6),
    OSB: (0.2, 0.2, 0.4, 0, 0.1),
}

# Roles that make up the building. Their keyed surfaces mostly follow the role's own choice.
BUILDING: Mapping[str, Mapping[Finish, Weights]] = {
    "wall": _WALLS,
    "outer_wall": {**_WALLS, CAST: (8, 6, 5, 1, 1), BRICK: (3, 2, 1.5, 0.5, 3.5)},
    "dado": {
        OIL_PAINT: (3,) * 5,
        WALL_TILES: (0, 0, 1, 1, 1.5),
        PLASTER: (2, 2, 2, 0, 0.5),
        VENEER: (0.3,) * 5,
    },
    "skirting": {WHITE_COAT: _ALWAYS, GREY_COAT: _ALWAYS, VENEER: _ALWAYS, COLOUR_COAT: (0.5,) * 5},
    "floor": {
        SCREED: (8, 9, 9, 4, 5),
        RAW: (3, 2, 1, 0.3, 1.5),
        DIRT: (1.5, 0.4, 0, 0, 2.5),
        RESIN: (0, 0.4, 0.6, 2.5, 1.5),
        FLOOR_TILES: (0, 0, 0.4, 3, 2.2),
        TERRAZZO: (0, 0, 0.1, 0.5, 0.9),
        PARQUET: (0, 0, 0, 1.5, 0.9),
        OSB: (0.1, 0.2, 0.4, 0.4, 0),
    },
    "ceiling": {
        SOFFIT: (8, 8, 6, 2, 3),
        BOARDED: (1.5, 1, 0.7, 0.2, 2),
        SHEETING: (1, 1.5, 1, 0.4, 1),
        GREY_BOARD: (0, 0, 2, 1, 0),
        PLASTER: (0, 0.6, 1, 1, 2),
        WHITEWASH: (0, 0.6, 1, 6, 4),
        EMULSION: (0, 0, 0, 0.6, 1.2),
        CEILING_TILES: (0, 0, 0.2, 1.5, 0.5),
        PARQUET: (0.2, 0.1, 0, 0.1, 0.6),
    },
    "concrete": {
        RAW: (4, 4, 4, 2, 4),
        CAST: (4, 4, 3, 1.5, 1.5),
        BOARDED: (1, 1, 0.5, 0.3, 1),
        WHITEWASH: (0, 0.4, 1, 3, 2.5),
        PLASTER: (0, 0.4, 1, 1, 2),
    },
    "column_paint": {
        _coat(YELLOW, YELLOW, RED, OXIDE, OXIDE, BLUE, GREEN, ORANGE): (3,) * 5,
        GREY_COAT: (1.5,) * 5,
        WHITE_COAT: _ALWAYS,
        HAZARD: (0.7,) * 5,
        RUST: (0.5, 0.3, 0.1, 0, 1),
    },
    "door_leaf": {
        WHITE_COAT: (2, 3, 4, 5, 3),
        GREY_COAT: (3, 3, 3, 2.5, 2),
        COLOUR_COAT: (2, 2, 2, 2, 4),
        VENEER: (1, 2, 3, 4, 4),
        PLYWOOD: (1.5, 1, 0.6, 0.1, 0.3),
        GALVANISED: (1, 0.7, 0.4, 0.2, 0.3),
        RUST: (0, 0, 0, 0, 0.5),
    },
    "door_trim": {
        WHITE_COAT: (2, 3, 4, 5, 3),
        GREY_COAT: (3, 3, 3, 2.5, 2),
        COLOUR_COAT: (1, 1, 1, 1, 3),
        VENEER: (0.5, 1, 1.5, 3, 3),
        TIMBER: (2, 2, 2, 0.4, 0.7),
        GALVANISED: (1, 1.5, 1.5, 0.2, 0.1),
    },
    "window_trim": {
        WHITE_COAT: (4, 4, 4, 5, 4),
        _coat(DARK, DARK, GREY, BLACK): (4, 4, 4, 3, 2.5),
        COLOUR_COAT: (0.4, 0.4, 0.4, 0.6, 2),
        VENEER: (0.6, 0.6, 0.6, 1, 2),
        BRUSHED: _ALWAYS,
        RUST: (0, 0, 0, 0, 1),
    },
    "sill": {RAW: (4, 3, 2, 0.5, 2), WHITE_COAT: (0.5, 1, 2, 4, 2), TERRAZZO: (0.4,) * 5, VENEER: (0.4,) * 5},
    "tread": {RAW: (6, 6, 5, 2, 3), TERRAZZO: (0, 0, 0.5, 2, 2), VENEER: (0.7,) * 5, GREY_COAT: _ALWAYS},
    "railing": {
        GREY_COAT: (1, 1, 2, 3, 3),
        GALVANISED: (2, 2, 2, 2, 0.5),
        TIMBER: (3, 3, 2, 0.3, 0.2),
        _coat(RED, YELLOW, BLUE, OXIDE, WHITE, GREEN): (2,) * 5,
        RUST: (0, 0, 0, 0, 1.5),
    },
    "lift_steel": {BRUSHED: (5,) * 5, GREY_COAT: _ALWAYS, _coat(CREAM, WHITE, SKY, DEEP): (1, 1, 1, 1, 3)},
    "handle": {BRUSHED: (3,) * 5, _coat(BLACK, BLACK, WOOL): _ALWAYS},
    "shaft": {Finish("cast_concrete", (Colours((30, 60), (0.02, 0.12), (0.35, 0.6)),)): _ALWAYS},
    "mortar": {RAW: (3,) * 5, PLASTER: (1, 2, 3, 3, 2), BRICK: (0.7, 0.7, 0.2, 0.1, 1.5)},
    "foam": {Finish("wool", (CREAM, WOOL, PINK)): _ALWAYS},
    "glass": {
        Finish("plain", (Colours((150, 210), (0, 0.08), (0.8, 0.95)),), _SATIN, clear=(0.8, 0.95)): _ALWAYS
    },
    "frosted": {Finish("paint", (WHITE, ZINC, ZINC), _SATIN, glow=(0.3, 1.2)): _ALWAYS},
    "foil": {Finish("creased", (WHITE, WHITE, SKY), _SATIN, glow=(0.3, 1), clear=(0, 0.4)): _ALWAYS},
}

# Roles of what stands about, and of the world outside. Every keyed surface chooses for itself.
LOOSE: Mapping[str, tuple[Finish, ...]] = {
    "steel": (GREY_COAT, GREY_COAT, BRUSHED),
    "galvanised": (GALVANISED,),
    "aluminium": (Finish("brushed", (ZINC, WHITE), _SHINY),),
    "rust": (RUST,),
    "timber": (TIMBER,),
    "plywood": (PLYWOOD, PLYWOOD, PLYWOOD, _coat(WALNUT, YELLOW)),
    "osb": (OSB,),
    "plasterboard": (
        Finish("paint", (WHITE, CEMENT, CEMENT, PINK, Colours((110, 210), (0.15, 0.25), (0.7, 0.8)))),
    ),
    "insulation": (Finish("wool", (WOOL, WOOL, WOOL, PINK, SANDY)), Finish("creased", (ZINC,), _SHINY)),
    "brick": (BRICK,),
    "block": (BLOCK,),
    "rubble": (Finish("dirt", _CEMENTS),),
    "sand": (Finish("raw_concrete", (SANDY, EARTH, PINE)),),
    "cardboard": (Finish("packaging", (Colours((28, 36), (0.35, 0.5), (0.62, 0.8)),)),),
    "sack": (Finish("packaging", (WHITE, WHITE, CREAM, SANDY, YELLOW, SKY)),),
    "plastic": (_coat(*_SITE_COLOURS),),
    "paint": (COLOUR_COAT, COLOUR_COAT, WHITE_COAT, GREY_COAT),
    "white": (WHITE_COAT,),
    "black": (_coat(BLACK),),
    "grey": (_coat(GREY),),
    "red": (_coat(RED),),
    "yellow": (_coat(YELLOW),),
    "blue": (_coat(BLUE),),
    "green": (_coat(GREEN),),
    "orange": (_coat(ORANGE),),
    "copper": (Finish("brushed", (COPPER,), _SHINY),),
    "cable": (Finish("plain", (BLACK, BLACK, BLACK, GREY, WHITE, ORANGE, BLUE, RED, YELLOW)),),
    "tarp": (Finish("creased", (BLUE, BLUE, GREEN, WHITE, ORANGE, GREY), _SATIN),),
    "hazard": (HAZARD,),
    "hi_vis": (Finish("creased", (LIME, ORANGE), glow=(0.03, 0.08)),),
    "cloth": (Finish("creased", (DARK, DARK, DEEP, GREY, BLUE)),),
    "skin": (Finish("plain", (SKIN,)),),
    "helmet": (Finish("scuffed", (WHITE, WHITE, WHITE, YELLOW, YELLOW, BLUE, RED, ORANGE), (0.05, 0.12)),),
    "poster": (Finish("poster", (AS_DRAWN,)),),
    "sign": (Finish("sign", (AS_DRAWN,)),),
    "graffiti": (MURAL,),
    "mural": (MURAL,),
    "ceiling_tile": (WHITEWASH,),
    "corrugated": (SHEETING,),
    "lamp": (Finish("plain", (WHITE,), glow=(11, 15)),),
    "bright_panel": (Finish("plain", (WHITE,), glow=(1.2, 1.9)),),
    "foliage": (Finish("foliage", (LEAF,)),),
    "bark": (Finish("timber", (Colours((20, 40), (0.15, 0.4), (0.3, 0.5)),)),),
    "ground": (Finish("grass", (AS_DRAWN,)), Finish("yard", (EARTH, SANDY, GREY, TRODDEN))),
    "facade": (Finish("facade", (WHITE, CREAM, CEMENT, SANDY, COPPER, PASTEL)),),
}

_WALL_WEAR: Mapping[str, Weights] = {
    "none": (2, 2, 3, 9, 1),
    "site_marks": (4, 6, 6, 3, 0.5),
    "streaks": (4, 2, 0.4, 0.3, 3),
    "damp": (1, 0.6, 0.4, 0.4, 1),
    "peeling": (0, 0.2, 0.1, 0.3, 3.5),
    "spalling": (0, 0.3, 0.1, 0.1, 1.7),
    "soot": (0, 0, 0, 0, 1.2),
}
_FLOOR_WEAR: Mapping[str, Weights] = {
    "none": (0.5, 0.5, 0.5, 5, 1),
    "dust": (4, 6, 8, 4, 2),
    "debris": (2, 1.5, 1, 0.3, 6),
    "damp": (3, 1.5, 0.5, 0.6, 1.5),
    "traffic": (1.5, 1.5, 0.6, 1.5, 1.5),
}
_JOINERY_WEAR: Mapping[str, Weights] = {
    "none": (5, 5, 6, 9, 3),
    "streaks": (1, 1, 0.5, 0.2, 2),
    "site_marks": (1, 1, 1, 0.3, 0.3),
    "peeling": (0, 0, 0, 0, 2),
}

# Overlays for the roles that get them.
WEAR: Mapping[str, Mapping[str, Weights]] = {
    **dict.fromkeys(("wall", "outer_wall", "dado", "concrete", "mortar", "shaft"), _WALL_WEAR),
    **dict.fromkeys(("door_leaf", "door_trim", "column_paint"), _JOINERY_WEAR),
    "floor": _FLOOR_WEAR,
    "tread": _FLOOR_WEAR,
    "ceiling": {
        "none": (2, 2, 3, 8, 1),
        "damp": (4, 3, 2, 1, 3),
        "peeling": (0, 0, 0, 0.2, 3),
        "soot": (0.4, 0.2, 0, 0, 2),
    },
}

# A role that is often finished like another one: which, and how often.
MATCHES = {"outer_wall": ("wall", 0.6), "door_trim": ("door_leaf", 0.5), "tread": ("floor", 0.25)}
