"""The `mobility` command line, which calls the Python API.

Each command is a module with `add_arguments` and `run`. Only the requested one is imported, so
that `mobility --help` answers at once.
"""

import argparse
import io
import re
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from mobility_core import __version__

COMMANDS = {
    "app": "Open the dashboard.",
    "download": "Download a public data set, and print its path.",
    "inspect": "Show how a file is read, and which rows are dropped from it.",
    "compare": "Fit models on part of a file, and score how well they predict the rest.",
    "fit": "Fit a model on all of a file, and save it.",
    "predict": "Predict each person's next place from their history.",
    "export": "Write the trips between places, as counted or as modelled, for other tools.",
    "scenario": "Forecast the trips after closing places or changing homes, jobs or travel costs.",
    "simulate": "Write the check-ins of simulated people, who move like those in a file.",
    "regions": "Find the regions that people stay within, and write them as zones.",
    "report": "Write the main findings as one HTML file, which opens offline.",
    "workspace": "List the stored data sets and models, or delete some of them.",
}
COMMANDS_THAT_LOAD_MODELS = ("predict", "export", "scenario")


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):  # Windows does not default to UTF-8 in a pipe.
        sys.stdout.reconfigure(encoding="utf-8")
    arguments = parse(sys.argv[1:] if argv is None else argv)

    from mobility_core.cli.running import run_command  # Imports DuckDB, which is slow.

    return run_command(arguments)


def parse(words: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="mobility", description="See where people go next, and why, from their check-ins."
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, summary in COMMANDS.items():
        own = commands.add_parser(name, help=summary, description=summary)
        if name in words[:1]:
            _add_arguments(own, name)
    return parser.parse_args(words)


def _add_arguments(parser: argparse.ArgumentParser, name: str) -> None:
    command = import_module(f"{__name__}.{name}")
    # Without this, argparse takes the value in `--bounds -34,151,-33,152` for an option.
    parser._negative_number_matcher = re.compile(r"-\.?\d")
    parser.set_defaults(run=command.run)
    command.add_arguments(parser)
    if name in COMMANDS_THAT_LOAD_MODELS:
        parser.add_argument(
            "--code",
            type=Path,
            metavar="mine.py",
            help="If the model is of your own class, name the Python file that defines it.",
        )
    # With every option in it, the usage would fill the screen.
    needed = [each for each in parser._actions if each.required or not each.option_strings]
    formatter = argparse.HelpFormatter(parser.prog)
    formatter.add_usage(None, needed, [], prefix="")
    parser.usage = f"{formatter.format_help().strip()} [options]"
