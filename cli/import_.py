import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "source",
        metavar="SOURCE",
        help="a COCO, YOLO or LabelMe export: its folder, its zip or one JSON file",
    )
    parser.add_argument("out", metavar="OUT", help="a new or empty folder for the dataset")
    parser.add_argument("--classes", metavar="FILE", help="a TOML or JSON file that renames or drops classes")
    parser.add_argument("--images", metavar="DIR", help="where the pictures are, if the export has none")
    parser.add_argument(
        "--projection",
        choices=("equirectangular", "perspective"),
        help="of every image (default: from each one's tags and shape)",
    )
    parser.add_argument(
        "--fps", type=float, default=1.0, metavar="F", help="frame numbers to a second of video (default: 1)"
    )
    parser.add_argument(
        "--like",
        metavar="DATASET",
        help="the dataset that was exported, from which to restore projections, sequences, times and poses",
    )
    parser.add_argument("--boxes", action="store_true", help="accept an export of boxes alone, as rectangles")
    parser.add_argument(
        "--skip-broken", action="store_true", help="leave out and list the images that are missing or faulty"
    )


def run(arguments: argparse.Namespace) -> None:
    from ..training.importing.convert import import_labels

    options = ("classes", "images", "projection", "fps", "like", "boxes", "skip_broken")
    print(import_labels(arguments.source, arguments.out, **{key: getattr(arguments, key) for key in options}))
