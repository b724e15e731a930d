"""The normaliser of Eq. 7 and 10, and its gradient, without a cells x cells x intervals array.

Z[i, t] = sum_j exp(rho[t, ring(i, j)] + alpha_j + u_i . v_j) factors into S[i, b], the pull of
each ring b around source i, and a small product with exp(rho). Only S visits every pair of
cells, and it does so for a few sources at a time, so that the work stays in the CPU's cache.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np
from scipy.sparse import csr_array

from mobility_core.arrays import Floats, Ints
from mobility_core.dataset import Domain
from mobility_core.models.latent.factors import Factors
from mobility_core.threads import in_threads

BLOCK_ENTRIES = 1 << 18  # sources x cells, few enough for the cache


class Pull(NamedTuple):
    """The ring sums S, as `by_ring` x exp(`shift`). The shift keeps the sums within float32."""

    by_ring: Floats  # (sources, rings)
    shift: Floats  # (sources,)

    def log_z(self, rho: Floats) -> Floats:
        """The logarithm of the normaliser: (sources, types, intervals)."""
        return np.log(np.tensordot(self.by_ring, np.exp(rho), (1, 2))) + self.shift[:, None, None]


class Block(Protocol):
    """Pairs of cells that start at a run of the sources."""

    @property
    def run(self) -> slice: ...

    @property
    def own(self) -> Any:
        """The index of the weights of stays, whose destination is the source itself."""

    def weights_and_slots(self, left: Floats, right: Floats) -> tuple[Floats, Ints]:
        """Each pair's exp(left_i . right_j), and its position in the run's flattened S."""

    def matrix(self, weight: Floats) -> Any:
        """The weights as (cells, sources)."""


@dataclass(frozen=True, eq=False)
class AllPairs:
    """A `Block` of every pair from its sources.

    The layout is (cells, sources). Adjacent entries then add to different sums, which a CPU does
    twice as fast.
    """

    run: slice
    sources: Ints
    domain: Domain

    @property
    def own(self) -> tuple[Ints, Ints]:
        return self.sources, np.arange(len(self.sources))

    def weights_and_slots(self, left: Floats, right: Floats) -> tuple[Floats, Ints]:
        rings = self.domain.rings
        n_sources, n_rings = len(left), len(rings)
        if left.shape[1] > 2:
            weight = right @ left.T
            np.exp(weight, out=weight)
        else:  # without affinities, all sources weights_and_slots the cells alike
            weight = np.exp(right @ left[:1].T).repeat(n_sources, axis=1)
        if self.domain.has_barriers:
            weight *= self.domain.reachable(self.sources, np.arange(len(right))).T
        rows = (np.arange(n_sources) * n_rings).astype(np.min_scalar_type(n_sources * n_rings))
        return weight, (rings.around(self.sources) + rows[:, None]).T.astype(np.intp, "C")

    def matrix(self, weight: Floats) -> Floats:
        return weight


class Moves(NamedTuple):
    """One block's part of the normaliser, and the moves that the model expects in it."""

    log_z: float  # summed over the departures
    by_cost: Floats  # the gradient of that in exp(rho), (types x intervals, rings)
    by_pair: Floats  # the number of moves, laid out as the block's weights


class Normaliser:
    """Sums over every pair that starts at one of `sources`, or over the `blocks` given."""

    def __init__(self, domain: Domain, sources: Ints, blocks: Sequence[Block] = ()) -> None:
        self.domain, self.rings, self.sources = domain, domain.rings, sources
        size = max(BLOCK_ENTRIES // len(domain.cells), 16)
        runs = (slice(start, start + size) for start in range(0, len(sources), size))
        self.blocks: Sequence[Block] = blocks or [AllPairs(n, sources[n], domain) for n in runs]

    def pull(self, factors: Factors) -> Pull:
        left, right = self._operands(factors)
        sums = in_threads(lambda block: self._sum(block, left, right, factors)[2], self.blocks)
        return Pull(np.concatenate(list(sums)), -left[:, 0].astype(float))

    def expected(self, factors: Factors, departures: Floats) -> Iterator[Floats]:
        """For each block, the moves expected of its pairs, as (cells, sources)."""
        left, right = self._operands(factors)
        for block in self.blocks:
            yield block.matrix(self._moves(block, left, right, factors, departures).by_pair)

    def total(self, factors: Factors, departures: Floats) -> tuple[float, Factors]:
        """sum(departures * log Z) and its gradient. `departures` is (sources, types, intervals)."""
        left, right = self._operands(factors)

        def work(block: Block) -> tuple[float, Floats, Floats, Floats, Floats]:
            log_z, by_cost, by_pair = self._moves(block, left, right, factors, departures)
            moves = block.matrix(by_pair)
            d_u, d_right = moves.T @ right[:, 2:], moves @ left[block.run, 1:]
            return log_z, by_cost, d_u, d_right, by_pair[block.own]

        value, d_cost, d_stay = 0.0, np.zeros_like(factors.rho), np.zeros_like(factors.stay)
        d_u, d_right = np.zeros_like(factors.u), np.zeros(right[:, 1:].shape)
        for block, sums in zip(self.blocks, in_threads(work, self.blocks), strict=True):
            value += sums[0]
            d_cost += sums[1].reshape(d_cost.shape)
            d_u[self.sources[block.run]] = sums[2]
            d_right += sums[3]
            d_stay[self.sources[block.run]] = sums[4]
        d_rho = d_cost * np.exp(factors.rho)
        return value, Factors(d_rho, d_right[:, 0], d_u, d_right[:, 1:], d_stay)

    def _operands(self, factors: Factors) -> tuple[Floats, Floats]:
        """[-shift_i, 1, u_i] and [1, alpha_j, v_j]. Their product is at most 0, so exp is safe."""
        alpha, u, v = factors.alpha, factors.u[self.sources], factors.v
        shift = alpha.max() + np.maximum(u * v.max(axis=0), u * v.min(axis=0)).sum(axis=1)
        left = np.c_[-shift, np.ones(len(u)), u].astype(np.float32)
        return left, np.c_[np.ones(len(v)), alpha, v].astype(np.float32)

    def _sum(
        self, block: Block, left: Floats, right: Floats, factors: Factors
    ) -> tuple[Floats, Ints, Floats]:
        """For one block: each pair's weight, its position in the flattened S, and S."""
        sources = self.sources[block.run]
        weight, slot = block.weights_and_slots(left[block.run], right)
        weight[block.own] *= np.exp(factors.stay[sources])
        # A one-row sparse matrix adds up its repeated columns, in float32 and without the GIL.
        row = weight.ravel(), slot.ravel(), np.array([0, slot.size], slot.dtype)
        sums = csr_array(row, (1, len(sources) * len(self.rings))).toarray().astype(float)
        return weight, slot, sums.reshape(len(sources), -1) + np.finfo(np.float32).tiny

    def _moves(
        self, block: Block, left: Floats, right: Floats, factors: Factors, departures: Floats
    ) -> Moves:
        weight, slot, by_ring = self._sum(block, left, right, factors)
        cost = np.exp(factors.rho).reshape(-1, len(self.rings))
        leaving, z = departures[block.run].reshape(len(by_ring), -1), by_ring @ cost.T
        log_z = np.vdot(leaving, np.log(z)) - leaving.sum(axis=1) @ left[block.run, 0]
        per_z = leaving / z
        # A line search can leave a ring with zero weight. The clip avoids 0 x infinity, a NaN.
        weight *= (per_z @ cost).clip(max=1e37).astype(np.float32).take(slot, mode="wrap")
        return Moves(float(log_z), per_z.T @ by_ring, weight)
