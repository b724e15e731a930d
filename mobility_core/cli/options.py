"""Options that several commands share, and their translation into the engine's own."""

import argparse
import re
from collections.abc import Callable
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from mobility_core import CheckIns, Dataset, InputError, Model, ReadOptions, read_checkins
from mobility_core.checkins.schema import ROLES
from mobility_core.checkins.zones import WARNINGS
from mobility_core.cli.output import note, progress_bar
from mobility_core.cli.running import run_code
from mobility_core.dataset import PROTOCOLS
from mobility_core.dataset.flows import NO_IDS
from mobility_core.models import lookup
from mobility_core.progress import Progress


def add_read_options(parser: argparse.ArgumentParser, several: bool = False) -> None:
    """With `several`, `file` is a list of paths."""
    parser.add_argument(
        "file",
        type=Path,
        nargs="+" if several else None,
        help="check-ins, trips, traces or counts: CSV, Parquet, Excel, OMX, GPX, zip or a folder",
    )
    group = parser.add_argument_group("columns (recognised by default; '' says there is none)")
    for role, meaning in ROLES.items():
        if role != "split":  # It takes more than a column, and belongs to the command that tests.
            group.add_argument(f"--{role.replace('_', '-')}", metavar="COLUMN", help=meaning)

    group = parser.add_argument_group("your own places")
    group.add_argument(
        "--zones",
        type=Path,
        metavar="FILE",
        help="areas or points: shapefile, GeoPackage, GeoParquet, GeoJSON or a table of centres",
    )
    group.add_argument("--zone-id", metavar="COLUMN", help="the one that holds a zone's id")
    group.add_argument("--zone-name", metavar="COLUMN", help="the one that holds its name")
    group.add_argument("--crs", metavar="EPSG:2263", help="of coordinates that are not degrees")

    group = parser.add_argument_group("reading the file")
    group.add_argument("--table", metavar="NAME", help="only this sheet, or file in an archive")
    group.add_argument("--encoding", metavar="NAME", help="of text, such as cp1252")
    add_table_options(group)
    order = group.add_mutually_exclusive_group()
    order.add_argument("--day-first", action="store_const", const=True, help="03/04 is in April")
    order.add_argument(
        "--month-first", action="store_const", const=False, dest="day_first", help="or in March"
    )
    order.add_argument("--year-first", action="store_true", help="12/04/03 is in 2012")
    group.add_argument(
        "--newest-first",
        action=argparse.BooleanOptionalAction,
        help="whether rows of one day, or one rounded time, run from newest to oldest",
    )
    group.add_argument("--timezone", help="of times that state none: local, UTC or an IANA name")
    group.add_argument(
        "--legs",
        choices=["passenger", "empty", "both"],
        default="passenger",
        help="which taxi legs count (default: %(default)s)",
    )
    group.add_argument(
        "--stops",
        action=argparse.BooleanOptionalAction,
        help="reduce fixes to stops (default: if they are a dense trace)",
    )
    for name in ("stop_metres", "stop_minutes"):
        group.add_argument(
            f"--{name.replace('_', '-')}",
            type=float,
            default=getattr(ReadOptions, name),
            metavar="X",
            help="default: %(default)g",
        )
    group.add_argument(
        "--no-clean",
        action="store_false",
        dest="clean",
        help="keep duplicates, (0, 0) and impossible jumps",
    )


def add_table_options(group: argparse._ArgumentGroup, prefix: str = "") -> None:
    """The answers to what a table of trips or of costs may leave open."""
    group.add_argument(f"--{prefix}decimal", metavar="MARK", help="'.' or ',', if 1.234 is unclear")
    group.add_argument(f"--{prefix}origins", choices=["rows", "columns"], help="of a matrix")
    group.add_argument(f"--{prefix}lookup", metavar="NAME", help="of zones' ids, in an OMX file")


def read_options(arguments: argparse.Namespace) -> ReadOptions:
    given = vars(arguments)
    return ReadOptions(**{f.name: given[f.name] for f in fields(ReadOptions) if f.name in given})


