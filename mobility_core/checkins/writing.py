"""Writing the validated table with its fingerprint, and checking one that was written before."""

import contextlib
import hashlib
import json
from dataclasses import asdict, fields, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

import duckdb
import numpy as np
import pyarrow.parquet as pq

from mobility_core.checkins.ledger import Ledger
from mobility_core.checkins.table import (
    COLUMNS,
    FORMAT_VERSION,
    METADATA_KEY,
    CheckIns,
    Shape,
    extra_columns,
)
from mobility_core.errors import InputError
from mobility_core.space.sphere import Bounds
from mobility_core.storage import Scratch, connect, read_parquet

BATCH_ROWS = 250_000


def saved_copy(path: Path) -> CheckIns | None:
    """A private copy of a file that `CheckIns.save` wrote, or None if it is any other file.

    Other programs carry the description along when they change the rows, so that is checked.
    """
    try:
        with path.open("rb") as file:
            if METADATA_KEY not in (pq.read_metadata(file).metadata or {}):
                return None
    except (OSError, ValueError):
        return None
    original, scratch = CheckIns.load(path), Scratch()
    original.save(copy := scratch.path / "checkins.parquet")
    with connect(scratch) as db, contextlib.suppress(duckdb.Error):
        read_parquet(db, copy).create_view("checkins")
        if _fingerprint(db, original.shape) == original.fingerprint:
            return replace(original, path=copy, _scratch=scratch)
    if original.shape not in ("check-ins", "trace"):
        raise InputError(
            f"The rows of {path.name} were changed after it was saved, so it no longer tells which "
            "of them are trips. Make the change in the original file instead."
        )
    return None


def write_table(
    ledger: Ledger, columns: dict[str, str], rows_read: int, shape: Shape, has_people: bool
) -> CheckIns:
    """Store the table `checkins`, which is already in order."""
    n_checkins, n_users, *span_us = ledger.one(
        "SELECT count(*), count(DISTINCT user), epoch_us(min(time)), epoch_us(max(time)) "
        "FROM checkins"
    )
    start, end = (datetime.fromtimestamp(0, UTC) + timedelta(microseconds=us) for us in span_us)
    scratch = Scratch()
    table = CheckIns(
        path=scratch.path / "checkins.parquet",
        fingerprint=_fingerprint(ledger.db, shape),
        rows_read=rows_read,
        n_checkins=n_checkins,
        n_users=n_users if has_people else 0,
        start=start if "time" in columns else None,
        end=end if "time" in columns else None,
        bounds=_bounds(ledger),
        columns=columns,
        notes=list(dict.fromkeys(ledger.notes)),
        dropped=ledger.dropped,
        shape=shape,
        has_people=has_people,
        _scratch=scratch,
    )
    ledger.db.execute(
        f"COPY (SELECT {', '.join(COLUMNS + extra_columns(shape))} FROM checkins) TO $path "
        f"(FORMAT parquet, KV_METADATA {{'{METADATA_KEY.decode()}': $facts}})",
        {"path": str(table.path), "facts": _to_json(table)},
    )
    return table


def _to_json(table: CheckIns) -> str:
    facts = {f.name: getattr(table, f.name) for f in fields(table) if f.compare}
    del facts["path"]
    facts |= {"format_version": FORMAT_VERSION, "dropped": [asdict(d) for d in table.dropped]}
    return json.dumps(facts, default=datetime.isoformat)


def _bounds(ledger: Ledger) -> Bounds:
    # The extremes of each degree of longitude give the same box as all the points do.
    strips = ledger.db.execute(
        "SELECT min(lat), max(lat), min(lon), max(lon) FROM checkins GROUP BY floor(lon)"
    ).fetchall()
    extremes = np.array(strips)
    return Bounds.around(extremes[:, :2].ravel(), extremes[:, 2:].ravel())


def _fingerprint(db: duckdb.DuckDBPyConnection, shape: Shape) -> str:
    """A digest of the values alone: Parquet's bytes and DuckDB's hash() vary between versions."""
    extra = extra_columns(shape)
    batches = db.sql(
        f"""SELECT user || chr(0), epoch_us(time), lat, lon, utc_offset_min,
                  concat(category, chr(0)), linked::TINYINT, {", ".join(extra)}
           FROM checkins"""
    ).to_arrow_reader(BATCH_ROWS)
    digests = [hashlib.sha256() for _ in COLUMNS + extra]
    for batch in batches:
        for digest, column in zip(digests, batch.columns, strict=True):
            digest.update(column.buffers()[-1])  # The values, end to end.
    return hashlib.sha256(b"".join(digest.digest() for digest in digests)).hexdigest()
