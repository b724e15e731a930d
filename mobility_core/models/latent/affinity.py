"""Ties between places (Eq. 9 and 10)."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from mobility_core.dataset import Dataset, Part
from mobility_core.errors import check_whole_number
from mobility_core.models.base import Model
from mobility_core.models.latent.factors import Factors
from mobility_core.models.latent.fitting import fit_factors
from mobility_core.models.latent.latent import Latent
from mobility_core.models.latent.likelihood import Likelihood
from mobility_core.models.latent.priors import Priors
from mobility_core.progress import Progress, stage

AFFINITY_PRIORS = (100.0, 30.0, 10.0, 3.0, 1.0)


@dataclass(eq=False)
class Affinity(Latent):
    """Adds u_i . v_j, how much more or less i sends to j than Eq. 7 expects (Eq. 10).

    Unlike the paper's, u and v have a prior, whose strength is chosen on validation data: without
    it they learn the habits of a few prolific people.
    """

    rank: int = 4

    def __post_init__(self) -> None:
        super().__post_init__()
        check_whole_number("The rank", self.rank, 0, 1000)

    def simpler(self) -> Model:
        return super().simpler() or Latent(per_source=self.per_source)

    def _optimise(self, data: Dataset, progress: Progress) -> Factors:
        everything = Likelihood(self.domain, data.transitions())
        tally, random = everything.tally(), np.random.default_rng(data.seed)
        sampled = everything.sampled(self._fitted, tally, random)
        zeros = np.zeros((len(data.cells), self.rank))
        best = self._fitted._replace(u=zeros, v=zeros).with_noise(random)

        train, held_out = data.transitions(Part.TRAIN), data.transitions(Part.VALIDATION)
        if len(train) and len(held_out):
            # Weaken the prior, with warm starts, until the validation loss gets worse.
            validation, factors, lowest = Likelihood(self.domain, held_out), best, np.inf
            bounds = pairwise(np.linspace(0, 0.8, len(AFFINITY_PRIORS) + 1))
            for prior, (start, end) in zip(AFFINITY_PRIORS, bounds, strict=True):
                training = Likelihood(self.domain, train, sampled.normaliser)
                priors = replace(self._priors(), affinity=prior)
                report = stage(progress, start, end)
                factors = fit_factors(factors, training, training.tally(), priors, 20, report)
                loss, _ = validation.loss(factors, validation.tally())
                if loss > lowest * 1.001:
                    break
                if loss < lowest:
                    best, lowest, self.prior_ = factors, loss, prior
                    sampled = everything.sampled(best, tally, random)
                factors = factors.with_noise(random)
        return fit_factors(best, sampled, tally, self._priors(), 30, stage(progress, 0.8, 1))


@dataclass(eq=False)
class SymmetricAffinity(Affinity):
    """One vector per cell, so that i is tied to j as j is to i (Eq. 9)."""

    def _priors(self) -> Priors:
        return replace(super()._priors(), symmetric=True)

    @property
    def n_parameters(self) -> int:
        return super().n_parameters - self.factors.v.size
