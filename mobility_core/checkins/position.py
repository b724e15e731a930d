"""Which two columns are the position, and whether they can be one."""

import numpy as np

from mobility_core.checkins.pool import Pool, either
from mobility_core.checkins.sample import Column, to_number
from mobility_core.checkins.timezones import share_on_land


def find_position(pool: Pool) -> tuple[Column, Column]:
    lat, lon = pool.chosen.get("lat"), pool.chosen.get("lon")
    insisted = bool(lat and lon)
    if not lat and (named := pool.best_named("lat")):
        lat = pool.take_only("latitude", named, " and, if each row is a trip, the end latitude")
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
    pool: Pool, lat: Column | None, lon: Column | None
) -> tuple[Column, Column]:
    needed = 1 if lat or lon else 2
    found = pool.matching(r"[-+−]?(1[0-8]\d|\d?\d)[.,]\d+")
    precise = [c for c in found if c.looks_like(r".*[.,]\d{3,}")]
    if len(found) > needed or any(c.named for c in found):  # Fares and speeds have decimals too.
        found = precise
    if len(found) < needed:
        pool.refuse(
            "No latitude and longitude were found. Choose their columns or, if the places are "
            "zone ids or addresses, add their coordinates in decimal degrees, or give a zones file "
            "(id, lat, lon) together with this one."
        )
    if len(found) > needed:
        pool.refuse(
            f"The position could be in {either(found)}. Choose the latitude and longitude "
            "columns and, if each row is a trip with two ends, the end latitude and longitude."
        )
    first, second = lat or pool.take(found[0]), lon or pool.take(found[-1])
    if needed == 1:
        return first, second
    if _is_order(second, first):
        return second, first
    if not _is_order(first, second):
        pool.refuse(f"The latitude could be in {either(found)}. Choose the latitude column.")
    return first, second


def _is_order(lat: Column, lon: Column) -> bool:
    return lon.mostly(lambda value: abs(to_number(value)) > 90) or _fits_better(lat, lon)
