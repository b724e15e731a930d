"""The validated table: one Parquet file that carries its own description."""

import contextlib
import glob
import hashlib
import json
import os
import shutil
from dataclasses import asdict, dataclass, field, fields, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import duckdb
import numpy as np
import pyarrow.parquet as pq

from mobility_core.checkins.ledger import Dropped, Ledger
from mobility_core.errors import InputError
from mobility_core.space.sphere import Bounds
from mobility_core.storage import Scratch, atomic_write, connect

if TYPE_CHECKING:
    import pandas as pd

FORMAT_VERSION = 1
METADATA_KEY = b"mobility.checkins"
COLUMNS = ["user", "time", "lat", "lon", "utc_offset_min", "category", "linked"]
BATCH_ROWS = 250_000

Shape = Literal["check-ins", "trace", "taxi", "trips", "counts"]


@dataclass(frozen=True)
class CheckIns:
    """Check-ins sorted by user and then time, with an account of how they were read.

    The file at `path` has the columns `user`, `time` (UTC), `lat`, `lon`, `utc_offset_min`,
    `category` and `linked`, which is true where a row and the one before it form a transition.
    A trip is two check-ins. Counted trips also have a `weight`. Without people, each trip has a
    `user` of its own and `n_users` is 0; without times, `start` and `end` are None.
    """

    path: Path
    fingerprint: str
    rows_read: int
    n_checkins: int
    n_users: int
    start: datetime | None
    end: datetime | None
    bounds: Bounds
    columns: dict[str, str]
    notes: list[str]
    dropped: list[Dropped]
    shape: Shape = "check-ins"
    has_people: bool = True
    _scratch: Scratch | None = field(default=None, repr=False, compare=False)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "CheckIns":
        """Open a file written by `save`, without reading its rows."""
        path = Path(path).absolute()
        try:
            with path.open("rb") as file:
                facts = json.loads(pq.read_metadata(file).metadata[METADATA_KEY])
        except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
            raise InputError(f"Cannot open {path}: {error.strerror}. Check the path.") from error
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise InputError(
                f"{path.name} is not a check-in table saved by this program, or is cut short. "
                "Read the original file again."
            ) from error
        if facts.pop("format_version", None) != FORMAT_VERSION:
            raise InputError(
                f"{path.name} was saved by another version of this program. "
                "Read the original file again."
            )
        facts["has_people"] = bool(facts.get("has_people", True))  # it goes into queries
        for key in ("start", "end"):
            facts[key] = facts[key] and datetime.fromisoformat(facts[key])
        facts["bounds"] = Bounds(*facts["bounds"])
        facts["dropped"] = [Dropped(**entry) for entry in facts["dropped"]]
        return cls(path, **facts)

    @property
    def has_times(self) -> bool:
        return self.start is not None

    @property
    def rows_kept(self) -> int:
        return self.rows_read - sum(entry.rows for entry in self.dropped)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Copy the table to `path`, which is replaced in one step or not at all."""
        try:
            with atomic_write(Path(path)) as partial:
                shutil.copyfile(self.path, partial)
        except OSError as error:
            raise InputError(
                f"Cannot write {path}: {error.strerror}. Choose another place."
            ) from error

    def to_frame(self) -> "pd.DataFrame":
        """All rows, in memory."""
        with self.path.open("rb") as file:
            return pq.ParquetFile(file).read().to_pandas()

    def summary(self) -> dict[str, Any]:
        """The main facts, ready for JSON."""
        return {
            "checkins": self.n_checkins,
            "users": self.n_users,
            "start": self.start and self.start.isoformat(),
            "end": self.end and self.end.isoformat(),
            "bounds": list(self.bounds),
            "dropped": {entry.reason: entry.rows for entry in self.dropped},
            "dropped_examples": {entry.reason: entry.examples for entry in self.dropped},
            "rows_read": self.rows_read,
            "rows_kept": self.rows_kept,
            "shape": self.shape,
            "columns": dict(self.columns),
            "notes": list(self.notes),
        }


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
        db.read_parquet(glob.escape(str(copy))).create_view("checkins")
        if _fingerprint(db, original.shape) == original.fingerprint:
            return replace(original, path=copy, _scratch=scratch)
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


def extra_columns(shape: Shape) -> list[str]:
    return ["weight"] * (shape == "counts")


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
