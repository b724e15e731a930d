"""Leaving out negligible pairs, where a table of all pairs would be too large."""

from collections.abc import Iterable

import numpy as np
from scipy.sparse import csr_array, vstack

from mobility_core.arrays import Floats


def thinned(trips: csr_array, faintest: Floats | float, first_row: int = 0) -> csr_array:
    """Replace the pairs with under `faintest` trips by a sample of them, keeping row totals.

    The sample is systematic, and in proportion to the trips, so that arrivals and trip lengths
    have no bias. `trips` may be a block of a larger table, which starts at `first_row`.
    """
    entries = trips.tocoo()
    row, n_rows = entries.row, trips.shape[0]
    faintest = np.broadcast_to(faintest, n_rows).clip(1e-300)
    is_faint = (entries.data < faintest[row]) & (entries.col != row + first_row)
    totals = np.bincount(row, entries.data * is_faint, n_rows).clip(1e-300)
    step = (totals / np.ceil(totals / faintest))[row]
    widths = entries.data * is_faint / step
    ends = widths.cumsum() + np.random.default_rng(first_row).random(n_rows)[row]
    sampled = (np.floor(ends) - np.floor(ends - widths)) * step
    kept = csr_array((np.where(is_faint, sampled, entries.data), entries.coords), trips.shape)
    kept.eliminate_zeros()
    return kept


def stacked(blocks: Iterable[tuple[slice, Floats]], most_pairs: int) -> csr_array:
    """A square table from dense runs of its rows, thinned if it has more than `most_pairs`."""
    parts = []
    for run, block in blocks:
        part, n_places = csr_array(block), block.shape[1]
        if part.nnz > len(block) * (per_row := most_pairs / n_places):
            part = thinned(part, block.sum(axis=1) / per_row, run.start)
        parts.append(part)
    return vstack(parts, "csr")
