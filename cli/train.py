"""`panosite train`."""

import argparse
from dataclasses import fields
from pathlib import Path

from ..training.options import Options, flag


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "out", metavar="OUT", type=Path, help="the model folder to write, or a run to go on with"
    )
    for kind in ("real", "synthetic"):
        text = f"a dataset of {kind} images; may be given many times"
        parser.add_argument(f"--{kind}", metavar="DATASET", type=Path, action="append", default=[], help=text)
    for option in fields(Options):
        kind, text, choices = (option.metadata[key] for key in ("kind", "help", "choices"))
        if kind is bool:
            parser.add_argument(
                flag(f"no_{option.name}"), dest=option.name, action="store_false", help=f"do not {text}"
            )
            continue
        text += f": {', '.join(choices)}" if choices else ""
        text += "" if option.default is None else f" (default: {option.default})"
        metavar = {str: "NAME", int: "N", float: "X"}[kind]
        parser.add_argument(flag(option.name), type=kind, default=option.default, metavar=metavar, help=text)
    parser.add_argument(
        "--sweep",
        metavar="RATE",
        type=float,
        nargs="+",
        default=[],
        help="train at each learning rate and keep the best",
    )
    parser.add_argument(
        "--compare-real-only",
        action="store_true",
        help="also train without the synthetic data, and report its gain",
    )


def run(arguments: argparse.Namespace) -> None:
    from ..training.report import REPORT
    from ..training.run import train

    choices = {option.name: getattr(arguments, option.name) for option in fields(Options)}
    result = train(
        arguments.out,
        arguments.real,
        arguments.synthetic,
        arguments.sweep,
        arguments.compare_real_only,
        **choices,
    )
    if result is None:
        return
    table = result.table()
    if table:
        print(f"Mask scores on the {result.chosen.scored_on} images:")
    for name, *cells in table:
        print(name.ljust(max(len(row[0]) for row in table)) + "".join(cell.rjust(11) for cell in cells))
    print(f"Model: {arguments.out}\nReport: {arguments.out / REPORT}")
