import argparse
import json
import sys


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("predicted", metavar="PREDICTED", help="a dataset that `segment` wrote")
    parser.add_argument("truth", metavar="TRUTH", help="a dataset with the true labels of the same images")
    parser.add_argument("--json", action="store_true", help="print the scores as one JSON object")
    parser.add_argument(
        "--split", choices=("train", "validation", "test"), help="score one side of an imported TRUTH alone"
    )
    parser.add_argument("--common", action="store_true", help="score only the images that both sides have")


def run(arguments: argparse.Namespace) -> None:
    from ..stats.evaluate import evaluate

    result = evaluate(arguments.predicted, arguments.truth, arguments.split, arguments.common)
    for note in result.notes:
        print(note, file=sys.stderr)
    print(json.dumps(result.summary()) if arguments.json else result)
