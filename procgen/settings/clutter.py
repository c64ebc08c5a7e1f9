"""Settings for everything on a site that gets no label, and for the user's own objects."""

from dataclasses import dataclass

from .declare import Span, paths, span


@dataclass(frozen=True)
class Clutter:
    """Materials, tools, services and look-alikes."""

    density: Span = span(0.3, 1.5, (0, 4), "", "Amount of things standing on the floor")
    props: tuple[str, ...] = paths("Your own .blend or glTF objects, or folders of them")
