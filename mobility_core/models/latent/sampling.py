"""An importance sample of the pairs of cells, which replaces all pairs while fitting.

Most pairs are far apart and quiet. A pair that was travelled, or is expected to be, is kept. Any
other is kept with a chance in proportion to its expected moves, and weighted by the inverse of that
chance (the Horvitz-Thompson estimator), so the sums stay unbiased. Predictions never use it.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csc_array, csr_array, vstack

from mobility_core.arrays import Floats, Ints
from mobility_core.models.latent.factors import Factors
from mobility_core.models.latent.normaliser import Normaliser

PER_CELL = 16  # the fewest pairs that are drawn from and to each cell, however quiet it is
COST = 5  # a sampled pair takes this many times as long as a pair in a full block
FEWEST_PAIRS = 1 << 19  # below this, summing all of them is quick
MOST_KEPT = 10_000_000  # at 20 bytes each
BLOCK_PAIRS = 1 << 17


@dataclass(frozen=True, eq=False)
class SampledPairs:
    """A `Block` of sampled pairs, in one flat array that is ordered by source."""

    run: slice
    counts: csr_array  # how many pairs each stands for, (sources, cells)
    slot: Ints
    own: Ints

    def weights_and_slots(self, left: Floats, right: Floats) -> tuple[Floats, Ints]:
        sizes, cell = np.diff(self.counts.indptr), self.counts.indices
        weight = right[:, 1].take(cell, mode="wrap") + left[:, 0].repeat(sizes)
        for u, v in zip(left.T[2:], right.T[2:], strict=True):
            weight += u.repeat(sizes) * v.take(cell, mode="wrap")
        return np.exp(weight, out=weight) * self.counts.data, self.slot

    def matrix(self, weight: Floats) -> csc_array:
        return csc_array((weight, self.counts.indices, self.counts.indptr), self.counts.shape[::-1])


def sampled(
    exact: Normaliser,
    factors: Factors,
    departures: Floats,
    seen: csr_array,
    per_move: float,
    random: np.random.Generator,
) -> Normaliser:
    """A quicker normaliser for factors near these, or `exact` if a sample would save nothing.

    `departures` is (sources, types, intervals), and `seen` holds the moves, (cells, cells).
    With `per_move` pairs for each expected move, a count's Poisson variance grows by 1 / `per_move`
    of itself at most.
    """
    sources, n_cells = exact.sources, len(exact.rings.cells)
    if len(sources) * n_cells < FEWEST_PAIRS:
        return exact
    leaving = (PER_CELL / departures.sum(axis=(1, 2)).clip(min=1e-6)).astype(np.float32)
    arriving = (PER_CELL / (seen.sum(axis=0) + 1)).clip(min=per_move).astype(np.float32)
    room, drawn = min(len(sources) * n_cells / COST, MOST_KEPT), []
    # The arrivals over the pairs that are not certain to be kept, and their estimate.
    expected_arrivals, estimated = np.zeros((2, n_cells))
    for block, expected in zip(exact.blocks, exact.expected(factors, departures), strict=True):
        here, moves = sources[block.run], np.ascontiguousarray(expected.T)
        chance = np.minimum(moves * np.maximum.outer(leaving[block.run], arriving), 1)
        chance[seen[here].nonzero()] = chance[np.arange(len(here)), here] = 1
        row, cell = _draw(chance, random)
        drawn.append(csr_array((1 / chance[row, cell], (row, cell)), chance.shape))
        moves[chance == 1] = 0
        expected_arrivals += moves.sum(axis=0)
        estimated += np.bincount(cell, moves[row, cell] / chance[row, cell], n_cells)
        if (room := room - len(cell)) < 0:
            return exact

    kept = vstack(drawn, "csr")
    # Rescale to those arrivals, or sampling noise would show in the desirability of quiet cells.
    by_chance = kept.data > 1
    cell = kept.indices[by_chance]
    kept.data[by_chance] *= expected_arrivals[cell] / estimated[cell]
    starts = np.unique(kept.indptr[:-1] // BLOCK_PAIRS, return_index=True)[1]
    runs = map(slice, starts, [*starts[1:], None])
    return Normaliser(exact.domain, sources, [_block(run, kept[run], exact) for run in runs])


def _draw(chance: Floats, random: np.random.Generator) -> tuple[Ints, Ints]:
    """The rows and columns of a systematic sample, which includes each entry with its `chance`."""
    ends = np.cumsum(chance, dtype=float)
    drawn = np.searchsorted(ends, np.arange(random.random(), ends[-1]), "right")
    return np.divmod(drawn, chance.shape[1])


def _block(run: slice, counts: csr_array, exact: Normaliser) -> SampledPairs:
    row = np.repeat(np.arange(counts.shape[0]), np.diff(counts.indptr))
    ring = exact.rings.between(exact.sources[run][row], counts.indices)
    return SampledPairs(run, counts, row * len(exact.rings) + ring, np.flatnonzero(ring == 0))
