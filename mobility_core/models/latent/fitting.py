"""Priors on the factors, and the search for their most probable values."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy import sparse
from scipy.optimize import minimize

from mobility_core.arrays import Floats
from mobility_core.models.latent.factors import Factors
from mobility_core.models.latent.likelihood import Likelihood, Tally
from mobility_core.models.latent.normaliser import Pull
from mobility_core.progress import Progress, silent


@dataclass(frozen=True)
class Priors:
    """Precisions of Gaussian priors. The paper has none: its data dwarfs its parameters."""

    affinity: float = 10.0
    desirability: float = 0.5
    smoothness: float = 2.0  # of rho, across neighbouring rings and intervals
    likeness: float = 0.3  # of each type's rho to the mean of all types
    symmetric: bool = False  # whether u and v are one and the same

    def rho_gradient(self, rho: Floats) -> Floats:
        roughness = (_roughness(*rho.shape[1:]) @ rho.reshape(len(rho), -1).T).T.reshape(rho.shape)
        return self.smoothness * roughness + self.likeness * (rho - rho.mean(axis=0))

    def rho_curvature(self, tally: Tally) -> Floats:
        """About the second derivative of the loss in each entry of rho."""
        share = tally.lengths / (tally.lengths.sum(axis=2, keepdims=True) + 1)
        roughness = _roughness(*share.shape[1:]).diagonal().reshape(share.shape[1:])
        return tally.lengths * (1 - share) + self.smoothness * roughness + self.likeness

    def tied(self, factors: Factors) -> Factors:
        """Under symmetry, u and v are given the same start, gradient and scale, so never part."""
        both = (factors.u + factors.v) / 2
        return factors._replace(u=both, v=both) if self.symmetric else factors

    def gradient(self, factors: Factors) -> Factors:
        """The penalty is quadratic, so it equals half of this times the factors."""
        rho, alpha, u, v = factors
        return Factors(
            self.rho_gradient(rho), self.desirability * alpha, self.affinity * u, self.affinity * v
        )


def fit_factors(
    start: Factors,
    likelihood: Likelihood,
    tally: Tally,
    priors: Priors,
    steps: int,
    progress: Progress,
) -> Factors:
    """Improve all the factors together."""

    def objective(flat: Floats) -> tuple[float, Floats]:
        factors = start.shaped(flat)
        loss, gradient = likelihood.loss(factors, tally)
        pull_back = priors.gradient(factors).flat()
        return loss + float(flat @ pull_back) / 2, priors.tied(gradient).flat() + pull_back

    # A stay that was nearly certain says little about its cell.
    stays = likelihood.pairs.diagonal()
    departures = likelihood.pairs.sum(axis=1)
    discount = stays**2 / (departures + 1)
    arrivals, departures = likelihood.arrivals - discount, departures - discount
    ones = np.ones_like(start.u)
    curvature = Factors(
        priors.rho_curvature(tally),
        arrivals + priors.desirability,
        ones * (0.3 * departures[:, None] + priors.affinity),
        ones * (0.3 * arrivals[:, None] + priors.affinity),
    )
    start, curvature = priors.tied(start), priors.tied(curvature)
    return start.shaped(_minimise(objective, start.flat(), curvature.flat(), steps, progress))


def fit_rho(start: Floats, pull: Pull, tally: Tally, priors: Priors, steps: int) -> Floats:
    """Improve the distance cost alone, which needs no pass over the pairs of cells."""
    departures = tally.departures.reshape(len(pull.by_ring), -1)

    def objective(flat: Floats) -> tuple[float, Floats]:
        cost = np.exp(flat).reshape(departures.shape[1], -1)
        z = pull.by_ring @ cost.T
        expected = (departures / z).T @ pull.by_ring * cost
        pull_back = priors.rho_gradient(flat.reshape(start.shape)).ravel()
        loss = np.vdot(departures, np.log(z)) - flat @ (tally.lengths.ravel() - pull_back / 2)
        return float(loss), expected.ravel() - tally.lengths.ravel() + pull_back

    curvature = priors.rho_curvature(tally).ravel()
    return _minimise(objective, start.ravel(), curvature, steps).reshape(start.shape)


def _minimise(
    objective: Callable[[Floats], tuple[float, Floats]],
    start: Floats,
    curvature: Floats,
    steps: int,
    progress: Progress = silent,
) -> Floats:
    """L-BFGS, in units in which a busy cell and a quiet one are equally easy to move."""
    scale = curvature**-0.5
    calls = 0

    def scaled(step: Floats) -> tuple[float, Floats]:
        nonlocal calls
        progress((calls := calls + 1) / steps, "Fitting the factors")
        value, gradient = objective(start + step * scale)
        return value, gradient * scale

    options = {"maxiter": steps, "ftol": 1e-6}
    best = minimize(scaled, np.zeros_like(start), jac=True, method="L-BFGS-B", options=options)
    return start + best.x * scale


@cache
def _roughness(n_intervals: int, n_rings: int) -> sparse.csr_array:
    """Q such that rho' Q rho sums the squared bends along distance and steps between intervals.

    Staying put is no point on the distance curve, so ring 0 takes no part in the bends.
    """
    bends = np.diff(np.eye(n_rings)[1:], n=2, axis=0)
    steps = np.diff(np.eye(n_intervals), axis=0)
    # An interval's overall level cancels in the normaliser, so only its shape is compared.
    shape = np.eye(n_rings) - 1 / n_rings
    return sparse.csr_array(
        sparse.kron(np.eye(n_intervals), bends.T @ bends) + sparse.kron(steps.T @ steps, shape)
    )
