"""The manual's page of commands: `python -m panosite.cli.page docs/commands.md`."""

import argparse
import sys
from pathlib import Path

from .main import COMMANDS, add_command

_INTRODUCTION = """\
# Commands

`panosite COMMAND --help` prints what is on this page, and `python -m panosite` is the same command.
Each has a [Python function](python.md).

Results go to standard output and progress to standard error. No command replaces your files unasked. The
exit status is 0 on success, 1 for a mistake or a failure, 2 for a wrong option and 130 after Ctrl-C.

| Variable | Sets |
|---|---|
| `PANOSITE_CACHE` | Where exports and measurements are kept between runs (default: `~/.cache/panosite`) |
| `HF_HOME` | Where downloaded models are kept (default: `~/.cache/huggingface`) |
| `OMP_NUM_THREADS` | The cores that a model takes |"""

_GUIDES = {
    "generate": "batch.md",
    "merge": "batch.md",
    "preview": "labels.md#preview",
    "import": "labels.md#import",
    "export": "labels.md#export",
    "compare": "compare.md",
    "train": "training.md",
    "segment": "segment.md",
    "evaluate": "labels.md#evaluate",
    "label": "sam.md",
    "planes": "planes.md",
    "doctor": "install.md#when-something-is-missing",
}


def commands_page() -> str:
    lines = [_INTRODUCTION]
    for name, summary in COMMANDS.items():
        parser = argparse.ArgumentParser(add_help=False)
        add_command(parser, name)
        # argparse's own help differs between Python's versions, and it has no public list of arguments.
        arguments = [action for action in parser._actions if action.help != argparse.SUPPRESS]
        usage = " ".join(["panosite", name, *(_form(action) for action in arguments if action.required)])
        lines += ["", f"## {name}", "", f"`{usage}`", "", f"{summary}. See [the guide]({_GUIDES[name]})."]
        lines += ["", "| Argument | Meaning |", "|---|---|"] * bool(arguments)
        for action in arguments:
            cells = f"`{_form(action)}`", (action.help or "") % vars(action)
            lines.append(f"| {' | '.join(cell.replace('|', '&#124;') for cell in cells)} |")
    return "\n".join(lines) + "\n"


def _form(action: argparse.Action) -> str:
    """An argument as it is typed: `OUT`, `--seed S` or `--view {faces,panorama,walk}`."""
    choices = action.choices and "{" + ",".join(action.choices) + "}"
    value = f"{action.metavar or choices or action.dest.upper()}{'...' * (action.nargs == '+')}"
    return " ".join([*action.option_strings, *[value] * (action.nargs != 0)])


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(commands_page(), encoding="utf-8")
