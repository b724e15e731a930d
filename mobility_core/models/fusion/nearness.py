"""Kernel densities around a person's places, which say where they may find a new one."""

import numpy as np
import torch
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist
from torch import Tensor

from mobility_core.arrays import Ints
from mobility_core.space import sphere
from mobility_core.space.cells import Cells

N_NEIGHBOURS = 48
MOST_DISTRICTS = 256
N_SCALES = 3


class Nearness:
    """One narrow kernel over each cell's neighbours, and two wide ones between districts.

    A district is a group of adjacent cells. Districts keep a wide kernel from costing cells x
    cells. Distances are in cell sides.
    """

    def __init__(self, cells: Cells) -> None:
        tree, ranks = KDTree(cells.vectors), np.arange(min(N_NEIGHBOURS, len(cells))) + 1
        chord, neighbours = tree.query(cells.vectors, ranks)
        self.neighbours: Ints = neighbours  # the cell itself first, (cells, neighbours)
        steps = sphere.chord_to_km(chord) / cells.size_km
        self._narrow = torch.tensor(20 * (ranks > 1) / (1 + steps**2), dtype=torch.float32)

        # Evenly spaced in the tree's order, so that districts are small where cells are many.
        seats = cells.vectors[tree.indices[:: len(cells) // MOST_DISTRICTS + 1]]
        self._district = torch.from_numpy(KDTree(seats).query(cells.vectors)[1])
        steps = sphere.chord_to_km(cdist(seats, seats)) / cells.size_km
        wide = np.array([10 / (4 + steps**2), 3 / (16 + steps**2) ** 0.75])
        self._wide = torch.tensor(wide, dtype=torch.float32)

    def around(self, query: Tensor, cell: Tensor, mass: Tensor, power: Tensor) -> Tensor:
        """The sum over scales of `power` x log density: (queries, cells).

        Each place has a `query`, a `cell` and a `mass` at each scale. `power` is (queries, scales).
        """
        n_queries, n_cells, n_districts = len(power), len(self._district), self._wide.shape[1]
        slot = query[:, None] * n_cells + torch.from_numpy(self.neighbours)[cell]
        spilled = mass[:, :1] * self._narrow[cell]
        narrow = torch.ones(n_queries * n_cells).index_add_(0, slot.ravel(), spilled.ravel())
        narrow = power[:, :1] * narrow.log().view(n_queries, n_cells)

        slot = query * n_districts + self._district[cell]
        held = torch.zeros(len(self._wide), n_queries * n_districts)
        held = held.index_add_(1, slot, mass[:, 1:].T).view(-1, n_queries, n_districts)
        wide = (held @ self._wide + 1e-3).log()  # (scales, queries, districts)
        wide = (power.T[1:, :, None] * (wide - wide.mean(2, keepdim=True))).sum(0)
        return narrow + wide.gather(1, self._district.expand(n_queries, -1))
