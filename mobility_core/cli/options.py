"""The options that several commands share.

Most are fields of `ReadOptions` or `Dataset`, which give them their names, types and defaults. This
module adds only their help.
"""

import argparse
import re
from dataclasses import fields
from pathlib import Path
from typing import Any, get_args

from mobility_core import Dataset, ReadOptions
from mobility_core.checkins.options import Legs
from mobility_core.checkins.schema import ROLES
from mobility_core.dataset.flows import FEW

FIELDS = {each.name: each for each in fields(ReadOptions) + fields(Dataset)}

ZONE_OPTIONS = {
    "--zones FILE": "Use the areas or points in this file as the places. It may be a shapefile, "
    "GeoPackage, GeoParquet, GeoJSON or a table of centres.",
    "--zone-id COLUMN": "Take each zone's id from this column of the zones file.",
    "--zone-name COLUMN": "Take each zone's name from this column of the zones file.",
    "--crs EPSG:2263": "Read coordinates in this projection, if they are not in degrees.",
}
FORMAT_OPTIONS = {
    "--table NAME": "Read only this sheet of a workbook, or this file of an archive or folder.",
    "--encoding NAME": "Read text in this encoding, such as cp1252.",
    "--decimal MARK": "Say whether the decimal mark is '.' or ',', if 1.234 could be either.",
    "--origins": "Say whether the origins of a square matrix are its rows or its columns.",
    "--lookup NAME": "Take the zones' ids from this lookup of an OMX file.",
    "--newest-first": "Say whether rows with the same date or time run from newest to oldest.",
    "--timezone ZONE": "Read times that state no time zone as local, as UTC, or in a zone such "
    "as Asia/Tokyo.",
    "--legs": "In taxi data, count the legs with a passenger, the empty ones, or both "
    "(default: %(default)s).",
    "--stops": "Reduce GPS points to the places where people stopped. By default, this is done "
    "for dense GPS traces.",
    "--stop-metres X": "A stop stays within this many metres (default: %(default)g).",
    "--stop-minutes X": "A stop lasts at least this many minutes (default: %(default)g).",
}
CELL_OPTIONS = {
    "--cell-km X": "Use squares with sides of about X km.",
    "--grid 100x100": "Use a grid with this many rows and columns.",
    "--bounds S,W,N,E": "Set the south, west, north and east edges of --grid, in degrees.",
    "--h3 R": "Use H3 hexagons of this resolution.",
    "--by-place": "Use the file's own stations, venues or zones as the cells. This is the "
    "default for trips between places that have ids.",
    "--keep-far": "Keep the few points that lie far outside a file's city.",
    "--slice TIMES": "Keep only the transitions that start at these local times, such as "
    "'2012-04-01..2012-06-30 weekdays 6-10h'.",
    "--horizon 7d": "Model where people are this much later, instead of their next check-in.",
    "--time-bins N": "Sort the times between check-ins into this many intervals.",
    "--seed N": "Seed the random choices with this number (default: %(default)s).",
}
COST_OPTIONS = {
    "--cost NAME": "Use this column or matrix of the costs file, if it has several.",
    "--cost-table NAME": "Use this sheet of the costs file, if it has several.",
    "--cost-decimal MARK": "Say whether the decimal mark of the costs file is '.' or ','.",
    "--cost-origins": "Say whether the origins of a cost matrix are its rows or its columns.",
    "--cost-lookup NAME": "Take the zones' ids from this lookup of an OMX file of costs.",
}
FLOW_OPTIONS = {
    "--within COLUMN": "Keep only trips between zones that have the same value in this column.",
    "--costs FILE": "Use the travel times or other costs in this file instead of distance. It "
    "may have a row per pair of zones, or be a square table or an OMX file.",
    **COST_OPTIONS,
}


def add_data_options(parser: argparse.ArgumentParser, flows: bool = True) -> None:
    """Add the input files and the settings of a data set. `flows` adds --within and the costs."""
    add_read_options(parser)
    group = parser.add_argument_group(
        "cells and times", "Cells are the model's places. By default, they are sized to the data."
    )
    add_fields(group, CELL_OPTIONS)
    group.add_argument(
        "--rename",
        action="append",
        metavar="PLACE=NAME",
        help="Give a new name to the place with this name or id. You can repeat this option.",
    )
    if flows:
        add_fields(parser.add_argument_group("flows between zones"), FLOW_OPTIONS)


def add_read_options(parser: argparse.ArgumentParser) -> None:
    """Add the input files, and the options that say how to read them."""
    parser.add_argument(
        "file",
        type=Path,
        nargs="+",
        help="Read check-ins, trips, GPS traces or counts of trips from these files. They may be "
        "CSV, Parquet, Excel, OMX, GPX, zip archives or folders.",
    )
    group = parser.add_argument_group(
        "columns",
        "Columns are recognised automatically. To correct a mistake, name the column that holds "
        "each of these, or give '' if the file has none.",
    )
    for role, label in ROLES.items():
        if role != "split":  # `compare` has its own --split, which also takes a date.
            group.add_argument(f"--{role.replace('_', '-')}", metavar="COLUMN", help=label)
    add_fields(parser.add_argument_group("your own places"), ZONE_OPTIONS)

    group = parser.add_argument_group("reading the file")
    add_fields(group, FORMAT_OPTIONS)
    order = group.add_mutually_exclusive_group()
    for flag, day_first, date in (
        ("--day-first", True, "3 April"),
        ("--month-first", False, "4 March"),
    ):
        meaning = f"Read 03/04 as {date}."
        order.add_argument(
            flag, action="store_const", const=day_first, dest="day_first", help=meaning
        )
    add_fields(order, {"--year-first": "Read 12/04/03 as 3 April 2012."})
    group.add_argument(
        "--no-clean",
        action="store_false",
        dest="clean",
        help="Keep duplicate rows, positions at (0, 0) and impossibly fast jumps.",
    )


def add_fields(group: argparse._ArgumentGroup, options: dict[str, str]) -> None:
    """Add options for some of `FIELDS`. `options` maps each one's usage to its help."""
    for usage, meaning in options.items():
        flag, _, metavar = usage.partition(" ")
        field = FIELDS[flag.removeprefix("--").replace("-", "_")]
        settings = _parsing(field.name, field.type)
        if metavar:
            settings["metavar"] = metavar
        group.add_argument(flag, default=field.default, help=meaning, **settings)


def add_json_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="Print the result as JSON.")


def add_sharing_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--everything",
        action="store_true",
        help=f"Turn off privacy protection, and keep figures that come from {FEW}.",
    )


def _parsing(name: str, annotation: object) -> dict[str, Any]:
    """The arguments of `add_argument` that parse a field with this name and type."""
    if annotation is bool:
        return {"action": "store_true"}
    if annotation == bool | None:
        return {"action": argparse.BooleanOptionalAction}
    for number in (int, float):
        if annotation in (number, number | None):
            return {"type": number}
    if name == "legs":
        return {"choices": get_args(Legs)}
    if name in ("origins", "cost_origins"):
        return {"choices": ["rows", "columns"]}
    return {"type": {"zones": Path, "costs": Path, "grid": _grid, "bounds": _bounds}.get(name, str)}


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
