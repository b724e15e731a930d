"""The DuckDB tables behind a data set."""

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow.dataset import dataset as arrow_dataset

from mobility_core.checkins import CheckIns
from mobility_core.dataset.protocols import TRIP_DRAWS, Part, Protocol
from mobility_core.errors import InputError
from mobility_core.space.grids import OUTSIDE, Tiling


def build(
    database: duckdb.DuckDBPyConnection,
    checkins: CheckIns,
    tiling: Tiling,
    protocol: Protocol,
    seed: int,
) -> None:
    """Create four tables, without holding more than a batch of rows outside DuckDB.

    people   person, user, draw; where the file has no people, each trip stands for one
    cells    cell, key
    visits   row, person, cell, time_s, utc_offset_min, linked, weight, part, collective_part, and,
             from the row before, origin and gap_s
    removed  reason, rows, in the order of the steps
    """
    _list_people(database, checkins, seed)
    _locate(database, checkins, tiling)
    _filter(database, checkins, protocol)
    if not checkins.has_people:
        _deal_trips(database, seed)

    def part(validation: str) -> str:
        held_out = f"WHEN {protocol.test} THEN {Part.TEST} WHEN {validation} THEN {Part.VALIDATION}"
        return f"(CASE {held_out} ELSE {Part.TRAIN} END)::TINYINT"

    database.execute(
        f"""CREATE TABLE kept AS {protocol.rows};
            CREATE TABLE cells AS
            SELECT (row_number() OVER (ORDER BY key) - 1)::INTEGER AS cell, key
            FROM (SELECT DISTINCT key FROM kept);
            CREATE TABLE visits AS
            SELECT row, person, cell, time_s, utc_offset_min, linked, weight,
                   lag(cell) OVER earlier AS origin, time_s - lag(time_s) OVER earlier AS gap_s,
                   {part(protocol.validation)} AS part,
                   {part(protocol.collective_validation or protocol.validation)} AS collective_part
            FROM kept JOIN cells USING (key) JOIN people USING (person),
                 (SELECT count(*) AS n_people FROM people)
            WINDOW earlier AS (PARTITION BY person ORDER BY row);
            DROP TABLE located; DROP TABLE kept"""
    )


def _list_people(database: duckdb.DuckDBPyConnection, checkins: CheckIns, seed: int) -> None:
    # Through Arrow, as DuckDB would take a path with brackets in it for a pattern.
    table = database.from_arrow(arrow_dataset(checkins.path))
    users = table.select("user").distinct().order("user").to_arrow_table()["user"]
    draw = np.random.default_rng(seed).permutation(len(users)) / len(users)
    person = np.arange(len(users), dtype=np.int32)
    database.from_arrow(pa.table({"person": person, "user": users, "draw": draw})).create("people")


def _locate(database: duckdb.DuckDBPyConnection, checkins: CheckIns, tiling: Tiling) -> None:
    database.execute(
        """CREATE TABLE located (row BIGINT, person INTEGER, key BIGINT, time_s DOUBLE,
                                 utc_offset_min SMALLINT, linked BOOLEAN, weight DOUBLE)"""
    )
    rows_before, weight = 0, "weight" if checkins.shape == "counts" else "1"
    with pq.ParquetFile(checkins.path) as file:
        for batch in file.iter_batches(1_000_000):
            keys = tiling.locate(batch["lat"].to_numpy(), batch["lon"].to_numpy())
            rows = np.arange(rows_before, rows_before := rows_before + len(batch))
            database.register("batch", batch.append_column("key", keys).append_column("row", rows))
            database.execute(
                f"""INSERT INTO located
                    SELECT row, person, key, epoch(time), utc_offset_min, linked, {weight}
                    FROM batch JOIN people USING (user) WHERE key != {OUTSIDE}"""
            )
    database.unregister("batch")


def _filter(database: duckdb.DuckDBPyConnection, checkins: CheckIns, protocol: Protocol) -> None:
    database.execute("CREATE TABLE removed (reason TEXT, rows BIGINT)")

    def record(reason: str) -> None:
        database.execute(
            """INSERT INTO removed
               SELECT ?, ? - (SELECT coalesce(sum(rows), 0) FROM removed) - count(*)
               FROM located""",
            [reason, checkins.n_checkins],
        )

    record("outside the bounds or the zones")
    for reason, rest in protocol.filters:
        database.execute(f"CREATE OR REPLACE TABLE located AS {rest}")
        record(reason)
    if not database.execute("FROM located LIMIT 1").fetchall():
        steps = database.execute("FROM removed WHERE rows > 0").fetchall()
        box = ",".join(f"{edge:.2f}" for edge in checkins.bounds)
        raise InputError(
            f"No check-in is left ({'; '.join(f'{why}: {rows:,}' for why, rows in steps)}). Choose "
            f"other bounds, zones or protocol. The data covers {box} (south,west,north,east)."
        )


def _deal_trips(database: duckdb.DuckDBPyConnection, seed: int) -> None:
    """Split each row's trips at random among `TRIP_DRAWS`, and make each share a person."""
    trips = database.sql("SELECT DISTINCT person, weight FROM located ORDER BY ALL").fetchnumpy()
    units = np.ceil(trips["weight"]).astype(np.int64)  # expanded survey counts have fractions
    dealt = np.random.default_rng(seed).multinomial(units, np.diff([*TRIP_DRAWS, 1]))
    trip, hand = np.nonzero(dealt)
    shares = {
        "person": np.arange(len(trip), dtype=np.int32),
        "trip": trips["person"][trip],
        "draw": np.take(TRIP_DRAWS, hand),
        "weight": dealt[trip, hand] * (trips["weight"] / units)[trip],
    }
    database.register("shares", pa.table(shares))
    database.execute(
        """CREATE OR REPLACE TABLE people AS
           SELECT shares.person, user, shares.draw FROM shares JOIN people ON people.person = trip;
           CREATE OR REPLACE TABLE located AS
           SELECT 2 * shares.person::BIGINT + linked::INT AS row, shares.person, key, time_s,
                  utc_offset_min, linked, shares.weight
           FROM shares JOIN located ON located.person = trip"""
    )
    database.unregister("shares")
