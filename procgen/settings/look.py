"""Settings for surfaces and for the camera's processing."""

from dataclasses import dataclass

from .declare import Span, paths, span, switch


@dataclass(frozen=True)
class Surfaces:
    """Materials and their wear."""

    wear: Span = span(0.2, 1, (0, 1), "", "Amount of stains, dust, patches and spray marks")
    textures: tuple[str, ...] = paths("Your own texture images, or folders of them")


@dataclass(frozen=True)
class Effects:
    """What a 360° camera does to the picture. Labels are not affected."""

    enabled: bool = switch(True, "Apply the camera's faults; off leaves only exposure and the tone curve")
