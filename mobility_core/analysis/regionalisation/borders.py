"""What borders cost: a gravity model in which trips within each region have a bonus."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import brentq

from mobility_core.analysis.deterrence import WELL_TRAVELLED, read_off
from mobility_core.arrays import Floats, Ints

MOST_ROUNDS = 60
TOLERANCE = 0.005  # in the log of any bonus, and in the share of the trips in the wrong ring
TRACE = 1e-3  # of a trip


class Gravity(NamedTuple):
    """trips[i, j] = sending[i] pull[j] deterrence[ring], times `bonus` within a region."""

    sending: Floats
    pull: Floats
    deterrence: Floats  # (rings,)
    bonus: Floats  # (regions,)

    def without_bonus(self, rings: Ints) -> Floats:
        return self.deterrence.astype(np.float32)[rings] * np.outer(self.sending, self.pull)


def fit_gravity(
    trips: Floats, rings: Ints, labels: Ints | None = None, start: Gravity | None = None
) -> Gravity:
    """The Poisson fit to `trips`, (places, places), by iterative proportional fitting."""
    labels = np.zeros(len(trips), int) if labels is None else labels
    member = np.eye(labels.max() + 1, dtype=np.float32)[labels]
    leaving, arriving = trips.sum(axis=1) + TRACE, trips.sum(axis=0) + TRACE
    by_ring = np.bincount(rings.ravel(), trips.ravel()).astype(float)
    within = (member.T @ trips @ member).diagonal()
    # Each pair's ring and, if it lies within one, its region.
    slot = (rings * (len(within) + 1) + (labels[:, None] == labels) * (labels + 1)).ravel()
    sending, pull, deterrence, bonus = start or (leaving, arriving, by_ring, np.ones_like(within))

    for _ in range(MOST_ROUNDS):
        mass = np.bincount(slot, np.outer(sending, pull).ravel(), by_ring.size * (len(within) + 1))
        by_length, before = mass.reshape(by_ring.size, -1) @ np.r_[1, bonus], bonus
        misplaced = np.abs(deterrence * by_length - by_ring).sum() / (by_ring.sum() + TRACE)
        deterrence = np.r_[0, (by_ring[1:] + TRACE) / (by_length[1:] + TRACE**4)]
        near = deterrence.astype(np.float32)[rings]
        for _ in range(4 if len(bonus) > 1 else 2):
            sending = leaving / _reach(near, pull, member, bonus)[0]
            reach, own = _reach(near.T, sending, member, bonus)
            pull = arriving / reach
            if len(bonus) > 1:
                bonus = (within + 1) / ((pull * own) @ member + 1)
        if max(misplaced, np.abs(np.log(bonus / before)).max()) < TOLERANCE:
            break
    return Gravity(sending, pull, deterrence, bonus)


def _reach(near: Floats, mass: Floats, member: Floats, bonus: Floats) -> tuple[Floats, Floats]:
    """The mass in reach of each place: in all, and within its own region before the bonus."""
    by_region = near @ (mass[:, None] * member)
    own = (by_region * member).sum(axis=1)
    return by_region.sum(axis=1) + own * (member @ (bonus - 1)) + TRACE**4, own


def border_costs(
    trips: Floats, rings: Ints, labels: Ints, fit: Gravity, ring_km: Floats
) -> pd.DataFrame:
    """A row per region, with its `border` and `width_km` as `Regions` describes them."""
    level = np.sqrt(fit.bonus)[labels]
    unhindered = fit.without_bonus(rings) * np.outer(level, level)
    by_ring = np.bincount(rings.ravel(), trips.ravel()).astype(float)
    known = np.flatnonzero(by_ring >= WELL_TRAVELLED)
    curve = _smoothed(np.log(ring_km[known]), np.log(fit.deterrence[known]), by_ring[known])
    rows = []
    for inside in np.eye(len(fit.bonus), dtype=bool)[:, labels]:
        crossing = inside[:, None] != inside
        seen = trips[crossing].sum()
        due = np.bincount(rings[crossing], unhindered[crossing], len(ring_km)).astype(float)
        width = _width(seen, due[1:], ring_km[1:], ring_km[known], curve)
        rows.append((seen / due.sum() if crossing.any() else np.nan, width))
    return pd.DataFrame(rows, columns=["border", "width_km"], dtype=float)


def _smoothed(log_km: Floats, log_cost: Floats, trips: Floats) -> Floats:
    """Shrink sparse rings towards a parabola, and make the curve fall: noise widens borders."""
    if len(log_km) > 3:
        trend = np.polyval(np.polyfit(log_km, log_cost, 2, w=np.sqrt(trips)), log_km)
        log_cost = trend + (log_cost - trend) * trips / (trips + 10 * WELL_TRAVELLED)
    return np.minimum.accumulate(log_cost)


def _width(seen: float, due: Floats, due_km: Floats, curve_km: Floats, curve: Floats) -> float:
    """The distance which, added to each crossing, leaves as many as were `seen`, or else NaN."""

    def surplus(width_km: float) -> float:
        then, now = (read_off(curve, curve_km, km) for km in (due_km + width_km, due_km))
        return float(due @ np.exp(then - now) - seen)

    widest_km = 3 * due_km[-1]  # beyond it, the curve is a guess
    if len(curve) < 2 or not surplus(0) > 0 > surplus(widest_km):
        return np.nan
    return float(brentq(surplus, 0, widest_km))
