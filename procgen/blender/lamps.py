"""Spends a render's samples on the lamps that reach what the camera sees.

Cycles picks one lamp for each sample, by its power and distance, and knows nothing of walls. Indoors, most
samples then go to the sun and to other rooms' lamps, and are lost. A lamp whose power is lowered, and raised
again in a shader that Cycles cannot foresee, shines as before and is picked less often.
"""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import bpy
import numpy as np

from ...core.sphere import Lens
from ..relight import Geometry
from .build import camera_pose

PROBES = 12  # along each side of the picture
LEAST_SHARE = 0.02  # A lamp that no probe sees may still light a corner, or a wall out of view.
AMBIENT = 0.5  # the bounced light, as a share of the usual direct light
CLEARANCE = 0.02  # metres
SUN_DISTANCE = 100  # metres; also the farthest probe


@contextmanager
def favouring_seen_lamps(
    scene: bpy.types.Scene, lamps: Sequence[bpy.types.Object], view: Geometry, lens: Lens
) -> Iterator[None]:
    """`view` is what the scene's camera sees. The light stays the same, but for its noise."""
    scene.view_layers[0].update()
    points, normals = _probes(scene.camera, view, lens)
    light = np.zeros((2, len(lamps), len(points)))
    for place, lamp in enumerate(lamps):
        light[:, place] = _light_on(points, normals, lamp, scene)
    shares = dict(zip((lamp.data for lamp in lamps), _best_shares(*light), strict=True))
    with ExitStack() as undo:
        for data, share in shares.items():
            _pick_less_often(data, share, undo)
        yield


def _best_shares(unhindered: np.ndarray, arriving: np.ndarray) -> np.ndarray:
    """Factors on how often each lamp is picked, for the least noise in the `arriving` light (lamps, probes).

    Cycles picks a lamp in proportion to its factor and its `unhindered` light.
    """
    shares, lit = np.ones(len(arriving)), arriving.any(axis=0)
    if not lit.any():
        return shares
    unhindered, arriving = unhindered[:, lit], arriving[:, lit]
    seen = arriving.sum(axis=0) + AMBIENT * np.median(arriving.sum(axis=0))
    for _ in range(8):
        # At a probe, the variance is the product of these two. The sum of its roots is made least.
        spent, missed = shares @ unhindered, 1 / shares @ arriving
        gain = np.sqrt(spent / missed) / seen
        shares = np.sqrt(arriving @ gain / (unhindered @ (gain * missed / spent) + 1e-30))
        shares = np.maximum(shares / shares.max(), LEAST_SHARE)
    return shares


def _probes(camera: bpy.types.Object, view: Geometry, lens: Lens) -> tuple[np.ndarray, np.ndarray]:
    """Points (N, 3) just off the surfaces in view, and their normals."""
    grid = np.ix_(*((np.arange(PROBES) * 2 + 1) * side // (2 * PROBES) for side in view.distance.shape))
    pose, distances = camera_pose(camera), view.distance[grid]
    normals = view.normals.transpose(1, 2, 0)[grid]
    points = pose.position + lens.rays()[grid] @ pose.matrix.T * distances[..., None] + CLEARANCE * normals
    return points[distances < SUN_DISTANCE], normals[distances < SUN_DISTANCE]


def _light_on(
    points: np.ndarray, normals: np.ndarray, lamp: bpy.types.Object, scene: bpy.types.Scene
) -> tuple[np.ndarray, np.ndarray]:
    """A lamp's light on each point if nothing stood in its way, and as things stand."""
    matrix, data = np.array(lamp.matrix_world), lamp.data
    lamp_places = points + matrix[:3, 2] * SUN_DISTANCE if data.type == "SUN" else matrix[:3, 3]
    ways = lamp_places - points
    if data.type == "AREA":
        spots = np.random.default_rng(0).uniform(-0.5, 0.5, (len(points), 2)) * (data.size, data.size_y)
        ways += spots @ matrix[:3, :2].T
    lengths = np.linalg.norm(ways, axis=1) + 1e-9
    ways /= lengths[:, None]
    light = (ways * normals).sum(axis=1).clip(0) * abs(data.energy)
    light *= 1 / 4 if data.type == "POINT" else (ways @ matrix[:3, 2]).clip(0)
    if data.type != "SUN":
        light /= np.pi * (lengths**2 + 1)
    depsgraph, reaches = scene.view_layers[0].depsgraph, light > 0
    for k in np.flatnonzero(reaches):
        length = max(0, lengths[k] - CLEARANCE)
        reaches[k] = not scene.ray_cast(depsgraph, points[k], ways[k], distance=length)[0]
    return light, light * reaches


def _pick_less_often(data: Any, share: float, undo: ExitStack) -> None:
    """A lamp with a shader of the user's own is left as it is."""
    if data.node_tree is None:
        data.use_nodes = True
    tree: Any = data.node_tree
    nodes = {node.type: node for node in tree.nodes}
    if not getattr(data, "use_nodes", True) or nodes.keys() != {"EMISSION", "OUTPUT_LIGHT"}:
        return
    strength = nodes["EMISSION"].inputs["Strength"]
    path, raised = tree.nodes.new("ShaderNodeLightPath"), tree.nodes.new("ShaderNodeMath")
    raised.inputs[1].default_value = strength.default_value / share
    tree.links.new(path.outputs["Is Shadow Ray"], raised.inputs[0])  # It adds 0.
    tree.links.new(raised.outputs[0], strength)
    for node in (path, raised):
        undo.callback(tree.nodes.remove, node)
    undo.callback(setattr, data, "energy", data.energy)
    data.energy *= share
