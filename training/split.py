"""Train, validation and test, with no capture and no neighbouring frames on two sides."""

import hashlib
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from statistics import median

from ..core.dataset import Picture

SIDES = ("train", "validation", "test")
GAP = "gap"
SHARES = (0.7, 0.15, 0.15)
_GAP_FRAMES, _GAP_SECONDS, _GAP_SHARE = 2, 3.0, 0.02  # A gap is the longest of these.
_FEWEST_FRAMES = 10  # A shorter sequence stays whole.

Shares = tuple[float, float, float]


@dataclass(frozen=True)
class Split:
    """Places in the list of pictures that was split. `gap` holds the frames between blocks, used nowhere.

    `leaks` names the captures and sequences whose own split was not kept.
    """

    train: tuple[int, ...]
    validation: tuple[int, ...]
    test: tuple[int, ...]
    gap: tuple[int, ...]
    leaks: tuple[str, ...]

    def sides(self) -> list[str]:
        """The side of each picture, as `extra["split"]` names it."""
        named = {place: side for side in (*SIDES, GAP) for place in getattr(self, side)}
        return [named[place] for place in range(len(named))]

    def __str__(self) -> str:
        text = f"{len(self.train)} train, {len(self.validation)} validation and {len(self.test)} test images"
        if self.gap:
            text += f"; {len(self.gap)} frames between blocks are left out"
        if self.leaks:
            text += (
                f". The dataset's own split puts copies or neighbouring frames on two sides, so "
                f"{len(self.leaks)} of its captures or sequences, such as '{self.leaks[0]}', are split afresh"
            )
        return text + "."


def split_pictures(pictures: Sequence[Picture], seed: int = 0, shares: Shares = SHARES) -> Split:
    """Split one dataset's pictures, or those of several joined into one list.

    A video is cut into contiguous blocks with gaps. All of a generated scene, and all views or copies of
    one image, stay together. A picture's `extra["split"]` is kept wherever it does not leak. Validation is
    empty only when there is a single capture, or its share is 0.
    """
    groups: dict[str, list[int]] = defaultdict(list)
    for place, picture in enumerate(pictures):
        groups[picture.capture].append(place)
    given = stated_sides(pictures) if shares[1] else {}
    sides: dict[int, str] = {}
    whole, leaks = [], []
    for name, places in groups.items():
        frames = _frames(pictures, places)
        stated = [{given.get(place) for place in frame} for frame in frames.values()]
        times = list(frames)
        by_frame = _keep([str(*frame) for frame in stated], times) if _is_clean(stated) else None
        if by_frame is None:
            if len(set().union(*stated) - {None, GAP}) > 1:
                leaks.append(name)
            by_frame = _blocks(times, shares)
        if by_frame:
            sides |= {p: side for frame, side in zip(frames.values(), by_frame, strict=True) for p in frame}
        else:
            whole.append((name, places))
    whole.sort(key=lambda group: _dealing_order(pictures, group[0], group[1], seed))
    # Where the stated split has no test side, a few stray captures would not make one.
    test_share = 0 if given and "test" not in given.values() else shares[2]
    _deal([places for _, places in whole], sides, (shares[0], shares[1], test_share))
    if given and "validation" not in sides.values():
        _borrow_validation(pictures, sides, seed, shares)
    train, validation, test, gap = (tuple(sorted(p for p in sides if sides[p] == s)) for s in (*SIDES, GAP))
    return Split(train, validation, test, gap, tuple(leaks))


def stated_sides(pictures: Sequence[Picture]) -> dict[int, str]:
    """The stated sides by place, unless they leave nothing to train on or nothing to score."""
    given = {k: p.extra["split"] for k, p in enumerate(pictures) if p.extra.get("split") in (*SIDES, GAP)}
    return given if set(given.values()) - {GAP} > {"train"} else {}


