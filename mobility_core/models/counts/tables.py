"""Sparse count tables, and the smoothing of them."""

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.sparse import csr_array, diags_array

from mobility_core.arrays import Floats, Ints
from mobility_core.dataset import Transitions


def count_table(rows: Ints, columns: Ints, counts: Floats, shape: tuple[int, int]) -> csr_array:
    """Counts that fall on the same row and column add up."""
    return csr_array((counts, (rows, columns)), shape=shape)


def flow_table(moves: Transitions, n_cells: int) -> csr_array:
    """(cells, cells): the trips from each to each, over all intervals."""
    return count_table(moves.origin, moves.destination, moves.count, (n_cells, n_cells))


def without_stays(flows: csr_array) -> csr_array:
    return csr_array(flows - diags_array(flows.diagonal()))


def best_weight(
    seen: Floats, seen_total: Floats, prior: Floats, prior_total: Floats | float, count: Floats
) -> float:
    """The smoothing weight w that maximises the likelihood of held-out moves.

    A move's probability is (seen + w prior) / (seen_total + w prior_total). Each argument has an
    entry per held-out move, and the move occurred `count` times.
    """

    def loss(power: float) -> float:
        weight = 10**power
        chance = (seen + weight * prior) / (seen_total + weight * prior_total)
        return -float(count @ np.log(chance))

    return float(10 ** minimize_scalar(loss, bounds=(-4, 5), options={"xatol": 0.01}).x)


def shares(arrivals: Floats | Ints) -> Floats:
    """Each cell's share, with half an arrival added so that none is ruled out."""
    return (arrivals + 0.5) / (arrivals + 0.5).sum()


def log(probabilities: Floats) -> Floats:
    """The logarithm, in float32. A probability of zero gives -inf, without a warning."""
    with np.errstate(divide="ignore"):
        return np.log(probabilities, dtype=np.float32)
