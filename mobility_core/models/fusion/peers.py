"""Collaborative filtering: the places of similar people suggest where a person may go next."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from mobility_core.arrays import Floats, Ints, Texts
from mobility_core.dataset import Sequences
from mobility_core.models.fusion.candidates import Candidates
from mobility_core.models.fusion.crowd import folds
from mobility_core.models.fusion.history import Window

MOST_PEERS = 4096  # more are thinned evenly
N_PROFILES = 2  # people are compared by all the person's places, and by the latest few


class Peers:
    """A peer is the set of cells that somebody visited, with their fold but no id and no times."""

    def __init__(self, n_cells: int, fold: Ints, peer: Ints, cell: Ints) -> None:
        self.arrays: dict[str, NDArray[Any]] = {"fold": fold, "peer": peer, "cell": cell}
        self._fold, shape = fold, (n_cells, len(fold))
        self._idf = np.log((len(fold) + 2) / (np.bincount(cell, minlength=n_cells) + 1))
        length = np.sqrt(np.bincount(peer, self._idf[cell] ** 2))
        self._profiles = csr_array((self._idf[cell] / length[peer], (cell, peer)), shape, "f")
        self._visited = csr_array((np.ones(len(cell)), (cell, peer)), shape, "f")

    @classmethod
    def count(cls, sequences: Sequences, n_cells: int) -> Self:
        people = np.unique(sequences.person)
        people = people[:: len(people) // MOST_PEERS + 1]
        kept = np.isin(sequences.person, people)
        peer = np.searchsorted(people, sequences.person[kept])
        visits = np.unique(peer * n_cells + sequences.cell[kept])
        return cls(n_cells, folds(sequences.users[people]), *np.divmod(visits, n_cells))

    def renumbered(self, position: Ints, n_cells: int) -> Self:
        """As `Crowd.renumbered`."""
        return type(self)(n_cells, self._fold, self.arrays["peer"], position[self.arrays["cell"]])

    def __len__(self) -> int:
        return len(self._fold)

    def maps(self, users: Texts, window: Window, candidates: Candidates) -> Floats:
        """Log visitors, weighted by similarity to each user: (queries, profiles, candidates).

        Similarity is the cosine between two sets of places, weighted by inverse document
        frequency so that rare places count for more. The user's own fold is left out.
        """
        query, cell = window.place_query, window.place_cell
        others = folds(users)[:, None] != self._fold
        maps = []
        for use in (np.sqrt(1 + np.log(window.visits)), 0.7 ** window.back[window.latest]):
            profile = use * self._idf[cell]
            profile /= np.sqrt(np.bincount(query, profile**2))[query]
            own = csr_array((profile, (query, cell)), (len(users), len(self._idf)), "f")
            own.data[own.data < 1e-3] = 0  # Tiny weights only slow the product down.
            own.eliminate_zeros()
            weight = ((own @ self._profiles).toarray() * others) ** 2
            weight *= 50 / (weight.sum(axis=1, keepdims=True) + 0.01)
            maps.append(np.log1p(candidates.pick((self._visited @ weight.T).T)))
        return np.stack(maps, axis=1)
