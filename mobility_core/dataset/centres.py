"""Where in each cell its people are."""

from dataclasses import replace

import numpy as np
import pandas as pd

from mobility_core.checkins import CheckIns
from mobility_core.dataset.crowds import busiest_spots, busiest_towns, busiest_venues, sample_of
from mobility_core.space.cells import Cells
from mobility_core.space.localities import SMALL_KM, SPOT_KM, biggest_towns
from mobility_core.space.naming import CROWD_COLUMNS
from mobility_core.space.sphere import distance_km
from mobility_core.space.zones import Zones

TOWNS_APART_KM = 40  # a second crowd this far from the first, and a third its size, is named too


def centred_on_people(cells: Cells, checkins: CheckIns) -> Cells:
    """The cells with their crowds and venues, each large one centred on its most visited spot.

    A spot needs five people, each counted once, so that nobody sets a centre or is revealed by
    one. A cell with no such spot is centred on its biggest town, or else stays as it is.
    """
    with sample_of(checkins) as database:
        crowds = spots = busiest_spots(cells, database)
        if not isinstance(cells.tiling, Zones):
            if cells.size_km <= SMALL_KM:
                cells = replace(cells, venues=busiest_venues(cells, database))
            if cells.size_km > SPOT_KM:
                towns = busiest_towns(cells, database)
                crowds = pd.concat([towns, spots[~spots["cell"].isin(towns["cell"])]])

    # In a city, people are spread all over a cell, and its middle tells best which cells adjoin.
    centres, large = np.c_[cells.lat, cells.lon], cells.sides_km > SMALL_KM
    if large.any():
        busiest = spots.drop_duplicates("cell").set_index("cell")
        for found in (biggest_towns(cells.tiling, cells.keys, cells.size_km), busiest):
            found = found[large[found.index]]
            centres[found.index] = found[["lat", "lon"]]
    return replace(cells, centres=centres, crowds=_first_two(crowds, cells.size_km).to_numpy(float))


def _first_two(crowds: pd.DataFrame, cell_km: float) -> pd.DataFrame:
    """Each cell's biggest crowd, and a second one if that is large and far from the first."""
    crowds = crowds[CROWD_COLUMNS].sort_values("people", ascending=False, kind="stable")
    first = crowds.groupby("cell").transform("first")
    apart_km = distance_km(crowds["lat"], crowds["lon"], first["lat"], first["lon"])
    rival = (apart_km > max(cell_km / 5, TOWNS_APART_KM)) & (3 * crowds["people"] > first["people"])
    return pd.concat([crowds.drop_duplicates("cell"), crowds[rival].drop_duplicates("cell")])
