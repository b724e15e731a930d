"""A table of trips, before and after a planner's scenario.

The forecast pivots on the table as it is, so it suits any model, and with no change gives it back.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from mobility_core.analysis.plans import Addition, Closure, CostChange, NewZone, Scenario
from mobility_core.arrays import Bools, Floats, Ints
from mobility_core.dataset import Domain
from mobility_core.dataset.attributes import amount
from mobility_core.dataset.declarations import about_no_one, declare, derived
from mobility_core.errors import InputError
from mobility_core.flows.balancing import balancing_factors, calibrate
from mobility_core.flows.flows import Flows
from mobility_core.flows.smoothing import SHORTEST_KM
from mobility_core.space.costs import CostRings
from mobility_core.space.sphere import distance_km

MOST_PLACES = 6000  # several tables of all their pairs are held in memory
MOST_CALIBRATED = 1_000_000  # pairs
FARTHEST_KM = 100  # of a new zone from all others; beyond it, the position is taken for a slip
NOBODY = 0.01  # trips


@dataclass(frozen=True, eq=False)
class Forecast:
    """Trips between `places`, as two tables of (origins, destinations) with stays on the diagonal.

    Lengths leave out stays. They are in km, and also in the `unit` of the user's costs, if any.
    """

    scenario: Scenario
    places: pd.DataFrame  # `cell` (the id), `place`, `lat`, `lon`; new zones have negative numbers
    before: Floats
    after: Floats
    lengths: dict[str, tuple[Floats, Floats]]  # by unit: of each pair, before and after
    today: Flows

    @property
    def notes(self) -> list[str]:
        return [*self.today.notes]

    @property
    def flows(self) -> dict[str, Flows]:
        """The trips `before` and `after`, for the writers."""
        tables = {"before": (self.before, self.today.source), "after": (self.after, "forecast")}
        same = replace(self.today, places=self.places, people=csr_array(self.after.shape))
        return {
            name: replace(same, trips=csr_array(trips), source=source)
            for name, (trips, source) in tables.items()
        }

    @property
    def matrix(self) -> pd.DataFrame:
        """The trips after the scenario, labelled with the zones' ids."""
        ids = self.places["cell"].to_numpy()
        return self._declared(pd.DataFrame(self.after, pd.Index(ids, name="origin"), ids))

    @cached_property
    def zones(self) -> pd.DataFrame:
        """The places with their arrivals `before` and `after`, and the `change`, most gained first.

        `departures_change`, and `mean_km_change` or its like, are of the trips that start there.
        """
        before, after = self.before, self.after
        table = self.places.assign(
            before=before.sum(axis=0),
            after=after.sum(axis=0),
            change=(after - before).sum(axis=0),
            departures_change=(after - before).sum(axis=1),
        )
        for unit, (old, new) in self.lengths.items():
            table[f"mean_{unit}_change"] = _mean(after, new, axis=1) - _mean(before, old, axis=1)
        return self._declared(table.sort_values("change", ascending=False, kind="stable"))

    @cached_property
    def summary(self) -> pd.DataFrame:
        """`trips`, `share_staying` and mean lengths, each `before`, `after` and its `change`."""
        tables = self.before, self.after
        rows = {
            "trips": [each.sum() for each in tables],
            "share_staying": [each.trace() / max(each.sum(), NOBODY) for each in tables],
        }
        for unit, lengths in self.lengths.items():
            rows[f"mean_{unit}"] = [float(each) for each in map(_mean, tables, lengths)]
        table = pd.DataFrame.from_dict(rows, orient="index", columns=["before", "after"])
        return self._declared(table.assign(change=table["after"] - table["before"]))

    def _declared(self, table: pd.DataFrame) -> pd.DataFrame:
        if self.today.everything:
            return declare(table, "This forecast starts from flows that are not protected.")
        return about_no_one(table)


def compare_forecasts(forecasts: Iterable[Forecast]) -> pd.DataFrame:
    """The figures of `Forecast.summary`: a row for today, and one for each scenario."""
    forecasts = list(forecasts)
    names = ["Today", *(each.scenario.name for each in forecasts)]

    def table(*summaries: pd.DataFrame) -> pd.DataFrame:
        return pd.DataFrame([summaries[0]["before"], *(each["after"] for each in summaries)], names)

    return derived(table, *(each.summary for each in forecasts))


