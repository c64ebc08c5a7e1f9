"""Settings for surfaces and for the camera's processing."""

from dataclasses import dataclass

from .declare import Span, paths, share, span, switch


@dataclass(frozen=True)
class Surfaces:
    """Materials and their wear."""

    wear: Span = span(0.1, 1, (0, 1), "", "Amount of stains, dust, patches and spray marks")
    grime: Span = span(0.35, 0.85, (0, 2), "", "Dirt and shade in corners, and where things meet")
    contrast: Span = span(0.1, 1, (0, 1), "", "How strongly joints, grain and mottling show; adds edges")
    colourfulness: Span = span(0.7, 1.5, (0, 2.5), "", "Saturation of paint, concrete and stored materials")
    brightness: Span = span(0.85, 1.1, (0.3, 1.4), "", "How light the materials are")
    neutral_share: float = share(0.2, "Share of scenes whose walls, doors and trim are all white or grey")
    odd_wall_share: float = share(0.25, "Share of walls that are finished unlike the rest")
    graffiti_share: float = share(0.2, "Share of wall finishes with graffiti, on stripped sites")
    textures: tuple[str, ...] = paths("Your own texture images, or folders of them")
    texture_share: float = share(0.5, "Share of walls, floors and ceilings that get your own textures")
    texture_width: Span = span(1.5, 3, (0.05, 50), "m", "Width that one of your own textures covers")


@dataclass(frozen=True)
class Effects:
    """What a 360° camera does to the picture. Labels are not affected."""

    enabled: bool = switch(True, "Apply the camera's faults; off leaves only exposure and the tone curve")
    exposure: Span = span(-0.6, 0.4, (-3, 3), "EV", "Offset from the automatic exposure")
    contrast: Span = span(0.3, 1, (0, 1), "", "Steepness of the tone curve")
    shadow_lift: Span = span(0, 0.45, (0, 0.8), "", "How far dim parts of the picture are brightened")
    white_balance: Span = span(0, 0.5, (0, 1), "", "Share of the scene's colour cast that is removed")
    warmth: Span = span(-0.15, 0.2, (-1, 1), "", "The camera's own cast, from blue (below 0) to amber")
    glare: Span = span(0.03, 0.2, (0, 0.5), "", "Veil of light around windows and lamps")
    noise: Span = span(0, 2.5, (0, 20), "levels", "Sensor noise in the mid-tones, out of 255")
    sharpening: Span = span(0, 0.6, (0, 2), "", "Strength of the camera's sharpening")
    motion_blur: Span = span(0.15, 0.5, (0, 1.5), "°", "Length of the smear in a blurred picture")
    blurred_share: float = share(0.25, "Share of pictures with motion blur")
    jpeg_quality: Span = span(65, 95, (10, 100), "", "JPEG quality; less gives more compression artefacts")
