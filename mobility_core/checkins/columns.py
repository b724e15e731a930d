"""Which column is which, from names and values. What stays ambiguous is asked."""

from dataclasses import dataclass
from typing import NoReturn

import numpy as np

from mobility_core.checkins import names, times
from mobility_core.checkins.errors import ColumnError
from mobility_core.checkins.options import ReadOptions
from mobility_core.checkins.sample import Column, to_number
from mobility_core.checkins.zones import minutes_per_unit, share_on_land

FLAG = "[01]([.,]0+)?|true|false|yes|no"
WORDS = r"(?![0-9a-f-]{12,}$)[^\W\d].*"  # Not a hexadecimal id.


@dataclass
class Roles:
    """`date` is set when `time` holds only the time of day."""

    user: Column | None
    date: Column | None
    time: Column
    lat: Column
    lon: Column
    utc_offset: Column | None
    category: Column | None
    occupied: Column | None

    def names(self) -> dict[str, str]:
        return {role: column.name for role, column in vars(self).items() if column}


def recognise(columns: list[Column], options: ReadOptions, notes: list[str]) -> Roles:
    pool = _Pool(columns, options)
    lat, lon = _position(pool)
    date, time = _time(pool)
    category = pool.take_named("category")
    occupied = pool.take_named("occupied", [c for c in pool.free if c.looks_like(FLAG)])
    utc_offset = pool.take_named("utc_offset", [c for c in pool.free if minutes_per_unit(c, lon)])
    user = None if options.user == "" else pool.chosen.get("user") or _user(pool, notes)
    if user is None:
        notes.append("There is no user column, so all rows are taken as one traveller.")
    if not any(column.named for column in columns):
        notes.append("There is no header, so the columns were recognised from their values.")
        offsets = [c for c in pool.free if minutes_per_unit(c, lon) == 1 and np.nanmax(c.numbers)]
        utc_offset = next(iter(offsets), None)
        category = next((c for c in pool.free if c.looks_like(WORDS)), None)
    return Roles(user, date, time, lat, lon, utc_offset, category, occupied)


class _Pool:
    """The columns that have no role yet, and those that the options name."""

    def __init__(self, columns: list[Column], options: ReadOptions) -> None:
        self.all = columns
        self.free = [column for column in columns if column.values or column.named]
        self.chosen: dict[str, Column] = {}
        for role in ("user", "time", "lat", "lon"):
            if name := getattr(options, role):
                self.chosen[role] = self.take(self._find(name))

    def _find(self, name: str) -> Column:
        matches = [c for c in self.all if c.name == name]
        matches += [c for c in self.all if c.name.casefold() == name.strip().casefold()]
        if not matches:
            self.refuse(f"There is no column called '{name}'. Choose another.")
        if matches[0] not in self.free:
            self.refuse(f"The column '{name}' is empty or was chosen twice. Choose another.")
        return matches[0]

    def refuse(self, message: str) -> NoReturn:
        raise ColumnError(message, [column.name for column in self.all])

    def take(self, column: Column) -> Column:
        self.free.remove(column)
        return column

    def best_named(self, role: str, among: list[Column] | None = None) -> list[Column]:
        """The columns that tie for the name that fits a role best."""
        ranks = {c: names.rank(role, c.name) for c in (self.free if among is None else among)}
        best = min((rank for rank in ranks.values() if rank is not None), default=-1)
        return [column for column, rank in ranks.items() if rank == best]

    def take_named(self, role: str, among: list[Column] | None = None) -> Column | None:
        return next((self.take(column) for column in self.best_named(role, among)), None)

    def take_only(self, what: str, candidates: list[Column]) -> Column:
        if len(candidates) > 1:
            self.refuse(f"The {what} could be in {_either(candidates)}. Choose the {what} column.")
        return self.take(candidates[0])


def _either(columns: list[Column]) -> str:
    return " or ".join(f"'{column.name}'" for column in columns)


def _position(pool: _Pool) -> tuple[Column, Column]:
    lat, lon = pool.chosen.get("lat"), pool.chosen.get("lon")
    insisted = bool(lat and lon)
    latitudes = [c for c in pool.free if names.rank("lat", c.name) is not None]
    if not lat and len(latitudes) > 1 and any(names.is_trip_end(c.name) for c in latitudes):
        pool.refuse(
            "Each row is a trip with two ends, and trip tables cannot be read. Give each end a "
            "row of its own, with a user, a time, a latitude and a longitude."
        )
    if not lat and (named := pool.best_named("lat")):
        lat = pool.take_only("latitude", named)
    if not lon and (named := pool.best_named("lon")):
        lon = pool.take_only("longitude", named)
    if not (lat and lon):
        lat, lon = _position_from_values(pool, lat, lon)

    for column in (lat, lon):
        if np.isnan(column.numbers).all():
            holds = f"values such as '{column.values[0]}'" if column.values else "nothing"
            pool.refuse(
                f"The column '{column.name}' holds {holds}. Coordinates must be decimal degrees, "
                "such as -73.98. Convert them, or choose another column."
            )
        if (size := np.nanmedian(np.abs(column.numbers))) > 360:
            pool.refuse(
                f"The column '{column.name}' holds numbers around {size:,.0f}, which look like "
                "metres, not degrees. Convert the positions to latitude and longitude (WGS 84)."
            )
    beyond_poles = np.nanmedian(np.abs(lat.numbers)) > 90 >= np.nanmedian(np.abs(lon.numbers))
    if beyond_poles or (not insisted and _fits_better(lon, lat)):
        keep = "" if beyond_poles else " If they are right, choose both columns as they are."
        pool.refuse(
            "Latitude and longitude look swapped: as given, the points are off the globe, at sea "
            f"or in Antarctica. Choose '{lon.name}' as latitude and '{lat.name}' as longitude."
            + keep
        )
    return lat, lon


