"""A table of text, and a sample of each column's values, from which its role is recognised."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NoReturn

import numpy as np
import pandas as pd
from duckdb import DuckDBPyConnection

from mobility_core.arrays import Floats
from mobility_core.checkins.errors import AmbiguousColumnError, Answer, ColumnError
from mobility_core.checkins.names import PATH_COLUMNS, is_row_number

SAMPLE_ROWS = 500
MISSING = ("\\N", "NULL", "N/A", "#N/A", "NaN", "<NA>")
MISSING_CODE = (*MISSING, "nan", "null", "None", "-", "?")
MISSING_NUMBER = (*MISSING_CODE, "NA")

MACROS = """
CREATE MACRO number(text) AS
    coalesce(try_cast(text AS DOUBLE), try_cast(translate(text, ',−', '.-') AS DOUBLE));
CREATE MACRO label(text) AS nullif(nfc_normalize(trim(text)), '');
CREATE MACRO flag(text) AS coalesce(try_cast(trim(text) AS BOOLEAN), number(text) = 1);
"""


@dataclass(eq=False)
class Column:
    """A column of text. `name` is shown to users, and `sql` is the expression for its values.

    `sql` never contains text from the file, so it is safe in queries. `cells` are the sampled
    values, and `values` are those that are not empty.
    """

    table: "Table"
    sql: str
    name: str
    named: bool = True  # whether the name comes from a header

    @cached_property
    def cells(self) -> list[str]:
        return [(cell or "").strip() for cell in self.table.sampled(self.sql)]

    @cached_property
    def values(self) -> list[str]:
        return [cell for cell in self.cells if cell]

    @cached_property
    def numbers(self) -> Floats:
        """One per sampled row, NaN where there is none."""
        numbers = np.array(self.table.sampled(f"number(trim({self.sql}))"), float)
        return np.where(np.isfinite(numbers), numbers, np.nan)

    @property
    def label(self) -> str:
        """SQL for an id or a name. "None" means missing among codes, but not among names."""
        others = set(self.values) - set(MISSING_NUMBER)
        missing: tuple[str, ...] = MISSING
        if others and all(re.fullmatch(r"(0|-?[1-9]\d*)(\.\d+)?", value) for value in others):
            missing = MISSING_NUMBER
        elif others and all(re.search(r"\d", value) for value in others):
            missing = MISSING_CODE
        listed = "', '".join(missing)
        return f"label(if(list_contains(['{listed}'], {self.sql}), NULL, {self.sql}))"

    @property
    def repeats(self) -> bool:
        return len(set(self.values)) < len(self.values)

    @property
    def is_index(self) -> bool:
        """Whether it numbers the rows, as pandas and R do when they save a table."""
        return is_row_number(self.name) and not self.repeats

    def redefine(self, sql: str) -> None:
        """Replace the expression for the values, and forget the cached sample."""
        self.sql = sql
        for cached in ("cells", "values", "numbers"):
            vars(self).pop(cached, None)

    def looks_like(self, pattern: str) -> bool:
        """Whether at least half of the values match."""
        matches = filter(re.compile(pattern, re.IGNORECASE).fullmatch, self.values)
        return 2 * len(list(matches)) >= max(len(self.values), 1)


class Table:
    """The DuckDB table `sql`, with a `line` number and the text columns `c0`, `c1` and so on.

    `name` is shown to users. A title in `header` is empty where the source gives none.
    """

    def __init__(self, db: DuckDBPyConnection, sql: str, name: str, header: list[str]) -> None:
        self.db, self.sql, self.name = db, sql, name
        self.separator = ""  # empty unless the source is a text file
        self.decimal: str | None = None  # the mark, if the user gave it
        self.joins = {"": "", "end_": ""}  # the JOIN clauses that the columns of each end need
        ((self.n_rows,),) = db.execute(f"SELECT count(*) FROM {sql}").fetchall()
        # Sample by hash, so that the rows are spread through the file and the same every time.
        every = max(self.n_rows // SAMPLE_ROWS, 1)
        db.execute(f"CREATE TABLE {sql}_sample AS FROM {sql} WHERE hash(line) % {every} = 0")
        self.has_header = any(title not in ("", *PATH_COLUMNS) for title in header)
        self.columns = [
            Column(self, f"c{i}", name, header[i] not in ("", *PATH_COLUMNS))
            for i, name in enumerate(column_names(header))
        ]

    def add(self, name: str, sql: str) -> Column:
        """Add a column that is computed from the others."""
        self.columns.append(Column(self, sql, name))
        return self.columns[-1]

    def get(self, name: str) -> Column | None:
        matches = [c for c in self.columns if c.name == name]
        matches += [c for c in self.columns if c.name.casefold() == name.strip().casefold()]
        return next(iter(matches), None)

    def find(self, name: str) -> Column:
        """The column with this name. "a + b" adds a column that joins those two."""
        if column := self.get(name):
            return column
        if " + " not in name:
            self.refuse(f"There is no column called '{name}'. Choose another.")
        return self.add(name, " || '-' || ".join(self.find(n).label for n in name.split(" + ")))

    def sampled(self, sql: str) -> list[Any]:
        """The value of an SQL expression in each sampled row."""
        query = f"SELECT {sql} FROM {self.sql}_sample {' '.join(self.joins.values())} ORDER BY line"
        return [value for (value,) in self.db.execute(query).fetchall()]

    def fetch(self, **columns: str) -> pd.DataFrame:
        """Every row's value of some SQL expressions, in the order of the file, indexed by line."""
        listed = ", ".join(f'{sql} AS "{name}"' for name, sql in columns.items())
        query = f"SELECT line, {listed} FROM {self.sql} {self.joins['']} ORDER BY line"
        return self.db.sql(query).to_arrow_table().to_pandas().set_index("line")

    def refuse(self, message: str) -> NoReturn:
        raise ColumnError(message, [column.name for column in self.columns])

    def ask(self, question: str, answers: list[Answer]) -> NoReturn:
        raise AmbiguousColumnError(question, answers, [column.name for column in self.columns])


def column_names(header: list[str]) -> list[str]:
    """A unique name for each field. A field with no title gets one like "column 3"."""
    names: list[str] = []
    for number, title in enumerate(header, 1):
        name = title or f"column {number}"
        taken = name.casefold() in map(str.casefold, names)
        names.append(f"{name} (column {number})" if taken else name)
    return names
