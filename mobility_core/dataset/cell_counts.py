"""How many trips and people lie behind each cell."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np

from mobility_core.arrays import Floats, Ints, sum_by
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
        host, listed = (
            np.arange(n) if is_public else hosts(cells, data.visitors),
            data.has_listed_zones,
        )
        rows = data.transitions(Part.TRAIN, Part.VALIDATION, by_person=data.knows_people)
        departures, departing, arrivals, protected = [], [], [], []
        for own in [*(rows[rows.interval == each] for each in range(len(data.intervals))), rows]:
            pairs = count_pairs(data, own)
            departures.append(sum_by(pairs.origin, pairs.trips, n))
            arrivals.append(sum_by(pairs.destination, pairs.trips, n))
            if data.knows_people:
                leaving = np.unique(own.person.astype(np.int64) * n + own.origin) % n
                departing.append(np.bincount(leaving, minlength=n))
            else:
                departing.append(np.ceil(departures[-1].round(6)).astype(int))
            protected.append(
                ProtectedCounts.of(pairs, cells, host, cells.regions(data.within), has_people)
            )
        by_interval = np.transpose(departures), np.transpose(departing), np.transpose(arrivals)
        return cls(data.visitors, *by_interval, host, has_people, listed, protected)

    def staying(self, cell: int, interval: int | None) -> float:
        """The counted chance of staying, as it may be shared. NaN if the cell has none to share."""
        counts = self.protected[column(interval)]
        if self.visitors[cell] < WELL_OBSERVED or not counts.departures[cell]:
            return np.nan
        return counts.stays[cell] / counts.departures[cell]


def count_pairs(
    data: "Dataset", rows: Transitions, random: np.random.Generator | None = None
) -> Pairs:
    """Some of the data's transitions, which are by person if it knows people, added up by pair."""
    person = rows.person if data.knows_people else None
    trim_on = data.cells if data.checkins.has_people else None
    return Pairs.of(rows.origin, rows.destination, rows.count, person, trim_on, random)


def column(interval: int | None) -> int:
    return -1 if interval is None else interval
