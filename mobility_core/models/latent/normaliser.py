"""The normaliser of Eq. 7 and 10, and its gradient, without a cells x cells x intervals array.

Z[i, t] = sum_j exp(rho[t, ring(i, j)] + alpha_j + u_i . v_j) factors into S[i, b], the pull of
each ring b around source i, and a small product with exp(rho). Only S visits every pair of
cells, and it does so for a few sources at a time, so that the work stays in the CPU's cache.
"""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple, TypeVar

import numpy as np
from scipy.sparse import csr_array

from mobility_core.arrays import Floats, Ints
from mobility_core.models.latent.factors import Factors
from mobility_core.space.rings import Rings

BLOCK_ENTRIES = 1 << 19

T = TypeVar("T")


class Pull(NamedTuple):
    """S, as `by_ring` x exp(`shift`), which keeps the sums within float32."""

    by_ring: Floats  # (sources, rings)
    shift: Floats  # (sources,)

    def log_z(self, rho: Floats) -> Floats:
        """(sources, types, intervals)."""
        return np.log(np.tensordot(self.by_ring, np.exp(rho), (1, 2))) + self.shift[:, None, None]


class Normaliser:
    def __init__(self, rings: Rings, sources: Ints) -> None:
        self.sources = sources
        self._n_rings = len(rings)
        size = max(BLOCK_ENTRIES // len(rings.cells), 16)
        # Each block is (cells, sources): neighbouring entries then add to different sums, which
        # a CPU does twice as fast.
        self._blocks = [
            (run, np.ascontiguousarray(rings.around(sources[run]).T))
            for run in (slice(start, start + size) for start in range(0, len(sources), size))
        ]

    def pull(self, factors: Factors) -> Pull:
        left, right = self._operands(factors)
        blocks = self._each(lambda run, ring: self._sum(left[run], right, ring)[2])
        return Pull(*(np.concatenate(parts) for parts in zip(*blocks, strict=True)))

    def total(self, factors: Factors, departures: Floats) -> tuple[float, Factors]:
        """sum(departures * log Z) and its gradient. `departures` is (sources, types, intervals)."""
        left, right = self._operands(factors)
        cost = np.exp(factors.rho).reshape(-1, self._n_rings)
        departures = departures.reshape(len(self.sources), -1)

        def work(run: slice, ring: Ints) -> tuple[float, Floats, Floats, Floats]:
            weight, slot, pull = self._sum(left[run], right, ring)
            z = pull.by_ring @ cost.T
            value = float(np.vdot(departures[run], np.log(z) + pull.shift[:, None]))
            per_z = departures[run] / z
            # `weight` becomes the number of moves that the model expects for each pair.
            weight *= (per_z @ cost).astype(np.float32).take(slot, mode="wrap")
            return value, per_z.T @ pull.by_ring, weight.T @ right, weight @ left[run]

        value, d_cost = 0.0, np.zeros_like(cost)
        d_u, d_right = np.zeros_like(factors.u), np.zeros(right.shape)
        for (run, _), block in zip(self._blocks, self._each(work), strict=True):
            value += block[0]
            d_cost += block[1]
            d_u[self.sources[run]] = block[2][:, 1:]
            d_right += block[3]
        d_rho = (d_cost * cost).reshape(factors.rho.shape)
        return value, Factors(d_rho, d_right[:, 0], d_u, d_right[:, 1:])

    def _operands(self, factors: Factors) -> tuple[Floats, Floats]:
        """[1, u_i] and [alpha_j, v_j], whose product is alpha_j + u_i . v_j."""
        left = np.column_stack([np.ones(len(self.sources)), factors.u[self.sources]])
        return left.astype(np.float32), np.c_[factors.alpha, factors.v].astype(np.float32)

    def _sum(self, left: Floats, right: Floats, ring: Ints) -> tuple[Floats, Ints, Pull]:
        """For one block: each pair's weight, its position in the flattened S, and S."""
        weight = right @ left.T
        shift = weight.max(axis=0)
        weight -= shift
        np.exp(weight, out=weight)
        slot = ring + np.arange(len(left)) * self._n_rings
        # A one-row sparse matrix adds up its repeated columns, in float32 and without the GIL.
        row = weight.ravel(), slot.ravel(), np.array([0, slot.size], slot.dtype)
        sums = csr_array(row, (1, len(left) * self._n_rings)).toarray().astype(float)
        by_ring = sums.reshape(len(left), -1) + np.finfo(np.float32).tiny
        return weight, slot, Pull(by_ring, shift.astype(float))

    def _each(self, work: Callable[[slice, Ints], T]) -> Iterator[T]:
        """`work` on every block, in order. NumPy lets go of the GIL, so threads use all cores."""
        with ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool:
            yield from pool.map(lambda block: work(*block), self._blocks)
