"""What may be known of counted trips: common pairs, and the totals of all the others.

A pair of cells is common if enough people travelled it, and rare otherwise. The trips on rare pairs
are kept only as totals, and `smoothed_moves` spreads those over the rare pairs again.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.optimize import brentq
from scipy.sparse import csr_array, diags_array
from scipy.spatial import KDTree

from mobility_core.arrays import Bools, Floats, Ints, sum_by
from mobility_core.flows.balancing import balanced, balancing_factors, match_mean
from mobility_core.flows.flows import runs
from mobility_core.flows.pairs import Pairs
from mobility_core.flows.thinning import stacked
from mobility_core.flows.trimming import WELL_OBSERVED, numbered
from mobility_core.space.cells import Cells

SHORTEST_KM = 0.01  # two zones may share a centre
USUAL_EXPONENT = 1.5  # of distance, in a gravity law
LEEWAY = 0.01  # the share by which a well-observed total may be off, to hide its rare part
OWN_STAYS = 0.75  # the weight of a place's own rare stays, against those usual for its size
CAPPING_ROUNDS = 5  # in which pairs that get too many trips to be rare are made less attractive
SMOOTHED_PAIRS, PAIRS_PER_TRIP = (1e6, 4e6), 20  # at most, from the least limit to the greatest


def hosts(cells: Cells, visitors: Ints) -> Ints:
    """For each cell, the nearest with enough visitors: itself if it has them, or if none has."""
    host, thin = np.arange(len(cells)), visitors < WELL_OBSERVED
    if not thin.all():
        host[thin] = host[~thin][KDTree(cells.vectors[~thin]).query(cells.vectors[thin])[1]]
    return host


@dataclass(frozen=True, eq=False)
class ProtectedCounts:
    """It is all that a saved model keeps of who went where. Only hosts have totals above zero."""

    origin: Ints  # of each common pair, as are the next four
    destination: Ints
    trips: Floats  # robust to any one person
    people: Floats
    raw_share: Floats  # of its origin's moves, as counted
    rare_stays: Floats  # (cells,), as are the next four
    rare_departures: Floats  # of moves
    rare_arrivals: Floats
    guest_share: Floats  # of a host's trips, from or to the cells that count as part of it
    given_back: Floats  # departures on common pairs beyond their raw counts
    rare_km: float  # the mean length of the rare moves
    most_rare: float  # trips that a rare pair is likely to have

    @classmethod
    def of(cls, pairs: Pairs, cells: Cells, host: Ints, regions: Ints, has_people: bool) -> Self:
        """Each cell counts as part of its `host`. No trip leaves one of the cells' `regions`."""
        origin, destination, trips, robust, people = pairs
        common, moved, n = people >= WELL_OBSERVED, origin != destination, len(cells)
        is_host, km = host == np.arange(n), cells.distance_km(origin, destination)
        guests = [
            sum_by(host[end], robust * ~is_host[end], n) / sum_by(host[end], robust, n).clip(1e-9)
            for end in (origin, destination)
        ]
        if has_people:  # otherwise, a common pair leaves just as it was counted
            merged = numbered(host[origin] * n + host[destination], moved.astype(int))
            joins = (sum_by(merged, common) > 0)[merged]
            robust = np.where(joins, sum_by(merged, robust)[merged] * common, robust)
            people = np.where(joins & ~common, 0, people)

        def rare_totals(end: Ints) -> Floats:
            def total(values: Floats | Bools) -> Floats:
                return sum_by(host[end], values, n)

            rare, rare_people = total(robust * ~common), total(people * ~common)
            n_rare = np.maximum(sum_by(regions, is_host)[regions] - total(common), rare > 0)
            leeway = np.where(total(people) < WELL_OBSERVED, np.inf, LEEWAY * total(robust))
            for region in np.unique(regions[rare > 0]):
                at = is_host & (regions == region)
                rare[at] = _pooled(rare[at], rare_people[at], n_rare[at], leeway[at])
            return rare

        # The rare stays are shared among the places that can have them, by their rare trips.
        departures, arrivals = rare_totals(origin), rare_totals(destination)
        most_stays = np.minimum(departures, arrivals)
        most_stays[origin[common & ~moved]] = 0
        stays = most_stays * min(robust[~common & ~moved].sum() / max(most_stays.sum(), 1e-9), 1)

        if has_people:  # None counts for more than a typical person, so a place's own can help.
            own = sum_by(host[origin], robust * (~common & ~moved), n)
            stays = np.minimum(OWN_STAYS * own + (1 - OWN_STAYS) * stays, most_stays)

        moves = robust * (~common & moved)
        return cls(
            origin[common],
            destination[common],
            robust[common],
            people[common],
            trips[common] / sum_by(origin, trips * moved)[origin[common]].clip(1e-9),
            stays,
            departures - stays,
            arrivals - stays,
            np.maximum(*guests),
            sum_by(origin, (robust - trips).clip(0) * common, n),
            km @ moves / max(moves.sum(), 1e-9),
            (WELL_OBSERVED - 1) * max(moves.sum() / max(people @ (~common & moved), 1e-9), 1),
        )

    @cached_property
    def departures(self) -> Floats:
        return self._common_total(self.origin) + self.rare_stays + self.rare_departures

    @cached_property
    def arrivals(self) -> Floats:
        return self._common_total(self.destination) + self.rare_stays + self.rare_arrivals

    @cached_property
    def stays(self) -> Floats:
        return self.table(self.trips).diagonal() + self.rare_stays

    def table(self, values: Floats) -> csr_array:
        """(cells, cells), from a value for each common pair."""
        return csr_array((values, (self.origin, self.destination)), (len(self.rare_stays),) * 2)

    def steadied(self, chances: Floats) -> Floats:
        """A model's moves on each common pair, from its `chances` of them given a move.

        A model learns from heavy travellers as they are. So each chance is moved towards the robust
        count, by as much as such people moved the raw one.
        """
        moves = (self.departures - self.stays)[self.origin]
        counted = self.trips / moves.clip(1e-9)
        slack = np.abs(self.raw_share - counted)
        steady = counted.clip(chances - slack, chances + slack)
        return np.where(self.origin == self.destination, 0, steady * moves)

    def smoothed_moves(
        self, cells: Cells, places: Ints, reachable: Callable[[Ints, Ints], Bools]
    ) -> csr_array:
        """(places, places): the rare moves, by a gravity law with their totals and mean length."""
        departures, arrivals = self.rare_departures[places], self.rare_arrivals[places]
        common = self.table(np.ones(len(self.origin)))[places][:, places]

        def km(origins: Ints, destinations: Ints) -> Floats:
            return cells.distance_km(places[origins], places[destinations]).clip(SHORTEST_KM)

        def pulls() -> Iterator[tuple[slice, Floats]]:
            for run in runs(len(places)):
                every = np.arange(len(places))
                is_rare = (common[run].toarray() == 0) & (every[run, None] != every)
                is_open = is_rare & reachable(places[run], places) & (departures[run, None] > 0)
                yield run, is_open * arrivals * km(every[run, None], every) ** -USUAL_EXPONENT

        law = stacked(pulls(), int(np.clip(PAIRS_PER_TRIP * departures.sum(), *SMOOTHED_PAIRS)))
        rows = law.tocoo().row
        lengths = km(rows, law.indices) / max(self.rare_km, SHORTEST_KM)
        for _ in range(CAPPING_ROUNDS):
            gamma, pull = match_mean(
                law, np.log(lengths), departures, arrivals, lengths, 1, 0, 1e-3
            )
            law.data *= lengths**-gamma * pull[law.indices]
            a, b = balancing_factors(law, departures, arrivals, 1e-4, 50)
            excess = a[rows] * law.data * b[law.indices] / self.most_rare
            if excess.max(initial=0) < 1.2:
                break
            law.data /= excess.clip(1) ** 2  # twice over, since balancing gives about half back
        moves = balanced(law, departures, arrivals)
        stranded = np.where(moves.sum(axis=1) > 0, 0, departures)  # they have no rare pair to go on
        return csr_array(moves + diags_array(stranded))

    def _common_total(self, end: Ints) -> Floats:
        return sum_by(end, self.trips, len(self.rare_stays))


def _pooled(trips: Floats, people: Floats, n_pairs: Floats, leeway: Floats) -> Floats:
    """Places' rare `trips`, with those of few `people` shared evenly among all such places' pairs.

    No place gains or loses more than its `leeway`. A pool of too few people could be had by
    subtraction, so the busiest other place then joins it.
    """
    few = people < WELL_OBSERVED
    most = np.where(few, (WELL_OBSERVED - 1) * trips.sum() / people.sum(), np.inf)
    if people[few].sum() < WELL_OBSERVED:
        few[np.argmax(trips * ~few)] = True
    low = np.where(few, trips - leeway, trips).clip(0)
    high = np.where(few, np.minimum(trips + leeway, most), 0).clip(trips)

    def excess(per_pair: float) -> float:
        return ((per_pair * n_pairs).clip(low, high) - trips).sum()

    return (brentq(excess, 0, 2 * trips.max()) * n_pairs).clip(low, high)
