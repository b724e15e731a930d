"""Recognise the role of each column from its name and values, and ask if it is ambiguous."""

import re

import numpy as np

from mobility_core.checkins import counts, ids, names, times
from mobility_core.checkins.ledger import some
from mobility_core.checkins.pool import Pool, Roles, either
from mobility_core.checkins.position import find_position
from mobility_core.checkins.quantities import CLOCK, is_quantity
from mobility_core.checkins.sample import Column
from mobility_core.checkins.schema import ROLES
from mobility_core.checkins.timezones import minutes_per_unit

HOUR = r"[01]?\d|2[0-3]"
FLAG = "[01]([.,]0+)?|true|false|yes|no"
METRES_PER_HDOP = 5  # a typical GPS range error, which turns HDOP into an accuracy


def recognise(pool: Pool, notes: list[str]) -> Roles:
    """Give the columns their roles, and add the assumptions that were made to `notes`."""
    for column in pool.table.columns:
        if names.is_hour(column.name) and all(re.fullmatch(HOUR, v) for v in column.values):
            column.redefine(f"trim({column.sql}) || ':00'")
    ends = pool.set_aside_ends()
    roles = Roles(**dict.fromkeys(ROLES) | {"split": pool.chosen.get("split")})
    roles.lat, roles.lon = find_position(pool)
    if ends is None:
        if pool.chosen.keys() & {"end_time", "end_date", "duration", "count"}:
            pool.refuse(
                "An end time, a duration or a count can be used only if each row is a trip. Choose "
                "the end latitude and longitude too, or leave those columns out."
            )
        roles.weight = pool.chosen.get("weight")
        roles.date, roles.time = _find_time(pool)
        if roles.time is None:
            pool.refuse("No column of dates and times was found. Choose the time column.")
    else:
        _find_trip_roles(pool, ends, roles, notes)

    offsets = [c for c in pool.free if minutes_per_unit(c, roles.lon)]
    flags = [c for c in pool.free if c.looks_like(FLAG) and ends is None]
    roles.category = pool.take_named("category")
    roles.occupied = pool.take_named("occupied", flags)
    roles.utc_offset = pool.take_named("utc_offset", offsets)
    if roles.utc_offset and not minutes_per_unit(roles.utc_offset, roles.lon):
        pool.refuse(
            f"'{roles.utc_offset.name}' holds no UTC offsets that fit these longitudes. Choose "
            "another column, or none."
        )
    if ends is None:
        roles.user = ids.named_user(pool, notes) or ids.first_column_user(pool)
        roles.place, roles.place_name = ids.find_place(pool, roles.lat, roles.lon)
        roles.accuracy = pool.take_named("accuracy")
        if roles.accuracy and names.is_dilution(roles.accuracy.name):
            roles.accuracy.redefine(f"(number({roles.accuracy.sql}) * {METRES_PER_HDOP})::TEXT")
    if not pool.table.has_header:
        notes.append("There is no header, so the columns were recognised from their values.")
        _find_optional_roles(pool, roles, offsets, flags)
    if ends is None and not roles.user:
        roles.user = ids.unnamed_user(pool, roles, notes)
    return roles


def _find_time(pool: Pool, required: bool = True) -> tuple[Column | None, Column | None]:
    """Find the date column, if the date is separate, and the time column."""
    if "time" in pool.declined:
        return None, None
    clocks = pool.matching(times.CLOCK_ONLY)
    dates = pool.matching(times.DATE_ONLY)
    date, time = pool.chosen.get("date"), pool.chosen.get("time")
    if date and time:
        return date, time
    time = time or date
    if time is None:
        stamps = [c for c in pool.free if c not in dates and c.looks_like(times.DATE_AND_CLOCK)]
        counts = [c for c in pool.free if times.numeric_unit(c)]
        epochs = [c for c in counts if not c.named and times.numeric_unit(c) in times.COMMON_UNITS]
        candidates = (
            pool.best_named("time", stamps + [c for c in counts if c not in dates])
            or stamps
            or pool.best_named("time", dates)
            or [c for c in dates if np.isnan(c.numbers).all()]
            or epochs
            or (pool.best_named("time") if required else [])
        )
        if not candidates:
            return None, None
        time = pool.take_only("time", candidates)
    if "date" in pool.declined:
        return None, time
    if time.looks_like(times.DATE_ONLY):
        if clocks:
            return time, pool.take_only("time", pool.best_named("time", clocks) or clocks)
    elif time.looks_like(times.CLOCK_ONLY) and dates:
        return pool.take((pool.best_named("time", dates) or dates)[0]), time
    unread = clocks or [c for c in pool.free if names.plain(c.name) in ("time", "hour")]
    if unread and "time" not in pool.chosen and time.looks_like(rf"{times.DATE_ONLY}|\d{{5}}"):
        pool.refuse(
            f"The dates in '{time.name}' cannot be joined with the times in {either(unread)}. "
            "Write them like 2012-04-03 and 18:00, or choose the dates alone as the time column."
        )
    return None, time


