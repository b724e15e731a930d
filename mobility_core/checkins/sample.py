"""A sample of each column's values, from which its role is recognised."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mobility_core.arrays import Floats
from mobility_core.checkins.ledger import Ledger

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


def sample_columns(ledger: Ledger, header: list[str], n_rows: int) -> list[Column]:
    """Sample all through the file, and the same rows every time."""
    rows = ledger.db.execute(
        "SELECT * EXCLUDE line FROM raw WHERE hash(line) % ? = 0 ORDER BY line",
        [max(n_rows // SAMPLE_ROWS, 1)],
    ).fetchall()
    columns: list[Column] = []
    for i, (title, cells) in enumerate(zip(header, zip(*rows, strict=True), strict=True)):
        name = title or f"column {i + 1}"
        if any(column.name == name for column in columns):
            name = f"{name} (column {i + 1})"
        columns.append(Column(f"c{i}", name, bool(title), [(c or "").strip() for c in cells]))
    return columns
