"""The two forms in which models see data, and the questions that they are asked."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from mobility_core.arrays import Bools, Floats, Ints, Texts, renumber

STRANGER = ""  # the reader keeps no empty id, so no model has seen this person


@dataclass(frozen=True, eq=False)
class Transitions:
    """Counted moves between consecutive check-ins. Every array is (rows,)."""

    origin: Ints
    destination: Ints
    interval: Ints
    count: Floats
    person: Ints  # all zero unless counted by person

    def __len__(self) -> int:
        return len(self.count)

    def __getitem__(self, rows: Bools) -> "Transitions":
        return Transitions(**{name: column[rows] for name, column in vars(self).items()})

    def resampled(self, random: np.random.Generator, by_people: bool) -> "Transitions":
        """Draw the people again, with replacement; or else the trips."""
        if by_people:
            people, person = renumber(self.person)
            equal = np.full(len(people), 1 / len(people))
            count = self.count * random.multinomial(len(people), equal)[person]
        else:
            total = self.count.sum()
            count = random.multinomial(np.ceil(total), self.count / total).astype(float)
        return replace(self, count=count)[count > 0]

    def split(self, share: float, random: np.random.Generator) -> list["Transitions"]:
        """Two tables that add up to this one. Each trip is in the second with chance `share`."""
        trips = np.ceil(self.count).astype(np.int64)
        drawn = self.count * (random.binomial(trips, share) / trips)
        return [replace(self, count=count)[count > 0] for count in (self.count - drawn, drawn)]


@dataclass(frozen=True, eq=False)
class Sequences:
    """People's check-ins as arrays, in order of person and then time.

    `person`, `cell`, `time_s` (since 1970, UTC), `utc_offset_min`, `category` and `linked` (true
    where the row before leads here) have an entry per check-in. `person` is a position in `users`,
    and `category` in `categories`. Get them from `data.sequences`, or make them with `of_one`.
    """

    users: Texts  # the id of each person
    person: Ints  # position in `users`
    cell: Ints
    time_s: Floats  # since 1970, UTC
    utc_offset_min: Ints
    linked: Bools  # whether the row before leads to this one as a transition
    category: Ints | None = None  # position in `categories`, or -1; None if there are none
    categories: Texts = field(default_factory=lambda: np.empty(0, str))  # kinds of place, sorted

    @classmethod
    def of_one(
        cls, cells: ArrayLike, times_s: ArrayLike, user: str = STRANGER, utc_offset_min: int = 0
    ) -> Self:
        """One person's history, from its cells and times in order."""
        cell = np.asarray(cells, np.int64)
        return cls(
            users=np.array([user]),
            person=np.zeros_like(cell),
            cell=cell,
            time_s=np.asarray(times_s, float),
            utc_offset_min=np.full_like(cell, utc_offset_min),
            linked=np.arange(len(cell)) > 0,
        )

    def __len__(self) -> int:
        return len(self.cell)

    def __getitem__(self, rows: Ints | Bools | slice) -> "Sequences":
        """Some of the rows. A row stays linked only if the row before it is kept too."""
        rows = np.arange(len(self))[rows]
        return Sequences(
            self.users,
            self.person[rows],
            self.cell[rows],
            self.time_s[rows],
            self.utc_offset_min[rows],
            self.linked[rows] & (np.diff(rows, prepend=-2) == 1),
            None if self.category is None else self.category[rows],
            self.categories,
        )

    @cached_property
    def first(self) -> Ints:
        """The row at which each row's person starts."""
        return np.searchsorted(self.person, self.person)

    @property
    def position(self) -> Ints:
        """How many of the person's rows come before each."""
        return np.arange(len(self)) - self.first

    @property
    def latest(self) -> Ints:
        """The last row of each person."""
        return np.flatnonzero(np.diff(self.person, append=-1))

    @cached_property
    def gap_s(self) -> Floats:
        """Time since the person's previous check-in; 0 at their first, and if trips overlap."""
        return np.diff(self.time_s, prepend=0).clip(0) * (self.position > 0)

    @cached_property
    def local_s(self) -> Floats:
        """The time on the clock where each check-in was made."""
        return self.time_s + 60.0 * self.utc_offset_min

    @property
    def times(self) -> pd.DatetimeIndex:
        """`time_s` as timestamps in UTC."""
        return pd.to_datetime(np.rint(self.time_s * 1e6), unit="us", utc=True)

    @cached_property
    def is_first_visit(self) -> Bools:
        """Whether each row is its person's first in that cell."""
        visit = self.person.astype(np.int64) * (self.cell.max() + 1) + self.cell
        return ~pd.Index(visit).duplicated()

    @cached_property
    def _first_visits(self) -> Ints:
        return np.flatnonzero(self.is_first_visit)

    def n_visited(self, rows: Ints) -> Ints:
        """How many cells the person has been to, up to and including each of `rows`."""
        start = np.searchsorted(self._first_visits, self.first[rows])
        return np.searchsorted(self._first_visits, rows, "right") - start

    def visited(self, rows: Ints) -> tuple[Ints, Ints]:
        """Those cells, as pairs of a position in `rows` and a cell."""
        sizes = self.n_visited(rows)
        position = np.repeat(np.arange(len(rows)), sizes)
        nth = np.arange(len(position)) - (np.cumsum(sizes) - sizes)[position]
        start = np.searchsorted(self._first_visits, self.first[rows])
        return position, self.cell[self._first_visits[start[position] + nth]]

    def people_among(self, users: Texts) -> Ints:
        """Each row's person as a position in the sorted `users`, or -1 if not among them."""
        position = np.searchsorted(users, self.users)
        return np.where(np.isin(self.users, users), position, -1)[self.person]


@dataclass(frozen=True, eq=False)
class Queries:
    """Questions for a model: where is the next check-in after each of `rows` of `sequences`?

    Make them with `after` or `from_cells`. An answer may use no row later than its query's.
    """

    sequences: Sequences
    rows: Ints  # ascending, (queries,)
    elapsed_s: Floats  # until the next check-in, or NaN if unknown, (queries,)

    @classmethod
    def after(cls, sequences: Sequences, rows: ArrayLike, elapsed_s: ArrayLike = np.nan) -> Self:
        """Ask what follows `rows`, with the seconds until it in `elapsed_s` if they are known."""
        rows = np.atleast_1d(rows)
        return cls(sequences, rows, np.broadcast_to(np.asarray(elapsed_s, float), rows.shape))

    @classmethod
    def from_cells(cls, cells: ArrayLike, time_s: float, elapsed_s: ArrayLike = np.nan) -> Self:
        """Ask about a person with no history in each of `cells`, at `time_s` since 1970."""
        cell = np.atleast_1d(cells)
        person = np.arange(len(cell))
        strangers = Sequences(
            users=np.full(len(cell), STRANGER),
            person=person,
            cell=cell,
            time_s=np.full(len(cell), time_s),
            utc_offset_min=np.zeros_like(cell),
            linked=np.zeros(len(cell), bool),
        )
        return cls.after(strangers, person, elapsed_s)

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def sources(self) -> Ints:
        """The cell from which each query starts."""
        return self.sequences.cell[self.rows]
