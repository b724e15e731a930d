"""Everything that the network is shown about a batch of queries."""

from typing import NamedTuple

import numpy as np
import torch
from scipy.spatial import KDTree
from torch import Tensor

from mobility_core.arrays import Floats
from mobility_core.models.fusion.crowd import Crowd
from mobility_core.models.fusion.history import Recall
from mobility_core.space import sphere
from mobility_core.space.cells import Cells

N_NEIGHBOURS = 48


class Evidence(NamedTuple):
    """`Recall` says what memories and places are."""

    source: Tensor  # (queries,)
    present: Tensor  # (queries, features)
    ring: Tensor  # (queries, cells)
    crowd: Tensor  # (queries, maps, cells)
    nearness: Tensor  # to the person's places, (queries, cells)
    memories: Tensor  # (memories, features)
    memory_place: Tensor  # (memories,)
    memory_ring: Tensor  # of the move that led to it, plus rings x its query, (memories,)
    habits: Tensor  # (places, features)
    places: Tensor  # (places, features)
    place_query: Tensor  # (places,)
    place_cell: Tensor  # (places,)


class Neighbours:
    """Each cell's nearest cells, itself first. Both arrays are (cells, neighbours)."""

    def __init__(self, cells: Cells) -> None:
        ranks = np.arange(min(N_NEIGHBOURS, len(cells))) + 1
        chord, self.cell = KDTree(cells.vectors).query(cells.vectors, ranks)
        steps = sphere.chord_to_km(chord) / cells.size_km
        self.weight: Floats = (ranks > 1) / (1 + steps**2)

    def nearness(self, recall: Recall) -> Floats:
        """A kernel density around the person's places, on a log scale: (queries, cells)."""
        shape = len(recall.rows), len(self.cell)
        slot = recall.place_query[:, None] * shape[1] + self.cell[recall.place_cell]
        weight = np.log1p(recall.visits)[:, None] * self.weight[recall.place_cell]
        density = np.bincount(slot.ravel(), 10 * weight.ravel(), shape[0] * shape[1])
        return np.log(density.astype(np.float32).reshape(shape) + 1)


def gather(recall: Recall, crowd: Crowd, neighbours: Neighbours) -> Evidence:
    history = recall.history
    users = history.sequences.users[history.sequences.person[recall.rows]]
    arrays = (
        recall.source,
        recall.present(),
        history.rings.around(recall.source).astype(np.int64),
        crowd.maps(users, recall.source, history.sequences.local_s[recall.rows]),
        neighbours.nearness(recall),
        recall.memories(),
        recall.place,
        history.ring[recall.past] + len(history.rings) * recall.query,
        recall.habits(),
        recall.places(),
        recall.place_query,
        recall.place_cell,
    )
    return Evidence(*map(torch.from_numpy, arrays))
