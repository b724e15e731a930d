"""Load and concatenate tables. Each format's loader defines `part` and returns its header."""

import csv
import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path, PurePosixPath
from typing import Self, TypeAlias
from urllib.parse import unquote

import duckdb
import pandas as pd
import pyarrow as pa

from mobility_core.checkins import names, times
from mobility_core.checkins.ledger import LINES_PER_FILE, Ledger, open_ledger, some
from mobility_core.checkins.options import ReadOptions
from mobility_core.checkins.sample import Table, column_names
from mobility_core.checkins.sources import gpx, limits, matrix, omx, parquet
from mobility_core.checkins.sources.delimited import NoTableError, load_delimited
from mobility_core.checkins.sources.files import File, ask_which, chosen
from mobility_core.checkins.sources.frame import load_frame
from mobility_core.checkins.sources.gis import read_features
from mobility_core.checkins.sources.unpacking import find_tables
from mobility_core.errors import InputError
from mobility_core.progress import Progress, silent

OneSource: TypeAlias = str | os.PathLike[str] | pd.DataFrame
Source: TypeAlias = OneSource | Sequence[OneSource]
PREVIEW_ROWS = 8
FRAME_NAME = "a table"


@dataclass(frozen=True)
class Preview:
    """What a source holds before any of it is interpreted: its tables, and the first rows."""

    tables: list[str] = field(default_factory=list)
    columns: dict[str, list[str | None]] = field(default_factory=dict)

    def with_rows(self, table: Table) -> Self:
        query = f"SELECT * EXCLUDE line FROM {table.sql} ORDER BY line LIMIT {PREVIEW_ROWS}"
        cells = zip(*table.db.execute(query).fetchall(), strict=True)
        first = {c.name: list(each) for c, each in zip(table.columns, cells, strict=False)}
        return type(self)(self.tables, first)


def load_tables(
    ledger: Ledger,
    sources: Sequence[Path | pd.DataFrame],
    progress: Progress = silent,
    on_preview: Callable[[Preview], object] = lambda _: None,
) -> list[Table]:
    """A table for each set of columns among the sources: the rows, and perhaps their zones."""
    progress(0, "Unpacking")
    options = ledger.options
    paths = [each for each in sources if isinstance(each, Path)]
    frames = [each for each in sources if isinstance(each, pd.DataFrame)]
    try:
        files = find_tables(paths, ledger) if paths or not frames else []
        ledger.offered = [file.name for file in files]
        # Sent early, since choosing one table resolves some errors.
        on_preview(Preview(ledger.offered))
        if options.table and files:
            files = chosen(files, options.table)
        else:
            rivals = [f for f in files if f.matrix or (f.book and ledger.of_costs)]
            ask_which(rivals, files, may_add=not ledger.of_costs)
        ledger.files = [file.name for file in files] + [FRAME_NAME] * len(frames)
        tables = _load_all(ledger, [*files, *frames], progress)
    except OSError as error:
        raise InputError(
            f"Cannot open {error.filename or 'the data'}: {error.strerror or error}. "
            f"Check the {'path' if error.filename else 'free disk space'}."
        ) from error
    for table in tables:
        table.separator, table.decimal = ledger.separators.get(table.name, ""), options.decimal
    return tables


@contextmanager
def open_table(source: OneSource, options: ReadOptions, of_costs: bool = False) -> Iterator[Table]:
    """Open a source that must hold exactly one table, such as zones, costs or predictions."""
    with open_ledger(options) as ledger:
        ledger.of_costs = of_costs
        sources = [source if isinstance(source, pd.DataFrame) else Path(source)]
        table, *others = load_tables(ledger, sources)
        if others:
            raise column_mismatch_error(table, others[0])
        if ledger.omx:
            raise InputError(
                f"{table.name} is an OMX file, which can hold only trips or costs. If it holds "
                "costs, take it out of its archive or folder. Otherwise, save it as CSV."
            )
        # Malformed lines above the first row or below the last are titles or footnotes.
        within = f"SELECT min(line) AS first, max(line) AS last FROM {table.sql}"
        query = f"SELECT min(line) FROM dropped, ({within}) WHERE line BETWEEN first AND last"
        if line := ledger.one(query)[0]:
            raise InputError(
                f"Line {line % LINES_PER_FILE} of {ledger.files[line // LINES_PER_FILE]} does not "
                f"have {len(table.columns)} fields. Check its separators and quotation marks."
            )
        yield table


def _load_all(ledger: Ledger, parts: list[File | pd.DataFrame], progress: Progress) -> list[Table]:
    if len(parts) == 1:
        return [Table(ledger.db, "part", ledger.files[0], _load(ledger, parts[0], 0))]
    unions: list[_Union] = []
    for index, part in enumerate(parts):
        progress(index / len(parts), f"Loading file {index + 1:,} of {len(parts):,}")
        try:
            header = _load(ledger, part, index)
        except NoTableError:
            if not unions and part is parts[-1]:
                raise
            ledger.passed_over.append(ledger.files[index])
            continue
        kind = _kind(ledger, header)
        if not (union := next((u for u in unions if u.kind == kind and u.fits(header)), None)):
            unions.append(union := _Union(ledger, f"united{len(unions)}", kind))
        union.add(header, index)
        if len(unions) > 2:
            raise column_mismatch_error(unions[0].table(), union.table())
    tables = [union.table() for union in unions]
    files = [part for part in parts if isinstance(part, File)]
    for union, table in zip(unions, tables, strict=True):
        # Sheets without times are more often days or modes than parts of one table.
        if not ledger.options.table and not any(map(times.holds_times, table.columns)):
            ask_which([f for f in files if f.book and f.name in union.files.values()], files)
    return tables


