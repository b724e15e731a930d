"""Converting the models that earlier releases saved. No other code knows of their format."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from mobility_core.dataset.cell_counts import CellCounts
from mobility_core.flows.balancing import balanced
from mobility_core.flows.pairs import Pairs
from mobility_core.flows.protection import ProtectedCounts, hosts
from mobility_core.flows.trimming import WELL_OBSERVED
from mobility_core.models.base import Model
from mobility_core.models.flows import chances
from mobility_core.space.cells import Cells
from mobility_core.space.zones import Zones

CAVEAT = (
    "An earlier release saved this model, without the counts that bound each person's trips on "
    "the other pairs. Fit it again for safer and closer flows."
)


def cell_counts_of_format_1(model: Model, cells: Cells, arrays: dict[str, Any]) -> CellCounts:
    """That format says which pairs were common, but not their trips: the model estimates those."""
    visitors, departures = arrays["census_visitors"], arrays["census_departures"]
    arrivals = np.full_like(departures, np.nan)
    arrivals[:, -1] = arrays.get("census_arrivals", np.nan)  # kept only of trips with no ids
    has_people, host = "census_arrivals" not in arrays, hosts(cells, visitors)
    listed = isinstance(cells.tiling, Zones) and (cells.has_areas or not has_people)
    most_rare = (WELL_OBSERVED - 1) * float(arrays.get("census_trip_weight", 1))
    estimates = _Estimates(model, arrays["census_common"], departures.shape[1], most_rare)
    departing = arrays["census_departing"]
    return CellCounts(
        visitors,
        departures,
        departing,
        arrivals,
        host,
        has_people,
        listed,
        estimates,
        CAVEAT if has_people else "",
    )


@dataclass
class _Estimates(Sequence[ProtectedCounts]):
    """Each interval's is made when it is first needed, since predictions need none."""

    model: Model
    common: Any  # rows of (interval or -1, origin, destination)
    length: int
    most_rare: float  # trips on a rare pair, if nobody travelled it twice
    made: dict[int, ProtectedCounts] = field(default_factory=dict)

    def __len__(self) -> int:
        return self.length

    def __getitem__(self, index: Any) -> Any:
        index = range(self.length)[index]
        if index not in self.made:
            self.made[index] = self._estimate(-1 if index == self.length - 1 else index)
        return self.made[index]

    def _estimate(self, interval: int) -> ProtectedCounts:
        domain = self.model.domain
        cell_counts, every = domain.cell_counts, np.arange(len(domain.cells))
        table = chances(self.model, every, None if interval < 0 else interval)
        table = balanced(
            table, *(each[:, interval] for each in (cell_counts.departures, cell_counts.arrivals))
        )
        (origin, destination), trips = (entries := table.tocoo()).coords, entries.data
        _, *ends = self.common[self.common[:, 0] == interval].T
        is_common = csr_array((np.ones(len(ends[0]), bool), ends), table.shape)[origin, destination]
        people = np.where(is_common, WELL_OBSERVED, trips.clip(max=1))
        robust = trips
        if (
            cell_counts.has_people
        ):  # a rare pair keeps a few trips at most, and the rest is shared out
            robust, moved = (
                np.where(is_common, trips, trips.clip(max=self.most_rare)),
                origin != destination,
            )
            robust *= (np.bincount(moved, trips) / np.bincount(moved, robust).clip(1e-300))[
                moved * 1
            ]
        pairs = Pairs(origin, destination, robust, robust, people)
        counts = ProtectedCounts.of(
            pairs, domain.cells, cell_counts.host, domain.regions, cell_counts.has_people
        )
        return replace(counts, people=np.zeros(len(counts.people)))