def _find_trip_roles(pool: Pool, ends: Pool, roles: Roles, notes: list[str]) -> None:
    """Fill in the roles of a table with a row per trip, or per pair of places."""
    roles.end_lat, roles.end_lon = find_position(ends)
    roles.date, roles.time = _find_time(pool, required=False)
    if not pool.table.has_header:
        ends.free = pool.free
    roles.end_date, roles.end_time = _find_time(ends, required=False)
    if roles.date and not roles.end_time:
        roles.end_time = ends.take_named("time", ends.matching(times.CLOCK_ONLY))
    if not roles.time:
        roles.end_date = roles.end_time = None
        notes.append("No start times were read, so the rows have no dates.")
    if not roles.end_time:
        roles.duration = pool.take_named("duration", list(filter(_has_unit, pool.free)))
    if roles.duration and not _has_unit(roles.duration):
        pool.refuse(
            f"The unit of '{roles.duration.name}' is not known. Put it in the column's name, as in "
            "duration_s or duration_min, or write durations like 0:27:33."
        )

    timed = [column for column in (roles.date, roles.time, roles.end_time) if column]
    tabulated = counts.is_tabulated(roles, timed)
    mode_counts = list(map(pool.take, counts.counts_by_mode(pool, timed, tabulated)))
    roles.user = ids.named_user(pool, notes) or (roles.time and ids.first_column_user(pool))
    start = ids.find_place(pool, roles.lat, roles.lon)
    end = ids.find_place(ends, roles.end_lat, roles.end_lon)
    if start[0] and end[0]:
        (roles.place, roles.place_name), (roles.end_place, roles.end_place_name) = start, end
    elif "place" in pool.chosen and not ends.is_settled("place"):
        pool.refuse("Trips need a place at both ends. Choose the end place too (--end-place).")
    pool.free = [c for c in pool.table.columns if c in [*pool.free, *ends.free, *mode_counts]]
    roles.count, roles.weight = counts.count_or_weight(pool, roles.user, timed, tabulated)
    unused = [c for c in pool.free if is_quantity(c) and not names.is_id(c.name)]
    if unused and not roles.user:
        notes.append(f"Columns of numbers that were not used: {some([c.name for c in unused])}.")


def _has_unit(duration: Column) -> bool:
    """Whether the unit is clear. That of 27:33 is not: it could be mm:ss or hh:mm."""
    if duration.looks_like(CLOCK):
        return duration.looks_like(".*:.*:.*")
    return bool(names.seconds_per_unit(duration.name))


def _find_optional_roles(
    pool: Pool, roles: Roles, offsets: list[Column], flags: list[Column]
) -> None:
    """Recognise the UTC offset, occupied flag and category of a table that has no header."""
    offsets = [c for c in offsets if minutes_per_unit(c, roles.lon) == 1 and np.nanmax(c.numbers)]
    roles.utc_offset = pool.take_first("utc_offset", offsets)
    flags = [c for c in flags if len(set(c.values)) == 2]
    roles.occupied = pool.take_first("occupied", flags if len(flags) == 1 else [])
    words = [c for c in pool.matching(names.WORDS) if c.name not in names.PATH_COLUMNS]
    roles.category = pool.take_first("category", words)
