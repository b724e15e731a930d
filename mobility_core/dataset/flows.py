"""A data set's counted flows, and what they share with a model's: their places and their notes."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, diags_array

from mobility_core.arrays import Floats, Ints
from mobility_core.dataset.cell_counts import column, count_pairs
from mobility_core.dataset.dataset import Dataset
from mobility_core.dataset.domain import Domain
from mobility_core.durations import format_duration
from mobility_core.flows.districts import Districts
from mobility_core.flows.flows import COUNTED, Flows
from mobility_core.flows.pairs import Pairs
from mobility_core.flows.protection import ProtectedCounts
from mobility_core.flows.smoothing import smoothed_moves, within_tolerance
from mobility_core.flows.trimming import MIN_PEOPLE
from mobility_core.space.zones import Zones

FEW = f"fewer than {MIN_PEOPLE} people"
NO_IDS = (
    "The rows do not say who travelled, so each trip is counted as one person. If one person made "
    f"the same trip {MIN_PEOPLE} times, those trips are shown."
)
RESAMPLED = "resampled counts"
NOTABLE = 0.01  # a share of the trips


def counted_flows(data: Dataset, interval: int | None = None, everything: bool = False) -> Flows:
    """The trips as counted, for one `interval` between check-ins or for any."""
    if not everything:
        return protected_flows(data.domain, interval)
    release = Release(data.domain, interval, everything, COUNTED)
    return release.whole(count_pairs(data, data.cells, data.learned_rows(interval)))


def protected_flows(domain: Domain, interval: int | None = None) -> Flows:
    """The counted flows that may be shared, which a saved model holds too."""
    release = Release(domain, interval, False, COUNTED)
    return release.protected(release.counts)


def drawn_flows(
    data: Dataset, interval: int | None, everything: bool, draws: int
) -> Iterator[Flows]:
    """`counted_flows` for so many resamples of the people, or of the trips if they have no ids."""
    if not draws:
        return
    domain, random = data.domain, np.random.default_rng(data.seed)
    release, host = Release(domain, interval, everything, RESAMPLED), domain.cell_counts.host
    rows = data.learned_rows(interval)
    districts = Districts(release.counts.district, release.counts.cut)
    for _ in range(draws):
        pairs = count_pairs(data, data.cells, rows, random)
        if everything:
            yield release.whole(pairs)
        else:
            about = domain.cells, host, districts, domain.regions, domain.cell_counts.has_people
            yield release.protected(ProtectedCounts.of(pairs, *about))


@dataclass(frozen=True)
class Release:
    """The places and notes of flows from `source`, which are known before any trip is computed."""

    domain: Domain
    interval: int | None
    everything: bool
    source: str
    smooths: bool = True  # whether protection replaces the source's own figures for rare pairs

    @property
    def counts(self) -> ProtectedCounts:
        return self.domain.cell_counts.protected[column(self.interval)]

    @cached_property
    def cells(self) -> Ints:
        """Those that are listed as places."""
        host = self.domain.cell_counts.host
        return np.arange(len(host)) if self.everything else np.unique(host)

    @property
    def label(self) -> str:
        """Such as "counted, 7 d later", or "affinity model, unprotected"."""
        parts = [self.source]
        if self.domain.horizon_s:
            parts.append(f"{format_duration(self.domain.horizon_s)} later")
        elif self.interval is not None:
            parts.append(f"gap {self.domain.intervals.labels[self.interval]}")
        return ", ".join([*parts, "unprotected"] if self.everything else parts)

    @property
    def is_pooled(self) -> bool:
        """Whether every cell has too few visitors to list, so all are merged into `other`."""
        cell_counts = self.domain.cell_counts
        return not self.everything and cell_counts.visitors.max() < MIN_PEOPLE

    def among_places(self, table: csr_array) -> csr_array:
        return csr_array(table)[self.cells][:, self.cells]

    def smoothed_moves(self, counts: ProtectedCounts) -> csr_array:
        return smoothed_moves(counts, self.domain.cells, self.cells, self.domain.friction)

    def whole(self, pairs: Pairs) -> Flows:
        ends, shape = (pairs.origin, pairs.destination), (len(self.cells),) * 2
        return self.flows(*(csr_array((each, ends), shape) for each in (pairs.trips, pairs.people)))

    def protected(self, counts: ProtectedCounts) -> Flows:
        rare = self.smoothed_moves(counts) + diags_array(counts.rare_stays[self.cells])
        if not self.domain.cell_counts.has_people:
            rare = within_tolerance(rare, counts, self.cells)
        return self.flows(self.among_places(counts.table(counts.trips)) + rare)

    def flows(self, trips: csr_array, people: csr_array | None = None) -> Flows:
        """From a table of the listed cells. By default, only common pairs give their `people`."""
        cells, places = self.domain.cells, self._places()
        if people is None:
            people = self.among_places(self.counts.table(self.counts.people))
        if self.is_pooled:
            name = other_id(cells.ids)
            places = places.reindex([-1]).assign(cell=name, place=name, smoothed=1.0)
            trips, people = csr_array([[trips.sum()]]), csr_array((1, 1))
        is_listed, tiling = self.domain.cell_counts.listed, cells.tiling
        zone_ids = tiling.zone_ids if is_listed and isinstance(tiling, Zones) else []
        return Flows(
            cells, places, trips, people, self.label, self.notes, zone_ids, self.everything
        )

    def _places(self) -> pd.DataFrame:
        table = self.domain.cells.to_frame()[["cell", "place", "lat", "lon"]]
        people = pd.Series(
            self.domain.cell_counts.departing[:, column(self.interval)], dtype="Int64"
        )
        if self.everything:
            return table.assign(people=people, smoothed=0.0)
        table.loc[self.counts.guest_share >= NOTABLE, "place"] += " and surroundings"
        estimated = self._rare + self.counts.given_back if self.smooths else 0.0
        smoothed = estimated / self.counts.departures.clip(1e-9)
        table = table.assign(people=people.mask(people < MIN_PEOPLE), smoothed=smoothed)
        return table.iloc[self.cells]

    @property
    def _rare(self) -> Floats:
        return self.counts.rare_stays + self.counts.rare_departures

    @property
    def notes(self) -> list[str]:
        """What the figures are, and what was done to protect people."""
        domain = self.domain
        if self.source in (COUNTED, RESAMPLED):
            notes = ["These are the counted flows."]
        else:
            notes = [f"These flows are estimates by the {self.source}."]
            if not domain.cell_counts.has_people:
                notes.append("They are balanced to each place's counted departures and arrivals.")
            elif not self.everything:
                notes.append("Each place's departures, arrivals and stays come from the counts.")
        if domain.horizon_s:
            notes.append(f"They show where people are {format_duration(domain.horizon_s)} later.")
        elif len(domain.intervals) > 1:
            when = "however much later that is"
            if self.interval is not None:
                when = f"where the time between them is {domain.intervals.labels[self.interval]}"
            notes.append(f"Each trip leads from one check-in to the person's next, {when}.")
        return notes + self._protections()

    def _protections(self) -> list[str]:
        if self.everything:
            return ["Nothing was withheld, so some figures may single people out."]
        if self.is_pooled:
            return [f"Every place was visited by {FEW}, so all are pooled as 'other'."]
        notes, cell_counts, total = [], self.domain.cell_counts, self.counts.departures.sum()
        if merged := len(cell_counts.host) - len(self.cells):
            notes.append(
                f"{merged:,} of {len(cell_counts.host):,} places were visited by {FEW}. Each "
                "counts as part of the nearest place that is listed."
            )
        if self.smooths and (rare := self._rare.sum()):
            share = f"{rare / total:.0%}" if rare >= NOTABLE * total else f"Under {NOTABLE:.0%}"
            notes.append(
                f"{share} of the trips are on pairs that {FEW} travelled. The figures for those "
                "pairs are estimates from a gravity model, and so are their sums, such as the "
                "trips across a river. A place's total is an estimate too if it comes from so few "
                "people."
            )
        if cell_counts.caveat:
            notes.append(cell_counts.caveat)
        elif cell_counts.has_people:
            notes.append(
                "So that nobody stands out, the most frequent travellers are counted for only some "
                "of their trips. Their other trips are spread over all pairs, so a figure can be "
                "above or below the raw count."
            )
            if total < cell_counts.departures[:, column(self.interval)].sum() - 0.5:
                notes.append(
                    "One person travelled far more than anyone else, and their extra trips are "
                    "left out of the total."
                )
        notes = notes or ["Protection changed nothing."]
        return notes if cell_counts.has_people else [*notes, NO_IDS]


def other_id(ids: pd.Index) -> str:
    """The id of the pooled cells, which no zone of the user's has."""
    name = "other"
    while name in ids:
        name += "_"
    return name
