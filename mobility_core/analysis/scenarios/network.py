"""The places of a scenario, old and new, and the costs between them, today and in the future."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from mobility_core.analysis.scenarios.changes import (
    Addition,
    CategoryClosure,
    Change,
    CostChange,
    CostMatrix,
    NewZone,
    ZoneChange,
)
from mobility_core.analysis.scenarios.scenario import Scenario
from mobility_core.analysis.search import exact_match
from mobility_core.arrays import Bools, Floats, Ints, sum_by
from mobility_core.dataset import Domain
from mobility_core.dataset.costs import future_costs
from mobility_core.dataset.flows import FEW
from mobility_core.errors import InputError
from mobility_core.flows.smoothing import SHORTEST_KM
from mobility_core.space.cells import Cells
from mobility_core.space.costs import CostRings
from mobility_core.space.sphere import chord_to_km, distance_km, unit_vectors

FARTHEST_KM = 100  # of a new zone from all others; beyond it, the position is taken for a slip
SUBSTITUTES = 5  # the nearest places, which can stand in for one


class Network:
    """A place is a position in `places`. Costs take two arrays of places, which broadcast.

    A stay costs 0, and a pair with no path costs infinity. A new zone has the region of the
    nearest old one, its `host`, and its costs too unless they are distances.
    """

    def __init__(self, domain: Domain, listed: pd.DataFrame, scenario: Scenario) -> None:
        cells, self.domain = domain.cells, domain
        self.scenario = scenario = _with_ids(scenario, cells)
        self.has_own_costs = isinstance(domain.rings, CostRings)
        self.has_new_costs = bool(scenario.of_kind(CostChange) or scenario.of_kind(CostMatrix))
        self.holds_arrivals = not (scenario.free_arrivals or domain.cell_counts.has_people)
        grown = cells.ids.isin([each.zone for each in scenario.of_kind(Addition)])
        if len(unlisted := np.setdiff1d(np.flatnonzero(grown), listed.index)):
            listed = pd.concat([listed, cells.to_frame().filter(listed).iloc[unlisted]])
        self.places, host, new = listed.copy(), list(listed.index), scenario.of_kind(NewZone)
        in_use = cells.ids[domain.cell_counts.visitors > 0].append(pd.Index(z.zone for z in new))
        if not in_use.is_unique:
            raise InputError(f"There is already a zone called {in_use[in_use.duplicated()][0]}.")
        for number, zone in enumerate(new, 1):
            away_km = distance_km(zone.lat, zone.lon, listed["lat"], listed["lon"])
            if away_km.min() > max(FARTHEST_KM, cells.gaps_km.max()):
                raise InputError(
                    f"{zone.zone} is {away_km.min():,.0f} km from the nearest zone. Give its "
                    "latitude first, and then its longitude."
                )
            if zone.zone in cells.ids:  # It is in the file of zones already, with no trips yet.
                self.places.loc[cells.ids.get_loc(zone.zone), ["lat", "lon"]] = zone.lat, zone.lon
                continue
            row = {"cell": zone.zone, "place": zone.zone, "lat": zone.lat, "lon": zone.lon}
            self.places = pd.concat([self.places, pd.DataFrame(row, [-number])])
            host.append(listed.index[away_km.argmin()])
        self.host, self.ids = np.array(host), pd.Index(self.places["cell"])
        self.every, self.regions = np.arange(len(host)), domain.regions[self.host]
        self.is_built = self.is_named_by(Addition)
        self._vectors = unit_vectors(self.places["lat"], self.places["lon"]).T

    def __len__(self) -> int:
        return len(self.places)

    def position(self, zone: str) -> int:
        if zone in self.ids:
            return self.ids.get_loc(zone)
        if zone in self.domain.cells.ids:
            name = self.domain.cells.to_frame().set_index("cell")["place"][zone]
            raise InputError(f"{name} was visited by {FEW}, so it counts as part of another place.")
        raise InputError(f"No zone has the id or name '{zone}'. Ids look like '{self.ids[0]}'.")

    def is_named_by(self, kind: type[ZoneChange]) -> Bools:
        """The places to which the scenario makes that kind of change."""
        named = [self.position(each.zone) for each in self.scenario.of_kind(kind)]
        return np.isin(self.every, named)

    def area(self, names: Sequence[str]) -> Bools:
        """The places that ids or texts like "column=value" name. With no names, all of them."""
        cells, is_in = self.domain.cells, np.full(len(self), not names)
        for name in names:
            column, _, value = name.partition("=")
            found = [name] if name in self.ids or name in cells.ids else []
            if not found and column in cells.attributes:
                values = cells.attributes[column].astype("str").str.removesuffix(".0")
                found = cells.ids[(values == value).to_numpy()].tolist()
            if not found:
                raise InputError(f"No zone is '{name}'. Give an id, a name, or column=value.")
            is_in |= self.ids.isin(found)
        return is_in

    def neighbours(self, place: int, among: Bools, most: int) -> Ints:
        """The nearest of those places in its region, the very nearest first."""
        others = np.flatnonzero(among & (self.regions == self.regions[place]))
        return others[np.argsort(self.km(place, others), kind="stable")[:most]]

    def substitutes(self, place: int, trips: Floats) -> Floats:
        """Each place's share as a stand-in for this one: its `trips` over its squared distance."""
        near = self.neighbours(place, (trips > 0) & (self.every != place), SUBSTITUTES)
        if not len(near):
            raise InputError(f"Some place must stay open near {self.ids[place]}.")
        weights = trips[near] / self.km(place, near).clip(SHORTEST_KM) ** 2
        return sum_by(near, weights / weights.sum(), len(self))

    def km(self, origins: Ints | int, destinations: Ints) -> Floats:
        squares = ((axis[origins] - axis[destinations]) ** 2 for axis in self._vectors)
        return chord_to_km(np.sqrt(sum(squares)))

    def today(self, origins: Ints, destinations: Ints) -> Floats:
        if self.has_own_costs:
            costs = self.domain.cost(self.host[origins], self.host[destinations])
        else:
            costs = self.km(origins, destinations)
        if self._least.any():
            costs = np.maximum(costs, np.maximum(self._least[origins], self._least[destinations]))
        if self.domain.within:
            costs[self.regions[origins] != self.regions[destinations]] = np.inf
        costs[origins == destinations] = 0
        return costs

    def future(self, origins: Ints, destinations: Ints) -> Floats:
        """A file of costs applies first, and then the factors."""
        if self.stated is None:
            costs = self.today(origins, destinations)
        else:
            costs = self.stated[origins, destinations]
        for change in self.scenario.of_kind(CostChange):
            first, second = self.area(change.first), self.area(change.second)
            between = first[origins] & second[destinations] | second[origins] & first[destinations]
            costs = np.where(between, costs * change.factor, costs)
        return costs

    @cached_property
    def stated(self) -> Floats | None:
        """(places, places): the costs once the scenario's files of them apply, if it has any."""
        if not (matrices := self.scenario.of_kind(CostMatrix)):
            return None
        if not self.has_own_costs:
            raise InputError(
                "Future costs are compared with today's, and today's are only distances. Give "
                "the data its own file of costs first."
            )
        costs = self.today(self.every[:, None], self.every)
        for each in matrices:
            costs = future_costs(Path(each.path), self.ids, costs, dict(each.settings))
        costs[self.regions[:, None] != self.regions] = np.inf
        return costs

    @cached_property
    def _least(self) -> Floats:
        """Each place's minimum cost. For a new zone, it is half that from its host to the next."""
        least = np.full(len(self), SHORTEST_KM if not self.has_own_costs else 0.0)
        for place in np.flatnonzero(self.places.index < 0):
            costs = self.domain.cost(self.host[place], self.host)
            least[place] = min(costs[(costs > 0) & np.isfinite(costs)], default=1) / 2
        return least


def _with_ids(scenario: Scenario, cells: Cells) -> Scenario:
    """The scenario with an id in place of each zone's name. A new zone's name is its id."""
    new = {each.zone for each in scenario.of_kind(NewZone)}

    def id_of(zone: str) -> str:
        cell = None if zone in new else exact_match(cells, zone)
        return zone if cell is None else cells.ids[cell]

    def resolved(change: Change) -> Change:
        if isinstance(change, CostChange):
            first, second = ([*map(id_of, area)] for area in (change.first, change.second))
            return replace(change, first=first, second=second)
        if isinstance(change, CostMatrix | CategoryClosure):
            return change
        return replace(change, zone=id_of(change.zone))

    return replace(scenario, changes=tuple(map(resolved, scenario.changes)))
