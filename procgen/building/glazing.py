"""Where the windows go: rows along the outer walls, and a few between rooms."""

from dataclasses import dataclass

import numpy as np

from ..chance import weighted
from ..parts import windows
from ..rooms import Rect
from .openings import TRIM, arch, centred, cut, highest_head, is_clear
from .site import Boundary, NoRoom, Opening, Site

# How the stage of the build scales the odds that a window has its frame.
_FITTED = {"shell": 0.45, "services": 1.0, "drywall": 1.6, "finishing": 3.0, "stripped": 1.2}


@dataclass(frozen=True)
class _Row:
    width: float
    sill: float
    head: float
    pier: float
    arch_pitch: float  # rise over span; 0 for a square head
    style: windows.WindowStyle


def add_windows(site: Site) -> None:
    for number, boundary in enumerate(site.boundaries):
        rng, room = site.dice(f"windows {number}"), boundary.room
        if room.kind == "shaft":
            continue
        if boundary.behind is None:
            keen = room is site.focus and site.scenario == "facade"
            if rng.random() < (0.9 if keen else 0.75):
                # Most walls repeat the design of the whole building.
                design = site.dice("facade") if rng.random() < 0.7 else rng
                _add_row(site, boundary, _sample_row(site, boundary, design), rng)
        elif boundary.behind.kind != "shaft" and (room is site.focus or site.focus is not boundary.behind):
            keen = room is site.focus and site.scenario == "partitions"
            if rng.random() < (
                0.85 if keen else site.settings.windows.inner_share * (1 if room is site.focus else 0.5)
            ):
                _add_row(site, boundary, _sample_row(site, boundary, rng), rng, most=int(rng.integers(1, 4)))
    needed = {"facade": "outer_window", "partitions": "inner_window"}.get(site.scenario)
    if needed and not any(mark.class_name == needed and mark.room is site.focus for mark in site.landmarks):
        raise NoRoom("no wall has space for a window. Lower windows.width or windows.sill_height")


def _sample_row(site: Site, boundary: Boundary, rng: np.random.Generator) -> _Row:
    settings, highest = site.settings.windows, highest_head(boundary)
    width, height, sill = (
        settings.width.sample(rng),
        settings.height.sample(rng),
        settings.sill_height.sample(rng),
    )
    odd = settings.odd_share
    kind = weighted(rng, {"ordinary": 1 - odd, "full": 0.4 * odd, "clerestory": 0.3 * odd, "slit": 0.3 * odd})
    stretch, spare = rng.uniform(0.3, 1), max(0, highest - 3.2)
    head = min(sill + height + spare * stretch * 0.7, highest)
    if kind == "full":
        sill, head = 0.1 + 0.25 * stretch, highest - 0.3 * stretch
    elif kind == "clerestory":
        sill, head = highest - 0.4 - 0.6 * stretch, highest
    elif kind == "slit":
        width = min(width, 0.3 + 0.25 * stretch)
    style = windows.sample_style(rng, settings, _FITTED[site.stage])
    pier, arched = settings.pier_width.sample(rng), rng.random() < settings.arched_share
    arch_pitch = site.dice("arches").uniform(0.15, 0.5) if arched else 0  # One shape for the whole building
    return _Row(width, sill, head, pier, arch_pitch, style)


def _add_row(site: Site, boundary: Boundary, row: _Row, rng: np.random.Generator, most: int = 99) -> None:
    """Spaces windows evenly in each stretch of wall between columns and doorways."""
    if row.head - row.sill < 0.3:
        return
    class_name = "inner_window" if boundary.behind else "outer_window"
    holes = []
    for start, end in _stretches(boundary, row):
        width = min(row.width, end - start - 2 * TRIM - 0.02)
        if width < min(row.width, max(0.6, site.settings.windows.width.low)):
            continue
        count = max(1, int((end - start) / (width + row.pier)))
        middles = start + (np.arange(count) + 0.5) * (end - start) / count
        holes += [Rect(x - width / 2, row.sill, x + width / 2, row.head) for x in middles.tolist()]
    for hole in holes[int(rng.random() * max(0, len(holes) - most)) :][:most]:
        if is_clear(boundary, hole):
            foil = rng.random() < site.settings.windows.foil_share
            opening = Opening("window", boundary, hole)
            cut(
                site,
                opening,
                class_name,
                windows.window(rng, centred(hole), boundary.thickness, row.style, foil),
            )
            if row.arch_pitch and row.style.surround != "architrave":
                arch(site, opening, row.arch_pitch)


def _stretches(boundary: Boundary, row: _Row) -> list[tuple[float, float]]:
    behind = boundary.back.taken if boundary.back else []
    band = Rect(boundary.start, row.sill - TRIM, boundary.end, row.head + TRIM)
    taken = sorted(filter(band.meets, [*boundary.face.taken, *map(boundary.from_behind, behind)]))
    found, reached = [], boundary.start
    for patch in taken:
        found.append((reached, patch.x0))
        reached = max(reached, patch.x1)
    return [*found, (reached, boundary.end)]
