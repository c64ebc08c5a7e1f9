"""The workers of one machine, and a run on them."""

from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import closing
from itertools import islice
from pathlib import Path
from queue import SimpleQueue
from typing import NamedTuple

import loky
import psutil

from ..procgen.store import Store
from .inside_worker import Drawn
from .worker import Failure, Order, Worker, memory_per_worker


class Result(NamedTuple):
    """A scene that is now in the store, with its render time and how many render at once; or its failure."""

    index: int
    seconds: float = 0.0
    at_once: int = 1
    failure: Failure | None = None


def share_out(cores: int, gpus: int, workers: int) -> list[tuple[int, int | None]]:
    """Each worker's threads and GPU, such that all are used."""
    return [
        (max(1, cores // workers + (place < cores % workers)), place % gpus if gpus else None)
        for place in range(workers)
    ]


class Crew:
    """By default one worker per GPU, or else one per core as far as memory allows, but `at_most` so many."""

    def __init__(self, order: Order) -> None:
        self._order = order
        self._workers = [Worker(order)]
        self._idle: SimpleQueue[Worker] = SimpleQueue()

    def hire(self, cores: int, at_most: int, workers: int | None = None) -> int:
        gpus = self._workers[0].count_gpus()
        fit = psutil.virtual_memory().available // memory_per_worker(self._order.job)
        count = max(1, min(at_most, workers or gpus or min(cores, fit)))
        if count > 1:  # The first has started Blender with a thread for every core.
            self.close()
            self._workers = [Worker(self._order) for _ in range(count)]
        for worker, (threads, gpu) in zip(self._workers, share_out(cores, gpus, count), strict=True):
            worker.threads, worker.gpu = threads, gpu
            self._idle.put(worker)
        return count

    def draw(self, index: int, stage: Path) -> Drawn | Failure:
        """Render a scene on the next worker that is free."""
        worker = self._idle.get()
        try:
            return worker.draw(index, stage)
        finally:
            self._idle.put(worker)

    def close(self) -> None:
        for worker in self._workers:
            worker.close()


def run_here(order: Order, indices: Sequence[int], store: Store, workers: int | None) -> Iterator[Result]:
    """Render scenes into the store on this machine. Closing the iterator kills the workers."""

    def render(index: int) -> Result:
        with store.staging() as stage:
            drawn = crew.draw(index, stage)
            if isinstance(drawn, Failure):
                return Result(index, failure=drawn)
            store.commit(index, stage, drawn.pictures)
        return Result(index, drawn.seconds, count)

    with closing(Crew(order)) as crew:
        count = crew.hire(loky.cpu_count(), len(indices), workers)
        # The crew is closed first, which ends the threads' waiting.
        with ThreadPoolExecutor(count) as threads, closing(crew):
            waiting = iter(indices)
            running: set[Future[Result]] = set()
            while running := running | {
                threads.submit(render, index) for index in islice(waiting, 2 * count - len(running))
            }:
                done, running = wait(running, 1, FIRST_COMPLETED)  # Windows takes Ctrl-C only between waits.
                yield from (future.result() for future in done)
