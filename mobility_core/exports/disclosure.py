"""What may leave the program. Nothing else decides it: pages, commands and formats ask here.

The rule is that whatever rests on fewer than five people stays in, unless everything is asked for.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.spatial import KDTree

from mobility_core.arrays import Bools, Floats, Ints
from mobility_core.dataset import Dataset, Domain, Sequences
from mobility_core.dataset.cell_counts import WELL_OBSERVED, RareCounts, column, hosts
from mobility_core.errors import InputError
from mobility_core.exports.background import NOBODY, Background
from mobility_core.models import Model
from mobility_core.models.latent.factors import Factors
from mobility_core.models.latent.latent import Latent
from mobility_core.space.sphere import chord_to_km

FEW = f"fewer than {WELL_OBSERVED} people"
TABLE_RULE = f"Figures that rest on {FEW} are left out, or pooled in a last row."

# A rare pair's flow, in trips. A newcomer adds at most PER_PERSON to its background, and the
# model moves it by at most LEEWAY either way: together, less than a trip.
PER_PERSON = 0.5
LEEWAY = 0.2
MOST_RARE_TRIPS = WELL_OBSERVED - 1
MOST_RETURNED = 0.2  # the share by which other people's repeats may raise a place's rare trips

N_STAND_INS = 6
STAND_IN_KM, STAND_IN_SIDES = 5, 1.5  # how far away one may lie, whichever is more

# Tables are judged by the names of their columns.
CHANCES = {"probability", "if_moving", "predicted", "expected", "a", "b"}  # to or from one cell
PAIR = {"origin", "origin_place"}
ADDITIVE = [*sorted(CHANCES), "before", "after", "change"]
OBSERVED = ["checkins", "transitions", "people", "observed", "residual", "support"]
DERIVED = ["rho", "implied", "affinity", "ratio", "low", "high"]


def release(model: Model, interval: int | None, everything: bool) -> "RawFlows | ProtectedFlows":
    """The flows that may be written, for one interval between check-ins or for any."""
    return (RawFlows if everything else ProtectedFlows)(model, interval)


def model_refusal(everything: bool) -> str | None:
    """Why a fitted model's own file may not be handed out, or None if it may."""
    return None if everything else "A model holds every visited place, however few its visitors."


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


def report_note(data: Dataset, everything: bool) -> str:
    """What a report that shows only `shareable` tables, or else everything, leaves out."""
    if everything:
        return "Nothing is left out, so some figures may single people out."
    thin = np.count_nonzero(data.domain.cell_counts.visitors < WELL_OBSERVED)
    cells = f", and so are the {thin:,} places with so few visitors" * bool(thin)
    return f"Figures that rest on {FEW} are left out{cells}."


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


class StandIns:
    """The places to which simulated people go instead of those that few real people visited."""

    WAIVED = f"Simulated people go to places that {FEW} visited, which may single those out."

    def __init__(self, domain: Domain) -> None:
        cells, visitors = domain.cells, domain.cell_counts.visitors
        self.is_thin = visitors < WELL_OBSERVED
        if not len(named := np.flatnonzero(~self.is_thin)):
            raise InputError(
                f"Every place was visited by {FEW}, so simulated people would give them away. Use "
                "larger cells, or ask for everything."
            )
        ranks = np.arange(min(N_STAND_INS, len(named))) + 1
        chords, nearest = KDTree(cells.vectors[named]).query(cells.vectors, ranks)
        km, self.nearest = chord_to_km(chords), named[nearest]  # (cells, a few)
        is_near = km <= max(STAND_IN_KM, STAND_IN_SIDES * cells.size_km)
        self.weights = np.cumsum(is_near * visitors[self.nearest] / (km + cells.size_km) ** 2, 1)
        self.covered: Bools = is_near[:, 0]

    def apply(self, people: Sequences, seed: int) -> tuple[Sequences, str]:
        """The people, and a note on what was done. Each keeps to one stand-in for a place."""
        shares = np.mean(self.is_thin[people.cell]), np.mean(~self.covered[people.cell])
        people = people[self.covered[people.cell]]
        rows, n_cells = np.flatnonzero(self.is_thin[people.cell]), len(self.covered)
        pairs, pair = np.unique(
            people.person[rows] * np.int64(n_cells) + people.cell[rows], return_inverse=True
        )
        weights = self.weights[pairs % n_cells]
        drawn = np.random.default_rng(seed).random((len(pairs), 1)) * weights[:, -1:]
        cell = people.cell.copy()
        cell[rows] = self.nearest[pairs % n_cells, (weights < drawn).sum(axis=1)][pair]
        return replace(people, cell=cell), (
            f"{shares[0]:.0%} of the check-ins were at places that {FEW} visited, and are moved "
            f"to others nearby. {shares[1]:.1%} had none nearby, and are left out."
        )


