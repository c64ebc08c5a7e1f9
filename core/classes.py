"""The building parts that panosite labels."""

import colorsys
import re
import unicodedata
import zlib

Colour = tuple[int, int, int]

_COLOURS: dict[str, Colour] = {
    "column": (230, 40, 60),
    "wall_column": (255, 140, 30),
    "door": (40, 190, 80),
    "dismounted_door": (190, 230, 40),
    "door_frame": (30, 210, 220),
    "inner_window": (160, 100, 255),
    "outer_window": (40, 110, 255),
    "elevator": (250, 70, 220),
    "staircase": (255, 220, 30),
}

CLASSES = tuple(_COLOURS)
CONFUSABLE_PAIRS = (("column", "wall_column"), ("inner_window", "outer_window"), ("door", "dismounted_door"))


def class_name(value: object) -> str:
    """A name on one line. Raises ValueError if there is none, or it holds a terminal's control codes."""
    name = " ".join(str(value).split()) if isinstance(value, str | int) else ""
    if not name or any(unicodedata.category(letter) in ("Cc", "Cs") for letter in name):
        raise ValueError(f"{value!r} is not usable as the name of a class")
    return name


def class_key(name: str) -> str:
    """The form in which names are compared: 'Wall Column' and 'wall-column' are `wall_column`."""
    return re.sub(r"[\s_-]+", "_", unicodedata.normalize("NFKC", name).strip().casefold())


def class_colour(name: str) -> Colour:
    """The sRGB colour of a class in every overlay, legend and report."""
    return _COLOURS.get(name) or instance_colour(zlib.crc32(name.encode()))


def instance_colour(number: int) -> Colour:
    """A bright sRGB colour; consecutive numbers lie far apart in hue."""
    red, green, blue = colorsys.hsv_to_rgb(number * 0.618034 % 1, 0.8, 1.0)
    return round(red * 255), round(green * 255), round(blue * 255)
