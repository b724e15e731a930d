"""Counted trips by pair of cells, with the people behind each."""

from typing import NamedTuple, Self

import numpy as np

from mobility_core.arrays import Bools, Floats, Ints, sum_by, whole
from mobility_core.flows.trimming import first_of, numbered, robust_trips
from mobility_core.space.cells import Cells


class Pairs(NamedTuple):
    """A row per travelled pair, in order. `robust` is `trips` after `robust_trips`."""

    origin: Ints
    destination: Ints
    trips: Floats
    robust: Floats
    people: Floats

    @classmethod
    def of(
        cls,
        origin: Ints,
        destination: Ints,
        trips: Floats,
        person: Ints | None,
        trim_on: Cells | None,
        random: np.random.Generator | None = None,
    ) -> Self:
        """Add up rows of trips. Without `person`, each trip is taken to be another person's.

        Give the cells as `trim_on` if a person can have made many trips. With `random`, the people
        are drawn again with replacement, and one who is drawn twice is still one person.
        """
        pair = numbered(origin, destination)
        ends = first_of(pair, origin), first_of(pair, destination)
        if person is None:
            trips = sum_by(pair, trips)
            people = whole(trips).astype(float)
            trips *= _redrawn(people, random)
            return cls(*ends, trips, trips, people)

        own = numbered(pair, person)
        pair, person, trips = first_of(own, pair), first_of(own, person), sum_by(own, trips)
        robust = trips
        if trim_on and len(trips):
            km = trim_on.distance_km(*ends)
            robust = robust_trips(trips, person, ends[0][pair], ends[1][pair], km[pair])
        times = _redrawn(sum_by(person, trips) > 0, random)[person]
        people = np.bincount(pair).astype(float)
        return cls(*ends, sum_by(pair, trips * times), sum_by(pair, robust * times), people)


def _redrawn(people: Floats | Bools, random: np.random.Generator | None) -> Floats:
    """How many are drawn from each group of `people`, as a multiple of those in it."""
    if random is None or not len(people):
        return np.ones(len(people))
    return random.multinomial(people.sum(), people / people.sum()) / np.maximum(people, 1)
