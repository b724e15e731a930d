"""A hash of a table's rows that does not depend on the file or program that they came from."""

import hashlib
import json
from dataclasses import fields

import duckdb

from mobility_core.checkins.schema import COLUMNS, OPTIONAL_COLUMNS
from mobility_core.space.zones import Zones

BATCH_ROWS = 250_000


def fingerprint(rows: duckdb.DuckDBPyRelation, weighted: bool, zones: Zones | None) -> str:
    """The SHA-256 of the values, since Parquet's bytes and DuckDB's hash() vary by version.

    `weighted` distinguishes survey weights from the same numbers read as counts of trips.
    """
    kinds = dict(zip(rows.columns, rows.types, strict=True))
    names = COLUMNS + [name for name in OPTIONAL_COLUMNS if name in kinds]
    values = rows.select(", ".join(_as_bytes(name, kinds.get(name)) for name in names))
    digests = [hashlib.sha256() for _ in values.columns]
    for batch in values.to_arrow_reader(BATCH_ROWS):
        for digest, column in zip(digests, batch.columns, strict=True):
            digest.update(column.buffers()[-1])  # Arrow's last buffer holds the values.
    joined = b"".join(digest.digest() for digest in digests)
    places = json.dumps([vars(zones)[f.name] for f in fields(zones)]).encode() if zones else b""
    marker = b"weighted" if weighted else b""
    return hashlib.sha256(joined + marker + places).hexdigest()


def _as_bytes(name: str, kind: object) -> str:
    """SQL that encodes a column so that different values give different Arrow buffers."""
    if name == "time":
        return "epoch_us(time)"
    return {"VARCHAR": f"concat({name}, chr(0))", "BOOLEAN": f"{name}::TINYINT"}.get(
        str(kind), name
    )
