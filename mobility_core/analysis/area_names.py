"""Names for areas of several cells, such as "New Jersey", "Western Tokyo" or "Around Jamaica"."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from mobility_core.arrays import Bools, Floats, Ints
from mobility_core.dataset.cell_counts import WELL_OBSERVED
from mobility_core.memo import memoized
from mobility_core.space.cells import Cells
from mobility_core.space.grids import OUTSIDE
from mobility_core.space.localities import SMALL_KM, localities, locate
from mobility_core.space.naming import AND
from mobility_core.space.places import PLACES_FILE, gazetteer
from mobility_core.space.sphere import KM_PER_DEGREE, Bounds, chord_to_km, unit_vectors

DIVISIONS_FILE = PLACES_FILE.with_name("divisions.parquet")
STEPS_PER_DEGREE = 1000
NEAR_KM = 30  # a cell goes with a town no farther than this, or than its side
MOST_NAMES = 3
GOOD_FIT = 0.8  # the overlap (F1) of an area with the units that are to name it
COST_OF_A_NAME = 0.07  # in overlap
MOSTLY, SIZEABLE = 0.85, 0.12  # of an area in a unit, and of that unit in the area
FEWEST_IN_A_PART = 8  # cells; fewer are better known by their towns than as "Northern Sweden"
LOCAL_NAMES = {"Southern Manhattan": "Lower Manhattan", "Northern Manhattan": "Upper Manhattan"}


class Tier(NamedTuple):
    """One way to divide the map, such as into counties."""

    names: pd.Series  # of each cell's unit, or missing
    offsets: Floats  # north and east of its unit's middle, in multiples of its radius, (cells, 2)


def name_areas(cells: Cells, areas: Sequence[Ints], visitors: Ints) -> list[str]:
    """A distinct name for each area, given as the numbers of its cells.

    Only cells with enough `visitors` decide a name, where the area has any.
    """
    weights = pd.Series(np.where(visitors < WELL_OBSERVED, 1e-6, np.sqrt(visitors)))
    places, tiers = cells.to_frame()["place"], memoized(_tiers, cells)
    totals = [weights.groupby(tier.names).sum() for tier in tiers]
    names: list[str] = []
    for area in areas:
        busiest = places[weights[area].idxmax()]
        name = busiest if len(area) == 1 else _name(weights[area], tiers, totals, busiest)
        towns = tiers[0].names[weights[area].nlargest(20).index].dropna()
        wishes = [name, *(f"{name} ({town})" for town in towns if town not in name)]
        wishes.append(f"{name} ({busiest})")
        names.append(next((wish for wish in wishes if wish not in names), wishes[-1]))
    return names


def _name(weights: pd.Series, tiers: list[Tier], totals: list[pd.Series], busiest: str) -> str:
    """Up to three whole units if they fit, or else a part of one, or else the units at its core."""
    inside = [
        weights.groupby(tier.names[weights.index]).sum().nlargest(MOST_NAMES) for tier in tiers
    ]
    options = [(0.0, f"Around {busiest}", False)]  # each with its fit, and whether it is whole
    for level, (own, total) in enumerate(zip(inside, totals, strict=True)):
        overlap = 2 * own.cumsum() / (weights.sum() + total[own.index].cumsum())
        for count, (fit, held) in enumerate(zip(overlap, own.cumsum(), strict=True)):
            units = own.index[: count + 1].tolist()
            is_whole = fit >= GOOD_FIT and held >= MOSTLY * weights.sum()
            fit += COST_OF_A_NAME * (2 * is_whole - count)
            partly = f"Around {_listed(units)}" if level < 2 else _listed([*units, "beyond"])
            options.append((fit, _listed(units) if is_whole else partly, is_whole))
    _, best, is_whole = max(options, key=lambda option: option[0])
    if is_whole or len(weights) < FEWEST_IN_A_PART:
        return best

    for tier, own, total in zip(tiers[1:], inside[1:], totals[1:], strict=True):
        unit, weight = next(iter(own.items()), ("", 0))
        if weight >= MOSTLY * weights.sum() and weight >= SIZEABLE * total[unit]:
            cells = weights.index[tier.names[weights.index] == unit]
            north, east = np.average(tier.offsets[cells], axis=0, weights=weights[cells])
            name = f"{_side(north, east)} {unit.removeprefix('The ')}"
            return LOCAL_NAMES.get(name, name)
    return best


def _side(north: float, east: float) -> str:
    if np.hypot(north, east) < 0.4:
        return "Central"
    if abs(north) > abs(east):
        return "Northern" if north > 0 else "Southern"
    return "Eastern" if east > 0 else "Western"


def _listed(names: list[str]) -> str:
    return " & ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def _tiers(cells: Cells) -> list[Tier]:
    """Towns, counties, states and countries."""
    table, units = cells.to_frame(), _divisions_of(cells)
    if cells.size_km > SMALL_KM:
        names = table["place"].str.split(AND).str[0]
    else:
        towns = locate(cells.lat, cells.lon, cells.size_km)
        is_airport = localities()["kind"].reindex(towns["landmark"]) == "airport"
        rows = np.where(is_airport, towns["landmark"], towns["town"])
        nearest = localities().iloc[rows].set_axis(table.index)
        names = nearest["name"].where(_is_among(cells, nearest) & (towns["km"] < NEAR_KM))
    return [
        Tier(names, np.zeros((len(cells), 2))),
        _tier(cells, units, _divisions(), ["state", "county"]),
        _tier(cells, units, _divisions(), ["state"]),
        _tier(cells, table, gazetteer(), ["country"]),
    ]


def _tier(cells: Cells, units: pd.DataFrame, towns: pd.DataFrame, key: list[str]) -> Tier:
    """A unit's middle and radius are those of its towns.

    One that is smaller than a cell, or far larger than all the cells together, names nothing.
    """
    groups = towns[towns[key[-1]].isin(units[key[-1]])].groupby(key)[["lat", "lon"]]
    middle, spread = (
        units[key].join(each, on=key)[["lat", "lon"]].to_numpy()
        for each in (groups.median(), groups.quantile(0.9) - groups.quantile(0.1))
    )
    km = KM_PER_DEGREE * np.c_[np.ones(len(cells)), np.cos(np.radians(cells.lat))]
    radius_km = np.fmax(np.hypot(*(spread * km).T) / 3, 1)
    offsets = (np.c_[cells.lat, cells.lon] - middle) * km / radius_km[:, None]
    suits = (4 * radius_km > cells.size_km) & (
        radius_km < 2 * Bounds.around(cells.lat, cells.lon).extent_km
    )
    return Tier(units[key[-1]].where(suits), offsets)


def _divisions_of(cells: Cells) -> pd.DataFrame:
    """The `state` and `county` of the town nearest to each cell, if any is near."""
    towns = _divisions()
    towns = towns[towns["lat"].between(cells.lat.min() - 1, cells.lat.max() + 1)]
    tree = KDTree(unit_vectors(towns["lat"], towns["lon"]), balanced_tree=False)
    chords, rows = tree.query(cells.vectors, 8)
    # The nearest may lie across a river or a border, where the data does not reach.
    is_among = np.r_[_is_among(cells, towns), False][rows]
    best = np.arange(len(cells)), np.where(is_among, chords, 4 * chords).argmin(axis=1)
    is_near = chord_to_km(chords[best]) < max(NEAR_KM, cells.size_km)
    towns = towns.reset_index(drop=True).reindex(np.where(is_near, rows[best], -1))
    return towns.reset_index(drop=True)


def _is_among(cells: Cells, towns: pd.DataFrame) -> Bools:
    """Whether each town's centre lies in a cell, or within a short walk of one that is small."""
    lat, lon = towns[["lat", "lon"]].to_numpy().T
    if cells.has_areas and cells.size_km > 1:
        return cells.locate(lat, lon) != OUTSIDE
    return chord_to_km(KDTree(cells.vectors).query(unit_vectors(lat, lon))[0]) < 1


@cache
def _divisions() -> pd.DataFrame:
    table = pd.read_parquet(DIVISIONS_FILE)
    table[["lat", "lon"]] /= STEPS_PER_DEGREE
    return table
