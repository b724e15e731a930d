"""Cell vectors from walks on the graph of transitions (MSSRM Eq. 7 to 15)."""

import numpy as np
import torch
from scipy.sparse import csr_array

from mobility_core.arrays import Ints
from mobility_core.models.descent import Adam, descend
from mobility_core.progress import Progress

WALKS_PER_CELL = 10
WINDOW = 10
CELLS_PER_STEP = 256
VISITS_PER_CELL = 32


def walks(graph: csr_array, p: float, q: float, length: int, random: np.random.Generator) -> Ints:
    """Second-order walks (Eq. 12 to 14), as (walks, length). A dead end pads its walk with -1.

    All walks advance together. Each proposes an edge by weight and accepts it in proportion to
    its bias, which is exact and needs no table per pair of edges.
    """
    graph = graph.sorted_indices()
    n_cells, degree = graph.shape[0], np.diff(graph.indptr)
    edges = np.repeat(np.arange(n_cells), degree) * n_cells + graph.indices
    cumulative = np.r_[0, np.cumsum(graph.data)]

    def propose(here: Ints) -> Ints:
        drawn = random.uniform(cumulative[graph.indptr[here]], cumulative[graph.indptr[here + 1]])
        return graph.indices[np.searchsorted(cumulative, drawn, "right") - 1]

    def accept(before: Ints, there: Ints) -> np.ndarray:
        pair = before * n_cells + there
        adjacent = edges.take(np.searchsorted(edges, pair), mode="clip") == pair
        bias = np.select([there == before, adjacent], [1 / p, 1], 1 / q)
        return random.random(len(bias)) * max(1 / p, 1, 1 / q) < bias

    path = np.full((np.count_nonzero(degree) * WALKS_PER_CELL, length), -1)
    path[:, 0] = np.repeat(np.flatnonzero(degree), WALKS_PER_CELL)
    path[:, 1] = propose(path[:, 0])
    for step in range(2, length):
        waiting = np.flatnonzero((path[:, step - 1] >= 0) & (degree[path[:, step - 1]] > 0))
        while len(waiting):
            path[waiting, step] = propose(path[waiting, step - 1])
            waiting = waiting[~accept(path[waiting, step - 2], path[waiting, step])]
    return path


def embed(
    path: Ints, start: torch.Tensor, steps: int, random: np.random.Generator, progress: Progress
) -> torch.Tensor:
    """Improve `start`, (cells, size), by Eq. 11 with its full softmax over the cells."""
    padded = np.pad(path, ((0, 0), (WINDOW, WINDOW)), constant_values=-1).ravel()
    visits = np.argsort(padded, kind="stable")
    cells, first, n_visits = np.unique(padded[visits], return_index=True, return_counts=True)
    around = np.r_[-WINDOW:0, 1 : WINDOW + 1]

    vectors = start.clone().requires_grad_()

    def loss() -> torch.Tensor:
        chosen = 1 + random.permutation(len(cells) - 1)[:CELLS_PER_STEP]  # 0 is the padding
        drawn = first[chosen] + random.integers(
            n_visits[chosen], size=(VISITS_PER_CELL, len(chosen))
        )
        seen = padded[visits[drawn.T][..., None] + around].reshape(len(chosen), -1)
        neighbours = torch.as_tensor(seen, device=start.device)
        log_p = (vectors[cells[chosen]] @ vectors.T).log_softmax(dim=1)
        return -log_p.gather(1, neighbours.clamp(min=0))[neighbours >= 0].mean()

    for step in descend((loss() for _ in range(steps)), [Adam([vectors], rate=0.01)]):
        progress(step / steps, "Learning how places are connected")
    return vectors.detach()
