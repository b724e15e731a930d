"""Convert wall-clock times to UTC, and find the local UTC offset of each position."""

import numpy as np
import pyarrow as pa

from mobility_core.checkins.ledger import Ledger
from mobility_core.checkins.sample import Column
from mobility_core.errors import InputError

MAX_OFFSET_MIN = 14 * 60
SOLAR_SLACK_MIN = 210  # Western China's clocks are three hours ahead of the sun.
# Three-letter zone names that have only one meaning.
PLAIN_ABBREVIATIONS = ("UTC", "UCT", "GMT", "WET", "CET", "MET", "EET", "HST", "PRC", "ROC", "ROK")
STEPS_PER_DEGREE = 100  # Zones are looked up on a grid of about 1 km.


def zone_at(lat: float, lon: float) -> str:
    """The IANA time zone of a position. At sea or out of range, its name starts with `Etc/`."""
    from tzfpy import get_tz  # Loading its polygons is the slowest part of a small read.

    return get_tz(lon, lat) or "Etc/UTC"


def share_on_land(lat: Column, lon: Column) -> float:
    """The share of the sampled points that lie on inhabited continents or just off their coasts."""
    points = np.column_stack([lat.numbers, lon.numbers])
    points = points[~np.isnan(points).any(axis=1) & points.any(axis=1)]
    zones = [zone_at(*point) for point in points.tolist()]
    return sum(not zone.startswith(("Etc", "Antarctica")) for zone in zones) / max(len(zones), 1)


def minutes_per_unit(offset: Column, lon: Column) -> float | None:
    """The factor that turns a column into UTC offsets in minutes, or None if none does.

    Offsets come in minutes, hours and seconds, and from JavaScript with the sign reversed. The
    right factor is the one that agrees with solar time at the rows' longitudes.
    """
    known = ~np.isnan(offset.numbers + lon.numbers)
    for scale in (1, 60, 1 / 60, -1) if known.any() else ():
        minutes = np.round(offset.numbers[known] * scale, 6)
        from_sun = (minutes - 4 * lon.numbers[known] + 720) % 1440 - 720
        valid = (minutes % 15 == 0) & (abs(minutes) <= MAX_OFFSET_MIN)
        if np.mean(valid & (abs(from_sun) <= SOLAR_SLACK_MIN)) >= 0.75:
            return scale
    return None


def check_zone(ledger: Ledger, name: str) -> str:
    """The canonical name of a time zone, or "local". Unknown and ambiguous names are refused."""
    if name.lower() == "local":
        return "local"
    (zone,) = ledger.one("SELECT min(name) FROM pg_timezone_names() WHERE name ILIKE ?", name)
    if zone is None or zone.lower() != name.lower():
        raise InputError(
            f"The time zone '{name}' is unknown. Use local, UTC or a name such as Europe/Paris."
        )
    if len(zone) == 3 and zone not in PLAIN_ABBREVIATIONS:
        raise InputError(
            f"The time zone '{name}' is ambiguous: countries share abbreviations, and summer time "
            "changes them. Use a name such as Europe/London."
        )
    return zone


def localise(ledger: Ledger, assumed_zone: str, trips: bool) -> None:
    """Make `fixes` from `parsed`, in order, with `time` in UTC and `utc_offset_min`."""
    db = ledger.db
    (zoneless,) = ledger.one("SELECT count(*) FROM parsed WHERE stated_offset IS NULL")
    if zoneless:
        taken_as = "the local time of each place" if assumed_zone == "local" else assumed_zone
        ledger.notes.append(f"Times that state no zone were taken as {taken_as}.")
    db.execute(f"""
        CREATE MACRO grid_key(lat, lon) AS
            round((lat + 90) * {STEPS_PER_DEGREE})::BIGINT << 32
            | round((lon + 180) * {STEPS_PER_DEGREE})::BIGINT;
        -- A cast would go through the calendar of the session's zone, forty times slower.
        CREATE MACRO in_utc(time) AS make_timestamptz(epoch_us(time));
        CREATE MACRO offset_at(zone, utc) AS date_diff('minute', utc, timezone(zone, in_utc(utc)));
    """)
    query = "SELECT DISTINCT grid_key(lat, lon) FROM parsed WHERE local_offset IS NULL"
    grid_keys = [grid_key for (grid_key,) in db.execute(query).fetchall()]
    zones = [
        zone_at((grid_key >> 32) / STEPS_PER_DEGREE - 90, grid_key % 2**32 / STEPS_PER_DEGREE - 180)
        for grid_key in grid_keys
    ]
    if grid_keys:
        ledger.notes.append("Local hours come from the time zone of each place.")
    lookup = {"grid_key": pa.array(grid_keys, pa.int64()), "zone": pa.array(zones, pa.string())}
    db.from_arrow(pa.table(lookup)).create("zones")
    source = "(SELECT parsed.*, zone FROM parsed LEFT JOIN zones ON grid_key = grid_key(lat, lon))"
    if len(set(zones)) == 1:  # As in most files, which then need no join.
        source = f"(SELECT *, '{zones[0]}' AS zone FROM parsed)"
    db.execute(f"CREATE VIEW placed AS SELECT *, clock::DATE AS day FROM {source}")
    if zoneless and assumed_zone != "UTC":
        _settle_clock_changes(ledger, assumed_zone, trips)
    if zoneless and assumed_zone != "local":
        db.execute(
            """UPDATE parsed SET clock = timezone(?, clock)::TIMESTAMP, stated_offset = 0
               WHERE stated_offset IS NULL""",
            [assumed_zone],
        )
    _tabulate_offsets(ledger, "zone", "local_offset IS NULL")
    db.execute(f"""
        CREATE TABLE fixes AS
        WITH days AS (
            SELECT zone, day, if(before = after, before, NULL) AS steady FROM offsets
        ), instants AS (
            SELECT *, coalesce(
                make_timestamp(epoch_us(clock)
                    - 60_000_000::BIGINT * coalesce(stated_offset, local_offset, steady)),
                timezone(zone, clock)::TIMESTAMP
            ) AS time
            FROM placed LEFT JOIN days USING (zone, day)
        )
        SELECT * EXCLUDE (clock, stated_offset, local_offset, zone, day, steady),
               coalesce(local_offset, steady, offset_at(zone, time))::SMALLINT AS utc_offset_min
        FROM instants ORDER BY {"line, arrival" if trips else "user, time, line"};
        DROP TABLE parsed
    """)


