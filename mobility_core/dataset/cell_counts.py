"""How many trips and people lie behind each cell."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array
from scipy.spatial import KDTree

from mobility_core.arrays import Floats, Ints
from mobility_core.dataset.protocols import Part
from mobility_core.space.cells import Cells

if TYPE_CHECKING:
    from mobility_core.dataset.dataset import Dataset

WELL_OBSERVED = 5  # people; with fewer, a figure describes them rather than the place

# A stay is counted at its start alone, or a trip without an id would pass for two people.
VISITOR = "NOT (linked AND origin = cell)"

# In the typical number of trips on a rare pair, the most that a person counts for: stays, moves.
MOST_REPEATS = np.array([20, 3])
SHORTEST_KM = 0.01  # two zones may share a centre


class RareCounts(NamedTuple):
    """What `CellCounts` keeps of the rare pairs in one interval. See its fields."""

    common_trips: Floats  # (cells,)
    people: Floats  # (2, cells)
    repeats: Floats  # (2,)
    log_km: float
    trip_weight: float


@dataclass(frozen=True, eq=False)
class CellCounts:
    """Saved with a model, so that it can turn chances into flows, and tell which are safe to share.

    Arrays by interval have one more column at the end, for all intervals together.

    A pair is common if enough people travelled it, and rare otherwise. Rare pairs are kept only
    as totals that no one person moves much. They lie between `hosts`, and come as two kinds:
    stays, then moves. Models saved by the first release have None for all that follows `common`.
    """

    visitors: Ints  # people, (cells,)
    departures: Floats  # transitions that start in the cell, stays included, (cells, intervals + 1)
    departing: Ints  # the people who made them, (cells, intervals + 1)
    common: Ints  # the common pairs, as rows of (interval, origin, destination)
    common_trips: Floats | None = None  # the departures made on them, (cells, intervals + 1)
    rare_people: Floats | None = None  # summed over a host's rare pairs, (2, cells, intervals + 1)
    rare_repeats: Floats | None = None  # the trips that such a person makes, (2, intervals + 1)
    rare_log_km: Floats | None = None  # the mean log length of their moves, (intervals + 1,)
    trip_weight: Floats | None = None  # of a survey's average row, and otherwise 1, ()
    arrivals: Floats | None = None  # stays included, if each trip is one person's, (cells,)

    @classmethod
    def of(cls, data: "Dataset") -> Self:
        """Count the rows that are not held out."""
        learned, intervals, visitors = f"part < {Part.TEST}", data.intervals, data.visitors
        shape = len(data.cells), len(intervals) + 1
        weight = "avg(weight)" if data.checkins.weighted else "1"
        [(trip_weight,)] = data.query(
            f"SELECT {weight} FROM visits WHERE linked AND {learned} LIMIT 1"
        ).fetchall()
        counted = data.query(
            f"""SELECT coalesce(interval, -1)::TINYINT, origin, coalesce(cell, -1),
                       sum(weight), ({data.people_sql()})::DOUBLE
                FROM (SELECT *, {intervals.sql} AS interval FROM visits WHERE linked AND {learned})
                GROUP BY origin, CUBE (interval, cell)"""
        ).fetchnumpy()
        interval, origin, cell, trips, people = map(np.asarray, counted.values())

        def total(rows: Ints, values: Floats, shape: tuple[int, ...], *keys: Ints) -> Floats:
            """Add up `values` by `keys` and interval. Interval -1 wraps to the last column."""
            at = np.ravel_multi_index((*keys, interval[rows]), shape, "wrap")
            return np.bincount(at, values, np.prod(shape)).reshape(shape).astype(float)

        whole = np.flatnonzero(cell < 0)
        common = np.flatnonzero((cell >= 0) & (people >= WELL_OBSERVED))
        common = common[np.lexsort((cell[common], origin[common], interval[common]))]
        rare = np.flatnonzero((cell >= 0) & (people < WELL_OBSERVED))

        host = hosts(data.cells, visitors)
        start, end = host[origin[rare]], host[cell[rare]]
        moved = (start != end).astype(int)
        rare_people = total(rare, people[rare], (2, *shape), moved, start)
        everyone = rare_people.sum(axis=1)
        capped = np.minimum(trips[rare] / trip_weight, MOST_REPEATS[moved] * people[rare])
        # With few rare pairs, one person would set the mean. So more join them, who went once.
        repeats = (total(rare, capped, everyone.shape, moved) + MOST_REPEATS[:, None] * 4) / (
            everyone + MOST_REPEATS[:, None] * 4
        )
        log_km = np.log(data.cells.distance_km(start, end).clip(SHORTEST_KM))
        pairs = (cell >= 0) & (interval < 0)
        anonymous = not data.knows_people
        return cls(
            visitors,
            total(whole, trips[whole], shape, origin[whole]),
            total(whole, people[whole], shape, origin[whole]).astype(int),
            np.c_[interval[common], origin[common], cell[common]].astype(int),
            total(common, trips[common], shape, origin[common]),
            rare_people,
            repeats,
            total(rare, log_km * people[rare] * moved, shape[1:]) / everyone[1].clip(1),
            np.array(trip_weight, float),
            np.bincount(cell[pairs], trips[pairs], shape[0]).astype(float) if anonymous else None,
        )

    def rare(self, interval: int | None) -> RareCounts | None:
        """None for a model saved by the first release."""
        arrays = self.common_trips, self.rare_people, self.rare_repeats, self.rare_log_km
        if self.trip_weight is None:
            return None
        trips, people, repeats, log_km = (np.asarray(a)[..., column(interval)] for a in arrays)
        return RareCounts(trips, people, repeats, float(log_km), float(self.trip_weight))

    def common_pairs(self, interval: int | None) -> csr_array:
        """(cells, cells): true where enough people went from one to the other."""
        _, origin, cell = self.common[self.common[:, 0] == column(interval)].T
        return csr_array((np.ones(len(cell), bool), (origin, cell)), (len(self.visitors),) * 2)


def hosts(cells: Cells, visitors: Ints) -> Ints:
    """For each cell, the nearest with enough visitors: itself if it has them, or if none has."""
    host, thin = np.arange(len(cells)), visitors < WELL_OBSERVED
    if not thin.all():
        host[thin] = host[~thin][KDTree(cells.vectors[~thin]).query(cells.vectors[thin])[1]]
    return host


def column(interval: int | None) -> int:
    return -1 if interval is None else interval
