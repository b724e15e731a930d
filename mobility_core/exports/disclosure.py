"""What may leave the program. Nothing else decides it: pages, commands and formats ask here.

The rule is that whatever rests on fewer than five people stays in, unless everything is asked for.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from mobility_core.arrays import Floats, Ints
from mobility_core.dataset import Domain
from mobility_core.dataset.cell_counts import WELL_OBSERVED, RareCounts, column, hosts
from mobility_core.exports.background import NOBODY, Background
from mobility_core.exports.sharing import FEW
from mobility_core.models import Model
from mobility_core.models.latent.factors import Factors
from mobility_core.models.latent.latent import Latent

# A rare pair's flow, in trips. A newcomer adds at most PER_PERSON to its background, and the
# model moves it by at most LEEWAY either way: together, less than a trip.
PER_PERSON = 0.5
LEEWAY = 0.2
MOST_RARE_TRIPS = WELL_OBSERVED - 1
MOST_RETURNED = 0.2  # the share by which other people's repeats may raise a place's rare trips


def release(model: Model, interval: int | None, everything: bool) -> "RawFlows | ProtectedFlows":
    """The flows that may be written, for one interval between check-ins or for any."""
    return (RawFlows if everything else ProtectedFlows)(model, interval)


def arrivals(counted: Floats, domain: Domain, cells: Ints) -> Floats:
    """The arrivals at `cells`, with those of each region's seldom reached places pooled.

    A pool could be had by subtraction. So one of too few people shows as the most that it might
    be, and the region's busiest place makes up the difference.
    """
    host = hosts(domain.cells, domain.cell_counts.visitors)
    shown: Floats = np.bincount(host, counted, len(host))[cells].astype(float)
    regions = domain.regions[cells]
    for region in np.unique(regions[shown < WELL_OBSERVED]):
        inside = regions == region
        thin = inside & (shown < WELL_OBSERVED)
        pool, busiest = shown[thin].sum(), (shown * inside).argmax()
        lent = 0 if thin[busiest] else max(MOST_RARE_TRIPS - pool, 0)
        shown[busiest] -= lent
        shown[thin] = (pool + lent) / thin.sum()
    return shown


@dataclass(frozen=True)
class RawFlows:
    """A model's flows and factors, as they are."""

    model: Model
    interval: int | None

    @property
    def cells(self) -> Ints:
        return np.arange(len(self.model.domain.cells))

    @property
    def departures(self) -> Floats:
        return self.model.domain.cell_counts.departures[:, column(self.interval)]

    @property
    def factors(self) -> Factors | None:
        return self.model.factors if isinstance(self.model, Latent) else None

    @property
    def notes(self) -> list[str]:
        return ["Nothing was pooled, so some figures may single people out."]

    def rows(self) -> Iterator[tuple[slice, Floats]]:
        return _chances(self.model, self.cells, self.interval)


