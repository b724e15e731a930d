"""Distance bins: the cells around a source, grouped into rings."""

from typing import Self

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from mobility_core.arrays import Floats, Ints
from mobility_core.space import sphere
from mobility_core.space.cells import Cells
from mobility_core.threads import in_threads

GROWTH = 1.3  # the ratio of each edge to the one before
MOST_RINGS = 32
MOST_KEPT = 1 << 30  # pairs of cells that are cached, at a byte each; the rest are recomputed


class Rings:
    """Ring 0 is the source itself. Ring b reaches from `edges_km[b - 1]` to `edges_km[b]`."""

    def __init__(self, cells: Cells, edges_km: Floats) -> None:
        self.cells = cells
        self.edges_km = edges_km
        # Rows are filled on demand, and the system allocates no memory for untouched ones.
        self._ring = np.empty((min(len(cells), MOST_KEPT // len(cells)), len(cells)), np.uint8)
        self._filled = np.zeros(len(cells), bool)

    @classmethod
    def over(cls, cells: Cells) -> Self:
        """Ring 1 holds the adjacent cells, and later rings widen geometrically."""
        # Where centres are dense, as in a city centre, they must not all fall into the first ring.
        first_km = min(1.2 * cells.size_km, 1.5 * float(np.quantile(cells.gaps_km, 0.1)))
        outermost = int(cells.distance_km(0).argmax())
        last_km = max(float(cells.distance_km(outermost).max()), first_km)
        return cls(cells, geometric_edges(first_km, last_km))

    def __len__(self) -> int:
        return len(self.edges_km)

    @property
    def middles_km(self) -> Floats:
        """A typical distance for each ring."""
        return np.r_[0, self.edges_km[1] / 1.2, np.sqrt(self.edges_km[1:-1] * self.edges_km[2:])]

    def around(self, sources: Ints) -> Ints:
        """The ring of every cell, seen from each source: (sources, cells)."""
        kept = sources < len(self._ring)
        self._fill(sources[kept])
        rings = self._ring.take(sources, axis=0, mode="clip")
        if not kept.all():
            rings[~kept] = self._compute_rows(sources[~kept])
        return rings

    def between(self, origins: Ints, destinations: Ints) -> Ints:
        """The ring of each destination, seen from its origin."""
        if self._filled[origins].all():
            return self._ring[origins, destinations].astype(np.int64)
        x, y, z = ((axis[origins] - axis[destinations]) ** 2 for axis in self.cells.vectors.T)
        return np.where(origins == destinations, 0, self._bin(x + y + z))

    def sizes(self, sources: Ints) -> Ints:
        """How many cells each ring holds: (sources, rings)."""
        self._fill(sources[sources < len(self._ring)])
        rows = (row for batch in _batches(sources) for row in self.around(batch))
        return np.array([np.bincount(row, minlength=len(self)) for row in rows])

    def spread(self, values: Floats, sources: Ints) -> Floats:
        """Give each cell the value of its ring: (sources, rings) -> (sources, cells)."""
        offsets = np.arange(len(sources))[:, None] * len(self)
        return values.take(self.around(sources) + offsets, mode="wrap")

    def _fill(self, sources: Ints) -> None:
        if not len(missing := pd.unique(sources[~self._filled[sources]])):
            return
        batches = _batches(missing)
        for rows, rings in zip(batches, in_threads(self._compute_rows, batches), strict=True):
            self._ring[rows] = rings
        self._filled[missing] = True

    def _compute_rows(self, sources: Ints) -> Ints:
        chords = cdist(self.cells.vectors[sources], self.cells.vectors, "sqeuclidean")
        rings = self._bin(chords).astype(np.uint8)
        rings[np.arange(len(sources)), sources] = 0
        return rings

    def _bin(self, squared_chords: Floats) -> Ints:
        """The ring of each distance. It is at least 1, even for two places at one position.

        The last ring has no upper limit.
        """
        return np.searchsorted(sphere.km_to_chord(self.edges_km[1:-1]) ** 2, squared_chords) + 1


def geometric_edges(first: float, last: float) -> Floats:
    """Bin edges: 0, and then from `first` to `last` in steps of about `GROWTH` times."""
    count = min(int(np.ceil(np.log(last / first) / np.log(GROWTH))) + 1, MOST_RINGS - 1)
    return np.r_[0, np.geomspace(first, last, count)]


def _batches(sources: Ints) -> list[Ints]:
    return [sources[start : start + 32] for start in range(0, len(sources), 32)]
