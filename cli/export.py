import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("dataset", metavar="DATASET", help="a dataset's folder")
    parser.add_argument("out", metavar="OUT", help="a new or empty folder, or a new file ending in .zip")
    parser.add_argument(
        "--format",
        required=True,
        type=str.lower,
        metavar="NAME",
        help="cvat or coco (both CVAT's COCO 1.0), yolo (Ultralytics segmentation) or roboflow (for rfdetr)",
    )


def run(arguments: argparse.Namespace) -> None:
    from ..training.exporting import export_dataset

    print(export_dataset(arguments.dataset, arguments.out, arguments.format))