def _tabulate_offsets(ledger: Ledger, zone: str, rows: str) -> None:
    """Make `offsets`, which holds the UTC offset before and after each day in each zone.

    Time zone arithmetic is slow, so only rows near a clock change are converted one by one. With a
    view instead of a table, DuckDB would compute the offsets for every row.
    """
    ledger.db.execute(f"""
        CREATE OR REPLACE TABLE offsets AS
        SELECT *, offset_at(zone, day - INTERVAL 1 DAY) AS before,
               offset_at(zone, day + INTERVAL 2 DAY) AS after
        FROM (SELECT DISTINCT {zone} AS zone, day FROM placed WHERE {rows})
    """)


def _settle_clock_changes(ledger: Ledger, assumed_zone: str, trips: bool) -> None:
    """Keep rows in their true order through the hour that daylight saving skips or repeats."""
    zone, zoneless = "zone", "stated_offset IS NULL AND local_offset IS NULL"
    if assumed_zone != "local":  # It is one of DuckDB's own names by now.
        zone, zoneless = f"'{assumed_zone}'", "stated_offset IS NULL"
    _tabulate_offsets(ledger, zone, zoneless)
    (near,) = ledger.one(f"""
        CREATE TABLE near_change AS
        SELECT *, (offset_at(zone, clock - to_minutes(before)) = before)::INT
                  + (offset_at(zone, clock - to_minutes(after)) = after)::INT AS readings
        FROM (SELECT line, arrival, user, clock, day, {zone} AS zone FROM placed WHERE {zoneless})
        JOIN offsets USING (zone, day) WHERE before != after
    """)
    if not near:
        return
    # A time in the repeated hour is taken as the later one. It is the earlier one if that makes a
    # trip shorter, or if it comes before the one point at which a person's clock steps back.
    is_first = (
        "if(arrival, count(*) OVER w = 1, clock > arg_max(clock, arrival) OVER w)"
        if trips
        else "count(*) OVER w > 2 AND sum(back) OVER w = 1 AND sum(back) OVER (w ORDER BY line) = 0"
    )
    ledger.db.execute(f"""
        UPDATE parsed SET stated_offset = before FROM (
            SELECT * FROM (
                SELECT *, coalesce(clock < lag(clock) OVER (PARTITION BY user, day ORDER BY line),
                                   false)::INT AS back
                FROM near_change WHERE readings = 2
            ) WINDOW w AS (PARTITION BY {"line" if trips else "user, day"}) QUALIFY {is_first}
        ) first WHERE (parsed.line, parsed.arrival) = (first.line, first.arrival);

        -- If a clock was not put forward, squeeze the skipped hour and the next into one hour.
        UPDATE parsed SET clock = skipped + INTERVAL 1 HOUR + (parsed.clock - skipped) / 2 FROM (
            SELECT * FROM near_change JOIN (
                SELECT DISTINCT user, date_trunc('hour', clock) AS skipped
                FROM near_change WHERE readings = 0
            ) USING (user) WHERE clock >= skipped AND clock < skipped + INTERVAL 2 HOUR
            QUALIFY max(readings) OVER (PARTITION BY user, skipped) = 1
        ) late WHERE (parsed.line, parsed.arrival) = (late.line, late.arrival)
    """)
    if skipped := ledger.one("SELECT count(*) FROM near_change WHERE readings = 0")[0]:
        ledger.notes.append(
            f"Times in the hour that the clocks skipped, kept in order: {skipped:,}. If the file "
            "is in UTC, choose that zone."
        )
