"""All that the simulator knows of places: how many people visit each, when, and from where."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from mobility_core.arrays import Floats, Ints
from mobility_core.dataset import Domain, Sequences
from mobility_core.durations import DAY
from mobility_core.flows.trimming import MIN_PEOPLE

N_PARTS = 6  # of the day
QUIET = N_PARTS  # the row of `appeal` that favours busy places less, at any time


class Crowd:
    """Counts of distinct people. Apart from visitors, counts of too few people are not stored."""

    def __init__(
        self, domain: Domain, visitors: Floats, pairs: Ints, appeal: Floats, ring_appeal: Floats
    ) -> None:
        self.arrays: dict[str, NDArray[Any]] = {
            "visitors": visitors,
            "pairs": pairs,
            "appeal": appeal,
            "ring_appeal": ring_appeal,
        }
        self.rings, self.visitors = domain.rings, visitors
        self.appeal = appeal  # the visitors in each part of the day, then `QUIET`: (rows, cells)
        self.ring_appeal = ring_appeal  # its sum around each cell, (rows, cells, rings)
        by_part = appeal[:N_PARTS] / appeal[:N_PARTS].sum(axis=1, keepdims=True)
        self.lift = by_part / by_part.mean(axis=0)  # how busy, relative to usual: (parts, cells)
        origin, destination, people = pairs.T
        shape = (len(self.visitors),) * 2
        self.moves = csr_array((people.astype(np.float32), (origin, destination)), shape)

    @classmethod
    def count(cls, domain: Domain, learned: Sequences, noise: Floats | float = 1.0) -> Self:
        """Each cell's figures are multiplied by its `noise`."""
        rings, cell, n_cells = domain.rings, learned.cell.astype(np.int64), len(domain.cells)
        visitors, noise = domain.cell_counts.visitors.clip(0.5), np.broadcast_to(noise, n_cells)
        moved = np.flatnonzero(learned.linked & (cell != np.roll(cell, 1)))
        pair, people = _people(cell[moved - 1] * n_cells + cell[moved], learned.person[moved])
        origin, destination = np.divmod(pair, n_cells)
        noisy = np.rint(people * noise[origin] * noise[destination]).astype(int)
        pairs = np.c_[origin, destination, noisy][np.minimum(people, noisy) >= MIN_PEOPLE]

        slot, people = _people(part_of_day(learned.local_s) * n_cells + cell, learned.person)
        usual = np.bincount(slot // n_cells, people, N_PARTS) / visitors.sum()
        by_part = np.outer(usual, visitors).clip(0.25, MIN_PEOPLE / 2)
        by_part.flat[slot[people >= MIN_PEOPLE]] = people[people >= MIN_PEOPLE]
        visitors = (visitors * noise).clip(0.5).astype(np.float32)
        # Rounded to quarters, so that floating-point sums and differences are exact.
        appeal = np.round(4 * np.vstack([by_part * noise, visitors**0.6])).clip(1) / 4

        batches = np.array_split(np.arange(n_cells), n_cells // 256 + 1)
        rows = (row.astype(np.intp) for batch in batches for row in rings.around(batch))
        by_ring = [[np.bincount(row, each, len(rings)) for each in appeal] for row in rows]
        ring_appeal = np.array(by_ring, np.float32).swapaxes(0, 1)
        return cls(domain, visitors, pairs, appeal.astype(np.float32), ring_appeal)


def part_of_day(local_s: Floats) -> Ints:
    return (local_s // (DAY / N_PARTS)).astype(int) % N_PARTS


def _people(key: Ints, person: Ints) -> tuple[Ints, Ints]:
    """The distinct keys, and how many people have each."""
    n_people = int(person.max(initial=0)) + 1
    return np.unique(np.unique(key * n_people + person) // n_people, return_counts=True)
