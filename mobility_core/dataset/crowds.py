"""What people go to each cell for: its most visited venue, and its most visited towns.

Each needs five distinct visitors, so that a name never reveals where one person went.
"""

from collections.abc import Iterator
from contextlib import contextmanager

import duckdb
import numpy as np
import pandas as pd

from mobility_core.checkins import CheckIns
from mobility_core.flows.trimming import MIN_PEOPLE
from mobility_core.space.cells import Cells
from mobility_core.space.grids import OUTSIDE
from mobility_core.space.localities import (
    NONE,
    SMALL_KM,
    SPOT_KM,
    cities_around,
    localities,
    locate,
)
from mobility_core.space.sphere import KM_PER_DEGREE
from mobility_core.space.venues import VENUE_COLUMNS, category_labels, is_home
from mobility_core.space.zones import ID_LIKE
from mobility_core.storage import Scratch, connect

MOST_ROWS = 2_000_000  # beyond it, a sample of the people is enough
CODE = r"[\d\s.,-]*|[!-~]*\d[!-~]*"  # a number, or one word with a digit in it: not a name


@contextmanager
def sample_of(checkins: CheckIns) -> Iterator[duckdb.DuckDBPyConnection]:
    """A database whose view `sample` has the rows, and the `people` that each user stands for."""
    counted = checkins.is_counts and not checkins.has_people
    scratch = Scratch()
    with connect(scratch) as database:
        saved = checkins.points(database)
        stand_ins = {"place": "NULL", "place_name": "NULL"}
        if "place" in saved.columns and not ID_LIKE.search(checkins.columns.get("place", "id")):
            stand_ins["place_name"] = "place"  # where a file has no ids, its names serve as them
        absent = [f"{sql}::TEXT AS {c}" for c, sql in stand_ins.items() if c not in saved.columns]
        rows = saved.filter(f"hash(user) % {checkins.n_points // MOST_ROWS + 1} = 0")
        people = f"{'weight' if counted else 1} AS people"
        rows.select(", ".join(["*", people, *absent])).create_view("sample")
        yield database


def busiest_spots(cells: Cells, database: duckdb.DuckDBPyConnection) -> pd.DataFrame:
    """The `cell`, `lat`, `lon` and `people` of small squares within the cells, busiest first."""
    step = max(cells.size_km / 16, min(cells.size_km / 4, 0.125)) / KM_PER_DEGREE
    spots = database.execute(
        f"""SELECT round(avg(lat) / $fine) * $fine AS lat,
                   round(avg(lon) / $fine) * $fine AS lon, sum(people) AS people
            FROM (SELECT floor(lat / $step) AS y, floor(lon / $step) AS x, avg(lat) AS lat,
                         avg(lon) AS lon, max(people) AS people FROM sample GROUP BY user, y, x)
            GROUP BY y, x HAVING sum(people) >= {MIN_PEOPLE} ORDER BY people DESC, y, x""",
        {"step": step, "fine": step / 16},
    ).df()
    return _with_cells(spots, cells)


def busiest_venues(cells: Cells, database: duckdb.DuckDBPyConnection) -> pd.DataFrame:
    """Rows of `VENUE_COLUMNS`: the most visited venue of each cell, leaving out homes.

    Without ids, a venue is a name or a category at one position; or within about 100 m, if
    positions seldom repeat. The larger a cell is, the more of its visitors a venue needs.
    """
    categories = database.sql("SELECT DISTINCT category::TEXT AS each FROM sample").df()["each"]
    homes, telling = (
        categories[is_home(categories)],
        categories[category_labels(categories).notna()],
    )
    [(repeat,)] = database.sql(
        "SELECT 2 * approx_count_distinct(lat + lon) < count(*) FROM sample"
    ).fetchall()
    venues = database.execute(
        f"""SELECT median(lat) AS lat, median(lon) AS lon, sum(people) AS people, name, category
            FROM (SELECT place, place_name::TEXT AS name, category::TEXT AS category,
                         if(place IS NULL, hash(round(lat / $step), round(lon / $step)), 0) AS spot,
                         avg(lat) AS lat, avg(lon) AS lon, max(people) AS people
                  FROM sample ANTI JOIN (FROM sample WHERE category::TEXT IN $homes) USING (place)
                  WHERE coalesce(place_name, category) IS NOT NULL
                  GROUP BY user, place, name, category, spot)
            GROUP BY place, name, category, spot HAVING sum(people) >= {MIN_PEOPLE}
            ORDER BY people DESC, lat, lon, name, category""",
        {"step": 0.0001 if repeat else 0.001, "homes": ["", *homes]},
    ).df()
    venues = _with_cells(venues.astype({"name": "str", "category": "str"}), cells)
    venues = venues[~is_home(venues["name"]) & ~venues["category"].isin(homes)]
    share = venues["people"] / venues.groupby("cell")["people"].transform("sum")
    venues["name"] = venues["name"].mask(venues["name"].str.fullmatch(CODE))
    says = venues["name"].notna() | venues["category"].isin(telling)
    venues = venues[says & (share >= (cells.size_km - SPOT_KM) / (2 * SMALL_KM))]
    return venues.drop_duplicates("cell")[VENUE_COLUMNS].round(4)


def busiest_towns(cells: Cells, database: duckdb.DuckDBPyConnection) -> pd.DataFrame:
    """The `cell` and `people` of each city, busiest first, at its busiest district or airport."""
    step = min(cells.size_km / 8, 2) / KM_PER_DEGREE
    database.execute(
        """CREATE TABLE squares AS
           SELECT user, floor(lat / $step) AS y, floor(lon / $step) AS x, avg(lat) AS lat,
                  avg(lon) AS lon, max(people) AS people FROM sample GROUP BY user, y, x""",
        {"step": step},
    )
    squares = database.sql(
        "SELECT y, x, avg(lat) AS lat, avg(lon) AS lon FROM squares GROUP BY ALL"
    )
    squares = _with_cells(squares.df(), cells)
    found, table = locate(squares["lat"], squares["lon"], cells.size_km), localities()
    is_airport = table["serves"].to_numpy()[found["landmark"]] != NONE
    part = np.where(is_airport, found["landmark"], found["town"])
    town = np.where(is_airport, table["serves"].to_numpy()[part], part)
    city = cities_around(town, cells.size_km)
    if cells.size_km <= SMALL_KM:
        city = np.where(is_airport, part, city)
    database.register("located", squares.assign(city=city, part=part))
    towns = database.sql(
        f"""SELECT cell, max(people) AS people,
                   coalesce(first(part ORDER BY people DESC, part) FILTER (part IS NOT NULL), city)
                   AS row
            FROM (SELECT cell, city, part, sum(people) AS people
                  FROM (SELECT cell, city, part, max(people) AS people
                        FROM squares JOIN located USING (y, x)
                        GROUP BY cell, user, ROLLUP (city, part) HAVING city IS NOT NULL)
                  GROUP BY ALL HAVING sum(people) >= {MIN_PEOPLE})
            GROUP BY cell, city ORDER BY people DESC, cell, city"""
    ).df()
    return towns.join(table[["lat", "lon"]], on="row")


def _with_cells(points: pd.DataFrame, cells: Cells) -> pd.DataFrame:
    # The mean of equal positions can be off by a rounding error, and so across a cell's edge.
    lat, lon = points[["lat", "lon"]].to_numpy().round(10).T
    points["cell"] = cells.locate(lat.clip(-90, 90), lon)
    return points[points["cell"] != OUTSIDE]