def _frames(pictures: Sequence[Picture], places: list[int]) -> dict[float, list[int]]:
    """A video's pictures by time, in order. Any other group, a rendered walk too, is a single frame."""
    if any(pictures[place].time is None or pictures[place].scenario for place in places):
        return {0.0: places}
    frames = defaultdict(list)
    for place in places:
        frames[pictures[place].time].append(place)
    return dict(sorted(frames.items()))


def _is_clean(stated: list[set[str | None]]) -> bool:
    """Whether every frame has one side, and every side is one contiguous block."""
    blocks = [frozenset(sides) for sides, _ in groupby(sides for sides in stated if sides != {GAP})]
    return all(len(sides) == 1 and None not in sides for sides in blocks) and len(set(blocks)) == len(blocks)


def _gap_frames(times: list[float]) -> int:
    return max(_GAP_FRAMES, round(_GAP_SHARE * len(times)))


def _keep(sides: list[str], times: list[float]) -> list[str] | None:
    """Stated blocks, with a gap taken from the side that matters less where two meet. None if it eats one."""
    kept = list(sides)
    step = median([later - earlier for earlier, later in pairwise(times)] or [0])
    reach = max(_GAP_SECONDS, _gap_frames(times) * step)
    for border in range(1, len(sides)):
        if sides[border - 1] != sides[border] and GAP not in sides[border - 1 : border + 1]:
            weak, strong = sorted((border - 1, border), key=lambda k: SIDES.index(sides[k]))
            near = range(
                bisect_left(times, times[strong] - reach), bisect_right(times, times[strong] + reach)
            )
            for k in near:
                kept[k] = GAP if sides[k] == sides[weak] else kept[k]
    return kept if set(sides) <= set(kept) else None


def _blocks(times: list[float], shares: Shares) -> list[str] | None:
    """Sides in time order, or None if the sequence is too short to cut."""
    if len(times) < _FEWEST_FRAMES:
        return None
    densest = max(bisect_left(times, time + _GAP_SECONDS) - k - 1 for k, time in enumerate(times))
    gap = max(_gap_frames(times), densest)
    held = {side: share for side, share in zip(SIDES[1:], shares[1:], strict=True) if share}
    usable = len(times) - gap * len(held)
    if usable < len(times) / 2:
        return None
    tail = []
    for side, share in held.items():
        tail += [GAP] * gap + [side] * max(1, round(share * usable))
    return ["train"] * (len(times) - len(tail)) + tail


def _dealing_order(pictures: Sequence[Picture], name: str, places: list[int], seed: int) -> tuple:
    """Shuffled within each scenario, so that every side gets its share of each. Empty captures come last."""
    empty = not any(pictures[place].instances for place in places)
    return empty, pictures[places[0]].scenario or "", hashlib.sha256(f"{seed} {name}".encode()).digest()


def _deal(groups: list[list[int]], sides: dict[int, str], shares: Shares) -> None:
    """Give each group to a side that has nothing yet, or else to the one furthest below its share."""
    counts = Counter(side for side in sides.values() if side != GAP)
    wanted = {side: share for side, share in zip(SIDES, shares, strict=True) if share}
    for places in groups:
        total = counts.total() + len(places)
        unserved = [side for side in wanted if not counts[side]]
        side = unserved[0] if unserved else max(wanted, key=lambda side: wanted[side] * total - counts[side])
        counts[side] += len(places)
        sides |= dict.fromkeys(places, side)


def _borrow_validation(pictures: Sequence[Picture], sides: dict[int, str], seed: int, shares: Shares) -> None:
    """Where the stated split is only train and test, cut validation out of train, and leave test alone."""
    train = [place for place, side in sides.items() if side == "train"]
    # A capture whose stated sides leaked is among them, and would ask for the same again.
    unstated = [replace(pictures[place], extra={**pictures[place].extra, "split": None}) for place in train]
    inner = split_pictures(unstated, seed, (1 - shares[1], shares[1], 0))
    sides |= {train[k]: "validation" for k in inner.validation} | {train[k]: GAP for k in inner.gap}
