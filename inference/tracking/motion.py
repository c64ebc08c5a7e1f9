"""How the camera turned, and which way it went, between two frames with matched directions."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from ...core.sphere import angles, direction, rotation

FEWEST_MATCHES = 14
_SECTORS = 12
_TOLERANCE = 0.005  # radians by which a true match may miss
_STAIR_PITCH = math.radians(30)
_TRAVELS = direction(
    np.linspace(0, math.tau, 60, endpoint=False), np.array([[0], [_STAIR_PITCH], [-_STAIR_PITCH]])
).reshape(-1, 3)


@dataclass(frozen=True)
class Motion:
    """`turn` takes the later frame's directions into the earlier one's."""

    turn: np.ndarray
    travel: np.ndarray | None  # a unit vector, or None if the camera turned on the spot
    inliers: np.ndarray  # a boolean for each match
    support: float = 0.0  # the inliers, of which those without parallax count for little


def find_motion(before: np.ndarray, after: np.ndarray, square: bool) -> Motion | None:
    """From matched unit vectors (M, 3), each in a levelled frame. None if no motion fits enough of them.

    `square` says that both frames lie along walls, so that the turn is likely a multiple of 90°.
    """
    if len(before) < FEWEST_MATCHES:
        return None
    still = find_turn(before, after, _TOLERANCE)
    if still is not None and not _all_round(before[still.inliers], 0.5 * len(np.unique(_sectors(before)))):
        still = None
    if still is not None and still.inliers.mean() > 0.7:
        return still
    found = [_search(before, after, np.arange(4) * math.pi / 2)] if square else []
    if not found or found[0].inliers.mean() < 0.4:
        found.append(_search(before, after, _usual_turn(before, after) + np.radians(np.arange(-24, 25, 3))))
    # A free turn fits chance matches more easily than one along the walls does.
    best = found[-1] if found[-1].support > 1.5 * found[0].support + 3 else found[0]
    if still is not None and still.inliers.sum() > 0.85 * best.inliers.sum():
        return still
    enough = best.support >= 9 + 0.07 * len(before)
    return best if enough and _all_round(before[best.inliers], 3) else None


def evenly_spread(rays: np.ndarray) -> np.ndarray:
    """Indices of the rays (M, 3) to keep, so that one busy patch cannot outvote the room."""
    sectors = _sectors(rays)
    most = max(10, int(2 * np.median(np.bincount(sectors, minlength=_SECTORS))))
    return np.concatenate([np.flatnonzero(sectors == sector)[:most] for sector in range(_SECTORS)])


def find_turn(before: np.ndarray, after: np.ndarray, tolerance: float) -> Motion | None:
    """The rotation alone that most matches follow to within `tolerance` radians, from pairs of them."""
    if len(before) < FEWEST_MATCHES:
        return None
    first = np.linspace(0, len(before) - 1, 48).astype(int)
    second = (first + len(before) // 3) % len(before)
    turns = _triads(before[first], before[second]) @ _triads(after[first], after[second]).transpose(0, 2, 1)
    near = np.einsum("tim,mi->tm", turns @ after.T, before) > math.cos(2 * tolerance)
    inliers = near[near.sum(axis=1).argmax()]
    if inliers.sum() < FEWEST_MATCHES:
        return None
    turn = Rotation.align_vectors(before[inliers], after[inliers])[0].as_matrix()
    return Motion(turn, None, np.linalg.norm(after @ turn.T - before, axis=1) < 1.5 * tolerance)


def triangulate(before: np.ndarray, after: np.ndarray, travel: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Distances from both cameras, in steps, along rays (M, 3) turned alike. NaN without parallax."""
    first, second = np.arccos(np.clip([before @ travel, after @ travel], -1, 1))
    parallax = np.where(second - first > 6 * _TOLERANCE, np.sin(second - first), np.nan)
    return np.sin(second) / parallax, np.sin(first) / parallax


def _sectors(rays: np.ndarray) -> np.ndarray:
    return (angles(rays)[0] / math.tau * _SECTORS // 1).astype(int) % _SECTORS


def _all_round(rays: np.ndarray, sectors: float) -> bool:
    """Whether the rays lie in more than this many sectors. Whatever moves with the camera fills few."""
    return bool(np.sum(np.bincount(_sectors(rays)) >= 2) > sectors)


def _triads(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    axes = np.stack([first + second, first - second, np.cross(first, second)], axis=-1)
    return axes / (np.linalg.norm(axes, axis=1, keepdims=True) + 1e-12)


def _usual_turn(before: np.ndarray, after: np.ndarray) -> float:
    """Far corners, and those ahead and behind, shift by little more than the turn."""
    shift = angles(before)[0] - angles(after)[0]
    return float(shift[np.sum(np.cos(shift[:, None] - shift) > math.cos(0.2), axis=1).argmax()])


def _search(before: np.ndarray, after: np.ndarray, yaws: np.ndarray) -> Motion:
    """Try every direction of travel with each yaw, and refine the best two."""
    trials = []
    for yaw in yaws:
        misses = _misses(before, after @ rotation(yaw).T, _TRAVELS)
        support = np.maximum(1 - misses / 0.04, 0).sum(axis=1) * (1 - 0.3 * np.abs(_TRAVELS[:, 2]))
        trials.append((support.max(), yaw, support.argmax()))
    refined = [_refine(before, after, rotation(yaw), _TRAVELS[k]) for _, yaw, k in sorted(trials)[-2:]]
    return max(refined, key=lambda motion: motion.support)


def _misses(before: np.ndarray, after: np.ndarray, travels: np.ndarray) -> np.ndarray:
    """How far (T, M) each match lies from its epipolar plane, or from being in front of both cameras."""
    first, second = travels @ before.T, travels @ after.T
    off_plane = np.abs(travels @ np.cross(before, after).T)
    return np.maximum(off_plane, second - first) / np.sqrt(1.001 - (first**2 + second**2) / 2)


def _refine(before: np.ndarray, after: np.ndarray, turn: np.ndarray, travel: np.ndarray) -> Motion:
    """Robust Gauss-Newton on all five degrees of freedom."""
    for tolerance in (0.03, 0.02, 0.012, 0.008, _TOLERANCE, _TOLERANCE):
        turned = after @ turn.T
        normals = np.cross(before, turned)
        spread = 1.001 - ((before @ travel) ** 2 + (turned @ travel) ** 2) / 2
        sideways = np.linalg.svd(travel[None])[2][1:]
        slope = np.hstack([np.cross(turned, np.cross(travel, before)), normals @ sideways.T])
        weighted = slope.T / spread / (1 + (_misses(before, turned, travel) / tolerance) ** 2) ** 2
        step = np.linalg.solve(weighted @ slope + 1e-3 * np.eye(5), -weighted @ (normals @ travel))
        turn = Rotation.from_rotvec(step[:3]).as_matrix() @ turn
        travel = travel + step[3:] @ sideways
        travel /= np.linalg.norm(travel)
    turned = after @ turn.T
    inliers = _misses(before, turned, travel) < 1.5 * _TOLERANCE
    # A match without parallax fits any travel, and may be on the operator, unless nearly all are so.
    telling = (np.linalg.norm(turned - before, axis=1) > 0.06) | (inliers.mean() > 0.6)
    support = np.where(telling, 1, 0.15)[inliers].sum()
    return Motion(turn, travel, inliers, float(support))
