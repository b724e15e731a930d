"""Parquet from any program. Its rows are numbered from 1."""

from pathlib import Path

from mobility_core.checkins.ledger import Ledger
from mobility_core.storage import read_parquet

MAGIC = b"PAR1"


def load_parquet(ledger: Ledger, path: Path) -> list[str]:
    table = read_parquet(ledger.db, path)
    fields = [
        # One missing id makes a whole column floats, and the id 7 into 7.0.
        rf"regexp_replace(#{i + 1}::TEXT, '\.0$', '')" if kind == "DOUBLE" else f"#{i + 1}::TEXT"
        for i, kind in enumerate(map(str, table.types))
    ]
    named = ", ".join(f"{field} AS c{i}" for i, field in enumerate(fields))
    table.select(f"row_number() OVER () AS line, {named}").create("part")
    return table.columns
