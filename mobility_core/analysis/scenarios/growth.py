"""Where the trips of new homes and jobs go: by gravity, with the affinities of the neighbours.

A pair's affinity is its trips over those that gravity gives it. A zone's are interpolated from its
neighbours' by kriging, which trusts a neighbour that is near, of a similar size and well observed,
and does not count twice the neighbours that lie together. A zone that exists is its own neighbour.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import csr_array, eye_array

from mobility_core.analysis.scenarios.changes import NewZone
from mobility_core.analysis.scenarios.network import Network
from mobility_core.arrays import Floats, Ints
from mobility_core.flows.deterrence import Curve

# These were chosen by leaving out each BART station and each Kansas City tract in turn.
NEIGHBOURS = 40
RANGE = 0.8  # over which affinities are alike, in the median distance to the neighbours
SIZE_WEIGHT = 0.05  # what a difference in log size adds to that distance
SHARED = 3  # the variance of what all the neighbours have in common, against 1 for what is local
NUGGET, SAMPLING_NOISE = 0.04, 5  # a neighbour's own variance, and that at one trip a pair
LEAST_ROOT = 0.05  # the smallest square root of an affinity
COPIED = 0.25  # the share of the new trips that go just where the neighbours' do


@dataclass(frozen=True)
class Growth:
    """One end of the added trips. For jobs, the tables and costs are read from column to row."""

    network: Network
    curve: Curve
    trips: csr_array  # today's, with a row for each place at this end
    added: Floats  # the trips that each place gains at this end
    opposite: Floats  # and at the other
    is_arrivals: bool

    @classmethod
    def both(
        cls, network: Network, curve: Curve, trips: csr_array, homes: Floats, jobs: Floats
    ) -> tuple[Self, Self]:
        homes, jobs = homes.clip(0), jobs.clip(0)
        sending = cls(network, curve, trips, homes, jobs, is_arrivals=False)
        return sending, cls(network, curve, csr_array(trips.T), jobs, homes, is_arrivals=True)

    def new_trips(self) -> csr_array:
        """(places, places): the added trips. Those that have growth at both ends get half here."""
        places, n = np.flatnonzero(self.added), len(self.network)
        rows = np.reshape(
            [self.added[each] * self._shares(each) for each in places.tolist()], (-1, n)
        )
        return eye_array(n, format="csr")[places].T @ csr_array(rows)

    def taken(self) -> Floats:
        """The trips that new zones take from each place: most from the large and near ones."""
        trips, here = self._from_neighbours * self.added, self._totals[0]
        places = np.flatnonzero(trips).tolist()
        return sum((trips[n] * self.network.substitutes(n, here) for n in places), 0 * here)

    @cached_property
    def _from_neighbours(self) -> Floats:
        shares = {
            each.zone: each.from_neighbours for each in self.network.scenario.of_kind(NewZone)
        }
        return np.array([shares.get(id, 0) for id in self.network.ids])

    @cached_property
    def _totals(self) -> tuple[Floats, Floats]:
        """Today's, at this end and at the other."""
        return self.trips.sum(axis=1), self.trips.sum(axis=0)

    def _shares(self, place: int) -> Floats:
        (near, weights, precision), (here, there) = self._kriging(place), self._totals
        own, trips = (np.arange(len(near)), near), self.trips[near].toarray()
        pull, trips[own] = there - self.trips.diagonal(), 0
        expected = _normalised(self._friction(near) * pull) * trips.sum(axis=1, keepdims=True)
        # Square roots have about the same noise, whatever their size.
        roots = np.sqrt(np.divide(trips, expected, out=np.ones_like(trips), where=expected > 0)) - 1
        # A neighbour has no affinity with itself, so that is interpolated from the others too.
        roots[own] = -(precision * roots[:, near].T).sum(axis=1) / precision.diagonal()
        affinity = (1 + weights @ roots).clip(LEAST_ROOT) ** 2
        [friction] = self._friction([place])
        shares = _normalised(friction * (pull + self.opposite / 2) * affinity)
        # A trip that is taken from a neighbour keeps its other end.
        copied = COPIED + (1 - COPIED) * self._from_neighbours[place]
        theirs = _normalised(weights.clip(0) @ _normalised(trips) * (friction > 0))
        shares = _normalised((1 - copied) * shares + copied * theirs)

        # A zone's stays are taken to grow with the geometric mean of its two ends.
        size, grown = np.sqrt([here * there, (here + self.added) * (there + self.opposite)])
        rate = weights.clip(0) @ self.trips.diagonal()[near] / max(weights.clip(0) @ size[near], 1)
        staying = min(rate * (grown - size)[place] / self.added[place], 0.99) if shares.any() else 1
        shares *= 1 - staying
        shares[place] = staying / 2 if self.opposite[place] else staying
        return shares

    def _kriging(self, place: int) -> tuple[Ints, Floats, Floats]:
        """The neighbours, their weights, and the inverse of their covariance."""
        totals = self._totals[0]
        near = self.network.neighbours(place, totals > 0, NEIGHBOURS)
        both = np.append(near, place)
        size = np.log1p(sum(self._totals) + self.added + self.opposite)[both]
        km = self.network.km(both[:, None], both)
        apart = km / max(RANGE * np.median(km[-1]), 1e-6)
        covariance = SHARED + np.exp(-apart - SIZE_WEIGHT * np.abs(size[:, None] - size))
        noise = NUGGET + SAMPLING_NOISE * len(totals) / totals[near]
        precision = np.linalg.inv(covariance[:-1, :-1] + np.diag(noise))
        return near, precision @ covariance[-1, :-1], precision

    def _friction(self, places: Ints | list[int]) -> Floats:
        ends = np.array(places, int)[:, None], self.network.every
        return self.curve.friction(self.network.today(*(ends[::-1] if self.is_arrivals else ends)))


def _normalised(rows: Floats) -> Floats:
    return rows / rows.sum(axis=-1, keepdims=True).clip(1e-300)
