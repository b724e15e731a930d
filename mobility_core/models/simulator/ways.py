"""The ways to a next place: back to a known one, out by gravity, or along the crowd's moves."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from mobility_core.arrays import Floats, Ints
from mobility_core.models.simulator.crowd import QUIET, part_of_day
from mobility_core.models.simulator.memory import Memory

# A new place is sought around the present one, twice; an earlier one; and the top place.
CENTRES_BACK = (0, 0, 5)
IS_QUIET = np.array([False, True, False, False])
N_SEARCHES = len(IS_QUIET)
TINY = 1e-12  # no place is ruled out


class Searches:
    """Among the cells that a person does not remember. Arrays start with (queries, searches)."""

    def __init__(self, memory: Memory, wait_s: Floats) -> None:
        crowd, due_s = memory.crowd, memory.local_s[:, :1] + np.nan_to_num(wait_s)[:, None]
        self.centre = np.c_[memory.cell.take(CENTRES_BACK, axis=1, mode="clip"), memory.top]
        self.row = np.where(IS_QUIET, QUIET, part_of_day(due_s))  # of the crowd's `appeal`
        left = crowd.ring_appeal[self.row, self.centre]
        query, cell = np.divmod(np.flatnonzero(memory.recalled > 0), memory.recalled.shape[1])
        for n in range(N_SEARCHES):
            slot = query * left.shape[2] + crowd.rings.between(self.centre[query, n], cell)
            known = np.bincount(slot, crowd.appeal[self.row[query, n], cell], left[:, n].size)
            left[:, n] -= known.reshape(len(left), -1)
        self.appeal = left * (left > 0.2)  # in each ring


class Ways(NamedTuple):
    """The chance of each way. Together, a query's add up to 1."""

    memory: Memory
    searches: Searches
    back: Tensor  # to the place of each memory, and then home: (queries, memories + 1)
    out: Tensor  # to a new place in each ring of each search, (queries, searches, rings)
    along: Tensor  # to a new place to which the crowd goes from here, (queries, 1)

    def chances(self) -> Floats:
        """Of every cell: (queries, cells)."""
        memory, crowd, (out, along) = self.memory, self.memory.crowd, self._per_unit()
        chances = sum(
            crowd.appeal[row] * crowd.rings.spread(out[:, n].numpy(), centre)
            for n, (row, centre) in enumerate(
                zip(self.searches.row.T, self.searches.centre.T, strict=True)
            )
        )
        chances = chances * (memory.recalled == 0) + along.numpy() * memory.new_moves.toarray()
        np.add.at(chances, (np.arange(len(out))[:, None], memory.known), self.back.numpy())
        return chances

    def chance_of(self, cell: Ints) -> Tensor:
        """Of one cell for each query, with a gradient, and with no pass over the others."""
        memory, crowd, (out, along) = self.memory, self.memory.crowd, self._per_unit()
        pairs, column = (np.arange(len(cell)), cell), cell[:, None]
        ring = torch.from_numpy(crowd.rings.between(self.searches.centre, column))
        appeal = crowd.appeal[self.searches.row, column] * (memory.recalled[pairs] == 0)[:, None]
        return (
            (self.back * torch.from_numpy(memory.known == column)).sum(1)
            + (out.gather(2, ring[..., None])[..., 0] * torch.from_numpy(appeal)).sum(1)
            + along[:, 0] * torch.from_numpy(memory.new_moves[pairs])
        )

    def draw(self, random: np.random.Generator) -> Ints:
        """A cell for each query, by `chances` but without working them out."""
        memory, crowd, n_memories = self.memory, self.memory.crowd, self.back.shape[1]
        way = draw(torch.cat([self.back, self.out.flatten(1), self.along], 1), random)[:, 0]
        cell = memory.known[np.arange(len(way)), way.clip(max=n_memories - 1)]
        search, ring = np.divmod(way - n_memories, self.out.shape[2])

        out = np.flatnonzero((search >= 0) & (search < N_SEARCHES))
        centre, row = (each[out, search[out]] for each in (self.searches.centre, self.searches.row))
        in_ring = crowd.rings.around(centre) == ring[out, None].astype(np.uint8)
        found = np.flatnonzero(in_ring & (memory.recalled[out] == 0))
        query, new = np.divmod(found, in_ring.shape[1])
        cell[out] = new[_draw_in_groups(crowd.appeal[row[query], new], query, random)]

        moves = memory.new_moves[search == N_SEARCHES].tocoo()
        cell[search == N_SEARCHES] = moves.col[_draw_in_groups(moves.data, moves.row, random)]
        return cell

    def going_back(self, chance: Floats) -> "Ways":
        """With that `chance` of a known place, for each query that has anywhere else to go."""
        away = self.out.sum((1, 2)) + self.along[:, 0] + TINY
        total = away * torch.from_numpy(chance / (1 - chance)).float()
        return self._replace(back=total[:, None] * (self.back + TINY).log().softmax(1))

    def _per_unit(self) -> tuple[Tensor, Tensor]:
        """`out` and `along`, for each unit of appeal and each mover among whom they are shared."""
        appeal, movers = self.searches.appeal, self.memory.new_moves.sum(axis=1)[:, None]
        return (
            self.out / torch.from_numpy(appeal).clamp(min=0.2),
            self.along / torch.from_numpy(movers).clamp(min=1),
        )


def draw(chances: Tensor, random: np.random.Generator, n: int = 1) -> Ints:
    """So many columns for each row: (rows, n)."""
    total = chances.cumsum(1)
    drawn = torch.from_numpy(1 - random.random((len(total), n), np.float32)) * total[:, -1:]
    return torch.searchsorted(total, drawn).numpy()


def _draw_in_groups(weights: Floats, group: Ints, random: np.random.Generator) -> Ints:
    """One position from each run of equal `group`, in proportion to the weights."""
    total = np.r_[0, np.cumsum(weights, dtype=float)]
    bounds = np.flatnonzero(np.diff(group, prepend=-1, append=-1))
    drawn = random.uniform(total[bounds[:-1]], total[bounds[1:]])
    return np.minimum(np.searchsorted(total, drawn, "right"), bounds[1:]) - 1
