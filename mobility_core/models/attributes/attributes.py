"""Gravity, corrected by latent factors that are computed from each zone's attributes."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.special import log_expit, logit

from mobility_core.arrays import Floats, Ints
from mobility_core.dataset import Dataset
from mobility_core.dataset.protocols import FEWEST_REGIONS
from mobility_core.models.attributes import features
from mobility_core.models.attributes.effects import fit_effects
from mobility_core.models.counts.spatial import (
    BLOCK_ENTRIES,
    NEAREST_KM,
    Gravity,
    can_move,
    finite_costs,
    has_choice,
)
from mobility_core.models.counts.tables import flow_table, without_stays
from mobility_core.progress import Progress

N_FOLDS = 8
MOST_TRIPS = 3000  # an origin's trips are correlated, so together they count as this many at most
FEWEST_ORIGINS = 20  # fewer are too few to train and validate on
MOST_UNSAMPLED, N_SAMPLED = 256, 96  # an origin with more destinations trains on a sample of them


@dataclass(eq=False)
class Attributes(Gravity):
    """The latent-factor paper's model, for zones that may never have been observed.

        log P(j | i, a move) = gravity's + alpha_j + u_i . v_j + (a_i + b_j) . f_ij + constant
        logit P(stay | i) = gravity's + s_i

    f holds features of the pair: the cost, the cost relative to the zones' sizes, the rank of j by
    cost, and the intervening opportunities. Each factor is computed by a small network, from a
    zone's attributes and its accessibility.
    Where gravity's mass is the inflow, alpha also has a free term for each zone.

    Eight networks are trained by cross-validation over regions, or else over origins. The held-out
    data decides when to stop, and sets `share_`, the weight of the networks' mean correction.
    At a share of 0, this model is gravity.
    """

    rank: int = 2
    max_steps: int = 400

    def simpler(self) -> Gravity:
        return Gravity(self.mass)

    def _fit(self, data: Dataset, progress: Progress) -> None:
        domain, n_cells = self.domain, len(self.domain.cells)
        flows = flow_table(data.transitions(), n_cells)
        moves = without_stays(flows)
        self.effects_ = fit_effects(self, moves, data.attributes)
        self.share_ = 0.0
        origins = np.flatnonzero(flows.sum(axis=1) * has_choice(domain))
        if len(origins) < FEWEST_ORIGINS or not moves.sum():
            return

        from mobility_core.models.attributes.training import train  # which imports torch

        pairs, random = moves.tocoo(), np.random.default_rng(data.seed)
        log_costs = np.log(domain.cost(pairs.row, pairs.col).clip(NEAREST_KM))
        self.typical_ = float(np.exp(np.average(log_costs, weights=pairs.data)))
        self.size_: Floats = features.spacing(domain)
        seen = np.isin(domain.regions, domain.regions[origins])
        zones = features.zone_features(self, data.attributes, self.size_, seen)

        by_region = self.mass_name_ and len(set(domain.regions[origins])) >= FEWEST_REGIONS
        group = np.unique(domain.regions[origins] if by_region else origins, return_inverse=True)[1]
        # Groups go to the folds in order of size, so that each fold has large and small ones.
        fold = np.bincount(group, flows.sum(axis=1)[origins]).argsort().argsort()[group] % N_FOLDS
        initial_alpha = None
        if not self.mass_name_:  # a fold's masses must not count the trips that it holds out
            inflows = [moves[origins[fold != k]].sum(axis=0) + 0.5 for k in range(N_FOLDS)]
            initial_alpha = self.weights_[1] * np.log(inflows / self.mass_)
        choices, odds = self._sample(flows, origins, random), float(logit(self.staying_))
        self.factors_, self.share_ = train(
            zones,
            choices,
            group,
            fold,
            odds,
            initial_alpha,
            self.rank,
            self.max_steps,
            data.seed,
            progress,
        )

    def _sample(
        self, flows: csr_array, origins: Ints, random: np.random.Generator
    ) -> features.Choices:
        """Each origin's destinations. Of many, it takes a weighted sample, stratified by cost."""
        most = np.bincount(self.domain.regions)[self.domain.regions[origins]].max() - 1
        shape = len(origins), most if most <= MOST_UNSAMPLED else N_SAMPLED
        cell, moves, log_pull = np.zeros(shape, int), np.zeros(shape), np.full(shape, -np.inf)
        pair = np.zeros((*shape, features.N_PAIR_FEATURES), np.float32)
        for rows, to in self.domain.choices(origins, BLOCK_ENTRIES):
            sources, n = origins[rows], min(len(to) - 1, shape[1])
            costs = np.where(sources[:, None] == to, np.inf, finite_costs(self.domain, sources, to))
            # The nearest strata hold one destination each, and further ones hold ever more.
            widths = 1 + np.diff(np.rint(np.linspace(0, 1, n + 1) ** 4 * (len(to) - 1 - n)))
            picks = widths.cumsum() - widths + random.integers(widths, size=(len(rows), n))
            columns = np.take_along_axis(costs.argsort(), picks.astype(int), 1)
            at = np.arange(len(rows))[:, None], columns
            cell[rows, :n], pair[rows, :n] = to[columns], self._pairs(sources, to)[at]
            moves[rows, :n] = flows[sources][:, to].toarray()[at] * widths
            pull = np.where(can_move(self.domain, sources, to), self.log_pull(sources, to), -np.inf)
            log_pull[rows, :n] = pull[at] + np.log(widths)
        weight = 1 / (1 + flows.sum(axis=1)[origins] / MOST_TRIPS)
        stays = flows.diagonal()[origins] * weight
        return features.Choices(origins, stays, cell, moves * weight[:, None], log_pull, pair)

    def _pairs(self, sources: Ints, to: Ints) -> Floats:
        cost, mass = finite_costs(self.domain, sources, to), self.mass_[to] / self.mass_.mean()
        return features.pair_features(
            cost, self.size_[sources], self.size_[to], mass, self.typical_
        )

    def log_chances(self, sources: Ints, to: Ints) -> Floats:
        if not self.share_:
            return super().log_chances(sources, to)
        factors, pairs = self.factors_, self._pairs(sources, to)
        pull = self.log_pull(sources, to) + factors["alpha"][to]
        pull += factors["u"][sources] @ factors["v"][to].T
        pull += np.einsum("ijk,ik->ij", pairs, factors["a"][sources])
        pull += np.einsum("ijk,jk->ij", pairs, factors["b"][to])
        odds = logit(self.staying_) + factors["stay"][sources, None]
        return self._share_out(sources, to, pull, log_expit(odds), log_expit(-odds))

    @property
    def n_parameters(self) -> int:
        """Gravity's three parameters, and the factors that are stored for each zone."""
        return 3 + sum(each.size for each in self.factors_.values()) if self.share_ else 3
