"""The stages of a read, in order. Each leaves a DuckDB table for the next."""

import os
from collections.abc import Callable
from pathlib import Path

import pandas as pd

from mobility_core.checkins import cleaning, ids, links, trips, zones
from mobility_core.checkins.columns import recognise
from mobility_core.checkins.joining import join
from mobility_core.checkins.ledger import Ledger, open_ledger, some
from mobility_core.checkins.lookups import name_zones
from mobility_core.checkins.options import ReadOptions
from mobility_core.checkins.parsing import parse
from mobility_core.checkins.pool import Pool, Roles
from mobility_core.checkins.position import add_geometry_columns
from mobility_core.checkins.sample import Table
from mobility_core.checkins.sources.matrix import check_labelled
from mobility_core.checkins.sources.union import Preview, Source, load_tables
from mobility_core.checkins.table import CheckIns, Shape
from mobility_core.checkins.writing import saved_copy, write_table
from mobility_core.durations import HOUR
from mobility_core.errors import InputError
from mobility_core.progress import Progress, silent, stage
from mobility_core.space.zones import Zones


def read_checkins(
    source: Source,
    options: ReadOptions | None = None,
    progress: Progress = silent,
    on_preview: Callable[[Preview], object] = lambda _: None,
) -> CheckIns:
    """Read a file, several files, a folder or a DataFrame. docs/input.md lists what they may hold.

    A table saved by `CheckIns.save` is returned as it was saved, whatever the options.
    `on_preview` gets the first rows before they are interpreted, even if the read then fails.

    Raises:
        AmbiguousError: There are several ways to read it. Each of its `answers` is one.
        ColumnError: The columns cannot be recognised, or the chosen ones do not fit.
        InputError: The source cannot be used for another reason.
    """
    given = [source] if isinstance(source, str | os.PathLike | pd.DataFrame) else source
    sources = [each if isinstance(each, pd.DataFrame) else _path(each) for each in given]
    if len(sources) == 1 and isinstance(sources[0], Path) and (saved := saved_copy(sources[0])):
        return saved
    with open_ledger(options or ReadOptions()) as ledger:
        tables = load_tables(ledger, sources, stage(progress, 0, 0.3), on_preview)
        if ledger.passed_over:
            ledger.notes.append(f"Files that were not read as tables: {some(ledger.passed_over)}.")
        for table in tables:
            add_geometry_columns(table)
        rows, zones_table = zones.rows_and_zones(*tables) if len(tables) > 1 else (tables[0], None)
        on_preview(Preview(ledger.offered).with_rows(rows))
        rows_read = _count_rows(ledger, rows)
        progress(0.3, "Reading times and positions")
        places, zones_file, options = _join(ledger, rows, zones_table)
        pool = Pool(rows, options)
        roles = recognise(pool, ledger.notes)
        if roles.count:
            trips.find_totals(ledger, rows)
        parse(ledger, roles, rows)
        shape = _clean_and_link(ledger, roles, pool, progress)
        progress(0.9, "Saving")
        return write_table(ledger, roles, rows_read, shape, places, zones_file)


def _path(path: str | os.PathLike[str]) -> Path:
    return Path(os.path.expanduser(path))  # noqa: PTH111 - never raises


def _join(
    ledger: Ledger, rows: Table, zones_table: Table | None
) -> tuple[Zones | None, str | None, ReadOptions]:
    """Join the rows to the zones, if there are any.

    Returns the zones, the name of their file if the join was by id, and the updated options.
    """
    options = ledger.options
    if zones_table:
        name, shapes = zones_table.name, zones.shapes_of(zones_table, options.crs, ledger.notes)
    elif options.zones:
        path = _path(options.zones)
        name, shapes = path.name, zones.read_shapes(path, options, ledger.notes)
    else:
        return None, None, options
    if not (options.place or options.lat):
        check_labelled(rows)
    if ledger.omx:
        name_zones(rows, *ledger.omx, shapes, options)
    places, options = join(rows, shapes, name, options)
    if places:
        ledger.notes.append(f"The places come from {name}.")
        return places, name, options
    ledger.notes.append(f"The rows are placed in the zones of {name} by their positions.")
    return zones.by_position(shapes, options, ledger.notes), None, options


def _clean_and_link(ledger: Ledger, roles: Roles, pool: Pool, progress: Progress) -> Shape:
    progress(0.55, "Cleaning")
    options = pool.options
    if roles.end_lat:
        trips.fill_end_times(ledger, roles)
    resolution_s = cleaning.define_steps(ledger, roles)
    links.order_ties(ledger, roles, resolution_s)
    if options.clean and options.user is None:
        if roles.user and not roles.end_lat:
            ids.check_someone_moves(ledger, pool, roles.user)
        # With times rounded to the hour or day, one person may well be in several places at once.
        can_tell = resolution_s < HOUR if roles.user else not roles.end_lat
        if can_tell:
            ids.check_one_place_at_a_time(ledger, pool, roles.user, trips=bool(roles.end_lat))
    if roles.user and len(ledger.files) > 1:
        cleaning.refuse_reused_ids(ledger)
    links.remember_events(ledger)
    if options.clean:  # This comes first, because a row at (0, 0) also got the wrong time zone.
        ledger.drop("position at (0, 0)", "lat = 0 AND lon = 0")
    if roles.end_lat:
        trips.clean(ledger, roles, resolution_s)
    elif options.clean:
        cleaning.clean(ledger, roles, resolution_s)
    if not ledger.has("FROM fixes"):
        reasons = ", ".join(f"{entry.reason}: {entry.rows:,}" for entry in ledger.dropped)
        raise InputError(
            f"No row is left after cleaning ({reasons}). Check that the user, time and position "
            "columns are the right ones, or turn cleaning off."
        )

    progress(0.75, "Finding the transitions")
    shape = trips.link(ledger, roles) if roles.end_lat else links.link(ledger, roles)
    ledger.db.execute("DROP TABLE fixes")  # A large table would otherwise be spilled to disk.
    if roles.weight:
        (total,) = ledger.one("SELECT coalesce(sum(weight), 0) FROM checkins WHERE linked")
        ledger.notes.append(
            f"Rows are weighted by '{roles.weight.name}', to {total:,.0f} "
            f"{'trips' if roles.end_lat else 'transitions'} in all. Each is still one person's."
        )
    return shape


def _count_rows(ledger: Ledger, rows: Table) -> int:
    """The number of rows read, including malformed ones. A table with no rows is refused."""
    n_rows, width, malformed = rows.n_rows, len(rows.columns), ledger.dropped
    if not n_rows and malformed:
        raise InputError(
            f"No row has the {width} fields expected, starting with line "
            f"{malformed[0].lines[0]}. Check the separators and quotation marks."
        )
    if not n_rows:
        raise InputError("The file has a header but no rows. It needs a row per check-in.")
    return n_rows + sum(entry.rows for entry in malformed)
