"""A first-order Markov chain: the baseline that any sequence model should beat."""

from dataclasses import dataclass
from functools import cached_property

from scipy.sparse import csr_array

from mobility_core.arrays import Floats, Ints
from mobility_core.dataset import Dataset, Part, Queries
from mobility_core.models.base import Model, Scorer
from mobility_core.models.counts.tables import best_weight, count_table, flow_table, log, shares
from mobility_core.progress import Progress


@dataclass(eq=False)
class Markov(Model):
    """One table for everyone: P(j | i) = (N_ij + w q_j) / (N_i + w).

    q is each cell's share of arrivals, and w is chosen on validation data.
    """

    def _fit(self, data: Dataset, progress: Progress) -> None:
        self.weight_ = 10.0
        if len(held_out := data.transitions(Part.VALIDATION)):
            table = flow_table(data.transitions(Part.TRAIN), len(data.cells))
            self.weight_ = best_weight(
                seen=table[held_out.origin, held_out.destination],
                seen_total=table.sum(axis=1)[held_out.origin],
                prior=shares(table.sum(axis=0))[held_out.destination],
                prior_total=1.0,
                count=held_out.count,
            )
        self._count_moves(data)

    def _count_moves(self, data: Dataset) -> None:
        entries = flow_table(data.transitions(), len(data.cells)).tocoo()
        self.origin_: Ints = entries.row
        self.destination_: Ints = entries.col
        self.count_: Floats = entries.data

    @cached_property
    def _table(self) -> csr_array:
        n_cells = len(self.domain.cells)
        return count_table(self.origin_, self.destination_, self.count_, (n_cells, n_cells))

    def _scorer(self, queries: Queries) -> Scorer:
        prior = self.weight_ * shares(self._table.sum(axis=0))

        def score(run: slice) -> Floats:
            smoothed = self._table[queries.sources[run]].toarray() + prior
            return log(smoothed / smoothed.sum(axis=1, keepdims=True))

        return score

    @property
    def n_parameters(self) -> int:
        return len(self.domain.cells) ** 2
