"""Districts whose borders follow the lines that few people cross, such as rivers.

A gravity model knows only distances, so it is also told how many trips go between the districts.
"""

from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array, diags_array
from scipy.sparse.linalg import eigsh
from scipy.spatial import KDTree

from mobility_core.arrays import Floats, Ints, sum_by
from mobility_core.flows.pairs import Pairs
from mobility_core.flows.thinning import thinned
from mobility_core.space.cells import Cells

# A journey is one person travelling one pair of places, however often.
MOST_DISTRICTS = 16
MIN_PLACES, MIN_JOURNEYS = 8, 100  # in a district, so that its totals say little of any one pair
MIN_BETWEEN = 20  # journeys from one district to another, for them to have a total of their own
MOST_JOURNEYS = 200_000  # a sample of this size is enough to draw the districts
NEIGHBOURS, NEIGHBOUR_JOURNEYS = 4, 0.5
N_VECTORS = 3  # an island often shows only in the second or third eigenvector


class Districts(NamedTuple):
    """The cuts that made the districts are numbered from 1, in the order that they were made."""

    of_cell: Ints  # (cells,)
    cut: Ints  # (districts, districts): the cut that parted the two, with 0 on the diagonal

    @classmethod
    def of(cls, pairs: Pairs, cells: Cells, host: Ints) -> Self:
        """Split the busiest district again and again, by normalised cuts (Shi and Malik, 2000)."""
        places, place = np.unique(host, return_inverse=True)
        ends = place[pairs.origin], place[pairs.destination]
        journeys = csr_array((pairs.people * (ends[0] != ends[1]), ends), (len(places),) * 2)
        journeys = thinned(journeys, journeys.sum() / MOST_JOURNEYS)
        district, cut = np.zeros(len(places), int), np.zeros((1, 1), int)
        untried = {0: journeys}  # the journeys within each district that may yet be split
        while untried and len(cut) < MOST_DISTRICTS:
            old, new = max(untried, key=lambda each: untried[each].sum()), len(cut)
            part = np.flatnonzero(district == old)
            side = part[_one_side(untried.pop(old), cells.vectors[places[part]])]
            if len(side):
                district[side] = new
                like = np.append(np.arange(new), old)
                cut = cut[like][:, like]
                cut[old, new] = cut[new, old] = new
                for each in (old, new):
                    untried[each] = journeys[district == each][:, district == each]
        return cls(district[place], cut)

    def blocks(self, origin: Ints, destination: Ints, journeys: Floats) -> Ints:
        """(districts, districts): the number of the total that the trips between them count in.

        Two districts with few `journeys` share a total with others that the same cut parted.
        """
        n = len(self.cut)
        between = sum_by(self.of_cell[origin] * n + self.of_cell[destination], journeys, n * n)
        return np.where(between >= MIN_BETWEEN, n + np.arange(n * n), self.cut.flat).reshape(n, n)


def _one_side(journeys: csr_array, positions: Floats) -> Ints:
    """The places on one side of the best cut. There are none if the area is too small to cut."""
    n, sent = len(positions), journeys.sum(axis=1)
    least, side = np.inf, np.zeros(0, int)
    if n < 2 * MIN_PLACES or sent.sum() < 2 * MIN_JOURNEYS:
        return side
    graph = journeys + _neighbour_ties(positions)
    graph += graph.T
    degree, links = graph.sum(axis=1), graph.tocoo()
    scale, start = diags_array(degree**-0.5), np.random.default_rng(0).random(n)
    _, vectors = eigsh(scale @ graph @ scale, N_VECTORS + 1, which="LA", v0=start, tol=1e-3)

    # Sweep along each vector: entry k of these arrays is for the cut after its first k + 1 places.
    is_large = _smaller_side(np.ones(n)) >= MIN_PLACES
    for order in np.argsort(scale @ vectors[:, :-1], axis=0).T:
        rank = np.argsort(order)
        row, column = rank[links.row], rank[links.col]
        crossing = sum_by(row, links.data * np.sign(column - row), n).cumsum()
        is_busy = _smaller_side(sent[order]) >= MIN_JOURNEYS
        volume = degree[order].cumsum()
        cost = crossing / (volume * (volume[-1] - volume)).clip(1)
        cost[~(is_large & is_busy)] = np.inf
        if cost.min() < least:
            least, side = cost.min(), order[: cost.argmin() + 1]
    return side


def _neighbour_ties(positions: Floats) -> csr_array:
    """Weak links that keep a seldom visited place on the same side as those around it."""
    n, (_, nearest) = len(positions), KDTree(positions).query(positions, NEIGHBOURS + 1)
    ends = np.arange(n).repeat(NEIGHBOURS + 1), nearest.ravel()
    return csr_array((np.full(nearest.size, NEIGHBOUR_JOURNEYS), ends), (n, n))


def _smaller_side(amounts: Floats) -> Floats:
    return np.minimum(amounts.cumsum(), amounts.sum() - amounts.cumsum())
