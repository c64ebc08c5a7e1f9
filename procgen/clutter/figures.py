"""People at work, facing +y."""

import math

from ..chance import pick
from ..shapes import lathe
from .kit import Kit, Rng, Xyz, shade

# Angles in radians, forwards from hanging straight down. Each pair is an upper and a lower limb.
_POSES = (
    # stoop, left leg, right leg, left arm, right arm
    (0.02, (0.04, 0), (-0.04, -0.06), (0, 0.2), (0.05, 0.35)),  # standing
    (0.08, (0.4, 0.1), (-0.2, -0.55), (-0.35, -0.1), (0.3, 0.8)),  # walking
    (0.1, (0.05, 0), (0, -0.05), (0.2, 1.7), (0.25, 1.8)),  # reading a drawing
    (-0.08, (0.15, 0), (-0.12, -0.15), (1.2, 2.2), (2.2, 2.8)),  # working overhead
    (1, (0.35, -0.15), (0.2, -0.25), (0.2, 0.5), (0.35, 0.7)),  # bending
    (0.45, (1.5, -0.1), (0.1, -1.55), (0.5, 1.2), (0.7, 1.1)),  # kneeling
    (0.05, (0.1, 0), (-0.1, -0.1), (0, 0.3), (1.4, 1.6)),  # pointing
)
_LIMB = lathe([(0, -0.12), (1, 0.05), (0.95, 0.5), (0.75, 1), (0, 1.1)], 6)
_TRUNK = lathe([(0.95, 0), (0.92, 0.35), (1.05, 0.75), (0.95, 0.95), (0.3, 1.06)], 8)
_BAND = lathe([(1, 0), (1, 1)], 8)
_HARD_HAT = lathe([(1.2, 0), (1, 0.1), (0.9, 0.55), (0.55, 0.9), (0, 1)], 8)


def _reach(start: Xyz, angle: float, length: float, outward: float = 0) -> Xyz:
    return start[0] + outward, start[1] + length * math.sin(angle), start[2] - length * math.cos(angle)


def worker(kit: Kit, rng: Rng, _height: float) -> None:
    stoop, *limbs = pick(rng, _POSES)
    size, girth = rng.uniform(0.92, 1.06), rng.uniform(0.92, 1.2)
    trousers, skin, vest = shade(rng, "cloth"), shade(rng, "skin"), shade(rng, "hi_vis")
    sleeves, bone = pick(rng, (vest, shade(rng, "cloth"))), 0.43 * size
    hips = 0, 0, 0.08 + bone * max(math.cos(upper) + math.cos(lower) for upper, lower in limbs[:2])

    def spine(length: float, x: float = 0) -> Xyz:
        return _reach(hips, math.pi - stoop - 1e-3, length * size, x)

    kit.ball(trousers, hips, (0.18 * girth, 0.13 * girth, 0.14))
    kit.between(vest, _TRUNK, hips, spine(0.55), 0.19 * girth, 0.13 * girth)
    for up in (0.12, 0.25):
        kit.between("aluminium", _BAND, spine(up), spine(up + 0.045), 0.188 * girth, 0.131 * girth)
    kit.tube(skin, spine(0.52), spine(0.66), 0.05)
    kit.ball(skin, spine(0.7), (0.08, 0.095, 0.115))
    kit.between(shade(rng, "helmet"), _HARD_HAT, spine(0.73), spine(0.86), 0.1, 0.12)
    for side, leg, arm in zip((-1, 1), limbs[:2], limbs[2:], strict=True):
        hip, shoulder = spine(0, side * 0.09), spine(0.49, side * 0.2 * girth)
        knee = _reach(hip, leg[0], bone, side * 0.02)
        ankle = _reach(knee, leg[1], bone, side * 0.01)
        elbow = _reach(shoulder, arm[0] + rng.uniform(-0.15, 0.15), 0.3 * size, side * 0.05)
        hand = _reach(elbow, arm[1] + rng.uniform(-0.2, 0.2), 0.29 * size, -side * 0.03)
        for cloth, start, end, radius in (
            (trousers, hip, knee, 0.098),
            (trousers, knee, ankle, 0.075),
            (sleeves, shoulder, elbow, 0.062),
            (sleeves, elbow, hand, 0.048),
        ):
            kit.between(cloth, _LIMB, start, end, radius * girth, radius * girth)
        kit.ball(skin, hand, (0.04, 0.05, 0.05))
        kit.ball("black", (ankle[0], ankle[1] + 0.05, max(ankle[2] - 0.03, 0.05)), (0.06, 0.15, 0.06))
