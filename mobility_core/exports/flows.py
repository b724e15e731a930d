"""A model's flows between cells, with those that could single people out pooled."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from mobility_core.arrays import Floats, Ints
from mobility_core.dataset.census import WELL_OBSERVED, column
from mobility_core.durations import format_duration
from mobility_core.exports.tables import other_id
from mobility_core.models import Model, entry_of


@dataclass(frozen=True)
class Flows:
    """For one `interval` between check-ins, or for any.

    Unless `everything` is asked for, cells that fewer than five people left in that interval are
    pooled into a last place, `other`, which has no position. A model made of raw counts also
    sends there the pairs that fewer than five people travelled.
    """

    model: Model
    interval: int | None = None
    everything: bool = False

    @property
    def other(self) -> str:
        return other_id(self.model.domain.cells.ids)

    @cached_property
    def places(self) -> pd.DataFrame:
        """`cell`, `place`, `lat`, `lon` and `departures`, in the order of rows and columns."""
        cells = self.model.domain.cells
        table = cells.to_frame().assign(departures=self._departures).iloc[self._shown]
        if self._pools:
            name, trips = self.other, self._departures[self._hidden].sum()
            other = pd.DataFrame({"cell": [name], "place": [name], "departures": [trips]})
            table = pd.concat([table, other])
        return table.reset_index(drop=True)

    def rows(self) -> Iterator[tuple[slice, Floats]]:
        """Runs of `places`, with their rows of the matrix. Every row sums to 1."""
        yield from self._rows_of(self._shown)
        if self._pools:
            weights = self._departures[self._hidden]
            mean = np.zeros(len(self.places))
            for run, block in self._rows_of(self._hidden):
                mean += weights[run] @ block
            mean[-1] += not mean.any()  # nobody leaves it
            yield slice(len(self._shown), len(self.places)), mean[None] / mean.sum()

    @property
    def notes(self) -> list[str]:
        """What the figures are, and how much was pooled."""
        domain = self.model.domain
        if domain.horizon_s:
            step = f"Where people are {format_duration(domain.horizon_s)} later."
        else:
            gap = "any" if self.interval is None else domain.intervals.labels[self.interval]
            step = f"Consecutive check-ins (gap: {gap}). For a time step, fit to a horizon."
        if not self._pools:
            return [step, "Nothing was pooled."]
        share = self._departures[self._hidden].sum() / max(self._departures.sum(), 1)
        pooled = (
            f"{len(self._hidden):,} of {len(domain.cells):,} cells, with {share:.1%} of the trips, "
            f"rest on fewer than {WELL_OBSERVED} people and were pooled as 'other'."
        )
        return [step, pooled + " So were pairs with so few." * self._hides_pairs]

    def _rows_of(self, sources: Ints) -> Iterator[tuple[slice, Floats]]:
        if not len(sources):
            return
        domain = self.model.domain
        common = domain.census.common_pairs(self.interval)
        for run, block in self.model.blocks(domain.ask(sources, self.interval)):
            chances = np.exp(block, dtype=float)
            chances /= chances.sum(axis=1, keepdims=True)
            if self._hides_pairs:
                chances *= common[sources[run]].toarray()
            shown = chances[:, self._shown]
            yield run, np.c_[shown, (1 - shown.sum(axis=1)).clip(0)] if self._pools else shown

    @cached_property
    def _departures(self) -> Floats:
        return self.model.domain.census.departures[:, column(self.interval)]

    @cached_property
    def _shown(self) -> Ints:
        people = self.model.domain.census.departing[:, column(self.interval)]
        return np.flatnonzero(self.everything | (people >= WELL_OBSERVED))

    @cached_property
    def _hidden(self) -> Ints:
        return np.setdiff1d(np.arange(len(self._departures)), self._shown)

    @property
    def _hides_pairs(self) -> bool:
        return entry_of(self.model).memorises and not self.everything

    @property
    def _pools(self) -> bool:
        return len(self._hidden) > 0 or self._hides_pairs
