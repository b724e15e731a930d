"""The discrete space and time in which a model lives."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist

from mobility_core.arrays import Bools, Floats, Ints
from mobility_core.dataset.cell_counts import CellCounts
from mobility_core.dataset.intervals import Intervals
from mobility_core.dataset.views import Queries
from mobility_core.durations import format_duration, parse_duration
from mobility_core.errors import InputError
from mobility_core.flows.deterrence import USUAL, Curve
from mobility_core.flows.smoothing import SHORTEST_KM
from mobility_core.space.cells import Cells
from mobility_core.space.costs import CostRings
from mobility_core.space.rings import Rings
from mobility_core.space.sphere import chord_to_km


@dataclass(frozen=True, eq=False)
class Domain:
    """What a fitted model keeps of its data set, so that it can answer without it."""

    rings: Rings
    intervals: Intervals
    start_s: float  # the first and last training check-in, in seconds since 1970
    end_s: float
    cell_counts: CellCounts
    horizon_s: float = 0  # if set, a transition joins a person's positions this far apart
    training_fingerprint: str = ""  # of the rows learned from; empty in models saved without one
    within: str | None = None  # the zones' column that trips cannot cross
    curves: Sequence[Curve] = ()  # of deterrence, the best first; kept for a planner's zones

    @property
    def cells(self) -> Cells:
        return self.rings.cells

    @cached_property
    def regions(self) -> Ints:
        """Each cell's region, as a number. Without `within`, there is only one."""
        return self.cells.regions(self.within)

    @property
    def unit(self) -> str:
        """Of `cost` and of the rings: "km", or the name of the user's costs."""
        return self.rings.unit if isinstance(self.rings, CostRings) else "km"

    def cost(self, origins: Ints, destinations: Ints) -> Floats:
        """The user's cost, or else the distance, of each pair. The two arrays broadcast."""
        if isinstance(self.rings, CostRings):
            return self.rings.costs[origins, destinations].astype(float)
        return self.cells.distance_km(origins, destinations)

    def costs_from(self, sources: Ints, to: Ints) -> Floats:
        """`cost` as a table, (sources, to), which is quicker."""
        if isinstance(self.rings, CostRings):
            return self.cost(sources[:, None], to)
        return chord_to_km(cdist(self.cells.vectors[sources], self.cells.vectors[to]))

    def reachable(self, sources: Ints, to: Ints) -> Bools:
        """(sources, to): whether the two lie in one region, and have a path between them."""
        reachable = self.regions[sources, None] == self.regions[to]
        if isinstance(self.rings, CostRings):
            reachable &= np.isfinite(self.costs_from(sources, to))
        return reachable

    def move_costs(self, sources: Ints, to: Ints) -> Floats:
        """`costs_from`, made positive. It is infinite for a stay, and where there is no path."""
        costs = self.costs_from(sources, to)
        if not isinstance(self.rings, CostRings):
            costs = costs.clip(SHORTEST_KM)
        is_move = (self.regions[sources, None] == self.regions[to]) & (sources[:, None] != to)
        return np.where(is_move, costs, np.inf)

    def friction(self, sources: Ints, to: Ints) -> Floats:
        """(sources, to): friction factors from the best curve or a default one, at least 1e-12."""
        costs = self.move_costs(sources, to)
        return (self.curves or [USUAL])[0].friction(costs).clip(1e-12) * np.isfinite(costs)

    @cached_property
    def has_barriers(self) -> bool:
        """Whether any pair of cells is not `reachable`."""
        return bool(self.within) or not np.isfinite(getattr(self.rings, "costs", 0)).all()

    def choices(self, sources: Ints, most_pairs: int) -> Iterator[tuple[Ints, Ints]]:
        """Groups of positions in `sources`, each with the sorted cells that they can reach."""
        for region in np.unique(self.regions[sources]):
            rows = np.flatnonzero(self.regions[sources] == region)
            reached = np.flatnonzero(self.regions == region)
            size = most_pairs // len(reached) + 1
            yield from ((rows[n : n + size], reached) for n in range(0, len(rows), size))

    def covers(self, horizon: str) -> bool:
        """Whether the data spans twice a horizon such as "7d", which is enough to fit it."""
        return 2 * parse_duration(horizon) < self.end_s - self.start_s

    def check_places(self, cells: Cells) -> None:
        """Raise InputError unless `cells` are this domain's own, in the same order."""
        if cells.tiling != self.cells.tiling or not np.array_equal(cells.keys, self.cells.keys):
            raise InputError(
                f"This model was fitted on other places ({len(self.cells):,} cells; this data set "
                f"has {len(cells):,}). Fit it on this data set."
            )

    def learned_like(self, other: "Domain") -> bool:
        """Whether the two come from the same check-ins, with the same rows held out."""
        if self.training_fingerprint:
            return self.training_fingerprint == other.training_fingerprint
        own, others = (each.cell_counts.departures[:, -1] for each in (self, other))
        return self.end_s == other.end_s and np.allclose(own, others)

    def ask(self, sources: ArrayLike, interval: int | None = None) -> Queries:
        """Queries about a person with no history in each of the cells `sources`.

        `interval` is the one of `intervals` in which their next check-in comes; by default, any.
        """
        elapsed_s = np.nan if interval is None else self.intervals.starts_s[interval]
        return Queries.from_cells(sources, self.end_s, elapsed_s)

    def interval_of(self, gap: str | int | None) -> int | None:
        """The interval that holds a gap such as "2h", or None for any gap. A number is itself."""
        if not isinstance(gap, str):
            return gap
        elapsed_s = self.elapsed_s(gap)
        return None if self.horizon_s else int(self.intervals.of(np.array([elapsed_s]))[0])

    def elapsed_s(self, text: str | None) -> float:
        """The seconds in a duration such as "2h", or NaN for None. It must match any horizon."""
        seconds = np.nan if text is None else parse_duration(text)
        if text and self.horizon_s and seconds != self.horizon_s:
            raise InputError(
                f"This model was fitted to a horizon of {format_duration(self.horizon_s)}. "
                f"Fit another for {text}: steps cannot be chained."
            )
        return seconds
