"""Names for areas of several cells, such as "New Jersey", "Western Tokyo" or "Around Jamaica"."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from mobility_core.arrays import Bools, Floats, Ints
from mobility_core.flows.trimming import MIN_PEOPLE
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
MOSTLY, SIZEABLE = 0.85, 0.25  # of an area within a unit, and of that unit within the area
FEWEST_IN_A_SIDE = 8  # cells; fewer are better known by their towns than as "Northern Sweden"
LOCAL_NAMES = {"Southern Manhattan": "Lower Manhattan", "Northern Manhattan": "Upper Manhattan"}


class Tier(NamedTuple):
    """One way to divide the map, such as into counties."""

    names: pd.Series  # of each cell's unit, or missing
    offsets: Floats  # north and east of its unit's middle, in multiples of its radius, (cells, 2)


def name_areas(cells: Cells, areas: Sequence[Ints], visitors: Ints) -> list[str]:
    """A distinct name for each area, given as the numbers of its cells.

    Only cells with enough `visitors` decide a name, where the area has any.
    """
    weights = pd.Series(np.where(visitors < MIN_PEOPLE, 1e-6, np.sqrt(visitors)))
    places, tiers = cells.to_frame()["place"], memoized(_tiers, cells)
    names: list[str] = []
    for area in areas:
        busiest = places[weights[area].idxmax()]
        name = busiest if len(area) == 1 else _name(weights[area], tiers, weights, busiest)
        towns = tiers[0].names[weights[area].nlargest(20).index].dropna()
        candidates = [name, *(f"{name} ({town})" for town in towns if town not in name)]
        candidates.append(f"{name} ({busiest})")
        names.append(next((each for each in candidates if each not in names), candidates[-1]))
    return names


def enclosing(cells: Cells, cell: int) -> dict[str, Ints]:
    """The cells of the two smallest units around one, such as its district and county, by name."""
    inside = np.ones(len(cells), bool)
    units: list[tuple[str, Ints]] = []
    for tier in reversed(memoized(_tiers, cells)):  # namesakes lie in different larger units
        if pd.notna(name := tier.names[cell]):
            inside &= (tier.names == name).to_numpy()
            if 1 < inside.sum() < len(cells):
                units.insert(0, (name, np.flatnonzero(inside)))
    return dict(units[:2])


def _name(weights: pd.Series, tiers: list[Tier], everywhere: pd.Series, busiest: str) -> str:
    """Name an area after up to three units that match it, a side of one, or those at its core."""
    options = [(0.0, f"Around {busiest}", False)]  # each with its fit, and whether it is whole
    sides = []
    for level, tier in enumerate(tiers):
        own = weights.groupby(tier.names[weights.index]).sum().nlargest(2 * MOST_NAMES)
        total = everywhere[tier.names.isin(own.index)].groupby(tier.names).sum()[own.index]
        if level and len(own):
            sides.append(_side(weights, everywhere[tier.names == own.index[0]], tier))
            own = own[own > total / 2]  # or the unit's name belongs to another area
        overlap = 2 * own.cumsum() / (weights.sum() + total[own.index].cumsum())
        for count, fit in enumerate(overlap[:MOST_NAMES], 1):
            units = own.index[:count].tolist()
            # A few quiet places abroad matter more to a name than a few suburbs do.
            share = weights if level < 2 else weights >= 1
            held = share[tier.names[weights.index].isin(units)].sum()
            is_whole = fit >= GOOD_FIT and held >= MOSTLY * share.sum()
            if level >= 2 and held < share.sum() / 3:
                continue  # a state or country would say too little of where the area is
            partly = f"Around {_listed(units)}" if level < 2 else _listed([*units, "beyond"])
            fit += COST_OF_A_NAME * (2 * is_whole + 1 - count)
            options.append((fit, _listed(units) if is_whole else partly, is_whole))
    _, best, is_whole = max(options, key=lambda option: option[0])
    if is_whole or len(weights) < FEWEST_IN_A_SIDE:
        return best
    return next(filter(None, sides), best)


def _side(weights: pd.Series, unit: pd.Series, tier: Tier) -> str | None:
    """Such as "Southern Brooklyn", if the area lies on that side of a unit and fills much of it."""
    north, east = tier.offsets[unit.index].T
    sides = {"Northern": north, "Southern": -north, "Eastern": east, "Western": -east}
    for side, offset in sides.items():
        there = unit[offset > 0.3]
        shared = there[there.index.isin(weights.index)].sum()
        if shared >= MOSTLY * weights.sum() and shared >= SIZEABLE * there.sum():
            name = f"{side} {tier.names[unit.index[0]].removeprefix('The ')}"
            return LOCAL_NAMES.get(name, name)
    return None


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
    low, high = (
        units[key].join(groups.quantile(share), on=key)[["lat", "lon"]].to_numpy()
        for share in (0.1, 0.9)
    )
    middle, spread = (low + high) / 2, high - low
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
