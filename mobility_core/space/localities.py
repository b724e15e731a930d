"""Reverse geocoding: the town, city and landmark at a position, as rows of `localities()`."""

from functools import cache

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.spatial import KDTree

from mobility_core.arrays import Bools, Floats, Ints
from mobility_core.space.grids import Tiling
from mobility_core.space.places import PLACES_FILE, gazetteer
from mobility_core.space.sphere import chord_to_km, km_to_chord, unit_vectors

AIRPORTS_FILE = PLACES_FILE.with_name("airports.parquet")
LANDMARKS_FILE = PLACES_FILE.with_name("landmarks.csv")
NONE = -1
CITY_PEOPLE_PER_KM2 = 10_000
CITY_FROM_POPULATION = 50_000
# GeoNames credits these small places with the population of a whole city or county.
OVERCOUNTED = ("Budta", "Malingao", "Meads", "New South Memphis", "Rasapūdipalem")
LANDMARK_RADIUS_KM = 0.25
AIRPORT_REACH_KM = 1.3
# A cell up to SPOT_KM wide can be named after a landmark. One over SMALL_KM is named after its
# cities.
SPOT_KM, SMALL_KM = 2, 10


def radius_km(population: ArrayLike) -> Floats:
    """The radius of a dense city with this population."""
    return np.sqrt(np.asarray(population) / CITY_PEOPLE_PER_KM2 / np.pi)


@cache
def localities() -> pd.DataFrame:
    """The gazetteer's rows and then the landmarks, each with its `radius_km`.

    A landmark has a `kind`. For an airport, `serves` is the row of the town that it serves.
    """
    towns = gazetteer()
    population = towns["population"].mask(towns["name"].isin(OVERCOUNTED), 0)
    parts = [
        towns.assign(radius_km=radius_km(population), serves=NONE),
        pd.read_parquet(AIRPORTS_FILE).assign(kind="airport", has_districts=False),
        pd.read_csv(LANDMARKS_FILE, encoding="utf-8").assign(
            radius_km=LANDMARK_RADIUS_KM, serves=NONE, has_districts=False
        ),
    ]
    return pd.concat(parts, ignore_index=True)


def locate(lat: ArrayLike, lon: ArrayLike, cell_km: float) -> pd.DataFrame:
    """For each position, its `town` or district, the `km` to that, and its `landmark` or NONE.

    Towns are compared by distance divided by `reach_km`, so a position at a small town's centre is
    never given to a larger neighbour.
    """
    table, points = localities(), unit_vectors(lat, lon)
    town_tree, landmark_tree = _trees()
    chords, towns = town_tree.query(points, 5)
    away = np.where(_is_too_wide(cell_km)[towns], np.inf, chord_to_km(chords) / reach_km(towns))
    best = np.arange(len(points)), away.argmin(axis=1)

    chord, landmarks = landmark_tree.query(points, distance_upper_bound=km_to_chord(5))
    landmarks = np.minimum(town_tree.n + landmarks, len(table) - 1)
    km, radius = chord_to_km(chord), table["radius_km"].to_numpy()[landmarks]
    if cell_km > SMALL_KM:
        km = km / 2  # an airport's hotels and car parks count too
    # An airport's outline is not known, so it ends where a town is relatively nearer.
    is_at = (km < radius) & ((radius == LANDMARK_RADIUS_KM) | (km / AIRPORT_REACH_KM < away[best]))
    return pd.DataFrame(
        {
            "town": towns[best],
            "km": chord_to_km(chords[best]),
            "landmark": np.where(is_at, landmarks, NONE),
        }
    )


def reach_km(towns: Ints) -> Floats:
    """How far a town's busy centre may lie from its listed position, often the town hall."""
    return np.sqrt(localities()["radius_km"].to_numpy()[towns]).clip(min=0.5)


def cities_around(towns: Ints, cell_km: float) -> Ints:
    """The biggest city that wholly contains each town and fits in a cell, or else the town itself.

    Shinjuku gives Tokyo. Utrecht is too far from Amsterdam to be part of it, and Newark is not part
    of New York because it is in another state.
    """
    table = localities()
    radius = table["radius_km"].to_numpy()
    points = _trees()[0].data
    cities = np.flatnonzero((table["population"] >= CITY_FROM_POPULATION) & (radius < cell_km))
    distinct, position = np.unique(towns, return_inverse=True)
    pairs = KDTree(points[distinct]).sparse_distance_matrix(
        KDTree(points[cities]), km_to_chord(radius[cities].max(initial=0)), output_type="ndarray"
    )
    pairs = pairs[
        chord_to_km(pairs["v"]) + radius[distinct[pairs["i"]]] < radius[cities[pairs["j"]]]
    ]
    inner, outer = (
        table[["country", "region"]].iloc[rows].to_numpy()
        for rows in (distinct[pairs["i"]], cities[pairs["j"]])
    )
    pairs = pairs[(inner == outer).all(axis=1)]
    np.minimum.at(distinct, pairs["i"], cities[pairs["j"]])  # towns come biggest first
    return distinct[position]


def biggest_towns(tiling: Tiling, keys: Ints, cell_km: float) -> pd.DataFrame:
    """The `lat`, `lon` and `row` of the biggest town in each cell that has one, by cell."""
    towns = gazetteer()
    eligible = ~(_is_too_wide(cell_km)[: len(towns)] | towns["name"].isin(OVERCOUNTED))
    towns = towns.loc[eligible, ["lat", "lon"]].reset_index(names="row")
    keys_under = tiling.locate(towns["lat"].to_numpy(), towns["lon"].to_numpy())
    towns = towns.set_axis(pd.Index(keys).get_indexer(keys_under))
    return towns[~towns.index.duplicated() & (towns.index >= 0)]  # towns come biggest first


def _is_too_wide(cell_km: float) -> Bools:
    """Which localities span so many cells that their districts name the cells instead."""
    table = localities()
    return (table["has_districts"] & (table["radius_km"] > 2 * cell_km)).to_numpy()


@cache
def _trees() -> list[KDTree]:
    """A k-d tree of the towns, and one of the landmarks."""
    points = unit_vectors(localities()["lat"].to_numpy(), localities()["lon"].to_numpy())
    return [KDTree(part, balanced_tree=False) for part in np.split(points, [len(gazetteer())])]
