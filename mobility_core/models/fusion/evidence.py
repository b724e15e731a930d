"""The network's inputs for a batch of queries."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from mobility_core.arrays import Floats, Ints
from mobility_core.dataset import Dataset, Part, Sequences
from mobility_core.models.fusion.candidates import Candidates
from mobility_core.models.fusion.categories import Categories
from mobility_core.models.fusion.crowd import Crowd
from mobility_core.models.fusion.history import History, Window
from mobility_core.models.fusion.kernels import DistanceKernels, Kernels
from mobility_core.models.fusion.peers import Peers
from mobility_core.space.rings import Rings

# In cell sides, so that a ring means the same on every data set, and weights transfer between them.
RING_EDGES = np.r_[0, 0.4 * 1.35 ** np.arange(31)]


class Evidence(NamedTuple):
    """The input tensors.

    `Window` defines memories and places. A map is one kind of count, with a value for every cell.
    A column is a position among the candidates.
    """

    present: Tensor  # (queries, features)
    day: Tensor  # (queries, features)
    source_column: Tensor  # (queries,)
    last_categories: Tensor  # of the present check-in and the one before, (queries, 2)
    category_crowd: Tensor  # (queries, maps, categories)
    ring: Tensor  # (queries, candidates)
    crowd: Tensor  # (queries, maps, candidates)
    peers: Tensor  # (queries, profiles, candidates)
    held: Tensor  # each candidate's main categories, (queries, candidates, up to 4)
    held_share: Tensor  # and their shares of its visitors, in the same shape
    log_weight: Tensor  # (queries, candidates)
    memories: Tensor  # (memories, features)
    memory_place: Tensor  # (memories,)
    memory_ring: Tensor  # of the move that led to it, plus rings x its query, (memories,)
    memory_category: Tensor  # plus categories x its query, (memories,)
    habits: Tensor  # (places, features)
    places: Tensor  # (places, features)
    routines: Tensor  # (places, features)
    place_query: Tensor  # (places,)
    place_column: Tensor  # (places,)
    place_category: Tensor  # (places,)
    kernels: Kernels


@dataclass(frozen=True, eq=False)
class Surroundings:
    """The geometry of the cells and the counts of other people, which need no training."""

    rings: Rings
    kernels: DistanceKernels
    crowd: Crowd
    peers: Peers
    categories: Categories

    @classmethod
    def count(cls, data: Dataset) -> Self:
        """Count the rows that the protocol does not hold out."""
        held_out = Part.TEST if data.holdout.learns_validation else Part.VALIDATION
        cells, sequences = data.cells, data.sequences[data.parts < held_out]
        kernels = DistanceKernels(cells)
        returns = pd.Index(sequences.person * np.int64(len(cells)) + sequences.cell).duplicated()
        return cls(
            Rings(cells, RING_EDGES * cells.size_km),
            kernels,
            Crowd.count(sequences, kernels.neighbours, returns),
            Peers.count(sequences, len(cells)),
            Categories.count(sequences, data.category_shares, returns),
        )


class Reader:
    """Computes the `Evidence` at rows of `sequences`, from the last `window` check-ins."""

    def __init__(self, surroundings: Surroundings, sequences: Sequences, window: int) -> None:
        self.surroundings, self.sequences, self.window = surroundings, sequences, window
        self.history = History(sequences, surroundings.rings, surroundings.categories.of(sequences))

    def ask(self, rows: Ints, elapsed_s: Floats) -> Evidence:
        """The evidence for every cell, given the time until the next check-in (NaN if unknown)."""
        window = Window(self.history, rows, elapsed_s, self.window)
        return self._gather(window, Candidates.every(len(rows), len(self.history.rings.cells)))

    def example(
        self, targets: Ints, elapsed_s: Floats, random: np.random.Generator
    ) -> tuple[Evidence, Tensor]:
        """A training batch: the evidence for a sample of the cells, and each true cell's column."""
        window = Window(self.history, targets - 1, elapsed_s, self.window)
        query, truth = np.arange(len(targets)), self.sequences.cell[targets]
        needed = np.r_[window.place_query, query], np.r_[window.place_cell, truth]
        by_ring = 0.7 ** np.arange(len(self.history.rings), dtype=np.float32).clip(6, 18)
        proposal = by_ring.take(window.rings_around)
        proposal *= self.surroundings.crowd.popularity
        candidates = Candidates.sample(proposal, needed, random)
        true_column = torch.tensor(candidates.column[query, truth]).long()
        return self._gather(window, candidates), true_column

    def _gather(self, window: Window, candidates: Candidates) -> Evidence:
        surroundings, history, rows = self.surroundings, self.history, window.rows
        users = self.sequences.users[self.sequences.person[rows]]
        now_s, categories = self.sequences.local_s[rows], surroundings.categories
        due_s = now_s + window.wait_s
        arrays = {
            "present": window.present(),
            "day": window.day(),
            "source_column": candidates.column[np.arange(len(rows)), window.source].astype(int),
            "last_categories": np.c_[history.category[rows], history.origin_category[rows]],
            "category_crowd": categories.maps(users, history.category[rows], now_s, due_s),
            "ring": candidates.pick(window.rings_around).astype(int),
            "crowd": surroundings.crowd.maps(users, window.source, now_s, due_s, candidates),
            "peers": surroundings.peers.maps(users, window, candidates),
            "held": categories.held.take(candidates.cell, axis=0),
            "held_share": categories.share.take(candidates.cell, axis=0),
            "log_weight": candidates.log_weight,
            "memories": window.memories(),
            "memory_place": window.place,
            "memory_ring": history.ring[window.past] + len(history.rings) * window.query,
            "memory_category": history.category[window.past] + len(categories) * window.query,
            "habits": window.habits(),
            "places": window.places(),
            "routines": window.routines(),
            "place_query": window.place_query,
            "place_column": candidates.column[window.place_query, window.place_cell].astype(int),
            "place_category": window.place_categories(),
        }
        return Evidence(
            kernels=surroundings.kernels.around(window.place_query, window.place_cell, candidates),
            **{name: torch.from_numpy(array) for name, array in arrays.items()},
        )
