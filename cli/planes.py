"""`panosite planes`: walls, floor and ceiling as masks and as a 3D model."""

import argparse
from pathlib import Path

from ..inference.options import CHOICES
from ..inference.sam.choices import MODES, SAM_HELP


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("input", type=Path, metavar="INPUT", help="a panorama, a folder of them, a dataset or a 360° video")
    add("out", type=Path, metavar="OUT", help="a new folder")
    add(
        "--labels",
        type=Path,
        metavar="PATH",
        help="your own coarse planes: a PNG label map, either file of PanoPlane360's EXR pair, "
        "or a folder of them named after the pictures (default: the built-in predictor's)",
    )
    add(
        "--camera-height",
        type=float,
        metavar="M",
        help="metres from floor to lens, for the scale (default: the dataset's or the labels', else 1.7)",
    )
    add("--fps", type=float, metavar="F", help="frames of a video to take each second (default: 0.1)")
    add("--projection", choices=CHOICES["projection"], help="default: from the tags and the shape")

    add = parser.add_argument_group("method").add_argument
    add(
        "--sharpen",
        choices=(*MODES, "none"),
        default="fast",
        help="how SAM sharpens the planes (default: fast)",
    )
    add("--sam", metavar="NAME", help=SAM_HELP)
    add("--predictor", type=Path, metavar="FILE", help="weights that panosite.training.planes wrote")
    add("--device", help="such as cpu or cuda:1 (default: a GPU if there is one)")


def run(arguments: argparse.Namespace) -> None:
    from ..inference.planes.find import find_planes

    names = ("labels", "camera_height", "fps", "projection", "sam", "predictor", "device")
    options = {name: value for name in names if (value := getattr(arguments, name)) is not None}
    sharpen = None if arguments.sharpen == "none" else arguments.sharpen
    for room in find_planes(arguments.input, arguments.out, sharpen=sharpen, **options):
        planes = f"{room.horizontal} horizontal and {room.vertical} vertical planes"
        print(f"{room.name}: {planes}, {room.model or 'no model'}")