def refusal(table: pd.DataFrame, data: Dataset) -> str | None:
    """Why no part of a table from `analysis` may be shared, or None if `shareable` can make it so.

    A table of chances must show who is behind each row. It has a column of `people` or `members`,
    or its `attrs` give the `source` cell, and any `elapsed_s` and `destination`. `personal` there
    marks the answer for one person's history.
    """
    if table.attrs.get("personal") or "user" in [*table.columns, *table.index.names]:
        return "This table describes single people."
    columns = {*table.columns}
    if table.empty or columns & {"members", *PAIR} or not columns & {"to", "from", *CHANCES}:
        return None
    if "people" not in table and "source" not in table.attrs:
        return "This table does not say how many people are behind it."
    if "to" not in table and not _travelled(table, data).any():
        return f"Each figure here rests on {FEW}."
    return None


def shareable(table: pd.DataFrame, data: Dataset) -> pd.DataFrame:
    """A table from `analysis`, less whatever rests on fewer than five people.

    Rows about a group or a pair of places with so few go, and other such figures are blanked.
    Cells with so few visitors, or so few travellers to or from the cell that the table is about,
    become one last row, in which chances and expected trips are added up. Raises `InputError`
    if nothing can be shared, as with a person's predictions.
    """
    if reason := refusal(table, data):
        raise InputError(f"{reason} It cannot be made safe to share.")
    # One person can raise alpha at will, and an area's cells include those with few visitors.
    table = table.drop(columns=["alpha", "cells"], errors="ignore")
    if "members" in table:
        table = table[table["members"] >= WELL_OBSERVED]
    for side in "ab" if "members_a" in table else "":  # two slices, of which one may be thin
        own = [side, f"count_{side}", f"members_{side}"]
        figures = table.columns.intersection([*own, "ratio", "effect_size"])
        few = table[f"members_{side}"] < WELL_OBSERVED
        table = table.assign(**{name: table[name].mask(few) for name in figures})
    if "people" in table:
        table = _without_few_people(table)
    if "cell" not in table:
        return table
    thin = data.domain.cell_counts.visitors[table.index] < WELL_OBSERVED
    if "category_people" in table:  # with those that have none, which would tell the others apart
        thin |= table.pop("category_people").to_numpy() < WELL_OBSERVED
    if "to" in table:
        table = _without_rare_ties(table, data)
    elif "members" not in table and CHANCES & {*table.columns}:
        thin |= ~_travelled(table, data)
    if not thin.any():
        return table
    sums = table.loc[thin, table.columns.intersection(ADDITIVE)].sum().to_dict()
    place = f"{np.count_nonzero(thin):,} places with {FEW}"
    other = pd.DataFrame([{"cell": other_id(data.cells.ids), "place": place, **sums}], index=[-1])
    return pd.concat([table[~thin], other])


def other_id(ids: pd.Index) -> str:
    """The id of the pooled cells, which no zone of the user's has."""
    name = "other"
    while name in ids:
        name += "_"
    return name


def _without_few_people(table: pd.DataFrame) -> pd.DataFrame:
    few = table["people"] < WELL_OBSERVED
    if PAIR & {*table.columns}:
        # Such a row says that somebody went, unless it is there because many were expected to.
        shunned = (table.get("affinity", 0) < 0) & (table.get("expected", 0) >= WELL_OBSERVED)
        table, few = table[~few | shunned], few[~few | shunned]
    observed, fitted = (table.columns.intersection(each) for each in (OBSERVED, DERIVED))
    table[observed] = table[observed].convert_dtypes().mask(few)
    table[fitted] = table[fitted].mask(few)
    return table


def _without_rare_ties(table: pd.DataFrame, data: Dataset) -> pd.DataFrame:
    common, cell = data.domain.cell_counts.common_pairs(None), table.attrs["source"]
    for way, pairs in (("from", common), ("to", common.T.tocsr())):
        columns = table.columns.intersection([way, f"{way}_steady"])
        rare = pd.Series(~pairs[[cell]].toarray()[0, table.index], table.index)
        table[columns] = table[columns].convert_dtypes().mask(rare)
    return table


def _travelled(table: pd.DataFrame, data: Dataset) -> Bools:
    """Whether enough people travelled each pair that a table of chances is about."""
    if "people" in table:
        return table["people"].fillna(0).to_numpy(float) >= WELL_OBSERVED
    about = table.attrs
    elapsed_s = about.get("elapsed_s", np.nan)
    interval = None if np.isnan(elapsed_s) else int(data.domain.intervals.of(elapsed_s))
    common = data.domain.cell_counts.common_pairs(interval)[[about["source"]]].toarray()[0]
    return common[about.get("destination", table.index)]


def _chances(model: Model, cells: Ints, interval: int | None) -> Iterator[tuple[slice, Floats]]:
    for run, block in model.blocks(model.domain.ask(cells, interval)):
        yield run, _shares(np.exp(block, dtype=float))


def _shares(rows: Floats) -> Floats:
    return rows / rows.sum(axis=1, keepdims=True).clip(1e-300)
