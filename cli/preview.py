import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("dataset", metavar="DATASET", help="a dataset's folder")
    parser.add_argument("out", metavar="OUT.png", help="the sheet to write: PNG, JPEG or WebP")
    parser.add_argument("--count", type=int, default=16, metavar="N", help="images to show (default: 16)")
    parser.add_argument("--width", type=int, default=1600, metavar="PX", help="of the sheet (default: 1600)")
    parser.add_argument("--overwrite", action="store_true", help="replace OUT.png if it exists")


def run(arguments: argparse.Namespace) -> None:
    from ..core.preview import preview

    shown = preview(arguments.dataset, arguments.out, arguments.count, arguments.width, arguments.overwrite)
    print(f"Wrote {arguments.out} with {len(shown)} of the dataset's images.")
