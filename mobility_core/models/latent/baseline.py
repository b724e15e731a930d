"""The distance cost and desirability that account for as much of a model's flows as they can.

A low-rank u . v can imitate a function of distance, or a pull that most sources share. So the
fitted rho and alpha are not, alone, the cost of distance and desirability. The baseline is the
model of Eq. 7 that is nearest to the fitted one, in Kullback-Leibler divergence. It expects as many
transitions as the fitted model does of each length, for each type and interval, and as many
arrivals and stays in each cell. Affinity is the ratio of the two models' chances, which therefore
averages 1 at every distance, from every source and to every destination.
"""

import numpy as np

from mobility_core.arrays import Floats
from mobility_core.models.latent.factors import Factors
from mobility_core.models.latent.normaliser import Normaliser

MOST_PASSES = 30
TOLERANCE = 0.002  # the share of the moves that may end in another cell than they should
EPSILON = 1e-9  # added to both counts of a ratio, so that 0 / 0 leaves a factor unchanged


def fit_baseline(
    fitted: Factors, start: Factors, normaliser: Normaliser, departures: Floats, per_source: bool
) -> Factors:
    """Fit it by iterative proportional fitting, from the alpha and the stay terms of `start`.

    `departures` is (sources, types, intervals). Without `per_source`, the stay terms remain zero.
    """
    _, target = normaliser.total(fitted, departures)
    no_affinity = fitted.u[:, :0]
    baseline = Factors(fitted.rho, start.alpha, no_affinity, no_affinity, start.stay)
    for _ in range(MOST_PASSES):
        by_ring = normaliser.pull(baseline).by_ring
        baseline = baseline._replace(rho=_matching_rho(baseline.rho, by_ring, departures, target))
        _, expected = normaliser.total(baseline, departures)
        wanted, found = (each.alpha - per_source * each.stay for each in (target, expected))
        if np.abs(wanted - found).sum() < TOLERANCE * wanted.sum():
            break
        step = _log_ratio(wanted, found)
        baseline = baseline._replace(alpha=baseline.alpha + step)
        if per_source:
            left = np.bincount(normaliser.sources, departures.sum(axis=(1, 2)), len(step))
            odds = _log_ratio(target.stay, expected.stay)
            odds -= _log_ratio(left - target.stay, left - expected.stay)
            baseline = baseline._replace(stay=baseline.stay + odds - step)
    return baseline.centred()


def _matching_rho(rho: Floats, by_ring: Floats, departures: Floats, target: Factors) -> Floats:
    """Scale rho to match the target's trip lengths. This needs no pass over the pairs of cells."""
    for _ in range(5):
        cost = np.exp(rho)
        per_z = departures / np.tensordot(by_ring, cost, (1, 2))
        rho = rho + _log_ratio(target.rho, np.tensordot(per_z, by_ring, (0, 0)) * cost)
    return rho


def _log_ratio(wanted: Floats, found: Floats) -> Floats:
    return np.log((wanted.clip(min=0) + EPSILON) / (found.clip(min=0) + EPSILON))
