"""The cells that are scored for each query: all of them, or in training a weighted sample."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from mobility_core.arrays import Floats, Ints

N_SAMPLED = 256  # cells, besides those that must be included


@dataclass(frozen=True, eq=False)
class Candidates:
    cell: Ints  # (queries, candidates)
    column: Ints  # each cell's position in `cell`, or `len(self)` if absent, (queries, cells)
    log_weight: Floats  # the log of each candidate's importance weight, (queries, candidates)

    @classmethod
    def every(cls, n_queries: int, n_cells: int) -> Self:
        cell = np.tile(np.arange(n_cells), (n_queries, 1))
        return cls(cell, cell, np.zeros(cell.shape, np.float32))

    @classmethod
    def sample(
        cls, proposal: Floats, needed: tuple[Ints, Ints], random: np.random.Generator
    ) -> Self:
        """The `needed` (query, cell) pairs, and others drawn by `proposal`, (queries, cells).

        This is priority sampling: a weighted sum over the sample estimates the sum over all cells
        without bias, so a step of training costs little more for many cells than for few.
        """
        n_queries, n_cells = proposal.shape
        size = N_SAMPLED + np.bincount(needed[0]).max()
        if n_cells < 2 * size:
            return cls.every(n_queries, n_cells)
        priority = (1 - random.random(n_cells, np.float32)) / proposal
        priority[needed] = 0
        first = np.argpartition(priority, size, axis=1)[:, : size + 1]
        query, cell = np.arange(n_queries)[:, None], first[:, :-1].copy()
        chance = np.minimum(proposal[query, cell] * priority[query, first[:, -1:]], 1)
        column = np.full(proposal.shape, size, np.int32)
        column[query, cell] = np.arange(size)
        chance[needed[0], column[needed]] = 1
        return cls(cell, column, -np.log(chance))

    def __len__(self) -> int:
        return self.cell.shape[1]

    def pick(self, table: NDArray[Any], rows: Ints | None = None) -> NDArray[Any]:
        """The candidates' values in a (rows, cells) table; by default, a row per query."""
        rows = np.arange(len(self.cell)) if rows is None else rows
        if len(self) == table.shape[1]:
            return table[rows]
        return table[rows[:, None], self.cell]
