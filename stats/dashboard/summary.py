"""The content of `summary.json`, from which the page and the terminal's report are made too."""

import math
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import numpy as np

from .advice import Gap, next_settings
from .findings import Difference, Findings
from .pixels import MEASURES
from .resampling import FEWEST_TO_HALVE, Estimate
from .sides import PITCHES, Side

DISTANCES = {
    "kid": ("KID", "Kernel distance between the two sets' DINOv2 features"),
    "centroid_cosine": ("Centroid distance", "Cosine distance between the mean features"),
    "nearest_real": ("Nearest real view", "Mean cosine distance from a view to the nearest real one"),
    "bhattacharyya": (
        "Bhattacharyya",
        "Over the histograms of all pixels, and of classes where both have labels",
    ),
}
_FEW_CAPTURES = 10


def summarise(findings: Findings, gaps: list[Gap]) -> dict[str, Any]:
    nearest = findings.neighbours.real_distance[len(findings.real.weights) :]
    summary = {
        "verdict": _verdict(findings, gaps),
        "advice": [_gap(gap) for gap in gaps if gap.clear],
        "hints": [_gap(gap) for gap in gaps if not gap.clear],
        "next_settings": next_settings(gaps),
        **{name: _estimate(getattr(findings, name)) for name in DISTANCES},
        **{name: _difference(findings.pixels[name]) for name in MEASURES},
        "class_areas": {name: _difference(found) for name, found in findings.classes.items()},
    }
    quantiles = np.quantile(nearest, [0.05, 0.5, 0.95]).tolist()
    summary["nearest_real"] |= dict(zip(("p5", "median", "p95"), quantiles, strict=True))
    summary["nearest_real"]["foreign_share"] = findings.foreign_share
    return _without_nan(summary)


def describe(side: Side) -> dict[str, Any]:
    """How much of a side was compared, and its mean class areas."""
    return {
        "pictures": len({id(shot) for shot in side.shots}),
        "captures": side.capture_count,
        "views": dict(zip(PITCHES, np.bincount(side.pitches, minlength=len(PITCHES)).tolist(), strict=True)),
        "class_areas": {name: float(side.weights @ area) for name, area in side.areas.items()},
    }


def cautions(findings: Findings) -> Iterator[str]:
    """What there is too little data for."""
    for name, side in (("real", findings.real), ("synthetic", findings.synthetic)):
        count = side.capture_count
        if count == 1:
            yield (
                f"Too few images: the {name} set is a single capture, so no interval shows how much captures "
                f"vary. Give at least {_FEW_CAPTURES} panoramas, photographs or scenes."
            )
        elif count < _FEW_CAPTURES:
            yield (
                f"Too few images to find any but large gaps: the {name} set has {count} separate captures. "
                f"Give at least {_FEW_CAPTURES}."
            )
    if findings.real.capture_count < FEWEST_TO_HALVE:
        yield f"There is no real-against-real yardstick, which needs {FEWEST_TO_HALVE} real captures."


def as_text(summary: dict[str, Any]) -> str:
    """The verdict, the headline numbers and the advice, for a terminal."""
    lines = [summary["verdict"], "", f"{'':18}{'real':>9}{'synthetic':>11}"]
    for name in ("brightness", "saturation", "edge_density"):
        lines.append(
            f"{MEASURES[name].title:18}{summary[name]['real']:9.4f}{summary[name]['synthetic']:11.4f}"
        )
    lines += ["", f"{'':18}{'value':>9}   {'95% interval':22}real against real"]
    for name, (title, _) in DISTANCES.items():
        found = summary[name]
        lines.append(f"{title:18}{number(found['value']):>9}   {span(found):22}{span(found['real_vs_real'])}")
    for label, gaps in (("", summary["advice"]), ("Perhaps: ", summary["hints"])):
        for place, gap in enumerate(gaps, 1):
            moves = ", ".join(f"{change['direction']} {change['setting']}" for change in gap["changes"])
            lines += ["", f"{label or f'{place}. '}{gap['title']}. {gap['evidence']}"]
            lines += [f"   {moves}"] if moves else []
    if summary["next_settings"]:
        lines += ["", "Add to the same `panosite generate` command:", set_options(summary["next_settings"])]
    return "\n".join(lines)


def set_options(settings: list[str]) -> str:
    """Double quotes keep the brackets whole in every shell."""
    return " ".join(f'--set "{setting}"' for setting in settings)


def number(value: float | None) -> str:
    return "n/a" if value is None else f"{round(value, 5) + 0.0:.3g}"


def span(found: dict[str, Any]) -> str:
    return "too few images" if found["low"] is None else f"{number(found['low'])} to {number(found['high'])}"


def _verdict(findings: Findings, gaps: list[Gap]) -> str:
    clear = [gap for gap in gaps if gap.clear]
    if clear:
        count = "One clear gap" if len(clear) == 1 else f"{len(clear)} clear gaps"
        return f"{count}. Fix first: {_as_phrase(clear[0])}."
    if min(findings.real.capture_count, findings.synthetic.capture_count) < FEWEST_TO_HALVE:
        return "Too few images to tell whether there is a gap."
    if gaps:
        return f"No clear gap. More images would settle the largest possible one: {_as_phrase(gaps[0])}."
    return "No clear gap: the sets differ no more than chance allows, or too little to matter."


def _as_phrase(gap: Gap) -> str:
    return gap.title[0].lower() + gap.title[1:]


def _estimate(estimate: Estimate) -> dict[str, Any]:
    interval = {"value": estimate.value, "low": estimate.low, "high": estimate.high}
    return interval | {"real_vs_real": asdict(estimate.halves)}


def _difference(found: Difference) -> dict[str, Any]:
    return vars(found) | {"difference": _estimate(found.difference)}


def _gap(gap: Gap) -> dict[str, Any]:
    return {key: value for key, value in asdict(gap).items() if key != "clear"}


def _without_nan(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_nan(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_without_nan(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
