"""What the HTML reports share: one base page, one style sheet and two charts. Pages need no network."""

import base64
import io
import math
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from PIL import Image

from .classes import class_colour
from .files import atomic
from .version import VERSION

_SHARED_TEMPLATES = Path(__file__).parent / "templates"


def write_page(path: Path, template: Path, **values: Any) -> None:
    """Render a Jinja template into `path`, atomically and piece by piece. Every value is escaped.

    The template extends `base.html` and may import `charts.html` or include the files beside it.
    """
    environment = Environment(
        loader=FileSystemLoader([template.parent, _SHARED_TEMPLATES]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"class_colour": css_class_colour, "finite": _finite}
    environment.globals |= {"version": VERSION, "ticks": ticks, "zip": zip}
    with atomic(path) as scratch, scratch.open("w", encoding="utf-8", errors="replace") as out:
        out.writelines(environment.get_template(template.name).generate(values))


def data_uri(image: np.ndarray, longest_side: int | None = None, quality: int = 80) -> str:
    """A uint8 RGB array (height, width, 3) as a JPEG for an `img` tag, shrunk to `longest_side`."""
    picture = Image.fromarray(image)
    if longest_side:
        picture.thumbnail((longest_side, longest_side))
    encoded = io.BytesIO()
    picture.save(encoded, "JPEG", quality=quality)
    return "data:image/jpeg;base64," + base64.b64encode(encoded.getvalue()).decode("ascii")


def css_class_colour(name: str) -> str:
    return "#" + bytes(class_colour(name)).hex()


def ticks(low: float, high: float, about: int = 5) -> list[float]:
    """Evenly spaced round numbers, the first at or under `low` and the last at or over `high`."""
    if high - low <= 1e-9 * abs(high):
        high = low + (abs(low) or 1)
    rough = (high - low) / about
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough * 0.999)
    return [k * step for k in range(math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9) + 1)]


def _finite(points: Any) -> list[tuple[float, float]]:
    """The (x, y) pairs that can be drawn: a diverged loss or a missing score is a gap."""
    return [(float(x), float(y)) for x, y in points if y is not None and math.isfinite(y)]
