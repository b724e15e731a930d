"""The record of one read: every row that was dropped, and every assumption that was made."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from duckdb import DuckDBPyConnection

from mobility_core.checkins.options import ReadOptions
from mobility_core.checkins.sample import MACROS
from mobility_core.storage import Scratch, connect

EXAMPLES = 5
LINES_PER_FILE = 2**32  # Line n of file i has the number i * LINES_PER_FILE + n.

# Reasons for dropping a row that later stages look up.
MALFORMED = "malformed row"
NO_USER = "missing user"
DUPLICATE = "exact duplicate"


@dataclass(frozen=True)
class Dropped:
    """Rows left out for one reason. `lines` holds the first few, counted from 1.

    If several files were read, `files` names the file of each of those lines.
    """

    reason: str
    rows: int
    lines: list[int]
    files: list[str] = field(default_factory=list)

    @property
    def examples(self) -> str:
        places = [f" of {name}" for name in self.files] or [""] * len(self.lines)
        return ", ".join(f"{n}{place}" for n, place in zip(self.lines, places, strict=True))


class Ledger:
    """A read's database, options and notes, and the rows that it dropped (the table `dropped`)."""

    def __init__(self, db: DuckDBPyConnection, folder: Path, options: ReadOptions) -> None:
        self.db, self.folder, self.options = db, folder, options
        self.notes: list[str] = []
        self.offered: list[str] = []  # the names of all the tables in the source
        self.passed_over: list[str] = []  # files in the source that hold no table
        self.files: list[str] = []  # the names of the tables that were read
        self.separators: dict[str, str] = {}  # of the text files, by name
        self.of_costs = False  # whether a matrix holds costs, so that its zeros are kept
        self.omx: tuple[Path, tuple[int, ...]] | None = None  # the file read, and its shape
        db.execute("CREATE TABLE dropped (line BIGINT, reason VARCHAR)")

    @property
    def dropped(self) -> list[Dropped]:
        """The dropped rows by reason, in the order in which the reasons first occurred."""
        entries = self.db.execute(
            f"SELECT reason, count(*), min(line, {EXAMPLES}) FROM dropped "
            "GROUP BY reason ORDER BY min(rowid)"
        ).fetchall()
        return [
            Dropped(
                reason,
                rows,
                [line % LINES_PER_FILE for line in lines],
                [self.files[line // LINES_PER_FILE] for line in lines if len(self.files) > 1],
            )
            for reason, rows, lines in entries
        ]

    def one(self, query: str, *parameters: object) -> tuple[Any, ...]:
        """The first row of a query that always has one."""
        return self.db.execute(query, parameters).fetchall()[0]

    def has(self, query: str) -> bool:
        """Whether a query gives any row. It stops at the first."""
        return bool(self.db.execute(f"{query} LIMIT 1").fetchall())

    def record(self, reason: str, lines_query: str) -> int:
        """Record the lines of a query as dropped, and return how many there were."""
        query = f"INSERT INTO dropped SELECT DISTINCT line, ? FROM ({lines_query})"
        return self.one(query, reason)[0]

    def drop(self, reason: str, condition: str, table: str = "fixes") -> None:
        """Record and delete the rows that meet a condition. A trip loses both of its ends."""
        if self.record(reason, f"SELECT line FROM {table} WHERE {condition}"):
            self.db.execute(
                f"DELETE FROM {table} WHERE line IN (SELECT line FROM dropped WHERE reason = ?)",
                [reason],
            )


@contextmanager
def open_ledger(options: ReadOptions) -> Iterator[Ledger]:
    """A ledger with a database and a temporary folder of its own."""
    scratch = Scratch()
    with connect(scratch) as db:
        db.execute(MACROS)
        yield Ledger(db, scratch.path, options)


def some(items: list[str], most: int = 20) -> str:
    """The first few items, separated by commas, for a message."""
    return ", ".join(items[:most]) + (", ..." if len(items) > most else "")
