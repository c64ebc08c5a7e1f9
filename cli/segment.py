"""`panosite segment`: what stands where in a video or in images."""

import argparse
from dataclasses import fields
from pathlib import Path

from ..inference.options import CHOICES, Options
from ..inference.sam.choices import SAM_HELP


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("input", type=Path, metavar="INPUT", help="a video, an image, a folder of images or a dataset")
    add("out", type=Path, metavar="OUT", help="a new folder, or that of an interrupted run to resume")
    add("--model", type=Path, metavar="DIR", help="a folder that `train` wrote (default: the starter)")
    add("--fps", type=float, metavar="F", help=f"frames to take each second (default: {Options.fps:g})")
    add("--threshold", type=float, metavar="T", help="lowest score to report (default: the model's own)")
    add("--refine", action="store_true", help="sharpen the masks with SAM, which is slower")
    add("--no-overlays", action="store_true", help="do not draw the masks on the footage")

    add = parser.add_argument_group("footage").add_argument
    add(
        "--camera-height",
        type=float,
        metavar="M",
        help="metres from floor to lens (default: judged from doors)",
    )
    add("--walk", action="store_true", help="track through a folder's images as frames taken at --fps")
    add("--projection", choices=CHOICES["projection"], help="default: from the tags and the shape")

    add = parser.add_argument_group("method").add_argument
    add(
        "--layout", choices=CHOICES["layout"], help="the views (default: fast for walks, thorough for stills)"
    )
    add("--stitch", choices=CHOICES["stitch"], help=f"how views are joined (default: {Options.stitch})")
    add("--tracker", choices=CHOICES["tracker"], help=f"how frames are joined (default: {Options.tracker})")
    add("--sam", metavar="NAME", help=f"for --refine: {SAM_HELP}")
    add("--backend", choices=CHOICES["backend"], help="default: the quickest that agrees with float32")
    add("--device", help="such as cpu or cuda:1 (default: a GPU if there is one)")


def run(arguments: argparse.Namespace) -> None:
    from ..inference.segment import segment

    given = {field.name: getattr(arguments, field.name) for field in fields(Options)}
    options = {name: value for name, value in given.items() if value is not None}
    summary = segment(arguments.input, arguments.out, overlays=not arguments.no_overlays, **options)
    total, frames = summary.objects.total(), summary.frames
    print(f"{total} object{'s' * (total != 1)} in {frames} frame{'s' * (frames != 1)}")
    for name, count in summary.objects.items():
        if count:
            print(f"{count:6d}  {name}")
    print(f"Report: {summary.folder / 'index.html'}")