def column_mismatch_error(first: Table, second: Table) -> InputError:
    ours, theirs = (some([column.name for column in each.columns]) for each in (first, second))
    return InputError(
        f"{second.name} has other columns ({theirs}) than {first.name} ({ours}). Give them the "
        "same columns, choose one table (--table), or say which is the zones (--zones)."
    )


def _load(ledger: Ledger, file: File | pd.DataFrame, index: int) -> list[str]:
    if isinstance(file, pd.DataFrame):
        return matrix.unpivot_if_matrix(ledger, FRAME_NAME, load_frame(ledger, file))
    opening = file.opening()
    try:
        if file.matrix:
            header = omx.load_omx(ledger, file.path, file.matrix)
        elif file.is_gis() and (shapes := read_features(file.path, ledger.options)) is not None:
            header = load_frame(ledger, shapes)
        elif opening.startswith(parquet.MAGIC):
            header = parquet.load_parquet(ledger, file.path)
            header = matrix.unpivot_if_matrix(ledger, file.name, header)
        elif gpx.ROOT.match(opening):
            header = load_frame(ledger, gpx.read_gpx(file.path, file.name, ledger.notes))
        else:
            header = load_delimited(ledger, file, index)
    except (duckdb.Error, csv.Error, pa.ArrowException) as error:
        raise InputError(
            f"{file.name} cannot be split into rows and columns; it may be cut short. Save it "
            f"again as CSV or Parquet. ({str(error).splitlines()[0]})"
        ) from error
    limits.check_count(file.name, "columns", len(header), limits.MOST_COLUMNS)
    return header


def _kind(ledger: Ledger, header: list[str]) -> bool:
    """Whether a table seems to have times or, if it has no header, coordinates.

    Rows and their zones differ in this, so it keeps them from being concatenated.
    """
    if any(header):
        return bool(names.fitting("time", header))
    rows = ledger.db.sql("SELECT * EXCLUDE line FROM part LIMIT 100").fetchall()
    return not rows or any(re.fullmatch(r" *-?\d+[.,]\d+", cell or "") for cell in chain(*rows))


class _Union:
    """Tables whose columns match by name, however it is spaced or capitalised."""

    def __init__(self, ledger: Ledger, sql: str, kind: bool) -> None:
        self.ledger, self.sql, self.kind = ledger, sql, kind
        self.titles: dict[str, str] = {}
        self.files: dict[int, str] = {}
        ledger.db.execute(f"CREATE TABLE {sql} (line BIGINT)")

    def fits(self, header: list[str]) -> bool:
        """A file may lack some columns, or add some, but not do both."""
        own, known = _by_key(header).keys(), self.titles.keys()
        return own == known or (any(header) and (own < known or own > known))

    def add(self, header: list[str], index: int) -> None:
        db, own = self.ledger.db, _by_key(header)
        for key in [key for key in own if key not in self.titles]:
            db.execute(f"ALTER TABLE {self.sql} ADD COLUMN c{len(self.titles)} TEXT")
            self.titles[key] = own[key]
        fields = ", ".join(f"c{list(self.titles).index(key)}" for key in own)
        db.execute(f"""
            INSERT INTO {self.sql} (line, {fields})
            SELECT * REPLACE (line + {index * LINES_PER_FILE} AS line) FROM part;
            DROP VIEW part; DROP TABLE records
        """)
        self.files[index] = self.ledger.files[index]

    def table(self) -> Table:
        """The concatenated table. Several files gain columns for their folders and names.

        A Hive-style folder such as `user=7/` gives the column `user` instead of `folder name`.
        """
        db, header, files = self.ledger.db, list(self.titles.values()), list(self.files.values())
        if len(files) == 1:
            return Table(db, self.sql, files[0], header)
        self.ledger.notes.append(f"{len(files):,} tables were read as one: {some(files)}.")
        folders = [PurePosixPath(name).parts[:-1] for name in files]
        pairs = [dict(unquote(f).split("=", 1) for f in each if "=" in f) for each in folders]
        added = pd.DataFrame(pairs, dtype="str").drop(columns=header, errors="ignore")
        levels = [level for level in zip(*folders, strict=False) if len(set(level)) > 1]
        if levels and added.empty:
            added[names.FOLDER_COLUMN] = levels[0]
        added[names.FILE_COLUMN] = files
        header += added.columns.tolist()
        added.columns = pd.Index(f"c{i}" for i in range(len(self.titles), len(header)))
        db.from_df(added.assign(file=list(self.files))).create(f"{self.sql}_paths")
        db.execute(f"""CREATE VIEW {self.sql}_all AS SELECT * EXCLUDE file
                       FROM {self.sql} JOIN {self.sql}_paths ON file = line // {LINES_PER_FILE}""")
        return Table(db, f"{self.sql}_all", files[0], header)


def _by_key(header: list[str]) -> dict[str, str]:
    keys = column_names([names.plain(title).replace("_", "") for title in header])
    return dict(zip(keys, header, strict=True))
