"""`panosite compare`"""

import argparse
from dataclasses import fields
from pathlib import Path
from typing import get_args

from ..core.sphere import Projection
from ..stats.dashboard.options import Options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("real", metavar="REAL", type=Path, help="a dataset, a folder of images or a video")
    add("synthetic", metavar="SYNTHETIC", type=Path, help="the batch to judge, in any of the same forms")
    add("out", metavar="OUT", type=Path, help="a new folder for index.html and summary.json")
    add(
        "--model",
        metavar="NAME",
        help="DINOv2 on the hub or in a folder; facebook/dinov2-small is quicker (default: %(default)s)",
    )
    add("--limit", metavar="N", type=int, help="most pictures from each side (default: %(default)s)")
    add("--resolution", metavar="PX", type=int, help="most pixels across a view (default: %(default)s)")
    add("--fps", metavar="F", type=float, help="frames a second taken from a video (default: %(default)s)")
    add("--projection", choices=get_args(Projection), help="of all pictures (default: by tags and shape)")
    add(
        "--photo-fov",
        metavar="DEGREES",
        type=float,
        help="angle along an ordinary photograph's long side (default: %(default)s)",
    )
    add("--exact", action="store_true", help="run the model in float32, even where that is slower")
    add("--no-cache", dest="cache", action="store_false", help="neither read nor keep measured pictures")
    add("--seed", metavar="S", type=int, help="of the resampling behind the intervals (default: %(default)s)")
    parser.set_defaults(**vars(Options()))


def run(arguments: argparse.Namespace) -> None:
    from ..stats.dashboard.compare import compare
    from ..stats.dashboard.summary import as_text

    options = Options(**{option.name: getattr(arguments, option.name) for option in fields(Options)})
    summary = compare(arguments.real, arguments.synthetic, arguments.out, options)
    print(f"{as_text(summary)}\n\nOpen {arguments.out / 'index.html'}")
