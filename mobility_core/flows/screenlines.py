"""Screenlines: the lines through a study area that few people cross, such as a river.

A gravity model knows only distances, so it is also told how many trips cross each screenline.
The area is cut in two, and each part again, so the lines form a binary tree. Its nodes are numbered
as in a heap: the whole area is 1, and the parts of node n are 2n and 2n + 1. A line has the number
of the node that it cuts, and the leaves are called districts.
"""

import numpy as np
from scipy.sparse import csr_array, diags_array
from scipy.sparse.linalg import eigsh
from scipy.spatial import KDTree

from mobility_core.arrays import Floats, Ints, sum_by
from mobility_core.flows.pairs import Pairs
from mobility_core.flows.thinning import thinned
from mobility_core.space.cells import Cells

DEPTH = 4
N_LINES = 2**DEPTH  # counting line 0, which stands for the trips that stay in their district
# Each side of a line has at least so many, so that a line's total says little of any one pair.
MIN_PLACES, MIN_JOURNEYS = 8, 100
MOST_JOURNEYS = 200_000  # a sample of this size is enough to draw the lines
NEIGHBOURS, NEIGHBOUR_JOURNEYS = 4, 0.5
N_VECTORS = 3  # an island often shows only in the second or third eigenvector


def districts(pairs: Pairs, cells: Cells, host: Ints) -> Ints:
    """Each cell's district, by recursive normalised cuts (Shi and Malik, 2000).

    The cuts are made in the graph of journeys, which counts each person once on each pair.
    """
    places, place = np.unique(host, return_inverse=True)
    ends = place[pairs.origin], place[pairs.destination]
    journeys = csr_array((pairs.people * (ends[0] != ends[1]), ends), (len(places),) * 2)
    journeys = thinned(journeys, journeys.sum() / MOST_JOURNEYS)
    district = np.ones(len(places), int)
    for _ in range(DEPTH):
        district *= 2
        for node in np.unique(district):
            part = np.flatnonzero(district == node)
            district[part[_one_side(journeys[part][:, part], cells.vectors[places[part]])]] += 1
    return district[place]


def line_between(first: Ints, second: Ints) -> Ints:
    """The highest line in the tree that parts two districts, or 0 if they are the same."""
    levels_up = np.frexp(first ^ second)[1]  # the length of that number in bits
    return np.where(first == second, 0, first >> levels_up)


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
    for order in np.argsort(scale @ vectors[:, :-1], axis=0).T:
        rank = np.argsort(order)
        row, column = rank[links.row], rank[links.col]
        crossing = sum_by(row, links.data * np.sign(column - row), n).cumsum()
        is_large = _smaller_side(np.ones(n)) >= MIN_PLACES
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
