"""`panosite merge`"""

import argparse
from pathlib import Path

from .generate import tally_table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("out", metavar="OUT", type=Path, help="a new folder, or an earlier merge to add to")
    parser.add_argument("shards", metavar="SHARD", type=Path, nargs="+", help="folders from generate --shard")
    parser.add_argument("--partial", action="store_true", help="merge even if scenes are missing")


def run(arguments: argparse.Namespace) -> None:
    from ..batch.merge import merge

    print(tally_table(arguments.out, merge(arguments.out, arguments.shards, partial=arguments.partial)))
