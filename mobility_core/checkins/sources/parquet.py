"""Load Parquet from any program. Its rows are numbered from 1."""

import glob
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from mobility_core.checkins.ledger import Ledger
from mobility_core.storage import read_parquet

MAGIC = b"PAR1"
MICROSECONDS = {"s": 1e6, "ms": 1e3, "us": 1, "ns": 1e-3}


def load_parquet(ledger: Ledger, path: Path) -> list[str]:
    table = read_parquet(ledger.db, path)
    query = "SELECT list(name) FROM parquet_schema(?) WHERE type = 'INT96'"
    in_utc = ledger.one(query, glob.escape(str(path)))[0] or []  # Spark writes UTC times as INT96.
    with path.open("rb") as file:
        kinds = pq.read_schema(file).types
    fields = []
    for i, (name, kind) in enumerate(zip(table.columns, kinds, strict=True)):
        text = f"#{i + 1}::TEXT"
        if name in in_utc:
            text += " || 'Z'"
        elif pa.types.is_duration(kind):  # DuckDB sees a bare number, without Arrow's unit.
            text = f"to_microseconds((#{i + 1} * {MICROSECONDS[kind.unit]})::BIGINT)::TEXT"
        elif pa.types.is_float64(kind):  # A missing id makes pandas store the id 7 as 7.0.
            text = rf"regexp_replace({text}, '\.0$', '')"
        fields.append(f"{text} AS c{i}")
    table.select(f"row_number() OVER () AS line, {', '.join(fields)}").create("records")
    ledger.db.execute("CREATE VIEW part AS FROM records")
    return table.columns
