"""Bounding what any one person adds to a count of trips."""

import numpy as np

from mobility_core.arrays import Bools, Floats, Ints, renumber

WELL_OBSERVED = 5  # people; with fewer, a figure describes them rather than the place


def trimmed(trips: Floats, group: Ints) -> Floats:
    """`trips`, with the two heaviest people of each group cut down to the third heaviest.

    Each entry is one person's trips in one group, such as a pair of places. In a group of one or
    two people, nobody has more than the median entry.
    """
    if not len(trips):
        return trips
    _, group = renumber(group)
    ascending, people = trips[np.lexsort((trips, group))], np.bincount(group)
    third = ascending[(people.cumsum() - 3).clip(0)]
    return np.minimum(trips, np.where(people >= 3, third, np.median(trips))[group])


def numbered(first: Ints, second: Ints) -> Ints:
    """A number for each distinct combination of the two, in their sorted order."""
    keys = first.astype(np.int64) * (int(second.max(initial=0)) + 1) + second
    return np.unique(keys, return_inverse=True)[1]


def robust_trips(
    trips: Floats, person: Ints, origin: Ints, destination: Ints, pair: Ints, is_rare: Bools
) -> Floats:
    """Each person's `trips` on each `pair`, such that no pair or place rests on its heaviest two.

    On a rare pair, each person counts as a typical one. What is cut is given back evenly, to stays
    and to moves apart, unless it comes from somebody who travels like nobody else.
    """
    is_move = origin != destination
    kept = trimmed(trips, pair)
    for kind in (is_rare & is_move, is_rare & ~is_move):
        kept[kind] = np.minimum(trips[kind], np.median(trips[kind]) if kind.any() else 0)
    for place in (origin, destination):
        own = numbered(place, person)
        totals, group = np.bincount(own, kept), np.zeros(own.max(initial=-1) + 1, int)
        group[own] = place
        kept *= (trimmed(totals, group) / totals)[own]

    owed = np.where(_outliers(trips, kept, renumber(person)[1]), kept, trips)
    kind = 2 * is_rare + is_move
    return kept * (np.bincount(kind, owed) / np.bincount(kind, kept).clip(1e-300))[kind]


def _outliers(trips: Floats, kept: Floats, person: Ints) -> Bools:
    """Whose cut is more than a typical person's trips, and twice the third largest cut."""
    cuts = np.bincount(person, trips - kept)
    third = np.sort(np.r_[0, 0, 0, cuts])[-3]
    return cuts[person] > max(2 * third, np.median(np.bincount(person, trips)))
