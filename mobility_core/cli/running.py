"""Runs a command, protects its input files, and turns the user's errors into messages."""

import argparse
import os
import runpy
import sys
import warnings
from pathlib import Path
from typing import Any

from mobility_core.cli.output import note
from mobility_core.errors import InputError, UndefinedClassError
from mobility_core.overwriting import planned_outputs, protect
from mobility_core.storage import DISK_ERRORS, disk_error_message

# The options that name files to write. Every other path among a command's arguments is an input.
OUTPUT_OPTIONS = {"out", "predictions", "rows", "save", "time_shares"}


def run_command(arguments: argparse.Namespace) -> int:
    """Returns the exit status."""
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_: note(message)
            _run_guarded(arguments)
    except BrokenPipeError:  # The output was piped to a program such as `head`, which has ended.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (InputError, *DISK_ERRORS) as error:
        message = error if isinstance(error, InputError) else disk_error_message(error)
        print(f"mobility: {message}", file=sys.stderr)
        return 2
    except MemoryError:
        print("mobility: There is not enough memory. Use fewer or larger places.", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    return 0


def _run_guarded(arguments: argparse.Namespace) -> None:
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


def run_code(path: Path) -> dict[str, Any]:
    """Run the user's Python file, and return the names that it defines."""
    protect(path)
    return runpy.run_path(str(path), run_name=path.stem)
