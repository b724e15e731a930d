"""Traveller types, each with its own distance cost (Eq. 11 to 15)."""

from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp, softmax

from mobility_core.arrays import Floats
from mobility_core.dataset import Dataset, Queries, Transitions
from mobility_core.errors import InputError
from mobility_core.models.latent.factors import Factors
from mobility_core.models.latent.fitting import fit_factors, fit_rho
from mobility_core.models.latent.latent import Affinity
from mobility_core.models.latent.likelihood import Likelihood
from mobility_core.models.latent.normaliser import Normaliser
from mobility_core.progress import Progress, stage

ROUNDS = 2
EM_STEPS = 20


@dataclass(eq=False)
class Cluster(Affinity):
    """Each person is of one hidden type, which sets their rho; alpha, u and v are shared.

    Fitted by generalised EM with soft assignments. Most M steps move rho alone, which is cheap;
    each round ends with one that moves everything. Eq. 13 as printed omits the prior pi_c, which
    is included here. Types are numbered from the least far-ranging to the most.
    """

    n_types: int = 5

    def __post_init__(self) -> None:
        if self.n_types < 1:
            raise InputError(f"There must be at least one traveller type, not {self.n_types}.")

    def membership(self, queries: Queries) -> Floats:
        """Eq. 13, from each person's transitions up to the query."""
        history, rho = queries.sequences, self.factors.rho
        arrived = np.flatnonzero(history.linked)
        evidence = np.zeros((len(history), len(rho)))
        if len(arrived):
            origin = history.cell[arrived - 1]
            interval = self.domain.intervals.of(history.gap_s[arrived])
            ring = self.domain.rings.between(origin, history.cell[arrived])
            sources, source = np.unique(origin, return_inverse=True)
            log_z = Normaliser(self.domain.rings, sources).pull(self.factors).log_z(rho)
            evidence[arrived] = rho[:, interval, ring].T - log_z[source, :, interval]
        so_far = np.cumsum(evidence - evidence[:, :1], axis=0)
        own = so_far[queries.rows] - so_far[history.first[queries.rows]]
        return softmax(np.log(self.shares_) + own, axis=1)

    @property
    def n_parameters(self) -> int:
        return super().n_parameters + len(self.shares_) - 1

    def _search(self, data: Dataset, progress: Progress) -> Factors:
        factors = super()._search(data, stage(progress, 0, 0.7))
        moves = data.transitions(by_person=True)
        likelihood = Likelihood(self.domain, moves)
        membership = self._first_guess(moves, np.random.default_rng(data.seed))
        factors = factors._replace(rho=np.repeat(factors.rho, self.n_types, axis=0))
        priors = self._priors(self.prior_)

        for index in range(ROUNDS):
            tell = stage(stage(progress, 0.7, 1), index / ROUNDS, (index + 1) / ROUNDS)
            pull = likelihood.normaliser.pull(factors)
            for step in range(EM_STEPS):
                tell(0.5 * step / EM_STEPS, "Sorting people into types")
                rho = fit_rho(factors.rho, pull, likelihood.tally(membership), priors, steps=6)
                factors = factors._replace(rho=rho)
                joint = np.log(_shares(membership)) + likelihood.by_type(rho, pull)
                membership = np.exp(joint - logsumexp(joint, axis=1, keepdims=True))
            factors = fit_factors(
                factors,
                likelihood,
                likelihood.tally(membership),
                priors,
                steps=10,
                progress=stage(tell, 0.5, 1),
            )

        lengths = likelihood.tally(membership).lengths.sum(axis=1)
        order = np.argsort(lengths @ np.arange(lengths.shape[1]) / (lengths.sum(axis=1) + 1e-9))
        self.shares_: Floats = _shares(membership)[order]  # pi
        return factors._replace(rho=factors.rho[order])

    def _first_guess(self, moves: Transitions, random: np.random.Generator) -> Floats:
        """Equal groups by how far people go, blurred so that EM can find other distinctions."""
        _, person = np.unique(moves.person, return_inverse=True)
        ring = self.domain.rings.between(moves.origin, moves.destination)
        reach = np.bincount(person, moves.count * ring) / np.bincount(person, moves.count)
        rank = np.lexsort((random.random(len(reach)), reach)).argsort()
        group = np.eye(self.n_types)[rank * self.n_types // len(reach)]
        return 0.7 * group + 0.3 * random.dirichlet(np.ones(self.n_types), len(reach))


@dataclass(eq=False)
class IndependentCluster(Cluster):
    """The same fit, asked about each transition as if it were the person's first (Eq. 15)."""

    def membership(self, queries: Queries) -> Floats:
        return np.tile(self.shares_, (len(queries), 1))


def _shares(membership: Floats) -> Floats:
    """The M step for pi. A trace of a person is added, so that no type becomes impossible."""
    people = membership.sum(axis=0) + 0.01
    return people / people.sum()
