"""The DuckDB tables behind a data set."""

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from mobility_core.arrays import Ints
from mobility_core.checkins import CheckIns
from mobility_core.dataset.own_places import locate_rows
from mobility_core.dataset.protocols import TRIP_DRAWS, Part, Protocol
from mobility_core.errors import InputError
from mobility_core.space.grids import OUTSIDE, Tiling
from mobility_core.storage import read_parquet

_WITHIN = """
    WITH cut AS (
        SELECT located.* REPLACE (
            linked AND region = lag(region) OVER (ORDER BY row) AS linked)
        FROM located JOIN regions USING (key)
    )
    FROM cut QUALIFY linked OR lead(linked) OVER (ORDER BY row)
"""


def build(
    database: duckdb.DuckDBPyConnection,
    checkins: CheckIns,
    tiling: Tiling,
    protocol: Protocol,
    seed: int,
    by_id: bool,
    regions: Ints | None,
    sampling_unit: str,
) -> None:
    """Create five tables, without holding more than a batch of rows outside DuckDB.

    people   person, user, draw; where the file has no people, each trip stands for one
    cells    cell, key
    categories  name, in order; a row's `category` is a position here, or -1
    visits   row, person, cell, time_s, utc_offset_min, linked, weight, category, part,
             collective_part and, if linked to the row before, origin and gap_s
    removed  reason, rows, in the order of the steps

    Trips between `regions`, which has an entry per key, are left out. `sampling_unit` shares a
    draw: "people", "trips", or the "zones" or "regions" where trips start.
    """
    n_rows = _list_people(database, checkins, seed)
    _locate(database, checkins, tiling, n_rows, by_id)
    steps = protocol.filters
    if regions is not None:
        database.from_arrow(pa.table({"key": np.arange(len(regions)), "region": regions})).create(
            "regions"
        )
        steps += (("trip that leaves its region", _WITHIN),)
    _filter(database, checkins, steps)
    if sampling_unit == "trips":
        _deal_trips(database, seed, whole=checkins.weighted)
    elif sampling_unit != "people":
        _draw_origins(database, seed, by_region=sampling_unit == "regions")

    def part(validation: str) -> str:
        held_out = f"WHEN {protocol.test} THEN {Part.TEST} WHEN {validation} THEN {Part.VALIDATION}"
        return f"(CASE {held_out} ELSE {Part.TRAIN} END)::TINYINT"

    # A table of counts says of every zone how many went there, if only by leaving it out.
    listed = (
        len(checkins.zones.zone_ids)
        if by_id and checkins.zones and checkins.shape == "counts"
        else 0
    )
    # `located` is in order, so these windows stream: nothing has to be sorted.
    database.execute(
        f"""CREATE TABLE cells AS
            SELECT (row_number() OVER (ORDER BY key) - 1)::INTEGER AS cell, key
            FROM (SELECT key FROM located UNION FROM range({listed}));
            CREATE VIEW paired AS
            SELECT *, {protocol.unit} AS unit, if(linked, lag(key) OVER (), NULL) AS key_before,
                   if(linked, time_s - lag(time_s) OVER (), NULL) AS gap_s
            FROM located;
            CREATE TABLE spans AS
            SELECT person, min(unit) AS first_unit, max(unit) - min(unit) + 1 AS length,
                   any_value(draw) AS draw, (SELECT count(*) FROM people) AS n_people
            FROM paired JOIN people USING (person) GROUP BY person;
            CREATE TABLE visits AS
            SELECT row, person, cell, time_s, utc_offset_min, linked, weight, category, origin,
                   gap_s,
                   {part(protocol.validation)} AS part,
                   {part(protocol.collective_validation or protocol.validation)} AS collective_part
            FROM (SELECT *, unit - first_unit AS position FROM paired JOIN spans USING (person))
            JOIN cells USING (key) LEFT JOIN cells AS before(origin, key_before) USING (key_before);
            DROP VIEW paired; DROP TABLE located; DROP TABLE spans"""
    )


def _list_people(database: duckdb.DuckDBPyConnection, checkins: CheckIns, seed: int) -> Ints:
    """Returns how many rows each person has."""
    saved = read_parquet(database, checkins.path)
    users = saved.aggregate("user, count(*) AS n").order("user").to_arrow_table()
    draw = np.random.default_rng(seed).permutation(len(users)) / len(users)
    people = {"person": np.arange(len(users), dtype=np.int32), "user": users["user"], "draw": draw}
    database.from_arrow(pa.table(people)).create("people")
    return users["n"].to_numpy()


