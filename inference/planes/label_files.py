"""A user's own planes: PanoPlane360's EXR pair, PNG label maps, or a generated dataset's true planes."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

import numpy as np
from PIL import Image

from ...core.coverage import AnyLens, PartialLens
from ...core.dataset import Picture, blamed_on, is_dataset, is_full_sphere, read_dataset
from ...core.errors import UserError
from ...core.files import inside
from ...core.images import list_files, read_header
from ...core.names import NameIndex, name_parts
from ..resizing import resized_labels
from .junctions import judge_kinds
from .level import without_yaw
from .surfaces import MOST_PLANES, Plane, PlaneMaps

_PAIRS = (("h_planes.exr", "v_planes.exr"), ("horizontal.png", "vertical.png"))
_ENDINGS = (*(ending for pair in _PAIRS for ending in pair), "planes.png")
_NAME = re.compile(rf"(?:(.*)[._])?({'|'.join(map(re.escape, _ENDINGS))})|(.*)\.(png)", re.IGNORECASE)
_BAND = 352 / 1024  # PanoPlane360 cuts 80 of 512 rows from the top and from the bottom.
_WIDEST_EXR = 8192
_TAKES = "--labels takes a PNG label map, NAME.h_planes.exr beside NAME.v_planes.exr, or a folder of them."


class LabelFiles:
    """Finds each picture's labels under a path. One file or pair is taken whatever the picture's name."""

    def __init__(self, path: Path) -> None:
        self.path, self.is_folder = path, path.is_dir()
        self._records = {}
        if is_dataset(path):
            records = [picture for picture in read_dataset(path).pictures if "planes" in picture.extra]
            self._records = {inside(path, picture.extra["planes"]): picture for picture in records}
        if path.is_file() and not _NAME.fullmatch(path.name):
            raise UserError(f"{path} is not named as a map of planes is. {_TAKES}")
        groups: dict[str, dict[str, Path]] = defaultdict(dict)
        for file in self._records or (list_files(path) if self.is_folder else path.parent.glob("*")):
            if parts := _NAME.fullmatch(file.name):
                stem, ending = parts[1] or parts[3] or "", (parts[2] or parts[4]).lower()
                if self.is_folder or _is_named(path, file, stem, ending):
                    groups["/".join(name_parts(f"{file.parent}/{stem}"))][ending] = file
        if not groups:
            raise UserError(
                f"{path} {'holds no maps of planes' if self.is_folder else 'does not exist'}. {_TAKES}"
            )
        self._groups, self._index = list(groups.values()), NameIndex(groups)

    def read(self, name: str, lens: AnyLens) -> PlaneMaps:
        """The planes of the picture called `name`, on a map of the lens's size."""
        stem = PurePosixPath(name).with_suffix("")
        places = self._index.find(str(stem)) if self.is_folder else [0]
        if not places:
            raise UserError(
                f"{self.path} has no labels for {name}. "
                f"Add {stem.name}.png, or {stem.name}.h_planes.exr and {stem.name}.v_planes.exr."
            )
        if len(places) > 1:
            first, second = (next(iter(self._groups[place].values())) for place in places[:2])
            raise UserError(f"Both {first} and {second} could be the labels of {name}. Remove one.")
        files = self._groups[places[0]]
        for pair, reader in zip(_PAIRS, (_read_exr_pair, _read_png_pair), strict=True):
            if halves := [ending for ending in pair if ending in files]:
                if len(halves) == 1:
                    file, [missing] = files[halves[0]], set(pair) - set(halves)
                    raise UserError(
                        f"{file} is half of a pair: {file.name[: -len(halves[0])]}{missing} is missing. "
                        "Put the two files in one folder."
                    )
                return reader(files[pair[0]], files[pair[1]], lens)
        file = files.get("planes.png") or files["png"]
        numbers, values = _numbered(file, _read_png(file, lens))
        if file in self._records:
            return _true_planes(file, numbers, values, self._records[file])
        return PlaneMaps(numbers, judge_kinds(numbers, lens))


