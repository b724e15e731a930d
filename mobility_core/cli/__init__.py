"""The `mobility` command: a thin caller of the Python API.

Each command is a module whose docstring is its help, and which has `add_arguments` and `run`.
"""

import argparse
import io
import os
import re
import sys
import warnings
from collections.abc import Sequence
from pathlib import Path

from mobility_core import InputError
from mobility_core.cli import (
    app,
    compare,
    download,
    export,
    fit,
    inspect,
    predict,
    regions,
    report,
    scenario,
    simulate,
    workspace,
)
from mobility_core.cli.options import run_code
from mobility_core.cli.output import note
from mobility_core.models.files import UndefinedClassError
from mobility_core.overwriting import planned_outputs, protect
from mobility_core.storage import DISK_ERRORS, disk_error_message

COMMANDS = (
    app,
    download,
    inspect,
    compare,
    fit,
    predict,
    export,
    scenario,
    simulate,
    regions,
    report,
    workspace,
)
OPEN_MODELS = (predict, export, scenario)
# The options that name files to write. Every other path among a command's arguments is an input.
OUTPUT_OPTIONS = {"out", "predictions", "rows", "save", "time_shares"}


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):  # Windows would pipe names in a code page
        sys.stdout.reconfigure(encoding="utf-8")
    arguments = build_parser().parse_args(argv)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_: note(message)
            _run(arguments)
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (InputError, *DISK_ERRORS) as error:
        message = error if isinstance(error, InputError) else disk_error_message(error)
        print(f"mobility: {message}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    return 0


def _run(arguments: argparse.Namespace) -> None:
    """Run the command, unless one of its outputs would replace an input or another output."""
    inputs: list[Path] = []
    outputs: list[Path] = []
    for name, given in vars(arguments).items():
        paths = outputs if name in OUTPUT_OPTIONS else inputs
        values = given if isinstance(given, list) else [given]
        paths += [value for value in values if isinstance(value, Path)]
    with planned_outputs(outputs):
        for path in inputs:
            protect(path)
        if code := vars(arguments).get("code"):
            run_code(code)
        try:
            arguments.run(arguments)
        except UndefinedClassError as error:
            raise InputError(f"{error} Give its file, as in --code mine.py.") from error


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="mobility", description="See where people go next, and why, from their check-ins."
    )
    choices = parser.add_subparsers(dest="command", required=True)
    for command in COMMANDS:
        name = command.__name__.rpartition(".")[2]
        own = choices.add_parser(name, help=command.__doc__, description=command.__doc__)
        # Otherwise southern bounds, such as -34,151,-33,152, are taken for an option.
        own._negative_number_matcher = re.compile(r"-\.?\d")
        own.set_defaults(run=command.run)
        command.add_arguments(own)
        if command in OPEN_MODELS:
            own.add_argument(
                "--code",
                type=Path,
                metavar="mine.py",
                help="run this first, for your own model's class",
            )
    return parser
