"""The one error that users see without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class UserError(Exception):
    """A mistake that the user can mend. The message names the file, the cause and the fix."""


def suggest(name: str, known: Iterable[str], cutoff: float = 0.6) -> str:
    """A sentence that points from a mistyped name to the nearest known one, or lists them all."""
    names = list(known)
    nearest = get_close_matches(name.lower(), names, n=1, cutoff=cutoff)
    return f"Did you mean '{nearest[0]}'?" if nearest else f"Choose from: {', '.join(names)}."
