"""A sample of each column's values, from which its role is recognised."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mobility_core.arrays import Floats
from mobility_core.checkins.ledger import Ledger
from mobility_core.checkins.names import FILE_COLUMN

SAMPLE_ROWS = 500

# `number` and `to_number` are the same rule, for all rows and for the sample.
MACROS = """
CREATE MACRO number(text) AS
    coalesce(try_cast(text AS DOUBLE), try_cast(translate(text, ',−', '.-') AS DOUBLE));
CREATE MACRO label(text) AS nullif(nfc_normalize(trim(text)), '');
"""


def to_number(text: str) -> float:
    try:
        return float(text.replace(",", ".").replace("−", "-"))
    except ValueError:
        return np.nan


@dataclass(eq=False)
class Column:
    """`name` is for people. Only `sql`, which holds nothing of theirs, goes into queries."""

    sql: str
    name: str
    named: bool
    cells: list[str]

    @cached_property
    def values(self) -> list[str]:
        return [cell for cell in self.cells if cell]

    @cached_property
    def numbers(self) -> Floats:
        """One per sampled row, NaN where there is none."""
        numbers = np.array([to_number(cell) for cell in self.cells])
        return np.where(np.isfinite(numbers), numbers, np.nan)

    @property
    def repeats(self) -> bool:
        return len(set(self.values)) < len(self.values)

    def mostly(self, test: Callable[[str], object]) -> bool:
        return 2 * sum(bool(test(value)) for value in self.values) >= max(len(self.values), 1)

    def looks_like(self, pattern: str) -> bool:
        return self.mostly(re.compile(pattern, re.IGNORECASE).fullmatch)


def column_names(header: list[str]) -> list[str]:
    """A different name for each field."""
    names: list[str] = []
    for number, title in enumerate(header, 1):
        name = title or f"column {number}"
        taken = name.casefold() in map(str.casefold, names)
        names.append(f"{name} (column {number})" if taken else name)
    return names


def sample_columns(ledger: Ledger, header: list[str], table: str = "raw") -> list[Column]:
    """Sample all through the file, and the same rows every time."""
    (n_rows,) = ledger.one(f"SELECT count(*) FROM {table}")
    every = max(n_rows // SAMPLE_ROWS, 1)
    rows = sorted(ledger.db.execute(f"FROM {table} WHERE hash(line) % {every} = 0").fetchall())
    return [
        Column(f"c{i}", name, is_named(header[i]), [(row[i + 1] or "").strip() for row in rows])
        for i, name in enumerate(column_names(header))
    ]


def is_named(title: str) -> bool:
    return title not in ("", FILE_COLUMN)
