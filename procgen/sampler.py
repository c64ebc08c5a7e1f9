"""From settings, a seed and an index to the plan of one scene."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from ..core.errors import UserError
from .building.doorways import add_doorways, add_lifts
from .building.frame import Grid, add_staircase
from .building.glazing import add_windows
from .building.layout import lay_out
from .building.loose import add_dismounted_doors
from .building.own_parts import add_own_parts
from .building.site import NoRoom, Site
from .building.walls import enclose
from .chance import Dice, weighted
from .clutter.furnish import furnish
from .clutter.outside import surroundings
from .clutter.rig import operator, tripod
from .job import Job
from .lighting import light
from .plan import Element, Plan
from .settings.structure import STAGES
from .surfaces.palette import choose_materials
from .viewpoints import Viewpoint, choose_viewpoints, stills
from .walk import walk

ATTEMPTS = 200
GLIMPSED = 0.35  # detail of the rooms that hold no still camera
CROWDED = 1.3  # detail of a room that is there for its look-alikes
_DECK = 8
# The last two stages take in the most kinds of room.
_STAGE_MIX = dict(zip(STAGES, (2, 2, 2, 3, 3), strict=True))


def scene_name(job: Job, index: int) -> str:
    return f"s{job.seed}_{index:06d}"


def scenario_of(job: Job, index: int) -> str:
    """Scenarios are dealt in hands that each follow the weights, so a short run has the whole mix."""
    return job.scenario or _hand(tuple(_weights(job).items()), job.seed, index // _DECK)[index % _DECK]


def check_job(job: Job) -> None:
    """Raises the error that planning would raise later, for each scenario that the job can draw."""
    for scenario in [job.scenario] if job.scenario else _weights(job):
        plan_scene(replace(job, scenario=scenario, view="faces"), 0)


def plan_scene(job: Job, index: int) -> Plan:
    settings, dice, scenario = job.settings, Dice(job.seed, index), scenario_of(job, index)
    stage = weighted(dice("stage"), _STAGE_MIX) if settings.layout.stage == "any" else settings.layout.stage
    site, viewpoints = plan_site(job, dice, scenario, stage)
    lit = {viewpoint.room for viewpoint in viewpoints}
    elements = [*site.elements, *enclose(site)]
    for room in (room for room in site.rooms if room.kind != "shaft"):
        detail = CROWDED if scenario == "empty_structure" else 1.0 if room in lit else GLIMPSED
        elements += furnish(room, settings, stage, dice, detail)
    elements += surroundings(site.shell, dice) if scenario != "empty_structure" else []
    height = settings.cameras.height.sample(dice("camera height"))
    elements += _rig(job, dice("rig"), height)
    if job.view == "walk":
        shots = walk(site, viewpoints[0], height)
    else:
        shots = stills(site, viewpoints, height, faces=job.view == "faces")
    surfaces = dict.fromkeys(piece.surface for element in elements for piece in element.pieces)
    materials = choose_materials(surfaces, settings, stage, dice)
    daylight, lamps, fill = light(site, lit)
    name = scene_name(job, index)
    return Plan(name, scenario, stage, tuple(elements), materials, tuple(lamps), daylight, fill, tuple(shots))


def plan_site(job: Job, dice: Dice, scenario: str, stage: str) -> tuple[Site, list[Viewpoint]]:
    """The building with its labelled parts, and the cameras' places. Sizes are drawn again until they fit."""
    with_stairs = scenario == "stairwell" or (
        scenario in ("column_grid", "facade", "partitions", "elevator_lobby")
        and dice("has stairs").random() < job.settings.circulation.stair_share
    )
    causes = []
    for attempt in range(ATTEMPTS):
        try:
            site = lay_out(job.settings, replace(dice, attempt=attempt), scenario, stage, with_stairs)
            if scenario != "empty_structure":
                _fit_out(site, with_stairs)
            return site, choose_viewpoints(site)
        except NoRoom as cause:
            causes.append(str(cause))
    raise UserError(f"The settings do not fit together in {scenario}: {max(causes, key=causes.count)}.")


def _fit_out(site: Site, with_stairs: bool) -> None:
    add_lifts(site)
    if with_stairs:
        add_staircase(site)
    grid = Grid(site)
    grid.add_wall_columns()
    add_doorways(site)
    add_windows(site)
    grid.add_free_columns()
    add_dismounted_doors(site)
    add_own_parts(site)


def _rig(job: Job, rng: np.random.Generator, height: float) -> list[Element]:
    carried, standing = rng.random() < job.settings.cameras.operator_share, rng.random()
    if carried:
        return [operator(rng, height)]
    return (
        [tripod(rng, height)] if standing < job.settings.cameras.tripod_share and job.view != "walk" else []
    )


def _weights(job: Job) -> dict[str, float]:
    weights = {name: weight for name, weight in vars(job.settings.scenarios).items() if weight > 0}
    if not weights:
        raise UserError("Every weight under [scenarios] is 0. Raise at least one.")
    return weights


@lru_cache(maxsize=4)
def _hand(weights: tuple[tuple[str, float], ...], seed: int, number: int) -> list[str]:
    rng = Dice(seed, number)("scenarios")
    totals = np.cumsum([weight for _, weight in weights])
    marks = (rng.permutation(_DECK) + rng.random()) / _DECK * totals[-1]
    return [weights[k][0] for k in np.searchsorted(totals, marks, side="right")]
