"""The stages of a read, in order. Each leaves a DuckDB table for the next."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

import duckdb

from mobility_core.checkins import cleaning, links
from mobility_core.checkins.columns import recognise
from mobility_core.checkins.ledger import Ledger
from mobility_core.checkins.options import ReadOptions
from mobility_core.checkins.parsing import parse
from mobility_core.checkins.sample import MACROS, sample_columns
from mobility_core.checkins.sources.delimited import load_delimited
from mobility_core.checkins.table import CheckIns, private_copy, write_table
from mobility_core.errors import InputError
from mobility_core.storage import Scratch, connect

if TYPE_CHECKING:
    import pandas as pd

PARQUET_MAGIC = b"PAR1"
WORKBOOK_MAGICS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_checkins(
    source: "str | os.PathLike[str] | pd.DataFrame", options: ReadOptions | None = None
) -> CheckIns:
    """Read a delimited file (plain or gzipped), a DataFrame or a table saved by `CheckIns.save`.

    A saved table is returned as it was saved, whatever the options.

    Raises:
        ColumnError: The columns cannot be recognised, or the chosen ones do not fit.
        DateOrderError: It is not clear whether the day or the month comes first.
        InputError: The source cannot be used for another reason.
    """
    scratch = Scratch()
    with connect(scratch) as db:
        db.execute(MACROS)
        ledger = Ledger(db)
        if isinstance(source, str | os.PathLike):
            path = Path(source).expanduser()
            if _magic(path) == PARQUET_MAGIC:
                return private_copy(CheckIns.load(path))
            try:
                header = load_delimited(ledger, path, scratch.path)
            except duckdb.InvalidInputException as error:
                raise InputError(
                    f"{path.name} cannot be split into rows and columns. Save it again as CSV."
                ) from error
        else:
            from mobility_core.checkins.sources.frame import load_frame  # Imports pandas.

            header = load_frame(ledger, source)
        return _read_raw(ledger, header, options or ReadOptions())


def _magic(path: Path) -> bytes:
    """A file's first bytes, which tell its format more reliably than its name does."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Choose a file inside it.")
    try:
        with path.open("rb") as file:
            magic = file.read(4)
    except OSError as error:
        raise InputError(f"Cannot open {path}: {error.strerror}. Check the path.") from error
    if magic in WORKBOOK_MAGICS:
        raise InputError(f"{path.name} is a workbook or a zip archive. Export the table as CSV.")
    return magic


def _read_raw(ledger: Ledger, header: list[str], options: ReadOptions) -> CheckIns:
    (n_rows,) = ledger.one("SELECT count(*) FROM raw")
    malformed = sum(entry.rows for entry in ledger.dropped)
    if not n_rows and malformed:
        raise InputError(
            f"No row has the {len(header)} fields expected, starting with line "
            f"{ledger.dropped[0].lines[0]}. Check the separators and quotation marks."
        )
    if not n_rows:
        raise InputError("The file has a header but no rows. It needs a row per check-in.")

    columns = sample_columns(ledger, header, n_rows)
    roles = recognise(columns, options, ledger.notes)
    parse(ledger, roles, options, [column.name for column in columns])
    cleaning.define_steps(ledger)
    links.remember_events(ledger)
    if options.clean:
        cleaning.clean(ledger)
    if ledger.one("SELECT count(*) FROM fixes") == (0,):
        reasons = ", ".join(f"{entry.reason}: {entry.rows:,}" for entry in ledger.dropped)
        raise InputError(
            f"No row is left after cleaning ({reasons}). Check that the user, time and position "
            "columns are the right ones, or turn cleaning off."
        )
    links.link(ledger, options)
    return write_table(ledger, roles.names(), n_rows + malformed)
