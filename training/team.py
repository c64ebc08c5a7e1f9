"""The processes of one run: a single one, or those that `torchrun` started on any number of machines."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import TypeVar

import torch
from torch import distributed

from ..core.errors import UserError
from ..core.footage import print_note
from ..inference.detectors.loading import best_device

T = TypeVar("T")
_LONGEST_VALIDATION = timedelta(hours=4)  # All but the leader wait it out.


@dataclass(frozen=True)
class Team:
    device: torch.device
    rank: int = 0
    size: int = 1

    @property
    def leads(self) -> bool:
        """Only the leader validates and writes."""
        return self.rank == 0

    def leaders(self, value: T) -> T:
        """The leader's value, for which the others wait. Clocks and scores differ, but all must act alike."""
        box = [value]
        if self.size > 1:
            distributed.broadcast_object_list(box, device=torch.device("cpu"))
        return box[0]

    def say(self, text: str) -> None:
        """Print a note once, however many processes there are."""
        if self.leads:
            print_note(text)

    def spare_cores(self) -> int:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        return max(cores // int(os.environ.get("LOCAL_WORLD_SIZE", 1)) - 1, 1)


@contextmanager
def join_team(device_name: str | None) -> Iterator[Team]:
    device = best_device(device_name)
    several = int(os.environ.get("WORLD_SIZE", 1)) > 1
    if device.type == "cuda":
        device = torch.device("cuda", _own_gpu() if several else device.index or 0)
        torch.cuda.set_device(device)
    if not several:
        yield Team(device)
        return
    backend = "cpu:gloo,cuda:nccl" if device.type == "cuda" and distributed.is_nccl_available() else "gloo"
    distributed.init_process_group(backend, timeout=_LONGEST_VALIDATION)
    try:
        yield Team(device, distributed.get_rank(), distributed.get_world_size())
    finally:
        distributed.destroy_process_group()


def _own_gpu() -> int:
    place, count = int(os.environ.get("LOCAL_RANK", 0)), torch.cuda.device_count()
    if place >= count:
        raise UserError(f"This machine has more processes than GPUs. Give torchrun --nproc-per-node {count}.")
    return place
