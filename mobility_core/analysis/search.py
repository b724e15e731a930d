"""Finding a cell by the name of a place."""

import re
import warnings
from typing import NamedTuple

import numpy as np
import pandas as pd

from mobility_core.arrays import Floats
from mobility_core.errors import InputError, check_whole_number
from mobility_core.space.cells import Cells
from mobility_core.space.grids import OUTSIDE
from mobility_core.space.localities import radius_km
from mobility_core.space.naming import AND
from mobility_core.space.places import fold, search_places
from mobility_core.space.sphere import distance_km
from mobility_core.space.zones import Zones

Place = str | int  # a name or an id; or a cell's number, which is a row of the tables of cells


class Found(NamedTuple):
    cell: int
    sentence: str  # which cell it is, and what it has to do with the text


def cell_of(cells: Cells, place: Place) -> int:
    """The number of the cell that the user means. A warning tells of any match that is inexact."""
    if not isinstance(place, str):
        check_whole_number(
            "A place is a name or an id, as text. A cell's number", place, 0, len(cells) - 1
        )
        return int(place)
    if (cell := exact_match(cells, place)) is not None:
        return cell
    unknown = f"No place has the name or id '{place}'."
    if re.search(r"\d", place):  # A mistyped id must not be taken for part of another.
        raise InputError(f"{unknown} Ids look like '{cells.ids[0]}'.")
    cell, sentence = search(cells, place)
    warnings.warn(f"{unknown} {sentence}", stacklevel=3)
    return cell


def exact_match(cells: Cells, text: str) -> int | None:
    """The cell with this id, or else with this name, whatever its case and accents."""
    if text in cells.ids:
        return cells.ids.get_loc(text)
    names = cells.to_frame()["place"]
    found = names.index[names == text]
    if found.empty and (folded := fold(text)):
        found = names.index[names.map(fold) == folded]
    if len(found) > 1:
        raise InputError(
            f"{len(found):,} places are called '{text}'. Give the id of one, such as "
            f"'{cells.ids[found[0]]}'."
        )
    return None if found.empty else int(found[0])


def find_cell(cells: Cells, name: str) -> int:
    """The number of the cell with that name or id, or else of the cell at the town so called.

    `cells` is `data.cells` or `model.domain.cells`. Case and accents are ignored. Raises
    InputError if no such place is known, or the data has nothing near it.

    The number is a row of the tables of cells. Calls that want a place take the name itself.
    """
    return search(cells, name).cell


def search(cells: Cells, text: str) -> Found:
    """Like `find_cell`, with a sentence that tells the user where the search landed.

    Raises:
        InputError: No such place is known, or the data has nothing near it.
    """
    table, wanted = cells.to_frame(), fold(text)
    names = table["place"].map(fold)

    def named(cell: int) -> Found:
        place, country = table["place"][cell], f", {table['country'][cell]}"
        if table["country"].nunique() > 1 and AND not in place:  # a second town may lie abroad
            place = place.removesuffix(country) + country
        return Found(cell, f"Found {place}.")

    typed = [text, text.strip()]
    for same in (
        table["place"].isin(typed),
        table["cell"].isin(typed),
        names.isin({wanted} - {""}),
    ):
        if same.any():
            return named(int(same.idxmax()))

    # A word of a name that the user gave, or of their own places' names, comes before a town.
    own = table if isinstance(cells.tiling, Zones) else table.loc[list(cells.given_names)]
    if len(matches := _with_words(own, wanted)):
        cell, sentence = named(_busiest(cells, names[matches]))
        if len(matches) > 1:
            sentence += f" {len(matches) - 1:,} more match."
        return Found(cell, sentence)

    towns = search_places(text, limit=200)
    lat, lon = towns["lat"].to_numpy(), towns["lon"].to_numpy()
    nearest = cells.snap(lat, lon)
    away_km = distance_km(lat, lon, cells.lat[nearest], cells.lon[nearest])
    close = (cells.locate(lat, lon) != OUTSIDE) | (away_km < cells.size_km / 2 + 3)
    if close.any():
        town = towns.iloc[close.argmax()]
        km = distance_km(town["lat"], town["lon"], cells.lat, cells.lon)
        if len(centres := _centres_of(town["name"], cells, km)):
            cell = _busiest(cells, names[centres])
            if town["name"] in table["place"][cell]:
                return named(cell)
            return Found(cell, f"Found {table['place'][cell]}, in {town['label']}.")
        return _around(cells, town, km, int(nearest[close.argmax()]))
    if wanted and (partly := names.str.contains(wanted, regex=False)).any():
        return named(_busiest(cells, names[partly]))
    if len(matches := _with_words(table, wanted)):  # "Kawasaki station"
        return named(_busiest(cells, names[matches]))
    if (inside := names.map(lambda name: f" {name} " in f" {wanted} ")).any():  # "Ueno station"
        return named(int(names[inside].str.len().idxmax()))
    if len(towns):
        raise InputError(f"Nobody in this data checked in near {towns['label'][0]}.")
    raise InputError(f"No place is called '{text}'. Try a town or district, or click the map.")


def _centres_of(town: str, cells: Cells, km: Floats) -> pd.Index:
    """The cells that stand for the town, or are named like "Ueno Station". `km` is from it."""
    places, name = cells.to_frame()["place"], re.escape(town)
    bears_it = cells.towns.fillna(places).str.contains(rf"(?:^|{AND}){name}(?:$|,|{AND})")
    starts_with_it = places.str.startswith(f"{town} ") & (km < cells.size_km + 1)
    return places.index[(bears_it & (km < 1.5 * cells.size_km + 4)) | starts_with_it]


def _busiest(cells: Cells, names: pd.Series) -> int:
    """Of these cells, the one with the biggest crowd, or else with the shortest name."""
    people = cells.spots.groupby("cell")["people"].max().reindex(names.index, fill_value=0)
    return int(names.index[np.lexsort((names.str.len(), -people))[0]])


def _with_words(table: pd.DataFrame, words: str) -> pd.Index:
    """The cells whose name and category, between them, hold all of the words."""
    rows = table.filter(["place", "category"]).fillna("").astype("str").to_numpy()
    wanted = set(words.split())
    return table.index[[bool(wanted) and wanted <= set(fold(" ".join(r)).split()) for r in rows]]


def _around(cells: Cells, town: pd.Series, km: Floats, nearest: int) -> Found:
    """For a town that no cell is named after. `km` is from it to every cell."""
    places, label = cells.to_frame()["place"], town["label"]
    within = km < np.maximum(radius_km(town["population"]) / 2, 1)
    if within.sum() > 4 and len(busy := cells.spots["cell"][within[cells.spots["cell"]]]):
        cell = int(busy.iloc[0])
        return Found(
            cell, f"{label} spans many cells. The busiest near its centre is {places[cell]}."
        )
    if cells.locate(np.array([town["lat"]]), np.array([town["lon"]]))[0] == OUTSIDE:
        relation = "has no check-ins. The nearest cell is"
    else:
        relation = "lies in the cell called"
    away = f"{float(f'{km[nearest]:.2g}'):,g} km"
    return Found(nearest, f"{label} {relation} {places[nearest]}, centred {away} away.")
