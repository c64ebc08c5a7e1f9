"""More of the rare classes, by drawing the scenarios that guarantee them more often."""

from collections.abc import Mapping
from dataclasses import replace

from ..core.classes import class_key
from ..core.errors import UserError, suggest
from ..procgen.job import Job

SCENARIO_WITH = {
    "column": "column_grid",
    "wall_column": "column_grid",
    "door": "door_corridor",
    "dismounted_door": "door_corridor",
    "door_frame": "door_corridor",
    "inner_window": "partitions",
    "outer_window": "facade",
    "elevator": "elevator_lobby",
    "staircase": "stairwell",
}
_MAX_WEIGHT = 100


def with_more(job: Job, factors: Mapping[str, float]) -> Job:
    """Multiply the weight of each class's scenario by its factor. The share of empty scenes is kept."""
    if not factors:
        return job
    if job.scenario is not None:
        raise UserError(f"Every scene is a {job.scenario}, so --more changes nothing. Leave out one of them.")
    weights = dict(vars(job.settings.scenarios))
    empty = weights.pop("empty_structure")
    boosts: dict[str, float] = {}
    for name, factor in factors.items():
        scenario = SCENARIO_WITH.get(class_key(name))
        if scenario is None:
            raise UserError(f"There is no class '{name}'. {suggest(name, SCENARIO_WITH)}")
        if not 1 <= factor <= 100:
            raise UserError(f"The factor for {name} is {factor:g}. Choose 1 to 100.")
        if not weights[scenario]:
            raise UserError(f"scenarios.{scenario} is 0, so there can be no more of {name}. Raise it.")
        boosts[scenario] = max(factor, boosts.get(scenario, 1))
    raised = {scenario: weight * boosts.get(scenario, 1) for scenario, weight in weights.items()}
    raised["empty_structure"] = empty * sum(raised.values()) / sum(weights.values())
    scale = min(1, _MAX_WEIGHT / max(raised.values()))
    scenarios = replace(job.settings.scenarios, **{k: round(v * scale, 6) for k, v in raised.items()})
    return replace(job, settings=replace(job.settings, scenarios=scenarios))
