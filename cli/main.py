"""The `panosite` command. Only the chosen command's module is imported, so that help is quick."""

import argparse
import importlib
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


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command. Its module offers `add_arguments(parser)` and `run(arguments) -> status or None`."""
    words = list(sys.argv[1:] if argv is None else argv)
    parser = argparse.ArgumentParser(
        prog="panosite",
        description="Find and track the parts of a building in 360° footage of construction sites.",
    )
    parser.add_argument("--version", action="version", version=f"panosite {VERSION}")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    try:
        for name, summary in COMMANDS.items():
            command = commands.add_parser(name, help=summary, description=f"{summary}.")
            if words[:1] == [name]:
                module = importlib.import_module(".import_" if name == "import" else f".{name}", __package__)
                module.add_arguments(command)
                command.set_defaults(run=module.run)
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
        return _fail(f"{error.filename}: {error.strerror}." if error.filename else str(error))
    except KeyboardInterrupt:
        return _fail("interrupted.", 130)


def _fail(message: str, status: int = 1) -> int:
    print(f"panosite: {message}", file=sys.stderr)
    return status
