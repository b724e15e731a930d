"""A sample of the pairs of cells that stands in for all of them while the factors are fitted.

Most pairs are far apart and quiet. A pair that was travelled, or is expected to be, is kept. Any
other is kept with a chance in proportion to its expected moves, and counts for the inverse of that
chance (Horvitz and Thompson), so the sums stay unbiased. Predictions never use the sample.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csc_array, csr_array, vstack

from mobility_core.arrays import Floats, Ints
from mobility_core.models.latent.factors import Factors
from mobility_core.models.latent.normaliser import Normaliser

PER_CELL = 16  # pairs drawn from and to each cell at least, however quiet
COST = 5  # of a sampled pair, in pairs of a full block
FEWEST_PAIRS = 1 << 19  # below this, summing all of them is quick
MOST_KEPT = 10_000_000  # at 20 bytes each
BLOCK_PAIRS = 1 << 17


@dataclass(frozen=True, eq=False)
class SampledPairs:
    """Laid out flat, source after source."""

    run: slice
    counts: csr_array  # how many pairs each stands for, (sources, cells)
    slot: Ints
    own: Ints

    def weigh(self, left: Floats, right: Floats) -> tuple[Floats, Ints]:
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
    due, estimated = np.zeros((2, n_cells))  # arrivals over the pairs that are left to chance
    for block, expected in zip(exact.blocks, exact.expected(factors, departures), strict=True):
        here, moves = sources[block.run], np.ascontiguousarray(expected.T)
        chance = np.minimum(moves * np.maximum.outer(leaving[block.run], arriving), 1)
        chance[seen[here].nonzero()] = chance[np.arange(len(here)), here] = 1
        row, cell = _draw(chance, random)
        drawn.append(csr_array((1 / chance[row, cell], (row, cell)), chance.shape))
        moves[chance == 1] = 0
        due += moves.sum(axis=0)
        estimated += np.bincount(cell, moves[row, cell] / chance[row, cell], n_cells)
        if (room := room - len(cell)) < 0:
            return exact

    kept = vstack(drawn, "csr")
    # Or the luck of the draw would show in the desirability of quiet cells.
    by_chance = kept.data > 1
    kept.data[by_chance] *= due[kept.indices[by_chance]] / estimated[kept.indices[by_chance]]
    starts = np.unique(kept.indptr[:-1] // BLOCK_PAIRS, return_index=True)[1]
    runs = map(slice, starts, [*starts[1:], None])
    return Normaliser(exact.domain, sources, [_block(run, kept[run], exact) for run in runs])


def _draw(chance: Floats, random: np.random.Generator) -> tuple[Ints, Ints]:
    """Rows and columns. Even steps along the running sum of chances give each row its due."""
    ends = np.cumsum(chance, dtype=float)
    drawn = np.searchsorted(ends, np.arange(random.random(), ends[-1]), "right")
    return np.divmod(drawn, chance.shape[1])


def _block(run: slice, counts: csr_array, exact: Normaliser) -> SampledPairs:
    row = np.repeat(np.arange(counts.shape[0]), np.diff(counts.indptr))
    ring = exact.rings.between(exact.sources[run][row], counts.indices)
    return SampledPairs(run, counts, row * len(exact.rings) + ring, np.flatnonzero(ring == 0))
