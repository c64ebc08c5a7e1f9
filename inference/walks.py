"""A tracker for each walk in the footage, and none for unrelated photographs."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

from ..core.dataset import Instance, Picture
from ..core.footage import Footage, Frame
from .options import Options
from .tracking.choose import Tracker, make_tracker
from .tracking.sightings import score_of
from .tracking.survey import Survey


class Walks:
    """Call `follow` on every frame in order, then `finish`, and then `revised`."""

    def __init__(self, footage: Footage, options: Options, threshold: float) -> None:
        self._threshold = threshold
        self._names = footage.walks
        self._kind = options.tracker
        self._height = options.camera_height
        self._walking: dict[str, Tracker] = {}  # The walk that is being followed, if any
        self._surveys: dict[str, Survey] = {}

    @property
    def faintest(self) -> float:
        """The lowest score worth stitching, since a frame that sees the object well can raise it."""
        return self._threshold / 2 if self._names and self._kind == "sphere" else self._threshold

    def follow(self, frame: Frame, instances: tuple[Instance, ...]) -> tuple[Instance, ...]:
        if frame.sequence is None or frame.sequence not in self._names or frame.time is None:
            return instances
        if frame.sequence not in self._walking:
            self._end_walk()
            self._walking[frame.sequence] = make_tracker(
                self._kind, frame.projection, self._height, frame.coverage, self._threshold
            )
        return self._walking[frame.sequence].update(frame.pixels, frame.time, instances)

    def finish(self) -> list[str]:
        """What the trackers have to say, such as that a path could not be estimated."""
        self._end_walk()
        several = len(self._surveys) > 1
        return [
            f"{name}: {text}" if several else text for name, s in self._surveys.items() for text in s.notes
        ]

    def revised(self, pictures: Iterable[Picture]) -> Iterator[Picture]:
        """The pictures with what only the whole walk tells: final ids, voted classes and positions.

        Ids count up as objects are first reported, so an object has one number in the overlay and the report.
        """
        places: Counter[str] = Counter()
        numbers: dict[tuple[str, int], int] = {}
        for picture in pictures:
            if (walk := picture.sequence) not in self._surveys:
                yield replace(picture, instances=self._reported(picture.instances))
                continue
            final = self._surveys[walk].revise(places[walk], picture)
            places[walk] += 1
            instances = (
                replace(i, track_id=i.track_id and numbers.setdefault((walk, i.track_id), len(numbers) + 1))
                for i in self._reported(final.instances)
            )
            yield replace(final, instances=tuple(instances))

    def _reported(self, instances: tuple[Instance, ...]) -> tuple[Instance, ...]:
        return tuple(instance for instance in instances if score_of(instance) >= self._threshold)

    def _end_walk(self) -> None:
        self._surveys |= {name: tracker.finish() for name, tracker in self._walking.items()}
        self._walking.clear()
