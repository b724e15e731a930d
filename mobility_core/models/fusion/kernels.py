"""Kernel densities around a person's places, which say where they may find a new one."""

from typing import NamedTuple

import numpy as np
import torch
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist
from torch import Tensor

from mobility_core.arrays import Ints
from mobility_core.models.fusion.candidates import Candidates
from mobility_core.space import sphere
from mobility_core.space.cells import Cells

N_NEIGHBOURS = 48
MOST_DISTRICTS = 256
N_SCALES = 3


class Kernels(NamedTuple):
    """The kernels around the places of a batch of queries."""

    narrow: Tensor  # (places, neighbours)
    narrow_slot: Tensor  # each neighbour's column, plus (candidates + 1) x the place's query
    wide: Tensor  # (scales, districts, districts)
    wide_slot: Tensor  # each place's district, plus districts x its query
    district: Tensor  # (queries, candidates)

    def density(self, mass: Tensor, power: Tensor) -> Tensor:
        """The sum over scales of `power` x log density: (queries, candidates).

        `mass` is (places, scales), and `power` is (queries, scales).
        """
        (n_queries, n_candidates), n_districts = self.district.shape, self.wide.shape[1]
        narrow = torch.ones(n_queries * (n_candidates + 1))
        narrow.index_add_(0, self.narrow_slot.ravel(), (mass[:, :1] * self.narrow).ravel())
        narrow = power[:, :1] * narrow.log().view(n_queries, -1)[:, :-1]

        by_district = torch.zeros(len(self.wide), n_queries * n_districts)
        by_district.index_add_(1, self.wide_slot, mass[:, 1:].T)
        wide = (by_district.view(-1, n_queries, n_districts) @ self.wide + 1e-3).log()
        # The axes are (scales, queries, districts).
        wide = (power.T[1:, :, None] * (wide - wide.mean(2, keepdim=True))).sum(0)
        return narrow + wide.gather(1, self.district)


class DistanceKernels:
    """One narrow kernel over each cell's neighbours, and two wide ones between districts.

    A district is a group of adjacent cells. A wide kernel between cells would need a cells x cells
    array. Distances are in cell sides.
    """

    def __init__(self, cells: Cells) -> None:
        tree, ranks = KDTree(cells.vectors), np.arange(min(N_NEIGHBOURS, len(cells))) + 1
        chord, neighbours = tree.query(cells.vectors, ranks)
        # The cell itself comes first, even if it shares its address: (cells, neighbours).
        order = np.argsort(neighbours != np.arange(len(cells))[:, None], axis=1, kind="stable")
        self.neighbours: Ints = np.take_along_axis(neighbours, order, axis=1)
        steps = sphere.chord_to_km(chord) / cells.size_km
        self._narrow = (20 * (ranks > 1) / (1 + steps**2)).astype(np.float32)

        # Evenly spaced in the tree's order, so that districts are small where cells are many.
        centres = cells.vectors[tree.indices[:: len(cells) // MOST_DISTRICTS + 1]]
        self._district = KDTree(centres).query(cells.vectors)[1]
        steps = sphere.chord_to_km(cdist(centres, centres)) / cells.size_km
        wide = np.array([10 / (4 + steps**2), 3 / (16 + steps**2) ** 0.75])
        self._wide = wide.astype(np.float32)

    def around(self, query: Ints, cell: Ints, candidates: Candidates) -> Kernels:
        """The kernels around some places, each of which has a `query` and a `cell`."""
        column = candidates.column.take(
            query[:, None] * len(self._district) + self.neighbours[cell]
        )
        arrays = (
            self._narrow[cell],
            query[:, None] * (len(candidates) + 1) + column,
            self._wide,
            query * self._wide.shape[1] + self._district[cell],
            self._district[candidates.cell],
        )
        return Kernels(*map(torch.from_numpy, arrays))
