"""Spreading the trips on rare pairs by a gravity law, given only their totals."""

from collections.abc import Callable, Iterator

import numpy as np
from scipy.sparse import csr_array, diags_array

from mobility_core.arrays import Floats, Ints, sum_by
from mobility_core.flows.balancing import balanced, balancing_factors, match_mean
from mobility_core.flows.flows import runs
from mobility_core.flows.protection import TOTAL_TOLERANCE, ProtectedCounts
from mobility_core.flows.thinning import stacked
from mobility_core.flows.trimming import MIN_PEOPLE
from mobility_core.space.cells import Cells

SHORTEST_KM = 0.01  # two zones may share a centre
# Each round corrects the totals between districts, and the pairs with too many trips to be rare.
ROUNDS, BLOCK_TOLERANCE = 5, 0.03
# The trips are spread over at most so many pairs each, or else over a number in this range.
PAIRS_PER_TRIP, PAIRS_RANGE = 20, (250_000, 4_000_000)


def smoothed_moves(
    counts: ProtectedCounts, cells: Cells, places: Ints, friction: Callable[[Ints, Ints], Floats]
) -> csr_array:
    """(places, places): the rare moves, with their totals by place and district, and mean length.

    `friction` gives the friction factors from some cells to others, with 0 where there is no path.
    """
    departures, arrivals = counts.rare_departures[places], counts.rare_arrivals[places]
    every = np.arange(len(places))
    common = counts.table(np.ones(len(counts.origin)))[places][:, places]

    def km(origins: Ints, destinations: Ints) -> Floats:
        return cells.distance_km(places[origins], places[destinations]).clip(SHORTEST_KM)

    def pulls() -> Iterator[tuple[slice, Floats]]:
        for run in runs(len(places)):
            is_rare = (common[run].toarray() == 0) & (every[run, None] != every)
            is_open = is_rare & (departures[run, None] > 0)
            yield run, is_open * arrivals * friction(places[run], places)

    law = stacked(pulls(), int(np.clip(PAIRS_PER_TRIP * departures.sum(), *PAIRS_RANGE)))
    rows = law.tocoo().row
    lengths = km(rows, law.indices) / max(counts.rare_km, SHORTEST_KM)  # so their mean is to be 1
    district = counts.district[places]
    block = counts.block[district[rows], district[law.indices]]
    for _ in range(ROUNDS):
        gamma, pull = match_mean(law, np.log(lengths), departures, arrivals, lengths, 1, 0, 1e-3)
        law.data *= lengths**-gamma * pull[law.indices]
        a, b = balancing_factors(law, departures, arrivals, 1e-4, 50)
        moves = a[rows] * law.data * b[law.indices]
        excess = moves / counts.most_rare
        ratios = _block_ratios(sum_by(block, moves, len(counts.rare_by_block)), counts)
        if excess.max(initial=0) < 1.2 and np.abs(ratios - 1).max() < BLOCK_TOLERANCE:
            break
        law.data /= ratios[block]
        law.data /= excess.clip(1) ** 2  # squared, since balancing undoes about half of it
    moves = balanced(law, departures, arrivals)
    stranded = np.where(moves.sum(axis=1) > 0, 0, departures)  # they have no rare pair to go on
    return csr_array(moves + diags_array(stranded))


def _block_ratios(moves: Floats, counts: ProtectedCounts) -> Floats:
    """Each block's `moves` over its count. A count that is withheld is at most a rare pair's."""
    counted = counts.rare_by_block
    aim = np.where(np.isnan(counted), moves.clip(max=counts.most_rare), counted)
    return (moves + 1) / (aim + 1)


def within_tolerance(rare: csr_array, counts: ProtectedCounts, places: Ints) -> csr_array:
    """The `rare` stays and moves, scaled until each place's totals are within tolerance.

    Where few pairs are rare, there may be no table with exactly the pooled totals. Balancing then
    leaves all the error in the arrivals, which can put a small place outside its tolerance.
    """
    ends = [(counts.rare_arrivals, counts.arrivals), (counts.rare_departures, counts.departures)]
    for _ in range(200):
        before = rare
        for axis, (moves, total) in enumerate(ends):
            aim, now = (moves + counts.rare_stays)[places], rare.sum(axis=axis).clip(1e-100)
            tolerance = np.where(total < MIN_PEOPLE, MIN_PEOPLE, TOTAL_TOLERANCE * total)[places]
            rare = csr_array(
                rare * np.expand_dims(now.clip(aim - tolerance, aim + tolerance) / now, axis)
            )
        if abs(rare - before).sum() < 1e-3:
            break
    return rare
