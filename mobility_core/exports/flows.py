"""A model's flows between cells, with those that could single people out pooled."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from mobility_core.arrays import Floats, Ints
from mobility_core.dataset.census import WELL_OBSERVED, column
from mobility_core.durations import format_duration
from mobility_core.errors import InputError
from mobility_core.exports.tables import other_id
from mobility_core.models import Model, entry_of


@dataclass(frozen=True)
class Flows:
    """For one `interval` between check-ins, or for any.

    Unless `everything` is asked for, cells with fewer than five visitors are pooled into a last
    place, `other`, which has no position. The trips of any cell that fewer than five people left
    are counted as starting there too. A model made of raw counts also sends to `other` the pairs
    that fewer than five people travelled.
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

    @property
    def other(self) -> str:
        return other_id(self.model.domain.cells.ids)

    @cached_property
    def places(self) -> pd.DataFrame:
        """`cell`, `place`, `lat`, `lon` and `departures`, in the order of rows and columns."""
        cells = self.model.domain.cells
        table = (
            cells.to_frame().assign(departures=self._departures - self._unnamed).iloc[self._shown]
        )
        if self._pools:
            name, trips = self.other, self._unnamed.sum()
            other = pd.DataFrame({"cell": [name], "place": [name], "departures": [trips]})
            table = pd.concat([table, other])
        return table.reset_index(drop=True)

    def rows(self) -> Iterator[tuple[slice, Floats]]:
        """Runs of `places`, with their rows of the matrix. Every row sums to 1."""
        yield from self._rows_of(self._shown)
        if self._pools:
            sources = np.flatnonzero(self._unnamed)
            mean = np.zeros(len(self.places))
            for run, block in self._rows_of(sources):
                mean += self._unnamed[sources[run]] @ block
            mean[-1] += not mean.any()  # nobody leaves it
            yield slice(len(self._shown), len(self.places)), mean[None] / mean.sum()

    @cached_property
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
        trips, n_cells = self.places["departures"].to_numpy(), len(domain.cells)
        named = sum(
            trips[run] @ block[:, :-1].sum(axis=1) for run, block in self._rows_of(self._shown)
        )
        pooled = (
            f"What rests on fewer than {WELL_OBSERVED} people was pooled as 'other': "
            f"{n_cells - len(self._shown):,} of {n_cells:,} cells, and "
            f"{1 - named / max(trips.sum(), 1):.1%} of the trips, which start or end there."
        )
        return [step, pooled]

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
    def _unnamed(self) -> Floats:
        """Each cell's departures, where too few people made them to say whose they are."""
        people = self.model.domain.census.departing[:, column(self.interval)]
        return self._departures * (people < WELL_OBSERVED) * (not self.everything)

    @cached_property
    def _shown(self) -> Ints:
        return np.flatnonzero(
            self.everything | (self.model.domain.census.visitors >= WELL_OBSERVED)
        )

    @property
    def _hides_pairs(self) -> bool:
        return entry_of(self.model).memorises and not self.everything

    @property
    def _pools(self) -> bool:
        thin = len(self._shown) < len(self._unnamed) or self._unnamed.any()
        return bool(thin or self._hides_pairs)
