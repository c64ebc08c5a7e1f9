"""`find_planes`: from panoramas to plane masks, overlays and 3D models."""

import json
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from operator import attrgetter
from pathlib import Path, PurePosixPath

import numpy as np
from tqdm import tqdm

from ...core.coverage import AnyLens
from ...core.errors import UserError
from ...core.files import atomic, claim_folder
from ...core.footage import Footage, Frame, Note, open_footage, print_note
from ...core.images import write_image
from ...core.sphere import Projection
from ..options import check_height
from ..resizing import shrunk
from ..sam.choices import Mode, check_mode
from ..tracking.closing import USUAL_HEIGHT
from .label_files import LabelFiles, is_map_name
from .level import level_of
from .model import room_glb
from .pictures import draw_planes, write_mask
from .placing import Placement, place_planes
from .room import build_room
from .surfaces import LONGEST_SIDE, PlaneMaps

_WORTH_A_NOTE = 0.001  # of the picture
Sharpener = Callable[[np.ndarray, AnyLens, PlaneMaps], PlaneMaps]


@dataclass(frozen=True)
class FoundRoom:
    """What was written for one panorama. Its files are `stem` with the endings that docs/planes.md lists."""

    name: str
    stem: Path
    horizontal: int  # How many planes each mask holds
    vertical: int
    camera_height: float  # metres
    model: Path | None  # None if no plane could be placed


def find_planes(
    source: Path | str,
    out: Path | str,
    labels: Path | str | None = None,
    camera_height: float | None = None,
    sharpen: Mode | None = "fast",
    sam: Path | str | None = None,
    predictor: Path | str | None = None,
    fps: float = 0.1,
    projection: Projection | None = None,
    device: str | None = None,
    note: Note = print_note,
) -> list[FoundRoom]:
    """Write the masks, the overlay, the planes' positions and a GLB for each panorama of `source`.

    Coarse planes come from `labels`, or else the predictor. SAM sharpens them unless `sharpen` is None.
    """
    check_height(camera_height)
    if labels is not None and predictor is not None:
        raise UserError("--labels and --predictor both supply the coarse planes. Give one of them.")
    if sharpen:
        check_mode(sharpen)
    footage, out = open_footage(source, fps, projection, note), Path(out)
    if footage.kind == "folder":
        stills = tuple(still for still in footage.stills if not is_map_name(still.name))
        footage = replace(footage, stills=stills, count=len(stills))
    files = None if labels is None else LabelFiles(Path(labels))
    _check(replace(footage, note=lambda text: None), files)
    claim_folder(out)
    find_coarse = _coarse_finder(files, predictor, device)
    sharpener = _sharpener(sam, sharpen, device) if sharpen else None
    poses = {still.name: still.record and still.record.pose for still in footage.stills}
    stems, rooms = Counter(_stem(name).casefold() for name in poses), []
    for frame in tqdm(_panoramas(footage), "Planes", footage.count, unit="panorama", disable=None):
        pixels, lens = _working_copy(frame)
        coarse = find_coarse(frame.name, pixels, lens)
        versions = [sharpener(pixels, lens, coarse), coarse] if sharpener else [coarse]
        level = level_of(pixels, lens) if coarse.level is None else None
        # SAM usually straightens the line at a wall's foot, but a map that was exact is best left alone.
        placement = max(
            (place_planes(maps, lens, level) for maps in versions), key=attrgetter("straightness")
        )
        pose = poses.get(frame.name)
        height = camera_height or (pose and max(pose.position[2], 0)) or coarse.camera_height
        if not height and not rooms:
            note(f"The camera is taken to be {USUAL_HEIGHT} m high. For true sizes, give --camera-height.")
        stem = out / (frame.name if stems[_stem(frame.name).casefold()] > 1 else _stem(frame.name))
        rooms.append(_write(stem, frame, versions[0], placement, height or USUAL_HEIGHT, note))
    return rooms


def _stem(name: str) -> str:
    return str(PurePosixPath(name).with_suffix(""))


def _working_copy(frame: Frame) -> tuple[np.ndarray, AnyLens]:
    return shrunk(frame.pixels, frame.lens, LONGEST_SIDE)


