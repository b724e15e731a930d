"""How many trips and people lie behind each cell."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np

from mobility_core.arrays import Floats, Ints, sum_by, whole
from mobility_core.dataset.protocols import Part
from mobility_core.dataset.views import Transitions
from mobility_core.flows.pairs import Pairs
from mobility_core.flows.protection import ProtectedCounts, hosts
from mobility_core.flows.trimming import WELL_OBSERVED
from mobility_core.space.zones import Zones

if TYPE_CHECKING:
    from mobility_core.dataset.dataset import Dataset

# A stay is counted at its start alone, or a trip without an id would pass for two people.
VISITOR = "NOT (linked AND origin = cell)"


@dataclass(frozen=True, eq=False)
class CellCounts:
    """Saved with a model, so that it can turn chances into flows that are safe to share.

    What is by interval has one more entry at the end, for all intervals together.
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
    def of(cls, data: "Dataset") -> Self:
        """Count the rows that are not held out."""
        cells, has_people, n = data.cells, data.checkins.has_people, len(data.cells)
        # Where trips have no ids, to name one of the user's zones or stations tells of nobody.
        is_public = isinstance(cells.tiling, Zones) and not has_people
        host = np.arange(n) if is_public else hosts(cells, data.visitors)
        rows, regions = learned_rows(data), cells.regions(data.within)

        def count(own: Transitions) -> tuple[Floats, Ints, Floats, ProtectedCounts]:
            pairs = count_pairs(data, own)
            departures = sum_by(pairs.origin, pairs.trips, n)
            if data.knows_people:
                leaving = np.unique(own.person.astype(np.int64) * n + own.origin) % n
                departing: Ints = np.bincount(leaving, minlength=n)
            else:
                departing = whole(departures)
            protected = ProtectedCounts.of(pairs, cells, host, regions, has_people)
            return departures, departing, sum_by(pairs.destination, pairs.trips, n), protected

        overall, intervals = count(rows), range(len(data.intervals))
        counted = [overall]
        if len(intervals) > 1:
            counted = [count(rows[rows.interval == each]) for each in intervals]
        *totals, protected = zip(*counted, overall, strict=True)
        departures, departing, arrivals = map(np.transpose, totals)
        by_cell = data.visitors, departures, departing, arrivals, host
        return cls(*by_cell, has_people, data.has_listed_zones, protected)

    def staying(self, cell: int, interval: int | None) -> float:
        """The counted chance of staying, as it may be shared. NaN if the cell has none to share."""
        counts = self.protected[column(interval)]
        if self.visitors[cell] < WELL_OBSERVED or not counts.departures[cell]:
            return np.nan
        return counts.stays[cell] / counts.departures[cell]


def learned_rows(data: "Dataset", interval: int | None = None) -> Transitions:
    """Each person's transitions that are not held out, of one `interval` or of any."""
    rows = data.transitions(Part.TRAIN, Part.VALIDATION, by_person=True)
    return rows if interval is None else rows[rows.interval == interval]


def count_pairs(
    data: "Dataset", rows: Transitions, random: np.random.Generator | None = None
) -> Pairs:
    """Some of the data's transitions, which are by person if it knows people, added up by pair."""
    person = rows.person if data.knows_people else None
    trim_on = data.cells if data.checkins.has_people else None
    return Pairs.of(rows.origin, rows.destination, rows.count, person, trim_on, random)


def column(interval: int | None) -> int:
    return -1 if interval is None else interval
