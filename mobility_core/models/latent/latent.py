"""Distance cost and desirability (Eq. 7), and affinity (Eq. 9 and 10)."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from threadpoolctl import threadpool_limits

from mobility_core.arrays import Floats
from mobility_core.dataset import Dataset, Part, Queries
from mobility_core.models.base import Model, Scorer
from mobility_core.models.latent.factors import Factors
from mobility_core.models.latent.fitting import fit_factors, fit_rho
from mobility_core.models.latent.likelihood import Likelihood
from mobility_core.models.latent.normaliser import Normaliser
from mobility_core.models.latent.priors import Priors
from mobility_core.progress import Progress, stage

AFFINITY_PRIORS = (100.0, 30.0, 10.0, 3.0, 1.0)


@dataclass(eq=False)
class Latent(Model):
    """log P(j | i, tau) = rho(d_ij, tau) + alpha_j, normalised over j (Eq. 7).

    Departures from the paper: weak priors keep sparse bins and unvisited cells finite, and L-BFGS
    replaces conjugate gradients. An unknown tau is summed over its training distribution.
    """

    @property
    def factors(self) -> Factors:
        return Factors(**self.factors_)

    def terms(self, queries: Queries) -> dict[str, Floats]:
        """Named (queries, cells) arrays that add up to the log-probabilities.

        The normaliser is counted with distance, which also mixes over types and intervals.
        """
        return self._terms(queries)(slice(None))

    def membership(self, queries: Queries) -> Floats:
        """The chance of each traveller type, given the history so far: (queries, types)."""
        return np.ones((len(queries), 1))

    @property
    def n_parameters(self) -> int:
        return sum(part.size for part in self.factors)

    def _fit(self, data: Dataset, progress: Progress) -> None:
        # The normaliser runs its own threads, which BLAS's would only get in the way of.
        with threadpool_limits(1, "blas"):
            self.factors_ = self._search(data, progress).centred()._asdict()

    def _search(self, data: Dataset, progress: Progress) -> Factors:
        return _fit_latent(Likelihood(self.domain, data.transitions()), stage(progress, 0, 1))

    def _scorer(self, queries: Queries) -> Scorer:
        terms = self._terms(queries)
        return lambda run: np.add.reduce(list(terms(run).values()))

    def _terms(self, queries: Queries) -> Callable[[slice], dict[str, Floats]]:
        rho, alpha, u, v = self.factors
        rings, intervals = self.domain.rings, self.domain.intervals
        sources, source = np.unique(queries.sources, return_inverse=True)
        per_z = np.exp(-Normaliser(rings, sources).pull(self.factors).log_z(rho))
        membership = self.membership(queries)

        def terms(run: slice) -> dict[str, Floats]:
            mix = membership[run, :, None] * intervals.weights(queries.elapsed_s[run])[:, None]
            by_ring = np.log(np.tensordot(mix * per_z[source[run]], np.exp(rho)), dtype=np.float32)
            distance = rings.spread(by_ring, queries.sources[run])
            return {
                "distance": distance,
                "desirability": np.broadcast_to(alpha.astype(np.float32), distance.shape),
                "affinity": (u[queries.sources[run]] @ v.T).astype(np.float32),
            }

        return terms


@dataclass(eq=False)
class Affinity(Latent):
    """Adds u_i . v_j, how much more or less i sends to j than Eq. 7 expects (Eq. 10).

    Unlike the paper's, u and v have a prior, whose strength is chosen on validation data: without
    it they learn the habits of a few prolific people.
    """

    rank: int = 4

    def _search(self, data: Dataset, progress: Progress) -> Factors:
        everything = Likelihood(self.domain, data.transitions())
        train, held_out = data.transitions(Part.TRAIN), data.transitions(Part.VALIDATION)
        can_validate = len(train) > 0 and len(held_out) > 0
        training = Likelihood(self.domain, train) if can_validate else everything
        factors = _fit_latent(training, stage(progress, 0, 0.15))
        factors = factors._replace(u=np.zeros((len(factors.alpha), self.rank)))
        factors = factors._replace(v=factors.u)

        random = np.random.default_rng(data.seed)
        self.prior_ = Priors().affinity
        if can_validate:
            validation = Likelihood(self.domain, held_out)
            factors = self._choose_prior(factors, training, validation, random, progress)
        else:
            factors = _shaken(factors, random)
        return fit_factors(
            factors,
            everything,
            everything.tally(),
            self._priors(self.prior_),
            steps=40,
            progress=stage(progress, 0.75, 1),
        )

    def _priors(self, affinity: float) -> Priors:
        return Priors(affinity)

    def _choose_prior(
        self,
        factors: Factors,
        training: Likelihood,
        validation: Likelihood,
        random: np.random.Generator,
        progress: Progress,
    ) -> Factors:
        """Loosen the prior, each fit starting from the last, until validation gets worse."""
        best, lowest = factors, np.inf
        bounds = np.linspace(0.15, 0.75, len(AFFINITY_PRIORS) + 1)
        for index, prior in enumerate(AFFINITY_PRIORS):
            factors = fit_factors(
                _shaken(factors, random),
                training,
                training.tally(),
                self._priors(prior),
                steps=25,
                progress=stage(progress, *bounds[index : index + 2]),
            )
            loss, _ = validation.loss(factors, validation.tally())
            if loss > lowest * 1.001:
                break
            if loss < lowest:
                best, lowest, self.prior_ = factors, loss, prior
        return best


@dataclass(eq=False)
class SymmetricAffinity(Affinity):
    """One vector per cell, so that i is tied to j as j is to i (Eq. 9)."""

    def _priors(self, affinity: float) -> Priors:
        return Priors(affinity, symmetric=True)

    @property
    def n_parameters(self) -> int:
        return super().n_parameters - self.factors.v.size


def _fit_latent(likelihood: Likelihood, progress: Progress) -> Factors:
    """Fit Eq. 7, starting from popularity and the distance cost that suits it."""
    tally = likelihood.tally()
    alpha = np.log(likelihood.arrivals + 0.5)
    no_affinity = np.zeros((len(alpha), 0))
    start = Factors(np.zeros_like(tally.lengths), alpha - alpha.mean(), no_affinity, no_affinity)
    pull = likelihood.normaliser.pull(start)
    reach = np.tensordot(tally.departures, pull.by_ring / pull.by_ring.sum(1)[:, None], (0, 0))
    rho = fit_rho(np.log((tally.lengths + 0.1) / (reach + 0.1)), pull, tally, Priors(), steps=50)
    return fit_factors(start._replace(rho=rho), likelihood, tally, Priors(), 40, progress)


def _shaken(factors: Factors, random: np.random.Generator) -> Factors:
    """u = v = 0 is a saddle, on which a strong prior leaves the unused dimensions."""
    u, v = np.array([factors.u, factors.v]) + random.normal(0, 0.05, (2, *factors.u.shape))
    return factors._replace(u=u, v=v)
