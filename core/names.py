"""Finding a file by a name that another tool or another machine wrote down."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable


def name_parts(name: str) -> tuple[str, ...]:
    """A path's parts, without the differences between systems: separator, letter case and Unicode form."""
    plain = unicodedata.normalize("NFC", name).casefold().replace("\\", "/")
    return tuple(part for part in plain.split("/") if part not in ("", "."))


class NameIndex:
    """Paths that can be looked up by their endings."""

    def __init__(self, names: Iterable[str]) -> None:
        self._places: dict[tuple[str, ...], list[int]] = defaultdict(list)
        for place, name in enumerate(names):
            parts = ("/", *name_parts(name))
            for start in range(len(parts)):
                self._places[parts[start:]].append(place)

    def find(self, name: str) -> list[int]:
        """The places of the paths that share the longest ending with `name`: its last part at least."""
        parts = ("/", *name_parts(name))
        endings = (parts[start:] for start in range(len(parts)))
        return next((self._places[ending] for ending in endings if ending in self._places), [])
