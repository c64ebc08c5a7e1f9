"""The dashboard's page: histograms, galleries and the map of the embeddings."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy import linalg

from ...core.pages import write_page
from . import summary as text
from .cache import Cache
from .findings import Findings
from .pixels import BINS, HISTOGRAMS, MEASURES
from .sides import Side, unit

_GALLERY = 12
_MAPPED = 250  # Views of each side. Each brings a thumbnail, so this bounds the page's size.
_VIEW_BINS = 16

Series = dict[str, list[tuple[float, float]]]


@dataclass(frozen=True)
class Thumbnail:
    side: str
    name: str
    uri: str


@dataclass(frozen=True)
class _Album:
    """Views by their number through both sides, as `Neighbours` counts them."""

    findings: Findings
    cache: Cache

    def __getitem__(self, view: int) -> Thumbnail:
        real, synthetic = self.findings.real, self.findings.synthetic
        count = len(real.weights)
        label, side, view = ("real", real, view) if view < count else ("synthetic", synthetic, view - count)
        return Thumbnail(label, side.name(view), self.cache.thumbnail(side.shots[view].key, side.rows[view]))


def write_dashboard(path: Path, summary: dict[str, Any], findings: Findings, cache: Cache) -> None:
    album, near, count = _Album(findings, cache), findings.neighbours, len(findings.real.weights)
    unmatched = [
        (album[view], album[count + near.synthetic_view[view]], near.synthetic_distance[view])
        for view in _furthest(near.synthetic_distance, findings.real)
    ]
    least_real = [
        (album[view], album[near.real_view[view]], near.real_distance[view])
        for view in np.add(count, _furthest(near.real_distance[count:], findings.synthetic))
    ]
    write_page(
        path,
        Path(__file__).parent / "templates" / "dashboard.html",
        summary=summary,
        measures=MEASURES,
        text=text,
        pixel_rows=[(measure.title, measure.meaning, summary[name]) for name, measure in MEASURES.items()],
        class_rows=[(name, "", found) for name, found in summary["class_areas"].items()],
        percentages={
            label: {name: 100 * share for name, share in summary[label]["class_areas"].items()}
            for label in ("real", "synthetic")
        },
        unmatched=unmatched,
        least_real=least_real,
        by_view=_view_histograms(findings),
        by_pixel=_pixel_histograms(findings),
        points=[(x, y, album[view]) for view, x, y in _map(findings)],
    )


def _furthest(distances: np.ndarray, side: Side) -> list[int]:
    """The worst views, in the mix that was compared, so that floors or one odd room cannot fill a gallery."""
    chosen = []
    for pitch, share in enumerate(np.bincount(side.pitches, side.weights)):
        views = np.flatnonzero(side.pitches == pitch)
        order = views[np.argsort(-distances[views], kind="stable")]
        repeats = np.ones(len(order), bool)
        repeats[np.unique(side.captures[order], return_index=True)[1]] = False
        chosen += order[np.argsort(repeats, kind="stable")[: round(_GALLERY * share)]].tolist()
    return sorted(chosen, key=lambda view: -distances[view])


def _view_histograms(findings: Findings) -> dict[str, Series]:
    sides = findings.real, findings.synthetic
    columns = {
        measure.title: [side.values[:, place] for side in sides]
        for place, (name, measure) in enumerate(MEASURES.items())
        if not name.startswith("lab_") and name != "highlights"
    }
    distances = np.split(findings.neighbours.real_distance, [len(findings.real.weights)])
    columns["Distance to the nearest real view of another capture"] = distances
    charts = {}
    for title, pair in columns.items():
        both = np.concatenate(pair)
        edges = np.histogram_bin_edges(both[np.isfinite(both)].astype(float), _VIEW_BINS)
        shares = [
            np.histogram(v, edges, weights=side.weights)[0] for v, side in zip(pair, sides, strict=True)
        ]
        charts[title] = _steps(edges, shares)
    return charts


def _pixel_histograms(findings: Findings) -> dict[str, Series]:
    sides = findings.real, findings.synthetic
    return {
        title: _steps(
            np.linspace(*span, BINS + 1), [side.weights @ side.histograms[:, place] for side in sides]
        )
        for place, (title, span) in enumerate(HISTOGRAMS.items())
    }


def _steps(edges: np.ndarray, shares: list[np.ndarray]) -> Series:
    return {
        label: list(zip(np.repeat(edges, 2), np.pad(np.repeat(100 * share, 2), 1), strict=True))
        for label, share in zip(("real", "synthetic"), shares, strict=True)
    }


def _map(findings: Findings) -> list[tuple[int, float, float]]:
    """Views on their features' first two principal axes, from 0 to 1, and shuffled so that no side hides."""
    rng, count = np.random.default_rng(0), len(findings.real.weights)
    real, synthetic = (rng.permutation(len(s.weights))[:_MAPPED] for s in (findings.real, findings.synthetic))
    features = unit(np.concatenate([findings.real.features[real], findings.synthetic.features[synthetic]]))
    places = linalg.svd(features - features.mean(axis=0), full_matrices=False)[0][:, :2]
    places = (places - places.min(axis=0)) / np.maximum(np.ptp(places, axis=0), 1e-9)
    views = np.concatenate([real, synthetic + count])
    return [(int(views[i]), float(places[i, 0]), float(places[i, 1])) for i in rng.permutation(len(views))]
