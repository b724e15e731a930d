"""Each person's contribution to each row of an answer, for disclosure control."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.sparse import csr_array

from mobility_core.arrays import Floats, Ints, sum_by, whole
from mobility_core.dataset import Dataset, Domain, Transitions
from mobility_core.dataset.flows import FEW, other_id
from mobility_core.errors import InputError
from mobility_core.flows.trimming import MIN_PEOPLE, first_of, numbered, winsorized

# A fit reproduces the counts that it rests on, so a fitted figure is scaled by the share of them
# that is kept. Where less than this is kept, that is too rough, and the figure is withheld.
LEAST_KEPT = 0.5


@dataclass(frozen=True, eq=False)
class Contributions:
    """The trips behind the rows of an answer. An entry is one `person`'s `count` in one `row`."""

    data: Dataset
    n_rows: int
    row: Ints
    person: Ints
    count: Floats

    @classmethod
    def of(cls, data: Dataset, n_rows: int, row: Ints, moves: Transitions) -> Self:
        """Given the row of each of the `moves`, which are by person."""
        shape = n_rows, moves.person.max(initial=0) + 1
        own = csr_array((moves.count, (row, moves.person)), shape).tocoo()
        return cls(data, n_rows, own.row, own.col, own.data)

    @classmethod
    def cells(cls, data: Dataset, where: str = "true", end: str = "cell") -> Self:
        """With a row per cell: the `visits` that match the SQL `where`, by their column `end`."""
        sql = f"SELECT {end}, person, sum(weight) FROM visits WHERE {where} GROUP BY ALL"
        return cls(data, len(data.cells), *map(np.asarray, data.query(sql).fetchnumpy().values()))

    @cached_property
    def trips(self) -> Floats:
        return sum_by(self.row, self.count, self.n_rows)

    @cached_property
    def people(self) -> Ints:
        """Without ids, each trip is taken to be another person's."""
        if not self.data.knows_people:
            return whole(self.trips)
        return np.bincount(self.row, minlength=self.n_rows)

    @cached_property
    def dispersion(self) -> Floats:
        """Each row's index of dispersion: the trips of the person who made a random one of them."""
        squares = sum_by(self.row, self.count**2, self.n_rows)
        is_known = (self.trips > 0) & self.data.knows_people
        return np.divide(squares, self.trips, out=np.ones(self.n_rows), where=is_known)

    @cached_property
    def capped(self) -> Self:
        """With the two heaviest people of each row cut down to the third heaviest."""
        if not self.data.knows_people:
            return self
        return replace(self, count=winsorized(self.count, self.row))

    @cached_property
    def kept(self) -> Floats:
        """The share of each row's trips that is left by `winsorized_by_person`."""
        count = winsorized_by_person(self.data, self.row, self.person, self.count)
        left = sum_by(self.row, count, self.n_rows)
        return np.divide(left, self.trips, out=np.ones(self.n_rows), where=self.trips > 0)


def winsorized_by_person(data: Dataset, row: Ints, person: Ints, count: Floats) -> Floats:
    """`count`, with nobody above the third heaviest person of their row, or of all the rows."""
    if not data.knows_people:
        return count
    shares = []
    for group in (row, np.zeros_like(row)):
        own = numbered(group, person)
        totals = sum_by(own, count)
        shares.append((winsorized(totals, first_of(own, group)) / totals)[own])
    return count * np.minimum(*shares)


def check_fitted_on(domain: Domain, data: Dataset) -> None:
    domain.check_places(data.cells)
    if not domain.learned_like(data.domain):
        raise InputError("Only the data that the model was fitted on can say who is behind this.")


def suppressed(table: pd.DataFrame, columns: Sequence[str], rows: ArrayLike) -> pd.DataFrame:
    """With no values in those `columns` of those `rows`. Whole numbers stay whole."""
    counts = {name: "Int64" for name in columns if table[name].dtype.kind == "i"}
    table = table.astype(counts)
    return table.assign(**{name: table[name].mask(np.asarray(rows)) for name in columns})


def pooled(table: pd.DataFrame, people: ArrayLike, summed: Sequence[str] = ()) -> pd.DataFrame:
    """A table of all cells, in which those with few `people` become one last row, numbered -1."""
    thin = np.asarray(people) < MIN_PEOPLE
    if not thin.any():
        return table
    about = {"cell": other_id(pd.Index(table["cell"])), "place": f"{sum(thin):,} places with {FEW}"}
    other = pd.DataFrame([about | table.loc[thin, list(summed)].sum().to_dict()], index=[-1])
    return pd.concat([table[~thin], other])
