"""Simulated check-in files of any size and shape. They exercise the code, and describe nobody."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv
from scipy.spatial import KDTree

from mobility_core.arrays import Floats, Ints
from mobility_core.durations import DAY
from mobility_core.space.places import gazetteer
from mobility_core.space.sphere import KM_PER_DEGREE, unit_vectors
from mobility_core.storage import atomic_write

BATCH_ROWS = 2_000_000
START_S, SPAN_S = 1_700_000_000, 730 * DAY
CITY = (48.85, 2.35)


@dataclass(frozen=True)
class Shape:
    """Without a `city_km`, the side of the one city, venues lie in towns all over the world."""

    rows: int
    people: int
    venues: int = 40_000
    city_km: float | None = 25

    def file(self, folder: Path) -> Path:
        """The CSV, which is written the first time it is asked for."""
        path = folder / f"simulated-{self.rows}-{self.people}-{self.venues}-{self.city_km}.csv"
        if path.exists():
            return path
        random = np.random.default_rng(0)
        venues = self._venues(random)
        batches = np.array_split(np.arange(self.people), -(-self.rows // BATCH_ROWS))
        with atomic_write(path) as partial, partial.open("wb") as file:
            for index, people in enumerate(batches):
                options = csv.WriteOptions(include_header=index == 0, quoting_style="none")
                csv.write_csv(self._rows(people, venues, random), file, options)
        return path

    def _venues(self, random: np.random.Generator) -> Floats:
        """(venues, 2), in an order in which neighbours are near each other."""
        if self.city_km:
            offsets_km = random.triangular(-0.5, 0, 0.5, (self.venues, 2)) * self.city_km
            centres = np.tile(CITY, (self.venues, 1))
        else:
            towns = gazetteer().head(3000)
            drawn = towns.sample(self.venues, replace=True, weights="population", random_state=0)
            centres, offsets_km = (
                drawn[["lat", "lon"]].to_numpy(),
                random.normal(0, 4, (len(drawn), 2)),
            )
        offsets_km[:, 1] /= np.cos(np.radians(centres[:, 0]))
        points = (centres + offsets_km / KM_PER_DEGREE).round(6)
        return points[KDTree(unit_vectors(*points.T)).indices]

    def _rows(self, people: Ints, venues: Floats, random: np.random.Generator) -> pa.Table:
        """People return to a few haunts, which lie mostly near home. Rows come in order of time."""
        n_rows, activity = (
            self.rows * len(people) // self.people,
            random.lognormal(size=len(people)),
        )
        person = np.repeat(people, random.multinomial(n_rows, activity / activity.sum()))
        haunt = np.unique(person * 4096 + random.zipf(1.3, n_rows) % 4096, return_inverse=True)[1]
        away = (20 * random.standard_cauchy(haunt.max() + 1)).astype(np.int64)
        home = random.integers(len(venues), size=self.people)
        lat, lon = venues[(home[person] + away[haunt]) % len(venues)].T
        time = START_S + random.integers(SPAN_S, size=n_rows)
        columns = {"user": person, "time": pa.array(time, pa.timestamp("s", "UTC"))}
        return pa.table({**columns, "lat": lat, "lon": lon}).sort_by("time")


TWO_MILLION = Shape(2_000_000, 10_000)
GOWALLA = Shape(6_400_000, 107_000, 1_280_000, city_km=None)  # the size of the complete set
MANY_PEOPLE, LONG_HISTORIES = Shape(300_000, 100_000), Shape(300_000, 3)
SOME_CELLS, MANY_CELLS = Shape(100_000, 1000, 40_000, 15.1), Shape(300_000, 3000, 300_000, 44.2)
SMALL_CELL_KM = 0.25  # which gives those two about 3,000 and 20,000 cells
