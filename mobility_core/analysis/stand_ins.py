"""Moving simulated people away from the places that few real people visited."""

from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from mobility_core.arrays import Bools, Floats, Ints
from mobility_core.dataset import Domain, Sequences
from mobility_core.dataset.flows import FEW
from mobility_core.errors import InputError
from mobility_core.flows.trimming import MIN_PEOPLE
from mobility_core.space.sphere import chord_to_km

N_STAND_INS = 6
STAND_IN_KM, STAND_IN_SIDES = 5, 1.5  # how far away one may lie, whichever is more


class StandIns:
    """The places to which simulated people go instead of those that few real people visited."""

    def __init__(self, domain: Domain, visitors: Floats) -> None:
        """`visitors` are noisy counts, so that leaving a place out reveals little about it."""
        cells = domain.cells
        self.is_thin = np.minimum(visitors, domain.cell_counts.visitors) < MIN_PEOPLE
        if not len(named := np.flatnonzero(~self.is_thin)):
            raise InputError(
                f"Every place was visited by {FEW}, so simulated people would give them away. Use "
                "larger cells, or ask for everything."
            )
        ranks = np.arange(min(N_STAND_INS, len(named))) + 1
        chords, nearest = KDTree(cells.vectors[named]).query(cells.vectors, ranks)
        km, self.nearest = chord_to_km(chords), named[nearest]  # (cells, a few)
        is_near = km <= max(STAND_IN_KM, STAND_IN_SIDES * cells.size_km)
        self.weights = np.cumsum(is_near * visitors[self.nearest] / (km + cells.size_km) ** 2, 1)
        self.covered: Bools = is_near[:, 0]

    def moved(self, people: Sequences, homes: Ints, seed: int) -> tuple[Sequences, Ints]:
        """The people and their homes at the stand-ins, less the check-ins that have none.

        Each person keeps to one stand-in for a place, however long they are followed.
        """
        draw = np.random.default_rng([seed, 1]).random(len(homes))

        def stand_in(person: Ints, cell: Ints) -> Ints:
            rows, cell = np.flatnonzero(self.is_thin[cell]), cell.copy()
            weights = self.weights[cell[rows]]
            rank = (weights < draw[person[rows], None] * weights[:, -1:]).sum(axis=1)
            cell[rows] = self.nearest[cell[rows], rank]
            return cell

        people = people[self.covered[people.cell]]
        people = replace(people, cell=stand_in(people.person, people.cell))
        return people, stand_in(np.arange(len(homes)), homes)

    def notes(self, people: Sequences) -> list[str]:
        """What `moved` does to these people."""
        is_thin, is_covered = self.is_thin[people.cell], self.covered[people.cell]
        if not is_thin.any():
            return []
        return [
            f"{is_thin.sum():,} of {len(is_thin):,} check-ins were at places that so few real "
            f"people visited that they could be recognised. Of those, "
            f"{(is_thin & is_covered).sum():,} are moved to places nearby, and "
            f"{(~is_covered).sum():,} are left out."
        ]
