"""Where in each cell its people are."""

from dataclasses import replace

import numpy as np
import pandas as pd

from mobility_core.checkins import CheckIns
from mobility_core.dataset.cell_counts import WELL_OBSERVED
from mobility_core.space.cells import Cells
from mobility_core.space.grids import OUTSIDE
from mobility_core.space.naming import CROWD_COLUMNS, biggest_towns
from mobility_core.space.sphere import KM_PER_DEGREE, distance_km
from mobility_core.storage import Scratch, connect, read_parquet

# In a city, people are spread all over a cell, and its middle tells best which cells adjoin.
SMALL_KM = 10
TOWNS_APART_KM = 40  # a second crowd this far from the first, and a third its size, is named too
MOST_ROWS = 2_000_000  # beyond it, a sample of the people is enough


def centred_on_people(cells: Cells, checkins: CheckIns) -> Cells:
    """The cells, each large one centred on the spot in it that the most people visited.

    A spot needs five people, each counted once, so that nobody sets a centre or is revealed by
    one. A cell with no such spot is centred on its biggest town, or else stays as it is.
    """
    spots = _spots(cells, checkins)
    busiest = spots.drop_duplicates("cell").set_index("cell", drop=False)
    centres, large = np.c_[cells.lat, cells.lon], cells.sides_km > SMALL_KM
    if large.any():
        for found in (biggest_towns(cells.tiling, cells.keys, cells.size_km), busiest):
            found = found[large[found.index]]
            centres[found.index] = found[["lat", "lon"]]

    first = busiest.loc[spots["cell"]].set_axis(spots.index)
    apart_km = distance_km(spots["lat"], spots["lon"], first["lat"], first["lon"])
    rival = (apart_km > max(cells.size_km / 5, TOWNS_APART_KM)) & (
        3 * spots["people"] > first["people"]
    )
    crowds = pd.concat([busiest, spots[rival].drop_duplicates("cell")])[CROWD_COLUMNS]
    return replace(cells, centres=centres, crowds=crowds.to_numpy(float))


def _spots(cells: Cells, checkins: CheckIns) -> pd.DataFrame:
    """The `cell`, `lat`, `lon` and `people` of each, the busiest first."""
    size_km = cells.size_km
    step = max(size_km / 16, min(size_km / 4, 0.125)) / KM_PER_DEGREE
    counted = checkins.shape == "counts" and not checkins.has_people
    scratch = Scratch()
    with connect(scratch) as database:
        read_parquet(database, checkins.path).create_view("saved")
        spots = database.execute(
            f"""SELECT round(avg(lat) / $fine) * $fine AS lat,
                       round(avg(lon) / $fine) * $fine AS lon, sum(people) AS people
                FROM (SELECT floor(lat / $step) AS y, floor(lon / $step) AS x, avg(lat) AS lat,
                             avg(lon) AS lon, {"max(weight)" if counted else 1} AS people
                      FROM saved WHERE hash(user) % $one_in = 0 GROUP BY user, y, x)
                GROUP BY y, x HAVING sum(people) >= {WELL_OBSERVED} ORDER BY people DESC, y, x""",
            {"step": step, "fine": step / 16, "one_in": checkins.n_checkins // MOST_ROWS + 1},
        ).df()
    spots["cell"] = cells.locate(spots["lat"].to_numpy().clip(-90, 90), spots["lon"].to_numpy())
    return spots[spots["cell"] != OUTSIDE]
