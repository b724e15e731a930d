"""The classic laws of movement: Lévy flights, gravity and radiation."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import ClassVar

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_array
from scipy.special import log_softmax

from mobility_core.arrays import Bools, Floats, Ints, renumber
from mobility_core.dataset import Dataset, Domain, Queries
from mobility_core.dataset.attributes import amount, positive
from mobility_core.models.base import Model, Scorer
from mobility_core.models.counts.tables import flow_table, without_stays
from mobility_core.progress import Progress, silent
from mobility_core.threads import in_threads

BLOCK_ENTRIES = 1 << 16  # sources x cells; several float64 arrays of them must fit the cache
MOST_TRIAL_ORIGINS = 1000  # that are used to choose which attribute serves as the mass
NEAREST_KM = 0.005  # the least distance: two places may share an address, and log 0 is infinite


def can_move(domain: Domain, sources: Ints, to: Ints) -> Bools:
    """Whether each destination differs from the source and can be reached: (sources, to)."""
    is_other = sources[:, None] != to
    return is_other & domain.reachable(sources, to) if domain.has_barriers else is_other


def has_choice(domain: Domain) -> Bools:
    """Whether each cell can be left at all. One that cannot says nothing about staying."""
    found = np.full(len(domain.cells), len(domain.cells) > 1)
    if domain.has_barriers:
        for sources, to in domain.choices(np.arange(len(found)), BLOCK_ENTRIES):
            found[sources] = can_move(domain, sources, to).any(axis=1)
    return found


def finite_costs(domain: Domain, sources: Ints, to: Ints) -> Floats:
    """The costs, (sources, to). A pair with no path gets a large one, which callers must mask."""
    costs = domain.costs_from(sources, to)
    if not domain.has_barriers:
        return costs
    return np.nan_to_num(costs, posinf=2 * domain.rings.edges_km[-1])


@dataclass(eq=False)
class Stay(Model):
    """A fitted chance of staying, and the rest shared equally among the other cells.

    The laws below only describe moves, so each keeps this chance and shares the rest its own way.
    """

    def _fit(self, data: Dataset, progress: Progress) -> None:
        self.fit_flows(flow_table(data.transitions(), len(self.domain.cells)), data, progress)

    def fit_flows(self, flows: csr_array, data: Dataset, progress: Progress) -> None:
        """Fit to a table of (cells, cells), which may be only part of what `data` offers."""
        stays, moves = flows.diagonal() @ has_choice(self.domain), without_stays(flows)
        self.staying_ = (stays + 0.5) / (stays + moves.sum() + 1)
        # A cell's mass is its inflow. Half a trip more keeps every cell possible.
        self.mass_: Floats = moves.sum(axis=0) + 0.5
        self._fit_moves(moves, data, progress)

    def _fit_moves(self, moves: csr_array, data: Dataset, progress: Progress) -> None:
        """Fit the law's own parameters to the moves between different cells."""

    def log_pull(self, sources: Ints, to: Ints) -> Floats:
        """The unnormalised log-probability of each move, where one `can_move`: (sources, to)."""
        return np.zeros((len(sources), len(to)))

    def log_chances(self, sources: Ints, to: Ints) -> Floats:
        """The log-probabilities, (sources, to). `to` must be all cells of the sources' region."""
        stay, move = np.log(self.staying_), np.log1p(-self.staying_)
        return self._share_out(sources, to, self.log_pull(sources, to), stay, move)

    def _share_out(
        self, sources: Ints, to: Ints, log_pull: Floats, log_stay: Floats, log_move: Floats
    ) -> Floats:
        """Divide the chance of moving by `log_pull`. Everyone stays where there is no way out."""
        is_open, is_own = can_move(self.domain, sources, to), sources[:, None] == to
        is_stuck = ~is_open.any(axis=1, keepdims=True)
        moving = log_softmax(np.where(is_open | (is_own & is_stuck), log_pull, -np.inf), axis=1)
        return np.where(is_own, np.where(is_stuck, 0, log_stay), moving + log_move)

    def _scorer(self, queries: Queries) -> Scorer:
        def score(run: slice) -> Floats:
            sources, source = renumber(queries.sources[run])
            log_p = np.full((len(sources), len(self.domain.cells)), -np.inf, np.float32)
            for rows, to in self.domain.choices(sources, BLOCK_ENTRIES):
                log_p[np.ix_(rows, to)] = self.log_chances(sources[rows], to)
            return log_p[source]

        return score

    @property
    def n_parameters(self) -> int:
        return 1


