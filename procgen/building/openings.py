"""Cutting an opening through a boundary, where both sides of the wall have room for it."""

from ..parts.joinery import spandrels
from ..plan import Box, Element, Piece
from ..rooms import Rect, Room
from .site import Boundary, Landmark, Opening, Site
from .walls import wall_surface

TRIM = 0.12  # metres of wall kept blank round an opening
LINTEL = 0.2  # least wall above an opening


def is_clear(boundary: Boundary, hole: Rect, trim: float = TRIM) -> bool:
    patch = hole.grown(trim)
    if patch.x0 < boundary.start or patch.x1 > boundary.end or not boundary.face.is_blank(patch):
        return False
    return boundary.back is None or boundary.back.is_blank(boundary.from_behind(patch))


def highest_head(boundary: Boundary) -> float:
    return min(boundary.room.height, (boundary.behind or boundary.room).height) - LINTEL


def aprons(boundary: Boundary, hole: Rect, depth: float) -> list[tuple[Room, Rect]]:
    """The floor in front of a doorway in each of its rooms."""
    frame, thickness = boundary.face.frame, boundary.thickness
    found = [(boundary.room, Rect.under(frame, hole.x0, 0, hole.x1, depth))]
    if boundary.behind:
        found.append((boundary.behind, Rect.under(frame, hole.x0, -thickness - depth, hole.x1, -thickness)))
    return found


def centred(hole: Rect) -> Rect:
    """A hole in the frame of its own opening."""
    return Rect(-hole.size[0] / 2, hole.y0, hole.size[0] / 2, hole.y1)


def cut(site: Site, opening: Opening, class_name: str, pieces: list[Piece], trim: float = TRIM) -> None:
    """Subtract the opening from both sides of its wall, and stand the labelled part in it."""
    boundary, hole, frame = opening.boundary, opening.hole, opening.frame
    boundary.face.holes.append(hole)
    boundary.face.taken.append(hole.grown(trim))
    half = hole.size[0] / 2
    aperture = Box((-half, -boundary.thickness, hole.y0), (half, 0, hole.y1))
    element = Element(class_name, "part", tuple(pieces), frame, class_name, aperture)
    site.openings.append(opening)
    site.add(element, boundary.room, frame[:2, 3], frame[:2, 1])
    if boundary.behind and boundary.back:
        boundary.back.holes.append(boundary.from_behind(hole))
        boundary.back.taken.append(boundary.from_behind(hole.grown(trim)))
        point = frame[:2, 3] - boundary.thickness * frame[:2, 1]
        site.landmarks.append(Landmark(class_name, boundary.behind, point, -frame[:2, 1]))


def arch(site: Site, opening: Opening, pitch: float) -> None:
    """Rounds the opening's head. `pitch` is the arch's rise over its span."""
    boundary, hole = opening.boundary, centred(opening.hole)
    rise = min(hole.size[0] * pitch, hole.size[1] / 3)
    piece = Piece(spandrels(hole, rise, boundary.thickness), wall_surface(boundary.room, boundary.face.outer))
    site.elements.append(Element("arch", "wall", (piece,), opening.frame))
