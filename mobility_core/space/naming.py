"""Names for cells that a local would recognise."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from mobility_core.arrays import Ints
from mobility_core.space.grids import Tiling
from mobility_core.space.localities import (
    NONE,
    SMALL_KM,
    SPOT_KM,
    biggest_towns,
    cities_around,
    localities,
    locate,
    reach_km,
)
from mobility_core.space.sphere import bearing_degrees, distance_km
from mobility_core.space.venues import VENUE_TYPES, category_labels, is_home, is_of_kind
from mobility_core.space.zones import Zones

COMPASS = np.array("N NNE NE ENE E ESE SE SSE S SSW SW WSW W WNW NW NNW".split())  # noqa: SIM905
CROWD_COLUMNS = ["cell", "lat", "lon", "people"]
AND = " & "
FARTHEST = 1.6  # A town can name a crowd up to this many times its `reach_km` away.
NEAR_KM = 2.5


def name_squares(
    tiling: Tiling,
    keys: Ints,
    centres: pd.DataFrame,
    crowds: pd.DataFrame,
    venues: pd.DataFrame,
    cell_km: float,
) -> pd.DataFrame:
    """The `name` and `country` of each square or hexagon, and the `town` that it stands for.

    A cell takes the first of these that no busier cell has: its venue's name, the landmark where
    its people gather, its venue's category with the district, its towns ("Oslo & Gothenburg"),
    and last a distance and direction ("0.8 km NE of Chelsea").
    """
    busy = pd.concat([venues, crowds]).drop_duplicates("cell").set_index("cell")
    cells = busy.reindex(centres.index).fillna(centres).fillna({"people": 0}).astype(VENUE_TYPES)
    cells = cells.join(locate(cells["lat"], cells["lon"], cell_km))
    category = category_labels(cells["category"])
    what = cells["name"].fillna(category).astype("str")
    nearest, landmark = _locality_rows(cells["town"]), _locality_rows(cells["landmark"])
    is_inside = cells["km"] < (nearest["radius_km"] / 2).clip(lower=0.5)
    where = (" near " + nearest["name"]).where(cells["km"] < NEAR_KM)
    where = where.mask(is_inside, ", " + nearest["name"])

    cell_towns = _towns_by_cell(tiling, keys, cells, crowds, cell_km)
    is_second = cell_towns.index.duplicated()
    first, second = cell_towns[~is_second], cell_towns[is_second]
    own = _locality_rows(first.reindex(cells.index).fillna(cells["town"]).astype(int))
    own_names = _tell_namesakes_apart(own)
    towns = own_names.where(cells.index.isin(first.index))
    towns += (AND + _locality_rows(second)["name"]).reindex(cells.index, fill_value="")

    # Directions start from the cell that is labelled with the town, which is what a map shows.
    shown = first[(is_inside | what.isna())[first.index].to_numpy()]
    starts = centres.loc[shown.index].set_axis(shown).reindex(cells["town"]).set_axis(cells.index)
    starts = starts[towns.isna()].reindex(cells.index).fillna(own[["lat", "lon"]])
    rough, fine = _describe_from(starts, own_names, centres, cell_km)

    is_airport = (landmark["kind"] == "airport") & towns.isna()
    is_visited = (cells["people"] > 0) & (is_airport | (cell_km <= SPOT_KM))
    is_landmark = is_of_kind(category, landmark["kind"]) | (what.isna() & is_visited)
    choices = [
        cells["name"].mask(cells["name"].duplicated(keep=False)),
        landmark["name"].where(is_landmark & cells["name"].isna()),
        what + " near " + landmark["name"],
        what + where,
        towns.where(cells["name"].isna()),
        what + ", " + rough,
        rough.mask(rough.where(towns.isna()).duplicated(keep=False)),
    ]
    names = _first_free(choices, cells["people"]).fillna(fine)
    return pd.DataFrame({"name": names, "country": own["country"], "town": towns})


def name_zones(
    zones: Zones, keys: Ints, centres: pd.DataFrame, crowds: pd.DataFrame
) -> pd.DataFrame:
    """Zones keep their names. Duplicates gain their id or, for points, a place nearby.

    A venue that has only an id is named after its landmark or its category. For privacy, a home is
    called only "Place near" somewhere.
    """
    names, ids = (
        pd.Series(each)[keys].set_axis(centres.index) for each in (zones.names, zones.zone_ids)
    )
    found = locate(centres["lat"], centres["lon"], 0)
    town, landmark = _locality_rows(found["town"]), _locality_rows(found["landmark"])
    near = " near " + landmark["name"].fillna(town["name"])
    if kinds := zones.attributes.get("category"):
        kind = pd.Series(kinds, dtype="str")[keys].set_axis(centres.index)
        private = is_home(kind) & (not zones.has_areas)
        unnamed = private | ((names == ids) & kind.notna())
        people = crowds.set_index("cell")["people"].reindex(centres.index, fill_value=0)
        is_landmark = unnamed & (people > 0) & is_of_kind(kind, landmark["kind"])
        landmarks = _first_free([landmark["name"].where(is_landmark)], people)
        names = names.mask(unnamed, landmarks.fillna(kind.mask(private, "Place") + near))
        near = near.mask(unnamed, "")
    if zones.has_areas:
        names = names.mask(names.duplicated(keep=False), names + " (" + ids + ")")
    names = names.mask(names.duplicated(keep=False), names + near)
    return pd.DataFrame({"name": names, "country": town["country"], "town": None})


def number_repeats(names: pd.Series) -> pd.Series:
    """Add (2), (3) and so on to repeated names, in place."""
    while (repeated := names.duplicated()).any():
        repeats = names[repeated]
        numbers = repeats.groupby(repeats).cumcount() + 2
        names[repeated] = repeats + " (" + numbers.astype("str") + ")"
    return names


def _towns_by_cell(
    tiling: Tiling, keys: Ints, cells: pd.DataFrame, crowds: pd.DataFrame, cell_km: float
) -> pd.Series:
    """The towns that name each cell: those its crowds claim, or else the biggest town in it."""
    claimed = pd.Series(_claim_towns(crowds, cell_km), crowds["cell"].to_numpy())
    claimed = claimed[claimed != NONE]
    inside = biggest_towns(tiling, keys, cell_km)
    here = cells.loc[inside.index]
    # Where people are known to be in another town, this one's name would mislead.
    apart_km = distance_km(inside["lat"], inside["lon"], here["lat"], here["lon"])
    town_km = _locality_rows(here["town"])["radius_km"].clip(lower=1)
    is_fair = (here["people"] == 0) | (apart_km < town_km)
    is_free = ~inside.index.isin(claimed.index) & ~inside["row"].isin(claimed)
    return pd.concat([claimed, inside["row"][is_fair & is_free]])


def _claim_towns(crowds: pd.DataFrame, cell_km: float) -> Ints:
    """For each crowd, the city that it is in, or else its own town or district, or else NONE.

    Each town is given only once. Large crowds, and those near a town's centre, choose first. A
    crowd at an airport can claim only the city that the airport serves, and only if cells are
    large.
    """
    found = locate(crowds["lat"], crowds["lon"], cell_km)
    towns = found["town"].to_numpy()
    away = found["km"].to_numpy() / np.maximum(reach_km(towns), cell_km / 2)
    served = localities()["serves"].to_numpy()[found["landmark"]]
    towns = np.where(served == NONE, towns, served)
    cities = cities_around(towns, cell_km)
    may_claim = (away < FARTHEST) & ((served == NONE) | (cell_km > SMALL_KM))
    order = np.argsort(-crowds["people"].to_numpy() * np.exp(-(away**2)), kind="stable")
    rows, taken = np.full(len(crowds), NONE), set()
    for crowd in order[may_claim[order]]:
        rows[crowd] = next((row for row in (cities[crowd], towns[crowd]) if row not in taken), NONE)
        taken.add(rows[crowd])
    return rows


def _locality_rows(rows: pd.Series) -> pd.DataFrame:
    """Those rows of `localities()`, under the same index. A row for NONE is blank."""
    return localities().reindex(rows).set_axis(rows.index)


def _first_free(choices: Iterable[pd.Series], people: pd.Series) -> pd.Series:
    """Each cell's first choice that is still free, with the busiest cells choosing first."""
    names = pd.Series(index=people.sort_values(ascending=False, kind="stable").index, dtype="str")
    for choice in choices:
        wanted = choice[names.index[names.isna()]].dropna().drop_duplicates()
        names = names.fillna(wanted[~wanted.isin(names.dropna().tolist())].astype("str"))
    return names.sort_index()


def _tell_namesakes_apart(places: pd.DataFrame) -> pd.Series:
    """Names, with the state or country where places that share a name differ in it."""
    area = places["region"].where(places["region"] != "", places["country"])
    shared = area.groupby(places["name"], sort=False).transform("nunique") > 1
    return places["name"].mask(shared, places["name"] + ", " + area)


def _describe_from(
    starts: pd.DataFrame, names: pd.Series, ends: pd.DataFrame, cell_km: float
) -> list[pd.Series]:
    """The distance and direction from each named start, with 8 compass points and with 16."""
    leg = [each[axis].to_numpy() for each in (starts, ends) for axis in ("lat", "lon")]
    decimals = max(0, int(np.ceil(-np.log10(cell_km / 3))))
    away_km = np.maximum(distance_km(*leg), 10.0**-decimals)
    away = pd.Series([f"{km:,.{decimals}f} km " for km in away_km.tolist()], names.index, "str")
    turns = bearing_degrees(*leg) / 360
    return [
        away + COMPASS[np.rint(turns * points).astype(int) * (16 // points) % 16] + " of " + names
        for points in (8, 16)
    ]
