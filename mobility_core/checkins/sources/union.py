"""Several tables as one. Each format's loader fills `part` and returns its header."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias

import duckdb
import pandas as pd

from mobility_core.checkins import names
from mobility_core.checkins.ledger import LINES_PER_FILE, MALFORMED, Ledger
from mobility_core.checkins.sample import column_names
from mobility_core.checkins.sources import gpx, limits, parquet, zone_table
from mobility_core.checkins.sources.delimited import load_delimited
from mobility_core.checkins.sources.frame import load_frame
from mobility_core.checkins.sources.unpacking import File, find_tables
from mobility_core.errors import InputError
from mobility_core.progress import Progress

Source: TypeAlias = str | os.PathLike[str] | Sequence[str | os.PathLike[str]] | pd.DataFrame
PREVIEW_ROWS = 8


@dataclass(frozen=True)
class Preview:
    """What a source holds before any of it is interpreted: its tables, and the first rows."""

    tables: list[str] = field(default_factory=list)
    columns: dict[str, list[str | None]] = field(default_factory=dict)


def load_raw(
    ledger: Ledger,
    source: Sequence[Path] | pd.DataFrame,
    only: str | None,
    folder: Path,
    progress: Progress,
    on_preview: Callable[[Preview], object],
) -> list[str]:
    """Define `raw`, and return its header: a name per field, empty where the source gives none."""
    if isinstance(source, pd.DataFrame):
        offered, header = [], load_frame(ledger, source)
    else:
        progress(0, "Unpacking")
        tables = find_tables(source, folder)
        offered = [table.name for table in tables]
        on_preview(Preview(offered))  # Choosing one of them is the remedy for some refusals.
        tables = _chosen(tables, only) if only else tables
        ledger.files = [table.name for table in tables]
        if len(tables) == 1:
            header = _load(ledger, tables[0], 0, folder)
            ledger.db.execute("CREATE VIEW raw AS FROM part")
        else:
            header = _unite(ledger, tables, folder, progress)
    query = f"SELECT * EXCLUDE line FROM raw ORDER BY line LIMIT {PREVIEW_ROWS}"
    rows = ledger.db.execute(query).fetchall()
    first = {name: [row[i] for row in rows] for i, name in enumerate(column_names(header))}
    on_preview(Preview(offered, first))
    return header


def _chosen(tables: list[File], name: str) -> list[File]:
    matches = [each for each in tables if f"/{each.name}".lower().endswith(f"/{name.lower()}")]
    if not matches:
        found = _some([table.name for table in tables])
        raise InputError(f"There is no file or sheet called '{name}'. Choose one of: {found}.")
    return matches


def _load(ledger: Ledger, table: File, index: int, folder: Path) -> list[str]:
    opening = table.opening()
    try:
        if opening.startswith(parquet.MAGIC):
            header = parquet.load_parquet(ledger, table.path)
        elif gpx.ROOT.match(opening):
            header = gpx.load_gpx(ledger, table.path, table.name)
        else:
            header = load_delimited(ledger, table.path, table.name, folder)
            ledger.record(MALFORMED, f"SELECT line + {index * LINES_PER_FILE} AS line FROM broken")
    except duckdb.Error as error:
        raise InputError(
            f"{table.name} cannot be split into rows and columns; it may be cut short. Save it "
            f"again as CSV or Parquet. ({str(error).splitlines()[0]})"
        ) from error
    limits.check_count(table.name, "columns", len(header), limits.MOST_COLUMNS)
    return header


def _unite(ledger: Ledger, tables: list[File], folder: Path, progress: Progress) -> list[str]:
    """Columns are matched by name. A file may lack some, or add some, but not do both."""
    db = ledger.db
    db.execute("CREATE TABLE united (line BIGINT, file TEXT)")
    titles: dict[str, str] = {}
    zones = None
    for index, table in enumerate(tables):
        progress(index / len(tables), f"Loading file {index + 1:,} of {len(tables):,}")
        header = _load(ledger, table, index, folder)
        if zones is None and zone_table.is_zone_table(ledger, header):
            zones = zone_table.ZoneTable.take(ledger, table.name, header)
        else:
            own = dict(zip((n.casefold() for n in column_names(header)), header, strict=True))
            nested = own.keys() <= titles.keys() or own.keys() >= titles.keys()
            if titles and not (nested if any(header) else own.keys() == titles.keys()):
                raise InputError(
                    f"{table.name} has other columns ({_some(list(own))}) than the tables before "
                    f"it ({_some(list(titles))}). Give them the same columns, or choose one table."
                )
            for key in [key for key in own if key not in titles]:
                db.execute(f"ALTER TABLE united ADD COLUMN c{len(titles)} TEXT")
                titles[key] = own[key]
            fields = ", ".join(f"c{list(titles).index(key)}" for key in own)
            db.execute(
                f"""INSERT INTO united (line, {fields}, file)
                    SELECT * REPLACE (line + {index * LINES_PER_FILE} AS line), ? FROM part""",
                [table.name],
            )
        ((kind,),) = db.execute(
            "SELECT if(EXISTS (FROM duckdb_views() WHERE view_name = 'part'), 'VIEW', 'TABLE')"
        ).fetchall()
        db.execute(f"DROP {kind} part")

    header = list(titles.values())
    if zones:
        header += zones.join(ledger, header)
    if len(tables) - bool(zones) > 1:
        ledger.notes.append(f"{len(tables):,} tables were read as one: {_some(ledger.files)}.")
        db.execute(f"CREATE VIEW raw AS SELECT * EXCLUDE file, file AS c{len(header)} FROM united")
        return [*header, names.FILE_COLUMN]
    db.execute("CREATE VIEW raw AS SELECT * EXCLUDE file FROM united")
    return header


def _some(items: list[str], most: int = 20) -> str:
    return ", ".join(items[:most]) + (", ..." if len(items) > most else "")
