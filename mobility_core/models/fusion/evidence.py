"""Everything that the network is shown about a batch of queries."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from mobility_core.models.fusion.crowd import Crowd
from mobility_core.models.fusion.history import Recall


class Evidence(NamedTuple):
    """`Recall` says what memories and places are."""

    source: Tensor  # (queries,)
    present: Tensor  # (queries, features)
    ring: Tensor  # (queries, cells)
    crowd: Tensor  # (queries, maps, cells)
    memories: Tensor  # (memories, features)
    memory_place: Tensor  # (memories,)
    memory_ring: Tensor  # of the move that led to it, plus rings x its query, (memories,)
    habits: Tensor  # (places, features)
    places: Tensor  # (places, features)
    place_query: Tensor  # (places,)
    place_cell: Tensor  # (places,)


def gather(recall: Recall, crowd: Crowd) -> Evidence:
    history, sequences = recall.history, recall.history.sequences
    users = sequences.users[sequences.person[recall.rows]]
    arrays = {
        "source": recall.source,
        "present": recall.present(),
        "ring": history.rings.around(recall.source).astype(np.int64),
        "crowd": crowd.maps(users, recall.source, sequences.local_s[recall.rows]),
        "memories": recall.memories(),
        "memory_place": recall.place,
        "memory_ring": history.ring[recall.past] + len(history.rings) * recall.query,
        "habits": recall.habits(),
        "places": recall.places(),
        "place_query": recall.place_query,
        "place_cell": recall.place_cell,
    }
    return Evidence(**{name: torch.from_numpy(array) for name, array in arrays.items()})
