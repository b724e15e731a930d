"""A cost for each pair of zones, such as minutes, in place of distance."""

from typing import Self

import numpy as np

from mobility_core.arrays import Floats, Ints
from mobility_core.space.cells import Cells
from mobility_core.space.rings import Rings, geometric_edges


class CostRings(Rings):
    """Rings that bin cells by cost. What `Rings` gives in kilometres is in `unit` here."""

    def __init__(self, cells: Cells, edges_km: Floats, costs: Floats, unit: str) -> None:
        super().__init__(cells, edges_km)
        self.costs = costs  # (cells, cells): 0 on the diagonal, infinite where there is no path
        self.unit = unit

    @classmethod
    def of(cls, cells: Cells, costs: Floats, unit: str) -> Self:
        """Ring 1 holds the cheapest moves, and later rings widen geometrically."""
        nearest = costs.min(axis=1, where=costs > 0, initial=np.inf)
        nearest = nearest[np.isfinite(nearest)]
        first = 1.5 * float(np.quantile(nearest, 0.1) if len(nearest) else 1)
        last = float(costs.max(where=np.isfinite(costs), initial=first))
        return cls(cells, geometric_edges(first, last), costs, unit)

    def between(self, origins: Ints, destinations: Ints) -> Ints:
        return np.searchsorted(self.edges_km[:-1], self.costs[origins, destinations])

    def sizes(self, sources: Ints) -> Ints:
        """Cells with no path fall in the last ring, but are not counted."""
        sizes = super().sizes(sources)
        sizes[:, -1] -= [np.isinf(self.costs[source]).sum() for source in sources]
        return sizes

    def _compute_rows(self, sources: Ints) -> Ints:
        return np.searchsorted(self.edges_km[:-1], self.costs[sources]).astype(np.uint8)