@dataclass(eq=False)
class LogLinear(Stay):
    """A law whose log pull is a weighted sum of two features, fitted by Newton's method."""

    START: ClassVar[tuple[float, float]]

    @abstractmethod
    def _features(self, cost: Floats, to: Ints) -> Floats:
        """The two features of moves of that cost or distance `to` those cells: (2, ...)."""

    def _fit_moves(self, moves: csr_array, data: Dataset, progress: Progress) -> None:
        self._fit_weights(moves, progress)

    def _fit_weights(self, moves: csr_array, progress: Progress) -> float:
        """Fit `weights_` by maximum likelihood, and return the loss per move."""
        departures = moves.sum(axis=1)
        origins, total = np.flatnonzero(departures), max(departures.sum(), 1)
        blocks = [(origins[rows], to) for rows, to in self.domain.choices(origins, BLOCK_ENTRIES)]

        def moments(block: tuple[Ints, Ints], theta: Floats) -> tuple[float, Floats, Floats]:
            """Log Z and the features' mean and covariance, each summed over the departures."""
            sources, to = block
            features, n = self._features_from(sources, to), departures[sources]
            pull = np.tensordot(theta, features, 1)
            pull[~can_move(self.domain, sources, to)] = -np.inf
            top = pull.max(axis=1)
            pull -= top[:, None]
            z = np.exp(pull, out=pull).sum(axis=1)
            pull *= (n / z)[:, None]
            weighted = features * pull
            sums = weighted.sum(axis=2)
            squares = np.einsum("aij,bij->ab", weighted, features)
            return n @ (np.log(z) + top), sums.sum(axis=1), squares - sums / n @ sums.T

        pairs = moves.tocoo()
        seen = self._features(self.domain.cost(pairs.row, pairs.col), pairs.col) @ pairs.data

        @lru_cache(maxsize=1)
        def derivatives(*weights: float) -> tuple[float, Floats, Floats]:
            progress(0.5, "Fitting the exponents")
            # A weak Gaussian prior, for data that cannot identify the weights.
            theta, hessian = np.array(weights), 1e-3 * np.eye(2)
            fixed = theta @ (hessian @ theta / 2 - seen), hessian @ theta - seen, hessian
            parts = zip(fixed, *in_threads(partial(moments, theta=theta), blocks), strict=True)
            loss, gradient, hessian = (np.sum(each, axis=0) / total for each in parts)
            return loss, gradient, hessian

        best = minimize(
            lambda theta: derivatives(*theta)[:2],
            self.START,
            jac=True,
            hess=lambda theta: derivatives(*theta)[2],
            method="trust-exact",
            options={"gtol": 1e-6},
        )
        self.weights_: Floats = best.x
        return float(best.fun)

    def _features_from(self, sources: Ints, to: Ints) -> Floats:
        return self._features(finite_costs(self.domain, sources, to), to)

    def log_pull(self, sources: Ints, to: Ints) -> Floats:
        return np.tensordot(self.weights_, self._features_from(sources, to), 1)

    @property
    def n_parameters(self) -> int:
        return 3


@dataclass(eq=False)
class Levy(LogLinear):
    """A truncated power law: P(j | i, a move) is proportional to d^-b exp(-d / k)."""

    START = (-1, 0)

    def _features(self, cost: Floats, to: Ints) -> Floats:
        return np.array([np.log(cost.clip(NEAREST_KM)), cost / self.domain.rings.edges_km[-1]])


@dataclass(eq=False)
class Gravity(LogLinear):
    """Origin-constrained: P(j | i, a move) is proportional to d^-gamma m_j^beta.

    `weights_` holds -gamma and beta. m is the zones' column `mass`, or else their inflow. But a
    region that was never observed has no inflow, so where trips stay within regions, m is by
    default the attribute that fits best. `mass_name_` says which it was, and is empty for inflow.
    """

    mass: str | None = None

    START = (-1, 1)

    def _fit_moves(self, moves: csr_array, data: Dataset, progress: Progress) -> None:
        self.mass_name_ = self.mass or (self._best_mass(moves, data) if data.within else "")
        if self.mass_name_:
            attributes = data.cells.attributes.fillna(data.attributes)
            self.mass_ = positive(amount(attributes, self.mass_name_))
        self._fit_weights(moves, progress)

    def _best_mass(self, moves: csr_array, data: Dataset) -> str:
        some = np.arange(moves.shape[0]) % (moves.shape[0] // MOST_TRIAL_ORIGINS + 1) == 0
        sample, losses = csr_array(moves * some[:, None]), {}
        for name, column in data.attributes.loc[:, data.attributes.min() >= 0].items():
            self.mass_ = positive(column.to_numpy())
            losses[name] = self._fit_weights(sample, silent)
        return min(losses, key=losses.__getitem__, default="")

    def _features(self, cost: Floats, to: Ints) -> Floats:
        return np.array(
            [np.log(cost.clip(NEAREST_KM)), np.broadcast_to(np.log(self.mass_[to]), cost.shape)]
        )


@dataclass(eq=False)
class Radiation(Stay):
    """P(j | i, a move) is proportional to m_j / ((m_i + s)(m_i + m_j + s)).

    s is the mass nearer to i than j is. Cells at the same distance count as one destination,
    whose chance they share by mass.
    """

    def log_pull(self, sources: Ints, to: Ints) -> Floats:
        domain, mass = self.domain, self.mass_[to]
        side = domain.cells.size_km if domain.unit == "km" else domain.rings.edges_km[1]
        steps = np.rint(finite_costs(domain, sources, to) / side * 100).astype(int)
        log_pull = np.empty(steps.shape)
        for row, distances in zip(log_pull, steps, strict=True):
            _, ring = np.unique(distances, return_inverse=True)
            within = np.cumsum(np.bincount(ring, mass))  # the source itself is ring 0
            row[:] = np.log(mass / (within[ring - 1] * within[ring]))
        return log_pull
