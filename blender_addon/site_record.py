"""Which of a scene's objects the generator made. Everything else is the artist's.

The scene points to them. A mark on the objects would not do, since duplicates inherit it.
"""

from dataclasses import dataclass
from typing import Any

import bpy

SITE = "panosite_site"


@dataclass(frozen=True)
class SiteRecord:
    """It is kept as a plain custom property, so that it reads the same where the add-on is not enabled."""

    recipe: str  # all that the site depends on
    name: str
    scenario: str
    stage: str
    seed: int
    index: int
    objects: tuple[Any, ...]  # elements by id, then lamps and cameras; None for one that is gone
    stamps: tuple[int, ...]  # of each object as it was made
    collection: Any
    sky: Any

    @classmethod
    def of(cls, scene: bpy.types.Scene) -> "SiteRecord | None":
        """None if the scene holds no generated object, as when only another scene's settings were copied."""
        if SITE not in scene:
            return None
        stored, present = scene[SITE].to_dict(), set(scene.objects)
        objects = [stored["objects"].get(str(place)) for place in range(len(stored["stamps"]))]
        if present.isdisjoint(objects):
            return None
        objects = tuple(made if made in present else None for made in objects)
        return cls(**stored | {"objects": objects, "stamps": tuple(stored["stamps"])})

    def store(self, scene: bpy.types.Scene) -> None:
        scene[SITE] = vars(self) | {"objects": {str(place): made for place, made in enumerate(self.objects)}}

    @property
    def remaining(self) -> list[bpy.types.Object]:
        return [made for made in self.objects if made is not None]
