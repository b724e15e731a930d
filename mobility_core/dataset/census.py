"""How many trips and people lie behind each cell."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np
from scipy.sparse import csr_array

from mobility_core.arrays import Floats, Ints
from mobility_core.dataset.intervals import Intervals

if TYPE_CHECKING:
    from mobility_core.dataset.dataset import Dataset

WELL_OBSERVED = 5  # people; with fewer, a figure describes them rather than the place

# A stay is counted at its start alone, or a trip without an id would pass for two people.
VISITOR = "NOT (linked AND origin = cell)"


@dataclass(frozen=True, eq=False)
class Census:
    """Saved with a model, so that it can turn chances into flows, and tell which are safe to share.

    Arrays by interval have one more column at the end, for all intervals together.
    """

    visitors: Ints  # people, (cells,)
    departures: Floats  # transitions that start in the cell, stays included, (cells, intervals + 1)
    departing: Ints  # the people who made them, (cells, intervals + 1)
    common: Ints  # the well-observed pairs, as rows of (interval, origin, destination)

    @classmethod
    def take(cls, data: "Dataset", learned: str, intervals: Intervals) -> Self:
        """Count the rows of `visits` that meet the condition `learned`."""
        n_cells, n_intervals = len(data.cells), len(intervals)
        counted = data.query(
            f"""SELECT coalesce(interval, -1) AS interval, origin, coalesce(cell, -1) AS cell,
                       sum(weight) AS trips, {data.people_sql()} AS people
                FROM (SELECT *, {intervals.sql} AS interval FROM visits WHERE linked AND {learned})
                GROUP BY origin, CUBE (interval, cell)
                HAVING grouping(cell) OR people >= {WELL_OBSERVED} ORDER BY ALL"""
        ).df()
        pairs, origins = counted[counted["cell"] >= 0], counted[counted["cell"] < 0]
        departures, departing = np.zeros((2, n_cells, n_intervals + 1))
        departures[origins["origin"], origins["interval"]] = origins["trips"]
        departing[origins["origin"], origins["interval"]] = origins["people"]
        visited = data.query(
            f"SELECT cell, {data.people_sql(VISITOR)} AS people FROM visits "
            f"WHERE {learned} GROUP BY cell"
        ).df()
        visitors = np.bincount(visited["cell"], visited["people"], n_cells).astype(int)
        common = pairs[["interval", "origin", "cell"]].to_numpy(int)
        return cls(visitors, departures, departing.astype(int), common)

    def common_pairs(self, interval: int | None) -> csr_array:
        """(cells, cells): true where enough people went from one to the other."""
        _, origin, cell = self.common[self.common[:, 0] == column(interval)].T
        return csr_array((np.ones(len(cell), bool), (origin, cell)), (len(self.visitors),) * 2)


def column(interval: int | None) -> int:
    return -1 if interval is None else interval
