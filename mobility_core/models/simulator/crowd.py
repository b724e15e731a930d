"""All that the simulator knows of places: how many people visit each, when, and from where."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import softmax

from mobility_core.arrays import Floats, Ints
from mobility_core.dataset import Domain, Sequences
from mobility_core.durations import DAY
from mobility_core.flows.trimming import WELL_OBSERVED

N_PARTS = 6  # of the day
QUIET = N_PARTS  # the row of `appeal` that favours busy places less, at any time


class Crowd:
    """A person counts once in each figure. Of figures with few people, only visitors are kept."""

    def __init__(
        self, domain: Domain, pairs: Ints, appeal: Floats, ring_appeal: Floats, presence: Floats
    ) -> None:
        self.arrays: dict[str, NDArray[Any]] = {
            "pairs": pairs,
            "appeal": appeal,
            "ring_appeal": ring_appeal,
            "presence": presence,
        }
        self.rings, self.visitors = domain.rings, _visitors(domain)
        self.appeal = appeal  # the visitors in each part of the day, then `QUIET`: (rows, cells)
        self.ring_appeal = ring_appeal  # its sum around each cell, (rows, cells, rings)
        self.presence = presence  # where a person is at a random check-in, (cells,)
        by_part = appeal[:N_PARTS] / appeal[:N_PARTS].sum(axis=1, keepdims=True)
        self.timeliness = by_part / by_part.mean(axis=0)  # 1 if usual, (parts, cells)
        origin, destination, people = pairs.T
        shape = (len(self.visitors),) * 2
        self.moves = csr_array((people.astype(np.float32), (origin, destination)), shape)

    @classmethod
    def count(cls, domain: Domain, learned: Sequences) -> Self:
        rings, visitors, cell = domain.rings, _visitors(domain), learned.cell.astype(np.int64)
        n_cells = len(visitors)
        moved = np.flatnonzero(learned.linked & (cell != np.roll(cell, 1)))
        pair, people = _people(cell[moved - 1] * n_cells + cell[moved], learned.person[moved])
        pairs = np.c_[*np.divmod(pair, n_cells), people][people >= WELL_OBSERVED]

        slot, people = _people(part_of_day(learned.local_s) * n_cells + cell, learned.person)
        usual = np.bincount(slot // n_cells, people, N_PARTS) / visitors.sum()
        by_part = np.outer(usual, visitors).clip(0.25, WELL_OBSERVED / 2)
        by_part.flat[slot[people >= WELL_OBSERVED]] = people[people >= WELL_OBSERVED]
        # In quarters, so that sums and differences are exact.
        appeal = np.round(4 * np.vstack([by_part, visitors**0.6])) / 4

        batches = np.array_split(np.arange(n_cells), n_cells // 256 + 1)
        rows = (row.astype(np.intp) for batch in batches for row in rings.around(batch))
        by_ring = [[np.bincount(row, each, len(rings)) for each in appeal] for row in rows]
        ring_appeal = np.array(by_ring, np.float32).swapaxes(0, 1)
        presence = _presence(visitors, learned)
        return cls(domain, pairs, appeal.astype(np.float32), ring_appeal, presence)


def part_of_day(local_s: Floats) -> Ints:
    return (local_s // (DAY / N_PARTS)).astype(int) % N_PARTS


def _people(key: Ints, person: Ints) -> tuple[Ints, Ints]:
    """The distinct keys, and how many people have each."""
    n_people = int(person.max(initial=0)) + 1
    return np.unique(np.unique(key * n_people + person) // n_people, return_counts=True)


def _visitors(domain: Domain) -> Floats:
    return domain.cell_counts.visitors.clip(min=0.5).astype(np.float32)


def _presence(visitors: Floats, learned: Sequences) -> Floats:
    """A power of the visitors, under which people are in places as busy as the real ones are."""
    busy, per_person = np.log(visitors, dtype=float), np.bincount(learned.person)
    wanted = np.average(busy[learned.cell], weights=1 / per_person[learned.person])
    choices = softmax(np.linspace(0.5, 2, 31)[:, None] * busy, axis=1)
    return choices[np.abs(choices @ busy - wanted).argmin()]
