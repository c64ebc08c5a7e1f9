"""A scene's labelled instances, read from the classes that its objects carry."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import bpy
import numpy as np
from mathutils.geometry import convex_hull_2d

from ..core.classes import CLASSES, class_key
from ..procgen.blender.build import APERTURE, CLASS
from ..procgen.plan import Box
from ..procgen.shapes import placement
from .edits import OPENING, PART_OF, SHAPE, shape_stamp

PLACEMENT = "panosite_placement"  # a generated object's matrix in full precision

SOLIDS = ("MESH", "CURVE", "SURFACE", "FONT")
IN_A_WALL = ("door", "door_frame", "inner_window", "outer_window", "elevator")
_SEEN_THROUGH = ("door_frame", "inner_window", "outer_window")
_SLACK = 0.1  # metres by which an edited part may fall short of its hole


@dataclass(frozen=True)
class Part:
    """One instance. Its first object speaks for the others."""

    class_name: str
    objects: tuple[bpy.types.Object, ...]

    @property
    def has_opening(self) -> bool:
        first = self.objects[0]
        usual = APERTURE in first or self.class_name in _SEEN_THROUGH
        return self.class_name in IN_A_WALL and bool(first.get(OPENING, usual))


def can_be_labelled(made: bpy.types.Object) -> bool:
    return made.type in SOLIDS or made.instance_collection is not None


def class_of(made: bpy.types.Object) -> str | None:
    name = class_key(str(made.get(CLASS, "")))
    return name if name in CLASSES else None


def rendered_objects(layer: bpy.types.LayerCollection) -> list[bpy.types.Object]:
    """The objects that a render of a view layer holds, given its root collection."""
    if layer.exclude or layer.collection.hide_render:
        return []
    found = [made for made in layer.collection.objects if not made.hide_render]
    return list(dict.fromkeys(itertools.chain(found, *map(rendered_objects, layer.children))))


def parts_of(objects: Iterable[bpy.types.Object]) -> list[Part]:
    members: dict[tuple[bpy.types.Object, str], list[bpy.types.Object]] = {}
    for made in objects:
        if CLASS in made and (class_name := class_of(made)) and can_be_labelled(made):
            members.setdefault((made.get(PART_OF) or made, class_name), []).append(made)
    return [
        Part(class_name, tuple(sorted(group, key=lambda made: made != first)))
        for (first, class_name), group in members.items()
    ]


def give_class(objects: Sequence[bpy.types.Object], class_name: str | None) -> None:
    for made in objects:
        if class_name:
            made[CLASS] = class_name
        else:
            for key in (CLASS, PART_OF, OPENING):
                made.pop(key, None)


def join(
    objects: Sequence[bpy.types.Object], class_name: str, everything: Iterable[bpy.types.Object]
) -> None:
    """Members point to one of them, so that a duplicate of them all is a new instance."""
    separate(objects, everything)
    first = max(objects, key=lambda made: APERTURE in made)
    give_class(objects, class_name)
    for made in objects:
        if made != first:
            made[PART_OF] = first


def separate(objects: Sequence[bpy.types.Object], everything: Iterable[bpy.types.Object]) -> None:
    """Each becomes an instance of its own. What is left of their instances stays together."""
    leaving = set(objects)
    for part in parts_of(everything):
        rest = [made for made in part.objects if made not in leaving]
        if len(rest) < len(part.objects):
            for made in part.objects:
                made.pop(PART_OF, None)
            for made in rest[1:]:
                made[PART_OF] = rest[0]


def matrix_of(made: bpy.types.Object) -> np.ndarray:
    """The (4, 4) place of an object in the world."""
    matrix = np.array(made.matrix_world)
    exact = np.reshape(made.get(PLACEMENT, matrix), (4, 4))
    return exact if np.allclose(exact, matrix, atol=1e-4) else matrix


def solids_of(part: Part, depsgraph: bpy.types.Depsgraph) -> Iterator[tuple[bpy.types.Object, np.ndarray]]:
    """Evaluated objects and their (4, 4) places. Each is valid only until the next is asked for."""
    for made in part.objects:
        if made.type in SOLIDS:
            yield made.evaluated_get(depsgraph), matrix_of(made)
    instancers = {made for made in part.objects if made.instance_collection}
    for one in depsgraph.object_instances if instancers else []:
        if one.is_instance and one.parent.original in instancers and one.object.type == "MESH":
            yield one.object, np.array(one.matrix_world)


def triangles_of(part: Part, depsgraph: bpy.types.Depsgraph) -> np.ndarray:
    """(N, 3, 3) corners in the world, with modifiers applied."""
    found = [np.empty((0, 3, 3))]
    for solid, matrix in solids_of(part, depsgraph):
        if (mesh := solid.to_mesh()) is not None:
            vertices = np.empty((len(mesh.vertices), 3), np.float32)
            corners = np.empty((len(mesh.loop_triangles), 3), np.int32)
            mesh.vertices.foreach_get("co", vertices.ravel())
            mesh.loop_triangles.foreach_get("vertices", corners.ravel())
            found.append((vertices @ matrix[:3, :3].T + matrix[:3, 3])[corners])
        solid.to_mesh_clear()
    return np.concatenate(found)


def extent_of(part: Part, triangles: np.ndarray) -> tuple[np.ndarray, Box] | None:
    """A (4, 4) frame and a box in it: the generated hole in the wall, or else the part's own extent."""
    first, points = part.objects[0], triangles.reshape(-1, 3)
    frame = matrix_of(first)
    if abs(np.linalg.det(frame)) < 1e-12:
        frame = np.eye(4)
    if part.has_opening and APERTURE in first:
        hole = np.reshape(first[APERTURE], (2, 3))
        # Applying a transform or moving the origin shifts the mesh away from its hole.
        if not len(points) or _as_generated(first) or _fills(_box(points, frame), hole):
            return frame, Box(*map(tuple, hole.tolist()))
    if not len(points):
        return None
    if part.class_name in IN_A_WALL:
        frame = _along_the_wall(points, frame)
    return frame, _box(points, frame)


def heading_of(frame: np.ndarray) -> float:
    return float(np.arctan2(frame[1, 0], frame[0, 0]))


def _as_generated(made: bpy.types.Object) -> bool:
    return made.type == "MESH" and made.get(SHAPE) == shape_stamp(made.data)


def _fills(box: Box, hole: np.ndarray) -> bool:
    slack = np.array([_SLACK, _SLACK + np.ptp(hole[:, 1]), _SLACK])
    return bool((box.low - slack <= hole[0]).all() and (hole[1] <= box.high + slack).all())


def _box(points: np.ndarray, frame: np.ndarray) -> Box:
    local = (points - frame[:3, 3]) @ np.linalg.inv(frame[:3, :3]).T
    return Box(tuple(local.min(axis=0).tolist()), tuple(local.max(axis=0).tolist()))


def _along_the_wall(points: np.ndarray, frame: np.ndarray) -> np.ndarray:
    """The upright frame in which the points are thinnest along y. The object's own axes win a near tie."""
    outline = points[convex_hull_2d(points[:, :2].tolist()), :2]
    sides = np.diff(outline, axis=0, append=outline[:1])  # The thinnest way lies along one of these.
    turns = np.append(heading_of(frame) + np.radians([0, 90]), np.arctan2(sides[:, 1], sides[:, 0]) % np.pi)
    depths = np.ptp(outline @ np.stack([-np.sin(turns), np.cos(turns)]), axis=0)
    depths[:2] -= 0.01
    return placement(*frame[:3, 3], turn=float(turns[depths.argmin()]))