def model_named(text: str) -> str | type[Model]:
    """A built-in model's name, or the class that `mine.py:Class` names."""
    file, _, name = text.rpartition(":")
    if not file.endswith(".py"):
        return lookup(text).name
    if not isinstance(own := run_code(Path(file)).get(name), type):
        raise InputError(f"{file} defines no class called '{name}'.")
    return own


def checkins_of(
    arguments: argparse.Namespace,
    protocol: str = "all",
    quiet: bool = False,
    read: Callable[[list[Path], ReadOptions, Progress], CheckIns] = read_checkins,
) -> CheckIns:
    """The files, read as the options and the protocol ask. Says what was dropped, unless quiet."""
    options = read_options(arguments)
    options = replace(options, clean=options.clean and PROTOCOLS[protocol].cleaned)
    with progress_bar("Reading") as progress:
        checkins = read(arguments.file, options, progress)
    for entry in () if quiet else checkins.dropped:
        note(
            f"Dropped {entry.rows:,} of {checkins.rows_read:,} rows: {entry.reason} "
            f"(such as line {entry.examples})."
        )
    for text in () if quiet else checkins.notes:
        if text.startswith(WARNINGS):
            note(text)
    return checkins


def add_cell_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("cells and time bins (chosen from the data by default)")
    group.add_argument("--cell-km", type=float, metavar="X", help="the side of a cell")
    group.add_argument("--grid", type=_grid, metavar="100x100", help="rows by columns")
    group.add_argument("--bounds", type=_bounds, metavar="S,W,N,E", help="of the grid, in degrees")
    group.add_argument("--h3", type=int, metavar="R", help="hexagons of this H3 resolution")
    group.add_argument(
        "--by-place",
        action=argparse.BooleanOptionalAction,
        help="the file's own stations, venues or zones (default: for trips between ids)",
    )
    group.add_argument(
        "--rename", action="append", metavar="PLACE=NAME", help="a place by name or id; repeatable"
    )
    group.add_argument(
        "--keep-far", action="store_true", help="stretch the cells to a city file's far points"
    )
    group.add_argument(
        "--slice", default="", help="local times to keep: '2012-04-01..2012-06-30 weekdays 6-10h'"
    )
    group.add_argument("--horizon", metavar="7d", help="model positions this far apart")
    group.add_argument("--time-bins", type=int, metavar="N")
    group.add_argument("--seed", type=int, default=0, metavar="N")


def dataset_of(
    checkins: CheckIns, arguments: argparse.Namespace, protocol: str = "all", quiet: bool = False
) -> Dataset:
    """The check-ins on the cells that the options ask for. Says what was left out, unless quiet."""
    given: dict[str, Any] = vars(arguments) | {"checkins": checkins, "protocol": protocol}
    data = Dataset(
        **{each.name: given[each.name] for each in fields(Dataset) if each.name in given}
    )
    for text in given.get("rename") or []:
        data = data.renamed(*_place_and_name(text, data))
    for reason, rows in () if quiet else data.removed().items():
        note(f"Left out {rows:,} of {checkins.n_checkins:,} {checkins.row_noun}: {reason}.")
    return data


def left_out(checkins: CheckIns, data: Dataset | None = None) -> dict[str, Any]:
    """What `checkins_of` and `dataset_of` say, under the keys of `inspect --json`."""
    summary = checkins.summary()
    ledger = {key: summary[key] for key in ("rows_read", "rows_kept", "dropped")}
    return ledger | ({"filtered": data.removed()} if data else {})


def _place_and_name(text: str, data: Dataset) -> tuple[str, str]:
    """An id may hold "=" too, so the longest id that starts the text is taken."""
    if "=" not in text:
        raise InputError(f"--rename takes PLACE=NAME, and '{text}' has no '='.")
    ids = [each for each in data.cells.ids if text.startswith(f"{each}=")]
    place = max(ids, key=len, default=text.partition("=")[0])
    return place, text.removeprefix(f"{place}=")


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


def note_missing_ids(checkins: CheckIns) -> None:
    """For a command whose output is meant to leave out whatever rests on few people."""
    if not checkins.has_people:
        note(NO_IDS)
