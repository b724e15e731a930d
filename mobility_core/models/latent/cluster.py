"""Traveller types, each with its own distance cost (Eq. 11 to 15)."""

from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp, softmax

from mobility_core.arrays import Floats, renumber
from mobility_core.dataset import Dataset, Queries, Transitions
from mobility_core.errors import check_whole_number
from mobility_core.models.base import Model
from mobility_core.models.latent.affinity import Affinity
from mobility_core.models.latent.factors import Factors
from mobility_core.models.latent.fitting import fit_factors, fit_rho
from mobility_core.models.latent.latent import Latent
from mobility_core.models.latent.likelihood import Likelihood
from mobility_core.models.latent.normaliser import Normaliser, Pull
from mobility_core.models.latent.priors import Priors
from mobility_core.progress import Progress, stage

EM_STEPS = 12
MOST_CHECKINS = 7_000_000  # beyond it, the types are learned from a sample of the people
MOST_TYPES = 7  # the largest number that is tried when `n_types` is not set
TYPE_COST = 5e-4  # nats per held-out transition that another type must gain
LEAST_GAIN = 5.0  # and nats in all: odds of 150 to 1, so that it is not luck among a few people


@dataclass(eq=False)
class Cluster(Affinity):
    """Each person is of one hidden type, which sets their rho; alpha, u and v are shared.

    Fitted by generalised EM with soft assignments. Most M steps move rho alone, which is cheap;
    each round ends with one that moves everything. Eq. 13 as printed omits the prior pi_c, which
    is included here. Types are numbered from the least far-ranging to the most.
    """

    n_types: int | None = None  # by default, chosen on held-out people

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.n_types is not None:
            check_whole_number("The number of traveller types", self.n_types, 1, 100)

    @property
    def type_shares(self) -> Floats:
        return self.shares_

    def simpler(self) -> Model:
        return Latent.simpler(self) or Affinity(per_source=self.per_source, rank=self.rank)

    def membership(self, queries: Queries) -> Floats:
        """Eq. 13, from each person's transitions up to the query."""
        history, rho = queries.sequences, self.factors.rho
        arrived = np.flatnonzero(history.linked)
        evidence = np.zeros((len(history), len(rho)))
        if len(arrived):
            origin = history.cell[arrived - 1]
            interval = self.domain.intervals.of(history.gap_s[arrived])
            ring = self.domain.rings.between(origin, history.cell[arrived])
            sources, source = renumber(origin)
            log_z = self.pull(sources).log_z(rho)
            evidence[arrived] = rho[:, interval, ring].T - log_z[source, :, interval]
        so_far = np.cumsum(evidence - evidence[:, :1], axis=0)
        own = so_far[queries.rows] - so_far[history.first[queries.rows]]
        return softmax(np.log(self.shares_) + own, axis=1)

    @property
    def n_parameters(self) -> int:
        return super().n_parameters + len(self.shares_) - 1

    def _optimise(self, data: Dataset, progress: Progress) -> Factors:
        factors = self._fitted
        one_in = -(-data.checkins.n_checkins // MOST_CHECKINS)
        moves = data.transitions(by_person=True, one_in=one_in)
        random = np.random.default_rng(data.seed)
        likelihood = Likelihood(self.domain, moves)
        pull = likelihood.normaliser.pull(factors)
        n_types = self.n_types or self._choose_n_types(
            factors.rho, moves, likelihood.normaliser, pull, random, stage(progress, 0, 0.6)
        )
        if n_types == 1:
            self.shares_: Floats = np.ones(1)  # pi
            return factors
        membership = self._initial_membership(moves, n_types, random)
        rho, membership = _em(np.repeat(factors.rho, n_types, axis=0), membership, likelihood, pull)
        factors = factors._replace(rho=rho)
        if one_in == 1:  # The shared factors learned from everyone, so a sample leaves them alone.
            sampled = likelihood.sampled(factors, likelihood.tally(membership), random)
            tally, priors = sampled.tally(membership), self._priors()
            factors = fit_factors(factors, sampled, tally, priors, 10, stage(progress, 0.7, 0.8))
            pull = sampled.normaliser.pull(factors)
            rho, membership = _em(factors.rho, membership, sampled, pull)
            factors, tally = factors._replace(rho=rho), sampled.tally(membership)
            factors = fit_factors(factors, sampled, tally, priors, 10, stage(progress, 0.9, 1))

        lengths = likelihood.tally(membership).lengths.sum(axis=1)
        order = np.argsort(lengths @ np.arange(lengths.shape[1]) / (lengths.sum(axis=1) + 1e-9))
        self.shares_ = _shares(membership)[order]
        return factors._replace(rho=factors.rho[order])

    def _choose_n_types(
        self,
        rho: Floats,
        moves: Transitions,
        normaliser: Normaliser,
        pull: Pull,
        random: np.random.Generator,
        progress: Progress,
    ) -> int:
        """Add types while each clearly raises the likelihood of a held-out quarter of the people.

        `pull` was fitted on those people too. All numbers of types share it, so none is favoured.
        """
        people = np.unique(moves.person)
        if len(people) < 8:
            return 1
        held_out = np.isin(moves.person, random.permutation(people)[: len(people) // 4])
        training, validation = (
            Likelihood(self.domain, moves[rows], normaliser) for rows in (~held_out, held_out)
        )
        losses, cost = {}, max(TYPE_COST * moves.count[held_out].sum(), LEAST_GAIN)
        for n_types in range(1, MOST_TYPES + 1):
            progress(n_types / MOST_TYPES, "Choosing the number of types")
            guess = self._initial_membership(moves[~held_out], n_types, random)
            typed, membership = _em(np.repeat(rho, n_types, axis=0), guess, training, pull)
            joint = np.log(_shares(membership)) + validation.by_type(typed, pull)
            losses[n_types] = -logsumexp(joint, axis=1).sum() + cost * n_types
            if n_types >= (best := min(losses, key=losses.__getitem__)) + 2:
                break
        return best

    def _initial_membership(
        self, moves: Transitions, n_types: int, random: np.random.Generator
    ) -> Floats:
        """Equal groups by how far people go, with noise so that EM can find other differences."""
        _, person = renumber(moves.person)
        ring = self.domain.rings.between(moves.origin, moves.destination)
        reach = np.bincount(person, moves.count * ring) / np.bincount(person, moves.count)
        rank = np.lexsort((random.random(len(reach)), reach)).argsort()
        group = np.eye(n_types)[rank * n_types // len(reach)]
        return 0.7 * group + 0.3 * random.dirichlet(np.ones(n_types), len(reach))


@dataclass(eq=False)
class IndependentCluster(Cluster):
    """The same fit, asked about each transition as if it were the person's first (Eq. 15)."""

    def membership(self, queries: Queries) -> Floats:
        return Affinity.membership(self, queries)


def _em(
    rho: Floats, membership: Floats, likelihood: Likelihood, pull: Pull
) -> tuple[Floats, Floats]:
    """Improve rho and the memberships in turn, with the other factors held fixed."""
    for _ in range(EM_STEPS):
        rho = fit_rho(rho, pull, likelihood.tally(membership), Priors(), steps=2)
        membership = softmax(np.log(_shares(membership)) + likelihood.by_type(rho, pull), axis=1)
    return rho, membership


def _shares(membership: Floats) -> Floats:
    """The M step for pi. A small pseudocount keeps every type possible."""
    people = membership.sum(axis=0) + 0.01
    return people / people.sum()
