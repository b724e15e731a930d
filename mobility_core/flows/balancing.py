"""Scaling a table of flows to known totals, by Furness's method."""

import numpy as np
from scipy.sparse import csr_array, diags_array

from mobility_core.arrays import Floats


def balancing_factors(
    seed: Floats | csr_array,
    departures: Floats,
    arrivals: Floats,
    tolerance: float = 1e-7,
    most_rounds: int = 2000,
) -> tuple[Floats, Floats]:
    """a and b such that a_i seed_ij b_j adds up to `departures` by row and `arrivals` by column.

    A column whose total is NaN is free, and keeps b = 1. Rows always add up exactly. Columns do
    to within `tolerance` of all trips, unless no table with this seed's zeros has such totals.
    """
    fixed, b = ~np.isnan(arrivals), np.ones(len(arrivals))
    for _ in range(most_rounds):
        a = _over(departures, seed @ b)
        reach = (a @ seed)[fixed]
        if np.abs(reach * b[fixed] - arrivals[fixed]).sum() <= tolerance * departures.sum():
            break
        b[fixed] = _over(arrivals[fixed], reach).clip(1e-90 * (arrivals[fixed] > 0), 1e90)
    return _over(departures, seed @ b), b


def balanced(seed: csr_array, departures: Floats, arrivals: Floats) -> csr_array:
    """`seed`, scaled by its `balancing_factors`."""
    a, b = balancing_factors(seed, departures, arrivals, 1e-6, 300)
    return csr_array(diags_array(a) @ seed @ diags_array(b)).sorted_indices()


def _over(totals: Floats, sums: Floats) -> Floats:
    return np.divide(totals, sums, out=np.zeros(len(totals)), where=sums > 1e-200)


def calibrate(moves: csr_array, costs: csr_array, guess: float = 1.0) -> tuple[float, Floats]:
    """The doubly constrained gravity law that fits `moves` best: its gamma, and each column's pull.

    The law is a_i b_j cost_ij^-gamma, over the pairs that have a positive cost. The likeliest gamma
    gives the moves' own mean log cost, and is found by the secant method, as Hyman did.
    """
    costs = costs.copy()
    costs.eliminate_zeros()
    possible, log_costs = moves * (costs > 0), costs.copy()
    log_costs.data = np.log(costs.data)
    totals = possible.sum(axis=1), possible.sum(axis=0)
    mean = (possible * log_costs).sum() / max(totals[0].sum(), 1e-9)
    return match_mean(costs.sign(), log_costs.data, *totals, log_costs.data, mean, guess)


def match_mean(
    seed: csr_array,
    log_costs: Floats,
    departures: Floats,
    arrivals: Floats,
    measure: Floats,
    mean: float,
    guess: float,
    tolerance: float = 1e-5,
) -> tuple[float, Floats]:
    """gamma and b, such that `measure` has that `mean` over the trips a_i b_j seed_ij cost^-gamma.

    `log_costs` and `measure` have an entry for each of `seed.data`.
    """
    law, pull, total = seed.copy(), np.ones(len(arrivals)), max(departures.sum(), 1e-9)

    def excess(gamma: float) -> float:
        # Each round of balancing goes on from the last.
        law.data = seed.data * np.exp(-gamma * log_costs) * pull[seed.indices]
        a, b = balancing_factors(law, departures, arrivals, tolerance, 100)
        pull[:] = (pull * b / (pull * b).max(initial=1e-300)).clip(1e-30)
        law.data *= measure
        return float(a @ (law @ b)) / total - mean

    gamma, step = guess, 0.1
    now = excess(gamma)
    for _ in range(12):
        gamma, before = gamma + step, now
        if abs(now := excess(gamma)) < tolerance or abs(now - before) < 1e-9:
            break
        step = float(np.clip(now * step / (before - now), -0.5, 0.5))
    return gamma, pull
