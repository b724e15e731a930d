"""The validated table: one Parquet file that carries its own description."""

import json
import os
import shutil
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, fields, replace
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import duckdb
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from duckdb import DuckDBPyConnection, DuckDBPyRelation

from mobility_core import checksums
from mobility_core.checkins import pairs
from mobility_core.checkins.fingerprint import fingerprint
from mobility_core.checkins.ledger import Dropped
from mobility_core.errors import InputError
from mobility_core.overwriting import protect
from mobility_core.space.sphere import Bounds
from mobility_core.space.zones import Zones
from mobility_core.storage import Scratch, atomic_write, connect, read_parquet

FORMAT_VERSION = 2  # In version 1, counts were stored with a row per trip end.
METADATA_KEY = b"mobility.checkins"
# Parquet gives up dictionary encoding at this size. Trying it for longer on times and positions
# doubles the time to write.
DICTIONARY_LIMIT = 8_000

Shape = Literal["check-ins", "trace", "taxi", "trips", "counts"]


@dataclass(frozen=True)
class CheckIns:
    """Check-ins sorted by user and then time, with an account of how they were read.

    `to_frame` and the file at `path` have the columns `user`, `time` (UTC), `lat`, `lon`,
    `utc_offset_min`, `category` and `linked`, which is true where a row and the one before it form
    a transition. A trip is two rows. A survey's rows also have a `weight`, and where the source has
    them there are `place` (its own id), `place_name`, `held_out` and `validation`. Without people,
    each trip has a `user` of its own and `n_users` is 0; without times, `start` and `end` are None.

    A table of counts has a row per pair instead: `origin_lat`, `origin_lon`, `destination_lat`,
    `destination_lon` and `trips`. Only where the source has them are there the ids `origin` and
    `destination`, their names, a `user`, a `time` and a `duration_s`.
    """

    path: Path
    fingerprint: str
    rows_read: int
    n_checkins: int  # the rows of `to_frame()`, which `row_noun` names
    n_users: int
    start: datetime | None
    end: datetime | None
    bounds: Bounds
    columns: dict[str, str]
    notes: list[str]
    dropped: list[Dropped]
    shape: Shape = "check-ins"
    has_people: bool = True
    weighted: bool = False  # whether `weight` is a survey's expansion factor, not a count of trips
    n_places: int = 0  # distinct ids in the column `place`, if the file has one
    zones: Zones | None = field(default=None, repr=False)  # the zones read with the rows
    zones_file: str | None = None  # the name of their file, if `place` holds their ids
    _scratch: Scratch | None = field(default=None, repr=False, compare=False)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "CheckIns":
        """Open a file written by `save`. Raises InputError if it has been damaged or changed."""
        table = cls.describe(path)
        if not table._is_intact():
            raise InputError(
                f"{table.path.name} was damaged or changed after it was saved. "
                "Read the original file again."
            )
        protect(table.path, "check-ins")
        if table.is_counts and "linked" in pq.read_schema(table.path).names:  # format version 1
            table, scratch = replace(table, n_checkins=table.rows_kept), Scratch()
            with connect(scratch) as database:
                return table.written(database, read_parquet(database, table.path))
        return table

    @classmethod
    def describe(cls, path: str | os.PathLike[str]) -> "CheckIns":
        """Read the metadata of a file written by `save`. Unlike `load`, this checks no rows."""
        path = Path(path).absolute()
        try:
            with path.open("rb") as file:
                facts = json.loads(pq.read_metadata(file).metadata[METADATA_KEY])
            if facts.pop("format_version", None) in (1, FORMAT_VERSION):
                return cls._from_facts(path, facts)
            fault = "was saved by another version of this program"
        except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
            raise InputError(f"Cannot open {path}: {error.strerror}. Check the path.") from error
        except (OSError, ValueError, KeyError, TypeError, pa.ArrowException):
            fault = "is not a check-in table saved by this program, or is damaged"
        raise InputError(f"{path.name} {fault}. Read the original file again.")

    @classmethod
    def _from_facts(cls, path: Path, facts: dict[str, Any]) -> "CheckIns":
        facts["has_people"] = bool(facts.get("has_people", True))  # coerced, as it is put into SQL
        for key in ("start", "end"):
            facts[key] = facts[key] and datetime.fromisoformat(facts[key])
        facts["bounds"] = Bounds(*facts["bounds"])
        facts["dropped"] = [Dropped(**entry) for entry in facts["dropped"]]
        facts["zones"] = Zones(**facts["zones"]) if facts.get("zones") else None
        return cls(path, **facts)

    def _is_intact(self) -> bool:
        if checksums.is_intact(self.path):
            return True
        with self.path.open("rb") as file:
            footer = pq.read_metadata(file)
        try:
            if checksums.KEY.encode() in footer.metadata and not is_rewritten(footer):
                return False
            # The file has no checksum or was rewritten by another program, so hash its rows.
            scratch = Scratch()
            with connect(scratch) as db:
                rows = read_parquet(db, self.path)
                return fingerprint(rows, self.weighted, self.joined_zones) == self.fingerprint
        except (duckdb.Error, pa.ArrowException, OSError, ValueError):
            return False

    @property
    def joined_zones(self) -> Zones | None:
        """The zones, if the rows name them by id. Otherwise, positions decide a row's zone."""
        return self.zones if self.zones_file else None

    @property
    def has_times(self) -> bool:
        return self.start is not None

    @property
    def is_counts(self) -> bool:
        """Whether each row of the source counts the trips between a pair of places."""
        return self.shape == "counts"

    @property
    def is_trips(self) -> bool:
        """Whether each row of the source has an origin and a destination: trips, or counts."""
        return self.shape in ("trips", "counts")

    @property
    def has_weights(self) -> bool:
        """Whether the `points` have a `weight`: a count of trips, or a survey's weight."""
        return self.is_counts or self.weighted

    @cached_property
    def marks_validation(self) -> bool:
        """Whether the column of the split names validation rows, besides those for testing."""
        with self.path.open("rb") as file:
            return "validation" in pq.read_schema(file).names

    @property
    def n_points(self) -> int:
        return 2 * self.n_checkins if self.is_counts else self.n_checkins

    @property
    def row_noun(self) -> str:
        return "pairs" if self.is_counts else "trip ends" if self.is_trips else "check-ins"

    @cached_property
    def total(self) -> float:
        """The number of trips if `is_trips`, and otherwise of check-ins, with weights applied."""
        points: float = self.n_points
        if self.has_weights:
            points = float(pa.Table.from_batches(self.batches(["weight"]))[0].to_numpy().sum())
        return points / 2 if self.is_trips else points

    @property
    def overview(self) -> str:
        """A summary such as "1,200 trips by 30 people, 2012-04-03 to 2012-05-01"."""
        text = f"{self.total:,.0f} {'trips' if self.is_trips else 'check-ins'}"
        if self.has_people:
            text += f" by {self.n_users:,} {'person' if self.n_users == 1 else 'people'}"
        if self.has_times:
            text += f", {self.start:%Y-%m-%d} to {self.end:%Y-%m-%d}"
        return text

    @property
    def rows_kept(self) -> int:
        return self.rows_read - sum(entry.rows for entry in self.dropped)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Copy the table to `path`, replacing any file there atomically."""
        try:
            with atomic_write(Path(path), "check-ins") as partial:
                shutil.copyfile(self.path, partial)
        except OSError as error:
            raise InputError(
                f"Cannot write {path}: {error.strerror}. Choose another place."
            ) from error

    def written(self, database: DuckDBPyConnection, points: DuckDBPyRelation) -> "CheckIns":
        """Write `points` with this metadata to a temporary file, and return that table."""
        scratch = Scratch()
        path = scratch.path / "checkins.parquet"
        facts = {each.name: getattr(self, each.name) for each in fields(self)[1:] if each.compare}
        facts |= {"format_version": FORMAT_VERSION, "dropped": list(map(asdict, self.dropped))}
        facts["zones"] = self.zones and {f.name: vars(self.zones)[f.name] for f in fields(Zones)}
        (pairs.from_points(points, self.columns) if self.is_counts else points).create_view("rows")
        database.execute(
            f"""COPY rows TO $path (
                FORMAT parquet, DICTIONARY_SIZE_LIMIT {DICTIONARY_LIMIT}, KV_METADATA {{
                    '{METADATA_KEY.decode()}': $facts, '{checksums.KEY}': '{checksums.BLANK}'}})""",
            {"path": str(path), "facts": json.dumps(facts, default=datetime.isoformat)},
        )
        checksums.stamp(path)
        return replace(self, path=path, _scratch=scratch)

    def points(self, database: DuckDBPyConnection) -> DuckDBPyRelation:
        """A row per check-in, or per end of a trip, in order."""
        rows = read_parquet(database, self.path)
        return pairs.to_points(rows) if self.is_counts else rows

    def batches(
        self, columns: list[str] | None = None, n_rows: int = 1_000_000
    ) -> Iterator[pa.RecordBatch]:
        """The `points`, or some of their columns, in batches of `n_rows`."""
        if self.is_counts:
            scratch = Scratch()
            with connect(scratch) as database:
                yield from self.points(database).select(*columns or "*").to_arrow_reader(n_rows)
        else:
            with self.path.open("rb") as file:
                yield from pq.ParquetFile(file).iter_batches(n_rows, columns=columns)

    def to_frame(self) -> pd.DataFrame:
        """All rows, in memory."""
        with self.path.open("rb") as file:
            return pq.ParquetFile(file).read().to_pandas()

    def summary(self) -> dict[str, Any]:
        """The main facts, ready for JSON. Counts have `pairs` and `trips`, and no `checkins`."""
        size: dict[str, float] = {"checkins": self.n_checkins}
        if self.is_counts:
            size = {"pairs": self.n_checkins, "trips": self.total}
        return size | {
            "users": self.n_users,
            "places": self.n_places,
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


def is_rewritten(footer: pq.FileMetaData) -> bool:
    """Whether another program rewrote a saved table and kept its metadata."""
    return not footer.created_by.startswith("DuckDB")
