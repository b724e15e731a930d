"""Where other people go, as counts over all cells.

People are split into folds by their id, and the counts shown for a person leave out their own fold.
A training target therefore never counts towards its own prediction, and a new person's inputs are
made in the same way as those in training.
"""

from typing import Any, Self
from zlib import crc32

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from mobility_core.arrays import Bools, Floats, Ints, Texts
from mobility_core.dataset import Sequences
from mobility_core.durations import HOUR
from mobility_core.models.fusion.candidates import Candidates
from mobility_core.models.fusion.clock import clock

N_FOLDS = 64
N_HOURS = 48  # of a working day, then of a weekend day
N_AROUND = 12  # the neighbouring cells whose departures are pooled with a source's
MOST_ROWS = 1_000_000  # more are thinned evenly

# A map has a count for every cell. The seven maps count the people who:
#   DESIRABILITY  visit it; arrive there after a check-in at this hour
#   AFFINITY      go there from here; come here from there; go there from near here
#   USAGE         are there at the hour when the next check-in is due; return to it
DESIRABILITY, AFFINITY, USAGE, N_MAPS = slice(0, 2), slice(2, 5), slice(5, 7), 7
N_DENSE = 1 + N_HOURS  # the first and last keys have few zeros, so they are kept dense


class Crowd:
    """A sparse (folds x keys, cells) table of counts, given by its CSR arrays.

    A map has one key for each value that it depends on, such as each hour or each source cell.
    """

    def __init__(self, n_cells: int, data: Floats, indices: Ints, indptr: Ints) -> None:
        self.arrays: dict[str, NDArray[Any]] = {"data": data, "indices": indices, "indptr": indptr}
        self.n_keys, self.n_cells = first_keys(n_cells)[-1], n_cells
        fold, key, cell = self._entries()
        total = csr_array((data, (key, cell)), (self.n_keys, n_cells))
        everyone = total[key, cell] if len(data) else data
        # Logarithms are taken here, once, and leaving a fold out becomes a sparse correction.
        without = np.log1p(np.maximum(everyone - data, 0)) - np.log1p(everyone)
        self._everyone, self._without = total.log1p(), _table(without, fold, key, cell, n_cells)
        self._dense = self._everyone[np.r_[:N_DENSE, -N_DENSE:0]].toarray()
        self.popularity: Floats = np.exp(0.7 * self._dense[0])  # for sampling cells

    @classmethod
    def count(cls, sequences: Sequences, neighbours: Ints, returns: Bools) -> Self:
        """A person's n repeats count log(1 + n), so that one person cannot make a place popular.

        `returns` marks the rows at a place where their person had been before.
        """
        n_cells, step = len(neighbours), len(sequences) // MOST_ROWS + 1
        first = first_keys(n_cells)
        to = np.flatnonzero(sequences.linked)[::step]
        visits, left, arrived = sequences[::step], sequences[to - 1], sequences[to]
        tables = [
            (visits, 0),
            (arrived, _hours_around(left.local_s)),
            (arrived, left.cell[:, None]),
            (left, arrived.cell[:, None]),
            (arrived, neighbours[left.cell, 1 : N_AROUND + 1]),
            (visits, _hours_around(visits.local_s)),
            (visits[returns[::step]], 0),
        ]
        shape = (len(sequences.users), first[-1], n_cells)
        entries = [
            np.ravel_multi_index((rows.person[:, None], start + key, rows.cell[:, None]), shape)
            for (rows, key), start in zip(tables, first[:-1], strict=True)
        ]
        distinct, repeats = np.unique(np.concatenate(entries, axis=None), return_counts=True)
        person, key, cell = np.unravel_index(distinct, shape)
        weight = 2 * np.where(key == 0, 1, np.log1p(repeats)).astype(np.float32)
        counts = _table(weight, folds(sequences.users)[person], key, cell, n_cells)
        return cls(n_cells, counts.data, counts.indices, counts.indptr)

    def renumbered(self, position: Ints, n_cells: int) -> Self:
        """The same counts among `n_cells`, where each present cell has its new `position`."""
        first, (fold, key, cell) = first_keys(n_cells), self._entries()
        by_source = first[AFFINITY, None] + position
        keys = np.r_[:N_DENSE, by_source.ravel(), first[USAGE.start] : first[-1]]
        counts = _table(self.arrays["data"], fold, keys[key], position[cell], n_cells)
        return type(self)(n_cells, counts.data, counts.indices, counts.indptr)

    def maps(
        self, users: Texts, source: Ints, now_s: Floats, due_s: Floats, candidates: Candidates
    ) -> Floats:
        """log(1 + count), as each user sees it from a cell: (users, maps, candidates).

        `now_s` and `due_s` are the local times of the present check-in and of the next.
        """
        keys = np.c_[0 * source, _hour(now_s), source, source, source, _hour(due_s), 0 * source]
        keys += first_keys(self.n_cells)[:-1]
        # One more column takes the counts of the cells that are not candidates.
        maps = np.zeros((len(source), N_MAPS, len(candidates) + 1), np.float32)
        dense_keys = np.where(keys < N_DENSE, keys, keys - self.n_keys)
        for index in np.r_[DESIRABILITY, USAGE]:
            maps[:, index, :-1] = candidates.pick(self._dense, dense_keys[:, index])
        own_keys = folds(users)[:, None] * self.n_keys + keys
        for table, rows, part in (
            (self._everyone, keys[:, AFFINITY], maps[:, AFFINITY]),
            (self._without, own_keys, maps),
        ):
            found = table[rows.ravel()].tocoo()
            query, index = np.divmod(found.row, rows.shape[1])
            part[query, index, candidates.column[query, found.col]] += found.data
        return maps[..., :-1]

    def _entries(self) -> tuple[Ints, Ints, Ints]:
        """The fold, key and cell of each count."""
        lengths = np.diff(self.arrays["indptr"])
        fold, key = np.divmod(np.repeat(np.arange(len(lengths)), lengths), self.n_keys)
        return fold, key, self.arrays["indices"]


def _table(values: Floats, fold: Ints, key: Ints, cell: Ints, n_cells: int) -> csr_array:
    n_keys = first_keys(n_cells)[-1]
    return csr_array((values, (fold * n_keys + key, cell)), (N_FOLDS * n_keys, n_cells))


def first_keys(n_cells: int) -> Ints:
    """Where each map's keys start, and where the last map's end."""
    return np.cumsum([0, 1, N_HOURS, n_cells, n_cells, n_cells, N_HOURS, 1])


def folds(users: Texts) -> Ints:
    """The fold of each id."""
    return np.array([crc32(user.encode()) % N_FOLDS for user in users], np.int64)


def _hour(local_s: Floats) -> Ints:
    *_, weekend = clock(local_s)
    return (local_s // HOUR % 24 + 24 * weekend).astype(np.int64)


def _hours_around(local_s: Floats) -> Ints:
    """Each time's hour, and the hours on either side: (times, 3)."""
    hour = _hour(local_s)[:, None]
    return hour // 24 * 24 + (hour + np.arange(-1, 2)) % 24
