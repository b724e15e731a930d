"""The DuckDB tables behind a data set."""

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mobility_core.arrays import Ints
from mobility_core.checkins import CheckIns
from mobility_core.dataset.own_places import locate_rows
from mobility_core.dataset.protocols import Part, Protocol
from mobility_core.errors import InputError
from mobility_core.space.grids import OUTSIDE, Tiling
from mobility_core.space.zones import Zones

PART_DRAWS = (0, 0.64, 0.8)  # where the draws for training, validation and testing begin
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

    people   person, user, draw; where the file has no ids, `person` numbers the file's rows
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
    if sampling_unit != "people":
        _draw_trips(database, seed, sampling_unit)

    def part(validation: str) -> str:
        held_out = f"WHEN {protocol.test} THEN {Part.TEST} WHEN {validation} THEN {Part.VALIDATION}"
        return f"(CASE {held_out} ELSE {Part.TRAIN} END)::TINYINT"

    # In a table of counts, a zone with no rows had zero trips, so every listed zone is a cell.
    is_listed = by_id and checkins.zones and checkins.is_counts
    listed = len(tiling.zone_ids) if is_listed and isinstance(tiling, Zones) else 0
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
    points = checkins.points(database)
    users = points.aggregate("user, count(*) AS n").order("user").to_arrow_table()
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
                                 category INTEGER, held_out BOOLEAN, validation BOOLEAN)"""
    )
    kinds = checkins.points(database).select("category AS name").filter("name IS NOT NULL")
    kinds.distinct().order("name").create("categories")
    categories = database.table("categories").to_arrow_table()["name"].cast("string")
    columns = ["time", "lat", "lon", "utc_offset_min", "linked", "category"]
    extra = {
        "weight": checkins.has_weights,
        "held_out": "split" in checkins.columns,
        "validation": checkins.marks_validation,
        "place": by_id,
    }
    columns += [name for name in extra if extra[name]]
    ends, rows_before, last_key = np.cumsum(n_rows), 0, OUTSIDE
    for batch in checkins.batches(columns):
        keys = locate_rows(tiling, batch, by_id, checkins.bounds)
        rows = np.arange(rows_before, rows_before := rows_before + len(batch))
        found = {
            "row": rows,
            "person": np.searchsorted(ends, rows, "right"),
            "key": keys,
            "category": pc.index_in(batch["category"].cast("string"), categories).fill_null(-1),
            "key_before": np.r_[last_key, keys[:-1]],
        }
        last_key = keys[-1]
        database.register("batch", pa.table({name: batch[name] for name in columns} | found))
        database.execute(
            f"""INSERT INTO located
                SELECT row, person, key, epoch_us(time) / 1e6, utc_offset_min,
                       linked AND key_before != {OUTSIDE}, {"weight" if extra["weight"] else 1},
                       category, {"held_out" if extra["held_out"] else "false"},
                       {"validation" if extra["validation"] else "false"}
                FROM batch WHERE key != {OUTSIDE}"""
        )
    database.unregister("batch")


def _filter(
    database: duckdb.DuckDBPyConnection, checkins: CheckIns, steps: tuple[tuple[str, str], ...]
) -> None:
    database.execute("CREATE TABLE removed (reason TEXT, rows BIGINT)")

    def record(reason: str) -> None:
        database.execute(
            f"""INSERT INTO removed
                SELECT ?, ? - (SELECT coalesce(sum(rows), 0) FROM removed) - count(*)
                FROM located WHERE {"linked" if checkins.is_counts else "true"}""",
            [reason, checkins.n_checkins],
        )

    record("outside the bounds or the zones")
    for reason, rest in steps:
        database.execute(f"CREATE OR REPLACE TABLE located AS {rest} ORDER BY row")
        record(reason)
    if not database.execute("FROM located LIMIT 1").fetchall():
        removed = database.execute("FROM removed WHERE rows > 0").fetchall()
        reasons = "; ".join(f"{why}: {rows:,}" for why, rows in removed)
        box = ",".join(f"{edge:.2f}" for edge in checkins.bounds)
        raise InputError(
            f"No {checkins.row_noun} are left ({reasons}). "
            f"Choose other bounds, zones or protocol. The data covers {box} "
            "(south,west,north,east)."
        )


def _draw_trips(database: duckdb.DuckDBPyConnection, seed: int, unit: str) -> None:
    """Give each trip a draw of its own, or that of the zone or region where it starts.

    A saved model is later tested on the rows that were held out, so a seed's draws must never
    change.
    """
    random = np.random.default_rng(seed)
    if unit == "trips":
        trip = database.sql("SELECT DISTINCT person FROM located ORDER BY 1").fetchnumpy()["person"]
        draw = random.multinomial(1, np.diff([*PART_DRAWS, 1]), len(trip)) @ PART_DRAWS
    else:
        start = (
            "region FROM located JOIN regions USING (key)"
            if unit == "regions"
            else "key FROM located"
        )
        trip, origin = (
            database.sql(f"SELECT person, {start} WHERE NOT linked").fetchnumpy().values()
        )
        origins, position = np.unique(origin, return_inverse=True)
        # The last in the order is always held out, however few there are.
        draw = (random.permutation(len(origins))[position] + 0.999) / len(origins)
    database.register("draws", pa.table({"trip": trip, "drawn": draw}))
    database.execute("UPDATE people SET draw = drawn FROM draws WHERE person = trip")
    database.unregister("draws")
