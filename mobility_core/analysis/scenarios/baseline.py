"""Today's flows, and the pivot from them to those after a scenario."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from mobility_core.analysis.scenarios import changes
from mobility_core.analysis.scenarios.closures import Closures
from mobility_core.analysis.scenarios.forecast import Forecast
from mobility_core.analysis.scenarios.growth import Growth
from mobility_core.analysis.scenarios.network import Network
from mobility_core.analysis.scenarios.scenario import Scenario
from mobility_core.analysis.simulation import SIMULATOR
from mobility_core.arrays import Bools, Floats, sum_by
from mobility_core.dataset import Dataset, Domain
from mobility_core.dataset.attributes import amount
from mobility_core.dataset.flows import counted_flows, protected_flows
from mobility_core.errors import InputError
from mobility_core.flows.balancing import balancing_factors
from mobility_core.flows.deterrence import Curve, calibration_sample, fit_curves
from mobility_core.flows.flows import Flows
from mobility_core.models import Model, entry_of
from mobility_core.models.flows import model_flows

ABOUT_AS_WELL = 0.01  # in CPC, for a curve to count in a forecast's range


@dataclass(frozen=True, eq=False)
class Baseline:
    """Today's flows. Keep it to try several scenarios.

    A forecast uses no other personal data, so it is safe to share if these flows are.
    """

    domain: Domain
    flows: Flows
    data: Dataset | None = None  # for categories of place, and for time shares
    simulator: Model | None = None
    known_curves: Sequence[Curve] = ()  # without which they are fitted to the flows

    def __post_init__(self) -> None:
        if len(self.flows.places) < 2:
            raise InputError("A scenario needs two places that can be named. Use other places.")

    @classmethod
    def of(
        cls, source: Dataset | Model, interval: int | None = None, everything: bool = False
    ) -> Self:
        """The counted flows. A model stores only protected counts, so for `everything` its own
        estimate is used instead.
        """
        domain = source.domain
        curves = domain.curves if interval is None else ()
        if isinstance(source, Dataset):
            return cls(domain, counted_flows(source, interval, everything), source, None, curves)
        simulator = source if entry_of(source).name == SIMULATOR else None
        if everything:
            return cls(domain, model_flows(source, interval, everything), None, simulator, curves)
        return cls(domain, protected_flows(domain, interval), None, simulator, curves)

    @cached_property
    def curves(self) -> list[Curve]:
        """The deterrence curves of today's moves, the best on held-out origins first."""
        if self.known_curves:
            return list(self.known_curves)
        network = Network(self.domain, self.flows.places, Scenario())
        some = calibration_sample(network.every, len(network))
        costs = network.today(some[:, None], network.every)
        return fit_curves(self.flows.trips[some].toarray(), costs)

    def balanced(self, departures: str, arrivals: str) -> Self:
        """Scaled to two columns of the zones. Arrivals are first scaled to the departures' sum."""
        network, flows = Network(self.domain, self.flows.places, Scenario()), self.flows
        attributes = self.domain.cells.attributes
        rows, columns = (amount(attributes, name)[network.host] for name in (departures, arrivals))
        seed, lacking = (
            flows.trips,
            (rows * (flows.departures == 0), columns * (flows.arrivals == 0)),
        )
        if np.any(lacking):
            seed = _grown(network, self.curves[0], seed, *lacking)
        columns = _pro_rata(seed, rows, columns, np.zeros(len(network), bool))
        note = f"Balanced to the zones' '{departures}' and, in proportion, '{arrivals}'."
        trips = _balanced(network, seed, rows, columns)
        return replace(self, flows=replace(flows, trips=trips, notes=[*flows.notes, note]))

    def forecast(self, scenario: Scenario, simulator: Model | None = None) -> Forecast:
        """The flows after the scenario, by the best curve and by those that fit about as well."""
        simulator = simulator or self.simulator
        if scenario.habits and not simulator and scenario.of_kind(changes.Closure):
            raise InputError(f"This scenario follows people, so it needs the model {SIMULATOR}.")
        network = Network(self.domain, self.flows.places, scenario)
        closures = Closures(network, self.data, simulator, self.flows.everything)
        before, pull = self.flows.trips.copy(), np.ones(len(network))
        before.resize(len(network), len(network))
        trips = closures.with_departures_moved(closures.applied(before))
        for change in scenario.of_kind(changes.PullChange):
            pull[network.position(change.zone)] *= change.factor
        if (pull != 1).any():
            trips = _balanced(network, csr_array(trips * pull), trips.sum(axis=1), pull * np.nan)

        curves = []
        if scenario.of_kind(changes.Addition) or network.has_new_costs:
            best, *others = self.curves
            curves = [best, *(each for each in others if each.cpc >= best.cpc - ABOUT_AS_WELL)]
        is_open = closures.shares[0] < 1
        tables = [_pivoted(network, each, trips, is_open) for each in curves]
        tables = tables or [_pivoted(network, None, trips, is_open)]
        same = replace(self.flows, places=network.places, people=csr_array(before.shape))
        after = replace(same, trips=tables[0], source="forecast")
        return Forecast(network, closures, replace(same, trips=before), after, curves, tables)


