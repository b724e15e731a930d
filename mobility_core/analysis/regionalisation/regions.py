"""Finding a data set's regions, and describing them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from mobility_core.analysis.area_names import name_areas
from mobility_core.analysis.contributions import Contributions, winsorized_by_person
from mobility_core.analysis.observed import moves_by_person
from mobility_core.analysis.regionalisation import selection
from mobility_core.analysis.regionalisation.borders import Gravity, border_costs, fit_gravity
from mobility_core.analysis.regionalisation.nodes import Nodes
from mobility_core.analysis.regionalisation.partition import Contacts, partitions
from mobility_core.analysis.uncertainty import LEVEL, RESAMPLES, quantile_range
from mobility_core.arrays import Ints
from mobility_core.dataset import Dataset, Transitions
from mobility_core.dataset.declarations import declare
from mobility_core.errors import InputError
from mobility_core.flows.trimming import MIN_PEOPLE
from mobility_core.memo import memoized
from mobility_core.progress import Progress, silent, stage

MOST_ASKED = 100


def regions(data: Dataset, count: int | None = None, progress: Progress = silent) -> "Regions":
    """The areas that people stay within more than distance and desirability explain.

    There are `count` of them or, by default, as many as predict the moves of held-out people, up
    to 16. That is one, if the data has no borders. Each person counts once for a pair of places.
    """
    if data.within:
        raise InputError(f"Trips are kept within each {data.within}, so those are the regions.")
    nodes = Nodes(data.domain)
    most = most_regions(data)
    if count is not None and not 1 <= count <= most:
        raise InputError(f"These places make from 1 to {most} regions, not {count}.")
    moves = memoized(moves_by_person, data)
    people = _once_each(data, _between(nodes, moves))
    asked, counts = count, {count or 1, *selection.candidates(nodes)}
    random = np.random.default_rng(data.seed)
    count = asked or selection.choose_count(nodes, people, random, stage(progress, 0, 0.75))
    progress(0.75, "Drawing the regions")
    everyone = nodes.matrix(people)
    contacts = Contacts.of(nodes, everyone)
    found = partitions(nodes, everyone, contacts, counts)
    while not asked and count > 1 and not contacts.are_regions(found[count]):
        count -= 1
    labels = found[count]
    visitors = np.bincount(labels[nodes.of_cell], data.domain.cell_counts.visitors)
    return Regions(data, moves, nodes, np.argsort(-visitors, kind="stable").argsort()[labels])


def most_regions(data: Dataset) -> int:
    """How many can be asked for. Each needs three places that enough people visited."""
    places = np.count_nonzero(data.domain.cell_counts.visitors >= MIN_PEOPLE)
    return int(np.clip(places // 3, 1, MOST_ASKED))


@dataclass(frozen=True, eq=False)
class Regions:
    """Contiguous regions, numbered from 0, the most visited first.

    `table` has a row for each:

    place     its name
    places    the number of cells in it
    moves     the moves that start in it, and the `people` who made them. A stay is no move.
    inside    the share of those moves that end in it too
    border    the moves across its border, over those between places that are as desirable and as
              far apart but have no border between them. 0.6 means 40% rarer.
    width_km  the added distance that would make crossings as rare, in `data.domain.unit`. It is
              missing if no distance would.
    """

    data: Dataset
    _moves: Transitions  # by person
    _nodes: Nodes
    _labels: Ints  # of the nodes

    def __len__(self) -> int:
        return int(self._labels.max()) + 1

    @cached_property
    def of_cell(self) -> Ints:
        """The region of each of the data's cells."""
        return self._labels[self._nodes.of_cell]

    @cached_property
    def members(self) -> list[Ints]:
        """The cells of each region."""
        return [np.flatnonzero(self.of_cell == region) for region in range(len(self))]

    @cached_property
    def names(self) -> list[str]:
        return name_areas(self.data.cells, self.members, self.data.domain.cell_counts.visitors)

    @cached_property
    def table(self) -> pd.DataFrame:
        moves = self._moves
        start, end = self.of_cell[moves.origin], self.of_cell[moves.destination]
        leaving = Contributions.of(self.data, len(self), start, moves)
        inside = np.bincount(start, moves.count * (start == end), len(self))
        columns = {
            "place": self.names,
            "places": np.bincount(self.of_cell),
            "moves": leaving.trips.round().astype(int),
            "people": leaving.people,
            "inside": inside / leaving.trips.clip(1),
        }
        table = pd.DataFrame(columns).join(self._borders(moves)).rename_axis("region")
        return declare(table, lambda _: self._cut_down.table[self._is_shared])

    @cached_property
    def margins(self) -> pd.DataFrame:
        """The `low` and `high` ends of a 90% range for each `border`, from resampled people."""
        random, by_people = np.random.default_rng(self.data.seed), self.data.checkins.has_people
        draws = [self._borders(self._moves.resampled(random, by_people)) for _ in range(RESAMPLES)]
        borders = np.array([each["border"] for each in draws])
        ranges = quantile_range(self.table["border"].to_numpy(), borders, LEVEL)
        return declare(ranges, lambda _: self._cut_down.margins[self._is_shared])

    def to_zones(self) -> pd.DataFrame:
        """Each region's `id`, `name` and Shapely `geometry`, for the `zones` of a `Dataset`."""
        ids = [f"region-{number + 1}" for number in range(len(self))]
        shapes = self._nodes.shapes(self._labels)
        return pd.DataFrame({"id": ids, "name": self.names, "geometry": shapes})

    def _borders(self, moves: Transitions) -> pd.DataFrame:
        nodes, ring_km = self._nodes, self.data.domain.rings.middles_km
        trips = nodes.matrix(_between(nodes, moves))
        fit = fit_gravity(trips, nodes.rings, self._labels, self._fit)
        return border_costs(trips, nodes.rings, self._labels, fit, ring_km)

    @cached_property
    def _fit(self) -> Gravity:
        trips = self._nodes.matrix(_between(self._nodes, self._moves))
        return fit_gravity(trips, self._nodes.rings, self._labels)

    @cached_property
    def _cut_down(self) -> "Regions":
        """The same regions, with their internal and outgoing moves winsorized separately."""
        moves = self._moves
        start, end = self.of_cell[moves.origin], self.of_cell[moves.destination]
        count = winsorized_by_person(
            self.data, 2 * start + (start == end), moves.person, moves.count
        )
        return replace(self, _moves=replace(moves, count=count))

    @property
    def _is_shared(self) -> pd.Series:
        return self.table["people"] >= MIN_PEOPLE


def _between(nodes: Nodes, moves: Transitions) -> Transitions:
    origin, destination = nodes.of_cell[moves.origin], nodes.of_cell[moves.destination]
    return replace(moves, origin=origin, destination=destination)[origin != destination]


def _once_each(data: Dataset, moves: Transitions) -> Transitions:
    """A count of 1 for each person and pair. Without ids, each trip is another person's."""
    rows = pd.DataFrame(vars(moves))
    if data.knows_people:
        rows = rows.drop_duplicates(["person", "origin", "destination"]).assign(count=1.0)
    else:
        trips = rows.groupby(["origin", "destination"], as_index=False)["count"].sum()
        rows = trips.assign(count=trips["count"].round(), interval=0, person=-1)
    return Transitions(**{name: column.to_numpy() for name, column in rows.items()})
