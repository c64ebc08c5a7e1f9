"""Settings for how a site is lit, photographed and labelled."""

from dataclasses import dataclass

from .declare import Span, choice, number, paths, share, span, switch, whole


@dataclass(frozen=True)
class Lighting:
    """Daylight and lamps."""

    daylight: Span = span(0.4, 2.5, (0, 10), "", "Strength of the sky; more blows the windows out")
    sun_share: float = share(0.65, "Share of scenes with direct sun")
    sun_elevation: Span = span(12, 55, (2, 88), "°", "Height of the sun above the horizon")
    lamps: Span = span(0.1, 0.9, (0, 10), "", "Strength of ceiling lights and work lamps")
    lamp_temperature: Span = span(3000, 6500, (2000, 9000), "K", "Colour of the lamps")
    fill: Span = span(0.015, 0.045, (0.01, 1), "", "Even light on every surface; less gives dimmer corners")
    hdris: tuple[str, ...] = paths("Your own sky panoramas (.hdr or .exr), or folders of them")


@dataclass(frozen=True)
class Cameras:
    """Where pictures are taken from."""

    count: int = whole(3, (1, 64), "", "Cameras in a scene, for faces and panoramas")
    height: Span = span(1.2, 2.0, (0.5, 2.1), "m", "Height above the floor")
    tilt: Span = span(0, 3, (0, 20), "°", "How far the camera leans")
    steep_share: float = share(0.15, "Share of faces, after the first two, that look straight up or down")
    operator_share: float = share(0.5, "Share of scenes with the operator's helmet below the camera")
    tripod_share: float = share(0.2, "Share of the other scenes with a tripod below the camera")


@dataclass(frozen=True)
class Walk:
    """A walk through the site."""

    frames: int = whole(40, (2, 10_000), "", "Frames in a walk")
    fps: float = number(1, (0.1, 60), "1/s", "Frames a second")
    speed: Span = span(0.9, 1.3, (0.1, 2.5), "m/s", "Walking speed")
    sway: Span = span(2, 6, (0, 20), "°", "How far the head turns and nods while walking")


@dataclass(frozen=True)
class Labels:
    """What the ground truth holds."""

    doorways: str = choice("opening", ("opening", "frame"), "Whether a doorway's mask includes its opening")
    min_area: float = number(4, (0, 100), "deg²", "Objects that show less than this are left out as slivers")
    depth: bool = switch(False, "Also write each pixel's distance from the camera")
    normals: bool = switch(False, "Also write each pixel's surface normal")
    planes: bool = switch(False, "Also write the planes of walls, floor and ceiling")
