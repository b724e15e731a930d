"""Everything that the network is shown about a batch of queries."""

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
from mobility_core.models.fusion.nearness import Kernels, Nearness
from mobility_core.models.fusion.peers import Peers
from mobility_core.space.rings import Rings

# In cell sides, so that a ring means the same on every data set, and weights carry between them.
RING_EDGES = np.r_[0, 0.4 * 1.35 ** np.arange(31)]


class Evidence(NamedTuple):
    """`Window` says what memories and places are. A column is a position among the candidates."""

    present: Tensor  # (queries, features)
    day: Tensor  # (queries, features)
    source_column: Tensor  # (queries,)
    last_categories: Tensor  # of the present check-in and the one before, (queries, 2)
    category_crowd: Tensor  # (queries, maps, categories)
    ring: Tensor  # (queries, candidates)
    crowd: Tensor  # (queries, maps, candidates)
    peers: Tensor  # (queries, profiles, candidates)
    held: Tensor  # categories, (queries, candidates, a few)
    held_share: Tensor  # (queries, candidates, a few)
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
    """What is known of the cells and of other people, with no training."""

    rings: Rings
    nearness: Nearness
    crowd: Crowd
    peers: Peers
    categories: Categories

    @classmethod
    def count(cls, data: Dataset) -> Self:
        """From the rows that the protocol lets a model count."""
        held_out = Part.TEST if data.holdout.learns_validation else Part.VALIDATION
        cells, sequences = data.cells, data.sequences[data.parts < held_out]
        nearness = Nearness(cells)
        returns = pd.Index(sequences.person * np.int64(len(cells)) + sequences.cell).duplicated()
        return cls(
            Rings(cells, RING_EDGES * cells.size_km),
            nearness,
            Crowd.count(sequences, nearness.neighbours, returns),
            Peers.count(sequences, len(cells)),
            Categories.count(sequences, data.category_shares, returns),
        )


class Reader:
    """Gathers the evidence after rows of `sequences`, from the last `window` check-ins of each."""

    def __init__(self, surroundings: Surroundings, sequences: Sequences, window: int) -> None:
        self.surroundings, self.sequences, self.window = surroundings, sequences, window
        self.history = History(sequences, surroundings.rings, surroundings.categories.of(sequences))

    def ask(self, rows: Ints, elapsed_s: Floats) -> Evidence:
        """For every cell, given the time until the next check-in (or NaN)."""
        window = Window(self.history, rows, elapsed_s, self.window)
        return self._gather(window, Candidates.every(len(rows), len(self.history.rings.cells)))

    def example(
        self, targets: Ints, elapsed_s: Floats, random: np.random.Generator
    ) -> tuple[Evidence, Tensor]:
        """The evidence before rows, for a sample of the cells, and the column of each true cell."""
        window = Window(self.history, targets - 1, elapsed_s, self.window)
        query, truth = np.arange(len(targets)), self.sequences.cell[targets]
        needed = np.r_[window.place_query, query], np.r_[window.place_cell, truth]
        by_ring = 0.7 ** np.arange(len(self.history.rings), dtype=np.float32).clip(6, 18)
        proposal = by_ring.take(window.rings_around)
        proposal *= self.surroundings.crowd.popularity
        candidates = Candidates.sample(proposal, needed, random)
        return self._gather(window, candidates), torch.tensor(
            candidates.column[query, truth]
        ).long()

    def _gather(self, window: Window, candidates: Candidates) -> Evidence:
        known, history, rows = self.surroundings, self.history, window.rows
        users = self.sequences.users[self.sequences.person[rows]]
        now_s, categories = self.sequences.local_s[rows], known.categories
        due_s = now_s + window.wait_s
        arrays = {
            "present": window.present(),
            "day": window.day(),
            "source_column": candidates.column[np.arange(len(rows)), window.source].astype(int),
            "last_categories": np.c_[history.category[rows], history.origin_category[rows]],
            "category_crowd": categories.maps(users, history.category[rows], now_s, due_s),
            "ring": candidates.pick(window.rings_around).astype(int),
            "crowd": known.crowd.maps(users, window.source, now_s, due_s, candidates),
            "peers": known.peers.maps(users, window, candidates),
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
            kernels=known.nearness.kernels(window.place_query, window.place_cell, candidates),
            **{name: torch.from_numpy(array) for name, array in arrays.items()},
        )
