"""Maximum a posteriori estimation of the factors, by L-BFGS."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.optimize import minimize

from mobility_core.arrays import Floats
from mobility_core.models.latent.factors import Factors
from mobility_core.models.latent.likelihood import Likelihood, Tally
from mobility_core.models.latent.normaliser import Pull
from mobility_core.models.latent.preconditioner import Preconditioner
from mobility_core.models.latent.priors import Priors
from mobility_core.progress import Progress, silent

FIRST_STEP = 0.5  # as a fraction of the Newton step that the preconditioner gives


def fit_latent(likelihood: Likelihood, priors: Priors, progress: Progress) -> Factors:
    """Fit Eq. 7, starting from popularity and the distance cost that suits it."""
    tally = likelihood.tally()
    alpha = np.log(likelihood.arrivals + 0.5)
    no_affinity = np.zeros((len(alpha), 0))
    rho, stay = np.zeros_like(tally.lengths), np.zeros_like(alpha)
    start = Factors(rho, alpha - alpha.mean(), no_affinity, no_affinity, stay)
    pull = likelihood.normaliser.pull(start)
    reach = np.tensordot(tally.departures, pull.by_ring / pull.by_ring.sum(1)[:, None], (0, 0))
    rho = fit_rho(np.log((tally.lengths + 0.1) / (reach + 0.1)), pull, tally, priors, steps=50)
    start = start._replace(rho=rho)
    sampled = likelihood.sampled(start, tally, np.random.default_rng(0))
    return fit_factors(start, sampled, tally, priors, 40, progress)


def fit_factors(
    start: Factors,
    likelihood: Likelihood,
    tally: Tally,
    priors: Priors,
    steps: int,
    progress: Progress,
    prior_noise: Factors | None = None,
) -> Factors:
    """Improve all the factors together. `prior_noise` is from `Priors.sample_prior_gradient`."""
    noise = 0.0 if prior_noise is None else priors.constrained(prior_noise).flat()

    def objective(flat: Floats) -> tuple[float, Floats]:
        factors = start.shaped(flat)
        loss, gradient = likelihood.loss(factors, tally)
        prior_gradient = priors.gradient(factors, likelihood.cells).flat()
        penalty = float(flat @ (prior_gradient / 2 + noise))
        return loss + penalty, priors.constrained(gradient).flat() + prior_gradient + noise

    def preconditioner(gradient: Floats) -> Preconditioner:
        return Preconditioner.of_all(start, start.shaped(gradient), likelihood, tally, priors)

    start = priors.constrained(start)
    best = _minimise(objective, start.flat(), preconditioner, steps, progress)
    return priors.constrained(start.shaped(best))


def fit_rho(start: Floats, pull: Pull, tally: Tally, priors: Priors, steps: int) -> Floats:
    """Improve the distance cost alone, which needs no pass over the pairs of cells."""
    departures = tally.departures.reshape(len(pull.by_ring), -1).astype(np.float32)
    # Scaling and clipping keep the sums within float32. The loss changes only by a constant.
    shares = (pull.by_ring / pull.by_ring.sum(axis=1)[:, None]).clip(min=1e-20).astype(np.float32)

    def objective(flat: Floats) -> tuple[float, Floats]:
        cost = np.exp(flat).reshape(departures.shape[1], -1)
        z = shares @ cost.T.astype(np.float32)
        expected = (departures / z).T @ shares * cost
        log_z = np.einsum("ij,ij->i", departures, np.log(z, out=z)).sum(dtype=float)
        prior_gradient = priors.rho_gradient(flat.reshape(start.shape)).ravel()
        loss = log_z - flat @ (tally.lengths.ravel() - prior_gradient / 2)
        return float(loss), expected.ravel() - tally.lengths.ravel() + prior_gradient

    preconditioner = partial(Preconditioner.of_rho, tally=tally, priors=priors)
    return _minimise(objective, start.ravel(), preconditioner, steps).reshape(start.shape)


def _minimise(
    objective: Callable[[Floats], tuple[float, Floats]],
    start: Floats,
    preconditioner_for: Callable[[Floats], Preconditioner],
    steps: int,
    progress: Progress = silent,
) -> Floats:
    """Run L-BFGS, with a preconditioner that is computed once, from the gradient at the start."""
    at_start = objective(start)
    preconditioner, calls = preconditioner_for(at_start[1]), 0
    # SciPy's first step has length 1. Unscaled, its line search would need several more passes.
    scale = FIRST_STEP * float(np.linalg.norm(preconditioner.gradient(at_start[1])))

    def scaled(step: Floats) -> tuple[float, Floats]:
        nonlocal calls
        progress((calls := calls + 1) / steps, "Fitting the factors")
        moved = start + scale * preconditioner.step(step)
        value, gradient = objective(moved) if step.any() else at_start
        return value, scale * preconditioner.gradient(gradient)

    options = {"maxiter": steps, "maxcor": 6, "ftol": 1e-6}
    best = minimize(scaled, np.zeros_like(start), jac=True, method="L-BFGS-B", options=options)
    return start + scale * preconditioner.step(best.x)
