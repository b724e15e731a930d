"""Find the latitude and longitude columns, and convert them to degrees."""

import re
from itertools import product

import numpy as np
import pyarrow as pa

from mobility_core.checkins import names
from mobility_core.checkins.errors import AmbiguousError, Answer, NoPositionError
from mobility_core.checkins.pool import Pool, either
from mobility_core.checkins.sample import Column, Table
from mobility_core.checkins.timezones import share_on_land
from mobility_core.space.zone_files import to_degrees

DEGREES = r"[-+−]?(1[0-8]\d|0?\d?\d)[.,]\d+"
PRECISE = DEGREES + r"\d\d"  # Fares and speeds have decimals too.
POINT = r"(SRID=\d+;)?POINT ?Z? ?\(.*"
PATH = r"LINESTRING ?\(.*|\[ ?\[-?\d.*"
_PAIR = r"(-?[\d.]+(?:e-?\d+)?)[ ,]+(-?[\d.]+(?:e-?\d+)?)"
CITY_DEGREES = 2
BATCH_ROWS = 1_000_000


def add_geometry_columns(table: Table) -> None:
    """Add latitude and longitude columns for each column of points, or for the ends of lines."""
    if any(names.rank("lat", column.name) in (0, 1) for column in table.columns):
        return
    points, paths = ([c for c in table.columns if c.looks_like(kind)] for kind in (POINT, PATH))
    ends = {"": ""} if points else {" start": "", " end": r"[^\d]*$"}
    for column, (end, anchor) in product(points or paths, ends.items()):
        for axis, group in (("latitude", 2), ("longitude", 1)):
            sql = f"regexp_extract({column.sql}, '{_PAIR}{anchor}', {group})"
            table.add(f"{column.name}{end} {axis}", sql)


def find_position(pool: Pool) -> tuple[Column, Column]:
    """The latitude and the longitude, in degrees."""
    lat, lon = pool.chosen.get("lat"), pool.chosen.get("lon")
    is_chosen = bool(lat and lon)
    if not lat and (named := pool.best_named("lat")):
        lat = pool.take_only("lat", named)
    if not lon and (named := pool.best_named("lon")):
        lon = pool.take_only("lon", named)
    if not (lat and lon):
        lat, lon = _position_from_values(pool, lat, lon)
    for column in (lat, lon):
        if np.isnan(column.numbers).all():
            holds = f"values such as '{column.values[0]}'" if column.values else "nothing"
            pool.refuse(
                f"The column '{column.name}' holds {holds}. Coordinates must be decimal degrees, "
                "such as -73.98. Convert them, or choose another column."
            )
    _to_degrees(pool, lat, lon, is_chosen)
    swapped = Answer(f"'{lon.name}' as latitude", _choice(pool, lon, lat))
    question = "Latitude and longitude look swapped: as given, the points are "
    if np.nanmedian(np.abs(lat.numbers)) > 90 >= np.nanmedian(np.abs(lon.numbers)):
        pool.table.ask(question + "off the globe.", [swapped])
    if not is_chosen and _only_this_order_is_on_land(lon, lat):
        as_given = Answer("as given", _choice(pool, lat, lon))
        pool.table.ask(question + "at sea or in Antarctica.", [swapped, as_given])
    return lat, lon


def _choice(pool: Pool, lat: Column, lon: Column) -> dict[str, str]:
    return {f"{pool.prefix}lat": lat.name, f"{pool.prefix}lon": lon.name}


def _to_degrees(pool: Pool, y: Column, x: Column, is_chosen: bool) -> None:
    """Convert E7 integers and projected coordinates to degrees.

    Columns that are in degrees already are left alone, since `crs` may be meant for the zones.
    """
    table, crs = pool.table, pool.options.crs
    size = max(np.nanmedian(np.abs(column.numbers)) for column in (y, x))
    if size > 360 and (power := re.search(r"_e_([5-7])$", names.plain(y.name))):
        for column in (y, x):
            column.redefine(f"(number({column.sql}) / 1e{power[1]})::TEXT")
        return
    if size <= 360:
        spread = max(np.ptp(np.nanquantile(c.numbers, [0.1, 0.9])) for c in (y, x))
        is_named = not y.named or names.rank("lat", y.name) != 2 or (is_chosen and not crs)
        # Local coordinates in metres start near zero, but a city in degrees lies far from (0, 0).
        is_local = spread < max(CITY_DEGREES, size / 4)
        is_grid = not (np.r_[x.numbers, y.numbers] % 1 > 0).any()  # whole numbers are cells
        if is_named or (is_local and not is_grid and share_on_land(y, x) > 0.5):
            return
        if not crs:
            raise AmbiguousError(
                f"'{x.name}' and '{y.name}' need not be degrees. If they are metres or feet, give "
                "their projection with --crs. Local coordinates with no projection cannot be used.",
                [Answer("degrees", {"crs": "EPSG:4326"})],
            )
    if not crs:
        pool.refuse(
            f"'{x.name}' and '{y.name}' hold numbers around {size:,.0f}, which look like metres "
            "or feet, not degrees. Give their projection, as in --crs EPSG:2263."
        )
    # The conversion is done outside the query, because pyproj crashes in DuckDB's threads.
    degrees = f"{table.sql}_{pool.prefix}degrees"
    table.db.execute(f"CREATE TABLE {degrees} (of_line BIGINT, x DOUBLE, y DOUBLE)")
    query = f"SELECT line, number({x.sql}), number({y.sql}) FROM {table.sql}"
    for batch in table.db.cursor().sql(query).to_arrow_reader(BATCH_ROWS):
        line, *xy = (column.to_numpy(zero_copy_only=False) for column in batch.columns)
        east, north = to_degrees(np.column_stack(xy), crs).T
        table.db.from_arrow(pa.table({"of_line": line, "x": east, "y": north})).insert_into(degrees)
    table.joins[pool.prefix] += f" JOIN {degrees} ON {degrees}.of_line = line"
    x.redefine(f"{degrees}.x::TEXT")
    y.redefine(f"{degrees}.y::TEXT")


def _only_this_order_is_on_land(lat: Column, lon: Column) -> bool:
    return share_on_land(lon, lat) < 0.5 and share_on_land(lat, lon) > 0.75


def _position_from_values(
    pool: Pool, lat: Column | None, lon: Column | None
) -> tuple[Column, Column]:
    """Find the coordinates whose names were not recognised, from their values."""
    needed = 1 if lat or lon else 2
    found = pool.matching(DEGREES)
    if len(found) > needed or any(c.named for c in found):
        found = pool.matching(PRECISE)
    if len(found) < needed:
        raise NoPositionError(
            "No latitude and longitude were found. Choose their columns or, if the places are "
            "zone ids or addresses, add their coordinates in decimal degrees, or give a zones file "
            "(areas, or id, lat, lon) together with this one.",
            [column.name for column in pool.table.columns],
        )
    if len(found) > needed:
        pool.refuse(
            f"The position could be in {either(found)}. Choose the latitude and longitude "
            "columns and, if each row is a trip with two ends, the end latitude and longitude."
        )
    first, second = lat or pool.take(found[0]), lon or pool.take(found[-1])
    if needed == 1:
        return first, second
    if _is_lat_then_lon(second, first):
        return second, first
    if not _is_lat_then_lon(first, second):
        pool.ask("lat", found)
    return first, second


def _is_lat_then_lon(lat: Column, lon: Column) -> bool:
    return bool(np.nanmedian(np.abs(lon.numbers)) > 90) or _only_this_order_is_on_land(lat, lon)
