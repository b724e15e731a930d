"""The moves that distance and desirability alone would give: what every tie is measured against."""

import numpy as np

from mobility_core.analysis.contributions import Contributions
from mobility_core.analysis.factors import latent
from mobility_core.analysis.observed import moves_by_person
from mobility_core.arrays import Floats, Ints
from mobility_core.dataset import Dataset
from mobility_core.memo import memoized
from mobility_core.models import Model


class ExpectedMoves:
    """Each cell's observed moves in each interval, shared out by a latent model's `baseline`."""

    def __init__(self, model: Model, data: Dataset) -> None:
        baseline, moves = latent(model).baseline, memoized(moves_by_person, data)
        self._domain, n_cells = baseline.domain, len(data.cells)
        self._domain.check_places(data.cells)
        leaving = np.zeros((n_cells, len(self._domain.intervals)))
        np.add.at(leaving, (moves.origin, moves.interval), moves.count)
        self.leaving = Contributions.of(data, n_cells, moves.origin, moves)
        self.arriving = Contributions.of(data, n_cells, moves.destination, moves)

        pull, cost = baseline.pull(np.arange(n_cells)), np.exp(baseline.factors.rho)
        per_z = baseline.type_shares[:, None] / np.tensordot(pull.by_ring, cost, (1, 2))
        cost[..., 0] = 0  # a stay is no move
        moving = (per_z * np.tensordot(pull.by_ring, cost, (1, 2))).sum(axis=1)
        # For each source and ring, the moves to a cell there for each unit of its desirability.
        self._rate = np.tensordot(per_z * (leaving / moving.clip(min=1e-300))[:, None], cost)
        self._shift, self._alpha = pull.shift, baseline.factors.alpha

    def between(self, origins: Ints, destinations: Ints) -> Floats:
        """For each pair. The two arrays broadcast."""
        origins, destinations = np.broadcast_arrays(origins, destinations)
        rate = self._rate[origins, self._domain.rings.between(origins, destinations)]
        reachable = self._domain.regions[origins] == self._domain.regions[destinations]
        if self._domain.has_barriers:
            reachable &= np.isfinite(self._domain.cost(origins, destinations))
        return rate * np.exp(self._alpha[destinations] - self._shift[origins]) * reachable

    def busy_pairs(self, least: float) -> Ints:
        """Those with at least so many moves, each as origin x cells + destination."""
        everywhere, least = np.arange(len(self._alpha)), max(least, 1)
        found = [
            origin * len(everywhere) + np.flatnonzero(self.between(origin, everywhere) >= least)
            for origin in np.flatnonzero(self.leaving.trips >= least)[:, None]
        ]
        return np.concatenate([everywhere[:0], *found])
