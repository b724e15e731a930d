"""The distribution of the next place, as a mixture of three kinds of component.

A person returns to a place that they know, explores a new one by a gravity model, or follows a move
that the crowd makes. This extends the model of exploration and preferential return (EPR).
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from mobility_core.arrays import Floats, Ints
from mobility_core.models.simulator.crowd import QUIET, part_of_day
from mobility_core.models.simulator.memory import Memory

# There are four searches for a new place. Three are centred on the check-in this many steps back,
# and the last on the person's anchor. The second favours busy places less than the others do.
CENTRES_BACK = (0, 0, 5)
IS_QUIET = np.array([False, True, False, False])
N_SEARCHES = len(IS_QUIET)
TINY = 1e-12  # added to probabilities, so that no place is ruled out


class Searches:
    """Gravity models over the cells that a person does not remember.

    The first two axes of each array are (queries, searches).
    """

    def __init__(self, memory: Memory, wait_s: Floats) -> None:
        crowd, due_s = memory.crowd, memory.local_s[:, :1] + np.nan_to_num(wait_s)[:, None]
        self.centre = np.c_[memory.cell.take(CENTRES_BACK, axis=1, mode="clip"), memory.anchor]
        self.row = np.where(IS_QUIET, QUIET, part_of_day(due_s))  # of the crowd's `appeal`
        left = crowd.ring_appeal[self.row, self.centre]
        query, cell = np.divmod(np.flatnonzero(memory.cell_visits > 0), memory.cell_visits.shape[1])
        for n in range(N_SEARCHES):
            slot = query * left.shape[2] + crowd.rings.between(self.centre[query, n], cell)
            known = np.bincount(slot, crowd.appeal[self.row[query, n], cell], left[:, n].size)
            left[:, n] -= known.reshape(len(left), -1)
        self.appeal = left * (left > 0.2)  # of the unvisited cells in each ring


class Mixture(NamedTuple):
    """The weight of each component. A query's weights add up to 1."""

    memory: Memory
    searches: Searches
    returning: Tensor  # to the place of each memory, and then home: (queries, memories + 1)
    exploring: Tensor  # a new place in each ring of each search, (queries, searches, rings)
    following: Tensor  # the crowd from here to a new place, (queries, 1)

    def chances(self) -> Floats:
        """The probability of every cell: (queries, cells)."""
        memory, crowd, (exploring, following) = self.memory, self.memory.crowd, self._per_unit()
        row, centre = self.searches.row, self.searches.centre
        chances = sum(
            crowd.appeal[row[:, n]] * crowd.rings.spread(exploring[:, n].numpy(), centre[:, n])
            for n in range(N_SEARCHES)
        )
        chances = chances * (memory.cell_visits == 0)
        chances = chances + following.numpy() * memory.new_moves.toarray()
        query = np.arange(len(exploring))[:, None]
        np.add.at(chances, (query, memory.known), self.returning.numpy())
        return chances

    def chance_of(self, cell: Ints) -> Tensor:
        """The differentiable probability of one cell per query, with no pass over the others."""
        memory, crowd, (exploring, following) = self.memory, self.memory.crowd, self._per_unit()
        pairs, column = (np.arange(len(cell)), cell), cell[:, None]
        ring = torch.from_numpy(crowd.rings.between(self.searches.centre, column))
        appeal = crowd.appeal[self.searches.row, column] * (memory.cell_visits[pairs] == 0)[:, None]
        return (
            (self.returning * torch.from_numpy(memory.known == column)).sum(1)
            + (exploring.gather(2, ring[..., None])[..., 0] * torch.from_numpy(appeal)).sum(1)
            + following[:, 0] * torch.from_numpy(memory.new_moves[pairs])
        )

    def draw(self, random: np.random.Generator) -> Ints:
        """Sample a cell for each query: first a component, and then a cell from it."""
        memory, crowd, n_memories = self.memory, self.memory.crowd, self.returning.shape[1]
        weights = torch.cat([self.returning, self.exploring.flatten(1), self.following], 1)
        component = draw(weights, random)[:, 0]
        cell = memory.known[np.arange(len(component)), component.clip(max=n_memories - 1)]
        search, ring = np.divmod(component - n_memories, self.exploring.shape[2])

        who = np.flatnonzero((search >= 0) & (search < N_SEARCHES))
        centre, row = (each[who, search[who]] for each in (self.searches.centre, self.searches.row))
        in_ring = crowd.rings.around(centre) == ring[who, None].astype(np.uint8)
        found = np.flatnonzero(in_ring & (memory.cell_visits[who] == 0))
        query, new = np.divmod(found, in_ring.shape[1])
        cell[who] = new[_draw_in_groups(crowd.appeal[row[query], new], query, random)]

        moves = memory.new_moves[search == N_SEARCHES].tocoo()
        cell[search == N_SEARCHES] = moves.col[_draw_in_groups(moves.data, moves.row, random)]
        return cell

    def with_return_chance(self, chance: Floats) -> "Mixture":
        """Reweighted so that each query returns with that `chance`, if it can go anywhere else."""
        away = self.exploring.sum((1, 2)) + self.following[:, 0] + TINY
        total = away * torch.from_numpy(chance / (1 - chance)).float()
        return self._replace(returning=total[:, None] * (self.returning + TINY).log().softmax(1))

    def _per_unit(self) -> tuple[Tensor, Tensor]:
        """The weight of exploring per unit of appeal, and of following per person who moved."""
        appeal, movers = self.searches.appeal, self.memory.new_moves.sum(axis=1)[:, None]
        return (
            self.exploring / torch.from_numpy(appeal).clamp(min=0.2),
            self.following / torch.from_numpy(movers).clamp(min=1),
        )


def draw(chances: Tensor, random: np.random.Generator, n: int = 1) -> Ints:
    """Sample `n` columns for each row, in proportion to the `chances`: (rows, n)."""
    total = chances.cumsum(1)
    drawn = torch.from_numpy(1 - random.random((len(total), n), np.float32)) * total[:, -1:]
    return torch.searchsorted(total, drawn).numpy()


def _draw_in_groups(weights: Floats, group: Ints, random: np.random.Generator) -> Ints:
    """One position from each run of equal `group`, in proportion to the weights."""
    total = np.r_[0, np.cumsum(weights, dtype=float)]
    bounds = np.flatnonzero(np.diff(group, prepend=-1, append=-1))
    drawn = random.uniform(total[bounds[:-1]], total[bounds[1:]])
    return np.minimum(np.searchsorted(total, drawn, "right"), bounds[1:]) - 1
