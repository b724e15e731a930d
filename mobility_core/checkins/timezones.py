"""Time zones: from a clock reading and a place to UTC and the local offset."""

import numpy as np

from mobility_core.checkins.ledger import Ledger
from mobility_core.checkins.sample import Column
from mobility_core.errors import InputError

MAX_OFFSET_MIN = 14 * 60
SOLAR_SLACK_MIN = 210  # Western China's clocks are three hours ahead of the sun.
STEPS_PER_DEGREE = 100  # Zones are looked up on a grid of about 1 km.


def zone_at(lat: float, lon: float) -> str:
    """The IANA zone of a place: `Etc/...` at sea, and empty off the globe."""
    from tzfpy import get_tz  # Loading its polygons is the slowest part of a small read.

    return get_tz(lon, lat)


def share_on_land(lat: Column, lon: Column) -> float:
    """The share of the sampled points that lie on inhabited continents or just off their coasts."""
    points = np.column_stack([lat.numbers, lon.numbers])
    points = points[~np.isnan(points).any(axis=1) & points.any(axis=1)]
    zones = [zone_at(*point) or "Etc" for point in points.tolist()]
    return sum(not zone.startswith(("Etc", "Antarctica")) for zone in zones) / max(len(zones), 1)


def minutes_per_unit(offset: Column, lon: Column) -> float | None:
    """The scale that makes a column a UTC offset in minutes, if any does, judged by the sun.

    Offsets come in minutes, hours and seconds, and from JavaScript with the sign reversed.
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
    """The proper spelling of a zone's name, or of "local"."""
    if name.lower() == "local":
        return "local"
    (zone,) = ledger.one("SELECT min(name) FROM pg_timezone_names() WHERE name ILIKE ?", name)
    if zone is None or zone.lower() != name.lower():
        raise InputError(
            f"The time zone '{name}' is unknown. Use local, UTC or a name such as Europe/Paris."
        )
    return zone


def localise(ledger: Ledger, assumed_zone: str, order: str) -> None:
    """Make `fixes` from `parsed`, in `order`, with `time` in UTC and `utc_offset_min`."""
    db = ledger.db
    (zoneless,) = ledger.one("SELECT count(*) FROM parsed WHERE stated_offset IS NULL")
    if zoneless:
        taken_as = "the local time of each place" if assumed_zone == "local" else assumed_zone
        ledger.notes.append(f"Times that state no zone were taken as {taken_as}.")
    if zoneless and assumed_zone != "local":
        db.execute(
            """UPDATE parsed SET clock = timezone(?, clock)::TIMESTAMP, stated_offset = 0
               WHERE stated_offset IS NULL""",
            [assumed_zone],
        )

    db.execute(f"""
        CREATE MACRO spot(lat, lon) AS
            round((lat + 90) * {STEPS_PER_DEGREE})::BIGINT << 32
            | round((lon + 180) * {STEPS_PER_DEGREE})::BIGINT;
        -- A cast would go through the calendar of the session's zone, forty times slower.
        CREATE MACRO in_utc(time) AS make_timestamptz(epoch_us(time));
        CREATE MACRO offset_at(zone, utc) AS date_diff('minute', utc, timezone(zone, in_utc(utc)));
    """)
    query = "SELECT DISTINCT spot(lat, lon) FROM parsed WHERE local_offset IS NULL"
    spots = [spot for (spot,) in db.execute(query).fetchall()]
    zones = [
        zone_at((spot >> 32) / STEPS_PER_DEGREE - 90, spot % 2**32 / STEPS_PER_DEGREE - 180)
        for spot in spots
    ]
    if spots:
        ledger.notes.append("Local hours come from the time zone of each place.")
    # One string binds far faster than a long list does.
    db.execute(
        """CREATE TABLE zones AS
           SELECT try_cast(unnest(string_split(?, ' ')) AS BIGINT) AS spot,
                  unnest(string_split(?, ' ')) AS zone""",
        [" ".join(map(str, spots)), " ".join(zone or "UTC" for zone in zones)],
    )
    # Zone arithmetic is slow, so it is done per day, and per row only around a clock change.
    db.execute(f"""
        CREATE TABLE fixes AS
        WITH placed AS NOT MATERIALIZED (
            SELECT parsed.*, zone, clock::DATE::TIMESTAMP AS day
            FROM parsed LEFT JOIN zones ON spot = spot(lat, lon)
        ), days AS (
            SELECT zone, day, offset_at(zone, day - INTERVAL 1 DAY) AS steady
            FROM (SELECT DISTINCT zone, day FROM placed WHERE local_offset IS NULL)
            WHERE steady = offset_at(zone, day + INTERVAL 2 DAY)
        ), instants AS (
            SELECT *, coalesce(
                clock - to_minutes(coalesce(stated_offset, local_offset, steady)),
                timezone(zone, clock)::TIMESTAMP
            ) AS time
            FROM placed LEFT JOIN days USING (zone, day)
        )
        SELECT * EXCLUDE (clock, stated_offset, local_offset, zone, day, steady),
               coalesce(local_offset, steady, offset_at(zone, time))::SMALLINT AS utc_offset_min
        FROM instants ORDER BY {order};
        DROP TABLE parsed
    """)
