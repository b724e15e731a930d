"""A model's flows between named places, as they may be written."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from mobility_core.arrays import Floats
from mobility_core.dataset.cell_counts import column
from mobility_core.durations import format_duration
from mobility_core.errors import InputError
from mobility_core.exports import disclosure, sharing
from mobility_core.models import Model, entry_of


@dataclass(frozen=True)
class Flows:
    """For one `interval` between check-ins, or for any.

    Unless `everything` is asked for, they are as `disclosure.ProtectedFlows` describes. If that
    leaves no cell to name, all trips are within one place, `other`, which has no position.
    """

    model: Model
    interval: int | None = None
    everything: bool = False

    def __post_init__(self) -> None:
        if not (entry := entry_of(self.model)).answers_for_places:
            raise InputError(
                f"{entry.name} predicts from a person's history, so it has no flows between "
                "places. Export another model, such as affinity."
            )

    @cached_property
    def released(self) -> disclosure.RawFlows | disclosure.ProtectedFlows:
        return disclosure.release(self.model, self.interval, self.everything)

    @cached_property
    def places(self) -> pd.DataFrame:
        """`cell`, `place`, `lat`, `lon` and `departures`, by cell number, in the matrix's order."""
        domain = self.model.domain
        if not len(self.released.cells):
            name = sharing.other_id(domain.cells.ids)
            trips = domain.cell_counts.departures[:, column(self.interval)].sum()
            other = {"cell": name, "place": name, "lat": np.nan, "lon": np.nan, "departures": trips}
            return pd.DataFrame(other, index=[-1])
        table = domain.cells.to_frame().iloc[self.released.cells]
        return table.assign(departures=self.released.departures)

    def rows(self) -> Iterator[tuple[slice, Floats]]:
        """Runs of `places`, with their rows of the matrix. Every row sums to 1."""
        if not len(self.released.cells):
            return iter([(slice(0, 1), np.ones((1, 1)))])
        return self.released.rows()

    @property
    def notes(self) -> list[str]:
        """What the figures are, and what was done to protect people."""
        domain = self.model.domain
        if domain.horizon_s:
            step = f"Where people are {format_duration(domain.horizon_s)} later."
        else:
            gap = "any" if self.interval is None else domain.intervals.labels[self.interval]
            step = f"From each place to the next (gap: {gap}). For a time step, fit to a horizon."
        return [step, *self.released.notes]
