"""The latent-factor paper's baselines: a table of counts per source and interval (Eq. 3)."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from mobility_core.arrays import Floats, Ints, renumber
from mobility_core.dataset import Dataset, Part, Queries, Transitions
from mobility_core.models.base import Model, Scorer
from mobility_core.models.counts.tables import best_weight, count_table, log
from mobility_core.progress import Progress


@dataclass(eq=False)
class Histogram(Model):
    """Eq. 3 with lambda = 0. A source never left in some interval gives all cells equal chance."""

    def _fit(self, data: Dataset, progress: Progress) -> None:
        self.lambda_ = 0.0
        self._count(data.transitions())

    def _count(self, moves: Transitions) -> None:
        rings, intervals = self.domain.rings, self.domain.intervals
        self.row_: Ints = self._row(moves)
        self.destination_: Ints = moves.destination
        self.count_: Floats = moves.count
        # Half a trip is added to each ring, so that lengths not yet seen remain possible.
        lengths = np.full((len(intervals), len(rings)), 0.5)
        ring = rings.between(moves.origin, moves.destination)
        np.add.at(lengths, (moves.interval, ring), moves.count)
        self.q_: Floats = lengths / lengths.sum(axis=1, keepdims=True)  # (intervals, rings)
        vars(self).pop("_table", None)

    def _row(self, moves: Transitions) -> Ints:
        return moves.origin * len(self.domain.intervals) + moves.interval

    @cached_property
    def _table(self) -> csr_array:
        """The counts N of Eq. 3: (sources x intervals, cells)."""
        n_cells = len(self.domain.cells)
        shape = (n_cells * len(self.domain.intervals), n_cells)
        return count_table(self.row_, self.destination_, self.count_, shape)

    def _scorer(self, queries: Queries) -> Scorer:
        rings, intervals = self.domain.rings, self.domain.intervals
        departures = self._table.sum(axis=1).reshape(-1, len(intervals))
        sources, source = renumber(queries.sources)
        # The prior of each source and interval, as a weight on each cell of a ring.
        prior = self.lambda_ * self.q_ if self.lambda_ else np.ones_like(self.q_)
        uses_prior = np.logical_or(self.lambda_ > 0, departures[sources] == 0)
        totals = departures[sources] + uses_prior * (rings.sizes(sources) @ prior.T)

        def score(run: slice) -> Floats:
            weights = intervals.weights(queries.elapsed_s[run]) / totals[source[run]]
            query, interval = np.nonzero(weights)
            row = queries.sources[run][query] * len(intervals) + interval
            shape = (len(weights), self._table.shape[0])
            seen = count_table(query, row, weights[query, interval], shape) @ self._table
            by_ring = (weights * uses_prior[source[run]]) @ prior
            return log(seen.toarray() + rings.spread(by_ring, queries.sources[run]))

        return score

    @property
    def n_parameters(self) -> int:
        return len(self.domain.cells) ** 2 * len(self.domain.intervals)


@dataclass(eq=False)
class RegularizedHistogram(Histogram):
    """Eq. 3, with lambda chosen on validation data."""

    def _fit(self, data: Dataset, progress: Progress) -> None:
        self.lambda_ = 0.1
        if len(held_out := data.transitions(Part.VALIDATION)):
            self._count(data.transitions(Part.TRAIN))
            rings, row = self.domain.rings, self._row(held_out)
            sources, source = renumber(held_out.origin)
            ring = rings.between(held_out.origin, held_out.destination)
            self.lambda_ = best_weight(
                seen=self._table[row, held_out.destination],
                seen_total=self._table.sum(axis=1)[row],
                prior=self.q_[held_out.interval, ring],
                prior_total=(rings.sizes(sources) @ self.q_.T)[source, held_out.interval],
                count=held_out.count,
            )
        self._count(data.transitions())
