"""Where the visitors of closed places go instead. No trip is lost.

From a closed area they go to their origin's other destinations, in proportion, as in a logit model.
From a closed point, such as a station or a venue, they go to the busy ones nearby. With a
`simulator`, they go where people with their own habits would choose to.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, diags_array, eye_array

from mobility_core.analysis.contributions import Contributions
from mobility_core.analysis.residents import time_shares
from mobility_core.analysis.scenarios.changes import CategoryClosure, Closure, DeparturesMove
from mobility_core.analysis.scenarios.network import Network
from mobility_core.analysis.simulation import Simulation, checkins_per_person, real_days, simulate
from mobility_core.arrays import Bools, Floats, Ints, sum_by
from mobility_core.dataset import Dataset, Queries, Sequences
from mobility_core.dataset.homes import homes_of
from mobility_core.errors import InputError
from mobility_core.flows.trimming import MIN_PEOPLE
from mobility_core.memo import memoized
from mobility_core.models import Model

MOST_DAYS, CHECKINS = 56, 60_000  # that are simulated
MOST_VISITS, MOST_PER_PERSON = 3000, 2  # to closed places, that are followed and that count


@dataclass(frozen=True, eq=False)
class Closures:
    network: Network
    data: Dataset | None
    simulator: Model | None
    everything: bool

    def applied(self, trips: csr_array) -> csr_array:
        """`trips` between the network's places, with the displaced ones in their new columns."""
        if not (displaced := self.shares[0]).any():
            return trips
        lost, kept = csr_array(trips * displaced), csr_array(trips * (1 - displaced))
        nearby = self._substitutes(displaced > 0, kept.sum(axis=0))
        if self.simulator:
            return kept + lost @ self._by_habit(self.simulator, nearby)
        unmade = self.unmade(trips)
        lost, in_proportion = csr_array(lost - unmade), np.zeros(len(displaced))
        if self.network.domain.cells.has_areas:
            left = kept.sum(axis=1)
            np.divide(lost.sum(axis=1), left, out=in_proportion, where=left > 0)
        moved = kept * in_proportion[:, None] + lost * (in_proportion == 0)[:, None] @ nearby
        return csr_array(kept + moved + diags_array(unmade.sum(axis=1)))

    def with_departures_moved(self, trips: csr_array) -> csr_array:
        """`trips`, with those from the zones of each `DeparturesMove` in their new rows."""
        network = self.network
        is_moved = network.is_named_by(DeparturesMove)
        if not is_moved.any():
            return trips
        is_open = ~is_moved & (self.shares[0] < 1)
        nearby = self._substitutes(is_moved, trips.sum(axis=1) * is_open)
        return csr_array(trips * ~is_moved[:, None] + nearby.T @ trips)

    def unmade(self, trips: csr_array) -> csr_array:
        """Those of `trips` that become stays. People with habits go to their own homes instead."""
        displaced, stay_home = self.shares
        can_stay = (displaced < 1) & (self.simulator is None)
        return csr_array(trips * (displaced * stay_home) * can_stay[:, None])

    @cached_property
    def shares(self) -> tuple[Floats, Floats]:
        """For each place: the share of its visits displaced, and of those who then stay home."""
        displaced, unmade = np.zeros((2, len(self.network)))
        for change in dict.fromkeys(self.network.scenario.of_kind(Closure)):
            if isinstance(change, CategoryClosure):
                share = self._share_of(change.zone)
            else:
                share = self.network.every == self.network.position(change.zone)
            share = np.minimum(share, 1 - displaced)
            displaced, unmade = displaced + share, unmade + share * change.stay_home
        return displaced, unmade / displaced.clip(1e-300)

    def time_shares(self, draws: int) -> pd.DataFrame:
        """Of the real people, given their data. Nobody is displaced from where they live."""
        if not self.simulator:
            raise InputError("Time shares after a closure need people with habits.")
        source = self.data or memoized(_sample, self.simulator)
        if isinstance(source, Simulation):
            people, homes = source.people, source.homes
        else:
            people, homes = source.sequences, homes_of(source.sequences)
        (displaced, stay_home), random = self.shares, np.random.default_rng(0)
        place, home = self._place_of[people.cell], homes[people.person]
        is_displaced = random.random(len(people)) < displaced[place]
        if self.data and people.category is not None:
            names = [each.zone for each in self.network.scenario.of_kind(CategoryClosure)]
            is_displaced = (displaced[place] == 1) | np.isin(
                people.category, _numbers(self.data, names)
            )
        rows, cell = np.flatnonzero(is_displaced & (people.cell != home)), people.cell.copy()
        for some in np.array_split(rows, len(rows) // MOST_VISITS + 1):
            chosen = random.multinomial(1, self._chances(self.simulator, people, some)).argmax(1)
            stays = random.random(len(some)) < stay_home[place[some]]
            cell[some] = np.where(stays, home[some], chosen)
        return time_shares(source, draws, moved_to=cell)

    def _substitutes(self, is_lost: Bools, trips: Floats) -> csr_array:
        """(places, places): the stand-ins of each lost place, given the `trips` of the others."""
        lost = np.flatnonzero(is_lost).tolist()
        shares = csr_array(np.array([self.network.substitutes(each, trips) for each in lost]))
        return eye_array(len(trips), format="csr")[lost].T @ shares

    def _by_habit(self, simulator: Model, nearby: csr_array) -> csr_array:
        """Substitutes as simulated people choose them, or `nearby` for places that none visits."""
        sample, (displaced, stay_home) = memoized(_sample, simulator), self.shares
        people = sample.people
        place, random = self._place_of[people.cell], np.random.default_rng(0)
        rows = random.permutation(np.flatnonzero(random.random(len(people)) < displaced[place]))
        rows = rows[:MOST_VISITS]
        person, home = people.person[rows], sample.homes[people.person[rows]]
        staying = stay_home[place[rows]] * (displaced[self._place_of[home]] < 1)
        chances = self._chances(simulator, people, rows) * (1 - staying[:, None])
        chances[np.arange(len(rows)), home] += staying
        # One simulated regular's random habits must not decide the answer.
        weight = 1 / np.bincount(person)[person].clip(MOST_PER_PERSON)
        visits = csr_array(
            (weight, (place[rows], np.arange(len(rows)))), (len(displaced), len(rows))
        )
        chosen = (
            visits @ csr_array(chances) @ eye_array(len(displaced), format="csr")[self._place_of]
        )
        chosen += nearby * (visits.sum(axis=1) == 0)[:, None]
        return csr_array(chosen / chosen.sum(axis=1).clip(1e-300)[:, None])

    def _chances(self, simulator: Model, people: Sequences, rows: Ints) -> Floats:
        """(rows, cells): where the person would have gone for each check-in, among open places."""
        asked = Queries.after(people, rows - (people.position[rows] > 0), people.gap_s[rows])
        chances = np.exp(simulator.log_probabilities(asked), dtype=float).clip(1e-300)
        chances *= 1 - self.shares[0][self._place_of]
        return chances / chances.sum(axis=1, keepdims=True)

    def _share_of(self, category: str) -> Floats:
        """The category's share of each place's visits. When protected, thin places are pooled."""
        if not self.data:
            raise InputError("A saved model does not know the categories. Start from the data.")
        numbers = _numbers(self.data, [category])
        ends = (
            Contributions.cells(self.data, f"category IN {numbers}"),
            Contributions.cells(self.data),
        )
        of_kind, visits = (
            each.trips if self.everything else each.trips * each.kept for each in ends
        )
        if not self.everything and (few := ends[0].people < MIN_PEOPLE).any():
            of_kind[few] = visits[few] * of_kind[few].sum() / max(visits[few].sum(), 1e-9)
        of_kind, visits = (sum_by(self._place_of, n, len(self.network)) for n in (of_kind, visits))
        return of_kind / visits.clip(1e-9)

    @cached_property
    def _place_of(self) -> Ints:
        """For each cell, the place that it counts as part of."""
        listed, host = self.network.places.index, self.network.domain.cell_counts.host
        own = listed.get_indexer(np.arange(len(host)))
        return np.where(own >= 0, own, listed.get_indexer(host))


def _sample(model: Model) -> Simulation:
    days = min(real_days(model), MOST_DAYS)
    people = max(round(CHECKINS / checkins_per_person(model, days)), 100)
    return simulate(model, people, days, everything=True)


def _numbers(data: Dataset, names: list[str]) -> list[int]:
    if unknown := sorted(set(names) - set(data.categories)):
        known = ", ".join([*data.categories[:20], "…"][: len(data.categories)])
        raise InputError(f"No category is called '{unknown[0]}'. The file has: {known or 'none'}.")
    return np.flatnonzero(np.isin(data.categories, names)).tolist()