def _fits_better(lat: Column, lon: Column) -> bool:
    """Whether this order puts the points on land, and the other does not."""
    return share_on_land(lon, lat) < 0.5 and share_on_land(lat, lon) > 0.75


def _position_from_values(
    pool: _Pool, lat: Column | None, lon: Column | None
) -> tuple[Column, Column]:
    needed = 1 if lat or lon else 2
    found = [c for c in pool.free if c.looks_like(r"[-+−]?(1[0-8]\d|\d?\d)[.,]\d+")]
    precise = [c for c in found if c.looks_like(r".*[.,]\d{3,}")]
    if len(found) > needed or any(c.named for c in found):  # Fares and speeds have decimals too.
        found = precise
    if len(found) < needed:
        pool.refuse(
            "No latitude and longitude were found. Choose their columns or, if the places are "
            "zone ids or addresses, add the coordinates of each in decimal degrees."
        )
    if len(found) > needed:
        pool.refuse(
            f"The position could be in {_either(found)}. Choose the latitude and longitude "
            "columns. If each row is a trip with two ends, give each end a row of its own."
        )
    first, second = lat or pool.take(found[0]), lon or pool.take(found[-1])
    if needed == 1:
        return first, second
    if _is_order(second, first):
        return second, first
    if not _is_order(first, second):
        pool.refuse(f"The latitude could be in {_either(found)}. Choose the latitude column.")
    return first, second


def _is_order(lat: Column, lon: Column) -> bool:
    return lon.mostly(lambda value: abs(to_number(value)) > 90) or _fits_better(lat, lon)


def _time(pool: _Pool) -> tuple[Column | None, Column]:
    """The date column, if it is separate, and the time column."""
    clocks = [c for c in pool.free if c.looks_like(times.CLOCK_ONLY)]
    dates = [c for c in pool.free if c.looks_like(times.DATE_ONLY)]
    time = pool.chosen.get("time")
    if time is None:
        stamps = [c for c in pool.free if c not in dates and c.looks_like(times.DATE_AND_CLOCK)]
        counts = [c for c in pool.free if times.count_unit(c)]
        epochs = [c for c in counts if not c.named and times.count_unit(c) in times.COMMON_UNITS]
        candidates = (
            pool.best_named("time", stamps + [c for c in counts if c not in dates])
            or stamps
            or pool.best_named("time", dates)
            or [c for c in dates if np.isnan(c.numbers).all()]
            or epochs
            or pool.best_named("time")
        )
        if not candidates:
            pool.refuse("No column of dates and times was found. Choose the time column.")
        time = pool.take_only("time", candidates)
    if time.looks_like(times.DATE_ONLY):
        if clocks:
            return time, pool.take_only("time", pool.best_named("time", clocks) or clocks)
    elif time.looks_like(times.CLOCK_ONLY) and dates:
        return pool.take((pool.best_named("time", dates) or dates)[0]), time
    unread = clocks or [c for c in pool.free if names.plain(c.name) in ("time", "hour")]
    if unread and "time" not in pool.chosen and time.looks_like(rf"{times.DATE_ONLY}|\d{{5}}"):
        pool.refuse(
            f"The dates in '{time.name}' cannot be joined with the times in {_either(unread)}. "
            "Write them like 2012-04-03 and 18:00, or choose the dates alone as the time column."
        )
    return None, time


def _user(pool: _Pool, notes: list[str]) -> Column | None:
    # A bare `id` that never repeats numbers the rows, not the people.
    ids = [c for c in pool.free if names.rank("user", c.name) is not None]
    ids = [c for c in ids if c.repeats or len(c.cells) == 1 or names.plain(c.name) != "id"]
    if user := pool.take_named("user", ids):
        if others := [c for c in ids if c is not user]:
            notes.append(f"People are told apart by '{user.name}', not by {_either(others)}.")
        return user

    first = pool.all[0]
    if any(column.named for column in pool.all):
        unsure = [first] if first in pool.free and first.repeats else []
    elif first in pool.free and (first.repeats or len(first.cells) < 50 or len(pool.free) == 1):
        return pool.take(first)
    else:
        unsure = pool.free
    if unsure:
        pool.refuse(
            f"The user could be in {_either(unsure)}. Choose the user column, or set it to an "
            "empty name if all rows belong to one traveller."
        )
    return None