def _panoramas(footage: Footage) -> Iterator[Frame]:
    found = False
    for frame in footage.frames(skip_unreadable=True):
        if frame.projection == "equirectangular":
            found = True
            yield frame
        elif footage.kind == "video":
            break
        else:
            footage.note(f"Skipped: {frame.path} is not a 360° panorama.")
    if not found:
        raise UserError(
            f"{footage.path} shows no 360° panorama that can be read, and a room is measured from one. "
            "Give 2:1 equirectangular pictures, or --projection equirectangular if these are stretched ones."
        )


def _check(footage: Footage, files: LabelFiles | None) -> None:
    """Meet every fault of the labels before the slow work starts."""
    for count, frame in enumerate(_panoramas(footage)):
        if files is None:
            return
        if count and not files.is_folder:
            raise UserError(
                f"{files.path} labels one panorama, but {footage.path} has several. "
                "Give --labels a folder of maps that are named after the pictures."
            )
        files.read(frame.name, _working_copy(frame)[1])


def _coarse_finder(
    files: LabelFiles | None, weights: Path | str | None, device: str | None
) -> Callable[[str, np.ndarray, AnyLens], PlaneMaps]:
    if files:
        return lambda name, pixels, lens: files.read(name, lens)
    from .predictor import load_predictor

    predictor = load_predictor(weights, device)
    return lambda name, pixels, lens: predictor.predict(pixels, lens)


def _sharpener(name: Path | str | None, mode: Mode, device: str | None) -> Sharpener:
    from ..sam.loading import load_sam
    from ..sam.sharpen import sharpen

    sam = load_sam(name, device)

    def sharpened(pixels: np.ndarray, lens: AnyLens, maps: PlaneMaps) -> PlaneMaps:
        horizontal, vertical = sharpen(sam, pixels, lens, [maps.horizontal, maps.vertical], mode)
        is_wall = (vertical > 0) & ((horizontal == 0) | (maps.horizontal == 0))
        return replace(maps, numbers=np.where(is_wall, vertical, horizontal))

    return sharpened


def _write(
    stem: Path, frame: Frame, maps: PlaneMaps, placement: Placement, height: float, note: Note
) -> FoundRoom:
    def file(ending: str) -> Path:
        return stem.with_name(f"{stem.name}.{ending}")

    pixels, lens = _working_copy(frame)
    write_image(file("overlay.jpg"), draw_planes(pixels, maps.numbers))
    full = maps.resized(*frame.pixels.shape[:2])
    write_mask(file("horizontal.png"), full.horizontal)
    write_mask(file("vertical.png"), full.vertical)

    seen = {number: maps.planes[number].kind for number in np.unique(maps.numbers).tolist() if number}
    entries = [
        {"number": number, "kind": kind, "normal": None, "distance": None} for number, kind in seen.items()
    ]
    for entry in entries:
        if (plane := placement.planes.get(entry["number"])) and plane.distance:
            entry["normal"] = (np.round(-plane.nearness * plane.distance, 5) + 0.0).tolist()
            entry["distance"] = round(plane.distance * height, 3)
    summary = {"image": frame.name, "camera_height": height, "rotation": placement.level.round(6).tolist()}
    with atomic(file("json")) as scratch:
        scratch.write_text(json.dumps({**summary, "planes": entries}, indent=1), "ascii")

    panels = build_room(maps.numbers, lens, placement)
    if panels:
        with atomic(file("glb")) as scratch:
            scratch.write_bytes(room_glb(panels, maps, frame.pixels, frame.lens, placement.level, height))
    matters = np.bincount(maps.numbers.ravel()) > _WORTH_A_NOTE * maps.numbers.size
    if unplaced := [
        maps.name(number) for number in seen if matters[number] and number not in placement.planes
    ]:
        note(
            f"{frame.name}: the model lacks {', '.join(unplaced)}. "
            "To be placed, a plane needs a label of its own and must be seen to meet another."
        )
    if not panels:
        note(f"{frame.name} has no model, since no floor or wall was found in it.")
    walls = sum(kind == "wall" for kind in seen.values())
    return FoundRoom(frame.name, stem, len(seen) - walls, walls, height, file("glb") if panels else None)