def _pivoted(network: Network, curve: Curve | None, trips: csr_array, is_open: Bools) -> csr_array:
    """`trips` with the scenario's homes, jobs and costs. Only those need a `curve`."""
    homes, jobs = np.zeros((2, len(network)))
    for change in network.scenario.of_kind(changes.Addition):
        homes[network.position(change.zone)] += change.homes
        jobs[network.position(change.zone)] += change.jobs
    for zone in network.scenario.of_kind(changes.NewZone):
        # If the file of zones lists it, protection may have lent it a few trips.
        at = network.position(zone.zone)
        homes[at] -= trips[[at]].sum()
        jobs[at] -= trips[:, [at]].sum()
    jobs *= is_open
    seed = csr_array(trips * ~network.is_named_by(changes.HomesRemoval)[:, None])
    departures, arrivals = seed.sum(axis=1) + homes, trips.sum(axis=0) + jobs
    is_stated = jobs != 0
    if curve:
        sending, drawing = Growth.both(network, curve, trips, homes, jobs)
        seed = csr_array(seed + sending.new_trips() + drawing.new_trips().T)
        departures, arrivals = departures - sending.taken(), arrivals - drawing.taken()
        is_stated |= drawing.taken() > 0
    if (short := np.minimum(departures, arrivals) < -0.5).any():
        raise InputError(f"{network.ids[short][0]} has fewer homes or jobs than are taken away.")
    departures, arrivals = departures.clip(0), arrivals.clip(0)
    if curve and network.has_new_costs:
        seed = _with_new_costs(network, curve, seed, departures, arrivals)
    if network.holds_arrivals:
        return _balanced(
            network, seed, departures, _pro_rata(seed, departures, arrivals, is_stated)
        )
    return _balanced(network, seed, departures, np.where(is_stated, arrivals, np.nan))


def _grown(
    network: Network, curve: Curve, trips: csr_array, homes: Floats, jobs: Floats
) -> csr_array:
    sending, drawing = Growth.both(network, curve, trips, homes, jobs)
    return csr_array(trips + sending.new_trips() + drawing.new_trips().T)


def _with_new_costs(
    network: Network, curve: Curve, trips: csr_array, departures: Floats, arrivals: Floats
) -> csr_array:
    """Each pair changes as the curve does. One that had no path starts from gravity."""
    pairs = trips.tocoo(copy=True)
    pairs.data *= curve.response(network.today(*pairs.coords), network.future(*pairs.coords))
    if network.stated is None or not network.domain.has_barriers:
        return csr_array(pairs)
    every = network.every[:, None], network.every
    law = curve.friction(network.future(*every)) * arrivals
    law *= (departures / law.sum(axis=1).clip(1e-300))[:, None]
    return csr_array(pairs) + csr_array(law * np.isinf(network.today(*every)))


def _pro_rata(seed: csr_array, departures: Floats, arrivals: Floats, is_stated: Bools) -> Floats:
    """The arrivals that are not stated, scaled so that each linked group draws what it sends."""
    ends = (each.astype(np.int32) for each in seed.nonzero())  # as older SciPy needs them
    links = csr_array((np.ones(seed.count_nonzero(), bool), tuple(ends)), seed.shape)
    group = connected_components(links, directed=False)[1]
    spare = sum_by(group, departures - arrivals * is_stated).clip(0)
    scale = spare / sum_by(group, arrivals * ~is_stated).clip(1e-9)
    return np.where(is_stated, arrivals, arrivals * scale[group])


def _balanced(network: Network, seed: csr_array, departures: Floats, arrivals: Floats) -> csr_array:
    a, b = balancing_factors(seed, departures, arrivals, 1e-9)
    trips = csr_array(seed * a[:, None] * b)
    if (stuck := departures - trips.sum(axis=1) > 0.5).any():
        raise InputError(f"The trips from {network.ids[stuck][0]} would have nowhere to go.")
    missed = np.nan_to_num(arrivals * 0.999 - trips.sum(axis=0))
    if missed[worst := missed.argmax()] > 0.5:
        raise InputError(
            f"{network.ids[worst]} cannot draw {arrivals[worst]:,.0f} trips, since every trip "
            "needs both a home and a job within reach. Change the homes too."
        )
    return trips
