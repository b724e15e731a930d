"""The command line's grammar, and its translation into the engine's options."""

import argparse
import re
from dataclasses import fields
from pathlib import Path

from mobility_core import MODELS, CheckIns, Dataset, ReadOptions
from mobility_core.dataset import PROTOCOLS


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="mobility", description="See where people go next, and why, from their check-ins."
    )
    commands = parser.add_subparsers(dest="command", required=True)

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=summary, description=summary)
        # Otherwise southern bounds, such as -34,151,-33,152, are taken for an option.
        added._negative_number_matcher = re.compile(r"-\.?\d")
        return added

    app = command("app", "Open the dashboard.")
    app.add_argument("file", nargs="?", type=Path, help="check-ins to start with")
    app.add_argument("--port", type=int, metavar="N", help="default: the first free from 8501")
    app.add_argument("--address", default="127.0.0.1", metavar="A", help="default: %(default)s")

    inspect = command("inspect", "Show how a file is read, and what is dropped from it.")
    inspect.add_argument("--out", type=Path, metavar="PARQUET", help="save the cleaned table")

    compare = command("compare", "Score models on held-out check-ins.")
    compare.add_argument(
        "--models",
        type=_names,
        default="markov,regularized-histogram,latent,affinity,cluster",
        metavar="A,B",
        help=f"any of {', '.join(MODELS)} (default: %(default)s)",
    )
    compare.add_argument(
        "--protocol",
        choices=[name for name in PROTOCOLS if name != "all"],
        default="future",
        help="what to hold out (default: %(default)s)",
    )
    compare.add_argument("--predictions", type=Path, metavar="PARQUET", help="save every outcome")

    fit = command("fit", "Fit a model on all of a file, and save it.")
    fit.add_argument("--model", required=True, metavar="NAME", help=", ".join(MODELS))
    fit.add_argument("--out", required=True, type=Path, metavar="MODEL", help="the file to write")

    predict = command("predict", "Predict each person's next place from their history.")
    predict.add_argument("model", type=Path, help="a file written by `mobility fit`")
    predict.add_argument("--top", type=int, default=10, metavar="K", help="default: %(default)s")
    predict.add_argument("--after", metavar="2h", help="the time until the next check-in, if known")

    for each in (inspect, compare, fit, predict):
        each.add_argument("file", type=Path, help="check-ins: who, when, latitude, longitude")
        each.add_argument("--json", action="store_true", help="print one JSON document")
        _add_read_options(each)
    for each in (inspect, compare, fit):
        _add_cell_options(each)
    return parser


def read_options(arguments: argparse.Namespace) -> ReadOptions:
    given = vars(arguments)
    return ReadOptions(**{f.name: given[f.name] for f in fields(ReadOptions) if f.name in given})


def dataset_of(checkins: CheckIns, arguments: argparse.Namespace, protocol: str = "all") -> Dataset:
    chosen = ("cell_km", "grid", "bounds", "time_bins", "seed")
    return Dataset(checkins, protocol=protocol, **{key: getattr(arguments, key) for key in chosen})


def _add_read_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("reading the file (all recognised by default)")
    for role in ("user", "time", "lat", "lon"):
        group.add_argument(f"--{role}", metavar="COLUMN")
    order = group.add_mutually_exclusive_group()
    order.add_argument("--day-first", action="store_const", const=True, help="03/04 is in April")
    order.add_argument(
        "--month-first", action="store_const", const=False, dest="day_first", help="or in March"
    )
    group.add_argument("--timezone", help="of times that state none: local, UTC or an IANA name")
    group.add_argument(
        "--legs",
        choices=["passenger", "empty", "both"],
        default="passenger",
        help="which taxi legs count (default: %(default)s)",
    )


def _add_cell_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("cells and time bins (chosen from the data by default)")
    group.add_argument("--cell-km", type=float, metavar="X", help="the side of a cell")
    group.add_argument("--grid", type=_grid, metavar="100x100", help="rows by columns")
    group.add_argument("--bounds", type=_bounds, metavar="S,W,N,E", help="of the grid, in degrees")
    group.add_argument("--time-bins", type=int, metavar="N")
    group.add_argument("--seed", type=int, default=0, metavar="N")


def _names(text: str) -> list[str]:
    return list(dict.fromkeys(text.lower().replace(",", " ").split())) or [text]


def _grid(text: str) -> tuple[int, int]:
    if not (match := re.fullmatch(r"(\d+) *[xX×] *(\d+)", text.strip())):
        raise argparse.ArgumentTypeError(f"'{text}' is not rows by columns, such as 100x100")
    return int(match[1]), int(match[2])


def _bounds(text: str) -> tuple[float, float, float, float]:
    try:
        south, west, north, east = map(float, text.split(","))
    except ValueError:
        raise argparse.ArgumentTypeError(
            f"'{text}' is not south,west,north,east in degrees, such as 30,120,32,122"
        ) from None
    return south, west, north, east
