"""From findings to a ranked list of gaps, each with the settings that close it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .findings import Difference, Findings
from .levers import CLASS_LEVERS, LEVERS, OWN_FILES, Change, changes
from .pixels import MEASURES
from .sides import Side

_TITLES = {  # When the synthetic value is too low, and too high
    "brightness": ("Too dark", "Too bright"),
    "saturation": ("Too little colour saturation", "Too much colour saturation"),
    "edge_density": ("Too few edges", "Too many edges"),
    "sharpness": ("Blurred, or without fine texture", "Too sharp, or noisy"),
    "contrast": ("Too little contrast", "Too much contrast"),
    "highlights": ("Too few blown-out highlights", "Too many blown-out highlights"),
    "lab_a": ("Too green", "Too red"),
    "lab_b": ("Too blue", "Too yellow"),
}
_SYMPTOMS: dict[tuple[str, bool], dict[str, int]] = {
    ("brightness", True): {
        "edge_density": -1,
        "highlights": -1,
        "contrast": 1,
        "saturation": 1,
        "content": 0,
    },
    ("brightness", False): {"highlights": 1, "contrast": -1, "saturation": -1, "content": 0},
    ("sharpness", True): {"edge_density": -1, "contrast": -1, "highlights": -1, "content": 0},
    ("saturation", True): {"lab_a": 0, "lab_b": 0, "content": 0},
    ("sharpness", False): {"edge_density": 1},
}
"""What else a fault, by measure and whether it is too low, pulls down (-1), up (1) or either way (0)."""

_CHANCE = 0.05
_CLEAR_CHANCE = 0.025  # Shared out among the gaps of one kind
_SMALLEST_SIZE, _SMALLEST_CONTENT_SIZE, _SMALLEST_CLASS_RATIO = 0.4, 0.2, 1.5
_FEWEST_CAPTURES = 3
_LARGEST_CLASS_SIZE, _MISSING_CLASS_SIZE = 2.0, 4.0
_HEAVY_BLUR = 1.5
_LARGEST_SYMPTOM = 1.5  # Times its cause. A larger gap has a cause of its own.


@dataclass(frozen=True)
class Gap:
    """`size` ranks gaps. One is `clear` if chance cannot explain it, allowing for how many were tested."""

    measure: str
    title: str
    evidence: str
    too_low: bool
    size: float
    clear: bool
    changes: tuple[Change, ...]
    follows_from: str | None = None  # The title of a gap that explains some of this one


def advise(findings: Findings, settings: Mapping[str, Any]) -> list[Gap]:
    """Clear gaps, largest first and each cause before its symptoms, and then the doubtful ones."""
    gaps = [
        *(_pixel_gap(name, findings.pixels[name], settings) for name in _TITLES),
        _content_gap(findings, settings),
        *(_class_gap(name, findings, settings) for name in findings.classes),
        *_unused_classes(findings, settings),
    ]
    enough = min(findings.real.capture_count, findings.synthetic.capture_count) >= _FEWEST_CAPTURES
    found = {gap.measure: replace(gap, clear=gap.clear and enough) for gap in gaps if gap}
    return _ranked(found, findings.foreign_share)


def _ranked(gaps: dict[str, Gap], foreign_share: float) -> list[Gap]:
    ranks = {name: gap.size for name, gap in gaps.items()}
    blur = gaps.get("sharpness")
    blurred = blur is not None and blur.too_low and blur.size > _HEAVY_BLUR
    if "content" in gaps and foreign_share > 0.5 and not blurred:
        # The model knows a dark or grey room. Where it knows none, light and colour are not the trouble.
        ranks["content"] = math.inf
    for (name, too_low), symptoms in _SYMPTOMS.items():
        cause = gaps.get(name)
        if cause is None or cause.too_low != too_low:
            continue
        for symptom in (gaps[other] for other in symptoms if other in gaps):
            pulled = symptoms[symptom.measure] in (0, -1 if symptom.too_low else 1)
            if not pulled or _LARGEST_SYMPTOM * cause.size < ranks[symptom.measure]:
                continue
            if symptom.clear and symptom.measure != "content":  # Other measures of pixels bear the cause out.
                gaps[name] = replace(gaps[name], clear=True)
            if gaps[name].clear >= symptom.clear:
                ranks[symptom.measure] = min(ranks[symptom.measure], 0.99 * ranks[name])
                # Grey pictures look cold beside warm ones, and want more colour, not a tint.
                steps = cause.changes if symptom.measure in ("lab_a", "lab_b") else symptom.changes
                gaps[symptom.measure] = replace(
                    symptom, changes=steps, follows_from=symptom.follows_from or cause.title
                )
    return sorted(gaps.values(), key=lambda gap: (not gap.clear, -ranks[gap.measure]))


def _pixel_gap(name: str, found: Difference, settings: Mapping[str, Any]) -> Gap | None:
    size, low, chance = abs(found.size), found.size < 0, found.difference.chance
    if size < _SMALLEST_SIZE or chance >= _CHANCE:
        return None
    evidence = f"{MEASURES[name].title} is {found.synthetic:.3g}, against {found.real:.3g} in the real set."
    steps = tuple(changes(LEVERS[name], low, size, settings))
    return Gap(
        name, _TITLES[name][not low], evidence, low, size, chance < _CLEAR_CHANCE / len(_TITLES), steps
    )


def _content_gap(findings: Findings, settings: Mapping[str, Any]) -> Gap | None:
    kid = findings.kid
    size = max(findings.kid_size, findings.remoteness.size)
    if not kid.value > 0 or kid.chance >= _CHANCE or size < _SMALLEST_CONTENT_SIZE:
        return None
    evidence = (
        f"KID is {kid.value:.3g}, and {findings.foreign_share:.0%} of synthetic views resemble no real one "
        "(5% of real views resemble no other). The galleries show what is missing."
    )
    sparse = findings.pixels["edge_density"].size < 0  # Otherwise more clutter would widen another gap.
    levers = (LEVERS["sparse_content"] if sparse else ()) + LEVERS["content"]
    steps = (*changes(levers, True, size, settings), *(Change(name, "add") for name in OWN_FILES))
    clear = not (kid.chance >= _CLEAR_CHANCE or kid.value <= kid.halves.high)
    return Gap("content", "The content is unlike the real set's", evidence, True, size, clear, steps)


def _class_gap(name: str, findings: Findings, settings: Mapping[str, Any]) -> Gap | None:
    found = findings.classes[name]
    if found.real == 0:  # The real set's makers may not label this class.
        return None
    low = found.synthetic < found.real
    if found.synthetic == 0:
        seen = _captures_with(name, findings.real)
        expected = seen / findings.real.capture_count * findings.synthetic.capture_count
        title, size, clear = f"No {name} at all", _MISSING_CLASS_SIZE, seen > 1 and expected >= 3
    else:
        doublings, chance = abs(math.log2(found.synthetic / found.real)), found.difference.chance
        if doublings < math.log2(_SMALLEST_CLASS_RATIO) or chance >= _CHANCE:
            return None
        title, size = (
            f"Too {'little' if low else 'much'} {name} in view",
            min(doublings / 2, _LARGEST_CLASS_SIZE),
        )
        clear = chance < _CLEAR_CHANCE / len(findings.classes)
    evidence = f"It covers {found.synthetic:.2%} of a view, against {found.real:.2%} in the real set."
    if name not in CLASS_LEVERS:
        evidence += " The generator has no class of this name: rename it with `panosite import`."
    steps = tuple(changes(CLASS_LEVERS.get(name, ()), low, size, settings))
    return Gap(f"class:{name}", title, evidence, low, size, clear, steps)


def _unused_classes(findings: Findings, settings: Mapping[str, Any]) -> list[Gap]:
    """Without real labels nothing says that a class is wanted, so its absence is only a hint."""
    areas = findings.synthetic.areas
    if findings.classes or not any(area.any() for area in areas.values()):
        return []
    evidence = "The synthetic set lists this class and never shows it, so a model cannot learn it."
    return [
        Gap(f"class:{name}", f"No {name} at all", evidence, True, _MISSING_CLASS_SIZE, False, tuple(steps))
        for name, area in areas.items()
        if not area.any()
        for steps in [changes(CLASS_LEVERS.get(name, ()), True, _MISSING_CLASS_SIZE, settings)]
    ]


def _captures_with(name: str, side: Side) -> int:
    return len(np.unique(side.captures[side.areas[name] > 0]))


def next_settings(gaps: list[Gap]) -> list[str]:
    """The values for `generate --set`. Of two wishes for one setting, the higher gap's wins.

    Once one gap is clear the sets are known to differ, so the possible gaps in their pixels are acted on too.
    """
    differ = any(gap.clear for gap in gaps)
    acted_on = [gap for gap in gaps if gap.clear or (differ and gap.measure in MEASURES)]
    options: dict[str, str] = {}
    for change in (change for gap in acted_on for change in gap.changes):
        if change.option:
            options.setdefault(change.setting, change.option)
    return list(options.values())
