"""The negative log-likelihood of counted transitions (Eq. 8), and its gradient."""

from copy import copy
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from mobility_core.arrays import Floats, Ints, renumber
from mobility_core.dataset import Domain, Transitions
from mobility_core.models.latent.factors import Factors
from mobility_core.models.latent.normaliser import Normaliser, Pull
from mobility_core.models.latent.sampling import sampled


class Tally(NamedTuple):
    """The expected counts of transitions for each traveller type, as in the E step of EM."""

    departures: Floats  # (sources, types, intervals)
    lengths: Floats  # (types, intervals, rings)


class Likelihood:
    """Holds the sufficient statistics of the moves.

    A subset or a bootstrap sample of the moves can reuse the `normaliser` of all of them.
    """

    def __init__(
        self, domain: Domain, moves: Transitions, normaliser: Normaliser | None = None
    ) -> None:
        n_cells, self._n_intervals = len(domain.cells), len(domain.intervals)
        self.normaliser = normaliser or Normaliser(domain, renumber(moves.origin)[0])
        sources = self.normaliser.sources
        source = np.searchsorted(sources, np.arange(n_cells)).astype(np.int32)[moves.origin]
        _, person = renumber(moves.person)
        ring = domain.rings.between(moves.origin, moves.destination)

        def by_person(column: Ints, width: int) -> csr_array:
            return csr_array((moves.count, (person, column)), shape=(person.max() + 1, width))

        self.cells = domain.cells
        self.pairs = csr_array((moves.count, (moves.origin, moves.destination)), (n_cells,) * 2)
        self.arrivals: Floats = self.pairs.sum(axis=0)
        self.stays: Floats = self.pairs.diagonal()
        self._departures = by_person(
            source * self._n_intervals + moves.interval, len(sources) * self._n_intervals
        )
        self._lengths = by_person(
            moves.interval * len(domain.rings) + ring, self._n_intervals * len(domain.rings)
        )
        self.n_people = self._lengths.shape[0]

    def sampled(
        self, near: Factors, tally: Tally, random: np.random.Generator, per_move: float = 8
    ) -> Self:
        """A faster approximation from a sample of the pairs, good for factors close to `near`."""
        quick = copy(self)
        quick.normaliser = sampled(
            self.normaliser, near, tally.departures, self.pairs, per_move, random
        )
        return quick

    def tally(self, membership: Floats | None = None) -> Tally:
        """Share each person's transitions by `membership`, (people, types); by default one type."""
        if membership is None:
            membership = np.ones((self.n_people, 1))
        n_types = membership.shape[1]
        departures = (self._departures.T @ membership).reshape(-1, self._n_intervals, n_types)
        lengths = (self._lengths.T @ membership).T.reshape(n_types, self._n_intervals, -1)
        return Tally(np.ascontiguousarray(departures.transpose(0, 2, 1)), lengths)

    def loss(self, factors: Factors, tally: Tally) -> tuple[float, Factors]:
        log_z, expected = self.normaliser.total(factors, tally.departures)
        seen = Factors(
            tally.lengths,
            self.arrivals,
            self.pairs @ factors.v,
            self.pairs.T @ factors.u,
            self.stays,
        )
        # u . seen.u and v . seen.v each count every affinity, so one of them is taken off.
        score = factors.flat() @ seen.flat() - np.vdot(factors.v, seen.v)
        return log_z - float(score), factors.shaped(expected.flat() - seen.flat())

    def by_type(self, rho: Floats, pull: Pull) -> Floats:
        """log P(a person's transitions | type), up to a constant: (people, types)."""
        log_z = pull.log_z(rho).transpose(0, 2, 1).reshape(-1, len(rho))
        return self._lengths @ rho.reshape(len(rho), -1).T - self._departures @ log_z
