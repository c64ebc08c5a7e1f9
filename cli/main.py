"""The `panosite` command. Only the chosen command's module is imported, so that help is quick."""

import argparse
import errno
import importlib
import io
import sys
from collections.abc import Sequence

from ..core.errors import UserError
from ..core.extras import install_hint
from ..core.version import VERSION

COMMANDS = {
    "generate": "Render labelled construction sites",
    "merge": "Join the shards of one run into one dataset",
    "preview": "Draw a dataset's labels on a contact sheet",
    "import": "Convert another tool's labels into a dataset",
    "export": "Write a dataset in another tool's layout",
    "compare": "Measure how far synthetic images are from real ones",
    "train": "Train a model on real and synthetic datasets",
    "segment": "Find and track building parts in a video or in images",
    "evaluate": "Score predictions against ground truth",
    "label": "Make first labels to correct in a labelling tool",
    "planes": "Find walls, floor and ceiling, and build a 3D model",
    "doctor": "Say what is installed, what is missing and how to fix it",
}
_FIXES = {
    errno.ENOENT: "Check the name.",
    errno.EACCES: "Check who may read and write there, and close any program that has it open.",
    errno.EROFS: "Name a place that you can write to.",
    errno.ENOSPC: "Free some space, then run the same command again.",
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command. Its module offers `add_arguments(parser)` and `run(arguments) -> status or None`."""
    words = list(sys.argv[1:] if argv is None else argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A pipe on Windows has a code page that lacks most scripts. A name must not fail a finished run.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        parser = build_parser(words[:1])
        if not words:
            parser.print_help(sys.stderr)
            return 2
        arguments = parser.parse_args(words)
        return arguments.run(arguments) or 0
    except UserError as error:
        return _fail(str(error))
    except ModuleNotFoundError as error:
        hint = install_hint(error.name or "")
        if hint is None:
            raise
        return _fail(hint)
    except OSError as error:
        cause = f"{error.filename}: {error.strerror}" if error.filename else error.strerror or str(error)
        return _fail(f"{cause}. {_FIXES.get(error.errno or 0, '')}".strip())
    except MemoryError:
        return _fail("there is not enough memory. Close other programs, or give smaller or fewer images.")
    except KeyboardInterrupt:
        return _fail("interrupted.", 130)


def build_parser(chosen: Sequence[str]) -> argparse.ArgumentParser:
    """A parser that lists every command, and knows the options of the `chosen` ones."""
    parser = argparse.ArgumentParser(
        prog="panosite",
        description="Find and track the parts of a building in 360° footage of construction sites.",
    )
    parser.add_argument("--version", action="version", version=f"panosite {VERSION}")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=f"{summary}.")
        if name in chosen:
            add_command(command, name)
    return parser


def add_command(parser: argparse.ArgumentParser, name: str) -> None:
    module = importlib.import_module(".import_" if name == "import" else f".{name}", __package__)
    module.add_arguments(parser)
    parser.set_defaults(run=module.run)


def _fail(message: str, status: int = 1) -> int:
    print(f"panosite: {message}", file=sys.stderr)
    return status
