"""How many trips and people lie behind each cell."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from mobility_core.arrays import Floats, Ints, sum_by, whole
from mobility_core.dataset.settings import DatasetSettings
from mobility_core.dataset.views import Transitions
from mobility_core.flows.districts import Districts
from mobility_core.flows.pairs import Pairs
from mobility_core.flows.protection import ProtectedCounts, hosts
from mobility_core.flows.trimming import MIN_PEOPLE
from mobility_core.space.cells import Cells
from mobility_core.space.zones import Zones

# SQL for the rows that count as a visit. A stay counts only at its start: otherwise, one trip
# with no person's id would be counted as two visitors.
VISITOR = "NOT (linked AND origin = cell)"


@dataclass(frozen=True, eq=False)
class CellCounts:
    """Saved with a model, so that it can turn chances into flows that are safe to share.

    Each array by interval has an extra last entry, which is for all intervals together.
    """

    visitors: Ints  # people, (cells,)
    departures: Floats  # transitions that start in the cell, stays included, (cells, intervals + 1)
    departing: Ints  # the people who made them, (cells, intervals + 1)
    arrivals: Floats  # transitions that end in the cell, likewise
    host: Ints  # the cell that each counts as part of, when it is shared, (cells,)
    has_people: bool  # whether the rows have ids, so that one person can have made many trips
    listed: bool  # whether the cells come from the user's file of zones
    protected: Sequence[ProtectedCounts]  # by interval
    caveat: str = ""  # why they are less safe or exact than usual, if they are

    @classmethod
    def of(
        cls,
        settings: DatasetSettings,
        cells: Cells,
        visitors: Ints,
        rows: Transitions,
        n_intervals: int,
    ) -> Self:
        """Count the `rows`, which are each person's transitions that are not held out."""
        has_people, regions, n = (
            settings.checkins.has_people,
            cells.regions(settings.within),
            len(cells),
        )
        # Where trips have no ids, naming one of the user's zones or stations reveals nobody.
        is_public = isinstance(cells.tiling, Zones) and not has_people
        host = np.arange(n) if is_public else hosts(cells, visitors)
        every_pair = count_pairs(settings, cells, rows)
        districts = Districts.of(every_pair, cells, host)

        def count(own: Transitions, pairs: Pairs) -> tuple[Floats, Ints, Floats, ProtectedCounts]:
            departures = sum_by(pairs.origin, pairs.trips, n)
            if settings.knows_people:
                leaving = np.unique(own.person.astype(np.int64) * n + own.origin) % n
                departing: Ints = np.bincount(leaving, minlength=n)
            else:
                departing = whole(departures)
            protected = ProtectedCounts.of(pairs, cells, host, districts, regions, has_people)
            return departures, departing, sum_by(pairs.destination, pairs.trips, n), protected

        overall = count(rows, every_pair)
        counted = [overall]
        if n_intervals > 1:
            parts = (rows[rows.interval == each] for each in range(n_intervals))
            counted = [count(own, count_pairs(settings, cells, own)) for own in parts]
        *totals, protected = zip(*counted, overall, strict=True)
        departures, departing, arrivals = map(np.transpose, totals)
        by_cell = visitors, departures, departing, arrivals, host
        return cls(*by_cell, has_people, settings.has_listed_zones, protected)

    def staying(self, cell: int, interval: int | None) -> float:
        """The counted chance of staying, as it may be shared. NaN if the cell has none to share."""
        counts = self.protected[column(interval)]
        if self.visitors[cell] < MIN_PEOPLE or not counts.departures[cell]:
            return np.nan
        return counts.stays[cell] / counts.departures[cell]


def count_pairs(
    settings: DatasetSettings,
    cells: Cells,
    rows: Transitions,
    random: np.random.Generator | None = None,
) -> Pairs:
    """Transitions added up by pair of cells. They are by person if the data `knows_people`."""
    person = rows.person if settings.knows_people else None
    trim_on = cells if settings.checkins.has_people else None
    return Pairs.of(rows.origin, rows.destination, rows.count, person, trim_on, random)


def column(interval: int | None) -> int:
    """The position of an interval in an array by interval. None is all of them together."""
    return -1 if interval is None else interval
