"""The same answer for everyone, from everywhere."""

from dataclasses import dataclass

import numpy as np

from mobility_core.arrays import Floats
from mobility_core.dataset import Dataset, Queries
from mobility_core.models.base import Model, Scorer
from mobility_core.models.counts.tables import log, shares
from mobility_core.progress import Progress


@dataclass(eq=False)
class Popularity(Model):
    """Each cell's share of the arrivals."""

    def _fit(self, data: Dataset, progress: Progress) -> None:
        moves = data.transitions()
        arrivals = np.bincount(moves.destination, moves.count, len(self.domain.cells))
        self.shares_: Floats = shares(arrivals)

    def _scorer(self, queries: Queries) -> Scorer:
        log_shares = log(self.shares_)
        return lambda run: np.tile(log_shares, (len(queries.rows[run]), 1))

    @property
    def n_parameters(self) -> int:
        return len(self.shares_)
