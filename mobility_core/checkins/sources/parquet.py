"""Parquet from any program. Its rows are numbered from 1."""

import glob
from pathlib import Path

from mobility_core.checkins.ledger import Ledger

MAGIC = b"PAR1"


def load_parquet(ledger: Ledger, path: Path) -> list[str]:
    pattern = glob.escape(str(path))  # DuckDB takes every path for a glob.
    table = ledger.db.read_parquet(pattern, hive_partitioning=False)
    fields = [
        # One missing id makes a whole column floats, and the id 7 into 7.0.
        rf"regexp_replace(#{i + 1}::TEXT, '\.0$', '')" if kind == "DOUBLE" else f"#{i + 1}::TEXT"
        for i, kind in enumerate(map(str, table.types))
    ]
    ledger.db.execute(
        f"""CREATE TABLE part AS
            SELECT row_number() OVER () AS line,
                   {", ".join(f"{field} AS c{i}" for i, field in enumerate(fields))}
            FROM read_parquet(?, hive_partitioning = false)""",
        [pattern],
    )
    return table.columns