def _locate(
    database: duckdb.DuckDBPyConnection,
    checkins: CheckIns,
    tiling: Tiling,
    n_rows: Ints,
    by_id: bool,
) -> None:
    database.execute(
        """CREATE TABLE located (row BIGINT, person INTEGER, key BIGINT, time_s DOUBLE,
                                 utc_offset_min SMALLINT, linked BOOLEAN, weight DOUBLE,
                                 category INTEGER, held_out BOOLEAN)"""
    )
    kinds = (
        read_parquet(database, checkins.path).select("category AS name").filter("name IS NOT NULL")
    )
    kinds.distinct().order("name").create("categories")
    categories = database.table("categories").to_arrow_table()["name"].cast("string")
    weight = ["weight"] * checkins.has_weights
    marked = ["held_out"] * ("split" in checkins.columns)
    ends, rows_before, last_key = np.cumsum(n_rows), 0, OUTSIDE
    with pq.ParquetFile(checkins.path) as file:
        columns = ["time", "lat", "lon", "utc_offset_min", "linked", *weight, *marked]
        for batch in file.iter_batches(
            1_000_000, columns=[*columns, "category", *["place"] * by_id]
        ):
            keys = locate_rows(tiling, batch, by_id)
            rows = np.arange(rows_before, rows_before := rows_before + len(batch))
            found = {
                "row": rows,
                "person": np.searchsorted(ends, rows, "right"),
                "key": keys,
                "category": pc.index_in(batch["category"].cast("string"), categories).fill_null(-1),
                "key_before": np.r_[last_key, keys[:-1]],
            }
            last_key = keys[-1]
            database.register("batch", pa.table(found | {name: batch[name] for name in columns}))
            database.execute(
                f"""INSERT INTO located
                    SELECT row, person, key, epoch_us(time) / 1e6, utc_offset_min,
                           linked AND key_before != {OUTSIDE}, {"weight" if weight else 1},
                           category, {"held_out" if marked else "false"}
                    FROM batch WHERE key != {OUTSIDE}"""
            )
    database.unregister("batch")


def _filter(
    database: duckdb.DuckDBPyConnection, checkins: CheckIns, steps: tuple[tuple[str, str], ...]
) -> None:
    database.execute("CREATE TABLE removed (reason TEXT, rows BIGINT)")

    def record(reason: str) -> None:
        database.execute(
            """INSERT INTO removed
               SELECT ?, ? - (SELECT coalesce(sum(rows), 0) FROM removed) - count(*)
               FROM located""",
            [reason, checkins.n_checkins],
        )

    record("outside the bounds or the zones")
    for reason, rest in steps:
        database.execute(f"CREATE OR REPLACE TABLE located AS {rest} ORDER BY row")
        record(reason)
    if not database.execute("FROM located LIMIT 1").fetchall():
        removed = database.execute("FROM removed WHERE rows > 0").fetchall()
        box = ",".join(f"{edge:.2f}" for edge in checkins.bounds)
        raise InputError(
            f"No check-in is left ({'; '.join(f'{why}: {rows:,}' for why, rows in removed)}). "
            f"Choose other bounds, zones or protocol. The data covers {box} "
            "(south,west,north,east)."
        )


def _draw_origins(database: duckdb.DuckDBPyConnection, seed: int, by_region: bool) -> None:
    """Give all the trips from a zone, or a region, one draw. The last is always held out."""
    unit = "region FROM located JOIN regions USING (key)" if by_region else "key FROM located"
    starts = database.sql(f"SELECT person, {unit} WHERE NOT linked").fetchnumpy()
    person, start = starts.values()
    units, position = np.unique(start, return_inverse=True)
    draws = (np.random.default_rng(seed).permutation(len(units)) + 0.999) / len(units)
    database.register("draws", pa.table({"trip": person, "drawn": draws[position]}))
    database.execute("UPDATE people SET draw = drawn FROM draws WHERE person = trip")
    database.unregister("draws")


def _deal_trips(database: duckdb.DuckDBPyConnection, seed: int, whole: bool) -> None:
    """Split each row's trips at random among `TRIP_DRAWS`, and make each share a person.

    With `whole`, a row is one real trip, whatever its weight, and is not split.
    """
    trips = database.sql("SELECT DISTINCT person, weight FROM located ORDER BY ALL").fetchnumpy()
    units = np.ceil(trips["weight"]).clip(max=1 if whole else None).astype(np.int64)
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
                  utc_offset_min, linked, shares.weight, category, held_out
           FROM shares JOIN located ON located.person = trip ORDER BY row"""
    )
    database.unregister("shares")
