"""Convert a table of counts between a row per pair, as stored, and a row per trip end."""

from collections.abc import Collection

from duckdb import DuckDBPyRelation

# For each column of `CheckIns.points`, the columns of a pair that hold its two values.
COLUMNS = {
    "user": ("user", "user"),
    "time": ("time", "time"),
    "place": ("origin", "destination"),
    "place_name": ("origin_name", "destination_name"),
    "lat": ("origin_lat", "destination_lat"),
    "lon": ("origin_lon", "destination_lon"),
    "utc_offset_min": ("utc_offset_min", "end_utc_offset_min"),
    "category": ("category", "category"),
    "weight": ("trips", "trips"),
    "held_out": ("held_out", "held_out"),
    "validation": ("validation", "validation"),
}
# Points always have these columns. Pairs have them only if the source has the given role.
ROLES = {"user": "user", "time": "time", "utc_offset_min": "time", "category": "category"}
# The values that points get where pairs lack a column.
DEFAULTS = {
    "user": "row_number() OVER ()",
    "time": "to_timestamp(0)",
    "duration_s": "0",
    "utc_offset_min": "0::SMALLINT",
    "end_utc_offset_min": "0::SMALLINT",
    "category": "NULL::TEXT",
}


def from_points(points: DuckDBPyRelation, roles: Collection[str]) -> DuckDBPyRelation:
    """A row per pair, with only the columns that the source's `roles` gave."""
    columns = {}
    for name, (start, end) in COLUMNS.items():
        if name in points.columns and (name not in ROLES or ROLES[name] in roles):
            columns[start] = f"lag({name}) OVER ()"
            columns.setdefault(end, name)
    if "end_time" in roles or "duration" in roles:
        columns["duration_s"] = "(epoch_us(time) - lag(epoch_us(time)) OVER ()) / 1e6"
    listed = ", ".join(f"{sql} AS {name}" for name, sql in columns.items())
    return points.select(f"{listed}, linked").filter("linked").select(*columns)


def to_points(pairs: DuckDBPyRelation) -> DuckDBPyRelation:
    """Two rows per pair: origin, then destination. Without user ids, each pair gets a number."""
    absent = [f"{sql} AS {name}" for name, sql in DEFAULTS.items() if name not in pairs.columns]
    pairs = pairs.select(", ".join(["*", *absent]))
    ends = {name: both for name, both in COLUMNS.items() if both[0] in pairs.columns}
    ends["time"] = "time", "time + to_microseconds(round(duration_s * 1e6)::BIGINT)"
    ends["linked"] = "false", "true"
    return pairs.select(", ".join(f"unnest([{a}, {b}]) AS {name}" for name, (a, b) in ends.items()))
