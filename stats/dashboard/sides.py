"""Each side as a table of views: which capture each belongs to, where it looks, and how much it counts."""

import math
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...core.classes import class_key
from ...core.sphere import CUBE_FACES
from .framing import WHOLE, Framing, class_areas
from .reading import Shot

PITCHES = ("level", "up", "down")
UNKNOWN = -1
FACE_NAMES = ("front", "right", "back", "left", "up", "down")

_FACE_FILE = re.compile(r"(.+)[_ .-](front|right|back|left|up|down|top|bottom)\.\w+", re.IGNORECASE)
_FILE_PITCHES = {"up": 1, "top": 1, "down": 2, "bottom": 2}
_BLOCKS = 12  # Few and long sequences are cut into about this many stretches in all,
_BLOCK_FRAMES = 3  # of at least this many frames.
_NEIGHBOURS_ALIKE = 0.6


@dataclass(frozen=True)
class Side:
    """A row for each view. `shots` holds its picture, and `rows` its place among that picture's views."""

    shots: Sequence[Shot]
    rows: np.ndarray
    values: np.ndarray  # (views, MEASURES)
    histograms: np.ndarray  # (views, HISTOGRAMS, BINS)
    features: np.ndarray  # (views, width)
    captures: np.ndarray  # Views that share a number are not independent of each other.
    pitches: np.ndarray  # Places in PITCHES, or UNKNOWN
    weights: np.ndarray  # They sum to 1.
    areas: Mapping[str, np.ndarray]  # Share of each view by class; empty without labels

    @property
    def capture_count(self) -> int:
        return len(np.unique(self.captures))

    def name(self, view: int) -> str:
        shot = self.shots[view]
        face = shot.measured.faces[self.rows[view]]
        return shot.name if face == WHOLE else f"{shot.name} ({FACE_NAMES[face]})"

    def only(self, kept: np.ndarray) -> "Side":
        columns = {
            name: column[kept] for name, column in vars(self).items() if isinstance(column, np.ndarray)
        }
        shots = [self.shots[view] for view in np.flatnonzero(kept)]
        return Side(shots=shots, areas={name: area[kept] for name, area in self.areas.items()}, **columns)


def unit(features: np.ndarray) -> np.ndarray:
    return features / np.maximum(np.linalg.norm(features, axis=-1, keepdims=True), 1e-12)


def tabulate(shots: Sequence[Shot], classes: Sequence[str], framing: Framing) -> Side:
    counts = [len(shot.measured.faces) for shot in shots]
    areas = {class_key(name): np.zeros(sum(counts)) for name in classes}
    for shot, end in zip(shots, np.cumsum(counts), strict=True):
        if shot.record:
            for name, shares in class_areas(shot.record, shot.measured.faces.tolist(), framing).items():
                areas[class_key(name)][end - len(shares) : end] += shares
    captures = np.repeat(_captures(shots), counts)
    return Side(
        [shot for shot, count in zip(shots, counts, strict=True) for _ in range(count)],
        np.concatenate([np.arange(count) for count in counts]),
        np.concatenate([shot.measured.values for shot in shots]),
        np.concatenate([shot.measured.histograms for shot in shots]),
        np.concatenate([shot.measured.features for shot in shots]),
        captures,
        np.array([_pitch(shot, face) for shot in shots for face in shot.measured.faces]),
        np.full(len(captures), 1 / len(captures)),
        areas,
    )


def balance(real: Side, synthetic: Side) -> tuple[Side, Side, np.ndarray]:
    """Both sides weighted to one mix of level, up and down views, and that mix.

    Each pitch gets the smaller of its two shares, so that no handful of views stands for a large part.
    """
    sides = _with_pitches(real, synthetic), _with_pitches(synthetic, real)
    counts = np.array([np.bincount(side.pitches, minlength=len(PITCHES)) for side in sides])
    mix = (counts / counts.sum(axis=1, keepdims=True)).min(axis=0)
    if not mix.any():
        return *sides, mix
    mix /= mix.sum()
    first, second = (
        replace(side, weights=mix[side.pitches] / count[side.pitches]).only(mix[side.pitches] > 0)
        for side, count in zip(sides, counts, strict=True)
    )
    return first, second, mix


def _pitch(shot: Shot, face: int) -> int:
    if face != WHOLE:
        rise = CUBE_FACES[face][2, 1]
    elif shot.record and shot.record.pose:
        rise = shot.record.pose.matrix[2, 1]
    else:
        named = _FACE_FILE.fullmatch(shot.name)
        return _FILE_PITCHES.get(named[2].lower(), 0) if named else UNKNOWN
    return 0 if abs(rise) < math.sqrt(0.5) else 1 if rise > 0 else 2


def _with_pitches(side: Side, other: Side) -> Side:
    """A picture without a pose gets the pitch that its features suggest, learnt from the views with one."""
    unknown = side.pitches == UNKNOWN
    if not unknown.any():
        return side
    pitches = np.concatenate([side.pitches, other.pitches])
    taught = unit(np.concatenate([side.features, other.features])[pitches != UNKNOWN])
    answers = np.eye(len(PITCHES))[pitches[pitches != UNKNOWN]][:, 1:]
    ridge = np.linalg.solve(taught.T @ taught + 0.3 * np.eye(taught.shape[1]), taught.T @ answers)
    steep = unit(side.features) @ ridge
    guessed = np.where(steep.max(axis=1) > 0.4, 1 + steep.argmax(axis=1), 0)
    return replace(side, pitches=np.where(unknown, guessed, side.pitches))


def _captures(shots: Sequence[Shot]) -> np.ndarray:
    """A capture is a scene, a panorama with its faces, or a stretch of a walk."""
    walk = _is_unmarked_walk(shots)
    sequences = defaultdict(list)
    for place, shot in enumerate(shots):
        named = _FACE_FILE.fullmatch(shot.name)
        sequences["" if walk else shot.sequence or (named[1] if named else shot.key)].append(place)
    captures, count = np.zeros(len(shots), int), 0
    for places in sequences.values():
        blocks = 1
        if walk or shots[places[0]].time is not None:
            blocks = max(1, min(_BLOCKS // len(sequences), len(places) // _BLOCK_FRAMES))
        in_time = sorted(places, key=lambda place: shots[place].time or 0)
        captures[in_time] = count + np.arange(len(places)) * blocks // len(places)
        count += blocks
    return captures


def _is_unmarked_walk(shots: Sequence[Shot]) -> bool:
    """Whether loose files are frames of a video: each far more like the next than like distant ones."""
    if len(shots) < 4 * _BLOCK_FRAMES or any(s.sequence or _FACE_FILE.fullmatch(s.name) for s in shots):
        return False
    looks = unit(np.stack([shot.measured.features.mean(axis=0) for shot in shots]))
    near, far = (np.median(1 - (looks * np.roll(looks, by, 0)).sum(axis=1)) for by in (1, len(shots) // 3))
    return bool(near < _NEIGHBOURS_ALIKE * far)
