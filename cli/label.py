"""`panosite label`: first labels for a new site, to correct in CVAT."""

import argparse
from pathlib import Path

from ..inference.options import CHOICES, Options
from ..inference.sam.choices import SAM_HELP
from ..training.labelling.limits import FRAMES

_LISTED = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("input", type=Path, metavar="INPUT", help="a video, an image, a folder of images or a dataset")
    add("out", type=Path, metavar="OUT", help="a new folder, or that of an interrupted run to resume")
    add("--frames", type=int, metavar="N", help=f"the most frames to label (default: {FRAMES})")
    add("--model", type=Path, metavar="DIR", help="a folder that `train` wrote (default: the starter)")
    add("--fps", type=float, metavar="F", help=f"frames a second to choose from (default: {Options.fps:g})")
    add("--threshold", type=float, metavar="T", help="lowest score to label (default: the model's own)")
    add("--sam", metavar="NAME", help=SAM_HELP)
    add("--no-refine", dest="refine", action="store_false", help="keep the detector's masks, without SAM")
    add("--projection", choices=CHOICES["projection"], help="default: from the tags and the shape")
    add("--device", help="such as cpu or cuda:1 (default: a GPU if there is one)")


def run(arguments: argparse.Namespace) -> None:
    from ..training.labelling.label import label

    names = "frames", "model", "fps", "threshold", "sam", "refine", "projection", "device"
    given = {name: value for name in names if (value := getattr(arguments, name)) is not None}
    labels = label(arguments.input, arguments.out, **given)
    objects = sum(len(picture.instances) for picture in labels.pictures)
    print(f"{objects} model-labelled objects in {len(labels.pictures)} of {labels.frames_seen} frames")
    print("Doubt  Frame")
    for picture in labels.pictures[:_LISTED]:
        name, reasons = picture.file_name.removeprefix("images/"), "; ".join(picture.extra["reasons"])
        print(f"{picture.extra['doubt']:5.1f}  {name}  {reasons}".rstrip())
    print(f"All frames, the doubtful first: {labels.folder / 'index.html'}")
    print(f"For CVAT, as COCO 1.0: {labels.archive}")
