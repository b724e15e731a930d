"""The trips before and after a scenario, and the figures that sum them up."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from mobility_core.analysis.scenarios.closures import Closures
from mobility_core.analysis.scenarios.network import Network
from mobility_core.analysis.scenarios.scenario import Scenario
from mobility_core.arrays import Floats, Ints, sum_by
from mobility_core.dataset.declarations import about_no_one, declare, derived
from mobility_core.flows.deterrence import Curve
from mobility_core.flows.flows import Flows
from mobility_core.flows.trimming import MIN_PEOPLE

NOBODY = 0.01  # trips

Measure = Callable[[Ints, Ints], Floats]  # of pairs of places


@dataclass(frozen=True, eq=False)
class Forecast:
    """The flows `before` and `after` a scenario, between the same places.

    Lengths leave out stays. They are in km, and also in the unit of the user's costs, if any.

    Attributes:
        curves: The deterrence curve that was used, if one was, and those that fit about as well.
        tables: The trips after the scenario, by each of those curves.
    """

    network: Network
    closures: Closures
    before: Flows
    after: Flows
    curves: Sequence[Curve]
    tables: Sequence[csr_array]

    @property
    def scenario(self) -> Scenario:
        return self.network.scenario

    @property
    def notes(self) -> list[str]:
        """How the forecast was made, and from what."""
        notes = []
        if self.curves:
            best, *others = self.curves
            notes.append(
                f"The deterrence curve, with cost in {self.network.domain.unit}, is {best}."
            )
            if best.gamma < 0 and self.network.has_new_costs:
                notes.append("Its power rises with cost, so that part does not respond to changes.")
            if others:
                listed = " and ".join(map(str, others))
                notes.append(f"The ranges include the curves that fit about as well: {listed}.")
        if self.closures.simulator and self.closures.shares[0].any():
            notes.append("Simulated people decide where the visitors of closed places go.")
        is_closed = self.closures.shares[0] == 1
        if (sent := self.after.departures[is_closed].sum()) >= 0.5:
            notes.append(
                f"{sent:,.0f} trips still start at what is closed, as if people lived there. For "
                "a station, move its departures too."
            )
        if self.network.holds_arrivals and self.curves:
            notes.append(
                "Costs change who goes where, and not how many trips a zone draws. If you add "
                "more jobs than homes, or the reverse, the other zones supply the missing end of "
                "those trips, in proportion to their size."
            )
        return [*notes, f"Today's trips: {' '.join(self.before.notes)}"]

    @property
    def matrix(self) -> pd.DataFrame:
        """The trips after the scenario, labelled with the zones' ids."""
        ids = self.network.ids.rename(None)
        return self._declared(pd.DataFrame(self.after.trips.toarray(), ids.rename("origin"), ids))

    @cached_property
    def moved(self) -> float:
        """The fewest trips that must end somewhere else, to turn today's flows into these."""
        change = self.after.trips - self.before.trips
        return float(
            np.minimum(*((each.maximum(0)).sum(axis=1) for each in (change, -change))).sum()
        )

    @cached_property
    def zones(self) -> pd.DataFrame:
        """The places with their arrivals `before` and `after`, and the `change`, most gained first.

        `departures_change`, and the means such as `mean_km`, are of the trips that start there. So
        is `unmade`: trips that a closure turns into stays, and that are not counted as arrivals.
        """
        before, after = self.before, self.after
        unmade = self.closures.unmade(before.trips).sum(axis=1)
        unmade = np.minimum(unmade, after.trips.diagonal())
        table = self.network.places[["cell", "place", "lat", "lon"]].assign(
            before=before.arrivals,
            after=after.arrivals - unmade,
            change=(after.arrivals - unmade - before.arrivals).round(9),
            departures_change=(after.departures - before.departures).round(9),
            unmade=unmade,
        )
        for unit, (old, new) in self._measures.items():
            means = _means(before.trips, old), _means(after.trips, new)
            table[f"mean_{unit}"] = means[1]
            table[f"mean_{unit}_change"] = means[1] - means[0]
        return self._declared(table.sort_values("change", ascending=False, kind="stable"))

    @property
    def supported(self) -> pd.DataFrame:
        """The rows of `zones` that may be named as gaining or losing: built on, or well visited."""
        is_busy = self.network.domain.cell_counts.visitors[self.network.host] >= MIN_PEOPLE
        named = self.network.places[is_busy | self.network.is_built]
        return self.zones[self.zones.index.isin(named.index)]

    @cached_property
    def summary(self) -> pd.DataFrame:
        """`trips`, `share_staying`, mean lengths, and the trips on any pairs whose costs change.

        Each is given `before`, `after` and as a `change`. `low` and `high` are the range of `after`
        across the `curves`.
        """
        network = self.network

        def figures(trips: csr_array, is_after: bool) -> dict[str, float]:
            total, pairs = trips.sum(), trips.tocoo()
            found = {"trips": total, "share_staying": trips.trace() / max(total, NOBODY)}
            for unit, measures in self._measures.items():
                [found[f"mean_{unit}"]] = _means(trips, measures[is_after], by_origin=False)
            if network.has_new_costs:
                today, future = network.today(*pairs.coords), network.future(*pairs.coords)
                found["trips_where_cheaper"] = pairs.data @ (future < today * 0.999)
                found["trips_where_dearer"] = pairs.data @ (future > today * 1.001)
            return found

        before = pd.Series(figures(self.before.trips, False))
        after = pd.DataFrame([figures(each, True) for each in self.tables])
        table = pd.DataFrame({"before": before, "after": after.iloc[0]})
        table = table.assign(change=table["after"] - before, low=after.min(), high=after.max())
        return self._declared(table[~table.index.str.contains("_where_") | table.any(axis=1)])

    def time_shares(self, draws: int = 0) -> pd.DataFrame:
        """`analysis.time_shares` after the closures, for a scenario that follows people."""
        return self.closures.time_shares(draws)

    @property
    def _measures(self) -> dict[str, tuple[Measure, Measure]]:
        network = self.network
        measures: dict[str, tuple[Measure, Measure]] = {"km": (network.km, network.km)}
        if network.has_own_costs:
            measures[network.domain.unit] = network.today, network.future
        return measures

    def _declared(self, table: pd.DataFrame) -> pd.DataFrame:
        if self.before.everything:
            return declare(table, "This forecast starts from flows that are not protected.")
        return about_no_one(table)


def compare_forecasts(forecasts: Iterable[Forecast]) -> pd.DataFrame:
    """The figures of `Forecast.summary`: a row for today, and one for each scenario."""
    forecasts = list(forecasts)
    names = ["Today", *(each.scenario.name for each in forecasts)]

    def table(*summaries: pd.DataFrame) -> pd.DataFrame:
        rows = pd.DataFrame([summaries[0]["before"], *(each["after"] for each in summaries)], names)
        return rows.filter(regex="^(?!trips_where)")  # Those are of other pairs in each scenario.

    return derived(table, *(each.summary for each in forecasts))


def _means(trips: csr_array, measure: Measure, by_origin: bool = True) -> Floats:
    """Over moves, for each origin or for all together. NaN where there are none."""
    pairs = trips.tocoo()
    lengths = measure(*pairs.coords)
    is_move = (pairs.row != pairs.col) & np.isfinite(lengths)
    group, n = (pairs.row, trips.shape[0]) if by_origin else (np.zeros_like(pairs.row), 1)
    moves = sum_by(group, pairs.data * is_move, n)
    total = sum_by(group, pairs.data * np.where(is_move, lengths, 0), n)
    return total / np.where(moves > NOBODY, moves, np.nan)
