"""Distance cost and desirability (Eq. 7)."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import pairwise, zip_longest
from typing import Self

import numpy as np
from scipy.special import softmax
from threadpoolctl import threadpool_limits

from mobility_core.arrays import Floats, Ints, renumber
from mobility_core.dataset import Dataset, Queries
from mobility_core.errors import check_whole_number
from mobility_core.models.base import Model, Scorer
from mobility_core.models.latent.baseline import fit_baseline
from mobility_core.models.latent.factors import Factors, stack, unstack
from mobility_core.models.latent.fitting import fit_factors, fit_latent
from mobility_core.models.latent.likelihood import Likelihood
from mobility_core.models.latent.normaliser import Normaliser, Pull
from mobility_core.models.latent.priors import Priors, stay_precisions
from mobility_core.progress import Progress, stage

REFIT_STEPS = 12  # after a warm start; 50 from zero affinities give only slightly wider ranges
INTERVAL_PSEUDOCOUNT = 20  # transitions, spread like everyone's, added to each source's intervals


@dataclass(eq=False)
class Latent(Model):
    """log P(j | i, tau) = rho(d_ij, tau) + alpha_j, normalised over j (Eq. 7).

    Departures from the paper: weak priors keep sparse bins and unvisited cells finite, and L-BFGS
    replaces conjugate gradients. An unknown tau is summed over its training distribution.

    With `per_source`, each source also has a stay term and a distribution of tau of its own, both
    shrunk towards the common ones. It is the default under every protocol but `mssrm-paper`.
    """

    resamples: int = 0  # bootstrap refits on resampled people, which give ranges of uncertainty
    per_source: bool | None = None  # False gives the paper's model

    def __post_init__(self) -> None:
        check_whole_number("The number of resamples", self.resamples, 0, 10_000)

    @cached_property
    def factors(self) -> Factors:
        """The parameters that give the predictions. To interpret them, see `baseline`."""
        return self._fitted.centred(self.domain.cell_counts.visitors)

    @cached_property
    def baseline(self) -> Self:
        """The model of distance and desirability alone that is nearest to this one.

        Its factors are the cost of distance and the desirability, and the ratio of this model's
        chances to its chances is the affinity. The module `baseline` says why.
        """
        if not self.factors.u.size:
            return self
        return self._with(self.baseline_)

    @property
    def _fitted(self) -> Factors:
        """The factors centred on their unweighted mean, as the priors are. Fits start from them."""
        return Factors(**self.factors_)

    @property
    def is_per_source(self) -> bool:
        """Whether each source has its own stay term and its own distribution of intervals."""
        return "stay_precisions_" in vars(self)

    @property
    def absorbed_stays(self) -> Floats:
        """For each cell, the stays that alpha explains because the prior shrinks the stay term.

        At the optimum, they equal the gradient of the prior's penalty on that term.
        """
        return (self._priors().stay_precision * self.factors.stay).clip(min=0)

    @cached_property
    def interval_shares(self) -> Floats:
        """The chance of each interval until the next check-in, by source: (cells, intervals)."""
        common = self.domain.intervals.shares
        if not self.is_per_source:
            return np.broadcast_to(common, (len(self.domain.cells), len(common)))
        own, weight = self.departures_, INTERVAL_PSEUDOCOUNT
        return (own + weight * common) / (own.sum(axis=1, keepdims=True) + weight)

    @property
    def type_shares(self) -> Floats:
        return np.ones(1)

    def simpler(self) -> Model | None:
        return replace(self, resamples=0) if self.resamples else None

    @cached_property
    def refits(self) -> list[Self]:
        """The model fitted to each bootstrap sample."""
        factors = unstack(vars(self).get("refits_", {}))
        baselines = unstack(vars(self).get("refit_baselines_", {}))  # none without affinities
        return [self._with(*each) for each in zip_longest(factors, baselines)]

    def _with(self, factors: dict[str, Floats], baseline: dict[str, Floats] | None = None) -> Self:
        """A copy of this fitted model with other factors."""
        other = replace(self)
        vars(other).update(self.learned(), domain=self.domain, factors_=factors, baseline_=baseline)
        return other

    def pull(self, sources: Ints) -> Pull:
        """The ring sums that normalise each source. They are cached, since each is slow to sum."""
        by_ring, shift = self._pulls
        if len(missing := np.unique(sources[np.isnan(shift[sources])])):
            found = Normaliser(self.domain, missing).pull(self.factors)
            by_ring[missing], shift[missing] = found
        return Pull(by_ring[sources], shift[sources])

    @cached_property
    def _pulls(self) -> Pull:
        n_cells = len(self.domain.cells)
        return Pull(np.empty((n_cells, len(self.domain.rings))), np.full(n_cells, np.nan))

    def toward(self, queries: Queries, cell: int) -> Floats:
        _, alpha, u, v, stay = self.factors
        sources = queries.sources
        ring = self.domain.rings.between(sources, np.full(len(sources), cell))
        by_ring = self._by_ring(queries, self.membership(queries))(slice(None))
        pull = alpha[cell] + u[sources] @ v[cell] + stay[cell] * (sources == cell)
        pull[~self.domain.reachable(sources, np.array([cell]))[:, 0]] = -np.inf
        return by_ring[np.arange(len(ring)), ring] + pull

    def terms(self, queries: Queries) -> dict[str, Floats]:
        """Named (queries, cells) arrays that add up to the log-probabilities.

        The normaliser is counted with distance, which also mixes over types and intervals.
        "staying" is zero but for the source's own cell. All but "affinity" are the `baseline`'s.
        """
        membership = self.membership(queries)
        own, terms = (
            each._terms(queries, membership)(slice(None)) for each in (self, self.baseline)
        )
        return terms | {"affinity": reduce(np.add, own.values()) - reduce(np.add, terms.values())}

    def membership(self, queries: Queries) -> Floats:
        """The chance of each traveller type, given the history so far: (queries, types)."""
        return np.tile(self.type_shares, (len(queries), 1))

    @property
    def n_parameters(self) -> int:
        *shared, stay = self.factors
        own = stay.size if self.is_per_source else 0
        return sum(part.size for part in shared) + own

    def _fit(self, data: Dataset, progress: Progress) -> None:
        # The normaliser runs its own threads, and BLAS's threads would compete with them.
        with threadpool_limits(1, "blas"):
            if self.resamples:
                self._resample(data, progress)
                return
            if self.simpler() is None:
                self._set_up(data)
            fitted = self._optimise(data, progress).centred()
            if fitted.u.size:  # The simpler model's baseline is a good starting point.
                self.baseline_ = self.fit_baseline(fitted, self._stored_baseline)._asdict()
            self.factors_ = fitted._asdict()

    @property
    def _stored_baseline(self) -> Factors:
        return Factors(**vars(self).get("baseline_", self.factors_))

    def fit_baseline(
        self, fitted: Factors, start: Factors, normaliser: Normaliser | None = None
    ) -> Factors:
        """The factors of the `baseline` of `fitted`, by a search that begins at `start`."""
        normaliser = normaliser or Normaliser(self.domain, np.arange(len(self.domain.cells)))
        # A small count is added, so that sources and intervals with no departures get a baseline.
        departures = self.domain.cell_counts.departures[normaliser.sources, :-1] + 1e-3
        by_type = departures[:, None] * self.type_shares[:, None]
        return fit_baseline(fitted, start, normaliser, by_type, self.is_per_source)

    def _set_up(self, data: Dataset) -> None:
        """Set the priors and counts that every model warm-started from this one inherits."""
        self.prior_ = Priors().affinity
        if self.per_source or (self.per_source is None and data.protocol != "mssrm-paper"):
            moves, self.stay_precisions_ = data.transitions(), stay_precisions(data)
            self.departures_ = np.zeros((len(data.cells), len(self.domain.intervals)))
            np.add.at(self.departures_, (moves.origin, moves.interval), moves.count)

    def _resample(self, data: Dataset, progress: Progress) -> None:
        moves, random = data.transitions(by_person=True), np.random.default_rng(data.seed)
        fitted, priors, whole = self._fitted, self._priors(), Likelihood(self.domain, moves)
        tally = whole.tally(self._e_step(whole, fitted))
        # A coarse sample of pairs is enough: its noise is small beside that of resampling people.
        sampled = whole.sampled(fitted, tally, random, per_move=3).normaliser
        refits, baselines = [], []
        for start, end in pairwise(np.linspace(0, 1, self.resamples + 1)):
            drawn = moves.resampled(random, by_people=data.checkins.has_people)
            likelihood = Likelihood(self.domain, drawn, sampled)
            tally = likelihood.tally(self._e_step(likelihood, fitted))
            noise = priors.sample_prior_gradient(fitted, data.cells, random)
            report = stage(progress, start, end)
            refit = fit_factors(fitted, likelihood, tally, priors, REFIT_STEPS, report, noise)
            refits.append(refit.centred())
            if refit.u.size:
                baselines.append(self.fit_baseline(refit, self._stored_baseline, sampled))
        self.refits_, self.refit_baselines_ = stack(refits), stack(baselines)

    def _e_step(self, likelihood: Likelihood, factors: Factors) -> Floats:
        """The E step: each person's chance of each type, (people, types)."""
        if len(self.type_shares) == 1:
            return np.ones((likelihood.n_people, 1))
        pull = likelihood.normaliser.pull(factors)
        return softmax(np.log(self.type_shares) + likelihood.by_type(factors.rho, pull), axis=1)

    def _priors(self) -> Priors:
        return Priors(self.prior_, staying=self.stay_precisions_ if self.is_per_source else None)

    def _optimise(self, data: Dataset, progress: Progress) -> Factors:
        return fit_latent(Likelihood(self.domain, data.transitions()), self._priors(), progress)

    def _scorer(self, queries: Queries) -> Scorer:
        terms = self._terms(queries, self.membership(queries))
        return lambda run: reduce(np.add, terms(run).values())

    def _terms(self, queries: Queries, membership: Floats) -> Callable[[slice], dict[str, Floats]]:
        _, alpha, u, v, stay = (part.astype(np.float32) for part in self.factors)
        by_ring = self._by_ring(queries, membership)

        def terms(run: slice) -> dict[str, Floats]:
            sources = queries.sources[run]
            distance = self.domain.rings.spread(by_ring(run), sources)
            staying = np.zeros_like(distance)
            staying[np.arange(len(sources)), sources] = stay[sources]
            return {
                "distance": distance,
                "desirability": np.broadcast_to(alpha, distance.shape),
                "affinity": u[sources] @ v.T,
                "staying": staying,
            }

        return terms

    def _by_ring(self, queries: Queries, membership: Floats) -> Callable[[slice], Floats]:
        """A function from a run of queries to the distance term of each ring: (queries, rings)."""
        rho, intervals = self.factors.rho, self.domain.intervals
        sources, source = renumber(queries.sources)
        per_z = np.exp(-self.pull(sources).log_z(rho))

        def by_ring(run: slice) -> Floats:
            elapsed_s, usual = queries.elapsed_s[run], self.interval_shares[queries.sources[run]]
            when = np.where(np.isnan(elapsed_s)[:, None], usual, intervals.weights(elapsed_s))
            mix = membership[run, :, None] * when[:, None]
            return np.log(np.tensordot(mix * per_z[source[run]], np.exp(rho))).astype(np.float32)

        return by_ring
