"""A smooth stand-in for the trips on pairs that few people travelled."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.sparse import csr_array

from mobility_core.arrays import Bools, Floats, Ints
from mobility_core.dataset import Domain
from mobility_core.dataset.cell_counts import SHORTEST_KM, WELL_OBSERVED, column
from mobility_core.space.costs import CostRings
from mobility_core.space.rings import Rings

NOBODY = 1e-9  # departures from a place that nobody left, so that its row still has a shape
USUAL_EXPONENT = 1.5
PRIOR_WEIGHT = 5  # of that exponent, in nats per unit squared


@dataclass(frozen=True, eq=False)
class Background:
    """A gravity law among `places`, which counts people rather than trips.

    A place's moves on rare pairs are shared among them in proportion to the destination's
    visitors, over a power of the distance. Nothing here depends on who went where.
    """

    domain: Domain
    interval: int | None
    places: Ints  # the cells that host the others, (places,)
    merge: csr_array  # true where a cell counts as part of a place, (cells, places)

    @cached_property
    def common(self) -> csr_array:
        """(places, places): true where enough people travelled between the hosts themselves."""
        return self.domain.cell_counts.common_pairs(self.interval)[self.places][:, self.places]

    @cached_property
    def people(self) -> Floats:
        """Those who stayed and those who moved, on each place's rare pairs: (2, places)."""
        cell_counts = self.domain.cell_counts
        if (rare := cell_counts.rare(self.interval)) is None:
            return np.outer(
                [0, 1], cell_counts.departing[:, column(self.interval)] @ self.merge + NOBODY
            )
        counted = rare.people @ self.merge
        # Whether a handful of people stayed or left is theirs to know: lean on all places.
        usual = (counted.sum(axis=1, keepdims=True) + 0.5) / (counted.sum() + 1)
        total = counted.sum(axis=0)
        return (counted + WELL_OBSERVED * usual) / (total + WELL_OBSERVED) * (total + NOBODY)

    def shares(self, run: slice) -> Floats:
        """Where the rare moves from a run of the places go: (run, places). 0 on other pairs."""
        cells = self.domain.cells
        km = np.array([cells.distance_km(each, self.places) for each in self.places[run]])
        pull = self._rare(run) * self._visitors * km.clip(SHORTEST_KM) ** -self._exponent
        return pull / pull.sum(axis=1, keepdims=True).clip(1e-300)

    def _rare(self, run: slice) -> Bools:
        rare = ~self.common[run].toarray()
        np.fill_diagonal(rare[:, run], False)
        if self.domain.within:
            regions = self.domain.regions[self.places]
            rare &= regions[run, None] == regions
        return rare

    @cached_property
    def _visitors(self) -> Floats:
        return self.domain.cell_counts.visitors @ self.merge

    @cached_property
    def _exponent(self) -> float:
        """The likeliest, given the mean log length of the rare moves."""
        rare, rings = self.domain.cell_counts.rare(self.interval), self.domain.rings
        if rare is None or len(self.places) < 2:
            return USUAL_EXPONENT
        rings = Rings.over(rings.cells) if isinstance(rings, CostRings) else rings  # it goes by km
        within = np.array(
            [
                np.bincount(ring, self._visitors * self._rare(slice(n, n + 1))[0], len(rings))[1:]
                for n, place in enumerate(self.places)
                for ring in rings.around(np.array([place]))[:, self.places]
            ]
        )
        reaches = within.any(axis=1)
        movers, seen = self.people[1, reaches], rare.log_km

        def surprise(exponent: float) -> float:
            log_z = np.log(within[reaches] @ rings.middles_km[1:] ** -exponent)
            prior = PRIOR_WEIGHT * (exponent - USUAL_EXPONENT) ** 2
            return float(movers @ (exponent * seen + log_z) + prior)

        return minimize_scalar(surprise, bounds=(0, 4)).x
