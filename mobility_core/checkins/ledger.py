"""The account of one read: every row left out, and every assumption made."""

from dataclasses import dataclass
from typing import Any

from duckdb import DuckDBPyConnection

EXAMPLES = 5

# The reasons that a later stage asks about.
MALFORMED = "malformed row"
NO_USER = "missing user"
DUPLICATE = "exact duplicate"


@dataclass(frozen=True)
class Dropped:
    """Rows left out for one reason. `lines` holds the first few, counted from 1."""

    reason: str
    rows: int
    lines: list[int]


class Ledger:
    """Collects notes, and dropped rows in the table `dropped`, as the stages work on `db`."""

    def __init__(self, db: DuckDBPyConnection) -> None:
        self.db = db
        self.notes: list[str] = []
        self.dropped: list[Dropped] = []
        db.execute("CREATE TABLE dropped (line BIGINT, reason VARCHAR)")

    def one(self, query: str, *parameters: object) -> tuple[Any, ...]:
        """The first row of a query that always has one."""
        return self.db.execute(query, parameters).fetchall()[0]

    def record(self, reason: str, lines_query: str) -> int:
        """Enter rows under a reason, and return how many there were."""
        (rows,) = self.one(f"INSERT INTO dropped SELECT line, ? FROM ({lines_query})", reason)
        if rows:
            (lines,) = self.one(f"SELECT min(line, {EXAMPLES}) FROM dropped WHERE reason=?", reason)
            self.dropped.append(Dropped(reason, rows, lines))
        return rows

    def drop(self, reason: str, condition: str, table: str = "fixes") -> None:
        """Record the rows that meet a condition, and delete them."""
        if self.record(reason, f"SELECT line FROM {table} WHERE {condition}"):
            self.db.execute(
                f"DELETE FROM {table} WHERE line IN (SELECT line FROM dropped WHERE reason = ?)",
                [reason],
            )
