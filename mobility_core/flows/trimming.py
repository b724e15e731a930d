"""Contribution bounding: limiting what any one person adds to a count of trips."""

import numpy as np
from scipy.optimize import brentq

from mobility_core.arrays import Floats, Ints, renumber, sum_by

MIN_PEOPLE = 5  # people; with fewer, a figure describes them rather than the place
MOST_TILT = 0.5  # the largest power of trip length that `_restored` may scale by


def winsorized(trips: Floats, group: Ints) -> Floats:
    """`trips`, with the two largest entries of each group lowered to the third largest.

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


def first_of(group: Ints, values: Ints) -> Ints:
    """Each group's value, where `values` do not vary within a group."""
    firsts = np.zeros(group.max(initial=-1) + 1, values.dtype)
    firsts[group] = values
    return firsts


def robust_trips(
    trips: Floats, person: Ints, origin: Ints, destination: Ints, km: Floats
) -> Floats:
    """Each `person`'s `trips` on each pair, such that no pair or place rests on its heaviest two.

    Those two count as the third heaviest, or as a typical person if that is more. On a pair with
    too few people, nobody counts for more than a typical one. The trips that are removed are then
    spread over all pairs, separately for stays and for moves, so that totals hold. The exception is
    an outlier who travels far more than anyone else: their excess is dropped.
    """
    pair, is_move, kept = numbered(origin, destination), origin != destination, trips.copy()
    is_rare = np.bincount(pair)[pair] < MIN_PEOPLE
    for kind in (is_move == each for each in np.unique(is_move)):
        cut = winsorized(trips[kind], pair[kind])
        kept[kind] = np.where(is_rare[kind], 0, cut).clip(cut.mean()).clip(max=trips[kind])
    for place in (origin, destination):
        own = numbered(place, person)
        totals = sum_by(own, kept)
        cut = winsorized(totals, first_of(own, place))
        kept *= (cut.clip(cut.mean()).clip(max=totals) / totals)[own]

    target, person = trips.copy(), renumber(person)[1]
    typical = float(np.median(sum_by(person, trips)))
    for kind in (is_move, ~is_move):
        cuts = (trips - kept)[kind]
        target[kind] -= cuts * _share_dropped(sum_by(person[kind], cuts), typical)[person[kind]]
    kinds = 2 * is_rare + is_move
    for kind in (kinds == each for each in np.unique(kinds)):
        kept[kind] = _restored(kept[kind], target[kind], km[kind])
    return kept


def _restored(kept: Floats, target: Floats, km: Floats) -> Floats:
    """`kept`, scaled by a power of the length, to the total and the mean length of `target`."""
    log_km, mean_km = np.log(km.clip(1e-3)), np.average(km, weights=target)

    def excess_km(power: float) -> float:
        return float(np.average(km, weights=kept * np.exp(power * log_km)) - mean_km)

    if excess_km(-MOST_TILT) < 0 < excess_km(MOST_TILT):
        kept = kept * np.exp(brentq(excess_km, -MOST_TILT, MOST_TILT, xtol=1e-4) * log_km)
    return kept * target.sum() / kept.sum()


def _share_dropped(cuts: Floats, typical: float) -> Floats:
    """The share of each person's removed trips that is an outlier's excess.

    That is whatever exceeds twice the third largest removal, if it also exceeds `typical`.
    """
    most = 2 * np.sort(np.r_[0, 0, 0, cuts])[-3]
    return 1 - np.divide(most, cuts, out=np.ones(len(cuts)), where=cuts > max(most, typical))
