"""Footage to measured views: decoded a few pictures ahead of the model, and never held whole."""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import TypeVar

import numpy as np
from tqdm import tqdm

from ...core.coverage import AnyLens
from ...core.dataset import Picture
from ...core.errors import UserError
from ...core.footage import Footage, Frame, Note
from ...core.pages import data_uri
from .cache import Cache, Measured
from .framing import Framing, cut_views
from .pixels import measure_pixels

Embed = Callable[[list[np.ndarray]], np.ndarray]
T = TypeVar("T")

_SURVEYED = 9
_READERS = 4
_VIEWS_A_CALL = 32
_THUMBNAIL = 160


@dataclass(frozen=True)
class Shot:
    """One picture of a side. `record` is its entry, if a dataset lists it."""

    name: str
    key: str
    sequence: str | None
    time: float | None
    record: Picture | None
    measured: Measured


@dataclass(frozen=True)
class _Pending:
    """A shot with the views that the model has yet to see: none, if the cache knew it."""

    shot: Shot
    views: list[np.ndarray]


def thinned(footage: Footage, limit: int) -> Footage:
    """At most `limit` pictures, spread evenly over the footage."""
    if footage.count is None or footage.count <= limit:
        return footage
    if footage.kind == "video":
        return replace(footage, fps=footage.fps * limit / footage.count, count=limit)
    return replace(footage, stills=_spread(footage.stills, limit), count=limit)


def survey(footage: Footage) -> list[AnyLens]:
    """The lenses of a few pictures, from which the framing is chosen."""
    faults: list[str] = []
    quiet = replace(footage, note=faults.append)
    if footage.kind == "video":
        lenses = [frame.lens for frame in islice(quiet.frames(), 1)]
    else:
        # The rest are opened only if some of the chosen few are unreadable.
        order = replace(quiet, stills=(*_spread(footage.stills, _SURVEYED), *footage.stills))
        wanted = min(_SURVEYED, len(footage.stills))
        lenses = [frame.lens for frame in islice(order.frames(skip_unreadable=True), wanted)]
    if not lenses:
        raise UserError(f"Nothing in {footage.path} can be read. {' '.join(faults[:1])}")
    return lenses


def read_shots(
    footage: Footage, framing: Framing, cache: Cache, embed: Embed, label: str, note: Note
) -> tuple[list[Shot], list[str]]:
    """Every readable picture in order, and a sentence on each that was skipped."""
    reader = _Reader(footage, framing, cache)
    shots, skipped, waiting = [], [], []
    for found in tqdm(_ahead(reader.tasks()), label, footage.count, unit="picture", disable=None):
        if isinstance(found, str):
            note(f"Skipped: {found}")
            skipped.append(found)
            continue
        waiting.append(found)
        if sum(len(pending.views) for pending in waiting) >= _VIEWS_A_CALL or not found.views:
            shots += _embedded(waiting, cache, embed)
            waiting = []
    shots += _embedded(waiting, cache, embed)
    if not shots:
        raise UserError(f"Nothing in {footage.path} can be compared. {' '.join(skipped[:1])}")
    return shots, skipped


@dataclass(frozen=True)
class _Reader:
    footage: Footage
    framing: Framing
    cache: Cache

    def tasks(self) -> Iterator[Callable[[], _Pending | str]]:
        if self.footage.kind == "video":
            return (partial(self._video_frame, frame) for frame in self.footage.frames())
        return (partial(self._still, index) for index in range(len(self.footage.stills)))

    def _still(self, index: int) -> _Pending | str:
        still = self.footage.stills[index]
        record = still.record
        # `import` gives the copies and views of one image a common `capture`.
        sequence = record and (record.sequence or record.extra.get("capture"))
        time = record and record.time
        try:
            if record and self.footage.projection not in (None, record.projection):
                record = self.footage.read_still(index).picture(record.instances)  # Masks follow the pixels.
            key = self.cache.key(still.path, self.footage.projection or (record and record.projection))
            shot = partial(Shot, still.name, key, sequence, time, record)
            return self._measure(shot, key, lambda: self.footage.read_still(index))
        except UserError as error:
            return str(error)
        except OSError as error:
            return f"{still.path} cannot be opened ({error.strerror}). Put it back, or remove its entry."

    def _video_frame(self, frame: Frame) -> _Pending | str:
        key = self.cache.key(frame.pixels, frame.lens)
        return self._measure(
            partial(Shot, frame.name, key, frame.sequence, frame.time, None), key, lambda: frame
        )

    def _measure(
        self, shot: Callable[[Measured], Shot], key: str, decode: Callable[[], Frame]
    ) -> _Pending | str:
        if known := self.cache.get(key):
            return _Pending(shot(known), [])
        frame = decode()
        views = cut_views(frame, self.framing)
        if not views:
            return f"{frame.name} is cropped too far to fill a view. Use the whole panorama."
        values, histograms = map(np.stack, zip(*map(measure_pixels, views.values()), strict=True))
        return _Pending(
            shot(Measured(np.array(list(views)), values, histograms, np.empty(0))), [*views.values()]
        )


def _embedded(waiting: list[_Pending], cache: Cache, embed: Embed) -> Iterator[Shot]:
    views = [view for pending in waiting for view in pending.views]
    features = iter(embed(views) if views else ())
    for pending in waiting:
        shot = pending.shot
        if pending.views:
            rows = np.stack(list(islice(features, len(pending.views))))
            shot = replace(shot, measured=replace(shot.measured, features=rows))
            cache.put(shot.key, shot.measured, [data_uri(view, _THUMBNAIL, 75) for view in pending.views])
        yield shot


def _ahead(tasks: Iterable[Callable[[], T]]) -> Iterator[T]:
    """Results in order. `Executor.map` would take every task at once, and so decode a whole video."""
    with ThreadPoolExecutor(_READERS) as pool:
        running = deque()
        for task in tasks:
            running.append(pool.submit(task))
            if len(running) > 2 * _READERS:
                yield running.popleft().result()
        yield from (future.result() for future in running)


def _spread(items: tuple[T, ...], count: int) -> tuple[T, ...]:
    if len(items) <= count:
        return items
    # Steps of the golden ratio never fall into step with a scene's cameras or a panorama's six faces.
    order = np.argsort(np.arange(len(items)) * (math.sqrt(5) - 1) / 2 % 1)
    return tuple(items[index] for index in np.sort(order[:count]))
