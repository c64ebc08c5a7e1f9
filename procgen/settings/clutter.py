"""Settings for everything on a site that gets no label, and for the user's own objects."""

from dataclasses import dataclass

from .declare import Span, paths, share, span


@dataclass(frozen=True)
class Clutter:
    """Materials, tools, services and look-alikes."""

    density: Span = span(0.3, 1.5, (0, 4), "", "Amount of things standing on the floor")
    look_alikes: Span = span(
        0.4, 1.6, (0, 4), "", "Amount of things that resemble labelled parts: props, boards, posters, ladders"
    )
    wall_dressing: Span = span(0.3, 1.6, (0, 4), "", "Amount of sockets, pipes, signs and graffiti on walls")
    overhead: Span = span(0.4, 1.6, (0, 4), "", "Amount of ducts, pipes, trays, cables and lights overhead")
    litter: Span = span(0.2, 1.8, (0, 4), "", "Amount of debris, offcuts and leads lying on the floor")
    figures: Span = span(0, 1.5, (0, 4), "", "Amount of workers; 1 is about one in a room of 100 m²")
    beam_share: float = share(0.6, "Share of floors with beams, ribs, joists or trusses under the slab")
    suspended_share: float = share(0.45, "Share of floors being fitted out that have a suspended ceiling")
    bare_share: float = share(
        0.65, "Share of finished and stripped floors that stand cleared and idle; 0.4 of it at other stages"
    )
    props: tuple[str, ...] = paths("Your own .blend or glTF objects, or folders of them")
    prop_share: float = share(
        0.3, "Share of the things on the floor that are your own objects, if you name any"
    )
