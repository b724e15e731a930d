"""The categories of each cell, and the crowd's counts of categories by hour and by transition."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array

from mobility_core.arrays import Bools, Floats, Ints, Texts
from mobility_core.dataset import Sequences
from mobility_core.models.fusion.candidates import Candidates
from mobility_core.models.fusion.crowd import Crowd

UNKNOWN = 0  # a named category is 1 + its position in `names`
MOST_CATEGORIES = 500  # any rarer ones are treated as unknown
MOST_PER_CELL = 4


class Categories:
    """`held` is each cell's main categories, largest `share` first. Both are (cells, up to 4)."""

    def __init__(self, names: Texts, held: Ints, share: Floats, **counts: NDArray[Any]) -> None:
        self.arrays: dict[str, NDArray[Any]] = dict(names=names, held=held, share=share, **counts)
        self.names, self.held, self.share = names, held, share
        self._crowd = Crowd(len(self), **counts)

    @classmethod
    def count(cls, sequences: Sequences, shares: csr_array, returns: Bools) -> Self:
        """`shares` is (cells, the categories of `sequences`). `returns` is as in `Crowd.count`."""
        total = shares.sum(axis=0)
        kept = np.sort(np.argsort(-total, kind="stable")[:MOST_CATEGORIES])
        kept = kept[total[kept] > 0]
        names, entries = sequences.categories[kept], shares[:, kept].tocoo()
        order = np.lexsort((entries.col, -entries.data, entries.row))
        cell = entries.row[order]
        rank = np.arange(len(cell)) - np.searchsorted(cell, cell)
        shape = (shares.shape[0], min(rank.max(initial=0) + 1, MOST_PER_CELL))
        held, share = np.full(shape, UNKNOWN), np.zeros(shape, np.float32)
        main = rank < MOST_PER_CELL
        held[cell[main], rank[main]] = entries.col[order[main]] + 1
        share[cell[main], rank[main]] = entries.data[order[main]]

        visits = replace(sequences, cell=_of_rows(sequences, names, held))
        rows = slice(None) if len(names) else slice(0)
        crowd = Crowd.count(visits[rows], np.empty((len(names) + 1, 0), int), returns[rows])
        return cls(names, held, share, **crowd.arrays)

    def renumbered(self, position: Ints, n_cells: int) -> Self:
        """As `Crowd.renumbered`. The category of the other cells is unknown."""
        held = np.full((n_cells, self.held.shape[1]), UNKNOWN)
        share = np.zeros(held.shape, np.float32)
        held[position], share[position] = self.held, self.share
        return type(self)(self.names, held, share, **self._crowd.arrays)

    def __len__(self) -> int:
        return len(self.names) + 1

    def of(self, sequences: Sequences) -> Ints:
        """The category of each row: its own, or else its cell's main one."""
        return _of_rows(sequences, self.names, self.held)

    def maps(self, users: Texts, category: Ints, now_s: Floats, due_s: Floats) -> Floats:
        """The crowd's log counts, after a check-in of a category: (queries, maps, categories)."""
        every = Candidates.every(len(users), len(self))
        return self._crowd.maps(users, category, now_s, due_s, every)


def _of_rows(sequences: Sequences, names: Texts, held: Ints) -> Ints:
    usual = held[sequences.cell, 0]
    if sequences.category is None:
        return usual
    own = np.r_[pd.Index(names).get_indexer(sequences.categories) + 1, UNKNOWN][sequences.category]
    return np.where(own == UNKNOWN, usual, own)
