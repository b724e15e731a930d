"""The discrete space and time in which a model lives."""

from dataclasses import dataclass

from mobility_core.dataset.intervals import Intervals
from mobility_core.space.cells import Cells
from mobility_core.space.rings import Rings


@dataclass(frozen=True, eq=False)
class Domain:
    """What a fitted model keeps of its data set, so that it can answer without it."""

    rings: Rings
    intervals: Intervals
    start_s: float  # the first and last training check-in, in seconds since 1970
    end_s: float

    @property
    def cells(self) -> Cells:
        return self.rings.cells