@dataclass(frozen=True)
class ProtectedFlows:
    """A model's flows, in which no pair that few people travelled can be picked out.

    A cell with few visitors becomes part of the nearest with enough. A pair that enough people
    travelled has the model's flow, and the rest of each row follows the `Background`.
    """

    model: Model
    interval: int | None
    factors = None  # they would give back the model's own flow for every pair

    @cached_property
    def cells(self) -> Ints:
        """Those that are named. If there are none, there is nothing to write."""
        return np.flatnonzero(self.model.domain.cell_counts.visitors >= WELL_OBSERVED)

    @cached_property
    def departures(self) -> Floats:
        """Trips beyond a typical person's on rare pairs are shared out, so that none is lost."""
        trips, total = self._trips, self._observed.sum()
        if self._counts:  # as far as is plausible, they go back to rare pairs
            rare = self._rare_trips(self._counts).sum(axis=0)
            trips = trips + rare * np.clip((total - trips.sum()) / rare.sum(), 0, MOST_RETURNED)
        return trips * total / trips.sum()

    @cached_property
    def notes(self) -> list[str]:
        n_cells = len(self.model.domain.cells)
        if not len(self.cells):
            return [f"Every place was visited by {FEW}, so all are pooled as 'other'."]
        notes = []
        if thin := n_cells - len(self.cells):
            notes.append(
                f"{thin:,} of {n_cells:,} places were visited by {FEW}. Each counts as part of "
                "the nearest place that is listed."
            )
        if not self._counts:
            return [
                *notes,
                f"Pairs that {FEW} travelled get less than a trip each. An earlier release saved "
                "this model: fit it again for closer flows.",
            ]
        if (trips := self._observed.sum()) > (common := self._counts.common_trips.sum()) + 1e-6:
            notes.append(
                f"{1 - common / trips:.0%} of the trips are on pairs that {FEW} travelled. They "
                "are spread over such pairs by distance and visitors, and the total is kept."
            )
        if (excess := 1 - self._trips.sum() / max(trips, 1)) >= 0.01:
            notes.append(
                f"{excess:.0%} are repeats beyond a typical person's on such pairs, and are shared "
                "among all places."
            )
        return notes or ["Nothing was pooled."]

    def rows(self) -> Iterator[tuple[slice, Floats]]:
        for run, chances in _chances(self.model, self.cells, self.interval):
            known = self._background.common[run].toarray()
            if not self._counts:  # nothing but the model tells of its stays
                np.fill_diagonal(known[:, run], True)
            trips = np.maximum(self.departures, self._trips)[run]
            own = np.minimum(self._observed[self.cells[run]] + NOBODY, trips)
            common = own[:, None] * chances[:, self.cells] * known
            rare = self._rare_flows(run, (trips - common.sum(axis=1)).clip(0))
            # What the rare pairs may not take goes to the common ones or, failing them, stays.
            common[:, run] += np.diag(~common.any(axis=1))
            left = (trips - rare.sum(axis=1)).clip(0)
            yield run, _shares(rare + left[:, None] * _shares(common))

    def _rare_flows(self, run: slice, wanted: Floats) -> Floats:
        """As near to the `wanted` total of each row as the limits on each pair allow."""
        counts, shares = self._counts, self._background.shares(run)
        if not counts:
            return np.minimum(wanted[:, None] * shares, PER_PERSON + 2 * LEEWAY)
        stays, moves = self._rare_trips(counts)[:, run]
        most = np.minimum(PER_PERSON * self._background.people[1, run], MOST_RARE_TRIPS)
        flows = np.minimum(moves[:, None] * shares, counts.trip_weight * most[:, None])
        flows[:, run] += np.diag(stays)
        leeway = LEEWAY * counts.trip_weight
        low, high = flows - leeway, flows + leeway
        for _ in range(3):  # what one pair may not take is offered to the others
            flows = (wanted[:, None] * _shares(flows)).clip(low, high)
        return flows

    @cached_property
    def _trips(self) -> Floats:
        """Each place's departures, with each person on a rare pair counted as a typical one."""
        background, counts = self._background, self._counts
        if not counts:
            has_common = background.common.sum(axis=1) > 0
            return np.where(has_common, self._observed @ background.merge, background.people[1])
        return counts.common_trips @ background.merge + self._rare_trips(counts).sum(axis=0)

    def _rare_trips(self, counts: RareCounts) -> Floats:
        return self._background.people * counts.repeats[:, None] * counts.trip_weight

    @cached_property
    def _background(self) -> Background:
        domain = self.model.domain
        host = hosts(domain.cells, domain.cell_counts.visitors)
        merge = csr_array(
            (np.ones(len(host)), (np.arange(len(host)), np.searchsorted(self.cells, host)))
        )
        return Background(domain, self.interval, self.cells, merge)

    @property
    def _observed(self) -> Floats:
        return self.model.domain.cell_counts.departures[:, column(self.interval)]

    @cached_property
    def _counts(self) -> RareCounts | None:
        return self.model.domain.cell_counts.rare(self.interval)


def _chances(model: Model, cells: Ints, interval: int | None) -> Iterator[tuple[slice, Floats]]:
    for run, block in model.blocks(model.domain.ask(cells, interval)):
        yield run, _shares(np.exp(block, dtype=float))


def _shares(rows: Floats) -> Floats:
    return rows / rows.sum(axis=1, keepdims=True).clip(1e-300)
