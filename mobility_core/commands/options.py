"""Options that several commands share, and their translation into the engine's own."""

import argparse
import re
from dataclasses import fields
from pathlib import Path

from mobility_core import CheckIns, Dataset, ReadOptions


def add_read_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, help="check-ins: who, when, latitude, longitude")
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


def read_options(arguments: argparse.Namespace) -> ReadOptions:
    given = vars(arguments)
    return ReadOptions(**{f.name: given[f.name] for f in fields(ReadOptions) if f.name in given})


def add_cell_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("cells and time bins (chosen from the data by default)")
    group.add_argument("--cell-km", type=float, metavar="X", help="the side of a cell")
    group.add_argument("--grid", type=_grid, metavar="100x100", help="rows by columns")
    group.add_argument("--bounds", type=_bounds, metavar="S,W,N,E", help="of the grid, in degrees")
    group.add_argument("--time-bins", type=int, metavar="N")
    group.add_argument("--seed", type=int, default=0, metavar="N")


def dataset_of(checkins: CheckIns, arguments: argparse.Namespace, protocol: str = "all") -> Dataset:
    chosen = ("cell_km", "grid", "bounds", "time_bins", "seed")
    return Dataset(checkins, protocol=protocol, **{key: getattr(arguments, key) for key in chosen})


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
