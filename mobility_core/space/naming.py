"""Names for cells that a person can find on a map."""

from functools import cache

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from mobility_core.arrays import Floats, Ints
from mobility_core.space.grids import Tiling
from mobility_core.space.places import gazetteer
from mobility_core.space.sphere import bearing_degrees, distance_km, unit_vectors
from mobility_core.space.zones import Zones

COMPASS = np.array("N NNE NE ENE E ESE SE SSE S SSW SW WSW W WNW NW NNW".split())  # noqa: SIM905
CITY_PEOPLE_PER_KM2 = 10_000
# GeoNames credits these small places with the population of a whole city or county.
OVERCOUNTED = ("Budta", "Malingao", "Meads", "New South Memphis", "Rasapūdipalem")
_NONE = -1


def name_cells(
    tiling: Tiling, keys: Ints, lat: Floats, lon: Floats, cell_km: float
) -> pd.DataFrame:
    """A unique `name` and a `country` for each cell, given sorted keys and the cells' centres.

    A cell takes the name of the biggest place in it. One that holds none is described from the
    nearest place, as in "0.8 km NE of Chelsea", and takes that place's country.
    Zones keep their own names.
    """
    if isinstance(tiling, Zones):
        own = _number_repeats(pd.Series(tiling.names).iloc[keys].reset_index(drop=True))
        country = gazetteer()["country"].iloc[_nearest(lat, lon)]
        return pd.DataFrame({"name": own, "country": country.array})
    rows = _biggest_inside(tiling, keys, cell_km)
    empty = rows == _NONE
    rows[empty] = _nearest(lat[empty], lon[empty])
    places = gazetteer().iloc[rows]
    names = _tell_namesakes_apart(places)
    names[empty] = _describe_from(places[empty], names[empty], lat[empty], lon[empty], cell_km)
    return pd.DataFrame({"name": _number_repeats(names), "country": places["country"].array})


def _biggest_inside(tiling: Tiling, keys: Ints, cell_km: float) -> Ints:
    """The gazetteer row of each cell's biggest place, or _NONE."""
    places = gazetteer()
    # A metropolis that spreads over many cells leaves the naming to its districts.
    spread_in_cells = places["population"] / CITY_PEOPLE_PER_KM2 / cell_km**2
    too_wide = places["has_districts"] & (spread_in_cells > 12)
    eligible = ~(too_wide | places["name"].isin(OVERCOUNTED)).to_numpy()
    cell = pd.Index(keys).get_indexer(
        tiling.locate(places["lat"].to_numpy(), places["lon"].to_numpy())
    )
    inside = np.flatnonzero((cell >= 0) & eligible)
    named, first = np.unique(cell[inside], return_index=True)  # places come biggest first
    rows = np.full(len(keys), _NONE)
    rows[named] = inside[first]
    return rows


def _nearest(lat: Floats, lon: Floats) -> Ints:
    rows, tree = _landmarks()
    return rows[tree.query(unit_vectors(lat, lon))[1]]


@cache
def _landmarks() -> tuple[Ints, KDTree]:
    places = gazetteer()
    rows = np.flatnonzero(~places["has_districts"])
    points = unit_vectors(places["lat"].to_numpy()[rows], places["lon"].to_numpy()[rows])
    return rows, KDTree(points, balanced_tree=False)


def _tell_namesakes_apart(places: pd.DataFrame) -> pd.Series:
    """Names, with the state or country where places that share a name differ in it."""
    places = places.reset_index(drop=True)
    area = places["region"].where(places["region"] != "", places["country"])
    shared = area.groupby(places["name"], sort=False).transform("nunique") > 1
    return places["name"].mask(shared, places["name"] + ", " + area)


def _describe_from(
    places: pd.DataFrame, names: pd.Series, lat: Floats, lon: Floats, cell_km: float
) -> pd.Series:
    """Distance and direction from each place, with more compass points where eight are too few."""
    leg = places["lat"].to_numpy(), places["lon"].to_numpy(), lat, lon
    decimals = max(0, int(np.ceil(-np.log10(cell_km / 3))))
    away_km = np.maximum(distance_km(*leg), 10.0**-decimals)
    away = pd.Series([f"{km:,.{decimals}f} km " for km in away_km.tolist()], names.index, "str")
    turns = bearing_degrees(*leg) / 360
    rough, fine = (
        away + COMPASS[np.rint(turns * points).astype(int) * (16 // points) % 16] + " of " + names
        for points in (8, 16)
    )
    return rough.mask(rough.duplicated(keep=False), fine)


def _number_repeats(names: pd.Series) -> pd.Series:
    while (repeated := names.duplicated()).any():
        repeats = names[repeated]
        names[repeated] = (
            repeats + " (" + (repeats.groupby(repeats).cumcount() + 2).astype("str") + ")"
        )
    return names
