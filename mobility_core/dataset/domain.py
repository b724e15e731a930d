"""The discrete space and time in which a model lives."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from mobility_core.dataset.census import Census
from mobility_core.dataset.intervals import Intervals
from mobility_core.dataset.views import Queries
from mobility_core.durations import format_duration, parse_duration
from mobility_core.errors import InputError
from mobility_core.space.cells import Cells
from mobility_core.space.rings import Rings


@dataclass(frozen=True, eq=False)
class Domain:
    """What a fitted model keeps of its data set, so that it can answer without it."""

    rings: Rings
    intervals: Intervals
    start_s: float  # the first and last training check-in, in seconds since 1970
    end_s: float
    census: Census
    horizon_s: float = 0  # if set, a transition joins a person's positions this far apart

    @property
    def cells(self) -> Cells:
        return self.rings.cells

    def ask(self, sources: ArrayLike, interval: int | None = None) -> Queries:
        """About a stranger in each of the cells, whose next check-in comes in that interval."""
        elapsed_s = np.nan if interval is None else self.intervals.starts_s[interval]
        return Queries.from_cells(sources, self.end_s, elapsed_s)

    def elapsed_s(self, text: str | None) -> float:
        """A time step such as "2h", or NaN for none. A fit to a horizon has no other step."""
        seconds = np.nan if text is None else parse_duration(text)
        if text and self.horizon_s and seconds != self.horizon_s:
            raise InputError(
                f"This model was fitted to a horizon of {format_duration(self.horizon_s)}. "
                f"Fit another for {text}: steps cannot be chained."
            )
        return seconds
