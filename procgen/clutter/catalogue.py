"""Every asset, how it is placed, and how common it is at each stage of a build."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from . import access, dressing, figures, fixtures, plant, stock
from .kit import Kit, Rng


class Asset(NamedTuple):
    name: str
    build: Callable[[Kit, Rng, float], None]  # is given the room's height
    place: Literal["stand", "lean", "either", "hang"]
    weights: tuple[int, int, int, int, int]  # in the order of STAGES
    needs: float = 0  # the width of the narrowest room in which it is tried


ON_FLOORS = (
    Asset("pallet of masonry", stock.masonry_pallet, "either", (8, 3, 1, 0, 2), 1.7),
    Asset("pallet of sacks", stock.sacks, "either", (5, 3, 6, 3, 1), 1.7),
    Asset("covered stack", stock.covered_stack, "either", (3, 3, 3, 3, 1), 1.9),
    Asset("lengths on bearers", stock.long_stock, "either", (5, 7, 5, 1, 3), 1.6),
    Asset("leaning lengths", stock.leaning_lengths, "lean", (4, 5, 6, 2, 5)),
    Asset("cartons", stock.cartons, "either", (1, 6, 6, 9, 2)),
    Asset("insulation rolls", stock.insulation_rolls, "either", (1, 3, 6, 1, 0), 1.6),
    Asset("buckets", stock.buckets, "either", (5, 4, 8, 9, 4)),
    Asset("rubble heap", stock.rubble_heap, "either", (3, 2, 2, 0, 14), 1.6),
    Asset("weeds", stock.weeds, "either", (0, 0, 0, 0, 3), 3),
    Asset("sand heap", stock.sand_heap, "stand", (3, 1, 0, 0, 1), 3.5),
    Asset("rubbish bags", stock.rubbish_bags, "either", (1, 3, 4, 4, 5)),
    Asset("barrier", access.crowd_barrier, "either", (3, 3, 2, 1, 2)),
    Asset("guard rail", access.guard_rail, "stand", (5, 3, 1, 0, 2), 3),
    Asset("cones", access.cones, "either", (2, 2, 1, 2, 1)),
    Asset("wheelbarrow", plant.wheelbarrow, "either", (4, 2, 1, 0, 3), 1.5),
    Asset("mixer", plant.mixer, "either", (3, 1, 1, 0, 1), 1.6),
    Asset("trestles", plant.trestles, "either", (3, 3, 5, 4, 1), 1.7),
    Asset("table", plant.table, "either", (1, 3, 3, 5, 4), 2.2),
    Asset("cable reel", plant.cable_reel, "either", (1, 7, 3, 1, 1)),
    Asset("work lamp", plant.work_lamp, "either", (3, 4, 4, 3, 1), 1.6),
    Asset("generator", plant.generator, "either", (2, 2, 1, 1, 1)),
    Asset("site box", plant.site_box, "either", (2, 4, 4, 3, 1)),
    Asset("wheelie bin", plant.wheelie_bin, "either", (1, 2, 3, 3, 1), 1.6),
    Asset("scissor lift", plant.scissor_lift, "stand", (1, 4, 3, 1, 0), 4),
    Asset("machine", plant.machine, "either", (0, 2, 0, 1, 5), 4),
    Asset("van", plant.van, "stand", (1, 1, 0, 3, 2), 9),
    Asset("counter", fixtures.counter, "lean", (0, 0, 0, 3, 2), 2.4),
    Asset("gas bottles", fixtures.gas_bottles, "lean", (2, 3, 1, 2, 1)),
)

LOOK_ALIKES = (
    Asset("props", access.props, "stand", (14, 4, 1, 0, 4), 2.2),
    Asset("shores", access.timber_shores, "stand", (2, 0, 0, 0, 5), 2.2),
    Asset("risers", fixtures.risers, "lean", (3, 8, 4, 3, 6)),
    Asset("rising duct", fixtures.rising_duct, "lean", (0, 5, 3, 1, 3), 1.5),
    Asset("drums", stock.drums, "either", (2, 2, 1, 1, 3), 1.6),
    Asset("stud run", access.stud_run, "stand", (0, 3, 12, 0, 2), 3),
    Asset("scaffold tower", access.scaffold_tower, "either", (6, 8, 8, 4, 2), 1.8),
    Asset("fence panel", access.fence_panel, "stand", (2, 2, 1, 1, 1), 4),
    Asset("leaning boards", stock.leaning_boards, "lean", (7, 6, 12, 6, 7)),
    Asset("stack of boards", stock.board_stack, "either", (3, 2, 7, 2, 1), 2.2),
    Asset("cabinet", fixtures.cabinet, "lean", (1, 5, 3, 7, 6), 1.4),
    Asset("dresser", fixtures.dresser, "lean", (0, 0, 0, 3, 3), 2.2),
    Asset("panelling", dressing.panelling, "hang", (0, 0, 0, 3, 2)),
    Asset("lockers", fixtures.lockers, "lean", (0, 1, 1, 3, 3)),
    Asset("wall patch", dressing.wall_patch, "hang", (2, 3, 5, 2, 3)),
    Asset("reinforcing mesh", stock.leaning_mesh, "lean", (4, 1, 0, 0, 1)),
    Asset("poster", dressing.poster, "hang", (2, 3, 3, 8, 5)),
    Asset("notice board", dressing.notice_board, "hang", (2, 3, 3, 4, 2)),
    Asset("bright panel", dressing.bright_panel, "hang", (1, 2, 2, 4, 2)),
    Asset("grille", dressing.grille, "hang", (0, 3, 2, 4, 3)),
    Asset("foil sheet", dressing.foil_sheet, "hang", (2, 2, 3, 4, 2)),
    Asset("ladder", access.ladder, "lean", (5, 4, 3, 2, 3), 1.5),
    Asset("stepladder", access.stepladder, "either", (2, 6, 6, 7, 2), 1.8),
    Asset("shelves", fixtures.shelves, "lean", (1, 3, 2, 4, 4), 1.4),
    Asset("stack of pallets", stock.pallet_stack, "either", (4, 3, 2, 1, 2), 1.7),
)

ON_WALLS = (
    Asset("sockets", dressing.sockets, "hang", (3, 10, 12, 14, 5)),
    Asset("switchboard", dressing.switchboard, "hang", (2, 5, 3, 2, 3)),
    Asset("radiator", dressing.radiator, "hang", (0, 1, 1, 4, 3)),
    Asset("wall pipes", dressing.wall_pipes, "hang", (1, 7, 2, 1, 5)),
    Asset("slung cable", dressing.slung_cable, "hang", (4, 5, 4, 1, 3)),
    Asset("signs", dressing.signs, "hang", (5, 5, 5, 5, 2)),
    Asset("fire point", dressing.fire_point, "hang", (1, 2, 2, 3, 1)),
    Asset("cross bracing", dressing.cross_bracing, "hang", (2, 1, 0, 0, 2), 7),
    Asset("mural", dressing.mural, "hang", (1, 0, 0, 1, 7)),
    Asset("graffiti", dressing.graffiti, "hang", (3, 1, 1, 0, 9)),
    Asset("fallen plaster", dressing.fallen_plaster, "hang", (1, 1, 0, 0, 9)),
)

PEOPLE = (Asset("worker", figures.worker, "stand", (1, 1, 1, 1, 1)),)
