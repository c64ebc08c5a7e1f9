"""The progress bar of a batch."""

import sys

from tqdm import tqdm


def scene_bar(verb: str, total: int, done: int, shown: bool) -> tqdm:
    """In a log file, where each update stays, it is updated twice a minute."""
    interval = 0.2 if sys.stderr.isatty() else 30
    return tqdm(
        desc=verb,
        total=total,
        initial=done,
        unit="scene",
        smoothing=0.05,
        mininterval=interval,
        maxinterval=2 * interval,
        disable=not shown or done == total,
    )
