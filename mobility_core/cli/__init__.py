"""The `mobility` command: a thin caller of the Python API.

Each command is a module with `add_arguments` and `run`. Only the one that is asked for is imported,
so that `--help` answers at once.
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
    "download": "Fetch a public data set, and print its path.",
    "inspect": "Show how a file is read, and what is dropped from it.",
    "compare": "Score models on held-out check-ins.",
    "fit": "Fit a model on all of a file, and save it.",
    "predict": "Predict each person's next place from their history.",
    "export": "Write a file's counted flows or time shares, or a model's flows, for other tools.",
    "scenario": "Forecast the trips after closures, or new homes, jobs, zones or costs.",
    "simulate": "Write the check-ins of simulated people, who move like those in a file.",
    "regions": "Find the regions that people stay within, and write them as zones.",
    "report": "Write one HTML file with the main figures, which opens with no network.",
    "workspace": "List the data sets and models that are kept, or delete some.",
}
OPEN_MODELS = ("predict", "export", "scenario")


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):  # Windows would pipe names in a code page
        sys.stdout.reconfigure(encoding="utf-8")
    arguments = parse(sys.argv[1:] if argv is None else argv)

    from mobility_core.cli.running import run_command  # which imports DuckDB

    return run_command(arguments)


def parse(words: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="mobility", description="See where people go next, and why, from their check-ins."
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    choices = parser.add_subparsers(dest="command", required=True)
    for name, summary in COMMANDS.items():
        own = choices.add_parser(name, help=summary, description=summary)
        if name in words[:1]:
            _add_arguments(own, name)
    return parser.parse_args(words)


def _add_arguments(parser: argparse.ArgumentParser, name: str) -> None:
    command = import_module(f"{__name__}.{name}")
    # Otherwise southern bounds, such as -34,151,-33,152, are taken for an option.
    parser._negative_number_matcher = re.compile(r"-\.?\d")
    parser.set_defaults(run=command.run)
    command.add_arguments(parser)
    if name in OPEN_MODELS:
        parser.add_argument(
            "--code",
            type=Path,
            metavar="mine.py",
            help="run this first, for your own model's class",
        )