def is_map_name(name: str) -> bool:
    """Whether a file is named as a map of planes or an overlay is, and so is no photograph."""
    return name.lower().endswith(tuple(f".{ending}" for ending in (*_ENDINGS, "overlay.jpg")))


def _is_named(path: Path, file: Path, stem: str, ending: str) -> bool:
    """Whether `file` is the one that `path` names, the other half of its pair, or begins as `path` does."""
    if not path.is_file():
        return stem == path.name and ending != "png"
    parts = _NAME.fullmatch(path.name)
    assert parts
    paired = any({ending, (parts[2] or "").lower()} == set(pair) for pair in _PAIRS)
    return file.name == path.name or (paired and stem.casefold() == (parts[1] or "").casefold())


def _read_png(path: Path, lens: AnyLens) -> np.ndarray:
    """A whole number for each pixel of the lens: a grey level, a palette's index or a colour."""
    header = read_header(path)
    if abs(header.width / header.height * lens.height / lens.width - 1) > 0.02:
        raise UserError(
            f"{path} is {header.width}×{header.height}, which is not the shape of its panorama "
            f"({lens.width / lens.height:.3g}:1). Save the label map at the panorama's size."
        )
    try:
        with Image.open(path, formats=["PNG"]) as image:
            values = np.asarray(image) if len(image.getbands()) == 1 else None
            if values is None or image.mode == "P":
                packed = np.asarray(image.convert("RGBA")).view(">u4")[..., 0]
                colours = (packed >> 8) * (packed & 255 > 0)
                # An editor may reorder a palette, and then black is no longer its first entry.
                if values is None or (colours[values == 0].any() and not colours.all()):
                    values = colours
    except (OSError, SyntaxError, ValueError) as error:
        raise UserError(
            f"{path} cannot be read as a PNG ({error}). Save the label map as a PNG again."
        ) from error
    return resized_labels(values, (lens.height, lens.width)).astype(np.int64)


def _numbered(path: Path, values: np.ndarray, first: int = 1) -> tuple[np.ndarray, np.ndarray]:
    """A uint8 map that counts the distinct non-zero values from `first`, and those values."""
    distinct = np.unique(values[values != 0])
    if first + len(distinct) - 1 > MOST_PLANES:
        raise UserError(
            f"{path} has {len(distinct)} distinct values, and a picture may have {MOST_PLANES} planes. "
            "Give each plane one value, and do not smooth or compress the map."
        )
    return ((np.searchsorted(distinct, values) + first) * (values != 0)).astype(np.uint8), distinct


def _read_png_pair(horizontal: Path, vertical: Path, lens: AnyLens) -> PlaneMaps:
    level, levels = _numbered(horizontal, _read_png(horizontal, lens))
    upright, walls = _numbered(vertical, _read_png(vertical, lens), len(levels) + 1)
    planes = judge_kinds(level, lens, horizontal=True)
    planes |= {len(levels) + 1 + k: Plane("wall") for k in range(len(walls))}
    return PlaneMaps(np.where(level > 0, level, upright), planes)


def _true_planes(path: Path, numbers: np.ndarray, values: np.ndarray, picture: Picture) -> PlaneMaps:
    with blamed_on(f"{path} does not match its dataset's plane_list and pose", "Generate the dataset again."):
        if picture.pose is None:
            raise KeyError("pose")
        level, position, planes = without_yaw(picture.pose.matrix), picture.pose.position, {}
        for number, value in enumerate(values.tolist(), 1):
            entry = picture.extra["plane_list"][value - 1]
            x, y, _ = (level @ picture.pose.matrix.T @ entry["normal"]).tolist()
            distance = abs(float(np.dot(entry["normal"], position)) - entry["offset"]) / position[2]
            planes[number] = Plane(entry["kind"], distance, (x, y) if entry["kind"] == "wall" else None)
    return PlaneMaps(numbers, planes, True, level, position[2])


