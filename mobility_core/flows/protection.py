"""Disclosure control for counted trips: keep the common pairs, and only totals for the others.

A pair of cells is common if enough people travelled it, and rare otherwise. The trips on rare pairs
are kept only as totals, which `smoothing` spreads over the rare pairs again.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.optimize import brentq
from scipy.sparse import csr_array
from scipy.spatial import KDTree

from mobility_core.arrays import Bools, Floats, Ints, sum_by
from mobility_core.flows.districts import Districts
from mobility_core.flows.pairs import Pairs
from mobility_core.flows.trimming import MIN_PEOPLE, numbered
from mobility_core.space.cells import Cells

TOTAL_TOLERANCE = (
    0.009  # the share by which a well-observed total may be off, to hide its rare part
)
OWN_STAYS = 0.75  # the weight of a place's own rare stays, against those usual for its size


def hosts(cells: Cells, visitors: Ints) -> Ints:
    """For each cell, the nearest with enough visitors: itself if it has them, or if none has."""
    host, thin = np.arange(len(cells)), visitors < MIN_PEOPLE
    if not thin.all():
        host[thin] = host[~thin][KDTree(cells.vectors[~thin]).query(cells.vectors[thin])[1]]
    return host


@dataclass(frozen=True, eq=False)
class ProtectedCounts:
    """All that a saved model keeps of who went where. Only `hosts` have totals above zero."""

    origin: Ints  # of each common pair, as are the next four
    destination: Ints
    trips: Floats  # robust to any one person
    people: Floats
    raw_share: Floats  # of its origin's moves, as counted
    rare_stays: Floats  # (cells,), as are the next five
    rare_departures: Floats  # of moves
    rare_arrivals: Floats
    guest_share: Floats  # of a host's trips, from or to the cells that count as part of it
    given_back: Floats  # departures on common pairs beyond their raw counts
    district: Ints
    cut: Ints  # (districts, districts), as in `Districts`
    block: Ints  # (districts, districts): positions in `rare_by_block`
    rare_by_block: Floats  # moves, or NaN if too few people made them
    rare_km: float  # the mean length of the rare moves
    most_rare: float  # the most trips that a rare pair is likely to have

    @classmethod
    def of(
        cls,
        pairs: Pairs,
        cells: Cells,
        host: Ints,
        districts: Districts,
        regions: Ints,
        has_people: bool,
    ) -> Self:
        """Each cell counts as part of its `host`. No trip leaves one of the cells' `regions`."""
        origin, destination, trips, robust, people = pairs
        common, moved, n = people >= MIN_PEOPLE, origin != destination, len(cells)
        is_host, km = host == np.arange(n), cells.distance_km(origin, destination)
        guests = [
            sum_by(host[end], robust * ~is_host[end], n) / sum_by(host[end], robust, n).clip(1e-9)
            for end in (origin, destination)
        ]
        # A thin cell's trips join its host's common pairs. Without ids, those leave as counted.
        if has_people:
            merged = numbered(host[origin] * n + host[destination], moved.astype(int))
            joins = (sum_by(merged, common) > 0)[merged]
            robust = np.where(joins, sum_by(merged, robust)[merged] * common, robust)
            people = np.where(joins & ~common, 0, people)

        def rare_totals(end: Ints) -> Floats:
            def total(values: Floats | Bools) -> Floats:
                return sum_by(host[end], values, n)

            rare, rare_people = total(robust * ~common), total(people * ~common)
            n_rare = np.maximum(sum_by(regions, is_host)[regions] - total(common), rare > 0)
            tolerance = np.where(
                total(people) < MIN_PEOPLE, np.inf, TOTAL_TOLERANCE * total(robust)
            )
            for region in np.unique(regions[rare > 0]):
                at = is_host & (regions == region)
                rare[at] = _pooled(rare[at], rare_people[at], n_rare[at], tolerance[at])
            return rare

        # The rare stays are shared among the places that can have them, by their rare trips.
        departures, arrivals = rare_totals(origin), rare_totals(destination)
        most_stays = np.minimum(departures, arrivals)
        most_stays[origin[common & ~moved]] = 0
        stays = most_stays * min(robust[~common & ~moved].sum() / max(most_stays.sum(), 1e-9), 1)

        if has_people:  # Contributions are bounded, so a place's own rare stays are safe to use.
            own = sum_by(host[origin], robust * (~common & ~moved), n)
            stays = np.minimum(OWN_STAYS * own + (1 - OWN_STAYS) * stays, most_stays)

        moves = robust * (~common & moved)
        journeys, district = people * (~common & moved), districts.of_cell
        blocks = districts.blocks(origin, destination, journeys)
        block, n_blocks = blocks[district[origin], district[destination]], blocks.max() + 1
        is_thin = sum_by(block, journeys, n_blocks) < MIN_PEOPLE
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
            district,
            districts.cut,
            blocks,
            np.where(is_thin, np.nan, sum_by(block, moves, n_blocks)),
            km @ moves / max(moves.sum(), 1e-9),
            (MIN_PEOPLE - 1) * max(moves.sum() / max(journeys.sum(), 1e-9), 1),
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

        A model is fitted to the raw counts, heavy travellers included. So each chance is moved
        towards the robust share, by at most the difference between the raw and robust shares.
        """
        moves = (self.departures - self.stays)[self.origin]
        counted = self.trips / moves.clip(1e-9)
        slack = np.abs(self.raw_share - counted)
        steady = counted.clip(chances - slack, chances + slack)
        return np.where(self.origin == self.destination, 0, steady * moves)

    def _common_total(self, end: Ints) -> Floats:
        return sum_by(end, self.trips, len(self.rare_stays))


def _pooled(trips: Floats, people: Floats, n_pairs: Floats, tolerance: Floats) -> Floats:
    """Each place's rare `trips`, after pooling the places where few `people` made them.

    The pooled trips are shared out by each place's number of rare pairs, and no place gains or
    loses more than its `tolerance`. If the whole pool has too few people, subtraction from the
    grand total would reveal it, so the busiest other place joins it (secondary suppression).
    """
    few = people < MIN_PEOPLE
    most = np.where(few, (MIN_PEOPLE - 1) * trips.sum() / people.sum(), np.inf)
    if people[few].sum() < MIN_PEOPLE:
        few[np.argmax(trips * ~few)] = True
    low = np.where(few, trips - tolerance, trips).clip(0)
    high = np.where(few, np.minimum(trips + tolerance, most), 0).clip(trips)

    def excess(per_pair: float) -> float:
        return ((per_pair * n_pairs).clip(low, high) - trips).sum()

    return (brentq(excess, 0, 2 * trips.max()) * n_pairs).clip(low, high)