@dataclass(frozen=True, eq=False)
class Baseline:
    """Today's flows between some of a domain's cells. Keep it to try several scenarios.

    A forecast uses nothing else of the data, so it may be shared if those flows may.
    """

    domain: Domain
    flows: Flows

    def __post_init__(self) -> None:
        if not 2 <= len(self.cells) <= MOST_PLACES:
            raise InputError(
                f"A scenario needs 2 to {MOST_PLACES:,} places that can be named, and here are "
                f"{np.count_nonzero(self.cells >= 0):,}. Use larger zones."
            )

    @property
    def cells(self) -> Ints:
        return self.flows.places.index.to_numpy()

    @cached_property
    def trips(self) -> Floats:
        return self.flows.trips.toarray()

    def balanced(self, departures: str, arrivals: str) -> Self:
        """Scaled to two columns of the zones. Arrivals are first scaled to the departures' sum."""
        attributes, regions = self.domain.cells.attributes, self.domain.regions[self.cells]
        rows, columns = (amount(attributes, name)[self.cells] for name in (departures, arrivals))
        columns = (
            columns
            * (np.bincount(regions, rows) / np.bincount(regions, columns).clip(1e-9))[regions]
        )
        seed = self._seed(self.trips, self._costs, regions, columns)
        note = f"Balanced to the zones' '{departures}' and, in proportion, '{arrivals}'."
        trips = _balance(seed, rows, columns, self.domain.cells.ids[self.cells])
        flows = replace(self.flows, trips=csr_array(trips), notes=[*self.flows.notes, note])
        return replace(self, flows=flows)

    def forecast(self, scenario: Scenario) -> Forecast:
        """Each zone sends its trips plus its new homes. A zone given jobs draws exactly so many
        more, from the zones that compete with it. Costs act as in the gravity law that fits today.
        """
        places, host = self._places(scenario)
        n, position = len(places), pd.Index(places["cell"])
        lat, lon = places["lat"].to_numpy(), places["lon"].to_numpy()
        km = distance_km(lat[:, None], lon[:, None], lat, lon)
        today = self._borrowed_costs(host) if isinstance(self.domain.rings, CostRings) else km
        before, costs = np.pad(self.trips, (0, n - len(self.cells))), today.copy()
        homes, jobs, closed = np.zeros(n), np.zeros(n), np.zeros(n, bool)
        for change in scenario.changes:
            if isinstance(change, CostChange):
                first, second = (
                    self._area(each, position) for each in (change.first, change.second)
                )
                costs[np.outer(first, second) | np.outer(second, first)] *= change.factor
            elif isinstance(change, Closure):
                closed[position.get_loc(change.zone)] = True
            else:
                homes[position.get_loc(change.zone)] += change.homes
                jobs[position.get_loc(change.zone)] += change.jobs

        departures, arrivals = before.sum(axis=1) + homes, before.sum(axis=0) + jobs
        if (short := np.minimum(departures, arrivals) < -0.5).any():
            raise InputError(f"{position[short][0]} has fewer homes or jobs than are taken away.")
        seed = self._seed(before, today, self.domain.regions[host], arrivals)
        seed *= np.divide(costs, today, out=np.ones((n, n)), where=costs != today) ** -self._law[0]
        seed[:, closed] = 0
        arrivals = np.where((jobs != 0) & ~closed, arrivals.clip(0), np.nan)
        after = _balance(seed, departures.clip(0) * ~closed, arrivals, position)
        lengths = {"km": (km, km)}
        if today is not km:
            lengths[self.domain.unit] = _where_possible(today), _where_possible(costs)
        return Forecast(scenario, places, before, after, lengths, self.flows)

    def _places(self, scenario: Scenario) -> tuple[pd.DataFrame, Ints]:
        """Today's and any others that the scenario names, with the cell that stands for each."""
        everywhere = self.domain.cells
        table = everywhere.to_frame()[["cell", "place", "lat", "lon"]]
        new = [each for each in scenario.changes if isinstance(each, NewZone)]
        ids = everywhere.ids.append(pd.Index([each.zone for each in new], dtype="str"))
        if not ids.is_unique:
            raise InputError(f"There is already a zone called {ids[ids.duplicated()][0]}.")
        named = [each.zone for each in scenario.changes if isinstance(each, Addition | Closure)]
        if unknown := [each for each in named if each not in ids]:
            raise InputError(f"No zone has the id '{unknown[0]}'. They look like '{ids[0]}'.")
        unlisted = np.setdiff1d(np.flatnonzero(everywhere.ids.isin(named)), self.cells)
        host = [*self.cells, *unlisted]
        places = table.iloc[host].copy()
        for number, zone in enumerate(new, 1):
            away_km = distance_km(zone.lat, zone.lon, everywhere.lat, everywhere.lon)
            if away_km.min() > max(FARTHEST_KM, everywhere.gaps_km.max()):
                raise InputError(
                    f"{zone.zone} is {away_km.min():,.0f} km from the nearest zone. Give its "
                    "latitude first, and then its longitude."
                )
            places.loc[-number] = [zone.zone, zone.zone, zone.lat, zone.lon]
            host.append(away_km.argmin())
        return places, np.array(host)

    def _area(self, names: Sequence[str], position: pd.Index) -> Bools:
        cells, ids = self.domain.cells, []
        for name in names:
            column, _, value = name.partition("=")
            if name in position or name in cells.ids:
                found = [name]
            elif column in cells.attributes:
                values = cells.attributes[column].astype("str").str.removesuffix(".0")
                found = cells.ids[(values == value).to_numpy()].tolist()
            else:
                found = []
            if not found:
                raise InputError(f"No zone is '{name}'. Give an id, or column=value.")
            ids += found
        return position.isin(ids)

    def _borrowed_costs(self, host: Ints) -> Floats:
        costs = self.domain.costs_from(host, host)
        costs = np.where(host[:, None] == host, _inside(costs)[:, None], costs)
        np.fill_diagonal(costs, 0)
        return costs

    def _seed(self, trips: Floats, costs: Floats, regions: Ints, arrivals: Floats) -> Floats:
        """`trips`, with the gravity law's in the rows and columns that have none yet."""
        unsent, undrawn = trips.sum(axis=1) < NOBODY, (trips.sum(axis=0) < NOBODY) & (arrivals > 0)
        if not (unsent.any() or undrawn.any()):
            return trips.copy()
        gamma, pull = self._law
        pull = np.pad(pull, (0, len(trips) - len(pull)))
        # A new zone lies in or beside an old one, and is no nearer to it than its own parts are.
        inside = np.pad(
            _inside(costs[: len(self.cells), : len(self.cells)]), (0, len(trips) - len(self.cells))
        )
        inside = np.where(inside > 0, inside, np.median(inside[inside > 0]))
        ease = np.maximum(costs, np.minimum.outer(inside, inside)) ** -gamma
        ease *= (regions[:, None] == regions) & np.isfinite(costs)
        sent = np.where(unsent, 1, trips.sum(axis=1)) / (ease @ pull).clip(1e-300)
        pull[undrawn] = arrivals[undrawn] / (sent @ ease)[undrawn]
        return np.where(unsent[:, None] | undrawn, sent[:, None] * ease * pull, trips)

    @cached_property
    def _costs(self) -> Floats:
        return self.domain.costs_from(self.cells, self.cells)

    @cached_property
    def _law(self) -> tuple[float, Floats]:
        """The power of cost that fits today's moves, and each place's pull."""
        some = np.s_[:: self.trips.size // MOST_CALIBRATED + 1]
        costs = np.where(self.domain.reachable(self.cells[some], self.cells), self._costs[some], 0)
        gamma, pull = calibrate(csr_array(self.trips[some]), csr_array(costs))
        return max(gamma, 0), pull.clip(pull.max() * 1e-9 + 1e-30)


def _inside(costs: Floats) -> Floats:
    """The usual rule for a trip within a zone: half the cost to the nearest other."""
    costs = _where_possible(costs)
    return np.where(costs > 0, costs, costs.max()).min(axis=1).clip(SHORTEST_KM) / 2


def _where_possible(costs: Floats) -> Floats:
    """With 0 for the pairs that have no path, and so no trips."""
    return np.where(np.isfinite(costs), costs, 0)


def _balance(seed: Floats, departures: Floats, arrivals: Floats, ids: pd.Index) -> Floats:
    a, b = balancing_factors(seed, departures, arrivals, 1e-9)
    trips = a[:, None] * seed * b
    if (stuck := departures - trips.sum(axis=1) > 0.5).any():
        raise InputError(f"The trips from {ids[stuck][0]} would have nowhere to go.")
    missed = np.nan_to_num(np.abs(arrivals - trips.sum(axis=0)))
    if missed.max() > max(0.5, 1e-6 * departures.sum()):
        worst = missed.argmax()
        raise InputError(
            f"{ids[worst]} cannot draw {arrivals[worst]:,.0f} trips, since every trip needs both "
            "a home and a job within reach. Change the homes too."
        )
    return trips


def _mean(trips: Floats, lengths: Floats, axis: int | None = None) -> Floats:
    """Over moves. NaN where there are none."""
    moves = trips.sum(axis=axis) - (trips.trace() if axis is None else trips.diagonal())
    return (trips * lengths).sum(axis=axis) / np.where(moves > NOBODY, moves, np.nan)