def _read_exr_pair(horizontal: Path, vertical: Path, lens: AnyLens) -> PlaneMaps:
    heights, lines = _read_exr(horizontal, 1)[..., 0], _read_exr(vertical, 3)
    (rows, columns), shape = heights.shape, lines.shape[:2]
    if heights.shape != shape:
        raise UserError(
            f"{horizontal} is {columns}×{rows}, but {vertical.name} is {shape[1]}×{shape[0]}. "
            "Give the two files that PanoPlane360 wrote for one panorama."
        )
    if isinstance(lens, PartialLens):
        raise UserError(
            f"{horizontal} is for a whole, level panorama, and its picture is cropped or tilted. Give a PNG."
        )
    level, levels = _numbered(horizontal, heights)
    # Equal rows of three become equal whole numbers: each coefficient's rank is a digit.
    ranks = [np.unique(channel, return_inverse=True)[1].ravel() for channel in np.moveaxis(lines, 2, 0)]
    keys = (
        np.ravel_multi_index(ranks, [min(int(rank.max()) + 1, 1 << 20) for rank in ranks], "clip") + 1
    ).reshape(shape)
    upright, walls = _numbered(vertical, keys * lines[..., :2].any(axis=2), len(levels) + 1)

    areas = np.bincount(level.ravel(), minlength=len(levels) + 1)[1:] * (levels < 0)
    camera_height = -float(levels[areas.argmax()]) if areas.any() else None
    planes = {
        number: Plane("floor" if height < 0 else "ceiling", camera_height and abs(height) / camera_height)
        for number, height in enumerate(levels.tolist(), 1)
    }
    for number in range(len(levels) + 1, len(levels) + len(walls) + 1):
        planes[number] = _wall(lines[upright == number][0].tolist(), camera_height)
    cut = columns // 2 - rows
    numbers = np.pad(
        np.where(level > 0, level, upright), ((max(0, cut // 2), max(0, cut - cut // 2)), (0, 0))
    )
    return PlaneMaps(numbers, planes, True, np.eye(3), camera_height).resized(lens.height, lens.width)


def _wall(line: Sequence[float], camera_height: float | None) -> Plane:
    """From ax + by + c = 0 in PanoPlane360's frame, which is ours turned by half a turn."""
    a, b, c = line
    if not (c and camera_height):
        return Plane("wall")
    length = math.copysign(math.hypot(a, b), c)
    return Plane("wall", c / length / camera_height, (-a / length, -b / length))


def _read_exr(path: Path, count: int) -> np.ndarray:
    """float32 (height, width, count). What is not a number is no plane."""
    import OpenEXR

    again = "Give the file as PanoPlane360 wrote it."
    try:
        with path.open("rb") as stream:
            low, high = OpenEXR.File(stream, header_only=True).header()["dataWindow"]
            width, height = (np.subtract(high, low, dtype=np.int64) + 1).tolist()
            if width > _WIDEST_EXR or not (
                is_full_sphere(width, height) or abs(height / width - _BAND) < 0.004
            ):
                raise UserError(
                    f"{path} is {width}×{height}, which is not the shape of such a map: 1024×352 or 2:1, "
                    f"and at most {_WIDEST_EXR} wide. {again}"
                )
            stream.seek(0)
            channels = dict(OpenEXR.File(stream, separate_channels=True).channels())
    except (RuntimeError, ValueError, IndexError) as error:
        raise UserError(f"{path} is damaged, or is not an EXR file. {again}") from error
    names = "RGB" if count == 3 else list(channels)
    if len(channels) != count or set(names) != set(channels):
        wanted = "one, the height" if count == 1 else "R, G and B, the wall's a, b and c"
        raise UserError(f"{path} has the channels {', '.join(channels)}, and should have {wanted}. {again}")
    values = np.dstack([channels[name].pixels for name in names]).astype(np.float32)
    return np.where(np.isfinite(values).all(axis=2, keepdims=True), values, 0)
